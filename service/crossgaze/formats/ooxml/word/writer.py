"""Write pieces as a Word paragraph in the target language."""

import re
from collections.abc import Iterator
from itertools import count

import regex

from crossgaze.formats.ooxml.filter import in_attribute
from crossgaze.formats.ooxml.proofing import Proofing
from crossgaze.formats.runs.pieces import Piece, text_of
from crossgaze.formats.xml.elements import Node, escaped
from crossgaze.formats.zipped.patches import Patch, Xml
from crossgaze.text.spans import Span

# The schema fixes the order of properties. The star stands for those of later versions of Word.
_RUN_ORDER = """rStyle rFonts b bCs i iCs caps smallCaps strike dstrike outline shadow emboss
    imprint noProof snapToGrid vanish webHidden color spacing w kern position sz szCs highlight u
    effect bdr shd fitText vertAlign rtl cs em lang eastAsianLayout specVanish oMath * rPrChange"""
_RANKS = {name: rank for rank, name in enumerate(_RUN_ORDER.split())}
_BEFORE_DIRECTION = re.compile(
    "pStyle|keepNext|keepLines|pageBreakBefore|framePr|widowControl|numPr|suppressLineNumbers|pBdr"
    "|shd|tabs|suppressAutoHyphens|kinsoku|wordWrap|overflowPunct|topLinePunct|autoSpaceD[EN]"
)
_HYPHENS = {"\u2011": "noBreakHyphen", "\xad": "softHyphen"}
_LATIN_WORDS = regex.compile(r"(\p{Latin}(?:[\p{Latin}\d .,:/@&'-]*[\p{Latin}\d])?)")
_FIRST_NEW_ID = 2_000_000_000  # Word counts up from 0


class ParagraphWriter:
    """Writes the translated paragraphs of one document."""

    def __init__(self, proofing: Proofing) -> None:
        self._proofing = proofing
        self._revision_ids = count(_FIRST_NEW_ID)

    def patches(self, paragraph: Node, turns: bool, pieces: list[Piece]) -> Iterator[Patch]:
        """Replace a paragraph's content. If `turns` is set, also state its writing direction."""
        layout = paragraph.child("pPr")
        xml = (part for each in pieces for part in each.xml or self._runs(each))
        yield Patch(layout.end if layout else paragraph.inner_start, paragraph.inner_end, xml)
        mark = layout.child("rPr") if layout else None
        if mark and (language := mark.child("lang")):
            yield Patch(*language.span, [self._language(paragraph)])
        if turns:
            yield _direction(paragraph, layout, self._proofing.is_right_to_left)

    def with_drop_capital(
        self, frame: Node, paragraph: Node, turns: bool, pieces: list[Piece]
    ) -> Iterator[Patch]:
        """The frame takes the drop capital's group, if the translation starts with that."""
        start = next(at for at, each in enumerate(pieces) if each.is_drop_capital)
        is_first = not text_of(pieces[:start])
        cut = next(at for at, x in enumerate(pieces) if x is pieces[start].closing) * is_first
        yield from self.patches(frame, turns, pieces[:cut])
        yield from self.patches(paragraph, turns, pieces[cut:])

    def _runs(self, piece: Piece) -> Iterator[str | Span]:
        """Write a text. In a right-to-left language, Latin words need left-to-right runs."""
        run, is_reversed = piece.style.run, self._proofing.is_right_to_left
        assert run  # all text comes from some run
        for index, text in enumerate(
            _LATIN_WORDS.split(piece.text) if is_reversed else [piece.text]
        ):
            if text:
                yield run.start, run.inner_start
                yield from self._properties(run, is_reversed and index % 2 == 0)
                yield f"{''.join(_content(run, text))}</{run.tag}>"

    def _properties(self, run: Node, is_right_to_left: bool) -> Xml:
        old = run.child("rPr")
        children = old.children if old else ()
        stated = {each.name: each for each in children if each.namespace == run.namespace}
        new: dict[str, Xml] = {name: [each.span] for name, each in stated.items()}
        new["*"] = [each.span for each in children if each.namespace != run.namespace]
        new |= {
            "lang": [self._language(run)],
            "cs": [],
            "rtl": [f"<{run.prefix}rtl/>"] * is_right_to_left,
        }
        # Complex scripts have their own bold, italic and size.
        for name in stated.keys() & {"b", "i", "sz"} if self._proofing.slot == "bidi" else ():
            new[f"{name}Cs"] = [_element(run, f"{name}Cs", "val", stated[name].value("val") or "1")]
        if change := stated.get("rPrChange"):
            new["rPrChange"] = self._renumbered(change)
        order = sorted(new, key=lambda name: _RANKS.get(name, _RANKS["*"]))
        inner = [part for name in order for part in new[name]]
        if old and children:
            return [(old.start, old.inner_start), *inner, f"</{old.tag}>"]
        return [f"<{run.prefix}rPr>", *inner, f"</{run.prefix}rPr>"]

    def _language(self, beside: Node) -> str:
        return _element(beside, "lang", self._proofing.slot, self._proofing.tag)

    def _renumbered(self, change: Node) -> Xml:
        """Give a tracked change a new id, since its run may become several and ids must differ."""
        for name, (start, end) in change.attributes().items():
            if name.endswith(":id"):
                return [(change.start, start), str(next(self._revision_ids)), (end, change.end)]
        return [change.span]


def _direction(paragraph: Node, layout: Node | None, is_right_to_left: bool) -> Patch:
    direction = _element(paragraph, "bidi", "val", str(int(is_right_to_left)))
    if layout is None or not layout.children:
        span = layout.span if layout else (paragraph.inner_start, paragraph.inner_start)
        return Patch(*span, [f"<{paragraph.prefix}pPr>{direction}</{paragraph.prefix}pPr>"])
    if stated := layout.child("bidi"):
        return Patch(*stated.span, [direction])
    earlier = (each.end for each in layout.children if _BEFORE_DIRECTION.fullmatch(each.name))
    at = max(earlier, default=layout.inner_start)
    return Patch(at, at, [direction])


def _content(run: Node, text: str) -> Iterator[str]:
    for part in filter(None, re.split(f"([{''.join(_HYPHENS)}])", text)):
        if part in _HYPHENS:
            yield f"<{run.prefix}{_HYPHENS[part]}/>"
        else:
            yield f'<{run.prefix}t xml:space="preserve">{escaped(part)}</{run.prefix}t>'


def _element(beside: Node, name: str, key: str, value: str) -> str:
    """An empty element. Word's attributes need a prefix, even where its elements have none."""
    prefix = beside.prefix
    declaration = "" if prefix else f' xmlns:w="{beside.namespace}"'
    return f'<{prefix}{name}{declaration} {prefix or "w:"}{key}="{in_attribute(value)}"/>'
