"""Markup with one huge piece, or with very many. Limits are lowered, to keep the texts small."""

import re
import tracemalloc

import pytest

from crossgaze.errors import InvalidRequestError
from crossgaze.text import long_strings, sizes
from crossgaze.text.markup import TextFormat, xml_parser
from crossgaze.text.markup.entities import decoded
from crossgaze.text.markup.markdown import anchors, embedded, lines, reader


def blocks(source, name):
    sections = TextFormat(name).parse(source, "de").read()
    return [block.content.text for section in sections for block in section.blocks]


def test_a_search_in_windows_finds_what_one_search_does(monkeypatch):
    monkeypatch.setattr(long_strings, "_WINDOW", 16)
    monkeypatch.setattr(sizes, "LOOKAHEAD", 4)
    pattern, text = re.compile(r"ab+|c$"), "".join("c" * at + "a" + "b" * at for at in range(60))
    found = [each.span() for each in long_strings.matches(pattern, text)]
    assert found == [each.span() for each in pattern.finditer(text)]


def test_many_strings_and_entities_are_joined_in_order():
    assert long_strings.joined(map(str, range(10_000))) == "".join(map(str, range(10_000)))
    assert decoded("a&amp;T&T" * 5000) == "a&T&T" * 5000


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (f"<a b='{'c' * 60_000}'/>", "over 50000 characters"),
        (f"<a><!--{'<' * 60_000}--></a>", "over 50000 characters"),
        (f"<a>&{'b' * 60_000};</a>", "over 50000 characters"),
        (f"<!DOCTYPE a [{' ' * 2000}]><a/>", "DOCTYPE has over 1000"),
        ("".join(f"<a{at}/>" for at in range(500)), "distinct names"),
    ],
    ids=["tag", "comment", "reference", "doctype", "names"],
)
def test_xml_that_a_parser_would_hold_is_refused(monkeypatch, source, cause):
    limits = {"LONGEST_TOKEN": 50_000, "LONGEST_DOCTYPE": 1000, "MOST_IN_NAMES": 1000}
    for name, most in limits.items():
        monkeypatch.setattr(xml_parser, name, most)
    monkeypatch.setattr(xml_parser, "_TOO_LONG", "over 50000 characters")
    with pytest.raises(InvalidRequestError, match=cause):
        xml_parser.check_xml(source)


def test_attributes_are_counted_before_they_are_parsed():
    def tag(count):
        return "<a" + "".join(f' a{at}=""' for at in range(count)) + "/>"

    xml_parser.check_xml(tag(10_000))
    with pytest.raises(InvalidRequestError, match="over 10000 attributes"):
        xml_parser.check_xml(tag(10_001))


def test_attributes_are_counted_over_open_elements():
    with pytest.raises(InvalidRequestError, match="over 20000 attributes"):
        blocks(f"<b{' a=b' * 7000}>" * 3, "html")


def test_a_huge_value_is_not_copied():
    source = f'<p class="{"ab " * 1_000_000}">Go on.</p>'
    tracemalloc.start()
    try:
        assert blocks(source, "html") == ["Go on."]
        assert tracemalloc.get_traced_memory()[1] < len(source)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("ends", [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?php", "?>")])
@pytest.mark.parametrize("more", range(-12, 2))
def test_a_long_comment_ends_at_its_end(ends, more):
    aside = ends[0] + "<" * (sizes.LOOKAHEAD + more) + ends[1]
    assert blocks(f"Go {aside}on.", "html") == ["Go on."]


@pytest.mark.parametrize(
    ("source", "name"), [("Go <!--{}--> on.", "html"), ("Go data:a/b;{} on.", "markdown")]
)
def test_no_block_holds_a_huge_piece(monkeypatch, source, name):
    monkeypatch.setattr(sizes, "COPIED", 150_000)
    assert len(blocks(source.format("a" * 140_000), name)) == 1
    assert blocks(source.format("a" * 160_000), name) == ["Go ", " on."]


@pytest.mark.parametrize(
    ("module", "limit", "part", "cause"),
    [
        (lines, "MOST_LABELS", "[a{}]: b\n", "over 5 links are defined"),
        (anchors, "MOST_IDS", "[a](#b{})\n", "over 5 ids"),
        (anchors, "MOST_HEADINGS", "# [b](#b) {}\n", "over 5 headings"),
        (embedded, "MOST_CODE_TAGS", "{{% code{} %}}\n\n", "over 5 template tags"),
        (reader, "LONGEST_TOKEN", "<p>{}\n", "HTML has over 5 characters"),
    ],
)
def test_too_much_to_remember_in_markdown_is_refused(monkeypatch, module, limit, part, cause):
    source = "".join(map(part.format, range(6))).replace(") ", ")")
    blocks(source, "markdown")
    monkeypatch.setattr(module, limit, 5)
    with pytest.raises(InvalidRequestError, match=cause):
        blocks(source, "markdown")
