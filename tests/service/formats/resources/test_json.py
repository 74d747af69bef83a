"""JSON and ARB files, and the conventions of the libraries that read them."""

import json

import pytest

from tests.service.formats.resources.translating import shown, translated, value
from tests.support.word_by_word import same


def test_only_the_strings_of_json_change():
    content = '// hi\r\n{ "b" :"go",\t"a":[ "caf\\u00e9",1.50 ,null,{},],/* x */"": "" }'
    wanted = '// hi\r\n{ "b" :"GO",\t"a":[ "CAF\\u00c9",1.50 ,null,{},],/* x */"": "" }'
    assert translated(content, "a.json") == wanted


I18NEXT = '{\n  "n_one": "one file",\n  "n_other": "{{count}} files",\n  "sex_other": "else"\n}'


def test_i18next_plurals_take_the_target_s_forms():
    assert translated(I18NEXT, "a.json", target="ru") == (
        '{\n  "n_one": "{{count}} FILE",\n  "n_few": "{{count}} FILES",\n'
        '  "n_many": "{{count}} FILES",\n  "n_other": "{{count}} FILES",\n  "sex_other": "ELSE"\n}'
    )
    assert shown(I18NEXT, "a.json", target="ru")[:4] == [
        "1 file",
        "23 files",
        "37 files",
        "2.5 files",
    ]
    assert translated(I18NEXT, "a.json", target="ja") == (
        '{\n  "n_other": "{{count}} FILES",\n  "sex_other": "ELSE"\n}'
    )


def test_keys_that_only_look_like_plural_forms_stay():
    content = '{"step_one": "a", "step_two": "b", "step_other": "c", "one": "d", "other": "e"}'
    assert list(json.loads(translated(content, "a.json", target="ja"))) == list(json.loads(content))


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        (
            {"a": {"defaultMessage": "go", "description": "a verb"}},
            {"a": {"defaultMessage": "GO", "description": "a verb"}},
        ),
        ([{"id": "x", "defaultMessage": "go"}], [{"id": "x", "defaultMessage": "GO"}]),
        (
            {"a": {"message": "go", "placeholders": {"b": {"example": "tom"}}}},
            {"a": {"message": "GO", "placeholders": {"b": {"example": "tom"}}}},
        ),
        (
            {"a": {"message": "go", "description": "now"}, "b": "stay"},
            {"a": {"message": "GO", "description": "NOW"}, "b": "STAY"},
        ),
        (
            {"@@locale": "en", "a": "go", "@a": {"description": "a verb"}},
            {"@@locale": "pt_BR", "a": "GO", "@a": {"description": "a verb"}},
        ),
    ],
)
def test_notes_for_translators_are_not_translated(content, wanted):
    assert json.loads(translated(json.dumps(content), "a.arb", target="pt-BR")) == wanted


def test_an_unchanged_choice_keeps_its_bytes_unless_the_target_has_other_forms():
    text = "Got {n,plural,one{# file}other{# files}}"
    assert value(text, same) == text
    assert value(text, same, target="ja") == "{n, plural, other {Got # files}}"
