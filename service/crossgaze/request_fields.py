"""The base class and the validation helpers for the request fields of every protocol."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from crossgaze.errors import InvalidRequestError, UnservedPairError
from crossgaze_base.errors import describe_faults
from crossgaze_base.languages import standard_code

Name = Annotated[str, Field(min_length=1, max_length=200)]


class Fields(BaseModel):
    """The base of all request models. It is strict, frozen, and refuses unknown fields."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, frozen=True)


F = TypeVar("F", bound=Fields)


def validated(kind: type[F], fields: Mapping[str, Any], *, from_strings: bool = False) -> F:
    """Validate `fields`. With `from_strings`, numbers and booleans may be strings, as in a form."""
    try:
        return kind.model_validate(fields, strict=False if from_strings else None)
    except ValidationError as error:
        raise InvalidRequestError(describe_faults(error.errors())) from None


def api_example(**fields: Any) -> ConfigDict:
    """A `model_config` that makes the API page offer these fields as the request's example."""
    return ConfigDict(json_schema_extra={"examples": [fields]})


def listed_names(values: Iterable[object]) -> list[str]:
    """Split the values of a flag or form field that may be repeated, or separated by commas."""
    return ",".join(map(str, values)).replace(",", " ").split()


def language_code(code: str, field: str) -> str:
    if (standard := standard_code(code)) is None:
        raise UnservedPairError(f"{code!r} is not a language code; use one such as de", field=field)
    return standard


def named_source(code: str) -> str | None:
    """The source's standard language code, or None for `auto`."""
    return None if code.lower() == "auto" else language_code(code, "source")
