import pytest

from crossgaze import InvalidRequestError
from crossgaze.formats.glossary.table import parse_glossary
from crossgaze.text.preprocess.glossary import Glossary


@pytest.mark.parametrize(
    ("entries", "text", "expected"),
    [
        ({"cat": "A"}, "Cats scatter; a CAT's cat_2 naps", [("CAT", "A")]),
        (
            {"drive": "A", "hard drive": "B"},
            "Drive the hard drive",
            [("Drive", "A"), ("hard drive", "B")],
        ),
        ({"red oil": "A", "oil filter": "B"}, "a red oil filter", [("oil filter", "B")]),
        ({"US": "A", "us": "B"}, "Tell us of the US", [("us", "B"), ("US", "A")]),
        ({"C++": "A"}, "C and C++.", [("C++", "A")]),
        ({"数据": "A"}, "这些数据很好", [("数据", "A")]),
        ({"cafe\u0301": "A"}, "the Café", [("Café", "A")]),
        ({"user’s\u00a0hand\u00adbook": "A"}, "a user's handbook", [("user's handbook", "A")]),
    ],
)
def test_terms_match_whole_words_longest_first_ignoring_case(entries, text, expected):
    found = Glossary(entries).matches(text)
    assert [(text[slice(*span)], target) for span, target in found] == expected


@pytest.mark.parametrize(
    "content",
    [
        'oil,Öl\n"nuts, bolts",Teile\n',
        "oil\tÖl\ta note\nnuts, bolts\tTeile",
        "sep=;\r\nSource;Target\r\n oil ; Öl \r\n;\r\n\r\nnuts, bolts;Teile\r\noil;Öl\r\n",
        "en-US\tde_DE\noil\tÖl\nnuts, bolts\tTeile",
        "target;source\nÖl;oil\nTeile;nuts, bolts",
        'oil,Öl,EN,DE\n"nuts, bolts",Teile,EN,DE',
        "en;de;source;target\noil;Öl;web;all\nnuts, bolts;Teile;book;all",
        'id,Term (de),notes,Term (en)\n1,Öl,,oil\n2,Teile,,"nuts, bolts"',
        "Deutsch;Français;English\nÖl;;oil\n;thé;tea\nTeile;écrous;nuts, bolts",
        "English;German\noil;Öl\nnuts, bolts;Teile",
        "fr;de;en\nhuile;Öl;oil\nécrous;Teile;nuts, bolts",
        "Our terms;;\n\nid;Target term;Source term\n1;Öl;oil\n2;Teile;nuts, bolts",
        ";source;target\n;oil;Öl\n;source;target\n;nuts, bolts;Teile",
    ],
)
def test_a_file_may_be_written_in_many_ways(content):
    assert parse_glossary(content, "terms", "auto", "de") == {"oil": "Öl", "nuts, bolts": "Teile"}


def test_a_named_source_chooses_its_column():
    assert parse_glossary("en,fr,de\noil,huile,Öl", "terms", "fra", "de-AT") == {"huile": "Öl"}


def test_a_column_of_languages_heads_nothing():
    assert parse_glossary("IT,EDV,de\noil,Öl,de", "terms", "en", "de") == {"IT": "EDV", "oil": "Öl"}
    assert parse_glossary("oil,Öl,EN,DE", "terms", "en", "de") == {"oil": "Öl"}


def test_terms_that_look_like_languages_are_kept():
    assert parse_glossary("it,es\nGerman,Deutsch", "terms", "auto", "de") == {
        "it": "es",
        "German": "Deutsch",
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("oil,Öl\nwater\n", "line 2: needs a source term and a target term"),
        ("oil,Öl\ntea,Tee\noil,Erdöl\n", "line 3: 'oil' has another translation"),
        ('oil,"Öl\ntea,Tee\n', "line 1: needs a source term"),
        ("id,term,notes\n1,oil,Öl\n", "cannot tell the terms' columns among id, term, notes"),
        ("<martif><termEntry></martif>", "terms: malformed XML"),
        ("<tbx/>", "has no terms in de"),
        ("source,target\n", "holds no term, only the heading source, target"),
        ("en,fr,de\n", "holds no term, only the heading en, fr, de"),
        ("id,English,German\n", "holds no term, only the heading id, English, German"),
        ("key,notes,en,de\n", "holds no term, only the heading key, notes, en, de"),
        ("en,fr,es\noil,huile,aceite\n", "line 1: has no de column, only en, fr, es"),
        ("English,French\noil,huile\n", "line 1: has no de column"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line(content, cause):
    with pytest.raises(InvalidRequestError, match=cause):
        parse_glossary(content, "terms", "auto", "de")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (
            '<termNote type="usageNote">Preferred by children only</termNote>',
            '<termNote type="administrativeStatus">preferredTerm-admn-sts</termNote>',
        ),
        ("", '<termNote type="usageStatus">preferred</termNote>'),
        ("", '<termNote type="normativeAuthorization">standardizedTerm</termNote>'),
        ("", "<min:administrativeStatus>preferredTerm-admn-sts</min:administrativeStatus>"),
        ("", '<descripGrp><descrip type="Status">Preferred</descrip></descripGrp>'),
        (
            '<termNote type="preferred">false</termNote>',
            '<termNote type="preferred">true</termNote>',
        ),
        ('<termNote type="forbidden">true</termNote>', ""),
        ('<termNote type="status">not recommended</termNote>', ""),
        (
            "<termStatus>obsolete</termStatus>",
            '<termNote type="usageNote">Forbidden in law</termNote>',
        ),
        ("<termStatus>preferred</termStatus><termStatus>superseded</termStatus>", ""),
        ("<termNote>Preferred by some</termNote>", "<termStatus>preferred</termStatus>"),
    ],
)
def test_a_terms_status_decides(first, second):
    content = f"""<martif><termEntry><langSet xml:lang="en"><tig><term>cat</term></tig></langSet>
    <langSet xml:lang="de"><tig><term>Mieze</term>{first}</tig>
    <tig><term>Katze</term>{second}</tig></langSet></termEntry></martif>"""
    assert parse_glossary(content, "terms", "en", "de") == {"cat": "Katze"}


def test_the_first_form_of_tbx_min():
    content = """<TBX dialect="TBX-Min"><body><entry>
    <langGroup xml:lang="EN"><termGroup><term>cat</term></termGroup></langGroup>
    <langGroup xml:lang="DE"><termGroup><term>Katze</term></termGroup></langGroup>
    </entry></body></TBX>"""
    assert parse_glossary(content, "terms", "en", "de") == {"cat": "Katze"}


def test_a_termbase_gives_each_synonym_the_preferred_term():
    content = """<?xml version="1.0" encoding="UTF-8"?>
    <tbx xmlns="urn:iso:std:iso:30042:ed-2" xml:lang="en"><conceptEntry>
      <langSec xml:lang="de-DE">
        <termSec><term>Schlange</term><termNote>deprecatedTerm-admn-sts</termNote></termSec>
        <termSec><term>Reihe</term></termSec>
      </langSec>
      <langSec xml:lang="en-GB">
        <termSec><term>queue</term></termSec><termSec><term>line</term></termSec>
      </langSec>
    </conceptEntry></tbx>"""
    assert parse_glossary(content, "terms", "auto", "de") == {"queue": "Reihe", "line": "Reihe"}
