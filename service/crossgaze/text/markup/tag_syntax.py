"""Start and end tags, with the positions of their attributes."""

import re
from typing import NamedTuple

from crossgaze.errors import InvalidRequestError
from crossgaze.quick_classes import record
from crossgaze.text.spans import Mapped, Span
from crossgaze.work import pause
from crossgaze_models.textfile import count_line_ends

_NAME = re.compile(r"<(/?)([^ \t\r\n\f/<>]++)")
_ATTRIBUTE = re.compile(
    r"""[ \t\r\n\f/]*+ ([^ \t\r\n\f/<>][^ \t\r\n\f/<>=]*+)
    (?: [ \t\r\n\f]*+ = [ \t\r\n\f]*+ ("[^"]*+" | '[^']*+' | [^ \t\r\n\f>]*+) )?""",
    re.VERBOSE,
)
_END = re.compile(r"[ \t\r\n\f/]*+>")
MOST_ATTRIBUTES = 10_000
TOO_MANY_ATTRIBUTES = f"a tag has over {MOST_ATTRIBUTES} attributes"


class Attribute(NamedTuple):
    name: str
    value: Mapped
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
    while match := _ATTRIBUTE.match(text, at):
        pause()
        if len(attributes) == MOST_ATTRIBUTES:
            raise InvalidRequestError(TOO_MANY_ATTRIBUTES, field="text")
        at = match.end()
        if value := match[2]:
            quote = (
                value[0]
                if value[0] in "\"'" and len(value) > 1 and value.endswith(value[0])
                else ""
            )
            inside = view.cut(match.start(2) + len(quote), at - len(quote))
            attributes.append(Attribute(match[1].lower() if fold_case else match[1], inside, quote))
    end = _END.match(text, at)
    if end is None:
        return None, at
    name = head[2].lower() if fold_case else head[2]
    span = view.origin(start, end.end())
    return Tag(name, span, attributes, bool(head[1]), end[0].endswith("/>")), end.end()


def refusal(source: str, position: int, problem: str) -> InvalidRequestError:
    line = 1 + count_line_ends(source, 0, position)
    column = position - max(source.rfind(end, 0, position) for end in "\r\n")
    return InvalidRequestError(f"{problem} (line {line}, column {column})", field="text")
