"""Which form of a noun each number takes, in gettext's terms and CLDR's."""

import gettext
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from babel.messages.plurals import DEFAULT_PLURAL, PLURALS

from crossgaze.text.language.cldr import plural_rule
from crossgaze.text.spans import Span

_FORMS = re.compile(r"\s*+nplurals\s*+=\s*+([1-9])\s*+;\s*+plural\s*+=([^;]{1,400}+);?\s*+")
# Models copy a number like 37 best, and tend to spell out small ones.
USUAL_COUNT = 37
SAMPLE_COUNTS = tuple(dict.fromkeys([USUAL_COUNT, 1, 13, 23, 21, *range(2, 201), 0]))
CATEGORIES = ("zero", "one", "two", "few", "many", "other")
_FRACTION = 2.5
_ONE = re.compile(r"(?i)(?:one|an?|1|eine?|une?|un[oa])\b")


@dataclass(frozen=True)
class Plurals:
    """A gettext Plural-Forms rule, with a sample number for each of its forms."""

    header: str
    count: int
    form_of_one: int
    one_alone: bool  # whether that form serves no other number
    samples: Mapping[int, float]  # a number that selects each form, where a small one does


def parse_plurals(header: str) -> Plurals | None:
    """None for a template's placeholder, or a rule that does not work."""
    if not (match := _FORMS.fullmatch(header)):
        return None
    try:
        rule = gettext.c2py(match[2].strip())
        uses = Counter(map(rule, range(1001)))
    except (ValueError, SyntaxError, ArithmeticError):
        return None
    if not all(0 <= form < int(match[1]) for form in uses):
        return None
    samples = {rule(number): number for number in reversed(SAMPLE_COUNTS)}
    return Plurals(header, int(match[1]), rule(1), uses[rule(1)] == 1, samples)


@lru_cache(64)
def counts_by_category(language: str, *, ordinal: bool) -> dict[str, list[float]]:
    """The language's CLDR categories in their order, each with numbers to show a model for it."""
    rule, counts = plural_rule(language, ordinal=ordinal), dict[str, list[float]]()
    for category in (each for each in CATEGORIES if each in rule.tags or each == "other"):
        whole: list[float] = [each for each in SAMPLE_COUNTS if rule(each) == category]
        counts[category] = whole or [_FRACTION if rule(_FRACTION) == category else USUAL_COUNT]
    return counts


def usual_plurals(locale: str) -> Plurals:
    """For a locale as gettext names it, such as pt_BR."""
    known = PLURALS.get(locale) or PLURALS.get(re.split("[_@]", locale)[0])
    plurals = parse_plurals("nplurals={}; plural={};".format(*known or DEFAULT_PLURAL))
    assert plurals
    return plurals


def spelt_count(singular: str, opening: str) -> Span | None:
    """Where a singular has "one" or "a", after the words that its plural has before the count."""
    start = len(singular) - len(singular.lstrip())
    end = start + len(opening)
    one = _ONE.match(singular, end) if singular[start:end].lower() == opening.lower() else None
    return one.span() if one else None
