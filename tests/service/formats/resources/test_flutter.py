"""Flutter's ARB files."""

import json

import pytest

from crossgaze.text.language.cldr import plural_rule
from crossgaze.text.language.icu_choices import choices
from tests.service.formats.resources.translating import ELIDING, shown, translated
from tests.support.word_by_word import upper

DAYS = "{n, plural, =1{One day is left} other{{n} days are left}}"
AGO = "{n, plural, =1{Yesterday} other{{n} days ago}}"
NONE = "You have {n, plural, zero{no book} one{a book} =2{a pair} other{{n} books}}."
CASES = {"=0": "zero", "=1": "one", "=2": "two"}


def message(text, target, change=upper):
    return json.loads(translated(json.dumps({"a": text}), "a.arb", change, target=target))["a"]


def as_flutter_shows(text, language, number):
    """It tries the cases for 0, 1 and 2 first, and then the number's category."""
    branches = next(choices(text)).branches
    cases = {CASES.get(key, key): text[slice(*span)] for key, span in branches.items()}
    assert len(cases) == len(branches), "a case is given twice"
    keys = CASES.get(f"={number}"), plural_rule(language, ordinal=False)(number), "other"
    return next(cases[key] for key in keys if key in cases).replace("{n}", str(number))


@pytest.mark.parametrize(
    ("source", "target", "wanted"),
    [
        (DAYS, "de", {0: "0 DAYS ARE LEFT", 1: "ONE DAY IS LEFT", 21: "21 DAYS ARE LEFT"}),
        (DAYS, "fr", {0: "0 DAY IS LEFT", 1: "1 DAY IS LEFT", 2: "2 DAYS ARE LEFT"}),
        (DAYS, "ru", {1: "1 DAY IS LEFT", 5: "5 DAYS ARE LEFT", 21: "21 DAY IS LEFT"}),
        (AGO, "fr", {0: "0 DAYS AGO", 1: "YESTERDAY", 2: "2 DAYS AGO"}),
        (AGO, "ru", {1: "1 DAYS AGO", 21: "21 DAYS AGO"}),
        (AGO, "ja", {0: "0 DAYS AGO", 1: "YESTERDAY"}),
        (NONE, "fr", {0: "YOU HAVE NO BOOK.", 1: "YOU HAVE A BOOK.", 2: "YOU HAVE A PAIR."}),
        (NONE, "ar", {0: "YOU HAVE NO BOOK.", 2: "YOU HAVE A PAIR.", 3: "YOU HAVE 3 BOOKS."}),
        (NONE, "ru", {0: "YOU HAVE NO BOOK.", 2: "YOU HAVE A PAIR.", 21: "YOU HAVE 21 BOOK."}),
    ],
)
def test_each_number_gets_a_true_sentence(source, target, wanted):
    text = message(source, target)
    assert {number: as_flutter_shows(text, target, number) for number in wanted} == wanted


def test_the_model_sees_a_number_that_takes_the_form():
    assert shown(json.dumps({"a": AGO}), "a.arb", target="ru")[0] == "21 days ago"
    assert shown(json.dumps({"a": DAYS}), "a.arb", target="fr")[0] == "1 day is left"


def test_a_plural_that_flutter_would_refuse_follows_icu():
    text = message("{n, plural, =1{One day} =7{A week} other{# days}}", "ru")
    assert list(next(choices(text)).branches) == ["=1", "=7", "one", "few", "many", "other"]


def test_nothing_is_quoted_that_flutter_would_print():
    text = message("Row # of {n, plural, =1{a day} other{{n} days}}", "de", ELIDING)
    assert text == "{n, plural, =1 {Row # l’ a day} other {Row # l’ {n} days}}"
