"""The aligned words of a sentence, cut into parts where a code stands inside one.

A token that the translation repeats, such as a number, a name or a URL, is cut at the same places
as in the source. A word that is translated has no such places, so it goes whole to one of its
parts. It is shared out only if a pair of codes would otherwise be left with no text.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise, starmap
from typing import NamedTuple

import numpy as np
import regex

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.inline.codes import InlineCode, partners_of
from crossgaze.text.language.scripts import is_unspaced
from crossgaze.text.postprocess.alignment import Floats
from crossgaze.text.postprocess.compounds import Compound, compounds
from crossgaze.text.postprocess.detokenize import ModelOutput
from crossgaze.text.spans import OBJECT, Span

_GRAPHEME = regex.compile(r"\X")
_SEPARATOR = re.compile(r"(?<=\d),(?=\d)")
_LINKED = 0.2  # the least share of a target word's attention that makes it a word's translation
# How much counts of another word's attention on a cut token, as an article's on its noun. It is
# enough for a pair that holds all the parts, and too little for one that holds half of them.
_FOR_ALL_PARTS = 0.75
_MOST_CUTS = 64  # in one placeholder, since the parts are aligned each with each
_LONGEST_AFFIX = 3  # letters


@dataclass
class AlignedWords:
    """What codes are placed by. A "word" here may be a part of one, or a punctuation mark."""

    source: list[Span]  # of the document's source
    target: list[Span]  # of the translation
    source_strings: list[str]
    target_strings: list[str]
    shares: Floats  # [target, source]
    strengths: Floats  # likewise
    # The target word that is known to stand for a source word: a placeholder, or a part of a token.
    pins: dict[int, int]
    joined: set[int] = field(default_factory=set)  # target parts that continue a word
    # The span of the source that a target word copies, if it is a part of a placeholder. All parts
    # but the last have an empty span in `target`.
    copies: dict[int, Span] = field(default_factory=dict)
    copied_codes: set[InlineCode] = field(default_factory=set)  # they lie inside a placeholder


def is_word(text: str) -> bool:
    return text[0].isalnum() or text[0] == OBJECT


def aligned_words(codes: Sequence[InlineCode], output: ModelOutput) -> AlignedWords:
    return _Cutter(codes, output).words()


class _Depths(NamedTuple):
    """How many pairs of each type are open."""

    raised: int = 0
    links: int = 0
    ranges: int = 0
    formats: int = 0


class _Cutter:
    """Columns are the indices of the source's whole words, and rows those of the translation's."""

    def __init__(self, codes: Sequence[InlineCode], output: ModelOutput) -> None:
        self._codes, self._partners = codes, partners_of(codes)
        self._starts = [code.span[0] for code in codes]
        self._output, self._shown = output, output.prompt.shown
        self._alignment = output.alignment
        self._source, self._target = self._alignment.source, self._alignment.target
        self._origins = list(starmap(self._shown.origin, self._source.words))
        self._objects = dict(self._alignment.certain)
        self._pins = dict(self._objects)
        # The parts of the words that are cut, as spans of the source and of the translation.
        self._source_parts: dict[int, list[Span]] = {}
        self._target_parts: dict[int, list[Span]] = {}
        self._chosen: dict[int, int] = {}  # the part that a translated word goes to
        self._second_parts: set[int] = set()  # the words that go to the second part of a compound
        self._copied: set[InlineCode] = set()

    def words(self) -> AlignedWords:
        for column in self._objects:
            self._cut_placeholder(column)
        for token in self._tokens_with_codes():
            for column in token:
                if column not in self._objects:
                    self._cut_word(column)
            if not self._pin_copy(token) and len(token) > 1:
                for column in filter(self._source_parts.__contains__, token):
                    self._pin_copy(range(column, column + 1))
        if translated := self._source_parts.keys() - self._pins.keys():
            self._choose_parts(sorted(translated))
        for compound in compounds(self._codes, self._origins, self._output):
            self._divide(compound)
        return self._assembled()

    def _divide(self, compound: Compound) -> None:
        row, (first, second), cut = compound
        is_known = not (self._pins.keys() | self._source_parts.keys()).isdisjoint((first, second))
        if not is_known and row not in self._pins.values():
            start, end = self._target.words[row]
            self._target_parts[row] = [(start, cut), (cut, end)]
            self._pins[first] = self._pins[second] = row
            self._second_parts.add(second)

    def _cut_placeholder(self, column: int) -> None:
        """Codes that pair up inside a placeholder are copied with it, and the others cut it."""
        start, end = origin = self._origins[column]
        inner = range(bisect_left(self._starts, start), bisect_left(self._starts, end))
        loose: list[int] = []
        for at in inner:
            if self._codes[at].kind == "void" or self._partners.get(at, -1) in inner:
                self._copied.add(self._codes[at])
            else:
                loose += self._codes[at].span
        if len(loose) > 2 * _MOST_CUTS:  # they are copied too, which the final check refuses
            self._copied.update(self._codes[at] for at in inner)
        elif loose and origin not in self._output.reworded:
            edges = [start, *loose, end]
            parts = [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b]
            at, after = self._target.words[row := self._objects[column]]
            self._source_parts[column] = parts
            self._target_parts[row] = [(at, at)] * (len(parts) - 1) + [(at, after)]

    def _cut_word(self, column: int) -> None:
        (start, end), (first, last) = self._source.words[column], self._origins[column]
        inner = self._starts[bisect_right(self._starts, first) : bisect_left(self._starts, last)]
        cuts = set(map(self._shown.position, inner))
        if inside := sorted(at for at in cuts if start < at < end):
            parts = pairwise([start, *inside, end])
            self._source_parts[column] = list(starmap(self._shown.origin, parts))

    def _tokens_with_codes(self) -> Iterator[range]:
        """The runs of words that no space parts, such as 10:30, and that have a code inside."""
        words, strings, origins = self._source.words, self._source.strings, self._origins

        def touches_last(at: int) -> bool:
            is_word_at = 0 < at < len(words)
            return (
                is_word_at and words[at - 1][1] == words[at][0] and not is_unspaced(strings[at][0])
            )

        last = 0
        for code in self._starts:
            first = bisect_left(origins, (code, 0)) - 1  # the last word that starts before it
            if first < last:
                continue
            last = first + 1
            while touches_last(first):
                first -= 1
            while touches_last(last):
                last += 1
            if own := [at for at in range(first, last) if is_word(strings[at])]:
                start, end = origins[own[0]][0], origins[own[-1]][1]
                if bisect_right(self._starts, start) < bisect_left(self._starts, end):
                    yield range(own[0], own[-1] + 1)

    def _pin_copy(self, token: range) -> bool:
        """Find where the translation repeats a token, and cut it there as the source is cut."""
        checkpoint()
        if all(column in self._pins for column in token):
            return True
        shares, taken = self._alignment.shares, set(self._pins.values())
        pulls = {
            row: float(shares[row : row + len(token), token.start : token.stop].sum())
            for row in range(len(self._target.words) - len(token) + 1)
            if all(self._repeats(column, row + at, taken) for at, column in enumerate(token))
        }
        first = max(pulls, key=pulls.__getitem__, default=None)
        if first is None or pulls[first] < _LINKED:
            return False
        for row, column in enumerate(token, first):
            self._pins[column] = row
            if column in self._source_parts and column not in self._objects:
                offset = self._target.words[row][0] - self._source.words[column][0]
                parts = starmap(self._shown.locate, self._source_parts[column])
                self._target_parts[row] = [(a + offset, b + offset) for a, b in parts]
        return True

    def _repeats(self, column: int, row: int, taken: set[int]) -> bool:
        """Letters may differ in case, and a number in its separators."""
        if column in self._pins or row in taken:
            return self._pins.get(column) == row
        given, written = self._source.strings[column], self._target.strings[row]
        return len(given) == len(written) and _folded(given) == _folded(written)

    def _choose_parts(self, columns: list[int]) -> None:
        """A word goes to its longest part in a link, or else to its longest formatted part, but
        never to a few raised letters."""
        depths = self._depths()
        worded = [
            x for x, text in zip(self._origins, self._source.strings, strict=True) if is_word(text)
        ]
        # Formatting that all the words have does not make a part stand out.
        usual = min((depths[bisect_left(self._starts, x[0])].formats for x in worded), default=0)

        def rank(part: Span) -> tuple[bool, int, int, bool, int]:
            own = depths[bisect_left(self._starts, part[0])]
            start, end = self._shown.locate(*part)
            stands_out = own.formats + own.raised > usual and own.links <= 0
            is_affix = own.raised > 0 and end - start <= _LONGEST_AFFIX
            return not is_affix, own.links, own.ranges, stands_out, end - start

        for column in columns:
            checkpoint()
            parts = self._source_parts[column]
            self._chosen[column] = parts.index(max(parts, key=rank))
            if self._would_empty_a_pair(column, worded):
                self._share_out(column)

    def _depths(self) -> list[_Depths]:
        """Before each code, and after the last. A pair from an earlier sentence ends below zero."""
        fields = {"raised": 0, "ordinal": 0, "link": 1, "range": 2}
        counts, depths = [0, 0, 0, 0], [_Depths()]
        for index, code in enumerate(self._codes):
            own = self._codes[min(index, self._partners.get(index, index))].type
            counts[fields.get(own, 3)] += (code.kind == "open") - (code.kind == "close")
            depths.append(_Depths(*counts))
        return depths

    def _would_empty_a_pair(self, column: int, worded: list[Span]) -> bool:
        """Whether some pair holds only parts of words, and not the one that this word goes to."""
        parts, starts = self._source_parts[column], self._starts
        chosen = parts[self._chosen[column]]
        for at in range(bisect_right(starts, parts[0][0]), bisect_left(starts, parts[-1][1])):
            first, last = sorted((at, self._partners.get(at, at)))
            opening, closing = self._codes[first], self._codes[last]
            if opening.kind == "void" or opening.type == "ordinal":
                continue
            start = opening.span[1] if opening.kind == "open" else worded[0][0]
            end = closing.span[0] if closing.kind == "close" else worded[-1][1]
            whole = worded[bisect_left(worded, (start, 0)) :][:1]
            held = [each for each in (*parts, *whole) if start <= each[0] and each[1] <= end]
            if held and {chosen, *whole}.isdisjoint(held):
                return True
        return False

    def _share_out(self, column: int) -> None:
        """Cut the word's translation into as many parts as the word has, of like lengths."""
        shares, taken = self._alignment.shares[:, column], set(self._pins.values())
        given = [self._text_of(part) for part in self._source_parts[column]]
        letters = {
            row: _GRAPHEME.findall(text)
            for row, text in enumerate(self._target.strings)
            if shares[row] >= _LINKED and is_word(text) and row not in taken
        }
        rows = [row for row, own in letters.items() if len(own) >= len(given)]
        if rows:
            row = max(rows, key=lambda each: self._alignment.strengths[each, column])
            offsets = list(accumulate(map(len, letters[row]), initial=self._target.words[row][0]))
            cuts = [offsets[at] for at in _cuts_like(given, letters[row])]
            self._pins[column], self._target_parts[row] = row, list(pairwise(cuts))

    def _text_of(self, part: Span) -> str:
        return self._shown.text[slice(*self._shown.locate(*part))]

    def _assembled(self) -> AlignedWords:
        alignment, source, target = self._alignment, self._source, self._target
        if not (self._source_parts or self._target_parts):
            sides = self._origins, target.words, source.strings, target.strings
            matrices = alignment.shares, alignment.strengths
            return AlignedWords(*sides, *matrices, self._pins, copied_codes=self._copied)
        columns, source_spans = _flattened(self._origins, self._source_parts)
        rows, target_spans = _flattened(target.words, self._target_parts)
        cells = np.ix_(rows, columns)
        words = AlignedWords(
            source_spans,
            target_spans,
            [
                source.strings[column] if column in self._objects else self._text_of(span)
                for column, span in zip(columns, source_spans, strict=True)
            ],
            [target.text[start:end] or OBJECT for start, end in target_spans],
            alignment.shares[cells],
            alignment.strengths[cells],
            pins={},
            joined={at for at in range(1, len(rows)) if rows[at] == rows[at - 1]},
            copied_codes=self._copied,
        )
        for at, column in enumerate(columns):
            part = at - bisect_left(columns, column) + (column in self._second_parts)
            if column in self._pins:
                words.pins[at] = row = bisect_left(rows, self._pins[column]) + part
                if count := len(self._source_parts.get(column, ())):
                    words.shares[:, at] *= _FOR_ALL_PARTS / count
                if column in self._objects and column in self._source_parts:
                    words.copies[row] = source_spans[at]
            elif part != self._chosen.get(column, 0):
                words.shares[:, at] = words.strengths[:, at] = 0
        for column, row in words.pins.items():
            words.shares[row] = words.strengths[row] = words.strengths[:, column] = 0
            words.shares[row, column] = words.strengths[row, column] = 1
        return words


def _folded(word: str) -> str:
    return _SEPARATOR.sub(".", word.lower())


def _flattened(words: list[Span], parts: dict[int, list[Span]]) -> tuple[list[int], list[Span]]:
    """All the parts in order, and for each the index of its word."""
    found = [(at, part) for at, word in enumerate(words) for part in parts.get(at, [word])]
    return [at for at, _ in found], [part for _, part in found]


def _cuts_like(given: list[str], letters: list[str]) -> list[int]:
    """Where each part of a word starts among its translation's letters, and where the last ends.
    A first part that the translation starts with too, as "un" may be, keeps its length."""
    total, cuts = sum(map(len, given)), [0]
    for index, end in enumerate(accumulate(map(len, given[:-1]))):
        is_shared = not index and "".join(letters[:end]).lower() == given[0].lower()
        ideal = end if is_shared else round(end * len(letters) / total)
        cuts.append(min(max(ideal, cuts[-1] + 1), len(letters) - len(given) + index + 1))
    return [*cuts, len(letters)]
