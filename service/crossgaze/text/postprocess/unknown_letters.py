"""Restore the letters that a model wrote as <unk> because its vocabulary lacks them."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.language.by_language import rules_for
from crossgaze.text.language.frequencies import longest_list
from crossgaze.text.language.scripts import is_written_unspaced
from crossgaze.text.preprocess.vocabulary import UNKNOWN
from crossgaze.text.spans import Edit
from crossgaze.util.lazy import cached_property
from crossgaze.util.malloc import release_freed_memory

# A word's rarity is its frequency in centibels below 1: 500 is once in 100,000 words.
_EVERYDAY = 300
_COMMON = 500
_SEEN = 650

_LONGEST_WORD = 64
_MOST_GAPS = 6
_MOST_NAMES = 64
# The most words kept for one outline. If a vocabulary lacks most letters, there are few outlines.
_MOST_ALIKE = 256
_SHORTEST_STEM = 5
_GAP = "\0"

_WORD = regex.compile(rf"(?:[\p{{L}}\p{{M}}]++|{UNKNOWN})++")
_NAME = regex.compile(rf"\b\p{{Lu}}\p{{L}}{{2,{_LONGEST_WORD}}}+\b")
_SENTENCE_START = regex.compile(r"(?<=(?:\A|[.!?…:«„“\"(])[\s\p{P}]{0,4})")
_WORD_FOLLOWS = regex.compile(r" [\w«“\"]")
_GAPS = regex.compile(f"{_GAP}+")


class _WordList(NamedTuple):
    """A language's known words, grouped by how rare they are."""

    by_rarity: list[bytes]  # one word to a line, at a tenth of the size of separate strings
    letters: frozenset[str]  # including those of foreign names
    own_letters: frozenset[str]


@lru_cache(maxsize=8)
def _word_list(language: str) -> _WordList | None:
    if is_written_unspaced(language):  # a gap there lies in no known word
        return None
    if not (by_rarity := ["\n".join(words).encode() for words in longest_list(language)]):
        return None

    def letters(rarity: int) -> frozenset[str]:
        return frozenset(filter(str.isalpha, set().union(*map(bytes.decode, by_rarity[:rarity]))))

    return _WordList(by_rarity, letters(_SEEN), letters(_COMMON))


def _outline(word: str, gaps: dict[int, str]) -> str:
    """The word with one gap for each run of the given letters, as one <unk> stands for a run."""
    return _GAPS.sub(_GAP, word.translate(gaps))


class _Index:
    """The listed words that hold one of `letters`, by their outline."""

    def __init__(self, words: _WordList, letters: frozenset[str]) -> None:
        self._gaps = dict.fromkeys(map(ord, letters), _GAP)
        self._words: dict[str, list[tuple[str, int]]] = {}
        for rarity, lines in enumerate(words.by_rarity):
            for word in lines.decode().split():
                if not letters.isdisjoint(word):
                    alike = self._words.setdefault(_outline(word, self._gaps), [])
                    if len(alike) < _MOST_ALIKE:
                        alike.append((word, rarity))

    def fillings(self, parts: list[str]) -> Iterator[tuple[tuple[str, ...], int]]:
        """What may stand between the parts of a word, and its rarity; the most frequent first."""
        for word, rarity in self._words.get(_outline(_GAP.join(parts), self._gaps), []):
            if filling := _between(parts, word):
                yield filling, rarity


@lru_cache(maxsize=8)
def _index(language: str, letters: frozenset[str]) -> _Index:
    words = _word_list(language)
    assert words
    index = _Index(words, letters)
    release_freed_memory()
    return index


def _between(parts: list[str], word: str) -> tuple[str, ...]:
    match = regex.fullmatch("(.+?)".join(map(regex.escape, parts)), word)
    return match.groups() if match else ()


class _Restorer:
    """Finds the letters for each <unk> of one translation."""

    def __init__(
        self, language: str, words: _WordList, can_spell: Callable[[str], bool], source: str
    ) -> None:
        self._language, self._rules = language, rules_for(language)
        self._words = words
        self._can_spell = lru_cache(maxsize=None)(can_spell)
        self._source = source

    @cached_property
    def _listed(self) -> _Index:
        missing = frozenset(
            letter
            for letter in self._words.letters
            if not self._can_spell(letter) or not self._can_spell(self._rules.capital(letter))
        )
        return _index(self._language, missing)

    @cached_property
    def _source_words(self) -> dict[str, str]:
        missing = (each for each in set(self._source) if not self._can_spell(each))
        gaps = dict.fromkeys(map(ord, missing), _GAP)
        return {_outline(word, gaps): word for word in _WORD.findall(self._source)}

    @cached_property
    def _source_names(self) -> str:
        return " ".join(_NAME.findall(self._source)[:_MOST_NAMES])

    def _cased(self, filling: str, leads: bool, capitals: bool, starts_sentence: bool) -> str:
        """The letters in the right case, or "" if the model could have written one of them
        itself."""
        first, rest = filling[0], filling[1:]
        is_name = first not in self._words.own_letters or self._rules.capitalised_nouns
        if capitals:
            filling = "".join(map(self._rules.capital, filling))
        elif leads and (starts_sentence or is_name or self._can_spell(first)):
            filling = self._rules.capital(first) + rest
        return "" if any(map(self._can_spell, filling)) else filling

    def _from_list(self, parts: list[str], starts_sentence: bool, rarest: int) -> list[str]:
        from wordfreq.preprocess import preprocess_text

        checkpoint()
        known = "".join(parts)
        if not parts[0] and known[:1].isupper() and not known.isupper():
            return []  # more likely a quotation mark than a letter
        capitals = known.isupper() and (len(known) > 1 or not parts[0])
        # The list's own spelling: no capitals, ss for ß, and commas for Romanian cedillas.
        folded = [preprocess_text(part, self._language) for part in parts]  # type: ignore[arg-type]
        for fillings, rarity in self._listed.fillings(folded):
            # Beside a letter or two, an <unk> is as likely to be a symbol.
            is_doubtful = len(known) < 3 and not self._words.own_letters >= set("".join(fillings))
            cased = [
                self._cased(filling, not number and not parts[0], capitals, starts_sentence)
                for number, filling in enumerate(fillings)
            ]
            if all(cased) and rarity <= rarest and not is_doubtful:
                return cased
        return []

    def _from_bare_name(self, parts: list[str]) -> list[str]:
        """Where the model gave accents to a name that the source spells without, undo that."""
        if sum(map(len, parts)) < len(parts):
            return []
        pattern = r"(\p{L}{1,2})".join(map(regex.escape, parts))
        found = {name.groups() for name in regex.finditer(rf"\b{pattern}\b", self._source_names)}
        return list(found.pop()) if len(found) == 1 else []

    def _from_stem(self, parts: list[str], starts_sentence: bool) -> list[str]:
        """A compound that the list lacks is spelt as its longest listed first part."""
        *head, tail = parts
        if self._rules.compounds:
            for length in range(len(tail) - 3, _SHORTEST_STEM - 2, -1):
                if found := self._from_list([*head, tail[:length]], starts_sentence, _SEEN):
                    return found
        return []

    def fill(self, text: str, word: regex.Match[str]) -> list[str]:
        """The letters for each <unk> of a word, or none."""
        parts = word[0].split(UNKNOWN)
        if len(parts) > _MOST_GAPS + 1 or sum(map(len, parts)) > _LONGEST_WORD:
            return []
        starts_sentence = bool(_SENTENCE_START.match(text, word.start()))
        if not any(parts):  # a symbol, unless it is a word such as the French À
            is_word = starts_sentence and _WORD_FOLLOWS.match(text, word.end())
            return self._from_list(parts, True, _EVERYDAY) if is_word else []
        name = self._source_words.get(_GAPS.sub(_GAP, _GAP.join(parts)))
        return (
            list(_between(parts, name) if name else ())
            or self._from_list(parts, starts_sentence, len(self._words.by_rarity))
            or self._from_bare_name(parts)
            or self._from_stem(parts, starts_sentence)
        )


def restore_letters(
    text: str, language: str, can_spell: Callable[[str], bool], source: str
) -> list[Edit]:
    """An edit for each <unk> that a word of `source` or of the language's word list explains."""
    language = language.partition("-")[0]
    if UNKNOWN not in text or not (words := _word_list(language)):
        return []
    restorer = _Restorer(language, words, can_spell, source)
    edits = []
    for word in _WORD.finditer(text):
        if UNKNOWN in word[0]:
            end = word.start()
            for letters in restorer.fill(text, word):
                start = text.index(UNKNOWN, end)
                end = start + len(UNKNOWN)
                edits.append(Edit(start, end, letters))
    return edits
