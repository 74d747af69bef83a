import pytest

from tests.support.word_by_word import WordByWord, mirrored


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Click [X6X]here[X21X] to go", "go to [X6X]here[X21X] Click"),
        ("read {0}the terms{1} and {2}this{3}.", "{2}this{3} and {0}terms the{1} read."),
        ("%1$sLog in%2$s first", "first %1$sin Log%2$s"),
        ("from {0} to {1}", "{1} to {0} from"),
    ],
)
def test_placeholders_that_hug_words_stay_around_them(text, wanted):
    assert WordByWord(mirrored).text(text, "a.txt") == wanted


def test_a_size_before_its_unit_is_no_tag():
    model = WordByWord()
    model.text("{0}px of page{1}", "a.txt")
    assert model.shown == ["X1 px of page X2"]
