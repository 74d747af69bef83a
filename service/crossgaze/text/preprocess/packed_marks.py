"""A sentence's tags in a tenth of their memory, since hundreds of sentences are in flight."""

from array import array
from collections.abc import Iterator, Sequence
from typing import Any, get_args

from crossgaze.text.document import Mark, MarkKind

_KINDS: tuple[MarkKind, ...] = get_args(MarkKind)
_FEW = 64


class _PackedMarks(Sequence[Mark]):
    def __init__(self, marks: list[Mark]) -> None:
        self._kinds = bytes(_KINDS.index(mark.kind) for mark in marks)
        self._starts = array("q", [mark.span[0] for mark in marks])
        self._ends = array("q", [mark.span[1] for mark in marks])

    def __len__(self) -> int:
        return len(self._kinds)

    def __iter__(self) -> Iterator[Mark]:
        spans = zip(self._starts, self._ends, strict=True)
        return map(Mark, map(_KINDS.__getitem__, self._kinds), spans)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return [self[each] for each in range(len(self))[at]]
        return Mark(_KINDS[self._kinds[at]], (self._starts[at], self._ends[at]))


def packed(marks: list[Mark]) -> Sequence[Mark]:
    """The few of an ordinary sentence stay as they are, which is quicker to read."""
    return marks if len(marks) <= _FEW else _PackedMarks(marks)
