"""What the engine is asked to do with a sentence, and what it answers."""

from dataclasses import dataclass, field

import numpy as np

from crossgaze.engine.runtime.model import Floats, Model
from crossgaze.util.records import record
from crossgaze_base.manifest import AttentionKind, LengthNorm

_COVERAGE_FLOOR = 1e-10


@dataclass(frozen=True)
class Ranking:
    length_penalty: float = 1.0
    length_norm: LengthNorm = "power"
    coverage_penalty: float = 0.0

    def score(self, log_prob: float, length: int, attention: Floats | None) -> float:
        """`attention` is the last layer's mean [T, S]; only the coverage penalty reads it."""
        base = length if self.length_norm == "power" else (5 + length) / 6
        score = float(log_prob / base**self.length_penalty)
        if self.coverage_penalty and attention is not None:
            coverage = np.clip(attention.sum(axis=0), _COVERAGE_FLOOR, 1)
            score += self.coverage_penalty * float(np.log(coverage).sum())
        return score


@dataclass(frozen=True)
class Term:
    """Tokens that must be written where some source tokens are translated."""

    spellings: list[list[int]]  # any one will do
    source_positions: list[int]
    # Tokens that would run on into a longer word, and had better not follow.
    suffixes: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Template:
    """The tokens that still hold, of a like sentence's translation. The end mark is the last."""

    ids: list[int]
    log_probs: list[float]  # that they had with that sentence
    holds: list[float]  # how sure each is; a word's tokens add up to 1 at most
    starts: list[bool]  # whether each starts a word
    gaps: list[bool]  # whether something new is expected before each
    least_new: int  # the tokens that the new words will take
    most_new: int


@record
class _Task:
    source: list[int]
    start: int | None = field(default=None, kw_only=True)  # the decoder's first input
    # Written before all else. No result holds them, and no length or score counts them.
    forced: list[int] = field(default_factory=list, kw_only=True)

    def start_in(self, model: Model) -> int:
        return model.card.start_id if self.start is None else self.start


@record
class SearchTask(_Task):
    max_tokens: int  # the end mark counts
    beam_size: int = 4
    n_best: int = 1
    ranking: Ranking = Ranking()
    no_repeat_ngram: int = 0
    prefix: list[int] = field(default_factory=list)
    terms: list[Term] = field(default_factory=list)
    template: Template | None = field(default=None, kw_only=True)
    attention: bool = True  # whether the caller wants it
    min_tokens: int = 0  # before the end mark
    closes: bool = False  # at the limit the end mark is forced, so nothing counts as truncated

    @property
    def needs_attention(self) -> bool:
        return bool(self.attention or self.terms or self.ranking.coverage_penalty)

    @property
    def length(self) -> int:
        return max(len(self.source), len(self.prefix))


@record
class Hypothesis:
    ids: list[int]  # ends with the end mark, unless truncated
    log_probs: list[float]
    score: float
    truncated: bool
    attention: Floats | None  # [T, S], the mean of the alignment heads
    placement_cost: float = (
        0.0  # in nats: how badly the attention fits the places of the task's terms
    )


@record
class ScoreTask(_Task):
    target: list[int]
    ranking: Ranking = Ranking()
    kinds: tuple[AttentionKind, ...] = ("cross",)
    head_mixes: Floats | None = None  # asks for `aligned`
    layers: list[int] | None = None  # of `kinds`; None is all
    heads: list[int] | None = None

    @property
    def length(self) -> int:
        return max(len(self.source), len(self.target))


@dataclass(frozen=True)
class Scored:
    log_probs: list[float]
    score: float
    attention: dict[AttentionKind, Floats]  # [L, H, rows, columns]
    aligned: Floats | None  # [T, S]
