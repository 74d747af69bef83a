"""Start and end tags, with the positions of their attributes."""

import re
from typing import NamedTuple

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.errors import InvalidRequestError
from crossgaze.text import sizes
from crossgaze.text.spans import Mapped, Span
from crossgaze.util.records import record
from crossgaze_base.textfile import count_line_ends

_NAME = re.compile(r"<(/?)([^ \t\r\n\f/<>]++)")
_ATTRIBUTE = re.compile(
    r"""[ \t\r\n\f/]*+ ([^ \t\r\n\f/<>][^ \t\r\n\f/<>=]*+)
    (?: [ \t\r\n\f]*+ = [ \t\r\n\f]*+ ("[^"]*+" | '[^']*+' | [^ \t\r\n\f>]*+) )?""",
    re.VERBOSE,
)
# In a template of HTML, code may stand within a value or between two, with quotes of its own.
_CODE = r"""<\?(?:[^?<]|\?(?!>)){1,1000}+\?> | <%(?:[^%<]|%(?!>)){1,1000}+%>
    | \{%(?:[^%{<]|%(?!\})){1,1000}+%\} | \{\{[^{}<\n]{1,1000}+\}\}"""
_TEMPLATED_ATTRIBUTE = re.compile(
    rf"""[ \t\r\n\f/]*+ ({_CODE} | [^ \t\r\n\f/<>][^ \t\r\n\f/<>=]*+)
    (?: [ \t\r\n\f]*+ = [ \t\r\n\f]*+
        ( "(?:[^"<{{]++|{_CODE}|[<{{])*+" | '(?:[^'<{{]++|{_CODE}|[<{{])*+'
        | [^ \t\r\n\f>]*+ ) )?""",
    re.VERBOSE,
)
_END = re.compile(r"[ \t\r\n\f/]*+>")
MOST_ATTRIBUTES = 10_000
TOO_MANY_ATTRIBUTES = f"a tag has over {MOST_ATTRIBUTES} attributes"


class Attribute(NamedTuple):
    name: str
    value: Mapped  # cut after sizes.WHOLE + 1 characters, which shows that it is too long
    quote: str


@record
class Tag:
    name: str
    span: Span
    attributes: list[Attribute]
    closing: bool
    empty: bool

    def get(self, name: str) -> str:
        for item in self.attributes:
            if item.name == name:
                return item.value.text
        return ""


def read_tag(view: Mapped, start: int, *, fold_case: bool) -> tuple[Tag | None, int]:
    """The tag that starts here, or None if it never ends, and the position reached."""
    text = view.text
    head = _NAME.match(text, start)
    if head is None:
        return None, start + 1
    attributes, at = list[Attribute](), head.end()
    pattern = _TEMPLATED_ATTRIBUTE if fold_case else _ATTRIBUTE
    while match := pattern.match(text, at):
        checkpoint()
        if len(attributes) == MOST_ATTRIBUTES:
            raise InvalidRequestError(TOO_MANY_ATTRIBUTES, field="text")
        at = match.end()
        first, last = match.span(2)
        if first < last:
            quote = text[first] if text[first] in "\"'" and last - first > 1 else ""
            quote = quote if text[last - 1] == quote else ""
            first, last = first + len(quote), last - len(quote)
            inside = view.cut(first, min(last, first + sizes.WHOLE + 1))
            attributes.append(Attribute(_name(match, 1, fold_case), inside, quote))
    end = _END.match(text, at)
    if end is None:
        return None, at
    name = _name(head, 2, fold_case)
    span = view.origin(start, end.end())
    return Tag(name, span, attributes, bool(head[1]), text.endswith("/>", at, end.end())), end.end()


def _name(match: re.Match[str], group: int, fold_case: bool) -> str:
    start, end = match.span(group)
    name = match[group] if end - start <= sizes.PIECE else match.string[start : start + sizes.PIECE]
    return name.lower() if fold_case else name


def line_and_column(source: str, position: int) -> tuple[int, int]:
    """Both count from 1."""
    line_start = max(source.rfind(end, 0, position) for end in "\r\n")
    return 1 + count_line_ends(source, 0, position), position - line_start


def refusal(source: str, position: int, problem: str) -> InvalidRequestError:
    return refusal_at(*line_and_column(source, position), problem)


def refusal_at(line: int, column: int, problem: str) -> InvalidRequestError:
    return InvalidRequestError(f"{problem} (line {line}, column {column})", field="text")
