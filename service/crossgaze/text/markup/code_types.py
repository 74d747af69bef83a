"""What the elements of HTML, XML and XLIFF mean as inline codes."""

import re
from collections.abc import Sequence

from crossgaze.text.inline.codes import CodeType
from crossgaze.text.markup.tag_syntax import Attribute

_TYPES: dict[str, CodeType] = {
    **dict.fromkeys(("b", "strong", "i", "em", "u", "s", "mark", "#emphasis"), "emphasis"),
    **dict.fromkeys(("bold", "italic", "underlined"), "emphasis"),
    **dict.fromkeys(("sup", "sub", "superscript", "subscript"), "raised"),
    **dict.fromkeys(("a", "#link", "link", "button", "label"), "link"),
    **dict.fromkeys(("ins", "del", "mrk", "sm"), "range"),
}
# XLIFF says in an attribute what a code is, as in ctype="x-html-sup" or subType="xlf:lb".
_XLIFF_CODES = frozenset({"g", "x", "bx", "ph", "bpt", "pc", "sc"})
_XLIFF_ATTRIBUTES = ("ctype", "type", "subType", "id")
_XLIFF_VALUE = re.compile(r"(?:x-(?:html-)?|\w++:|START_)?(?P<name>[A-Za-z_]+?)(?:_\d++)?")
_LINE_BREAKS = frozenset({"lb", "br", "line_break"})
_RAISING_STYLE = re.compile(r"vertical-align:\s*+(?:sub|super)\b", re.IGNORECASE)
_DROP_CAPITAL = re.compile("drop|initial|first|lettrine", re.IGNORECASE)


def code_type(name: str, attributes: Sequence[Attribute] = ()) -> CodeType:
    for each in _xliff_names(attributes) if name in _XLIFF_CODES else [name.lower()]:
        if each in _TYPES:
            return _TYPES[each]
    return "raised" if name == "span" and any(map(_raises, attributes)) else "format"


def _raises(attribute: Attribute) -> bool:
    name, value, _ = attribute
    return name == "style" and bool(_RAISING_STYLE.search(value.text))


def is_line_break(name: str, attributes: Sequence[Attribute]) -> bool:
    return name in ("x", "ph") and not _LINE_BREAKS.isdisjoint(_xliff_names(attributes))


def names_drop_capital(attributes: Sequence[Attribute]) -> bool:
    return any(
        name in ("class", "id") and _DROP_CAPITAL.search(x.text) for name, x, _ in attributes
    )


def _xliff_names(attributes: Sequence[Attribute]) -> list[str]:
    """An id means something only in capitals, as Angular writes it: START_LINK, LINE_BREAK."""
    values = (
        value.text
        for name, value, _ in attributes
        if name in _XLIFF_ATTRIBUTES and (name != "id" or "_" in value.text)
    )
    return [found["name"].lower() for found in map(_XLIFF_VALUE.fullmatch, values) if found]
