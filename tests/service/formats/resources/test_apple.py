"""Apple's .strings and .xcstrings files."""

import json

import pytest

from tests.service.formats.resources.translating import translated
from tests.support.word_by_word import WordByWord


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_apple_strings_keep_their_keys_and_their_encoding(encoding):
    content = '/* "a" = "b"; */\n"go" = "say \\"caf\\U00e9\\"\\nNow"; // c\nkey=stay;\n"wait";\n'
    wanted = (
        '/* "a" = "b"; */\n"go" = "SAY \\"CAFÉ\\"\\nNOW"; // c\nkey="STAY";\n"wait" = "WAIT";\n'
    )
    done = WordByWord().file(content.encode(encoding), "a.strings")
    assert done.content == wanted.encode(encoding)


def unit(text, state="needs_review"):
    return {"stringUnit": {"state": state, "value": text}}


def xcode(strings):
    catalog = {"sourceLanguage": "en", "strings": strings, "version": "1.0"}
    return json.dumps(catalog, indent=2, separators=(",", " : "), sort_keys=True)


def test_a_string_catalog_gains_the_language_where_it_is_missing():
    def plural(**forms):
        return {"variations": {"plural": {name: unit(each) for name, each in forms.items()}}}

    def files(top, **forms):
        return unit(top) | {"substitutions": {"n": {"argNum": 1, **plural(**forms)}}}

    english = files("got %#@n@", one="%arg file", other="%arg files")
    strings = {
        "Go": {},
        "Name": {"shouldTranslate": False},
        "done": {"localizations": {"fr": unit("fini", "translated")}},
        "files": {"comment": "x", "localizations": {"en": english, "ja": unit("x")}},
        "new": {"localizations": {"fr": unit("", "new")}},
    }
    strings["typed"] = {"localizations": {"fr": unit("saisi", "new")}}
    content = xcode(strings)
    strings["Go"] = {"localizations": {"fr": unit("GO")}}
    strings["new"] = {"localizations": {"fr": unit("NEW")}}
    strings["files"]["localizations"]["fr"] = files(
        "GOT %#@n@", one="%arg FILE", many="%arg FILES", other="%arg FILES"
    )
    assert translated(content, "a.xcstrings", target="fr") == xcode(strings)


def test_a_string_catalog_may_have_an_empty_key():
    wanted = xcode({"": {}, "Go": {"localizations": {"de": unit("GO")}}})
    assert translated(xcode({"": {}, "Go": {}}), "a.xcstrings") == wanted
