"""What every type of file is parsed into."""

from bisect import bisect_right
from typing import NamedTuple, Protocol

from crossgaze.errors import InvalidRequestError
from crossgaze.requests import TranslateRequest
from crossgaze.results import Translation
from crossgaze_models.textfile import LINE_END


class LineWarning(NamedTuple):
    line: int
    code: str
    message: str


class Contents(Protocol):
    request: TranslateRequest  # with the file's texts

    def write(self, results: list[Translation]) -> tuple[str, list[LineWarning]]:
        """The file, with one result in the place of each text."""


def split_lines(text: str) -> tuple[list[str], list[str]]:
    """The lines, and what ends each. Nothing ends the last."""
    return LINE_END.split(text), [*LINE_END.findall(text), ""]


def by_line(text: str, result: Translation) -> list[LineWarning]:
    starts = [each.end() for each in LINE_END.finditer(text)] if result.warnings else []
    return [
        LineWarning(bisect_right(starts, each.source_span[0]) + 1, each.code, each.message)
        for each in result.warnings
    ]


def refuse_options(request: TranslateRequest, names: list[str], reason: str) -> None:
    for name in names:
        if getattr(request, name) != TranslateRequest.model_fields[name].default:
            raise InvalidRequestError(f"{name}: {reason}; leave it out")
