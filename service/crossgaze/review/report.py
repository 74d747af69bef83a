"""Collect what a reviewer should see, in bounded memory."""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

from crossgaze.review.excerpts import Excerpt

MOST_LISTED = 10_000  # in each of a report's lists


class Where(NamedTuple):
    place: str = ""  # such as "slide 3"
    line: int = 0  # of the source file, from 1; a zipped document has none


class Row(NamedTuple):
    file: str
    languages: tuple[str, str]  # the source's is empty if it is not known
    where: Where
    excerpt: Excerpt


class RankedRows:
    """All rows are counted. Those with warnings stay first, and then the least confident."""

    def __init__(self) -> None:
        self.count = 0
        self._heap: list[tuple[bool, float, int, Row]] = []  # the next to leave is on top

    def add(self, row: Row) -> None:
        self.count += 1
        ranked = bool(row.excerpt.warnings), -(row.excerpt.confidence or 0), -self.count, row
        if len(self._heap) < MOST_LISTED:
            heapq.heappush(self._heap, ranked)
        else:
            heapq.heappushpop(self._heap, ranked)

    def absorb(self, other: "RankedRows") -> None:
        count = self.count + other.count
        for row in other:
            self.add(row)
        self.count = count

    def __len__(self) -> int:
        return len(self._heap)

    def __iter__(self) -> Iterator[Row]:
        """The least confident first, and equals as they came."""
        return (each[3] for each in sorted(self._heap, key=lambda each: each[1:3], reverse=True))


class Review:
    """Of one file, or of all the files whose reviews it has absorbed."""

    def __init__(self, file: str = "", languages: tuple[str, str] = ("", "")) -> None:
        self.file, self.languages = file, languages
        self.translated, self.outdated, self.other_warnings = (RankedRows() for _ in range(3))

    def add(self, where: Where, excerpt: Excerpt) -> None:
        if excerpt.confidence is not None:
            rows = self.translated
        elif any(code == "outdated" for code, _ in excerpt.warnings):
            rows = self.outdated
        else:
            rows = self.other_warnings
        rows.add(Row(self.file, self.languages, where, excerpt))

    def absorb(self, other: "Review") -> None:
        self.translated.absorb(other.translated)
        self.outdated.absorb(other.outdated)
        self.other_warnings.absorb(other.other_warnings)
