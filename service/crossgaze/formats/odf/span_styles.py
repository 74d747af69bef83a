"""How the text in a span looks, so that spans which look alike can be joined."""

import re

from crossgaze.formats.odf.namespaces import kind, values
from crossgaze.formats.runs.pieces import Style
from crossgaze.formats.xml.elements import Node
from crossgaze.formats.zipped.limits import check_formatting

_UNSEEN = re.compile(
    r"(?:paragraph-)?rsid|(?:language|country|script|rfc-language-tag)(?:-asian|-complex)?"
)
_EMPHASIS = re.compile(
    r"(?:font-weight|font-style|text-underline-style|text-line-through-style|background-color)"
    r"=(?!normal$|none$|transparent$)"
)
_ON_THE_LINE = re.compile(r"0+(?:\.0+)?%")
CODE = "style Source_20_Text="  # the property of a span that holds code
MOST_STYLES = 100_000
_MOST_REMEMBERED = 32_768  # characters of start tags


class SpanStyles:
    """The text styles of one part. Editors make up an automatic style for each editing session and
    each language, so many styles with different names look alike."""

    def __init__(self, root: Node) -> None:
        automatic = root.child("automatic-styles")
        self._automatic: dict[str, Node] = {}
        for style in automatic.children if automatic else ():
            if kind(style) == "style:style" and style.value("family") == "text":
                self._automatic[style.value("name")] = style
                if len(self._automatic) > MOST_STYLES:
                    raise root.refusal(f"it has over {MOST_STYLES} automatic styles for text")
        self._styles: dict[str, Style] = {}  # by the start tags of the spans
        self._remembered = 0

    def style_of(self, span: Node, outer: Style) -> Style:
        """The style of the text in a span that lies within the `outer` style."""
        check_formatting(span, span.inner_start)
        key = outer.tags[0] + span.source[span.start : span.inner_start]
        if key not in self._styles:
            self._remembered += len(key)
            if self._remembered > _MOST_REMEMBERED:
                self._styles, self._remembered = {}, len(key)
            own = self._properties(span)
            position = own.get("text-position")
            inherited = (each for each in outer.properties if each.partition("=")[0] not in own)
            properties = frozenset([*inherited, *(f"{name}={it}" for name, it in own.items())])
            self._styles[key] = Style(
                properties,
                is_emphatic=any(map(_EMPHASIS.match, properties)),
                is_raised=not _ON_THE_LINE.match(position) if position else outer.is_raised,
                tags=(key, f"</{span.tag}>{outer.tags[1]}") if own else outer.tags,
            )
        return self._styles[key]

    def _properties(self, span: Node) -> dict[str, str]:
        """Those that a reader can see. The name of a common style counts as one."""
        own = values(span)
        named = own.pop("style-name", "")
        if style := self._automatic.get(named):
            check_formatting(style, style.end)
            named = style.value("parent-style-name")
            for properties in style.children:
                own |= values(properties)
        # The language "zxx" turns proofing off, and is kept.
        seen = {name: it for name, it in own.items() if it == "zxx" or not _UNSEEN.fullmatch(name)}
        return seen | {f"style {named}": ""} if named else seen
