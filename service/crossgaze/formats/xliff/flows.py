"""Cut the content of a source into the spans that are translated, each on its own.

A marker such as <mrk translate="no"> keeps some text as it is. If that text lies within a sentence,
it takes a word's place there. Otherwise the source is cut at the marker, which does not move.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.xml.elements import Node, read_root
from crossgaze.text.markup.tree import MAX_DEPTH
from crossgaze.text.markup.xliff_inline import NATIVE_ELEMENTS
from crossgaze.text.spans import Edit, Span

_FLAGS = {"yes": True, "no": False}
_ROOT = "<source>"


@dataclass(frozen=True)
class Scope:
    """What a source inherits from the elements around it, and from the segments before it."""

    translate: bool = True  # outside any marker
    markers: tuple[tuple[str, bool], ...] = ()  # the id and the flag of each open <sm>
    preserves_space: bool = False

    def within(self, node: Node) -> "Scope":
        space = node.get("xml:space")
        preserves = space == "preserve" if space else self.preserves_space
        translate = _FLAGS.get(node.get("translate"), self.translate)
        is_same = (translate, preserves) == (self.translate, self.preserves_space)
        return self if is_same else Scope(translate, self.markers, preserves)

    def after(self, source: Node) -> "Scope":
        """The scope of the unit's next segment."""
        markers = dict(self.markers)
        for each in source.descendants("sm", "em"):
            _note_marker(markers, each)
        return replace(self, markers=tuple(markers.items())) if markers or self.markers else self


@dataclass
class Flows:
    """Spans of a source's content. Each is well-formed XML, and each list is in order."""

    main: list[Span] = field(default_factory=list)
    # These lie within a code or a kept text of `main`, as the content of a <sub> does.
    inner: list[Span] = field(default_factory=list)
    # They spell each <sm> and <em> that takes a word's place as a <mrk>, in as many characters.
    respellings: list[Edit] = field(default_factory=list)


def translate_flag(marker: Node) -> bool | None:
    if marker.get("mtype") == "protected":
        return False
    return _FLAGS.get(marker.get("translate") or marker.get("its:translate"))


def flows_of(xml: str, scope: Scope) -> Flows:
    root = read_root(f"{_ROOT}{xml}</source>", "a source")
    cutter, whole = _Cutter(scope), (root.inner_start, root.inner_end)
    main = list(_between(cutter.walls(root.children, whole, is_inner=False), whole, root.source))
    shift = len(_ROOT)
    return Flows(
        [(start - shift, end - shift) for start, end in main],
        [(start - shift, end - shift) for start, end in cutter.inner],
        [Edit(start - shift, end - shift, text) for start, end, text in cutter.respellings],
    )


class _Cutter:
    """Finds the walls of a source: the spans that stay where they are, and that no sentence spans.

    The tags of an element that holds a wall are walls too, so what lies between two is well-formed.
    """

    def __init__(self, scope: Scope) -> None:
        self._usual = scope.translate
        self._markers: dict[str, bool] = dict(scope.markers)
        self.inner: list[Span] = []
        self.respellings: list[Edit] = []

    @property
    def _translates(self) -> bool:
        return next(reversed(self._markers.values()), self._usual)

    def walls(self, nodes: Sequence[Node], span: Span, *, is_inner: bool) -> list[Span]:
        """The walls in a span whose elements are `nodes`."""
        ends = {each.get("startRef"): at for at, each in enumerate(nodes) if each.name == "em"}
        found, done, at = list[Span](), span[0], 0
        while at < len(nodes):
            checkpoint()
            node, last = nodes[at], at
            if not self._translates:
                found += [(done, node.start), *self._in_element(node, is_inner=is_inner)]
            elif node.name not in NATIVE_ELEMENTS and translate_flag(node) is not False:
                found += self._in_element(node, is_inner=is_inner)
            elif node.name != "sm":
                found += self._in_word([node], is_inner=is_inner)
            elif not is_inner and node.get("id") and ends.get(node.get("id"), 0) > at:
                last = ends[node.get("id")]
                found += self._in_word(nodes[at : last + 1], is_inner=False)
            else:
                found += self._in_element(node, is_inner=is_inner)
            done, at = nodes[last].end, last + 1
        return found if self._translates else [*found, (done, span[1])]

    def _in_word(self, nodes: Sequence[Node], *, is_inner: bool) -> list[Span]:
        """The walls of a code or a kept text. It has none if it can move with its sentence."""
        first, last, before = nodes[0], nodes[-1], dict(self._markers)
        span = first.start, last.end
        walls = self._in_element(first, is_inner=True)
        if len(nodes) > 1:
            walls += self.walls(nodes[1:-1], (first.end, last.start), is_inner=True)
            walls += self._in_element(last, is_inner=True)
        inner = list(_between(walls, span, first.source))
        if self._markers != before or (inner and is_inner):
            return walls
        if len(nodes) > 1:
            self.respellings += [
                Edit(*first.span, '<mrk translate="no"'.ljust(first.end - first.start - 1) + ">"),
                Edit(*last.span, "</mrk".ljust(last.end - last.start - 1) + ">"),
            ]
        self.inner += inner
        return []

    def _in_element(self, node: Node, *, is_inner: bool) -> list[Span]:
        is_kept = not self._translates
        if node.name in ("sm", "em"):
            _note_marker(self._markers, node)
            return [node.span] if is_kept or not self._translates else []
        if node.name in NATIVE_ELEMENTS:
            walls, done = [], node.start
            for sub in (each for each in node.children if each.name == "sub"):
                content = sub.inner_start, sub.inner_end
                walls += [(done, content[0]), *self.walls(sub.children, content, is_inner=True)]
                done = content[1]
            return [*walls, (done, node.end)]
        key, flag = f"<{node.start}", translate_flag(node)  # no id begins with <
        if flag is not None:
            self._markers[key] = flag
        walls = self.walls(node.children, (node.inner_start, node.inner_end), is_inner=is_inner)
        self._markers.pop(key, None)
        if walls or is_kept or not self._translates or node.get("mtype") == "seg":
            return [(node.start, node.inner_start), *walls, (node.inner_end, node.end)]
        return []


def _note_marker(markers: dict[str, bool], marker: Node) -> None:
    if marker.name == "em":
        markers.pop(marker.get("startRef"), None)
    elif (flag := translate_flag(marker)) is not None:
        if len(markers) >= MAX_DEPTH:
            raise marker.refusal(f"over {MAX_DEPTH} markers with `translate` are open at once")
        markers[marker.get("id")] = flag


def _between(walls: Iterable[Span], span: Span, xml: str) -> Iterator[Span]:
    done = span[0]
    for start, end in (*walls, (span[1], span[1])):
        if xml[done:start].strip():
            yield done, start
        done = end
