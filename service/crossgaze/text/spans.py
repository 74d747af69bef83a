"""Spans, and strings whose every character remembers where it came from."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, MutableSequence, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.util.lazy import cached_property
from crossgaze.util.records import record

Span = tuple[int, int]  # [start, end), in code points
# In a mapped text, this stands for something that takes a word's place and is copied as it is.
OBJECT = "\ufffc"
_OBJECT = re.compile(OBJECT)
_LONGEST_LIST = 512  # positions


class _HasSpan(Protocol):
    @property
    def span(self) -> Span: ...


_Item = TypeVar("_Item", bound=_HasSpan)


def starting_in(items: Sequence[_Item], span: Span) -> Sequence[_Item]:
    """Of some items that are in order, those that start within a span."""
    if not items:
        return items
    first, last = (bisect_left(items, edge, key=lambda each: each.span[0]) for edge in span)
    return items[first:last]


def object_places(text: str) -> list[int]:
    return [match.start() for match in _OBJECT.finditer(text)]


class LazySpans(Sequence[Span]):
    """A list of spans that is computed when it is first read, which is often never."""

    def __init__(self, count: int, find: Callable[[], Sequence[Span]]) -> None:
        self._count, self._find = count, find

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Span]:
        return iter(self._spans)

    def __getitem__(self, index: Any) -> Any:
        return self._spans[index]

    @cached_property
    def _spans(self) -> Sequence[Span]:
        return self._find()


class Edit(NamedTuple):
    """A replacement for the characters from `start` up to `end`."""

    start: int
    end: int
    text: str


def with_edits(text: str, edits: Iterable[Edit], span: Span | None = None) -> str:
    """Apply edits to a text, or to a span of it. Insertions at one place keep their order."""
    if not (edits or span):
        return text
    parts, (done, last) = [], span or (0, len(text))
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        parts += [text[done:start], new]
        done = end
    return "".join([*parts, text[done:last]])


@record
class Mapped:
    """A string that knows where each character came from: character i stands for [starts[i],
    ends[i]) of an original. Neither list ever decreases."""

    text: str
    starts: Sequence[int]
    ends: Sequence[int]

    @staticmethod
    def verbatim(text: str, offset: int = 0) -> "Mapped":
        """Text that stands in the original, letter for letter, from `offset` on."""
        return Mapped(
            text, range(offset, offset + len(text)), range(offset + 1, offset + len(text) + 1)
        )

    @staticmethod
    def standing_for(text: str, span: Span) -> "Mapped":
        """Text that stands for a span as a whole, as a character does for its entity."""
        return Mapped(text, [span[0]] * len(text), [span[1]] * len(text))

    @staticmethod
    def join(parts: Sequence["Mapped"]) -> "Mapped":
        if len(parts) == 1:
            return parts[0]
        text = "".join([part.text for part in parts])
        starts, ends = _positions(len(text)), _positions(len(text))
        for part in parts:
            starts.extend(part.starts)
            ends.extend(part.ends)
        return Mapped(text, starts, ends)

    def cut(self, start: int, end: int | None = None) -> "Mapped":
        return Mapped(self.text[start:end], self.starts[start:end], self.ends[start:end])

    def origin(self, start: int, end: int) -> Span:
        """The span of the original that [start, end) stands for."""
        if start < end:
            return self.starts[start], self.ends[end - 1]
        if start < len(self.text):
            return self.starts[start], self.starts[start]
        last = self.ends[-1] if self.text else 0
        return last, last

    def locate(self, start: int, end: int) -> Span:
        """The characters that stand for a span of the original."""
        first = bisect_right(self.ends, start)
        return first, bisect_left(self.starts, end, first) if start < end else first

    def position(self, at: int) -> int:
        """The index of the character that stands at, or next after, a position of the original."""
        return bisect_right(self.ends, at)

    def locate_all(self, spans: Iterable[Span]) -> list[Span]:
        if self.starts == range(size := len(self.text)) and self.ends == range(1, size + 1):
            return list(spans)
        return [self.locate(start, end) for start, end in spans]

    def edited(self, edits: Iterable[Edit]) -> "Mapped":
        """Apply edits that are in order and do not overlap."""
        texts, done = list[str](), 0
        for start, end, text in edits:
            checkpoint()
            if not texts:
                starts, ends = _positions(len(self.text)), _positions(len(self.text))
            texts += self.text[done:start], text
            kept = end if len(text) == end - start else start
            starts.extend(self.starts[done:kept])
            ends.extend(self.ends[done:kept])
            if len(text) != end - start:
                first, last = self.origin(start, end)
                starts.extend([first] * len(text))
                ends.extend([last] * len(text))
            done = end
        if not texts:
            return self
        starts.extend(self.starts[done:])
        ends.extend(self.ends[done:])
        return Mapped("".join(texts) + self.text[done:], starts, ends)


def _positions(count: int) -> MutableSequence[int]:
    """An empty list for positions. A long one is an array, which takes a fifth of the memory."""
    return [] if count <= _LONGEST_LIST else array("q")
