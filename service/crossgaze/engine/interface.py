"""The engine's interface: token ids go in, and tokens, scores and attention come out.

All that crosses it is plain data, which can be pickled. So an engine may be a fake, or may run in
another process, and nothing here imports ONNX Runtime.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from crossgaze.util.records import record
from crossgaze_base.bundle import Bundle
from crossgaze_base.manifest import AttentionKind, Head, LengthNorm, Precision

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]

_COVERAGE_FLOOR = 1e-10


@dataclass(frozen=True)
class Device:
    """Where a model runs, and the reason that users are given for it."""

    name: Literal["cpu", "cuda"]
    reason: str
    kernels: Path | None = None  # the library that runs the int8 graphs' functions
    cards: tuple[int, ...] = (0,)  # as CUDA numbers them
    captures: bool = False  # whether steps are to be replayed as CUDA graphs
    packs_weights: bool = True  # faster, for a copy of the weights in each session

    @property
    def card(self) -> int:
        return self.cards[0]

    @property
    def best_precision(self) -> Precision:
        return "float16" if self.name == "cuda" else "int8"


@dataclass(frozen=True)
class Ranking:
    """How finished hypotheses are compared: by log probability, length and coverage."""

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
    """A terminology constraint: tokens to be written where some source tokens are translated."""

    spellings: list[list[int]]  # any one will do
    source_positions: list[int]
    # Tokens that would run on into a longer word, and had better not follow.
    suffixes: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Template:
    """The tokens of a fuzzy match's translation that the search should keep, and the end mark."""

    ids: list[int]
    log_probs: list[float]  # what each token had with the match's own source
    holds: list[float]  # how sure it is that each still fits; a word's tokens add up to 1 at most
    starts: list[bool]  # whether each starts a word
    gaps: list[bool]  # whether new words are expected before each
    least_new: int  # how many tokens the new words will take
    most_new: int


@record
class _Task:
    source: list[int]
    start: int | None = field(default=None, kw_only=True)  # the decoder's first input, if unusual
    # Written before all else. No result holds them, and no length or score counts them.
    forced: list[int] = field(default_factory=list, kw_only=True)


@record
class SearchTask(_Task):
    """One sentence to translate, with the settings and the constraints of its search."""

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
    """One translation that a search has found."""

    ids: list[int]  # ends with the end mark, unless truncated
    log_probs: list[float]
    score: float
    truncated: bool
    attention: Floats | None  # [T, S], the mean of the alignment heads
    placement_cost: float = 0.0  # in nats: how badly the attention fits the places of the terms
    # If the task has a template: each token's position in it, or -1 for a token of the model's own.
    template_positions: Sequence[int] = ()


@record
class ScoreTask(_Task):
    """One sentence with a given translation, which the model is forced to write."""

    target: list[int]
    ranking: Ranking = Ranking()
    kinds: tuple[AttentionKind, ...] = ("cross",)  # of the raw attention to return
    layers: list[int] | None = None  # of the raw attention; None is all
    heads: list[int] | None = None
    aligned: bool = False  # whether to return the mean of the alignment heads
    alignment_heads: Sequence[Head] = ()  # to use in the place of the model's own

    @property
    def length(self) -> int:
        return max(len(self.source), len(self.target))


@dataclass(frozen=True)
class Scored:
    """The result of a ScoreTask."""

    log_probs: list[float]
    score: float
    attention: dict[AttentionKind, Floats]  # [L, H, rows, columns]
    aligned: Floats | None  # [T, S]


class QueueSizes(NamedTuple):
    waiting: int  # sentences
    running: int


# Is called after each step with the size of its batch, and with the source and the target tokens
# of the searches that it has finished.
StepListener = Callable[[int, int, int], None]


class Engine(Protocol):
    """Runs models. Any thread may call it, and the callers' sentences share batches.

    `search` and `score` read their tasks lazily, and give the results in the same order. Closing
    the generator drops the rest. They run as part of the caller's `current_work()`, which names the
    tenant, and they raise CancelledError once that is cancelled.
    """

    def load(self, bundle: Bundle, device: Device) -> str:
        """Give the name by which the other methods know this model. No name is used twice."""

    def allow_threads(self, model: str) -> bool:
        """Let a lone sentence use several cores. True if that takes a second copy of weights."""

    def unload(self, model: str) -> None: ...

    def search(
        self, model: str, beam_size: int, tasks: Iterable[SearchTask], *, in_order: bool = False
    ) -> Generator[list[Hypothesis], None, None]:
        """Give each task's hypotheses, the best first. With `in_order`, the tasks are also started
        in their order, which is slower but gives the first results soon."""

    def score(self, model: str, tasks: Iterable[ScoreTask]) -> Generator[Scored, None, None]: ...

    def queue_sizes(self) -> QueueSizes: ...

    def is_healthy(self, stuck_seconds: float) -> bool:
        """False once a worker has died, or while one has been in a single step for so long."""

    def watch_steps(self, listener: StepListener) -> None: ...

    def close(self) -> None:
        """Cancel all work, and unload every model."""
