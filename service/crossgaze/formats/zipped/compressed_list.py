"""A list of strings or spans that is held compressed, for what waits until a file is written."""

import marshal
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Generic, TypeVar

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.spans import Span

Item = TypeVar("Item", bound=str | Span)

_BLOCK = 1 << 16  # characters
_ITEM = 32  # what an item counts as, beside its characters
_KEPT_UNPACKED = 4  # blocks


class PackedList(Generic[Item]):
    """A compressed list, which is quick to read in about the order in which it was written."""

    def __init__(self) -> None:
        self._blocks: list[bytes] = []
        self._starts = [0]  # of each block, and of the items after the last
        self._last: list[Item] = []
        self._size = 0
        self._unpacked = lru_cache(_KEPT_UNPACKED)(_unpack)

    def __len__(self) -> int:
        return self._starts[-1] + len(self._last)

    def append(self, item: Item) -> None:
        self._last.append(item)
        self._size += len(item) + _ITEM
        if self._size >= _BLOCK:
            self._blocks.append(zlib.compress(marshal.dumps(self._last), 1))
            self._starts.append(len(self))
            self._last, self._size = [], 0

    def between(self, start: int, end: int) -> Iterator[Item]:
        while start < end:
            checkpoint()
            block = bisect_right(self._starts, start) - 1
            own = self._unpacked(self._blocks[block]) if block < len(self._blocks) else self._last
            items = own[start - self._starts[block] : end - self._starts[block]]
            yield from items
            start += len(items)


def _unpack(block: bytes) -> Any:
    return marshal.loads(zlib.decompress(block))
