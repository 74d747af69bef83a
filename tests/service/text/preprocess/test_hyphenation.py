import pytest

from crossgaze.text.preprocess.hyphenation import dehyphenated
from crossgaze.text.spans import Mapped
from tests.support.word_by_word import WordByWord


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("the gov-\nern-\nment", "en", "the government"),
        ("a well-\nknown fact", "en", "a well-known fact"),
        ("with-\nout it", "en", "without it"),
        ("pre-\nand post-war", "en", None),
        ("anti-\nAmerican", "en", None),
        ("a dash -\nthen more", "en", None),
        ("Ein-\nund Ausgang", "de", None),
        ("das Verwal\xad\ntungsgericht", "de", "das Verwaltungsgericht"),
        ("das Verwal-\ntungsgericht", "de", "das Verwaltungsgericht"),
    ],
)
def test_a_divided_word_is_read_whole(text, language, expected):
    assert dehyphenated(Mapped.verbatim(text), language).text == (expected or text)


def test_the_translation_has_as_many_lines():
    text = "The new gov-\r\nernment has pub-\r\nlished a long report."
    result = WordByWord().text(text, "a.txt")
    assert result.count("\r\n") == 2
    assert " ".join(result.split()) == "THE NEW GOVERNMENT HAS PUBLISHED A LONG REPORT."
