"""Where a request's time went, for its trace."""

from dataclasses import dataclass
from typing import Literal

Stage = Literal["waiting", "text handling", "decoding"]

# A long text passes through each stage thousands of times.
_MOST_INTERVALS = 24


@dataclass
class Interval:
    """Its times are those of `time.perf_counter`."""

    stage: Stage
    start: float
    end: float
    seconds: float  # in this stage; less than from start to end if it stands for several


class Timeline:
    def __init__(self) -> None:
        self.intervals: list[Interval] = []
        self._rest: dict[Stage, Interval] = {}

    def add(self, stage: Stage, start: float, end: float) -> None:
        """Past the first few, each stage's intervals are gathered into one."""
        if rest := self._rest.get(stage):
            rest.start, rest.end = min(rest.start, start), max(rest.end, end)
            rest.seconds += end - start
            return
        self.intervals.append(Interval(stage, start, end, end - start))
        if len(self.intervals) > _MOST_INTERVALS:
            self._rest[stage] = self.intervals[-1]
