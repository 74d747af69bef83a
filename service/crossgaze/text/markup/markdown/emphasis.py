"""CommonMark's rules for which runs of `*`, `_` and `~` pair up."""

import unicodedata
from dataclasses import dataclass, field

from crossgaze.text.spans import Span


@dataclass(slots=True)
class Run:
    """A run of one delimiter. Pairs use it up from both sides, and [start, end) is left as text."""

    character: str
    start: int
    end: int
    length: int
    can_open: bool
    can_close: bool
    # The delimiters that open and close pairs, the innermost first.
    opens: list[Span] = field(default_factory=list)
    closes: list[Span] = field(default_factory=list)


def read_run(text: str, start: int, end: int) -> Run:
    before, after = text[start - 1 : start] or " ", text[end : end + 1] or " "
    opens, closes = _flanks(after, before), _flanks(before, after)
    if text[start] == "_":
        opens, closes = (
            opens and (not closes or _is_punctuation(before)),
            closes and (not opens or _is_punctuation(after)),
        )
    elif text[start] == "~" and end - start > 2:
        opens = closes = False
    return Run(text[start], start, end, end - start, opens, closes)


def pair(runs: list[Run]) -> None:
    openers: list[Run] = []
    # Where a search for each kind of closer last failed. This keeps the time linear.
    floors: dict[tuple[str, bool, int], int] = {}
    for run in runs:
        kind = run.character, run.can_open, run.length % 3
        while run.can_close and run.start < run.end:
            index, floor = len(openers) - 1, floors.get(kind, 0)
            while index >= 0 and openers[index].start >= floor and not _fit(openers[index], run):
                index -= 1
            if index < 0 or openers[index].start < floor:
                floors[kind] = run.start
                break
            opener = openers[index]
            width = min(2, opener.end - opener.start, run.end - run.start)
            opener.opens.append((opener.end - width, opener.end))
            run.closes.append((run.start, run.start + width))
            opener.end -= width
            run.start += width
            del openers[index + (opener.start < opener.end) :]
        if run.can_open and run.start < run.end:
            openers.append(run)


def _fit(opener: Run, closer: Run) -> bool:
    if opener.character != closer.character:
        return False
    if opener.character == "~":
        return opener.length == closer.length
    ambiguous = opener.can_close or closer.can_open
    return not (ambiguous and (opener.length + closer.length) % 3 == 0 and closer.length % 3)


def _flanks(inner: str, outer: str) -> bool:
    if inner.isspace():
        return False
    return not _is_punctuation(inner) or outer.isspace() or _is_punctuation(outer)


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] in "PS"
