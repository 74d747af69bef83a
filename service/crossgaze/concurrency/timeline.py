"""Where a request's time went, for its trace."""

from dataclasses import dataclass
from typing import Literal

Stage = Literal["waiting", "text handling", "decoding"]

# A long text passes through each stage thousands of times, which is too many spans for a trace.
_MOST_INTERVALS = 24


@dataclass
class Interval:
    """A period that a request spent in one stage. Its times are those of `time.perf_counter`."""

    stage: Stage
    start: float
    end: float
    seconds: float  # less than `end - start` if several intervals were merged into this one


class Timeline:
    """The intervals that one request spent in each stage, which become its trace's spans."""

    def __init__(self) -> None:
        self.intervals: list[Interval] = []
        self._rest: dict[Stage, Interval] = {}

    def add(self, stage: Stage, start: float, end: float) -> None:
        """Record an interval. Past `_MOST_INTERVALS`, those of each stage are merged into one."""
        if rest := self._rest.get(stage):
            rest.start, rest.end = min(rest.start, start), max(rest.end, end)
            rest.seconds += end - start
            return
        self.intervals.append(Interval(stage, start, end, end - start))
        if len(self.intervals) > _MOST_INTERVALS:
            self._rest[stage] = self.intervals[-1]
