"""Put a sentence's inline tags around the words that their own words were translated into.

Elements are placed from the outside in, each on a run of target words within its parent's and
apart from its siblings', so the result is as well formed as the source.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.inline.codes import InlineCode, Placed
from crossgaze.text.postprocess.alignment import best_run
from crossgaze.text.postprocess.tag_runs import INSIDE, TAKEN, RunFinder
from crossgaze.text.postprocess.word_parts import AlignedWords, is_word
from crossgaze.text.spans import Span

_PINNED = 10.0  # the gain of a word that an element must hold
_AVOIDED = 0.01  # the cost of one that is pinned elsewhere, which a guess should not take
_SURE = 0.5  # with more than this share, a word can belong to only one of some siblings
_GUESSED = 0.05  # with less on each of its words, an element's place is a guess


class Placement(NamedTuple):
    """A sentence's codes in the order of writing. A "word" among them is a part of a placeholder,
    which a code has cut."""

    codes: list[Placed]
    is_guessed: bool  # some pair's words have no counterpart, so it is on other words
    has_strayed: bool  # some pair has lost a placeholder, or its part of a token


@dataclass(eq=False)
class _Element:
    """A pair of codes, or a standalone one. A pair lacks the code that is in another sentence."""

    opening: InlineCode | None
    closing: InlineCode | None = None
    children: list["_Element"] = field(default_factory=list)
    source: range = range(0)  # indices of words, as is `target`
    target: range = range(0)
    had_word: bool = False  # and not only punctuation, or an ordinal's ending

    @property
    def needs_word(self) -> bool:
        """A pair that reaches into another sentence has words there."""
        return self.had_word and bool(self.opening and self.closing)

    @property
    def is_unclosed(self) -> bool:
        return self.closing is None and self.opening is not None and self.opening.kind == "open"


@dataclass
class _Slot:
    """An element's start or end, between the target words `edge - 1` and `edge`."""

    element: _Element
    is_end: bool
    edge: int
    leans_right: bool  # it touches the word after it, and not the one before
    spaced: bool = False


def place_codes(
    codes: Sequence[InlineCode], source: str, words: AlignedWords, languages: tuple[str, str]
) -> Placement:
    """`source` is the text that the codes' spans, and the source's words, refer to."""
    root, pairs = _tree(codes, words)
    slots = list(_Placer(source, words, languages, pairs).slots(root))
    is_spread = any(x.needs_word and not _has_word(words, x.target) for x in pairs)
    if is_spread:
        _spread(slots, words)
    pins = sorted(words.pins.items())
    has_strayed = any(
        row not in each.target
        for each in (pairs if pins else ())
        for _, row in pins[
            bisect_left(pins, (each.source.start,)) : bisect_left(pins, (each.source.stop,))
        ]
    )
    is_guessed = is_spread or any(_is_guess(each, words) for each in pairs if each.had_word)
    return Placement(list(_placed(slots, words)), is_guessed, has_strayed)


def _tree(codes: Sequence[InlineCode], words: AlignedWords) -> tuple[_Element, list[_Element]]:
    """The sentence as an element, and all the pairs in it that hold something."""
    starts, ends = [start for start, _ in words.source], [end for _, end in words.source]
    path = [_Element(None, source=range(len(starts)), target=range(len(words.target)))]
    pairs = []
    for code in codes:
        before = bisect_left(starts, code.place[0])
        if code.kind == "void":
            path[-1].children.append(_Element(code, source=range(before, before)))
        elif code.kind == "open":
            element = _Element(code, source=range(bisect_right(ends, code.place[1]), len(starts)))
            path[-1].children.append(element)
            path.append(element)
            pairs.append(element)
        elif len(path) > 1:
            element = path.pop()
            is_empty = element.opening is not None and element.opening.place[1] == code.place[0]
            first = before if is_empty else min(element.source.start, before)
            element.closing, element.source = code, range(first, before)
        else:
            path[0].children = [_Element(None, code, path[0].children, range(before))]
            pairs += path[0].children
    counts = list(accumulate(map(is_word, words.source_strings), initial=0))
    for each in pairs:
        is_ending = each.opening is not None and each.opening.type == "ordinal"
        each.had_word = not is_ending and counts[each.source.start] < counts[each.source.stop]
    return path[0], [each for each in pairs if each.source]


class _Placer:
    def __init__(
        self, source: str, words: AlignedWords, languages: tuple[str, str], pairs: list[_Element]
    ) -> None:
        self._source, self._words, self._runs = source, words, RunFinder(words, languages)
        # For each target word, the source word whose elements must hold it, or else -1.
        self._owners = np.full(len(words.target), -1)
        for each in pairs if len(pairs) > 1 else ():
            self._reserve_best_word(each)
        for column, row in words.pins.items():
            self._owners[row] = column
        self._is_pinned = np.zeros(len(words.target), bool)
        self._is_pinned[list(words.pins.values())] = True

    def slots(self, root: _Element) -> Iterator[_Slot]:
        pending: list[_Element | _Slot] = [root]
        while pending:  # no recursion, since stray tags can nest without limit
            item = pending.pop()
            if isinstance(item, _Slot):
                yield item
                continue
            checkpoint()
            self._place_runs(item)
            inside: list[_Element | _Slot] = []
            for child, leans_right, spaced in self._in_target_order(item):
                run = child.target
                # A pair that held only a space holds the one where it has gone.
                holds_space = not run and self._is_blank(child)
                leans = bool(run) or (leans_right and not holds_space)
                inside.append(_Slot(child, False, run.start, leans, spaced))
                inside += [child] if child.children else []
                inside.append(
                    _Slot(child, True, run.stop, not run and (leans_right or holds_space))
                )
            pending += reversed(inside)

    def _is_blank(self, element: _Element) -> bool:
        opening, closing = element.opening, element.closing
        return bool(opening and closing and self._source[opening.span[1] : closing.span[0]] == " ")

    def _reserve_best_word(self, element: _Element) -> None:
        """Keep a word for an innermost pair, so that no sibling takes it and no parent skips it."""
        if not element.needs_word or any(each.needs_word for each in element.children):
            return
        own = self._words.shares[:, element.source.start : element.source.stop]
        pulls = own.sum(axis=1).tolist()
        run = best_run((each - INSIDE for each in pulls), 0)
        rows = [at for at in run if pulls[at] > _SURE and is_word(self._words.target_strings[at])]
        if rows:
            strengths = self._words.strengths[rows, element.source.start : element.source.stop]
            row = rows[int(strengths.max(axis=1).argmax())]
            self._owners[row] = element.source.start + int(own[row].argmax())

    def _place_runs(self, parent: _Element) -> None:
        """Give each child that has words its run, the surest first."""
        low, high = parent.target.start, parent.target.stop
        children = [each for each in parent.children if each.source]
        owners, free = self._owners[low:high], np.ones(high - low, bool)
        owned = {x: (x.source.start <= owners) & (owners < x.source.stop) for x in children}
        others = _AVOIDED * self._is_pinned[low:high]
        gains = {x: self._runs.gains(x.source, parent.target) - others for x in children}
        reserved = np.logical_or.reduce([~free, *owned.values()])

        def urgency(child: _Element) -> float:
            reaches_out = child.opening is None or child.is_unclosed
            return -np.inf if reaches_out else -float(gains[child].max(initial=-1))

        for child in sorted(children, key=urgency):
            is_open = free & (owned[child] | ~reserved)
            gain = np.where(is_open, np.where(owned[child], _PINNED, gains[child]), TAKEN)
            is_ordinal = child.opening is not None and child.opening.type == "ordinal"
            if is_ordinal and child.source.start not in self._words.pins:
                run = self._runs.ordinal_ending(child.source, low, is_open.tolist())
            elif child.source == parent.source and free.all():
                run = range(len(gain))
            elif child.opening is None:
                run = self._runs.opening_run(child.source, gain, low)
            elif child.is_unclosed:
                run = self._runs.closing_run(child.source, gain, low)
            else:
                run = self._runs.run_of(child.source, gain.tolist(), low)
            free[run.start : run.stop] = False
            child.target = range(low + run.start, low + run.stop)

    def _in_target_order(self, parent: _Element) -> list[tuple[_Element, bool, bool]]:
        """Each child, whether it clings to the word after it, and whether it stands alone."""
        low, high, source = parent.target.start, parent.target.stop, self._source
        runs = [child.target for child in parent.children if child.target]
        cuts: dict[tuple[int, bool, bool], int] = {}
        entries = []
        for child in parent.children:
            leans_right = spaced = False
            if not child.target:
                tags = [code.place for code in (child.opening, child.closing) if code]
                left = not source[max(tags[0][0] - 1, 0)].isspace()
                right = not source[tags[-1][1] : tags[-1][1] + 1].isspace()
                # A note's mark follows its word even across a space, which it keeps.
                is_note = child.opening is not None and child.opening.type == "raised"
                is_note &= not source[tags[-1][1] : tags[-1][1] + 1].isalnum()
                right &= left or not is_note
                key = (child.source.start, left or is_note, right)
                if key not in cuts:
                    cuts[key] = self._cut(parent, runs, *key)
                at = low if child.opening is None else high if child.is_unclosed else cuts[key]
                child.target = range(at, at)
                leans_right = at < high and (at == low or (right and not left))
                spaced = low < at < high and not (left or right or child.needs_word)
            entries.append((child, leans_right, spaced))

        def order(entry: tuple[_Element, bool, bool]) -> tuple[bool, bool, int, int]:
            child = entry[0]
            return child.is_unclosed, bool(child.opening), child.target.start, child.target.stop

        return sorted(entries, key=order)

    def _cut(
        self, parent: _Element, runs: list[range], boundary: int, left: bool, right: bool
    ) -> int:
        """The place between target words that best mirrors one between source words."""
        low, high, words = parent.target.start, parent.target.stop, self._words
        if boundary <= parent.source.start or boundary >= parent.source.stop:
            return low if boundary <= parent.source.start else high
        own = words.shares[low:high]
        fit = np.concatenate([[0], np.cumsum(own[:, :boundary].sum(axis=1) - 0.5)])
        if left:
            fit[1:] += 2 * own[:, boundary - 1]
        if right:
            fit[:-1] += 2 * own[:, boundary]
        # A code goes inside a token only at the very place where it stood.
        for at in words.joined:
            if low < at < high:
                fit[at - low] += -TAKEN if at == words.pins.get(boundary) else TAKEN
        for run in runs:
            fit[run.start - low + 1 : run.stop - low] = -np.inf
        return low + int(fit.argmax())


def _has_word(words: AlignedWords, run: range) -> bool:
    return any(is_word(words.target_strings[at]) for at in run)


def _is_guess(element: _Element, words: AlignedWords) -> bool:
    rows, columns = element.target, element.source
    own = words.shares[rows.start : rows.stop, columns.start : columns.stop]
    return float(own.sum(axis=1).max(initial=0)) < _GUESSED


def _spread(slots: list[_Slot], words: AlignedWords) -> None:
    """Move the codes as little as will give a word to each pair that needs one. They keep their
    order, and so their nesting."""
    rows = [at for at, text in enumerate(words.target_strings) if is_word(text)]
    count, old = len(words.target), [each.edge for each in slots]

    def pushed(edges: list[int], *, rightwards: bool) -> list[int]:
        step = 1 if rightwards else -1
        reached, firsts, moved = 0 if rightwards else count, dict[_Element, int](), []
        for slot, edge in zip(slots[::step], edges[::step], strict=True):
            reached = max(reached, edge) if rightwards else min(reached, edge)
            if slot.is_end != rightwards:
                firsts[slot.element] = bisect_left(rows, reached)
            elif (
                slot.element.needs_word
                and (at := bisect_left(rows, reached)) == firsts[slot.element]
            ):
                if rightwards and at < len(rows):
                    reached = rows[at] + 1
                elif not rightwards and at:
                    reached = rows[at - 1]
            moved.append(reached)
        return moved[::step]

    options = [pushed(pushed(old, rightwards=x), rightwards=not x) for x in (True, False)]
    best = min(options, key=lambda new: sum(abs(a - b) for a, b in zip(old, new, strict=True)))
    for slot, edge in zip(slots, best, strict=True):
        element, slot.edge = slot.element, edge
        element.target = range(element.target.start if slot.is_end else edge, edge)
    for slot in slots:
        if slot.element.target:
            slot.leans_right, slot.spaced = not slot.is_end, False


def _placed(slots: list[_Slot], words: AlignedWords) -> Iterator[Placed]:
    """The slots' codes, with the parts of placeholders between them."""
    parts = sorted(words.copies.items(), reverse=True)
    reached = 0
    for slot in [*slots, None]:
        while parts and (slot is None or parts[-1][0] < slot.edge):
            row, span = parts.pop()
            reached = words.target[row][0]
            yield Placed(reached, InlineCode("word", span))
        if slot and (code := slot.element.closing if slot.is_end else slot.element.opening):
            reached = max(reached, _position(slot, words.target))
            yield Placed(reached, code, slot.spaced)


def _position(slot: _Slot, words: list[Span]) -> int:
    if slot.leans_right and slot.edge < len(words):
        return words[slot.edge][0]
    return words[slot.edge - 1][1] if slot.edge else 0
