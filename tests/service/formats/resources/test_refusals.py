"""Faulty resource files, and options that do not suit them."""

import pytest

from crossgaze.errors import InvalidRequestError
from crossgaze_base.textfile import UnreadableFileError
from tests.service.formats.resources.translating import translated
from tests.support.word_by_word import WordByWord


@pytest.mark.parametrize(
    ("name", "content", "fields", "message"),
    [
        ("a.csv", "id,text\n1,go", {}, "needs the columns to translate; name some of 'id', 'text'"),
        ("a.csv", "id,text\n1,go", {"columns": ["en"]}, "has no column 'en'"),
        ("a.csv", 'id,text\n1,"go', {"columns": ["text"]}, "line 2: a quoted cell is not closed"),
        ("a.json", '{"a": "b"}', {"columns": ["a"]}, "columns: is for tables"),
        ("a.json", '{\n"a": "b"\n"c": 1}', {}, "line 3: malformed JSON: expected a comma or }"),
        ("a.json", '{"a": "\\ud83d"}', {}, "line 1: an escape stands for half of a character"),
        ("a.json", "[" * 5000, {}, "nested more than 100 levels"),
        ("a.json", " \n", {}, "is empty"),
        ("a.yml", "a: b\n c: d: e", {}, "line 2: malformed YAML"),
        ("a.yml", "a: *b", {}, "an alias has no anchor"),
        ("a.yml", "[" * 5000, {}, "nested more than 100 levels"),
        ("a.strings", '"a" = "b";\n"c" = "d"\n', {}, "line 2: expected a comment, or"),
        ("a.properties", "a=b\nc=C:\\users", {}, r"line 2: \\u needs four"),
        ("a.xml", "<resources><string>a</resources>", {}, "<string> is not closed"),
        ("a.xlf", "<a/>", {}, "root element is <a>, not <xliff>"),
        ("a.xcstrings", '{"strings": {"a": 1}}', {}, "not as Xcode writes it"),
        ("a.pdf", "x", {}, "translate the document that it was made from"),
        ("a.txt", "%PDF-1.7", {}, "cannot translate a PDF"),
        ("a.doc", "x", {}, "save it as .docx$"),
        ("a.toml", "x", {}, r"\.epub$"),
        ("a.rst", "x", {}, "or give the format"),
    ],
)
def test_a_refusal_names_the_cause(name, content, fields, message):
    with pytest.raises((InvalidRequestError, UnreadableFileError), match=message):
        translated(content, name, **fields)


def test_a_format_still_overrides_the_suffix_but_is_warned_of():
    done = WordByWord().file("go home\n", "a.csv", format="text")
    assert done.content == b"GO HOME\n"
    assert [each.code for each in done.warnings] == ["structure_mismatch"]
