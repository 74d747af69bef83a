"""How the text in a span looks, so that spans which look alike can be joined."""

import re
from dataclasses import dataclass, field

from crossgaze.formats.odf.namespaces import kind, value, values
from crossgaze.formats.xml.elements import Node
from crossgaze.formats.zipped.limits import check_formatting

_UNSEEN = re.compile(
    r"(?:paragraph-)?rsid|(?:language|country|script|rfc-language-tag)(?:-asian|-complex)?"
)
_EMPHASIS = (
    "font-weight",
    "font-style",
    "text-underline-style",
    "text-line-through-style",
    "background-color",
)
_NO_EMPHASIS = ("normal", "none", "transparent")
_ON_THE_LINE = re.compile(r"0+(?:\.0+)?%")
_CODE = "Source_20_Text"
MOST_STYLES = 100_000
_MOST_REMEMBERED = 256  # formats


@dataclass(frozen=True)
class Look:
    """Two are equal if a reader cannot tell them apart."""

    named: str  # the common style that it is, or builds on
    properties: frozenset[tuple[str, str]]
    opening: str = field(compare=False)  # tags
    closing: str = field(compare=False)
    is_emphatic: bool = field(compare=False)
    is_raised: bool = field(compare=False)  # or lowered

    @property
    def is_code(self) -> bool:
        return self.named == _CODE


Format = tuple[Look, ...]  # the spans around some text, from the outside in


class SpanStyles:
    """Of one part. Editors make up an automatic style for each sitting and each language."""

    def __init__(self, root: Node) -> None:
        automatic = root.child("automatic-styles")
        self._automatic: dict[str, Node] = {}
        for style in automatic.children if automatic else ():
            if kind(style) == "style:style" and value(style, "family") == "text":
                self._automatic[value(style, "name")] = style
                if len(self._automatic) > MOST_STYLES:
                    raise root.refusal(f"it has over {MOST_STYLES} automatic styles for text")
        self._formats: dict[str, Format] = {}

    def format_of(self, span: Node) -> Format:
        """Empty for a span that changes nothing."""
        check_formatting(span, span.inner_start)
        opening = span.source[span.start : span.inner_start]
        if opening not in self._formats:
            if len(self._formats) == _MOST_REMEMBERED:
                self._formats.clear()
            look = self._look(span, opening)
            self._formats[opening] = (look,) if look.named or look.properties else ()
        return self._formats[opening]

    def _look(self, span: Node, opening: str) -> Look:
        own = values(span)
        named = own.pop("style-name", "")
        if style := self._automatic.get(named):
            check_formatting(style, style.end)
            named = value(style, "parent-style-name")
            for properties in style.children:
                own |= values(properties)
        # The language "zxx" turns proofing off, and is kept.
        seen = {name: it for name, it in own.items() if it == "zxx" or not _UNSEEN.fullmatch(name)}
        return Look(
            named,
            frozenset(seen.items()),
            opening,
            f"</{span.tag}>",
            is_emphatic=any(seen.get(name, "none") not in _NO_EMPHASIS for name in _EMPHASIS),
            is_raised=not _ON_THE_LINE.match(seen.get("text-position", "0%")),
        )


def within(spans: Format) -> tuple[str, str]:
    """The tags that go before and after some text."""
    return "".join(each.opening for each in spans), "".join(each.closing for each in spans[::-1])
