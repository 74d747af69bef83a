"""Arguments and markup in an app's strings, whatever the file's format."""

import json

import pytest

from tests.service.formats.resources.translating import ELIDING, shown, translated, value
from tests.support.word_by_word import WordByWord, mirrored, swapping


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("read <0>the book</0> now", "now <0>book the</0> read"),
        ("read <link>this</link> now", "now <link>this</link> read"),
        ("see $t(a.b, {'c': 1}) now", "now $t(a.b, {'c': 1}) see"),
        ("see @:menu.open now", "now @:menu.open see"),
        ("greet $USER$ now", "now $USER$ greet"),
        ("run <code>ls -l a</code> now", "now <code>ls -l a</code> run"),
        ("no cars | one car", "cars no | car one"),
        ("{0} no cars|]1,Inf] many cars", "{0} cars no|]1,Inf] cars many"),
        ("Go home.<br>Stay here.", "home Go.<br>here Stay."),
        ("<p>go home</p><p>stay here</p>", "<p>home go</p><p>here stay</p>"),
        ("cats &amp; dogs", "dogs &amp; cats"),
        ("cats & <b>dogs</b>", "<b>dogs</b> & cats"),
        ("type &#8203; here", "here &#8203; type"),
        ("read [the book](a.md) now", "now [book the](a.md) read"),
        ("  go home\n", "  home go\n"),
    ],
)
def test_what_libraries_put_in_strings_stays_whole(text, wanted):
    assert value(text, mirrored) == wanted


def test_an_apostrophe_never_quotes_an_icu_argument():
    def elide(words):
        return [("l'", 0), (words[1].strip(), 1)]

    assert value("the {name}", elide) == "l’{name}"
    assert value("can''t open {name}", ELIDING) == "can''t d''ouvrir {name}"
    assert value("open it", ELIDING) == "d'ouvrir it"


def test_unnamed_arguments_are_numbered_only_where_the_platform_can():
    assert translated('"a" = "move %@ to %lld";', "a.strings", mirrored) == (
        '"a" = "%2$lld to %1$@ move";'
    )
    done = WordByWord(mirrored).file('{"a": {"b": "move %s to %d"}}', "a.json")
    assert json.loads(done.content) == {"a": {"b": "%s to %d move"}}
    [(line, code, message)] = done.warnings
    assert (line, code) == (1, "argument_order")
    assert message.startswith("key 'a.b': ")


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("%s sent %d files %n", "%n files %2$d sent %1$s"),
        ("%s on %tF", "%2$tF on %1$s"),
        ("%s at %p", "%s at %p"),
        ("50% of %s are %d", "%s are %d of % 50"),
    ],
)
def test_rare_arguments_are_numbered_or_else_keep_their_order(source, wanted):
    assert translated(f"a={source}", "a.properties", mirrored) == f"a={wanted}"


def test_a_label_that_comes_back_as_gibberish_keeps_its_source():
    done = WordByWord(swapping({"Go": "\ufffd"})).file('["Go"]', "a.json")
    assert done.content == b'["Go"]'
    assert [each.code for each in done.warnings] == ["unknown_characters", "untranslated"]


def test_a_repeated_string_is_translated_once():
    assert shown('{"a": "go", "b": {"c": "go"}, "d": "stay"}', "a.json") == ["go", "stay"]
