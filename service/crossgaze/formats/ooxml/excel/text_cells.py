"""A sheet's cells that hold text, in arrays, to find those within an area."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from crossgaze.concurrency.cancellation import checkpoint


class TextCells:
    """An index of one sheet's text cells, by column and row."""

    def __init__(self, cells: "array[int]") -> None:
        """`cells` has the column, the row and the string of each in turn."""
        columns, rows, strings = np.frombuffer(cells, np.uintc).reshape(-1, 3).T
        order = np.lexsort((rows, columns))
        self._columns, self._rows = (array("I", each[order].tobytes()) for each in (columns, rows))
        self._strings = strings[order]
        self.last_string = int(strings.max())

    def between(self, left: int, right: int) -> Iterator[range]:
        """The cells of each column that has any."""
        at = bisect_left(self._columns, left)
        while at < len(self._columns) and self._columns[at] <= right:
            end = bisect_right(self._columns, self._columns[at], at)
            yield range(at, end)
            at = end

    def within(
        self, column: range, top: int, bottom: int
    ) -> tuple[NDArray[np.uintc], NDArray[np.uintc]]:
        """The rows and the strings of a column's cells between two rows."""
        first = bisect_left(self._rows, top, column.start, column.stop)
        last = bisect_right(self._rows, bottom, first, column.stop)
        return np.frombuffer(self._rows, np.uintc)[first:last], self._strings[first:last]


def without_overlaps(spans: "array[int]") -> "array[int]":
    """Make ranges of rows disjoint. Each is a top, a bottom and a user, and the topmost wins."""
    rows, joined = np.frombuffer(spans, np.uintc).reshape(-1, 3), array("I")
    for at in np.lexsort((rows[:, 1], rows[:, 0])):
        checkpoint()
        top, bottom, user = spans[3 * at : 3 * at + 3]
        if joined and bottom <= joined[-2]:
            continue
        if joined and top <= joined[-2] + 1 and user == joined[-1]:
            joined[-2] = bottom
        else:
            joined.extend((max(top, joined[-2] + 1) if joined else top, bottom, user))
    return joined
