"""A segment on its way through the models."""

from dataclasses import dataclass, field

from crossgaze.engine.tasks import Hypothesis
from crossgaze.text.source.prompt import Prompt
from crossgaze.text.source.segments import Segment
from crossgaze.text.target.reading import Reading


@dataclass(frozen=True)
class Candidate:
    """One translation of a segment: as tokens, and as text."""

    hypothesis: Hypothesis
    reading: Reading

    @property
    def faults(self) -> tuple[int, int]:
        """What steering can mend, the graver first."""
        reading = self.reading
        return reading.lost_stand_ins + len(reading.missed_terms), reading.inexact_terms

    @property
    def demerits(self) -> tuple[bool, tuple[int, int], float]:
        return self.hypothesis.truncated, self.faults, self.hypothesis.strain


@dataclass
class Job:
    """It carries all that is known of its segment, so no stage has to keep streams in step."""

    segment: Segment
    prompt: Prompt
    candidates: list[Candidate] = field(default_factory=list)  # once searched; the best first
    # Through English: the job that this is one leg of, and whether the English was cut short.
    whole: "Job | None" = None
    english_cut: bool = False
