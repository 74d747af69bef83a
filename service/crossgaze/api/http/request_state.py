"""What the service knows of one HTTP request, from its headers to its line in the log."""

from dataclasses import dataclass

from fastapi import Request

from crossgaze.api.http.request_body import RequestBody
from crossgaze.api.tenants.caller import Caller
from crossgaze.concurrency.timeline import Timeline

SCOPE_KEY = "crossgaze.exchange"


@dataclass
class RequestState:
    log: dict[str, str]  # the fields of every line about it
    body: RequestBody
    timeline: Timeline | None  # if it is traced
    caller: Caller | None = None  # once its key has been checked


def state_of(request: Request) -> RequestState:
    state: RequestState = request.scope[SCOPE_KEY]
    return state
