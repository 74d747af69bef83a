"""DrawingML, the text of slides, shapes, charts and SmartArt, and the labels of pictures."""

import re
from collections.abc import Iterator
from functools import partial

from crossgaze.formats.ooxml.filter import attribute_units, content_unit
from crossgaze.formats.ooxml.number_formats import number_format_units
from crossgaze.formats.ooxml.proofing import Proofing
from crossgaze.formats.ooxml.relationships import vocabulary
from crossgaze.formats.ooxml.run_properties import style_of
from crossgaze.formats.runs.pieces import Piece, leaves, text_of
from crossgaze.formats.xml.elements import Node, escaped
from crossgaze.formats.zipped.filter import Found, TextUnit, Untranslated
from crossgaze.formats.zipped.limits import ParagraphSize
from crossgaze.formats.zipped.patches import Patch, Xml

# The kinds of part that hold drawings, in all three formats.
DRAWN = ("chart", "chartEx", "chartUserShapes", "diagramData", "diagramDrawing")

_PROOFING = ("lang", "altLang", "dirty", "err", "noProof", "smtClean", "smtId")
_UNSEEN = frozenset({*_PROOFING, "kumimoji", "bmk", "panose", "pitchFamily", "charset", "extLst"})
_LABELS = {
    **dict.fromkeys(("cNvPr", "docPr"), ("descr", "title")),
    **dict.fromkeys(("hlinkClick", "hlinkHover", "hlinkMouseOver"), ("tooltip",)),
}
_CHART_TEXTS = ("strCache", "strLit", "multiLvlStrCache", "dlblRangeCache")
_WORD = re.compile(r"[^\W\d_]{3}")
EMBEDDED_FILE = "an embedded file is left as it is"
_OWN_DATA = "the workbook behind a chart is not translated, and its labels return if it is edited"


def drawn_in(root: Node, where: str, proofing: Proofing) -> Iterator[Found]:
    for node in root.descendants():
        yield from drawn(node, where, proofing)


def drawn(node: Node, where: str, proofing: Proofing) -> Iterator[Found]:
    """The texts that this one element shows to a reader. The caller walks the tree."""
    name = node.name
    if name == "p" and vocabulary(node.namespace) == "drawingml/main":
        yield from _paragraph(node, where, proofing) if node.descendant_count else ()
    elif name in _LABELS:
        yield from attribute_units(node, _LABELS[name], where)
    elif name in ("OLEObject", "oleObj"):
        if "Equation" not in node.get("ProgID") + node.get("progId"):
            yield Untranslated(where, node.start, EMBEDDED_FILE)
    elif name == "oMath":
        if any(_WORD.search(each.text) for each in node.outermost("r") if _is_normal_text(each)):
            yield Untranslated(where, node.start, "the words in an equation are left as they are")
    elif node.namespace == "urn:schemas-microsoft-com:vml":  # a watermark is a textpath's string
        yield from attribute_units(node, ("alt", "string"), where)
    elif "/chart" not in node.namespace:
        return
    elif name in _CHART_TEXTS or name == "strDim":
        points = node.descendants("pt" if name == "strDim" else "v")
        yield from (content_unit(each, where) for each in points)
    elif name in ("tx", "txData") and (value := node.child("v")):
        yield content_unit(value, where)
    elif name == "trendline" and (label := node.child("name")):
        yield content_unit(label, where)
    elif name in ("numFmt", "formatCode"):
        yield from number_format_units(node, where)
    elif name == "externalData":
        yield Untranslated(where, node.start, _OWN_DATA)


def _is_normal_text(run: Node) -> bool:
    """Whether a run of an equation is marked as text, and not as symbols."""
    properties = run.child("rPr")
    return bool(properties and properties.child("nor"))


def _paragraph(node: Node, where: str, proofing: Proofing) -> Iterator[TextUnit]:
    size, content, pieces = ParagraphSize(node), [], []
    for each in node.children:
        if each.name not in ("pPr", "endParaRPr"):
            content.append(each)
            size.add(1 + len((piece := _piece(each)).style.properties), piece.text)
            link = _link(each)
            pieces.append(Piece("group", children=[piece], link=link) if link else piece)
    if content:
        turns = proofing.turns(text_of(leaves(pieces)))
        yield TextUnit(
            where, node.start, pieces, partial(_rewritten, node, content, proofing, turns)
        )


def _link(node: Node) -> str:
    """DrawingML has no element around a link's text. Each run states the link instead."""
    properties = node.child("rPr")
    link = properties.child("hlinkClick") if properties else None
    return link.source[link.start : link.end] if link else ""


def _piece(node: Node) -> Piece:
    written = node.child("t")
    text = written.text if written else ""
    if node.name != "r":  # a break, a field such as the slide's number, or a formula
        return Piece("line" if node.name == "br" else "word", text, xml=[node.span])
    return Piece("text", text, style_of(node, _UNSEEN))


def _rewritten(
    node: Node, content: list[Node], proofing: Proofing, turns: bool, pieces: list[Piece]
) -> Iterator[Patch]:
    xml = (part for each in pieces for part in each.xml or _run(each, proofing))
    yield Patch(content[0].start, content[-1].end, xml)
    if (end := node.child("endParaRPr")) and end.get("lang"):
        yield Patch.of(end.setting("lang", proofing.tag))
    if not turns:
        return
    direction, layout = str(int(proofing.is_right_to_left)), node.child("pPr")
    if layout is None:
        yield Patch(node.inner_start, node.inner_start, [f'<{node.prefix}pPr rtl="{direction}"/>'])
    else:
        yield Patch.of(layout.setting("rtl", direction))


def _run(piece: Piece, proofing: Proofing) -> Xml:
    run = piece.style.run
    assert run  # all text comes from some run
    prefix, properties = run.prefix, run.child("rPr")
    tag = properties.tag if properties else f"{prefix}rPr"
    kept = [
        f" {name}={run.source[start - 1 : end + 1]}"
        for name, (start, end) in (properties.attributes() if properties else {}).items()
        if name not in _PROOFING
    ]
    return [
        (run.start, run.inner_start),
        f'<{tag} lang="{proofing.tag}"{"".join(kept)}>',
        *(each.span for each in (properties.children if properties else ()) if each.name != "rtl"),
        f"</{tag}><{prefix}t>{escaped(piece.text)}</{prefix}t></{run.tag}>",
    ]
