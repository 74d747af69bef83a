"""Changes to parts, which may lie inside each other, as a text box does in its paragraph."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.zipped.compressed_list import PackedList
from crossgaze.formats.zipped.xml_parts import XmlParts
from crossgaze.text.long_strings import slices
from crossgaze.text.spans import Edit, Span
from crossgaze_base.textfile import UnreadableFileError

# New XML, and spans of the part that are copied with whatever has changed inside them.
Xml = Sequence[str | Span]

# Formatting is written again for each piece that a translation cuts its text into.
MOST_GROWTH, FREE_GROWTH = 8, 16_000_000  # times the XML that was read, and characters beside that


class Patch(NamedTuple):
    """New XML for a span of a part."""

    start: int
    end: int
    xml: Iterable[str | Span]

    @staticmethod
    def of(edit: Edit) -> "Patch":
        return Patch(edit.start, edit.end, [edit.text])


class Patches:
    """All the patches of a document. They are packed, since objects would be many times its
    size."""

    def __init__(self, parts: XmlParts, length: int) -> None:
        """`length` is the length of all the document's XML."""
        self._parts, self._room = parts, MOST_GROWTH * length + FREE_GROWTH
        self._xml = PackedList[str | Span]()
        # For each patch its span of the part, and its span of that list.
        self._rows: dict[str, array[int]] = defaultdict(lambda: array("I"))

    def __bool__(self) -> bool:
        return bool(self._rows)

    def __contains__(self, part: str) -> bool:
        return part in self._rows

    def add(self, part: str, patches: Iterable[Patch]) -> None:
        for start, end, xml in patches:
            first = len(self._xml)
            self._room += end - start
            for each in xml:
                checkpoint()
                self._xml.append(each)
                self._room -= len(each) if isinstance(each, str) else each[1] - each[0]
                if self._room < 0:
                    raise UnreadableFileError(
                        f"{self._parts.archive.name}: the translation would add over {MOST_GROWTH} "
                        "times as much XML as the document has; simplify its formatting"
                    )
            self._rows[part].extend((start, end, first, len(self._xml)))

    def applied(self) -> dict[str, Iterator[str]]:
        """The new text of each part that has patches."""
        return {part: self._patched(part, self._parts.text(part)) for part in self._rows}

    def _patched(self, part: str, source: str) -> Iterator[str]:
        rows = np.frombuffer(self._rows[part], np.uintc).reshape(-1, 4)
        # Of those with one start, an insertion comes first, and then the one that holds the others.
        rows = rows[np.lexsort((~rows[:, 1], rows[:, 0] < rows[:, 1], rows[:, 0]))]
        starts, ends, firsts, lasts = (array("I", column.tobytes()) for column in rows.T)

        def copied(span: Span, row: int) -> Iterator[str]:
            done, end = span
            while (row := bisect_left(starts, done, row)) < len(starts) and starts[row] < end:
                yield from slices(source, done, starts[row])
                for each in self._xml.between(firsts[row], lasts[row]):
                    yield from [each] if isinstance(each, str) else copied(each, row + 1)
                done, row = ends[row], row + 1
            yield from slices(source, done, end)

        return copied((0, len(source)), 0)
