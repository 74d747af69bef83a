"""Changes to a part, which may lie inside each other, as a text box does in its paragraph."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from crossgaze.text.spans import Edit, Span
from crossgaze.work import pause

# New XML, and spans of the part that are copied with whatever has changed inside them.
Xml = Sequence[str | Span]


class Patch(NamedTuple):
    start: int
    end: int
    xml: Xml

    @staticmethod
    def of(edit: Edit) -> "Patch":
        return Patch(edit.start, edit.end, [edit.text])


def patched(source: str, patches: Iterable[Patch]) -> str:
    # Of those with one start, an insertion comes first, and then the one that holds the others.
    ordered = sorted(patches, key=lambda each: (each.start, each.start < each.end, -each.end))
    starts = [each.start for each in ordered]

    def copied(span: Span, first: int) -> Iterator[str]:
        done, end = span
        while (first := bisect_left(starts, done, first)) < len(starts) and starts[first] < end:
            pause()
            patch, first = ordered[first], first + 1
            yield source[done : patch.start]
            for each in patch.xml:
                yield each if isinstance(each, str) else "".join(copied(each, first))
            done = patch.end
        yield source[done:end]

    return "".join(copied((0, len(source)), 0))
