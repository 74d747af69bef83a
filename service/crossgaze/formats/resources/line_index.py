"""Find the line and the column of a position, without keeping a record of every line."""

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze_base.textfile import count_line_ends

_STEP = 1024  # characters


class LineIndex:
    def __init__(self, text: str) -> None:
        self._text = text
        self._marks = [(0, 1, 0)]  # at each step: the position, its line, and that line's start
        for position in range(_STEP, len(text), _STEP):
            checkpoint()
            at = self._outside_line_end(position)
            self._marks.append((at, self._line(at, -1), self._line_start(at, -1)))

    def line(self, position: int) -> int:
        """Lines count from 1, and columns from 0."""
        at = self._outside_line_end(position)
        return self._line(at, at // _STEP)

    def column(self, position: int) -> int:
        at = self._outside_line_end(position)
        return position - self._line_start(at, at // _STEP)

    def _line(self, at: int, mark: int) -> int:
        start, line, _ = self._marks[mark]
        return line + count_line_ends(self._text, start, at)

    def _line_start(self, at: int, mark: int) -> int:
        start, _, line_start = self._marks[mark]
        last = max(self._text.rfind("\n", start, at), self._text.rfind("\r", start, at))
        return last + 1 or line_start

    def _outside_line_end(self, position: int) -> int:
        """The position, moved back to the start of any CRLF or CR CR LF that it lies within."""
        text, at = self._text, max(min(position, len(self._text) - 1), 0)
        if at > 1 and text.startswith("\r\r\n", at - 2):
            return at - 2
        return at - 1 if at and text.startswith(("\r\n", "\r\r\n"), at - 1) else at
