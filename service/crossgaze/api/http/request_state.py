"""The state that the middleware and the routes share about one HTTP request."""

from dataclasses import dataclass

from fastapi import Request

from crossgaze.api.http.request_body import RequestBody
from crossgaze.api.tenants.caller import Caller
from crossgaze.concurrency.timeline import Timeline

SCOPE_KEY = "crossgaze.exchange"


@dataclass
class RequestState:
    """What is known about a request so far. It is kept in the ASGI scope."""

    log: dict[str, str]  # fields that go into every log line about the request
    body: RequestBody
    timeline: Timeline | None  # None unless tracing is on
    caller: Caller | None = None  # None until the key has been checked


def state_of(request: Request) -> RequestState:
    state: RequestState = request.scope[SCOPE_KEY]
    return state
