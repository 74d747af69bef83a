"""Stand-ins for vocabularies and scripts that are not Latin."""

from types import SimpleNamespace

import pytest

from crossgaze.text.preprocess.stand_ins import StandIn, letter_for


def spelling(characters):
    return SimpleNamespace(can_spell=lambda each: each in characters + "0123456789")


def test_the_letter_is_one_that_every_model_on_the_way_can_spell():
    assert letter_for([spelling("XZQ")]) == "X"
    assert letter_for([spelling("XZQ"), spelling("QK")]) == "Q"
    assert letter_for([spelling("XZQ"), spelling("абв")]) == ""


@pytest.mark.parametrize(
    ("shown", "translation", "found"),
    [
        ("X1", "Файл Х1 удалён", ["Х1"]),
        ("X1", "Το Χ1 λείπει", ["Χ1"]),
        ("X1", "ファイルＸ１を開く", ["Ｘ１"]),
        ("X2", "我给x2写信", ["x2"]),
        ("37", "حذف ٣٧ ملفا", ["٣٧"]),
        ("37", "३७ फ़ाइलें", ["३७"]),
        ("X2", "le prix 2 et X21", []),
        ("X1", "ИХ 1 раз", []),
        ("37", "137 und 37,5", []),
    ],
)
def test_it_is_found_however_a_script_writes_it(shown, translation, found):
    spans = StandIn(shown, (0, 0), "{name}", invented=True).written_in(translation)
    assert [translation[slice(*each)] for each in spans] == found
