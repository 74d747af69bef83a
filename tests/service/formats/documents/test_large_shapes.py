"""Shapes that are small on disk and dear in memory. Limits are lowered, to keep files small."""

import struct
import tracemalloc
import zipfile
from types import SimpleNamespace

import pytest

from crossgaze.formats import size_limit
from crossgaze.formats.epub import xhtml
from crossgaze.formats.ooxml.excel import dependencies
from crossgaze.formats.ooxml.word import fields
from crossgaze.formats.ooxml.word.filter import WordDocument
from crossgaze.formats.subtitles.cue_split import Cut, share_out
from crossgaze.formats.subtitles.styling import WEBVTT
from crossgaze.formats.xml import element_table
from crossgaze.formats.xml.elements import read_root
from crossgaze.formats.zipped import archive, limits, patches
from crossgaze.formats.zipped.archive import Archive
from crossgaze.formats.zipped.compressed_list import PackedList
from crossgaze_base.textfile import UnreadableFileError
from tests.service.formats.documents import test_epub, test_open_document
from tests.service.formats.documents.office_builder import Translated, package, part
from tests.service.formats.documents.test_archive import unzipped, zipped
from tests.service.formats.documents.test_workbook import STRINGS, workbook
from tests.support.word_by_word import WordByWord, swapping, upper

TIMES = "00:01.000 --> 00:02.000\n"


def peak(function):
    tracemalloc.start()
    try:
        return function(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def docx(body, headers=()):
    main = {"main.xml": ("", "officeDocument", part("w:document", f"<w:body>{body}</w:body>"))}
    others = {f"{at}.xml": ("main.xml", "header", part("w:hdr", x)) for at, x in enumerate(headers)}
    return package(main | others)


def paragraph(content):
    return f"<w:p><w:r>{content}</w:r></w:p>"


def refusal(content, name):
    with pytest.raises(UnreadableFileError) as caught:
        WordByWord().file(content, name)
    assert name in str(caught.value)
    return str(caught.value)


def test_an_element_takes_a_few_bytes():
    source = f"<a>{'<b/>' * 20_000}</a>"
    root, size = peak(lambda: read_root(source, "a.xml"))
    assert len(root.children) == 20_000
    assert size < 30 * 20_000


def test_many_elements_are_found_as_few_are():
    root = read_root(f"<a>{'<b><c><c/></c></b>' * 100}<d>x</d></a>", "a.xml")
    assert len(list(root.descendants("c", "d"))) == 201
    assert len(root.outermost("c")) == 100
    assert root.child("d") == root.child("d") == root.children[-1]
    assert [root.child("e"), root.child("e"), root.child("c")] == [None] * 3


def test_a_declaration_ends_with_its_element():
    root = read_root('<a xmlns="1"><b xmlns="2"/><b/><b xmlns="3"><b/></b><b/></a>', "a.xml")
    assert [each.namespace for each in root.descendants()] == list("21331")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (f'<a xmlns="{"b" * 1000}"/>', "over 1000 characters"),
        ('<a xmlns:b="c" xmlns:d="e"><a xmlns:f="g" xmlns:h="i"/></a>', "over 3 namespaces"),
    ],
    ids=["long", "many"],
)
def test_too_much_in_namespaces_is_refused(monkeypatch, source, cause):
    monkeypatch.setattr(element_table, "MOST_DECLARATIONS", 3)
    with pytest.raises(UnreadableFileError, match=cause):
        read_root(source, "a.xml")


def test_elements_are_counted_over_all_parts_before_any_is_parsed(monkeypatch):
    monkeypatch.setattr(element_table, "MOST_ELEMENTS", 100)
    unclosed = "<w:p>" * 40
    assert "over 100 elements" in refusal(docx(unclosed, [unclosed] * 2), "a.docx")
    assert "malformed" in refusal(docx(unclosed, [unclosed]), "a.docx")


def test_an_emoji_counts_its_part_four_times(monkeypatch):
    monkeypatch.setattr(archive, "MOST_HELD", 1 << 20)
    opened = Archive(zipped({"a": "ü" + " " * 300_000, "b": "📦" + " " * 300_000}), "a.odt")
    assert len(opened.text("a")) == 300_001
    with pytest.raises(UnreadableFileError, match="has an emoji"):
        opened.text("b")


def test_a_long_directory_is_refused_before_it_is_read(monkeypatch):
    monkeypatch.setattr(archive, "MOST_PARTS", 5)
    assert "over 5 parts" in refusal(b"PK\x01\x02" * 16, "a.docx")


def test_a_part_is_unpacked_no_further_than_it_states():
    content = bytearray(zipped({"a": b" " * (16 << 20)}))
    entry = content.index(b"PK\x01\x02")
    struct.pack_into("<I", content, entry + 16, zipfile.crc32(b" " * 9))
    struct.pack_into("<I", content, entry + 24, 9)
    text, size = peak(lambda: Archive(bytes(content), "a.odt").text("a"))
    assert text == " " * 9
    assert size < 4 << 20


def test_a_long_part_is_written_in_pieces():
    pieces = ['<?xml version="1.0" encoding="utf-16"?><a>', *["ü📦" * 500] * 300, "</a>"]
    written = Archive(zipped({"a": "<a/>"}), "a.odt").with_parts({"a": iter(pieces)})
    assert unzipped(written)["a"].decode() == "".join(pieces).replace("utf-16", "UTF-8")


def test_an_archive_may_grow_only_so_much(monkeypatch):
    monkeypatch.setattr(archive, "MOST_ADDED", 1 << 20)
    opened = Archive(zipped({"a": ""}, zipfile.ZIP_STORED), "a.odt")
    with pytest.raises(UnreadableFileError, match="add over 1 MiB"):
        opened.with_parts({"a": ["a" * 1024] * 1100})


def test_a_packed_list_gives_back_any_chunk():
    items, packed = [f"{at}\ud800" if at % 3 else (at, at) for at in range(20_000)], PackedList()
    for each in items:
        packed.append(each)
    for start, end in ((0, 20_000), (19_990, 20_000), (1500, 4000), (7, 7)):
        assert list(packed.between(start, end)) == items[start:end]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (paragraph("<w:t>a</w:t>" * 101), "over 100 runs"),
        (paragraph("<w:t>" + "a\t" * 101 + "</w:t>"), "over 100 runs"),
        (paragraph(f"<w:t>{'a' * 600}</w:t>" * 2), "paragraph has over 1000 characters"),
        (paragraph(f"<w:t>{'a' * 900}</w:t>") * 6, "over 5000 characters to translate"),
        (f'<wp:docPr descr="{"a" * 250_001}"/>', "over 250000 characters"),
        (paragraph(f"<w:rPr>{'<w:b/>' * 3000}</w:rPr>"), "formatting in <w:rPr>"),
        (paragraph('<w:fldChar w:fldCharType="begin"/>') * 11, "over 10 fields"),
    ],
    ids=["runs", "tabs", "paragraph", "document", "value", "formatting", "fields"],
)
def test_too_much_in_a_word_document_is_refused_before_any_is_translated(monkeypatch, body, cause):
    for name, most in {"MOST_PIECES": 100, "LONGEST_TEXT": 1000, "MOST_CHARACTERS": 5000}.items():
        monkeypatch.setattr(limits, name, most)
    monkeypatch.setattr(fields, "MOST_OPEN", 10)
    model = WordByWord()
    with pytest.raises(UnreadableFileError, match=cause):
        model.file(docx(paragraph("<w:t>first</w:t>") + body), "a.docx")
    assert not model.shown


def test_units_in_flight_do_not_hold_their_runs():
    content = docx(f"<w:p>{'<w:r><w:t>a</w:t></w:r>' * 100}</w:p>" * 20)
    file = WordDocument(SimpleNamespace(content=content, name="a.docx", target="de"))
    units, size = peak(lambda: list(file.units()))
    assert len(units) == 20
    assert size < 150 * 2000


def test_formatting_that_is_repeated_too_often_is_refused(monkeypatch):
    monkeypatch.setattr(patches, "FREE_GROWTH", 0)
    properties = f'<w:rPr><w:rStyle w:val="{"a" * 5000}"/></w:rPr>'
    content = docx(paragraph(properties + "<w:t>go</w:t><w:tab/>" * 20))
    with pytest.raises(UnreadableFileError, match="over 8 times as much XML"):
        Translated(content, "a.docx")


def test_a_workbook_may_have_more_elements_and_is_read_past_its_numbers(monkeypatch):
    monkeypatch.setattr(element_table, "MOST_ELEMENTS", 100)
    rows = [["<c><v>1</v></c>"] * 30] * 10 + [["<c/>", "Apple", "=LEN(B11)", "Pear"]]
    done = Translated(workbook(rows), "a.xlsx")
    assert done.texts(STRINGS) == ["Apple", "PEAR"]
    assert done.places() == ["cell Sheet1!B11"]


@pytest.mark.parametrize(
    ("limit", "cause"), [("MOST_HELD", "texts and ranges"), ("MOST_COMPARISONS", "comparisons")]
)
def test_formulas_that_depend_on_too_much_are_refused(monkeypatch, limit, cause):
    monkeypatch.setattr(dependencies, limit, 2000)
    rows = [["Apple", f'=COUNTIF(A:A,"*b{at}*")'] for at in range(10)]
    assert cause in refusal(workbook(rows), "a.xlsx")


def test_counted_spaces_count_as_text(monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_TEXT", 1000)
    spaces = '<text:s text:c="99"/>' * 11
    content = test_open_document.document(f"<text:p>go{spaces}</text:p>")
    assert "over 1000 characters" in refusal(content, "a.odt")


def test_a_huge_count_of_spaces_is_copied():
    spaces = '<text:s text:c="999999999"/>'
    content = test_open_document.document(f"<text:p>go{spaces}on</text:p>")
    assert f"GO{spaces}ON" in test_open_document.translated(content)["content.xml"]


def test_a_chapter_is_measured_with_what_its_cdata_becomes(monkeypatch):
    monkeypatch.setattr(xhtml, "LONGEST_CHAPTER", 2000)
    content = zipped(test_epub.parts_of(f"<p><![CDATA[{'&' * 500}]]></p>"))
    assert "over 2000 characters" in refusal(content, "a.epub")


@pytest.mark.parametrize("name", ["a.txt", "a.vtt"])
def test_a_text_file_may_grow_only_so_much(monkeypatch, name):
    monkeypatch.setattr(size_limit, "MOST_ADDED_TO_TEXT", 1000)
    content = f"WEBVTT\n\n{TIMES}{'go ' * 200}\n"
    with pytest.raises(UnreadableFileError, match=r"would have over \d+ bytes"):
        WordByWord(swapping({"go": "𝐀𝐁𝐂𝐃"})).file(content, name)


def test_echoes_are_not_held():
    content = "WEBVTT\n\n" + f"{TIMES}go\n\n" * 2000
    WordByWord().text(content[:100], "a.vtt")
    text, size = peak(lambda: WordByWord().text(content, "a.vtt"))
    assert text == content.replace("go", "GO")
    assert size < 20 * len(content)


def test_a_long_tag_is_not_repeated_for_each_line():
    text = f"<c.{'a' * 3000}>one two three</c>"
    assert " ".join(share_out(text, [Cut(3008), Cut(3012)], WEBVTT)) == text


def test_a_sentence_keeps_hundreds_of_tags():
    source = f"<p>go {'<i></i>' * 100}on now.</p>"
    written = WordByWord(upper).file(source, "a.html").content.decode()
    assert written.count("<i></i>") == 100
    assert written.replace("<i></i>", "") == "<p>GO ON NOW.</p>"
