"""Android's string resources."""

import subprocess

import pytest

from crossgaze_base.textfile import UnreadableFileError
from tests.service.formats.resources.translating import ELIDING, shown, translated
from tests.support.programs import find_program
from tests.support.word_by_word import WordByWord, same


def android(body):
    space = "urn:oasis:names:tc:xliff:document:1.2"
    return f'<resources xmlns:xliff="{space}">\n  {body}\n</resources>\n'


ANDROID = [
    (r"don\'t open", r"don\'t d\'ouvrir"),
    ('"don\'t open"', r'"don\'t d\'ouvrir"'),
    (r"open \"it\"\nNow", r"d\'ouvrir \"it\"\nNow"),
    (r"\@ open", r"\@ d\'ouvrir"),
    ("open\n    <b>it</b>  now", r"d\'ouvrir <b>it</b> now"),
    ("open &lt;b>it&lt;/b> &amp; go", r"d\'ouvrir &lt;b&gt;it&lt;/b&gt; &amp; go"),
    (r"<![CDATA[open <a href=\"x\">it</a>]]>", r"<![CDATA[d\'ouvrir <a href=\"x\">it</a>]]>"),
    ('open <xliff:g id="a">open</xliff:g>', r'd\'ouvrir <xliff:g id="a">open</xliff:g>'),
    (r"open\u0020", r"d\'ouvrir\u0020"),
    ("open 100%% of %1$s", r"d\'ouvrir 100%% l\' %1$s"),
    ("@string/open", "@string/open"),
]


@pytest.mark.parametrize(("source", "wanted"), ANDROID)
def test_android_s_escapes_are_undone_and_redone(source, wanted):
    content = android(f'<string name="a">{source}</string>')
    assert translated(content, "any.xml", ELIDING) == content.replace(source, wanted)
    assert translated(content, "any.xml", same) == content


def test_aapt2_compiles_a_translation(tmp_path):
    strings = (f'<string name="s{at}">{each}</string>' for at, (each, _) in enumerate(ANDROID))
    path = tmp_path / "values-fr" / "strings.xml"
    path.parent.mkdir()
    path.write_text(translated(android("".join(strings)), "a.xml", ELIDING, target="fr"))
    subprocess.run([find_program("aapt2"), "compile", path, "-o", tmp_path], check=True)
    assert list(tmp_path.glob("*.flat"))


def test_android_s_plurals_arrays_and_fixed_strings():
    count = '<xliff:g id="n">%d</xliff:g>'
    content = android(
        '<string name="a" translatable="false">blue</string><color name="c">red</color>\n'
        '  <string-array name="b"><item>small</item><item>@string/a</item></string-array>\n'
        f'  <plurals name="p">\n    <item quantity="one">{count} day</item>\n'
        f'    <item quantity="other">{count} days</item>\n  </plurals>'
    )
    many = f'<item quantity="many">{count} DAYS</item>\n    <item quantity="other">'
    wanted = content.replace("small", "SMALL").replace("days", "DAYS").replace("day", "DAY")
    assert translated(content, "a.xml", target="fr") == wanted.replace(
        '<item quantity="other">', many
    )
    assert shown(content, "a.xml") == ["small", "1 day", "37 days"]


def with_entities(body, declarations='<!ENTITY app "Notes">'):
    return f"<!DOCTYPE resources [ {declarations} ]>\n{android(body)}"


@pytest.mark.parametrize("count", [1, 40])
@pytest.mark.parametrize("name", ["app", "x", "app-name.short", "nbsp"])
def test_an_internal_entity_stays_a_reference(name, count, monkeypatch):
    monkeypatch.setattr("crossgaze.formats.resources.limits.PART", 500)
    body = "".join(f'<string name="s{at}">go to &{name}; now</string>' for at in range(count))
    declarations = f"<!ENTITY b '<b>N</b>'> <!ENTITY {name} '&b; &amp; Co'>"
    content = with_entities(body, declarations)
    assert translated(content, "a.xml") == content.replace("go to", "GO TO").replace("now", "NOW")


@pytest.mark.parametrize("padding", [0, 1000])
def test_an_entity_that_holds_a_sentence_is_warned_of(padding, monkeypatch):
    monkeypatch.setattr("crossgaze.formats.resources.limits.PART", 500)
    body = f'<string name="a">go &motto;</string>{" " * padding}<string name="b">go</string>'
    done = WordByWord().file(with_entities(body, '<!ENTITY motto "write it all down">'), "a.xml")
    assert [(each.code, each.message[:7]) for each in done.warnings] == [
        ("untranslated", "key 'a'")
    ]


@pytest.mark.parametrize(
    ("declarations", "cause"),
    [
        ('<!ENTITY app SYSTEM "name.txt">', "only give a name to a text"),
        ('<!ENTITY % app "x">', "only give a name to a text"),
        ('<!ENTITY app "&app;">', "only use the ones before them"),
        ('<!ENTITY app "a"><!ENTITY app "b">', "may not repeat a name"),
        (f'<!ENTITY a "{"x" * 1000}"><!ENTITY app "{"&a;" * 101}">', "may not expand to over"),
        ('<!ENTITY app "a"><!ATTLIST string b CDATA "&app;">', "undefined entity"),
    ],
    ids=range(6),
)
def test_no_entity_is_fetched_or_expanded(declarations, cause):
    with pytest.raises(UnreadableFileError, match=f"{cause}.*line 1"):
        translated(with_entities('<string name="a">go &app;</string>', declarations), "a.xml")
