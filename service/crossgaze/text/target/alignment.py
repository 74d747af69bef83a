"""From attention between tokens to links between words."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from crossgaze.lazy import cached_property
from crossgaze.text.spans import Span

Floats = NDArray[np.float32]

LINK_THRESHOLD = 0.4
# Two weak hints that hold in any language, as factors on the attention that is already there.
_SPELT_ALIKE_BOOST = 2.0
_DIAGONAL_BOOST = 2.0


@dataclass(frozen=True)
class Side:
    """A sentence with its words, and the tokens that attention is indexed by."""

    text: str
    words: list[Span]
    tokens: Sequence[Span]  # neither the task prefix nor the end mark

    @cached_property
    def strings(self) -> list[str]:
        return [self.text[start:end] for start, end in self.words]

    def membership(self) -> Floats:
        """[words, tokens]: 1 where they overlap. An empty token goes with the next character."""
        words = np.array(self.words, np.int64).reshape(-1, 2)
        starts, ends = np.array(self.tokens, np.int64).reshape(-1, 2).T
        overlap = (starts < words[:, 1:]) & (np.maximum(ends, starts + 1) > words[:, :1])
        return np.asarray(overlap, np.float32)


def word_attention(attention: Floats, source: Side, target: Side) -> Floats:
    """[..., target tokens, source tokens] summed to [..., target words, source words]."""
    return target.membership() @ attention @ source.membership().T


def mutual(weights: Floats) -> Floats:
    """The geometric mean of each cell's share of its row and its share of its column."""
    totals = weights.sum(axis=-1, keepdims=True) * weights.sum(axis=-2, keepdims=True)
    return np.asarray(weights / np.sqrt(totals + 1e-12))


class WordAlignment:
    def __init__(
        self, attention: Floats, source: Side, target: Side, certain: Sequence[tuple[int, int]] = ()
    ) -> None:
        """`certain` holds (source word, target word) pairs that are known without attention."""
        self.source, self.target = source, target
        self.attention = word_attention(attention, source, target)  # [target words, source words]
        for column, row in certain:
            self.attention[row, :] = self.attention[:, column] = 0
            self.attention[row, column] = 1

    @cached_property
    def _weights(self) -> Floats:
        rows, columns = (
            np.array([_stem(word) for word in side.strings], np.int64)
            for side in (self.target, self.source)
        )
        weights = self.attention * (1 + _SPELT_ALIKE_BOOST * (rows[:, None] == columns))
        first, neighbours = mutual(weights), np.zeros_like(weights)
        neighbours[1:, 1:] += first[:-1, :-1]
        neighbours[:-1, :-1] += first[1:, 1:]
        return np.asarray(weights * (1 + _DIAGONAL_BOOST * neighbours), np.float32)

    @cached_property
    def shares(self) -> Floats:
        """[target words, source words]: how each target word divides among the source's."""
        return np.asarray(self._weights / (self._weights.sum(axis=1, keepdims=True) + 1e-12))

    @cached_property
    def strengths(self) -> Floats:
        return mutual(self._weights)

    def links(self, threshold: float = LINK_THRESHOLD) -> Iterator[tuple[int, int, float]]:
        """(source word, target word, strength), in the source's order. A word may have none."""
        columns, rows = np.nonzero(threshold < self.strengths.T)
        strengths = np.minimum(self.strengths[rows, columns], 1)
        return zip(columns.tolist(), rows.tolist(), strengths.tolist(), strict=True)


@lru_cache(maxsize=1 << 14)
def _stem(word: str) -> int:
    """Equal for words whose first four letters match, case and accents aside."""
    letters = unicodedata.normalize("NFD", word[:8].casefold())
    return hash("".join(each for each in letters if not unicodedata.combining(each))[:4])
