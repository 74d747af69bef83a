import json

import pytest

from tests.support.word_by_word import WordByWord, mirrored, saying

PAIRS = r"""
*@* _@_ __@__ ***@*** ==@== '''@''' [[Help:Start|@]] <https://a.org/b|@>
[@|https://a.org/b] https://a.org/b[@] xref:b.adoc[@] \emph{@} \href{https://a.org}{@}
""".split()  # noqa: SIM905
SPACED_PAIRS = ["[https://a.org/b @]", "^[@](inflect: true)"]


@pytest.mark.parametrize(
    ("pair", "name"),
    [(pair, name) for pair in [*PAIRS, *SPACED_PAIRS] for name in ("a.txt", "a.json")]
    # In an app's string, bars part plural forms, and an image is read as Markdown's.
    + [("||@||", "a.txt"), ("![@](a.png)", "a.txt")],
)
def test_a_pair_moves_with_its_words_and_keeps_its_spelling(pair, name):
    source = f"one two {pair.replace('@', 'red house')} five"
    expected = f"five {pair.replace('@', 'house red')} two one"
    if name == "a.json":
        source, expected = (json.dumps({"text": each}) for each in (source, expected))
    assert WordByWord(mirrored).text(source, name) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Use *args and **kwargs", "USE *ARGS AND **KWARGS"),
        ("Hello __name__ at _MENU_", "HELLO __name__ AT _MENU_"),
        ("&aYou have &e%coins% &acoins", "&aYOU HAVE &e%coins% &aCOINS"),
        ("&#ff0000Red and &l&nbold", "&#ff0000RED AND &l&nBOLD"),
        ("§aWelcome to §6our server", "§aWELCOME TO §6OUR SERVER"),
        ("~r~Stop~s~ the car", "~r~STOP~s~ THE CAR"),
        ("See §5a and x^2ab", "SEE §5A AND X^2AB"),
        ("Run:\n```sh\nmake the\nfile\n```\nthen go", "RUN:\n```sh\nmake the\nfile\n```\nTHEN GO"),
        ("```\rmake\r\rit\r```\rgo", "```\rmake\r\rit\r```\rGO"),
        ("```\nno end", "```\nNO END"),
    ],
)
def test_codes_are_told_from_words(source, expected):
    assert WordByWord().text(source, "a.txt") == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<a href='/a' title='The house'>Go on</a>", "<a href='/a' title='THE HOUSE'>GO ON</a>"),
        ('See <img src="a" alt="the door"> now', 'SEE <img src="a" alt="THE DOOR"> NOW'),
        ('<p title="Go to {place}">Yes</p>', '<p title="GO TO {place}">YES</p>'),
        ("Get {0:plural:one file|{} files} now", "GET {0:plural:ONE FILE|{} FILES} NOW"),
        ("Get {0:choose(m|f):his|her} car", "GET {0:choose(m|f):HIS|HER} CAR"),
        ("Get $1 {{PLURAL:$1|0=no file|files}}", "GET $1 {{PLURAL:$1|0=NO FILE|FILES}}"),
        ("{{GENDER:$1|He|She}} came home", "{{GENDER:$1|HE|SHE}} CAME HOME"),
    ],
)
def test_words_within_a_string_s_codes_are_translated(source, expected):
    result = WordByWord().text(json.dumps({"text": source}), "a.json")
    assert json.loads(result) == {"text": expected}


def test_an_attribute_s_translation_cannot_end_its_quotes():
    result = WordByWord(saying("L'eau")).text(
        """{"text": "<b title='Water'>Water</b>"}""", "a.json"
    )
    assert result == """{"text": "<b title='L’eau'>L'eau</b>"}"""


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r"It\'s water", r"C\'est l\'eau"),
        (r"It\'s the water's", "C'est l'eau"),
        ("It's water", "C'est l'eau"),
    ],
)
def test_a_text_that_escapes_its_apostrophes_gets_them_escaped(source, expected):
    assert WordByWord(saying("C'est l'eau")).text(source, "a.txt") == expected
