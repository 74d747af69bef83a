"""A long file of strings is translated in parts, with the result that it would have whole."""

import json
from random import Random

import pytest
import yaml

from crossgaze.errors import InvalidRequestError
from crossgaze.formats.resources import dedup, limits
from crossgaze.formats.resources.line_index import LineIndex
from crossgaze_base.textfile import UnreadableFileError, lines_of
from tests.service.formats.resources.generated import FORMATS, random_strings
from tests.support.word_by_word import WordByWord, upper

PAD = {f"k{n}": f"go {n}" for n in range(6)}
LOST = "lose it"  # its translation is broken, so it gets a warning with its line and its key
DATA = {
    "plurals far apart": {"a_other": "{{count}} cats", **PAD, "a_one": "{{count}} cat", "b": LOST},
    "bare forms among others": {"x": {"one": "a cat", "other": "cats", **PAD}},
    "rails": {"en": {**PAD, "number": {"format": {"unit": "dollar", **PAD}}, "z": {"y": LOST}}},
    "a language beside another key": {"en": PAD, "z": "go"},
    "descriptions": {key: {"message": text, "description": "why"} for key, text in PAD.items()},
    "descriptions but for the last": {
        **{key: {"message": text, "description": "why"} for key, text in PAD.items()},
        "z": "go",
    },
    "formatjs": {"a": {"description": PAD, "defaultMessage": "go"}, **PAD},
    "arb": {"@@locale": "en", **PAD, "@k1": {"description": "why", "placeholders": PAD}},
    "ids": [{"id": key, "text": text} for key, text in PAD.items()] + [{**PAD, "id": "z"}],
    "a repeated id": [{"id": "a" if n % 7 == 0 else f"b{n}", "text": "go"} for n in range(8)],
    "numbers": {"a": [1, 2.5, None, LOST, [1, 2], [], {}, [3], LOST, *range(40), [[1], LOST], 7]},
}
STRINGS = "".join(f'\n  <string name="{key}">{text}</string>' for key, text in PAD.items())
UNITS = "".join(
    f'\n  <unit id="{key}">\n   <segment><source>{text}</source></segment>\n  </unit>'
    for key, text in {**PAD, "z": LOST}.items()
)
WRITTEN = {
    "a.xml": f'<?xml version="1.0"?>\n<resources\n>{STRINGS}<!-- {"<a>" * 40} -->\n'
    f'<string-array name="a">{"<item>go</item>" * 9}<item>{LOST}</item></string-array>\n'
    '<plurals name="p"><item quantity="one">%d cat</item><item quantity="other">%d cats</item>'
    f'</plurals><array translatable="false">{"<item>go</item>" * 9}</array></resources>\n',
    "a.xlf": f'<xliff srcLang="en">\n<file id="f"><group id="g">{UNITS}</group></file></xliff>',
    "a.csv": 'Title\nid,,text\n1,,go\n\n2\n3,"a\n,b","go, ""now"""\n'
    f"{'4,,,,,' * 9}\n5,,{LOST}\n,,=A",
    "a.yml": "a: &x go\nb: *x\n? [c, d]\n: |\n  go\n  on\n---\n"
    f"{'# why' * 30}\n- {LOST}\n- [go, 1]\n",
    "b.yml": f"{'# why' * 30}\nen:\n  a: go\n",
    "a.json": f'{"/* why */" * 20}"go"',
    "b.json": '{"a_one": "no", ' + '"b": "go", ' * 9 + '"a_one": "a cat", "a_other": "cats"}',
}


def losing(words):
    return [("\ufffd", 0)] if "lose" in "".join(words) else upper(words)


def outcome(content, name, **fields):
    fields |= {"columns": ["text"]} if name.endswith(".csv") else {}
    try:
        done = WordByWord(losing).file(content, name, **fields)
    except (InvalidRequestError, UnreadableFileError) as error:
        return str(error)
    return done.content, done.warnings


def assert_same_in_parts(monkeypatch, content, name, sizes=(20, 70), **fields):
    whole = outcome(content, name, **fields)
    for size in sizes:
        with monkeypatch.context() as patched:
            patched.setattr(limits, "PART", size)
            assert outcome(content, name, **fields) == whole, content


@pytest.mark.parametrize("suffix", [each for each in FORMATS if each != ".po"])
def test_seeded_files_are_the_same_in_parts(monkeypatch, suffix):
    for seed in range(6):
        random = Random(seed)
        content = FORMATS[suffix][0]({**random_strings(random), "z": LOST}, random)
        assert_same_in_parts(monkeypatch, content, f"a{suffix}", [60])


@pytest.mark.parametrize("case", DATA)
def test_what_keys_mean_is_the_same_in_parts(monkeypatch, case):
    assert_same_in_parts(monkeypatch, json.dumps(DATA[case], indent=1), "a.json")
    assert_same_in_parts(monkeypatch, yaml.safe_dump(DATA[case], sort_keys=False), "a.yml")


@pytest.mark.parametrize("name", WRITTEN)
def test_each_syntax_is_the_same_in_parts(monkeypatch, name):
    assert not isinstance(outcome(WRITTEN[name], name), str)
    assert_same_in_parts(monkeypatch, WRITTEN[name], name)


@pytest.mark.parametrize("target", ["ru", "ja"])
def test_plurals_far_apart_take_the_target_s_forms(monkeypatch, target):
    content = json.dumps(DATA["plurals far apart"], indent=1)
    assert_same_in_parts(monkeypatch, content, "a.json", [60], target=target)


def test_a_string_is_translated_again_only_once_it_is_forgotten(monkeypatch):
    monkeypatch.setattr(limits, "PART", 10)
    words = ["red", "big", "red", "far", "big", "old", "far", "red"]
    # The pipeline's own cache of searches would hide the repeats.
    monkeypatch.setattr("crossgaze.pipeline.dedup._REMEMBERED_BYTES", 0)
    for room, shown in ((10_000, 4), (2700, 6)):
        monkeypatch.setattr(dedup, "_ROOM", room)
        model = WordByWord(upper)
        assert json.loads(model.text(json.dumps(words), "a.json")) == [*map(str.upper, words)]
        assert len(model.shown) == shown


def test_lines_and_columns_are_those_of_a_walk_through_the_text():
    text = "".join(Random(1).choices(["a", "\r", "\n", "\r\n", "\r\r\n", "b" * 30], k=1500))
    index = LineIndex(text)
    for line in lines_of(text):
        for at in range(line.start, line.end):
            assert (index.line(at), index.column(at)) == (line.number, at - line.start)
