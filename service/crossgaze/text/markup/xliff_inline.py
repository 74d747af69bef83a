"""The inline elements of XLIFF 1.2 and 2.x.

The rest of XLIFF is in formats/xliff. This table is here because any text that is sent as XML may
hold these elements.
"""

from typing import Literal, NamedTuple

# A `paired` element encloses text. A `start` and an `end` are separate elements with text between
# them, and an `isolated` one is either of those whose partner is in another segment.
Kind = Literal["paired", "start", "end", "isolated", "standalone", "character"]
# `native` content is the original document's code, such as an escaped HTML tag.
Content = Literal["text", "native", "empty"]


class InlineElement(NamedTuple):
    kind: Kind
    content: Content
    start: str = ""  # for an end, the name of the element that starts its pair
    is_annotation: bool = False  # it is a tool's remark, and no code of the original document


INLINE_ELEMENTS = {
    # XLIFF 1.2, of which 2.x keeps <ph> and <mrk>
    "g": InlineElement("paired", "text"),
    "x": InlineElement("standalone", "empty"),
    "bx": InlineElement("start", "empty"),
    "ex": InlineElement("end", "empty", "bx"),
    "ph": InlineElement("standalone", "native"),
    "bpt": InlineElement("start", "native"),
    "ept": InlineElement("end", "native", "bpt"),
    "it": InlineElement("isolated", "native"),
    "mrk": InlineElement("paired", "text", is_annotation=True),
    # XLIFF 2.x
    "pc": InlineElement("paired", "text"),
    "sc": InlineElement("start", "empty"),
    "ec": InlineElement("end", "empty", "sc"),
    "sm": InlineElement("start", "empty", is_annotation=True),
    "em": InlineElement("end", "empty", "sm", is_annotation=True),
    "cp": InlineElement("character", "empty"),
}
NATIVE_ELEMENTS = frozenset(
    name for name, each in INLINE_ELEMENTS.items() if each.content == "native"
)
