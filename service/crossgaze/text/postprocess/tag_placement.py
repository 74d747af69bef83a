"""Put a sentence's inline tags around the words that their own words were translated into.

Elements are placed from the outside in, each on a run of target words within its parent's and
apart from its siblings', so the result is as well formed as the source.
"""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field

import numpy as np

from crossgaze.text.inline.codes import InlineCode, Placed
from crossgaze.text.language.scripts import is_unspaced
from crossgaze.text.postprocess.alignment import Floats, WordAlignment, best_run
from crossgaze.text.spans import Span

# A target word joins an element if more than this share of its attention is on the element.
_INSIDE = 0.4
_STRAY = -_INSIDE - 0.01  # the gain of a comma or a stop, for an element that has none
_PUNCTUATION = frozenset(",.;:!?，。、；：！？")
_TELLING_LETTERS = 4  # a shorter word, such as "No", may be in both languages by chance
_TAKEN = -1e6  # the gain of a word that a sibling has


@dataclass
class _Element:
    """A pair of codes, or a standalone one. A pair lacks the code that is in another sentence."""

    opening: InlineCode | None
    closing: InlineCode | None = None
    children: list["_Element"] = field(default_factory=list)
    source: range = range(0)  # indices of words, as is `target`
    target: range = range(0)


def place_codes(
    codes: list[InlineCode], source: str, source_words: list[Span], alignment: WordAlignment
) -> list[Placed]:
    """Place the codes, in the order of writing. `source_words` are spans of `source`."""
    target_words, shares = alignment.target.words, alignment.shares
    root = _tree(codes, source_words)
    root.target = range(len(target_words))
    placed: list[Placed] = []
    pending: list[_Element | Placed] = [root]
    while pending:  # no recursion, since stray tags can nest without limit
        item = pending.pop()
        if isinstance(item, Placed):
            is_early = placed and item.at < placed[-1].at
            placed.append(item._replace(at=placed[-1].at) if is_early else item)
            continue
        _place_runs(item, alignment)
        inside: list[_Element | Placed] = []
        for child, leans_right, spaced in _in_target_order(item, source, shares):
            start, end = _positions(child.target, target_words, leans_right)
            inside += [Placed(start, child.opening, spaced)] if child.opening else []
            inside += [child] if child.children else []
            inside += [Placed(end, child.closing)] if child.closing else []
        pending += reversed(inside)
    return placed


def _tree(codes: list[InlineCode], words: list[Span]) -> _Element:
    starts, ends = [start for start, _ in words], [end for _, end in words]
    path = [_Element(None, source=range(len(words)))]
    for code in codes:
        before = bisect_left(starts, code.place[0])
        if code.kind == "void":
            path[-1].children.append(_Element(code, source=range(before, before)))
        elif code.kind == "open":
            element = _Element(code, source=range(bisect_right(ends, code.place[1]), len(words)))
            path[-1].children.append(element)
            path.append(element)
        elif len(path) > 1:
            element = path.pop()
            is_empty = element.opening is not None and element.opening.place[1] == code.place[0]
            first = before if is_empty else min(element.source.start, before)
            element.closing, element.source = code, range(first, before)
        else:
            path[0].children = [_Element(None, code, path[0].children, range(before))]
    return path[0]


def _is_unclosed(element: _Element) -> bool:
    return (
        element.closing is None and element.opening is not None and element.opening.kind == "open"
    )


def _place_runs(parent: _Element, alignment: WordAlignment) -> None:
    """Give each child that has words its run, the surest first."""
    low, high = parent.target.start, parent.target.stop
    free, shares = np.ones(high - low, bool), alignment.shares
    gains = {
        id(child): shares[low:high, child.source.start : child.source.stop].sum(axis=1) - _INSIDE
        for child in parent.children
        if child.source
    }

    def urgency(child: _Element) -> float:
        reaches_out = child.opening is None or _is_unclosed(child)
        return -np.inf if reaches_out else -float(gains[id(child)].max(initial=-1))

    for child in sorted((each for each in parent.children if each.source), key=urgency):
        gain = np.where(free, gains[id(child)], _TAKEN)
        if child.opening and child.opening.type == "ordinal":
            start, end = _ordinal_ending(child, alignment, low, free.tolist())
        elif child.source == parent.source and free.all():
            start, end = 0, len(gain)
        elif child.opening is None:
            start, end = 0, _best_opening_run(gain)
        elif _is_unclosed(child):
            start, end = len(gain) - _best_opening_run(gain[::-1]), len(gain)
        else:
            run = _run_of(child, gain.tolist(), alignment, low)
            start, end = run.start, run.stop
        free[start:end] = False
        child.target = range(low + start, low + end)


def _ordinal_ending(
    element: _Element, alignment: WordAlignment, low: int, free: list[bool]
) -> Span:
    """The letters that follow the ordinal's number in the translation. The run is empty if there
    are none to raise, as in "primeiro", "1." and "1º"."""
    words, strings = alignment.target.words, alignment.target.strings
    number = alignment.source.strings[element.source.start - 1]
    for at in range(max(low, 1), low + len(free)):
        ending = strings[at]
        is_ending = strings[at - 1] == number and words[at - 1][1] == words[at][0]
        can_rise = ending.isalpha() and ending not in "ºª" and not is_unspaced(ending[0])
        if free[at - low] and is_ending and can_rise:
            return at - low, at - low + 1
    return 0, 0


def _run_of(element: _Element, gains: list[float], alignment: WordAlignment, low: int) -> range:
    """The target words for an element, counted from the word `low`, as `gains` are.

    The run is empty only if no word is free. Punctuation at its ends is left out, since a word that
    translates nothing, such as a new comma, attends to its neighbour's source.
    """
    source = alignment.source.strings
    given = source[element.source.start : element.source.stop]
    written = alignment.target.strings[low : low + len(gains)]
    is_name = all(word[0].isupper() or word[0].isdigit() for word in given)
    if is_name and len(copies := _copies(given, written)) == len(_copies(given, source)) == 1:
        own = gains[copies[0].start : copies[0].stop]
        is_telling = len("".join(given)) >= _TELLING_LETTERS or max(own) > 0
        if is_telling and min(own) > _TAKEN:
            return copies[0]
    if _PUNCTUATION.isdisjoint(given):
        pairs = zip(gains, written, strict=True)
        gains = [min(gain, _STRAY) if word in _PUNCTUATION else gain for gain, word in pairs]
    run = best_run(gains, _TAKEN)
    for edge, rest in ((0, slice(1, None)), (-1, slice(-1))):
        if len(run) > 1 and written[run[edge]] in _PUNCTUATION and given[edge][0].isalnum():
            run = run[rest]
    return run


def _copies(words: list[str], sentence: list[str]) -> list[range]:
    size = len(words)
    starts = (at for at, word in enumerate(sentence) if word == words[0])
    return [range(at, at + size) for at in starts if sentence[at : at + size] == words]


def _best_opening_run(gain: Floats) -> int:
    """The length of the best run from the first word on, which is 0 only if that is taken."""
    return int(np.cumsum(gain).argmax()) + 1 if len(gain) and gain[0] > _TAKEN else 0


def _in_target_order(
    parent: _Element, source: str, shares: Floats
) -> list[tuple[_Element, bool, bool]]:
    """Each child, whether it clings to the word after it, and whether it stands alone."""
    low, high = parent.target.start, parent.target.stop
    runs = [child.target for child in parent.children if child.target]
    cuts: dict[tuple[int, bool, bool], int] = {}
    entries = []
    for child in parent.children:
        leans_right = spaced = False
        if not child.target:
            tags = [code.place for code in (child.opening, child.closing) if code]
            left = not source[max(tags[0][0] - 1, 0)].isspace()
            right = not source[tags[-1][1] : tags[-1][1] + 1].isspace()
            key = (child.source.start, left, right)
            if key not in cuts:
                cuts[key] = _cut(parent, runs, shares, *key)
            at = low if child.opening is None else high if _is_unclosed(child) else cuts[key]
            child.target = range(at, at)
            leans_right = at < high and (at == low or (right and not left))
            spaced = low < at < high and not left and not right
        entries.append((child, leans_right, spaced))

    def order(entry: tuple[_Element, bool, bool]) -> tuple[bool, int, int]:
        return _is_unclosed(entry[0]), entry[0].target.start, entry[0].target.stop

    return sorted(entries, key=order)


def _cut(
    parent: _Element, runs: list[range], shares: Floats, boundary: int, left: bool, right: bool
) -> int:
    """The place between target words that best mirrors one between source words."""
    low, high = parent.target.start, parent.target.stop
    own = shares[low:high]
    fit = np.concatenate([[0], np.cumsum(own[:, :boundary].sum(axis=1) - 0.5)])
    if boundary <= parent.source.start or boundary >= parent.source.stop:
        return low if boundary <= parent.source.start else high
    if left:
        fit[1:] += 2 * own[:, boundary - 1]
    if right:
        fit[:-1] += 2 * own[:, boundary]
    for run in runs:
        fit[run.start - low + 1 : run.stop - low] = -np.inf
    return low + int(fit.argmax())


def _positions(run: range, words: list[Span], leans_right: bool) -> Span:
    if run:
        return words[run.start][0], words[run.stop - 1][1]
    at = words[run.start][0] if leans_right else words[run.start - 1][1] if run.start else 0
    return at, at
