"""What XLIFF demands of the order of a source's inline codes."""

from dataclasses import replace
from typing import NamedTuple

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.inline.block import Block
from crossgaze.text.inline.codes import CodeKind, InlineCode
from crossgaze.text.markup.tag_syntax import Tag, read_tag
from crossgaze.text.markup.tree import MAX_DEPTH
from crossgaze.text.markup.xliff_inline import INLINE_ELEMENTS
from crossgaze.text.markup.xml_parser import MARKUP
from crossgaze.text.spans import Mapped, object_places


class _Start(NamedTuple):
    name: str
    key: str


class CodeOrder:
    """The rules for the codes of some XML.

    All its codes keep their order if any has canReorder="no", since no other may come between
    those. They also do if pairs overlap, since an end could otherwise come before its start.
    """

    def __init__(self, xml: str) -> None:
        self._is_fixed = False
        # The starts and ends that lie in no element, by their positions. One whose partner is in
        # another segment reaches to the edge of this one.
        self._halves: dict[int, CodeKind] = {}
        starts: list[list[_Start]] = [[]]  # for each open element, its unmatched start codes
        view, reorder = Mapped.verbatim(xml), ""
        for match in MARKUP.finditer(xml):
            checkpoint()
            if match["end"]:
                self._is_fixed |= bool(starts.pop())
            elif match["tag"] and (tag := read_tag(view, match.start(), fold_case=False)[0]):
                name = tag.name.rpartition(":")[2]
                if name not in ("mrk", "sm", "em"):
                    reorder = tag.get("canReorder")
                self._is_fixed |= reorder == "no"
                self._note(name, tag, starts[-1], is_outermost=len(starts) == 1)
                starts += [] if tag.empty else [[]]
        self._is_fixed |= reorder == "firstNo"  # its sequence may go on in the next segment

    def applied_to(self, block: Block) -> Block:
        codes = [
            each._replace(kind=self._halves.get(each.span[0], "void"))
            if each.kind == "void"
            else each
            for each in block.codes
        ]
        if not self._is_fixed:
            return replace(block, codes=codes)
        spans = (block.content.origin(at, at + 1) for at in object_places(block.content.text))
        alone = {span[0]: InlineCode("word", span) for span in spans} | {**block.standalone}
        return replace(
            block,
            codes=[each._replace(keeps_order=True) for each in codes],
            standalone={at: each._replace(keeps_order=True) for at, each in alone.items()},
        )

    def _note(self, name: str, tag: Tag, starts: list[_Start], *, is_outermost: bool) -> None:
        if not (element := INLINE_ELEMENTS.get(name)):
            return
        key, side = tag.get("startRef") or tag.get("rid") or tag.get("id"), tag.get("pos")
        if element.kind == "start" or (element.kind == "isolated" and side == "open"):
            kind: CodeKind = "open"
            self._is_fixed |= len(starts) == MAX_DEPTH
            starts[:] = [*starts[1 - MAX_DEPTH :], _Start(name, key)]
        elif element.kind == "end" or (element.kind == "isolated" and side == "close"):
            kind = "close"
            # Some tools give a 1.2 end an id of its own, and no `rid`.
            is_unnamed = not (tag.get("startRef") or tag.get("rid"))
            own = _Start(element.start, key)
            is_of_last = bool(starts) and starts[-1].name == element.start
            if is_of_last and (starts[-1] == own or (is_unnamed and own not in starts)):
                starts.pop()
            else:
                self._is_fixed |= bool(starts) or not is_outermost
        else:
            return
        if is_outermost:
            self._halves[tag.span[0]] = kind
