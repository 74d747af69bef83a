"""Signs that a translation is wrong. Each is tuned to stay quiet on good ones."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import compress
from operator import eq
from typing import Literal, NamedTuple

import regex

from crossgaze.text.language.by_language import CUES
from crossgaze.text.language.frequencies import FUNCTION_WORD, rarity
from crossgaze.text.language.numbers import changed_number
from crossgaze.text.language.scripts import is_unspaced
from crossgaze.text.postprocess.alignment import Side, WordAlignment, best_run
from crossgaze.text.spans import Span

WarningCode = Literal[
    "truncated",
    "repetition",
    "omission",
    "untranslated",
    "number_mismatch",
    "unknown_characters",
    "glossary_miss",
    "long_sentence_split",
    "wrong_language",
    "too_long",
    "long_text_split",
    "structure_mismatch",
]

# A source word counts as dropped by how far its strongest link falls below the first figure,
# and by its length; a run of words is reported when that adds up to the second.
_COVERED = 0.4
_OMITTED = 0.65
_LEAST_ATTENTION = 0.1  # of a translation's tokens, on the source's text
_COPIED_SHARE = 0.8
_UNLINKED = 0.15
_LOST = 0.1  # a word that has become part of a compound keeps a stronger link
_DIGIT = re.compile("[0-9]")
_FEWEST_COPIED = 3  # words in lower case
_TELLING_LETTERS = 4  # shorter words are in both languages by chance
_MUCH_RARER = 100  # ten times
PARTLY_COPIED = "this part is still in the source language"
COPIED_PARTY = "this word was copied like a name, but it seems to be a party to a contract"
_SMALL_WORD = re.compile(rf"\w\w?|{CUES.articles}", re.IGNORECASE)
_PARTIES = re.compile(CUES.parties)
_FEWEST_IN_CLAUSE = 6  # words
_LONGEST_LABEL = 3  # words
_MOST_GROWTH, _FEW_CHARACTERS = 3, 10
# A character of an acronym, or of Chinese, stands for several letters.
_SHORTHAND, _SHORTHAND_LETTERS = regex.compile(r"(?<=\p{Lu})\p{Lu}|[\u2e80-\U0010ffff]"), 4


class Finding(NamedTuple):
    """A suspected fault in a translation, which becomes a warning."""

    code: WarningCode
    message: str
    span: Span  # of the source side's text


def findings(
    alignment: WordAlignment, languages: tuple[str, ...] = (), *, attends: bool
) -> Iterator[Finding]:
    """Run all checks. `languages` lets words for large numbers be compared with digits."""
    source, target = alignment.source, alignment.target
    whole = (0, len(source.text))
    if is_copied(source, target):
        yield Finding("untranslated", "the translation mostly repeats the source", whole)
    elif len(languages) == 2 and (span := copied_phrase(source, target, languages)):
        yield Finding("untranslated", PARTLY_COPIED, span)
    elif span := _copied_party(source, target):
        yield Finding("untranslated", COPIED_PARTY, span)
    if (repeats := _repeats(target.strings)) >= 3 and repeats >= 2 * _repeats(source.strings):
        yield Finding(
            "repetition", "the translation repeats itself, and the source does not", whole
        )
    elif _runs_on(source.text, target.text):
        yield Finding("repetition", "the translation runs on far beyond the source", whole)
    span = changed_number(source.text, target.text, languages)
    if span := span or (_dropped_number(alignment) if attends else None):
        yield Finding("number_mismatch", "the numbers differ between source and translation", span)
    if not target.words and source.words:
        yield Finding("omission", "the translation is empty", whole)
    elif attends and (span := _omitted(alignment) or _dropped_from_label(alignment)):
        yield Finding("omission", "nothing in the translation attends to this part", span)
    elif attends and _is_invented(alignment):
        yield Finding("omission", "the translation hardly attends to its source", whole)


def is_copied(source: Side, target: Side) -> bool:
    words = [word for word in source.strings if word[0].isalpha() and word[-1].isalpha()]
    # A few capitalised words may well be a name, which should be copied.
    if len(words) < 4 and sum(not word[0].isupper() for word in words) < 2:
        return False
    uncopied, copied = list(map(str.casefold, target.strings)), 0
    for word in map(str.casefold, words):
        if word in uncopied:
            uncopied.remove(word)
            copied += 1
    written_words = len([word for word in target.strings if word[0].isalpha()])
    return copied >= _COPIED_SHARE * min(len(words), max(4, written_words))


def copied_phrase(source: Side, target: Side, languages: tuple[str, ...]) -> Span | None:
    """A run of ordinary words that the translation has left in the source's language.

    It has a small word that the target language does not use. That sets it apart from a command, a
    borrowed term and a title in a third language.
    """
    shared = {word for word in set(source.strings).intersection(target.strings) if word.islower()}
    if len(shared) < _FEWEST_COPIED or max(map(len, shared)) < _TELLING_LETTERS:
        return None
    matcher = SequenceMatcher(None, source.strings, target.strings, autojunk=False)
    for first, _, size in matcher.get_matching_blocks():
        words = [word for word in source.strings[first : first + size] if word in shared]
        rarities = [[rarity(word, each) for each in languages] for word in words]
        small = [each for each in rarities if each[0] <= FUNCTION_WORD]
        is_prose = _FEWEST_COPIED <= len(words) > len(small)
        if is_prose and any(there > here + _MUCH_RARER for here, there in small):
            own = [at for at in range(first, first + size) if source.strings[at][0].isalpha()]
            return source.words[own[0]][0], source.words[own[-1]][1]
    return None


def _copied_party(source: Side, target: Side) -> Span | None:
    """A party to a contract, such as "Landlord", that the model has taken for a name."""
    words = source.strings
    if len(words) < _FEWEST_IN_CLAUSE or not _PARTIES.search(target.text):
        return None
    for at, word in enumerate(words):
        if _PARTIES.fullmatch(word) and word in target.strings:
            # Beside another capital, it may well be part of a name.
            beside = words[max(at - 1, 1) : at] + words[at + 1 : at + 2]
            if not any(each[0].isupper() for each in beside):
                return source.words[at]
    return None


def _dropped_from_label(alignment: WordAlignment) -> Span | None:
    """In a text of two or three words, a single lost word is a large part of the meaning."""
    source, target = alignment.source, alignment.target
    if not len(target.words) < len(source.words) <= _LONGEST_LABEL:
        return None
    if len(source.words) - len(target.words) == 1 and _SMALL_WORD.fullmatch(source.strings[0]):
        return None  # it is shorter only by its small first word
    strongest = alignment.strengths.max(axis=0, initial=0)
    for word, span, strength in zip(source.strings, source.words, strongest, strict=True):
        if strength < _LOST and word.isalpha() and len(word) >= _TELLING_LETTERS:
            return span
    return None


def _runs_on(source: str, target: str) -> bool:
    if len(target) <= _MOST_GROWTH * len(source) + _FEW_CHARACTERS:
        return False
    return len(target) > _MOST_GROWTH * length_in_letters(source) + _FEW_CHARACTERS


def length_in_letters(text: str) -> int:
    return len(text) + _SHORTHAND_LETTERS * len(_SHORTHAND.findall(text))


def doubled_words(alignment: WordAlignment) -> int:
    """How many more words stand twice in a row than in the source. Some languages do that rightly,
    so it is cause for a second look, and not for a warning."""
    if not (own := _doubled(alignment.target.strings)):
        return 0
    return max(0, own - _doubled(alignment.source.strings))


def _doubled(words: list[str]) -> int:
    folded = list(map(str.casefold, words))
    return sum(map(str.isalpha, compress(folded, map(eq, folded, folded[1:]))))


def _repeats(words: list[str]) -> int:
    """The most times that any phrase stands in a row; a long phrase twice counts as three."""
    words = [word.casefold() for word in words if word[0].isalpha()]
    most = 1
    if len(set(words)) + 2 > len(words):
        return most
    for size in range(1, min(12, len(words) // 2) + 1):
        run = 0
        for earlier, later in zip(words, words[size:], strict=False):
            run = run + 1 if earlier == later else 0
            if run >= size:
                most = max(most, run // size + 1 + (size >= 4))
    return most


def _dropped_number(alignment: WordAlignment) -> Span | None:
    """A small number may rightly be spelt out, but then some word is linked to it."""
    source, target = alignment.source, alignment.target
    for at, word in enumerate(source.strings if _DIGIT.search(source.text) else ()):
        is_absent = word[0].isdigit() and word[0] not in target.text
        if is_absent and alignment.strengths[:, at].max(initial=0) < _UNLINKED:
            return source.words[at]
    return None


def _omitted(alignment: WordAlignment) -> Span | None:
    source = alignment.source
    strongest = alignment.strengths.max(axis=0, initial=0).tolist()
    if min(strongest, default=_COVERED) >= _COVERED:
        return None
    words = zip(source.strings, strongest, strict=True)
    run = best_run(((_COVERED - strength) * _weight(word) for word, strength in words), _OMITTED)
    return (source.words[run[0]][0], source.words[run[-1]][1]) if run else None


def _is_invented(alignment: WordAlignment) -> bool:
    """A model that recites a phrase from its training looks at the end mark or at its task, and
    not at the text. Links are shares of what is left, so they can still look strong."""
    source, target = alignment.source, alignment.target
    on_text = float(alignment.attention.sum())
    return on_text < _LEAST_ATTENTION * len(target.tokens) and source.text != target.text


def _weight(word: str) -> float:
    """How much a word counts if it is dropped. Short words and punctuation often rightly are."""
    if not word[0].isalnum():
        return 0.2
    return min(len(word) * (3 if is_unspaced(word[0]) else 1), 6) / 5
