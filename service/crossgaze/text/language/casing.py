"""Text in capitals, which models read badly. Each language changes case by its own rules."""

import unicodedata
from functools import lru_cache

import regex

from crossgaze.text.language.by_language import rules_for
from crossgaze.text.language.frequencies import by_rarity
from crossgaze.text.spans import Edit, Mapped

_CASED_RUN = regex.compile(r"[a-z]+|[^\x00-\x7f]")
_CASELESS = regex.compile(r"(?![ªº])\p{Lo}")
_WORD = regex.compile(r"\p{L}+")
_FINAL_SIGMA = regex.compile(r"(?<=\p{L})σ(?!\p{L})")
_ACUTE, _DIAERESIS = "\u0301", "\u0308"
# The accent alone shows that these are two syllables, so without it the second takes a diaeresis.
_PARTED_VOWEL = regex.compile("(?<=[άέόύ])ι|(?<=[άέό])υ")
_ACCENTED = regex.compile(r"(?!(?<!\p{L})ή(?!\p{L}))[άέήίόύώΐΰΆΈΉΊΌΎΏ]")  # ή, "or", keeps it
_RAREST = 600


def is_shouted(text: str) -> bool:
    """Whether the text is in capitals. An acronym among letters without case does not count."""
    return text.isupper() and sum(map(str.isupper, text)) > 1 and not _CASELESS.search(text)


def lower_case(text: str, language: str) -> str:
    """Spell capitals as the middle of a sentence has them, with every letter keeping its offset."""
    rules = rules_for(language)
    small = {capital: letter for letter, capital in rules.capitals.items()}
    calm = "".join(small.get(each) or each.lower()[0] for each in text)  # İ would grow
    if rules.bare_capitals:
        accented = _accented_words(language)
        calm = _WORD.sub(lambda word: accented.get(word[0], word[0]), calm)
    calm = _FINAL_SIGMA.sub("ς", calm)
    for word in rules.always_capital:
        calm = regex.sub(rf"(?<![\w.'’-]){word.lower()}(?![\w-]|\.\w)", word, calm)
    return calm


def sentence_case(content: Mapped, language: str) -> Mapped:
    """Turn capitals into sentence case, with every letter keeping its offset."""
    rules, text = rules_for(language), content.text
    calm = lower_case(text, language)
    first = next(at for at, each in enumerate(text) if each.isupper())
    end = first + (2 if text.startswith(rules.digraphs, first) else 1)
    initial = calm[first:end].upper() if rules.bare_capitals else ""
    if len(initial) != end - first:
        initial = text[first:end]
    return Mapped(text[:first] + initial + calm[end:], content.starts, content.ends)


def in_capitals(text: Mapped, start: int, language: str) -> Mapped:
    rules = rules_for(language)
    if rules.bare_capitals:
        parted = _PARTED_VOWEL.finditer(text.text, start)
        text = text.edited(Edit(*each.span(), _composed(each[0] + _DIAERESIS)) for each in parted)
        accented = _ACCENTED.finditer(text.text, start)
        text = text.edited(Edit(*each.span(), _without_accents(each[0])) for each in accented)
    own = str.maketrans(dict(rules.capitals))
    runs = _CASED_RUN.finditer(text.text, start)
    return text.edited(Edit(*run.span(), run[0].translate(own).upper()) for run in runs)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _without_accents(text: str) -> str:
    return _composed(unicodedata.normalize("NFD", text).replace(_ACUTE, ""))


@lru_cache(maxsize=4)
def _accented_words(language: str) -> dict[str, str]:
    """Map each word without its accent to the commonest word that it may stand for."""
    words: dict[str, str] = {}
    for listed, _ in by_rarity(language, _RAREST):
        word = _composed(listed)
        if not word.isascii() and len(bare := _without_accents(word)) == len(word):
            words.setdefault(bare, word)
    return words
