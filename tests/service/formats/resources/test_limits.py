"""A file of strings takes memory in proportion to its bytes, or is refused with its cause."""

import json
import tracemalloc

import pytest

from crossgaze.errors import InvalidRequestError
from crossgaze.formats import filter as filters
from crossgaze.formats import size_limit
from crossgaze.formats.glossary.table import parse_glossary
from crossgaze.formats.resources import limits
from crossgaze.formats.resources.json_yaml import container_stats, yaml_parser
from crossgaze_base.textfile import UnreadableFileError
from tests.support.word_by_word import WordByWord, upper

HUGE = "a" * 1_000_001
XLIFF = "<xliff><file><body>{}</body></file></xliff>".format
UNIT = '<trans-unit id="a"><source>{}</source></trans-unit>'.format
# What a file starts with, its repeated part, and its end.
MANY = {
    "numbers.json": ('["go",', "0,", "0]"),
    "points.json": ('["go",', "[1.5,2],", "0]"),
    "strings.json": ("[", '"go",', "0]"),
    "flow.yml": ("a: [", "go,", "0]"),
    "wide.csv": ("id,text\n", f"1,go{',' * 38}\n", ""),
    "quoted.csv": ("id,text\n", '"1","go"' + ',""' * 38 + "\n", ""),
    "lines.properties": ("", "a=go\n", ""),
    "pairs.strings": ("", 'a="go";', ""),
    "array.xml": ("<resources><array>", "<item>go</item>", "</array></resources>"),
}
REFUSED = {
    "value.json": (f'["{HUGE}"]', "an entry has over 1000000 characters"),
    "key.json": (f'{{"a": {" " * 1_000_000}[]}}', "an entry has over 1000000 characters"),
    "arguments.json": (f'\n["{"%s " * 1001}"]', "line 2: a string has over 1000 format arguments"),
    "key.yml": (f"? [{'a' * 100_000}]\n: b", "a key has over 100000 characters"),
    "tag.yml": (f"%TAG ! {'a' * 10_000}\n---\na", "directives have over 10000 characters"),
    "indent.yml": (f"{' ' * 1001}a: b", "indented by over 1000 spaces"),
    "cells.csv": (f"id,text\n{',' * 20_000}", "line 2: a row has over 20000 cells"),
    "quoted.csv": ("id,text\n" + '"",' * 20_000, "line 2: a row has over 20000 cells"),
    "row.csv": (f"id,text\n1,go,{HUGE}", "line 2: a row has over 1000000 characters"),
    "value.properties": (f"a=b\nc={HUGE}", "line 2: an entry has over 1000000 characters"),
    "value.strings": (f'a="{HUGE}";', "of at most 1000000 characters"),
    "entry.xcstrings": (
        json.dumps({"strings": {"a": {"comment": "a" * 300_000}}}),
        "an entry has over 262144 characters",
    ),
    "values.xcstrings": (
        json.dumps({"strings": {"a": {"localizations": {"en": {"values": ["a"] * 1001}}}}}),
        "an entry has over 1000 source strings",
    ),
    "deep.xcstrings": ("[" * 21, "nested more than 20 levels"),
    "codes.xlf": (XLIFF(UNIT("go <x/>" * 10_000)), "an entry has over 10000 elements"),
    "value.xlf": (XLIFF(UNIT(HUGE)), "an entry has over 1000000 characters"),
    "around.xlf": (f'<xliff a="{HUGE[:100_000]}"></xliff>', "tags around an entry have over"),
    "prefix.xlf": (XLIFF(f"<{'a' * 200}:unit/>"), "a prefix has over 200 characters"),
    "roots.xlf": (XLIFF(" " * 70_000) * 2, "exactly one root element"),
    "open.xlf": (XLIFF(" " * 70_000 + "<a>"), "<a> is not closed"),
    "attributes.xlf": (
        XLIFF("<a" + "".join(f' a{n}="{"b" * 70}"' for n in range(1001)) + "/>"),
        "an element has over 1000 attributes",
    ),
    "line.po": (f"# {HUGE}", "line 1: a line has over 1000000 characters"),
    "comments.po": ("# crossgaze: a\n" * 1001, "over 1000 comments"),
    "arguments.po": (
        f'#, c-format\nmsgid "{"%s" * 1001}"\nmsgstr ""',
        "line 2: a string has over 1000 format arguments",
    ),
}


def done(content, name, model=None, **fields):
    fields |= {"columns": ["text"]} if name.endswith(".csv") else {}
    return (model or WordByWord(upper)).file(content, name, **fields)


@pytest.mark.parametrize("name", MANY)
def test_more_values_take_little_more_memory_than_their_bytes(monkeypatch, name):
    monkeypatch.setattr(limits, "PART", 300)
    (start, part, end), peaks = MANY[name], []
    for count in (5, 150, 400):  # the first loads what is loaded on first use
        content = start + part * count + end
        tracemalloc.start()
        try:
            written = done(content, name).content
            peaks.append(tracemalloc.get_traced_memory()[1])
        finally:
            tracemalloc.stop()
        assert written.decode() == content.replace("go", "GO")
    assert peaks[2] - peaks[1] < 250 * (100 + 6 * len(part))


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_held_is_refused(name):
    content, cause = REFUSED[name]
    with pytest.raises(UnreadableFileError, match=cause):
        done(content, name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", f'{{"a": "go", /* {HUGE} */ "b": ["go"]}}'),
        ("a.strings", f'a="go"; /* {HUGE} */ b="go";'),
        ("a.properties", f"a=go\n#{HUGE}\nb=go"),
        ("a.xml", f"<resources><string>go</string><raw>{HUGE}</raw></resources>"),
        ("a.csv", f"id,text,picture\n1,go,{HUGE[:200_000]}\n"),
    ],
    ids=lambda each: each[:12],
)
def test_what_is_long_and_not_translated_is_copied(name, content):
    assert done(content, name).content.decode() == content.replace("go", "GO")


def test_the_limits_of_anchors_of_plural_keys_and_of_a_yaml_value(monkeypatch):
    monkeypatch.setattr(yaml_parser, "_MOST_ANCHORS", 2)
    with pytest.raises(UnreadableFileError, match="line 3: it has over 2 anchors"):
        done("a: &a 1\nb: &b 1\nc: &c 1", "a.yml")
    monkeypatch.setattr(container_stats, "_MOST_FORMS", 2)
    monkeypatch.setattr(limits, "PART", 20)
    with pytest.raises(UnreadableFileError, match="plural keys such as _one number over 2"):
        done("a_one: go\nb_one: go\nc_one: go", "a.yml")
    monkeypatch.setattr("crossgaze.formats.resources.json_yaml.yaml_events.LONGEST_ENTRY", 1000)
    with pytest.raises(UnreadableFileError, match="line 2: an entry has over"):
        done(f"a: b\nc: {'d ' * 9000}", "a.yml")


def test_a_file_that_would_grow_too_much_is_refused_before_it_is_translated(monkeypatch):
    monkeypatch.setattr(size_limit, "LARGEST_RESOURCE", 100)
    model, content = WordByWord(), json.dumps({"strings": {f"a{n}": {} for n in range(30)}})
    with pytest.raises(UnreadableFileError, match=f"would have over {5 * len(content)} bytes"):
        done(content, "a.xcstrings", model)
    assert not model.shown


def test_long_warnings_are_counted_but_not_all_listed(monkeypatch):
    content, model = json.dumps({"k" * 5000: ["go"] * 9}), WordByWord(lambda _: [("\ufffd", 0)])
    every = done(content, "a.json", model).warnings
    assert every[0].message.startswith(f"key '{'k' * 198}.0': ")
    monkeypatch.setattr(filters, "_CHARACTERS_LISTED", sum(len(each.message) for each in every[:4]))
    result = done(content, "a.json", model)
    assert (result.warning_count, result.warnings) == (len(every), every[:4])


def test_a_glossary_s_nested_elements_are_read_once():
    def section(code, term):
        inner = f"{'<tig>' * 60}<term>{term}</term>{'</tig>' * 60}"
        return f'<langSet xml:lang="{code}">' * 60 + inner + "</langSet>" * 60

    entry = "<termEntry>" * 60 + section("en", "cat") + section("de", "Katze") + "</termEntry>" * 60
    tracemalloc.start()
    try:
        terms = parse_glossary(f'<tbx xmlns="{"a" * 9000}">{entry}</tbx>', "a.tbx", "en", "de")
        assert terms == {"cat": "Katze"}
        assert tracemalloc.get_traced_memory()[1] < 3_000_000
    finally:
        tracemalloc.stop()


def test_a_glossary_with_too_many_columns_is_refused():
    with pytest.raises(InvalidRequestError, match="line 2: a row has over 20000 cells"):
        parse_glossary(f"a,b\nc{',d' * 20_000}", "a.csv", "en", "de")
