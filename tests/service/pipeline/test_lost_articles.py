"""A label that has lost its first word is translated again as a sentence."""

import pytest

from tests.support.word_by_word import WordByWord, saying


@pytest.mark.parametrize(
    ("as_sentence", "fields", "searches", "expected"),
    [
        ("Une maison rouge.", {}, ["A red house", "A red house."], "Une maison rouge"),
        ("Une villa rouge.", {}, ["A red house", "A red house."], "Maison rouge"),
        ("Belle maison rouge.", {}, ["A red house", "A red house."], "Maison rouge"),
        ("Une maison rouge.", {"beam_size": 4}, ["A red house"], "Maison rouge"),
    ],
)
def test_the_sentence_is_taken_only_if_it_adds_the_lost_word(
    as_sentence, fields, searches, expected
):
    model = WordByWord(
        lambda words: saying(as_sentence if words[-1] == "." else "Maison rouge")(words)
    )
    result = model.translator().translate("A red house", source="en", target="fr", **fields)
    assert (model.shown, result.text) == (searches, expected)
