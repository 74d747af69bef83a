"""A file comes back byte for byte from a model that copies it, and is refused if it is cut off."""

import pytest

from crossgaze_base.textfile import UnreadableFileError
from tests.service.formats.tagged_strings import EVENT, RESX, in_stringsdict
from tests.support.word_by_word import WordByWord, same

FILES = {
    "a.resx": RESX.format,
    "a.stringsdict": lambda text: in_stringsdict(text).decode(),
    "a.ftl": "a = {}\n".format,
    "a.ass": lambda text: f"{EVENT}{text}\n",
    "a.txt": str,
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "text",
    [
        "The list has 3,474 rows, and isn’t “short”.",
        "3,474 rows",
        "Load 1,000 rows…",
        "It has 3,474 rows, and I am VERY SURE of it.",
        "THE LIST HAS 3,474 ROWS.",
    ],
)
def test_a_copied_sentence_keeps_its_numbers_and_marks(name, text):
    written = WordByWord(same).text(FILES[name](text), name)
    assert text in written and "3.474" not in written and "1.000" not in written
    assert name == "a.stringsdict" or written == FILES[name](text)  # a plural gains `one`


@pytest.mark.parametrize(
    ("amount", "german"), [("1,250 km/h", "1.250 km/h"), ("3,474 Downloads", "3.474 Downloads")]
)
def test_a_copied_amount_is_written_as_the_target_does(amount, german):
    assert WordByWord(same).text(f"a = {amount}\n", "a.ftl") == f"a = {german}\n"


@pytest.mark.parametrize("end", ["<data na", '<data name="a', "<value>Tom &am", "</val"])
def test_xml_that_is_cut_within_a_tag_ends_too_early(end):
    with pytest.raises(UnreadableFileError, match="ends too early"):
        WordByWord().file(f"<root>{end}", "a.resx")


@pytest.mark.parametrize("content", [b"\xef\xbb\xbf", b" \r\n", "\n".encode("utf-16")])
def test_a_blank_qt_file_is_not_called_typescript(content):
    with pytest.raises(UnreadableFileError, match="is empty"):
        WordByWord().file(content, "a.ts")
