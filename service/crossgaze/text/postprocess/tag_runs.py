"""Find the run of target words that translates the words inside one pair of codes."""

from dataclasses import dataclass

import numpy as np

from crossgaze.text.language.frequencies import FUNCTION_WORD, rarity
from crossgaze.text.language.scripts import is_unspaced
from crossgaze.text.postprocess.alignment import Floats, best_run
from crossgaze.text.postprocess.word_parts import AlignedWords, is_word

# A target word joins an element if more than this share of its attention is on the element.
INSIDE = 0.4
TAKEN = -1e6  # the gain of a word that a sibling has
_STRAY = -INSIDE - 0.01  # the gain of a comma or a stop, for an element that has none
# If nothing attends to an element, this tips it towards its neighbours' translation.
_NEARBY = 0.001
_PUNCTUATION = frozenset(",.;:!?，。、；：！？")
_QUOTES = "\"'“”„«»‘’‚「」『』"
_OPENING = ("(（", "[", _QUOTES, "¿", "¡")
_CLOSING = (")）", "]", _QUOTES)
_TELLING_LETTERS = 4  # a shorter word, such as "No", may be in both languages by chance
_OWN_LINK = 0.5  # the strength of a link that keeps a small word at a run's end


@dataclass(frozen=True)
class RunFinder:
    """`source` is always the range of an element's words. A run counts from the target word `low`,
    as the gains do."""

    words: AlignedWords
    languages: tuple[str, str]

    def gains(self, source: range, target: range) -> Floats:
        """What each of these target words would add to the element's run."""
        shares = self.words.shares[target.start : target.stop]
        own = shares[:, source.start : source.stop].sum(axis=1)
        near = shares[:, max(source.start - 1, 0) : source.stop + 1].sum(axis=1)
        return np.asarray(own + _NEARBY * near - INSIDE)

    def ordinal_ending(self, source: range, low: int, free: list[bool]) -> range:
        """The letters that follow the ordinal's number in the translation. The run is empty if
        there are none to raise, as in "primeiro", "1." and "1º"."""
        spans, strings = self.words.target, self.words.target_strings
        number = self.words.source_strings[source.start - 1]
        for at in range(max(low, 1), low + len(free)):
            ending = strings[at]
            is_ending = strings[at - 1] == number and spans[at - 1][1] == spans[at][0]
            can_rise = ending.isalpha() and ending not in "ºª" and not is_unspaced(ending[0])
            if free[at - low] and is_ending and can_rise:
                return range(at - low, at - low + 1)
        return range(0)

    def run_of(self, source: range, gains: list[float], low: int) -> range:
        """The run is empty only if no word is free."""
        strings = self.words.source_strings
        given = strings[source.start : source.stop]
        written = self.words.target_strings[low : low + len(gains)]
        is_name = all(word[0].isupper() or word[0].isdigit() for word in given)
        if is_name and len(copies := _copies(given, written)) == len(_copies(given, strings)) == 1:
            own = gains[copies[0].start : copies[0].stop]
            is_telling = len("".join(given)) >= _TELLING_LETTERS or max(own) > 0
            is_cut = not self.words.joined.isdisjoint([low + copies[0].start, low + copies[0].stop])
            if is_telling and min(own) > TAKEN and not is_cut:
                return copies[0]
        if _PUNCTUATION.isdisjoint(given):
            pairs = zip(gains, written, strict=True)
            gains = [min(gain, _STRAY) if word in _PUNCTUATION else gain for gain, word in pairs]
        run = best_run(gains, TAKEN)
        if any(map(is_word, given)) and not any(is_word(written[at]) for at in run):
            return _best_word(gains, written)
        run = _without_stray_marks(run, given, written)
        run = self._without_neighbours(run, source, low)
        run = self._without_next_phrase(run, source, low)
        run = run if "-" in given else self._without_clitic(run, low)
        return _with_own_marks(run, given, written, gains)

    def opening_run(self, source: range, gains: Floats, low: int) -> range:
        """For a pair that opens in an earlier sentence. It starts with the first word."""
        run, written = range(_best_length(gains)), self.words.target_strings[low:]
        if len(run) > 1 and _is_stray(written[run[-1]], self.words.source_strings[source[-1]]):
            run = run[:-1]
        return self._without_next_phrase(run, source, low)

    def closing_run(self, source: range, gains: Floats, low: int) -> range:
        """For a pair that closes in a later sentence. It ends with the last word."""
        run = range(len(gains) - _best_length(gains[::-1]), len(gains))
        written, given = self.words.target_strings[low:], self.words.source_strings[source[0]]
        return run[1:] if len(run) > 1 and _is_stray(written[run[0]], given) else run

    def _without_neighbours(self, run: range, source: range, low: int) -> range:
        """Leave out an end that is the best translation of a word outside the element, and of none
        inside it. A noun that has changed places with its adjective attends to both."""
        strengths, strings = self.words.strengths, self.words.source_strings
        for edge, rest in ((0, slice(1, None)), (-1, slice(-1))):
            if len(run) < 2 or (column := int(strengths[low + run[edge]].argmax())) in source:
                continue
            best, row = strengths.argmax(axis=0), low + run[edge]
            is_taken = best[column] == row and row not in best[source.start : source.stop]
            if is_taken and rarity(strings[column], self.languages[0]) > FUNCTION_WORD:
                run = run[rest]
        return run

    def _without_clitic(self, run: range, low: int) -> range:
        """Leave out a pronoun that a hyphen joins to the word before the run, as in Spuneți-vă."""
        spans, strings, first = self.words.target, self.words.target_strings, low + run.start
        hyphen = first if strings[first : first + 1] == ["-"] else first - 1
        if not (hyphen > 0 and hyphen + 2 < low + run.stop and strings[hyphen] == "-"):
            return run
        before, own, clitic, following = spans[hyphen - 1 : hyphen + 3]
        is_joined = before[1] == own[0] and own[1] == clitic[0] and clitic[1] < following[0]
        is_small = rarity(strings[hyphen + 1], self.languages[1]) <= FUNCTION_WORD
        return range(hyphen + 2 - low, run.stop) if is_joined and is_small else run

    def _without_next_phrase(self, run: range, source: range, low: int) -> range:
        """Leave out the articles and prepositions that start the phrase after the element. Since
        they translate nothing, they attend to the last word that the model has finished."""
        words, (source_language, language) = self.words, self.languages
        last = words.source_strings[source.stop - 1]
        while len(run) > 1 and (at := low + run.stop - 1) + 1 < len(words.target):
            word, following = words.target_strings[at : at + 2]
            is_elided = word[0].isalpha() and word[-1] in "'’"
            is_small = word.islower() and rarity(word, language) <= FUNCTION_WORD
            if not (is_word(following) and (is_elided or is_small)) or at in words.joined:
                break
            link = float(words.strengths[at, source.start : source.stop].max())
            is_own = link >= _OWN_LINK or rarity(last, source_language) <= FUNCTION_WORD
            if (is_own and not is_elided) or not is_word(words.target_strings[at - 1]):
                break
            run = run[:-1]
        return run


def _best_word(gains: list[float], written: list[str]) -> range:
    free = [at for at, word in enumerate(written) if is_word(word) and gains[at] > TAKEN]
    best = max(free, key=gains.__getitem__, default=None)
    return range(0) if best is None else range(best, best + 1)


def _best_length(gains: Floats) -> int:
    """The length of the best run from the first word on, which is 0 only if that is taken."""
    return int(np.cumsum(gains).argmax()) + 1 if len(gains) and gains[0] > TAKEN else 0


def _without_stray_marks(run: range, given: list[str], written: list[str]) -> range:
    for edge, rest in ((0, slice(1, None)), (-1, slice(-1))):
        if len(run) > 1 and _is_stray(written[run[edge]], given[edge]):
            run = run[rest]
    return run


def _is_stray(written: str, given: str) -> bool:
    """A mark that translates nothing, such as a new comma, attends to its neighbour's source."""
    return written in _PUNCTUATION and given[0].isalnum()


def _with_own_marks(run: range, given: list[str], written: list[str], gains: list[float]) -> range:
    """An element that starts or ends with a bracket or a quotation mark takes in its like."""
    if not run or (is_word(given[0]) and is_word(given[-1])):
        return run
    start, stop = run.start, run.stop
    if start and gains[start - 1] > TAKEN:
        start -= _is_missed(_OPENING, given[0], written[start], written[start - 1])
    if stop < len(written) and gains[stop] > TAKEN:
        stop += _is_missed(_CLOSING, given[-1], written[stop - 1], written[stop])
    return range(start, stop)


def _is_missed(families: tuple[str, ...], given: str, inside: str, outside: str) -> bool:
    return any(given in each and outside in each and inside not in each for each in families)


def _copies(words: list[str], sentence: list[str]) -> list[range]:
    size = len(words)
    starts = (at for at, word in enumerate(sentence) if word == words[0])
    return [range(at, at + size) for at in starts if sentence[at : at + size] == words]
