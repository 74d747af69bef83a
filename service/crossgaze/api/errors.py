"""One table from error to status, and the error shape."""

from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from crossgaze import errors
from crossgaze.api.encoding import to_json
from crossgaze.options import describe_problems

_STATUSES: dict[type, tuple[int, str]] = {
    errors.UnservedPairError: (422, "unserved_pair"),
    errors.InvalidRequestError: (422, "invalid_field"),
    errors.UnknownModelError: (404, "unknown_model"),
    errors.CancelledError: (503, "not_ready"),
    errors.CrossgazeError: (500, "inference_failed"),
}
_NOT_JSON = "send a JSON object in UTF-8, with the header Content-Type: application/json"


@dataclass
class Problem:
    code: str
    message: str


@dataclass
class ErrorReply:
    error: Problem


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {
        each: {"model": ErrorReply, "description": HTTPStatus(each).phrase} for each in statuses
    }


def handle_errors(app: FastAPI) -> None:
    for kind in (errors.CrossgazeError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _reply)


async def _reply(request: Request, error: Exception) -> Response:
    status, problem = _classify(error)
    headers = error.headers if isinstance(error, HTTPException) else None
    return Response(to_json(ErrorReply(problem)), status, headers, "application/json")


def _classify(error: Exception) -> tuple[int, Problem]:
    if isinstance(error, RequestValidationError):
        return _invalid_body(error)
    if isinstance(error, HTTPException):
        if error.status_code == 400:
            return 400, Problem("unreadable_body", f"the body cannot be read; {_NOT_JSON}")
        return error.status_code, Problem(HTTPStatus(error.status_code).name.lower(), error.detail)
    for kind in type(error).__mro__:
        if kind in _STATUSES:
            status, code = _STATUSES[kind]
            return status, Problem(code, str(error))
    return 500, Problem("internal_error", "the service failed; its log has the cause")


def _invalid_body(error: RequestValidationError) -> tuple[int, Problem]:
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        cause = f"{first['ctx']['error']} at character {first['loc'][-1]}"
        return 400, Problem("unreadable_body", f"the body is not JSON: {cause}")
    if error.body is None or isinstance(error.body, bytes):
        return 400, Problem("unreadable_body", _NOT_JSON)
    problems = [each | {"loc": each["loc"][1:]} for each in error.errors()]
    return 422, Problem("invalid_field", describe_problems(problems))
