"""Turn on "Shrink text on overflow" for text that has outgrown its box on a slide."""

import re
from collections.abc import Iterator, Sequence
from xml.sax.saxutils import quoteattr

from crossgaze.formats.filter import Report
from crossgaze.formats.odf.namespaces import declared_prefixes, kind, values
from crossgaze.formats.odf.reader import pieces_of
from crossgaze.formats.odf.span_styles import MOST_STYLES, SpanStyles
from crossgaze.formats.runs.pieces import Piece
from crossgaze.formats.xml.elements import Node
from crossgaze.formats.zipped.limits import check_formatting
from crossgaze.formats.zipped.patches import Patch
from crossgaze.formats.zipped.text_fit import (
    LINE_HEIGHT,
    LONGEST_TAG,
    MOST_IN_BOX,
    MOST_NEIGHBOURS,
    MOST_PARAGRAPHS,
    OVERFLOW,
    Box,
    BoxParagraph,
    Rectangle,
    Type,
    needed_fit,
    shown_text,
    spare_room,
)
from crossgaze.text.spans import Span

_SHAPES = ("frame", "custom-shape", "rect", "ellipse", "circle", "caption")
_LENGTH = re.compile(r"(\d{1,6}(?:\.\d++)?|\.\d++)(cm|mm|in|pt|pc|px|%)")
_POINTS = {"cm": 72 / 2.54, "mm": 7.2 / 2.54, "in": 72, "pt": 1, "pc": 12, "px": 0.75}
_PAGE = ("page-width", "page-height")
_MOST_PARENTS = 12  # an outline's styles inherit from each other, level by level
_SHRINKING = {
    "draw:auto-grow-height": "false",
    "draw:auto-grow-width": "false",
    "fo:wrap-option": "wrap",
    "draw:fit-to-size": "false",
    "style:shrink-to-fit": "true",
}
_REPLACED = re.compile(
    r"\s[^\s=:]++:(?:auto-grow-(?:height|width)|wrap-option|fit-to-size|shrink-to-fit)"
    r"""\s*+=\s*+(?:"[^"]*+"|'[^']*+')"""
)
_NEEDED = re.compile(
    r"font-(?:size|family|name|weight)|line-height|(?:margin|padding)(?:-(?:top|bottom|left|right))?"
    r"|auto-grow-(?:width|height)|textarea-\w++-align|wrap-option|fit-to-size|shrink-to-fit"
)
_Properties = dict[str, str]


class Fitting:
    """The new texts of a presentation's paragraphs, which are fitted once all are known."""

    def __init__(self, content: Node, common: Node | None) -> None:
        self._content, self._prefixes = content, declared_prefixes(content)
        self._spans, self._texts = SpanStyles(content), dict[int, str]()  # by start
        self._automatic = content.child("automatic-styles")
        self._styles: dict[tuple[str, str], Node] = {}  # by family and name
        for section in filter(None, [common and common.child("styles"), self._automatic]):
            for style in section.outermost("style", "default-style")[:MOST_STYLES]:
                if style.inner_start - style.start <= LONGEST_TAG:
                    self._styles[style.value("family"), style.value("name")] = style
        layouts = common.outermost("page-layout-properties") if common else ()
        sizes = (Rectangle(0, 0, *(_points(x.value(y)) for y in _PAGE)) for x in layouts)
        # The pages for notes and handouts stand upright.
        self._slide = next((x for x in sizes if x.width > x.height), Rectangle(0, 0, 0, 0))
        self._inherited: dict[tuple[str, str], _Properties] = {}
        self._shrinking: dict[tuple[str, str], str] = {}  # the name of each style's new twin
        self._added: list[str | Span] = []  # the XML of those

    def note(self, paragraph: Node, pieces: Sequence[Piece]) -> None:
        if len(self._texts) < MOST_PARAGRAPHS:
            self._texts[paragraph.start] = shown_text(pieces)

    def patches(self, report: Report) -> Iterator[Patch]:
        for number, page in enumerate(self._content.outermost("page"), 1):
            shapes = page.outermost("notes", *_SHAPES)
            places = [self._slide, *map(_place, shapes)] if len(shapes) <= MOST_NEIGHBOURS else []
            for shape in shapes:
                if kind(shape).startswith("draw:"):
                    yield from self._fitted(shape, places, f"slide {number}", report)
        if self._added and (styles := self._automatic):
            if styles.inner_start < styles.end:
                yield Patch(styles.inner_start, styles.inner_start, self._added)
            else:
                yield Patch(styles.end - 2, styles.end, [">", *self._added, f"</{styles.tag}>"])

    def _fitted(
        self, shape: Node, places: Sequence[Rectangle], where: str, report: Report
    ) -> Iterator[Patch]:
        body = shape.child("text-box") if shape.name == "frame" else shape
        nodes = body.outermost("p", "h") if body else ()
        if not body or len(nodes) > MOST_IN_BOX or not any(x.start in self._texts for x in nodes):
            return
        attribute = f"{self._prefixes.get('presentation')}:style-name"
        family = "presentation" if shape.get(attribute) else "graphic"
        attribute = attribute if shape.get(attribute) else f"{shape.prefix}style-name"
        key = family, shape.get(attribute)
        own = self._properties("graphic", "") | self._properties(*key)
        paragraphs = [self._paragraph(*each, key, own) for each in _with_levels(body, 0)]
        box = _box(shape, own)
        grows = own.get("auto-grow-height" if box and box.wraps else "auto-grow-width") == "true"
        if box and grows and family == "graphic" and not shape.value("transform"):
            side = own.get(f"textarea-{'vertical' if box.wraps else 'horizontal'}-align", "top")
            spare = spare_room(
                _place(shape), places, downwards=box.wraps, is_at_start=side in ("top", "left")
            )
            box = box._replace(spare=spare)
        if not (box and paragraphs and (fit := needed_fit(box, paragraphs))):
            return
        can_shrink = self._automatic and {"draw", "fo", "style"} <= self._prefixes.keys()
        if fit.overflows or not can_shrink:
            start = " ".join(paragraphs[0].source[:40].split())
            report.warn_at(f"{where}, {start!r}", "overflow", OVERFLOW)
        # One long line is better than broken words.
        if can_shrink and (not _shrinks(own) if box.wraps else not fit.overflows):
            if key not in self._shrinking:
                self._add_twin(key)
            yield Patch.of(shape.setting(attribute, self._shrinking[key]))

    def _paragraph(
        self, node: Node, level: int, shape: tuple[str, str], own: _Properties
    ) -> BoxParagraph:
        style = self._styles.get(shape)
        outline = (style and style.value("parent-style-name")) or shape[1]
        if level > 1 and outline.endswith("outline1"):
            own = own | self._properties(shape[0], f"{outline[:-1]}{level}")
        own = own | self._properties("paragraph", node.value("style-name"))
        size = _points(own.get("font-size"), 18) or 18
        span = max(node.outermost("span"), key=lambda each: len(each.text), default=None)
        if span and 2 * len(span.text) > len(node.text):
            inner = self._properties("text", span.value("style-name"))
            own, size = own | inner, _points(inner.get("font-size"), size) or size
        line = _points(own.get("line-height"), LINE_HEIGHT * size) / size
        spacing = _points(own.get("margin-top")) + _points(own.get("margin-bottom"))
        font = own.get("font-family") or own.get("font-name", "")
        indent = _points(own.get("margin-left")) or level * size
        is_bold = own.get("font-weight") == "bold"
        source = shown_text(pieces_of(node, self._spans))
        own_type = Type(max(size, 1), font, is_bold, indent, line or LINE_HEIGHT, spacing)
        return BoxParagraph(source, self._texts.get(node.start, source), own_type)

    def _properties(self, family: str, name: str, depth: int = 0) -> _Properties:
        """Those of a style's properties that bear on the fit, with the ones that it inherits."""
        style = self._styles.get((family, name))
        if not style or depth > _MOST_PARENTS:
            return {}
        if (family, name) not in self._inherited:
            parent = style.value("parent-style-name")
            own = dict(self._properties(family, parent, depth + 1)) if parent else {}
            for properties in style.children:
                found = values(properties).items()
                own |= {key: it[:100] for key, it in found if _NEEDED.fullmatch(key)}
            self._inherited[family, name] = own
        return self._inherited[family, name]

    def _add_twin(self, key: tuple[str, str]) -> None:
        """A new automatic style. Other shapes may share the old one, which cannot be a parent."""
        name, prefix = f"shrunk{len(self._shrinking) + 1}", self._prefixes["style"]
        while (key[0], name) in self._styles:
            name += "x"
        self._shrinking[key], old = name, self._styles.get(key)
        tag, inner = f"{prefix}:graphic-properties", list[str | Span]()
        added = "".join(
            f' {self._prefixes[each.partition(":")[0]]}:{each.partition(":")[2]}="{value}"'
            for each, value in _SHRINKING.items()
        )
        parent, graphic = key[1], None
        if old and old.source is self._content.source:
            check_formatting(old, old.end)
            parent, graphic = old.value("parent-style-name"), old.child("graphic-properties")
            inner += (each.span for each in old.children if each != graphic)
        kept = _REPLACED.sub("", _start_of(graphic)) if graphic else f"<{tag}"
        named = f" {prefix}:parent-style-name={quoteattr(parent)}" if parent else ""
        self._added += [
            f'<{prefix}:style {prefix}:name="{name}" {prefix}:family="{key[0]}"{named}>',
            f"{kept}{added}>{graphic.inner if graphic else ''}</{graphic.tag if graphic else tag}>",
            *inner,
            f"</{prefix}:style>",
        ]


def _with_levels(parent: Node, level: int) -> Iterator[tuple[Node, int]]:
    """The paragraphs, each with the number of lists around it."""
    for node in parent.outermost("p", "h", "list"):
        yield from _with_levels(node, level + 1) if node.name == "list" else [(node, level)]


def _start_of(node: Node) -> str:
    return node.source[node.start : node.inner_start - 1].removesuffix("/")


def _points(length: str | None, whole: float = 0) -> float:
    """A percentage is one of `whole`. What is no length gives 0."""
    if not (match := _LENGTH.fullmatch(length or "")):
        return 0
    return float(match[1]) * _POINTS.get(match[2], whole / 100)


def _place(shape: Node) -> Rectangle:
    return Rectangle(*(_points(shape.value(each)) for each in ("x", "y", "width", "height")))


def _shrinks(own: _Properties) -> bool:
    return own.get("shrink-to-fit") == "true" or own.get("fit-to-size", "false") != "false"


def _box(shape: Node, own: _Properties) -> Box | None:
    def inside(length: str, *sides: str) -> float:
        paddings = (own.get(f"padding-{each}") or own.get("padding") for each in sides)
        return _points(shape.value(length)) - sum(map(_points, paddings))

    width, height = inside("width", "left", "right"), inside("height", "top", "bottom")
    # LibreOffice wraps a frame's text unless the frame grows sideways.
    if shape.name == "frame":
        wraps = own.get("auto-grow-width") != "true"
    else:
        wraps = shape.name == "custom-shape" and own.get("wrap-option") != "no-wrap"
    return Box(width, height, wraps) if width > 0 else None
