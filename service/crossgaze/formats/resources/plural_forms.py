"""Choose what a model is shown for each plural form of the target language.

Each form gets the source's singular or plural, with a number that calls for that form.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

from crossgaze.formats.arguments import Message
from crossgaze.text.language.plurals import USUAL_COUNT, Plurals, spelt_count
from crossgaze.text.spans import Span

_COUNTING_NAME = re.compile(r"(?i)count|num|total|amount|\bn\b")


class Form(NamedTuple):
    text: str
    number: tuple[int, float] | None = None  # where the number stands, and what it is shown as


def forms_of(singular: str, plural: str, flags: Collection[str], plurals: Plurals) -> list[Form]:
    one, many = Message(singular, flags), Message(plural, flags)
    count = _count(one, many)
    spelt = many.core[slice(*count)] if count else ""

    def plural_form(number: float) -> Form:
        return Form(plural, count and (count[0], number))

    forms = [plural_form(plurals.samples.get(at, USUAL_COUNT)) for at in range(plurals.count)]
    if plurals.samples[plurals.form_of_one] != 1:
        return forms
    # "One file" will not do for a form that also serves 0 or 21.
    may_omit = plurals.one_alone and one.can_replace(many, may_omit=True)
    if count and spelt not in singular and not may_omit:
        singular = _with_count(singular, many.core[: count[0]], spelt)
        one = Message(singular, flags)
    fits = one.can_replace(many, may_omit=plurals.one_alone)
    if fits and (plurals.one_alone or spelt in singular):
        earlier = many.core.count(spelt, 0, count[0]) if count else 0
        places = [each.span[0] for each in one.placeholders if one.core[slice(*each.span)] == spelt]
        at = places[min(earlier, len(places) - 1)] if places else None
        forms[plurals.form_of_one] = Form(singular, None if at is None else (at, 1))
    return forms


def _count(one: Message, many: Message) -> Span | None:
    """The placeholder that selects the form: as a rule, the last before the words differ."""
    text, pairs = many.core, enumerate(zip(one.core, many.core, strict=False))
    differs = next((at for at, (a, b) in pairs if a != b), min(len(one.core), len(text)))
    found = many.placeholders
    numbers = [
        span for span, is_number in found if is_number or _COUNTING_NAME.search(text[slice(*span)])
    ]
    counting, before = set(numbers), [span for span, _ in found if span[0] <= differs]
    is_beside = bool(before) and len(text[before[-1][1] : differs].split()) <= 1
    if is_beside and (before[-1] in counting or counting.isdisjoint(before)):
        return before[-1]
    return next(iter([each for each in reversed(before) if each in counting] + numbers), None) or (
        found[0].span if len(found) == 1 and text[slice(*found[0].span)] not in one.core else None
    )


def _with_count(singular: str, opening: str, count: str) -> str:
    """With the count in the place of "one" or "a", if the plural has it after the same words."""
    one = spelt_count(singular, opening)
    return singular[: one[0]] + count + singular[one[1] :] if one else singular
