"""Map each error to an HTTP status and a code. Each protocol restates these in its own format."""

import logging
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from http.client import responses
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from crossgaze import errors
from crossgaze_base.errors import describe_faults
from crossgaze_base.textfile import UnreadableFileError

# nginx's status for a client that hung up. It appears only in logs and metrics.
CLIENT_LEFT = 499
logger = logging.getLogger("crossgaze.access")

_STATUSES: dict[type, tuple[int, str]] = {
    errors.MissingKeyError: (401, "missing_key"),
    errors.WrongKeyError: (401, "wrong_key"),
    errors.UnknownModelError: (404, "unknown_model"),
    errors.NotStoredError: (404, "not_stored"),
    errors.NotFinishedError: (409, "not_finished"),
    errors.StoreFullError: (429, "store_full"),
    errors.DiskFullError: (429, "store_full"),
    errors.QuotaExceededError: (429, "quota_exceeded"),
    errors.StoreUnavailableError: (503, "store_unavailable"),
    errors.SlowUploadError: (408, "slow_upload"),
    errors.LimitError: (413, "over_limit"),
    errors.UnservedPairError: (422, "unserved_pair"),
    errors.InvalidRequestError: (422, "invalid_field"),
    UnreadableFileError: (422, "unreadable_file"),
    errors.OverloadedError: (429, "overloaded"),
    errors.InferenceError: (500, "inference_failed"),
    errors.ModelUnavailableError: (503, "model_unavailable"),
    errors.CancelledError: (503, "not_ready"),
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1"},
}
_NOT_JSON = "send a JSON object in UTF-8, with the header Content-Type: application/json"


@dataclass
class Problem:
    """What went wrong: a stable code for programs, and a message for people."""

    code: str
    message: str


@dataclass
class ErrorReply:
    error: Problem


def error_responses(*statuses: int, model: Any = ErrorReply) -> dict[int | str, dict[str, Any]]:
    """Describe these error statuses for a route's `responses` in the OpenAPI document."""
    return {
        each: {"model": model, "description": responses.get(each, "Over quota")}
        for each in statuses
    }


def error_headers(status: int, error: BaseException) -> dict[str, str]:
    own = error.headers if isinstance(error, HTTPException) else None
    if isinstance(error, errors.QuotaExceededError):
        own = {"Retry-After": str(error.seconds_left)}
    return {**_HEADERS.get(status, {}), **(own or {})}


def log_failure(error: BaseException, fields: object = None) -> None:
    # The message may quote the user's text, so only the type and the traceback are logged.
    place = "".join(traceback.format_tb(error.__traceback__))
    logger.error("%s at\n%s", type(error).__name__, place, extra={"fields": fields})


@contextmanager
def logging_failures() -> Iterator[None]:
    """Log an error instead of raising it, so that a background thread lives to try again."""
    try:
        yield
    except errors.StoreUnavailableError:  # the store has logged it
        pass
    except Exception as error:
        log_failure(error)


def classify(
    error: BaseException, field_names: Mapping[str, str] | None = None
) -> tuple[int, Problem]:
    """Return the status and the problem that /v1 answers this error with."""
    if isinstance(error, RequestValidationError):
        return _invalid_body(error)
    if isinstance(error, HTTPException):
        # FastAPI wraps whatever goes wrong while it reads a body.
        if isinstance(error.__cause__, errors.CrossgazeError | ClientDisconnect):
            return classify(error.__cause__, field_names)
        if isinstance(error.__cause__, UnicodeDecodeError):
            return 400, Problem("unreadable_body", _NOT_JSON)
        if error.status_code == 400:
            return 400, Problem("unreadable_body", f"the body cannot be read: {error.detail}")
        return error.status_code, Problem(HTTPStatus(error.status_code).name.lower(), error.detail)
    if isinstance(error, ClientDisconnect):
        return CLIENT_LEFT, Problem("client_left", "the client left before it had its answer")
    for kind in type(error).__mro__:
        if kind in _STATUSES:
            status, code = _STATUSES[kind]
            message = str(error)
            if field_names and isinstance(error, errors.RequestError):
                message = error.with_field_names(field_names)
            return status, Problem(code, message.encode(errors="replace").decode())
    return 500, Problem("internal_error", "the service failed; its log has the cause")


def _invalid_body(error: RequestValidationError) -> tuple[int, Problem]:
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        cause = f"{first['ctx']['error']} at character {first['loc'][-1]}"
        return 400, Problem("unreadable_body", f"the body is not JSON: {cause}")
    if first["loc"] == ("body",) and (error.body is None or isinstance(error.body, bytes)):
        return 400, Problem("unreadable_body", _NOT_JSON)
    problems = [each | {"loc": each["loc"][1:]} for each in error.errors()[:5]]
    return 422, Problem("invalid_field", describe_faults(problems))
