"""Tell a run of letters that is no English word, such as a product's name, from a rare word.

Only English is judged. Other languages inflect and compound so freely that no list has their words.
"""

import re
from array import array
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from itertools import chain
from string import ascii_lowercase

from crossgaze.formats.resources.not_prose import vocabulary
from crossgaze.text.language.frequencies import FAMILIAR, is_listed, longest_list, rarity

_SHORT = re.compile(r"[a-z]{2,3}+|[A-Z]{3}|[b-df-hj-np-tv-xz]{4,6}+")
_LONG = re.compile(r"[a-z]{5,16}+")
_PREFIX = re.compile(r"anti|auto|de|dis|inter|mis|multi|non|over|post|pre|re|semi|sub|un|under")
_SUFFIX = re.compile(
    r"(?:ed|ing|[ai]ble|i[sz]er?|ify|ifier|ion|ity|ness|less|ment|ous|ive|ic|al|ate|ly|ator|ian"
    r"|ery|is[hmt]|ie|ier|est|[ae]nc[ey]|m[ae]n)s?\Z"
)


def is_abbreviation(piece: str) -> bool:
    """Whether it is too short, or has too few vowels, to be any but a few well-known words."""
    return bool(_SHORT.fullmatch(piece)) and not _is_short_word(piece.upper())


def is_coined(word: str) -> bool:
    """Whether it is in no list of words, and is not derived or misspelt from a word that is.

    It must be in lower case, since a label of one rare word, such as "Hachure", has a capital.
    """
    if not _LONG.fullmatch(word) or is_listed(word, "en") or _SUFFIX.search(word):
        return False
    prefix = _PREFIX.match(word)
    stems = {word, word[prefix.end() :] if prefix else word}
    stems |= {each.removesuffix(end) for each in stems for end in ("s", "es", "er", "ers")}
    if any(map(_has_been_seen, stems)) or _is_compound(word):
        return False
    return not any(is_listed(each, "en") for each in _corrections(word))


def _is_short_word(capitals: str) -> bool:
    return capitals in vocabulary.SHORT_WORDS or capitals in vocabulary.ABBREVIATED_WORDS


def _is_compound(word: str) -> bool:
    """Whether it is two words without the space between them, as "bitdepth" is."""
    halves = ((word[:at], word[at:]) for at in range(2, len(word) - 1))
    return any(all(map(_is_word, each)) for each in halves)


def _is_word(half: str) -> bool:
    """Nearly any three letters are in the list, so a short half must be a familiar word."""
    if half[3:]:
        return is_listed(half, "en")
    return rarity(half, "en") <= FAMILIAR and not is_abbreviation(half)


def _corrections(word: str) -> Iterator[str]:
    """Yield what it would be without one slip of the fingers."""
    for at in range(len(word) + 1):
        start, end = word[:at], word[at:]
        yield start + end[1:]
        yield start + end[1:2] + end[:1] + end[2:]
        for letter in ascii_lowercase:
            yield start + letter + end
            yield start + letter + end[1:]


def _has_been_seen(word: str) -> bool:
    hashes = _hashes_of_all_words()
    at = bisect_left(hashes, hash(word))
    return at < len(hashes) and hashes[at] == hash(word)


@cache
def _hashes_of_all_words() -> "array[int]":
    """The hashes take 2.5 MB, where a set of the words would take ten times as much."""
    return array("q", sorted(map(hash, chain.from_iterable(longest_list("en")))))
