"""Words with a letter that the model's vocabulary has no piece for.

A foreign name is best set aside and copied. A word of the text's own language must be translated,
and the model met it in training with the same letter missing.
"""

import re
import unicodedata

import regex

from crossgaze.text.language.frequencies import (
    FUNCTION_WORD,
    has_list,
    is_listed,
    letters_of,
    rarity,
)
from crossgaze.text.language.scripts import is_in_script, script_of
from crossgaze.text.preprocess.vocabulary import Vocabulary
from crossgaze.text.spans import Edit, Mapped

_WORD = regex.compile(r"\p{L}+")
# Many keyboards have the ordinal sign and no degree sign, and tokenizers read it as an o.
_DEGREES = re.compile(r"(?:(?<=\d)|(?<=\d ))º(?= ?[CF]\b)")


def is_readable(word: str, missing: set[str], vocabulary: Vocabulary, language: str) -> bool:
    """Whether the model should be shown a word that holds some of the `missing` characters."""
    rare = missing.intersection(word)
    if any(unicodedata.category(each)[0] not in "LM" for each in rare):
        return False
    small = "".join(rare).lower()
    is_own = letters_of(language).issuperset(small)
    if all(map(vocabulary.can_spell, rare)):  # byte by byte
        may_be_name = word[0].isupper() and not (is_own or word.isupper())
        return not may_be_name and all(is_in_script(each, script_of(language)) for each in rare)
    if not vocabulary.unspellable(small):  # only the capitals are missing
        is_word = len(word) > 1 or rarity(word, language) <= FUNCTION_WORD
        return (is_own and is_word) or not has_list(language)
    return _bare_spelling(word, vocabulary, language) is not None


def respelt(content: Mapped, vocabulary: Vocabulary, language: str) -> Mapped:
    """Spell naïve as naive where the model cannot read it. Every letter keeps its position."""
    if content.text.isascii():
        return content
    if "º" in content.text and vocabulary.can_spell("°"):
        found = _DEGREES.finditer(content.text)
        content = content.edited(Edit(*each.span(), "°") for each in found)
    if not any(each.islower() for each in vocabulary.unspellable(content.text)):
        return content
    return content.edited(
        Edit(*word.span(), bare)
        for word in _WORD.finditer(content.text)
        if not all(map(vocabulary.can_spell, word[0]))
        and (bare := _bare_spelling(word[0], vocabulary, language))
    )


def without_accents(word: str) -> str:
    """The word with one plain letter for each of its characters."""
    return "".join(unicodedata.normalize("NFD", each)[0] for each in word)


def _bare_spelling(word: str, vocabulary: Vocabulary, language: str) -> str | None:
    """The word without the accents that cannot be read, if the language also writes it so.

    A capitalised word may be a name, and an accent that is native to the language has a meaning.
    """
    rare = vocabulary.unspellable(word)
    if not word.islower() or not letters_of(language).isdisjoint(rare):
        return None
    bare = "".join(without_accents(each) if each in rare else each for each in word)
    is_word = len(word) > 2 and not vocabulary.unspellable(bare) and is_listed(bare, language)
    return bare if is_word else None
