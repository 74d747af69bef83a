"""Write translated sentences back into their document."""

import html
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from crossgaze.text.document import Mark
from crossgaze.text.markup.markdown.escape import MarkdownEscape
from crossgaze.text.markup.markdown.repair import is_delimiter, respell
from crossgaze.text.source.segments import Segment
from crossgaze.text.spans import Edit, Span
from crossgaze.text.target.inline_tags import place_marks
from crossgaze.text.target.reading import Reading
from crossgaze.text.target.wraps import place_gaps

T = TypeVar("T")


@dataclass
class Written(Generic[T]):
    """Text that grows at its end, and the offset at which each sentence in it begins."""

    parts: list[str] = field(default_factory=list)
    length: int = 0
    sentences: list[tuple[int, T]] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.parts)

    def add(self, text: str) -> None:
        self.parts.append(text)
        self.length += len(text)

    def extend(self, other: "Written[T]") -> None:
        self.sentences += [(self.length + offset, each) for offset, each in other.sentences]
        self.add(other.text)


class Copier(Generic[T]):
    """Copies spans of the source, with whatever has been replaced inside them."""

    def __init__(self, source: str, replacements: Sequence[tuple[Span, Written[T]]]) -> None:
        self.source = source
        self._replacements = sorted(replacements, key=lambda each: each[0])
        self._starts = [start for (start, _), _ in self._replacements]

    def copy(self, span: Span, into: Written[T]) -> None:
        done, end = span
        within = slice(bisect_left(self._starts, done), bisect_left(self._starts, end))
        for (first, last), written in self._replacements[within]:
            into.add(self.source[done:first])
            into.extend(written)
            done = last
        into.add(self.source[done:end])


class _Change(NamedTuple):
    span: Span  # of the reading's text
    text: str = ""
    copies: Sequence[Span] = ()  # of the source, written after `text`


@dataclass(frozen=True)
class SpanMap:
    """From positions in a reading's text to positions in the written sentence."""

    starts: Sequence[int]
    ends: Sequence[int]

    def __call__(self, span: Span) -> Span:
        start, end = span
        first = self.starts[start]
        return first, max(first, self.ends[end]) if start < end else first


def write_sentence(
    segment: Segment, reading: Reading, copier: Copier[T]
) -> tuple[Written[T], SpanMap]:
    text, written = reading.text, Written[T]()
    changes = sorted(_changes(segment, reading, copier.source), key=lambda change: change.span)
    if not changes:
        written.add(text)
        return written, SpanMap(range(len(text) + 1), range(len(text) + 1))
    if isinstance(segment.block.escape, MarkdownEscape):
        changes = _readable_as_markdown(changes, segment, text, copier.source)
    starts: list[int] = []  # where each character begins
    ends = [0]  # where the character before each position ends
    for (start, end), inserted, copies in [*changes, _Change((len(text), len(text)))]:
        plain = text[len(starts) : start]
        starts += range(written.length, written.length + len(plain))
        ends += range(written.length + 1, written.length + len(plain) + 1)
        written.add(plain)
        replaced = max(0, end - len(starts))
        starts += [written.length] * replaced
        written.add(inserted)
        for span in copies:
            copier.copy(span, written)
        ends += [written.length] * replaced
    return written, SpanMap([*starts, ends[-1]], ends)


def _changes(segment: Segment, reading: Reading, source: str) -> list[_Change]:
    changes, marks = [], segment.marks
    for at, stand_in in reading.objects.items():
        copies, marks = _without_loose_marks(stand_in.origin, marks)
        changes.append(_Change((at, at + 1), copies=copies))
    if marks:
        alignment, origin = reading.alignment, reading.prompt.shown.origin
        words = [origin(*each) for each in alignment.source.words]
        for at, mark, spaced in place_marks(
            marks, source, words, alignment.target.words, alignment.shares
        ):
            changes.append(_Change((at, at), " " * spaced, [mark.span]))
    if segment.gaps:
        changes += [
            _Change(span, copies=[gap.span]) for span, gap in place_gaps(source, segment, reading)
        ]
    changes += [
        _Change((start, end), text) for start, end, text in _escapes(segment, reading, source)
    ]
    return changes


def _readable_as_markdown(
    changes: list[_Change], segment: Segment, text: str, source: str
) -> list[_Change]:
    """Keep emphasis, code spans and links working beside their new neighbours."""
    kinds = {mark.span: mark.kind for mark in segment.marks}
    first, last = segment.span
    parts, done = [source[first - 1 : first] or " "], 0
    owners: dict[int, int] = {}  # from parts to changes
    pairs: dict[int, int] = {}
    opened: list[int] = []
    changes = list(changes)
    for index, change in enumerate(changes):
        parts += filter(None, [text[done : change.span[0]]])
        done = max(done, change.span[1])
        part = change.text + "".join(source[slice(*span)] for span in change.copies)
        if change.copies and parts[-1][-1] + part[:1] in ("``", "!["):
            changes[index], part = change._replace(text=" "), " " + part
        kind = kinds.get(change.copies[0]) if change.copies else None
        if kind == "open":
            opened.append(len(parts))
        elif kind == "close" and opened and is_delimiter(parts[start := opened.pop()]):
            pairs[start] = len(parts)
        owners[len(parts)] = index
        parts += filter(None, [change.text, part[len(change.text) :]])
        if kind == "open" and change.text:
            opened[-1] += 1
            owners[opened[-1]] = index
    parts += filter(None, [text[done:], source[last : last + 1] or " "])
    respell(parts, pairs)
    for at in (*pairs, *pairs.values()):
        if not is_delimiter(parts[at]):
            change = changes[owners[at]]
            changes[owners[at]] = _Change(change.span, change.text + parts[at])
    return changes


def _without_loose_marks(piece: Span, marks: list[Mark]) -> tuple[list[Span], list[Mark]]:
    """The spans that copy a piece, and the marks still to be placed.

    Tags that lie wholly inside a piece are copied with it; one that pairs outside is taken out.
    """
    start, end = piece
    inner = [mark for mark in marks if start <= mark.span[0] < end]
    if not inner:
        return [piece], marks
    loose: list[Mark] = []
    for mark in inner:
        if mark.kind == "close" and loose and loose[-1].kind == "open":
            loose.pop()
        elif mark.kind != "void":
            loose.append(mark)
    edges = [start, *(edge for mark in loose for edge in mark.span), end]
    copied = set(inner) - set(loose)
    return list(zip(edges[::2], edges[1::2], strict=True)), [m for m in marks if m not in copied]


def _escapes(segment: Segment, reading: Reading, source: str) -> list[Edit]:
    """The format's escapes, and the source's own spelling of what it wrote as an entity."""
    escape, content = segment.block.escape, segment.content
    if escape is None:
        return []
    edits = escape(reading.text)
    spelling = {
        character: source[start:end]
        for character, start, end in zip(content.text, content.starts, content.ends, strict=True)
        if end - start > 1 and html.unescape(source[start:end]) == character
    }
    spelling.pop(" ", None)
    respelt = {
        at: Edit(at, at + 1, spelling[character])
        for at, character in enumerate(reading.text if spelling else "")
        if character in spelling and at not in reading.objects
    }
    return [*(each for each in edits if each.start not in respelt), *respelt.values()]
