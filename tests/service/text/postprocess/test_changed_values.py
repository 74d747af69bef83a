"""A wrong hour or a misspelt number is put right, and a right one is left."""

import pytest

from tests.support.word_by_word import WordByWord, saying


def written(source, said, target):
    return WordByWord(saying(said)).text(source, "a.txt", target=target)


@pytest.mark.parametrize(
    ("source", "target", "said", "wanted"),
    [
        ("at 2:30 p.m. in room 12", "de", "um 12.30 Uhr in Raum 12", "um 14.30 Uhr in Raum 12"),
        ("until 11:30 pm", "de", "bis 11.30 Uhr", "bis 23.30 Uhr"),
        ("at 8:15 PM", "fr", "à 18 h 15", "à 20 h 15"),
        ("Eighty-four came", "de", "Vierundvierzig kamen", "Vierundachtzig kamen"),
        ("saw eighty-six of 40", "de", "sah 26 von 40", "sah 86 von 40"),
        ("saw seventy-one", "fr", "vu soixante et un", "vu soixante et onze"),
        ("saw ninety-three", "fr", "vu quatre-vingt-dix-trois", "vu quatre-vingt-treize"),
    ],
)
def test_a_changed_value_is_put_right(source, target, said, wanted):
    assert written(source, said, target) == wanted


@pytest.mark.parametrize(
    ("source", "target", "said"),
    [
        ("at 8:30 pm", "de", "um 8.30 Uhr abends"),
        ("at 8:30 am", "de", "um 8.30 Uhr"),
        ("from 9:30 am to 5:30 pm", "de", "von 9.30 Uhr bis 17.30"),
        ("saw thirty-six of forty", "de", "sah sechsunddreissig von vierzig"),
        ("saw twenty-one houses", "fr", "vu vingt et une maisons"),
        ("saw seventy-eight", "fr", "vu soixante-dix-huit"),
        ("in nineteen eighty-four", "de", "im Jahr 84"),
        ("at six thirty-five", "fr", "à sept heures moins vingt-cinq"),
    ],
)
def test_a_right_value_is_left(source, target, said):
    assert written(source, said, target) == said


def test_a_link_does_not_take_the_pronoun_that_is_joined_to_a_verb():
    model = WordByWord(lambda _: [("Demandez", 0), ("-", 1), ("le", 1), (" médecin", 2)])
    page = model.text('<p>Ask <a href="/d">your doctor</a></p>', "a.html", target="fr")
    assert page == '<p>Demandez-le <a href="/d">médecin</a></p>'
