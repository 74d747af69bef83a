"""YAML files, as Rails has them."""

import pytest
import yaml

from tests.service.formats.resources.translating import translated
from tests.support.word_by_word import WordByWord, swapping

RAILS = """\
# top
en:
  base: &base
    ok: fine   # why
    'no': "not %{name}"
  more:
    <<: *base
    list: [red, 'dark blue']
  on: true
  unit: :day
  date: {order: [year, day]}
  long: >
    first line
    goes on

    second
  verse: |-
    One.
    Two.
  n:
    one: one file
    other: "%{count} files"
"""


def test_yaml_keeps_its_styles_anchors_and_comments():
    assert translated(RAILS, "en.yml", target="no") == (
        RAILS.replace("en:", '"no":')
        .replace("fine", "FINE")
        .replace("not ", "NOT ")
        .replace("red, 'dark blue'", "RED, 'DARK BLUE'")
        .replace("first line\n    goes on", "FIRST LINE GOES ON")
        .replace("second", "SECOND")
        .replace("One.\n    Two.", "ONE.\n    TWO.")
        .replace("one file", "ONE FILE")
        .replace("files", "FILES")
    )
    forms = yaml.safe_load(translated(RAILS, "en.yml", target="ar"))["ar"]["n"]
    assert list(forms) == ["zero", "one", "two", "few", "many", "other"]


@pytest.mark.parametrize("word", ["No", "a: b", "a #b", "- a", "*a", "1.5", "null", "a, b", "'a"])
def test_a_translation_that_yaml_would_misread_is_quoted(word):
    done = translated("a: go\nb: [go]\n", "a.yml", swapping({"go": word}))
    assert yaml.safe_load(done) == {"a": word, "b": [word]}


def test_a_top_key_is_a_language_only_if_it_is_the_source_s():
    assert translated("it:\n  a: go\n", "a.yml") == "it:\n  a: GO\n"


def test_the_language_that_a_file_declares_is_taken():
    model = WordByWord(sources=("en", "fr"))
    assert model.file("fr:\n  a: The table\n", "a.yml", source="auto").source == "fr"


@pytest.mark.parametrize("source", ["auto", "en"])
@pytest.mark.parametrize("key", ["en-001", "en-us", "en_GB", "en-Latn-US", "en-BORK", "en-x-kids"])
def test_any_code_of_the_language_is_a_top_key(key, source):
    assert translated(f"{key}:\n  a: go\n", "a.yml", source=source) == "de:\n  a: GO\n"


@pytest.mark.parametrize("key", ["es-419", "fil", "zh-Hant-TW", "pt-br"])
def test_a_top_key_names_the_source(key):
    model = WordByWord(sources=("en", "es", "fil", "zh-Hant", "pt"))
    done = model.file(f"{key}:\n  a: go\n", "a.yml", source="auto")
    assert (done.content, done.source[:2]) == (b"de:\n  a: GO\n", key[:2])


@pytest.mark.parametrize("key", ["app", "to-do", "my-page", "nav", "en-route"])
def test_a_top_key_that_is_a_word_stays(key):
    done = translated(f"{key}:\n  a: the door is open\n", "a.yml", source="auto")
    assert done == f"{key}:\n  a: THE DOOR IS OPEN\n"
