"""Shrink text that has outgrown its shape on a slide, as "Shrink text on overflow" does."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from crossgaze.formats.filter import Report
from crossgaze.formats.ooxml.filter import Part
from crossgaze.formats.ooxml.slide_styles import EMU, SlideStyles, below, number, word
from crossgaze.formats.runs.pieces import Piece
from crossgaze.formats.xml.elements import Node
from crossgaze.formats.zipped.patches import Patch
from crossgaze.formats.zipped.text_fit import (
    MOST_IN_BOX,
    MOST_NEIGHBOURS,
    MOST_PARAGRAPHS,
    OVERFLOW,
    Box,
    BoxParagraph,
    Rectangle,
    heights,
    needed_fit,
    shown_text,
    spare_room,
)

FITTED = ("slide", "slideLayout", "slideMaster", "diagramDrawing")  # kinds of part
_AUTOFITS = ("noAutofit", "normAutofit", "spAutoFit")
_SIDE_INSET, _TOP_INSET = 91_440, 45_720
# The share of a shape's width and height that its text may take.
_INNER = {"ellipse": 0.71, "flowChartConnector": 0.71, "diamond": 0.5, "flowChartDecision": 0.5}
_PLACES = (("spPr", "xfrm"), ("grpSpPr", "xfrm"), ("xfrm",))
_UNWARPED = ("", "textNoShape")
_TABLE_OVERFLOW = "a table's translation seems to run off the slide; shorten it"


class Fitting:
    """The new texts of a presentation's paragraphs, which are fitted once all are known."""

    def __init__(self, main: Part) -> None:
        self._main, self._styles = main, SlideStyles(main.package, main.root)
        self._texts: dict[str, dict[int, str]] = defaultdict(dict)  # by part and start
        self._count = 0

    def check(self, parts: Iterable[Part]) -> None:
        """Read the themes, so that a damaged one is refused before the translation."""
        for part in parts:
            if part.kind in FITTED:
                self._styles.enter(part.name, part.kind)

    def note(self, part: Part, paragraph: Node, pieces: Sequence[Piece]) -> None:
        if self._count < MOST_PARAGRAPHS:
            self._texts[part.name][paragraph.start] = shown_text(pieces)
            self._count += 1

    def patches(self, part: Part, where: str, report: Report) -> Iterator[Patch]:
        if not (texts := self._texts.pop(part.name, None)):
            return
        self._styles.enter(part.name, part.kind)
        places = self._places(part.root)
        for shape, stretch in _shapes(part.root, (1, 1)):
            if not any(each.start in texts for each in shape.descendants("p")):
                continue
            if shape.name == "graphicFrame":
                if self._runs_off(shape, texts):
                    report.warn_at(where, "overflow", _TABLE_OVERFLOW)
                continue
            lineage, own = self._styles.lineage(shape), below(shape, "txBody", "bodyPr")
            paragraphs = self._paragraphs(lineage, texts)
            box = _box(lineage, stretch) if paragraphs else None
            if own and box and shape in places and _is_unframed(shape):
                side = word([below(shape, "txBody", "p", "pPr")], "algn")
                is_at_start = own.get("anchor") in ("", "t") if box.wraps else side in ("", "l")
                spare = spare_room(
                    places[shape], [*places.values()], downwards=box.wraps, is_at_start=is_at_start
                )
                box = box._replace(spare=spare)
            if not (own and box and (fit := needed_fit(box, paragraphs))):
                continue
            if fit.overflows:
                start = " ".join(paragraphs[0].source[:40].split())
                report.warn_at(f"{where}, {start!r}", "overflow", OVERFLOW)
            if not box.wraps:
                if fit.overflows:  # one long line is better than broken words
                    continue
                yield Patch.of(own.setting("wrap", "square"))
            if fit.scale < box.scale:
                yield _shrinking(own, fit.scale, _autofit(lineage))

    def _places(self, root: Node) -> dict[Node, Rectangle]:
        """Where the slide and its outermost shapes lie."""
        size = [self._main.root.child("sldSz")]
        places = {root: Rectangle(0, 0, number(size, "cx") / EMU, number(size, "cy") / EMU)}
        shapes = root.outermost("sp", "pic", "graphicFrame", "grpSp", "cxnSp")
        for shape in shapes if len(shapes) <= MOST_NEIGHBOURS else ():
            found = (below(each, *path) for each in self._styles.lineage(shape) for path in _PLACES)
            if place := next(filter(None, found), None):
                corner, extent = [place.child("off")], [place.child("ext")]
                places[shape] = Rectangle(
                    *(number(corner, each) / EMU for each in ("x", "y")),
                    *(number(extent, each) / EMU for each in ("cx", "cy")),
                )
        return places

    def _paragraphs(self, lineage: Sequence[Node], texts: dict[int, str]) -> list[BoxParagraph]:
        body = lineage[0].child("txBody")
        nodes = body.outermost("p") if body else ()
        found = []
        for node in nodes if len(nodes) <= MOST_IN_BOX else ():
            parts = node.descendants("t", "br")
            source = "".join("\n" if each.name == "br" else each.text for each in parts)
            source = source.replace("\t", "    ")
            own = self._styles.type_of(node, lineage)
            found.append(BoxParagraph(source, texts.get(node.start, source), own))
        return found

    def _runs_off(self, frame: Node, texts: dict[int, str]) -> bool:
        """A table's rows grow with their text, which PowerPoint never shrinks."""
        table = below(frame, "graphic", "graphicData", "tbl")
        grid = below(table, "tblGrid")
        if not (table and grid):
            return False
        widths = [number([each], "w") for each in grid.children[:MOST_IN_BOX]]
        before = after = number([below(frame, "xfrm", "off")], "y") / EMU
        for row in table.outermost("tr"):
            least = number([row], "h") / EMU
            tallest = least, least
            for at, cell in enumerate(row.outermost("tc")[: len(widths)]):
                if number([cell], "rowSpan") < 2:
                    width = sum(widths[at : at + int(number([cell], "gridSpan", 1))])
                    own = heights((width - 2 * _SIDE_INSET) / EMU, self._paragraphs([cell], texts))
                    old, new = (each + 2 * _TOP_INSET / EMU for each in own)
                    tallest = max(tallest[0], old), max(tallest[1], new)
            before, after = before + tallest[0], after + tallest[1]
        return after > max(before, number([self._main.root.child("sldSz")], "cy") / EMU)


def _shapes(
    group: Node, stretch: tuple[float, float]
) -> Iterator[tuple[Node, tuple[float, float]]]:
    """The shapes and tables, each with how much the groups around it stretch it."""
    for node in group.outermost("sp", "graphicFrame", "grpSp"):
        if node.name != "grpSp":
            yield node, stretch
            continue
        outer, inner = (below(node, "grpSpPr", "xfrm", each) for each in ("ext", "chExt"))
        across, down = (
            (number([outer], each) or 1) / (number([inner, outer], each) or 1)
            for each in ("cx", "cy")
        )
        yield from _shapes(node, (stretch[0] * across, stretch[1] * down))


def _box(lineage: Sequence[Node], stretch: tuple[float, float]) -> Box | None:
    bodies = [below(each, "txBody", "bodyPr") for each in lineage]
    diagram = below(lineage[0], "txXfrm", "ext")  # SmartArt states the room for its text
    sizes = [diagram, *(below(each, "spPr", "xfrm", "ext") for each in lineage)]
    outline = word((below(each, "spPr", "prstGeom") for each in lineage), "prst")
    share = 1 if diagram else _INNER.get(outline, 1)
    width, height = (
        number(sizes, x) * share * by for x, by in zip(("cx", "cy"), stretch, strict=True)
    )
    is_warped = word((below(each, "prstTxWarp") for each in bodies), "prst") not in _UNWARPED
    width -= number(bodies, "lIns", _SIDE_INSET) + number(bodies, "rIns", _SIDE_INSET)
    height -= number(bodies, "tIns", _TOP_INSET) + number(bodies, "bIns", _TOP_INSET)
    if word(bodies, "vert") not in ("", "horz"):
        width, height = height, width
    if width <= 0 or is_warped:  # WordArt is stretched to fill its shape
        return None
    columns = max(number(bodies, "numCol"), 1)
    width = (width - (columns - 1) * number(bodies, "spcCol")) / columns
    scale = max(number([_autofit(lineage)], "fontScale", 100_000) / 100_000, 0.01)
    return Box(width / EMU, height * columns / EMU, word(bodies, "wrap") != "none", scale)


def _is_unframed(shape: Node) -> bool:
    """Whether it is an upright text box without fill or outline, whose edges nobody sees."""
    own = shape.child("spPr")
    is_turned = number([below(own, "xfrm")], "rot") or word(
        [below(shape, "txBody", "bodyPr")], "vert"
    ) not in ("", "horz")
    return bool(below(own, "noFill")) and not (is_turned or below(own, "ln", "solidFill"))


def _autofit(lineage: Sequence[Node]) -> Node | None:
    found = (below(each, "txBody", "bodyPr", name) for each in lineage for name in _AUTOFITS)
    return next(filter(None, found), None)


def _shrinking(body: Node, scale: float, old: Node | None) -> Patch:
    """PowerPoint shows the stored scale, and works it out anew when the text is edited."""
    reduction = round(number([old], "lnSpcReduction"))
    tighter = f' lnSpcReduction="{reduction}"' if reduction else ""
    xml = f'<{body.prefix}normAutofit fontScale="{round(scale * 100_000)}"{tighter}/>'
    if own := next(filter(None, map(body.child, _AUTOFITS)), None):
        return Patch(own.start, own.end, [xml])
    if body.inner_start == body.end:
        return Patch.of(body.filling(xml))
    at = warp.end if (warp := body.child("prstTxWarp")) else body.inner_start
    return Patch(at, at, [xml])
