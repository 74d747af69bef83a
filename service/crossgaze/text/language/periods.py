"""Whether a period ends a sentence, or an abbreviation, an initial or an ordinal.

Where the word before it leaves that open, the word after it decides. The commoner that one is, the
less likely it is a name, and so the more likely it owes its capital to a new sentence.
"""

from functools import lru_cache
from typing import NamedTuple

import regex
import sentencex

from crossgaze.text.language import cldr
from crossgaze.text.language.by_language import BORROWED, listed_languages, rules_for
from crossgaze.text.language.frequencies import COMMON, FUNCTION_WORD, VERY_COMMON, rarity

UNDETERMINED = "und"  # a language that is not known yet

_LISTED_OPENERS = 0  # a rarity that no word has
_OPENING_PHRASE = 30  # characters, as in "On 3 October 1990"
_SMALL_ORDINAL = 10

_LAST_WORDS = regex.compile(r"(?r)(?:(?P<previous>[\w.]*+)\s)?(?P<word>[\w.'’]*+)")
_ELIDED = regex.compile(r"^\p{L}{1,5}['’](?=\p{L}{2}|\p{Lu})")  # l'art. and dell'on.
_SUFFIX = regex.compile(r"""(?r)\w[-:"״][\p{Ll}\p{Hebrew}]++""")  # NATO-u and EU:n
_OPENS_BRACKET = regex.compile(r"(?r)\(\p{Ll}{1,5}")  # (jap. and (fig.
_DOTTED = regex.compile(r"(?:(?:\p{L}\p{M}*){1,2}\.)+(?:\p{L}\p{M}*){1,2}")
_ROMAN = regex.compile(r"(?:XL|L?X{0,3})(?:IX|IV|V?I{0,3})")
_ORDINAL = regex.compile(r"(?:\d\d?\.)?(\d{1,3})")
_CARDINAL = regex.compile(r"(?r)(?:\d[,:/]|\d\s(?=\d{3})|[%$€£§+−]\s?)\d+")  # 2,5 and 3:0
_NAME_GOES_ON = regex.compile(r"[\s-]\p{Lu}")
_NAME_PARTICLE = regex.compile("D[aeiu]|De[ln]|Della|Dos|V[ao]n|L[aeo]|[AE]l")
# A Thai abbreviation is a few consonants, and may touch the word before it.
_THAI_ABBREVIATION = regex.compile(r"(?r)(?:[ก-ฮ]{2}|(?<!\p{Thai})\p{Thai}{1,4})")


class NextWord(NamedTuple):
    text: str
    beyond: str  # the two characters after it

    @property
    def is_initial(self) -> bool:
        return len(self.text) == 1 and self.beyond.startswith(".")

    @property
    def starts_name(self) -> bool:
        return bool(_NAME_GOES_ON.match(self.beyond))


class Periods:
    """One language's rules for whether a period ends a sentence.

    In every method, `before` is the text that leads up to the period.
    """

    def __init__(self, language: str) -> None:
        self._language, self._rules = language, rules_for(language)
        self._dotted_ordinals = self._rules.dotted_ordinals or cldr.dots_its_days(language)
        own = self._rules.stops
        possible = [BORROWED, own]
        if language == UNDETERMINED:
            possible += (rules_for(each).stops for each in listed_languages())
            self._dotted_ordinals = True
        months = map(regex.escape, cldr.short_months(language))
        self._never_last = _any_case(
            *(each.never_last for each in possible),
            *(f"(?-i:{each.titles})" for each in possible if each.titles),
        )
        self._before_number = _any_case(BORROWED.before_number, own.before_number, *months)
        self._seldom_last = _any_case(BORROWED.seldom_last, own.seldom_last)
        self._often_last = _any_case(BORROWED.often_last, own.often_last)
        self._lettered = _any_case(BORROWED.lettered, own.lettered)
        self._opener = regex.compile(own.openers)

    def is_opener(self, word: str) -> bool:
        """Whether the word is listed as one that starts sentences, whatever its case here."""
        return bool(self._opener.fullmatch(word[:1].upper() + word[1:]))

    def follows_whole_word(self, before: str) -> bool:
        """Whether the last word is too ordinary to be an abbreviation."""
        word = before.rpartition(" ")[2]
        return len(word) > 4 and word.islower() and rarity(word, self._language) <= COMMON

    def ends(self, before: str, following: NextWord) -> bool:
        """Whether the period ends the sentence, given that `following` could start one."""
        previous, word = self._last_words(before)
        if not word or _SUFFIX.match(before):
            return True
        is_unit = previous[-1:].isdigit() and word.islower()  # whatever else it may stand for
        if (self._never_last.fullmatch(word) and not is_unit) or _OPENS_BRACKET.match(before):
            return False
        if following.text[0].isdigit() and self._before_number.fullmatch(word):
            return False
        if word[-1].isdigit():
            return self._number_ends(before, previous, word, following)
        if word.isupper() and (len(word) == 1 or _ROMAN.fullmatch(word)):
            return before[:-1].endswith("°") or self._letter_ends(previous, word, following)
        if len(word) == 1 and word.islower():  # 1990 г. is a year, and г. Москва a town
            if is_unit and len(before) > _OPENING_PHRASE and not self._rules.capitalised_nouns:
                return following.text[0].isupper()
            return self._opens(following, FUNCTION_WORD)
        return self._word_ends(word, following)

    def _last_words(self, before: str) -> tuple[str, str]:
        last = _LAST_WORDS.match(before)
        assert last  # every part of it is optional
        previous, word = last["previous"] or "", _ELIDED.sub("", last["word"].lstrip(".'’"))
        is_spaced = len(previous) == 2 and previous.islower() and previous[1] == "."
        return ("", previous + word) if is_spaced and len(word) == 1 else (previous, word)  # z. B.

    def _number_ends(self, before: str, previous: str, number: str, following: NextWord) -> bool:
        if number == before and number.replace(".", "").isdigit():  # the number of a heading
            return False
        if not self._dotted_ordinals:
            return True
        if following.text.isdigit() and following.beyond.startswith("."):  # a date: 2024. 5. 3.
            return False
        ordinal = _ORDINAL.fullmatch(number)
        if not ordinal or _CARDINAL.match(before):
            return True
        if self._rules.verb_last:
            return self._opens(following, _LISTED_OPENERS)
        is_likely = int(ordinal[1]) <= _SMALL_ORDINAL or self._is_function_word(previous)
        return self._opens(following, FUNCTION_WORD if is_likely else COMMON)

    def _letter_ends(self, previous: str, letter: str, following: NextWord) -> bool:
        """Decide after an initial, a Roman number, or a label as in "plan B"."""
        if len(letter) > 1 and not self._dotted_ordinals:
            return True
        if self._lettered.fullmatch(previous):
            return not following.is_initial
        if following.starts_name and _NAME_PARTICLE.fullmatch(following.text):
            return False
        if self._rules.verb_last:
            return self._opens(following, _LISTED_OPENERS)
        # An initial follows a name or a word such as "by", and a label follows a noun.
        may_be_label = previous.islower() and not self._is_function_word(previous)
        return self._opens(following, VERY_COMMON if may_be_label else FUNCTION_WORD)

    def _word_ends(self, word: str, following: NextWord) -> bool:
        if "\u0e00" < word[-1] < "\u0e80":
            return not _THAI_ABBREVIATION.match(word)
        if self._often_last.fullmatch(word):
            is_telling = following.text.istitle() and not self._rules.capitalised_nouns
            return is_telling or self._opens(following, COMMON)
        is_short = self._seldom_last.fullmatch(word) or _DOTTED.fullmatch(word)
        if is_short or self._is_known_to_sentencex(word):
            return self._opens(following, VERY_COMMON if word.islower() else FUNCTION_WORD)
        return True

    def _is_known_to_sentencex(self, word: str) -> bool:
        if not word[-1].isalpha() or len(sentencex.segment(self._language, f"a {word}. Go a")) > 1:
            return False
        # Its lists also hold ordinary words, and English ones for a language that it lacks.
        may_be_ordinary = word.islower() or (self._rules.capitalised_nouns and word.istitle())
        return not may_be_ordinary or rarity(word, self._language) > COMMON

    def _is_function_word(self, word: str) -> bool:
        return rarity(word, self._language) <= FUNCTION_WORD

    def _opens(self, word: NextWord, rarest: int) -> bool:
        """Whether only the start of a sentence explains the word's capital."""
        if word.is_initial:
            return False
        if self._opener.fullmatch(word.text):
            return True
        if self._rules.capitalised_nouns or word.starts_name or not word.text.istitle():
            return False
        return rarity(word.text, self._language) <= rarest


def _any_case(*patterns: str) -> regex.Pattern[str]:
    return regex.compile("|".join(filter(None, patterns)), regex.IGNORECASE)


@lru_cache(maxsize=256)
def periods_of(language: str) -> Periods:
    return Periods(language.partition("-")[0])
