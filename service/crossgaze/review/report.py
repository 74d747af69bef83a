"""Collect the rows of the review report, in bounded memory."""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

from crossgaze.review.excerpts import Excerpt

MOST_LISTED = 10_000  # rows in each of the report's lists


class Where(NamedTuple):
    place: str = ""  # a place in the file, such as "slide 3"
    line: int = 0  # in the source file, from 1; 0 in a zipped document


class Row(NamedTuple):
    """One row of the report: an excerpt, and where it comes from."""

    file: str
    languages: tuple[str, str]  # source and target; the source is empty if it is not known
    where: Where
    excerpt: Excerpt
    reason: str = ""  # why it was left as it is


class RankedRows:
    """A bounded list of the rows most worth checking: those with warnings, or low confidence."""

    def __init__(self) -> None:
        self.count = 0
        self._heap: list[tuple[bool, float, int, Row]] = []  # the next to be dropped is on top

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
        """Yield the least confident rows first, and equal ones in the order they were added."""
        return (each[3] for each in sorted(self._heap, key=lambda each: each[1:3], reverse=True))


class Review:
    """The content of a review report: four lists of rows, from one file or from several."""

    def __init__(self, file: str = "", languages: tuple[str, str] = ("", "")) -> None:
        self.file, self.languages = file, languages
        self.translated, self.outdated, self.other_warnings = (RankedRows() for _ in range(3))
        self.left = RankedRows()

    def add(self, where: Where, excerpt: Excerpt) -> None:
        if excerpt.confidence is not None:
            rows = self.translated
        elif any(code == "outdated" for code, _ in excerpt.warnings):
            rows = self.outdated
        else:
            rows = self.other_warnings
        rows.add(Row(self.file, self.languages, where, excerpt))

    def leave(self, where: Where, value: str, reason: str) -> None:
        self.left.add(Row(self.file, self.languages, where, Excerpt(value), reason))

    def absorb(self, other: "Review") -> None:
        self.left.absorb(other.left)
        self.translated.absorb(other.translated)
        self.outdated.absorb(other.outdated)
        self.other_warnings.absorb(other.other_warnings)
