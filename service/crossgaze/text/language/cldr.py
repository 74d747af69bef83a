"""What CLDR says of a language, through Babel. A language that it lacks has none of these."""

import re
from functools import cache, lru_cache

from babel import Locale, localedata
from babel.core import get_global
from babel.numbers import get_decimal_symbol, get_group_symbol
from babel.plural import PluralRule

_LANGUAGES_HELD = 512


def _locale(code: str) -> Locale | None:
    language = code.partition("-")[0]
    return Locale(language) if localedata.exists(language) else None


@lru_cache(_LANGUAGES_HELD)
def puts_percent_first(code: str) -> bool:
    locale = _locale(code)
    return locale is not None and locale.percent_formats[None].pattern.startswith("%")


@lru_cache(_LANGUAGES_HELD)
def dots_its_days(code: str) -> bool:
    """Whether dates are written as "3. Mai", which shows that ordinals take a period."""
    locale = _locale(code)
    return locale is not None and bool(re.search(r"d\.(?!M)", locale.date_formats["long"].pattern))


@lru_cache(_LANGUAGES_HELD)
def number_signs(code: str) -> tuple[str, str]:
    """Return the language's thousands separator and its decimal separator."""
    regional = code.replace("-", "_")
    locale = Locale.parse(regional) if localedata.exists(regional) else _locale(code) or "en"
    return get_group_symbol(locale), get_decimal_symbol(locale)


def plural_rule(code: str, *, ordinal: bool) -> PluralRule:
    locale = _locale(code) or Locale("en")
    return locale.ordinal_form if ordinal else locale.plural_form


@cache
def official_languages() -> frozenset[str]:
    """The languages that are official in the whole of some country."""
    return frozenset(
        code.partition("_")[0]
        for languages in get_global("territory_languages").values()
        for code, facts in languages.items()
        if facts.get("official_status") in ("official", "de_facto_official")
    )


def short_months(code: str) -> list[str]:
    """Return the abbreviated months that are written with a period, without it."""
    locale = _locale(code)
    names = locale.months["format"]["abbreviated"].values() if locale else ()
    return [name[:-1] for name in names if name.endswith(".")]


def scale_words(code: str) -> dict[str, int]:
    """Words such as "million" and "Mio", in lower case, with what they multiply by."""
    locale, words = _locale(code), dict[str, int]()
    for by_plural in locale.compact_decimal_formats.values() if locale else ():
        for by_size in by_plural.values():
            for size, number in by_size.items():
                pattern = number.pattern.partition(";")[0]
                word = " ".join(re.sub("[0'.\u200f]", "", pattern).lower().split())
                if word and pattern.startswith("0"):
                    words.setdefault(word, int(size) // 10 ** (pattern.count("0") - 1))
    return words


@lru_cache(_LANGUAGES_HELD)
def place_names(code: str) -> frozenset[str]:
    """The names of countries and continents."""
    locale = _locale(code)
    return frozenset(locale.territories.values() if locale else ())
