"""From attention between tokens to links between words."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import cast

import numpy as np
from numpy.typing import NDArray

from crossgaze.text.spans import Span
from crossgaze.util.lazy import cached_property
from crossgaze.util.records import record

Floats = NDArray[np.float32]

LINK_THRESHOLD = 0.4
# Two weak hints that hold in any language, as factors on the attention that is already there.
_SPELT_ALIKE_BOOST = 2.0
_DIAGONAL_BOOST = 2.0


@record
class Side:
    """A sentence with its words, and the tokens that attention is indexed by."""

    text: str
    words: list[Span]
    tokens: Sequence[Span]  # without the task prefix and the end-of-sentence token

    @cached_property
    def strings(self) -> list[str]:
        return [self.text[start:end] for start, end in self.words]

    @cached_property
    def membership(self) -> Floats:
        """[words, tokens]: 1 where they overlap. An empty token goes with the next character."""
        words, size = self.words, len(self.tokens)
        cells, first, count = bytearray(len(words) * size), 0, len(words)
        for column, (start, end) in enumerate(self.tokens):  # both are in order
            while first < count and words[first][1] <= start:
                first += 1
            row, end = first, end if end > start else start + 1
            while row < count and words[row][0] < end:
                cells[row * size + column] = 1
                row += 1
        return np.ndarray((count, size), np.uint8, cells).astype(np.float32)


def word_attention(attention: Floats, source: Side, target: Side) -> Floats:
    """[..., target tokens, source tokens] summed to [..., target words, source words]."""
    return target.membership @ attention @ source.membership.T


def mutual(weights: Floats) -> Floats:
    """The geometric mean of each cell's share of its row and its share of its column."""
    totals = np.add.reduce(weights, -1, keepdims=True) * np.add.reduce(weights, -2, keepdims=True)
    return np.asarray(weights / np.sqrt(totals + 1e-12))


class WordAlignment:
    """How strongly each word of a translation is linked to each word of its source."""

    def __init__(
        self, attention: Floats, source: Side, target: Side, certain: Sequence[tuple[int, int]] = ()
    ) -> None:
        """`certain` holds (source word, target word) pairs that are known without attention."""
        self.source, self.target, self.certain = source, target, certain
        self.attention = word_attention(attention, source, target)  # [target words, source words]
        for column, row in certain:
            self.attention[row, :] = self.attention[:, column] = 0
            self.attention[row, column] = 1

    @cached_property
    def _weights(self) -> Floats:
        rows, columns = (
            np.fromiter(map(stem, side.strings), np.int64, len(side.words))
            for side in (self.target, self.source)
        )
        weights = self.attention.astype(np.float32)
        weights[rows[:, None] == columns] *= 1 + _SPELT_ALIKE_BOOST
        first = np.zeros((len(weights) + 2, weights.shape[1] + 2), np.float32)
        first[1:-1, 1:-1] = mutual(weights)
        weights *= 1 + _DIAGONAL_BOOST * (first[:-2, :-2] + first[2:, 2:])
        return weights

    @cached_property
    def shares(self) -> Floats:
        """[target words, source words]: how each target word divides among the source's."""
        return np.asarray(self._weights / (np.add.reduce(self._weights, 1, keepdims=True) + 1e-12))

    @cached_property
    def strengths(self) -> Floats:
        return mutual(self._weights)

    @cached_property
    def strongest_by_target(self) -> list[float]:
        return cast(list[float], np.maximum.reduce(self.strengths, 1, initial=0).tolist())

    def links(self, threshold: float = LINK_THRESHOLD) -> Iterator[tuple[int, int, float]]:
        """(source word, target word, strength), in the source's order. A word may have none."""
        by_source = self.strengths.T
        is_linked = by_source > threshold
        columns, rows = is_linked.nonzero()
        strengths = np.minimum(by_source[is_linked], 1)
        return zip(columns.tolist(), rows.tolist(), strengths.tolist(), strict=True)


def best_run(gains: Iterable[float], floor: float) -> range:
    """The neighbouring words whose gains have the largest sum; none if no sum is above `floor`."""
    best, run, total, start = floor, range(0), 0.0, 0
    for index, gain in enumerate(gains):
        if total <= 0:
            total, start = 0.0, index
        total += gain
        if total > best:
            best, run = total, range(start, index + 1)
    return run


@lru_cache(maxsize=1 << 14)
def stem(word: str) -> int:
    """A hash that is equal for words whose first four letters match, case and accents aside."""
    letters = unicodedata.normalize("NFD", word[:8].casefold())
    return hash("".join(each for each in letters if not unicodedata.combining(each))[:4])
