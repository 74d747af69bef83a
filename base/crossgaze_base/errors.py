"""The base error classes. They live in the lowest package, so that every package can raise them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

_FAULTS_NAMED = 5


class CrossgazeError(Exception):
    """A failure whose message names the cause and, where there is one, the remedy."""


class ModelError(CrossgazeError):
    """A checkpoint or bundle is missing, damaged or of a kind that cannot be read."""


def one_line(error: BaseException) -> str:
    """Another library's error message on one line, to be quoted in one of ours."""
    return " ".join(str(error).split()) or type(error).__name__


def describe_faults(faults: Sequence[Mapping[str, Any]], name: Callable[[str], str] = str) -> str:
    """Join pydantic's errors into a line, each after its field's `name`. No value is quoted."""
    lines = []
    for fault in faults[:_FAULTS_NAMED]:
        field = ".".join(str(part)[:40] for part in fault["loc"])
        cause = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            cause = "unknown field; remove it or check its spelling"
        lines.append(f"{name(field)}: {cause}" if field else cause)
    return "; ".join(lines).encode(errors="replace").decode()
