"""A segment on its way through the models."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from crossgaze.engine.interface import Hypothesis, Template
from crossgaze.pipeline.tm_guide import TmGuide
from crossgaze.text.postprocess.detokenize import ModelOutput
from crossgaze.text.postprocess.structure_check import CodeFault
from crossgaze.text.postprocess.writer import Draft
from crossgaze.text.preprocess.prompt import Prompt
from crossgaze.text.preprocess.segmenter import Segment
from crossgaze.text.spans import Span
from crossgaze.tm.match import TmMatch
from crossgaze.util.records import record

Other = TypeVar("Other")  # the items of a stream that are no SegmentState


@record
class Candidate:
    """One translation of a segment: as tokens, and as text."""

    hypothesis: Hypothesis
    output: ModelOutput
    # What confidence is computed from: one for each token, and then any further terms.
    log_probs: list[float]
    tm_match: TmMatch | None = None  # the memory match that it was made from
    own_tokens: Sequence[int] = ()  # the positions of the tokens that a fuzzy match did not give

    @property
    def is_reused(self) -> bool:
        return self.tm_match is not None and self.tm_match.is_exact

    @property
    def faults(self) -> tuple[int, int]:
        """Count the lost terms and stand-ins, and then the terms inside longer words."""
        output = self.output
        return output.lost_stand_ins + len(output.missed_terms), output.inexact_terms

    @property
    def demerits(self) -> tuple[bool, tuple[int, int], float]:
        return self.hypothesis.truncated, self.faults, self.hypothesis.placement_cost


@dataclass
class SegmentState:
    """A segment with all that the stages have found out about it so far."""

    segment: Segment
    prompt: Prompt
    tm_match: TmMatch | None = None
    guide: TmGuide | None = None  # made from a fuzzy match
    candidates: list[Candidate] = field(default_factory=list)  # once searched; the best first
    unheld_names: list[Span] = field(default_factory=list)  # lost even when they were forced
    # Through English: the state for both legs, and whether the English was cut short.
    whole: "SegmentState | None" = None
    english_cut: bool = False
    draft: tuple[Draft, CodeFault | None] | None = None  # of the best candidate, once it is made

    @property
    def template(self) -> Template | None:
        return self.guide.template if self.guide else None

    @property
    def has_digits(self) -> bool:
        """Through English, only a number that the first source has is worth a second search."""
        return any(map(str.isdigit, self.segment.content.text))

    def lost_names(self) -> list[Span]:
        """The names that a guided translation lacks. None is found after a hint moved them."""
        output = self.candidates[0].output
        is_plain = output.prompt.shown is self.prompt.shown
        return self.guide.repair.lost_names(output) if self.guide and is_plain else []

    def is_misled(self) -> bool:
        """Whether its guide has surely led the search astray."""
        if self.guide is None:
            return False
        best = self.candidates[0]
        is_faulty = best.hypothesis.truncated or bool(best.faults[0])
        return is_faulty or self.guide.repair.has_misled(best.output, best.own_tokens)

    def is_suspect(self) -> bool:
        """Whether its guide may have done so, as by keeping a negation."""
        if self.guide is None:
            return False
        return self.is_misled() or self.guide.repair.doubts_negation(self.candidates[0].output)


def in_windows(
    items: Iterator[SegmentState | Other],
    size: int,
    is_due: Callable[[SegmentState], object],
    handle: Callable[[list[SegmentState]], None],
) -> Iterator[SegmentState | Other]:
    """Pass the items on. A segment that `is_due` is first given to `handle`, together with the
    segments among the next `size` items, so that their work for the engine shares batches."""
    for item in items:
        if isinstance(item, SegmentState) and is_due(item):
            window = [item, *itertools.islice(items, size)]
            handle([each for each in window if isinstance(each, SegmentState)])
            yield from window
        else:
            yield item
