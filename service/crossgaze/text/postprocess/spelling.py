"""Put right what a model wrote around the letters that its vocabulary lacks.

One that never writes <unk> uses the nearest letter that it has: índia for Índia, Angela for Ângela
and 1o for 1º.
"""

import re
from collections.abc import Iterator

import regex

from crossgaze.text.language.by_language import rules_for
from crossgaze.text.language.cldr import place_names
from crossgaze.text.language.frequencies import FAMILIAR, is_listed, rarity
from crossgaze.text.postprocess.alignment import WordAlignment
from crossgaze.text.preprocess.rare_letters import without_accents
from crossgaze.text.preprocess.vocabulary import Vocabulary
from crossgaze.text.spans import Edit

_ORDINAL = re.compile(
    r"\b(?:[0-9]++\.?(?P<sign>[oa])s?\b|n\.(?P<number>o)s?(?= ?[0-9]))", re.IGNORECASE
)
_BARE_NUMBER_SIGN = re.compile(r"\b[Nn](o) ([0-9]++)")
_SIGNS = {"o": "º", "a": "ª"}
_SHORTEST_NAME = 4  # letters
_DIGIT = re.compile("[0-9]")
_ACCENTED_INITIAL = re.compile(r"[\xdf-\u024f](?<!\w.)")
_ACCENTED_CAPITAL = regex.compile(r"[\p{Lu}--A-Z]", regex.VERSION1)


class Respeller:
    """Repairs the initials and ordinal signs that one model cannot write, for one language pair."""

    def __init__(self, vocabularies: tuple[Vocabulary, Vocabulary], languages: tuple[str, str]):
        self._source, self._target = vocabularies
        self._source_language = languages[0]
        self._rules = rules_for(languages[1])

    def edits(self, alignment: WordAlignment) -> list[Edit]:
        source, text = alignment.source.text, alignment.target.text
        edits: list[Edit] = []
        if self._rules.ordinal_signs and _DIGIT.search(text):
            edits += _ordinals(source, text)
        if not source.isascii():
            edits += self._names(alignment)
        initials = map(self._rules.capital, _ACCENTED_INITIAL.findall(text))
        if not all(map(self._target.can_spell, initials)):
            edits += self._capitals(alignment)
        return edits

    def _names(self, alignment: WordAlignment) -> Iterator[Edit]:
        """A name keeps its accented initial, even one that the model could not read."""
        source, target = alignment.source, alignment.target
        for name in source.strings if _ACCENTED_CAPITAL.search(source.text) else ():
            if name[0].isascii() or not self._is_name(name):
                continue
            if self._source.can_spell(name[0]):
                yield from self._respelt_name(name, alignment)
                continue
            for span, word in zip(target.words, target.strings, strict=True):
                if name[1:] in (word.lower(), word[1:].lower()) and word[0] != name[0]:
                    yield Edit(*span, name.upper() if word.isupper() else name)

    def _respelt_name(self, name: str, alignment: WordAlignment) -> Iterator[Edit]:
        """A model drops the accent of a first name, as in Erica for Érica, or writes Erich."""
        bare, target = without_accents(name), alignment.target
        if name in target.strings or not is_listed(bare, "en") or bare in place_names("en"):
            return
        for span, word in zip(target.words, target.strings, strict=True):
            if word.istitle() and word[:-1] == bare[:-1] and word not in alignment.source.strings:
                yield Edit(*span, name)

    def _is_name(self, word: str) -> bool:
        """Whether a word is a name with no translation of its own, unlike Índia and Ópera."""
        return (
            len(word) >= _SHORTEST_NAME
            and word.istitle()
            and not self._source.has_word(word.lower())
            and rarity(word, self._source_language) > FAMILIAR
        )

    def _capitals(self, alignment: WordAlignment) -> Iterator[Edit]:
        """Capitalise each word that the source shows to be a name, or a part of one."""
        source, target = alignment.source, alignment.target
        for at, word in enumerate(target.strings):
            if word < "\x80" or not word.islower() or not source.words:
                continue
            if self._target.can_spell(capital := self._rules.capital(word[0])):
                continue
            column = int(alignment.attention[at].argmax())
            given = source.strings[column]
            if not given.istitle():
                continue
            is_same = without_accents(word) == without_accents(given.lower())
            is_name = is_same and (column > 0 or not self._source.has_word(given.lower()))
            follows_name = at > 1 and target.strings[at - 1].istitle() and len(word) > 2
            if is_name or follows_name:
                start = target.words[at][0]
                yield Edit(start, start + 1, capital)


def _ordinals(source: str, text: str) -> Iterator[Edit]:
    for found in _ORDINAL.finditer(text):
        group = "sign" if found["sign"] else "number"
        digits, letter = text[found.start() : found.start(group)], found[group]
        # As in figure 2a, or figure 2(a).
        is_label = re.search(rf"\b{re.escape(digits)}(?: ?\()?{letter}s?\b", source, re.IGNORECASE)
        if not is_label and (found[group].islower() or text.isupper()):
            yield Edit(*found.span(group), _SIGNS[found[group].lower()])
    for found in _BARE_NUMBER_SIGN.finditer(text):
        if re.search(rf"\b[Nn](?:[or]\.|\.?[º°]) ?{found[2]}\b", source):
            yield Edit(*found.span(1), "º")
