"""The size of a slide's shapes and of their text, much of which comes from layout and master."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial

from crossgaze.formats.ooxml.relationships import Package
from crossgaze.formats.xml.elements import Node
from crossgaze.formats.zipped.text_fit import LINE_HEIGHT, LONGEST_TAG, Type

EMU = 12_700  # in a point
_NUMBER = re.compile(r"-?\d{1,12}(?:\.\d{1,6})?%?")
_TEMPLATE_OF = {"slide": "slideLayout", "slideLayout": "slideMaster"}
# A master has one placeholder for all titles, one of each of these kinds, and one for the rest.
_ON_MASTER = {"ctrTitle": "title", **{each: each for each in ("title", "dt", "ftr", "sldNum")}}
_MASTER_STYLES = {"title": "titleStyle", "body": "bodyStyle"}


def below(node: Node | None, *names: str) -> Node | None:
    for name in names:
        node = node.child(name) if node else None
    return node if node and node.inner_start - node.start <= LONGEST_TAG else None


def _parsed(written: str) -> float:
    """Strict files write 90% where others write 90000."""
    return float(written[:-1]) * 1000 if written.endswith("%") else float(written)


def number(nodes: Iterable[Node | None], attribute: str, default: float = 0) -> float:
    """The attribute's value on the first of the elements that has it."""
    values = (each.get(attribute) for each in nodes if each)
    return next((_parsed(each) for each in values if _NUMBER.fullmatch(each)), default)


def word(nodes: Iterable[Node | None], attribute: str) -> str:
    return next(filter(None, (each.get(attribute) for each in nodes if each)), "")[:100]


class SlideStyles:
    """What the shapes of a presentation inherit. `enter` says which part they are in."""

    def __init__(self, package: Package, main: Node) -> None:
        self._package, self._defaults = package, main.child("defaultTextStyle")
        self._related = cache(partial(_related, package))
        self._indexes: dict[Node, tuple[dict[str, Node], dict[str, Node]]] = {}

    def enter(self, name: str, kind: str) -> None:
        package = self._package
        self._templates: list[Node] = []  # the layout and the master, as far as they lie above it
        while kind in _TEMPLATE_OF and (found := self._related(name, _TEMPLATE_OF[kind])):
            name, kind = found, _TEMPLATE_OF[kind]
            self._templates.append(package.root(name))
        self._master = package.root(name) if kind == "slideMaster" else None
        theme = self._related(name, "theme")
        self._fonts = below(package.root(theme), "themeElements", "fontScheme") if theme else None

    def lineage(self, shape: Node) -> list[Node]:
        """The shape, and the placeholders of the layout and the master that it inherits from."""
        shapes, own = [shape], _placeholder(shape)
        for root in self._templates if own else ():
            assert own
            by_index, by_type = self._placeholders(root)
            kind = own.get("type")
            found = by_index.get(own.get("idx") or "0") if root != self._master else None
            if found := found or by_type.get(_ON_MASTER.get(kind, "body")):
                shapes.append(found)
                own = _placeholder(found)
        return shapes

    def type_of(self, paragraph: Node, lineage: Sequence[Node]) -> Type:
        level = f"lvl{int(number([paragraph.child('pPr')], 'lvl')) + 1}pPr"
        inherited = [below(each, level) for each in self._list_styles(lineage)]
        layouts = [paragraph.child("pPr"), *inherited]
        runs = (each for each in paragraph.children if each.name == "r")
        longest = max(runs, key=lambda each: len(each.text), default=None)
        looks = [
            longest.child("rPr") if longest else paragraph.child("endParaRPr"),
            *(below(each, "defRPr") for each in inherited),
        ]
        size = max(number(looks, "sz", 1800) / 100, 1)
        font = word((below(each, "latin") for each in looks), "typeface") or "+mn"
        if font.startswith("+"):
            scheme = "majorFont" if font.startswith("+mj") else "minorFont"
            font = word([below(self._fonts, scheme, "latin")], "typeface")
        return Type(
            size,
            font,
            word(looks, "b") in ("1", "true") or word(looks, "cap") == "all",
            number(layouts, "marL") / EMU,
            (_spacing(layouts, "lnSpc", size) or LINE_HEIGHT * size) / size,
            _spacing(layouts, "spcBef", size) + _spacing(layouts, "spcAft", size),
        )

    def _placeholders(self, root: Node) -> tuple[dict[str, Node], dict[str, Node]]:
        """A template's placeholders, by their indexes and by their kinds."""
        if root not in self._indexes:
            by_index, by_type = self._indexes[root] = {}, {}
            for shape in root.descendants("sp"):
                if own := _placeholder(shape):
                    by_index.setdefault(own.get("idx") or "0", shape)
                    by_type.setdefault(_ON_MASTER.get(own.get("type"), "body"), shape)
        return self._indexes[root]

    def _list_styles(self, lineage: Sequence[Node]) -> Iterator[Node | None]:
        yield from (below(each, "txBody", "lstStyle") for each in lineage)
        if own := _placeholder(lineage[-1]):
            name = _MASTER_STYLES.get(_ON_MASTER.get(own.get("type"), "body"), "otherStyle")
            yield below(self._master, "txStyles", name)
        yield self._defaults


def _related(package: Package, name: str, kind: str) -> str | None:
    parts = (each.part for each in package.related(name) if each.kind == kind)
    return next((each for each in parts if each in package.archive), None)


def _placeholder(shape: Node) -> Node | None:
    return below(shape, "nvSpPr", "nvPr", "ph")


def _spacing(layouts: Sequence[Node | None], name: str, size: float) -> float:
    """A distance in points. It may be given as a share of a line."""
    own = next(filter(None, (below(each, name) for each in layouts)), None)
    lines = number([below(own, "spcPct")], "val") / 100_000
    return lines * LINE_HEIGHT * size + number([below(own, "spcPts")], "val") / 100
