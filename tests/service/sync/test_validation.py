"""`--check` fails on what is broken, and says little."""

import json

import pytest

JSON = ("en.json", "{lang}.json")
FILES = "{n, plural, one {# file} other {# files}}"


@pytest.mark.parametrize(
    ("source", "translation", "fault"),
    [
        ("Hello {{name}}", "Hallo {{nmae}}", "has the placeholder {{nmae}}"),
        ("Hello {{name}}", "Hallo {name}", "has the placeholder {name}"),
        ("Hello {{name}}", "Hallo {{name}", "has the placeholder {name}"),
        ("{{count}} files", "Dateien", "lacks the placeholder {{count}}"),
        ("Hello %{name}", "Hallo {name}", "has the placeholder {name}"),
        ("%s has %d", "%d hat %s", "placeholder"),
        ("%s has %d", "%s hat viele", "lacks the placeholder %d"),
        ("Hello", "Hallo %s", "has the placeholder %s"),
        ("Hello :name", "Hallo du", "lacks the placeholder :name"),
        ("{0} of {1}", "{0} von {0}", "lacks the placeholder {1}"),
        ("Read <a>this</a>", "Lies das", "lacks the tag <a>"),
        ("Read <b>this</b>", "Lies <b>das<b>", "is not paired"),
        ("<0>a</0> <1>b</1>", "<0>a <1></0>b</1>", "wrongly nested"),
        (FILES, "{n, plural, one {# Datei} andere {# Dateien}}", "has no `other`"),
        (FILES, "{n, plural, eins {# Datei} other {# Dateien}}", "`eins` is no plural form"),
        (FILES, "{n, plural, one {# Datei} other {# Dateien}", "malformed"),
        (FILES, "{n, Mehrzahl, one {# Datei} other {# Dateien}}", "placeholder"),
        (FILES, "{n, plural, one {Datei} other {Dateien}}", "lacks the placeholder"),
        ("{g, select, male {He} other {They}}", "{g, select, mann {Er} other {Sie}}", "`male`"),
        ("Hello {{name}}", "Hallo {{ name }}", None),
        ("%s has %d", "%2$d hat %1$s", None),
        ("Half done", "Zu 50% fertig, 100%ig", None),
        ("Usage: <file>", "Aufruf: <Datei>", None),
        ("One<br>two", "Eins, <i>zwei</i>", None),
        (FILES, "{n, plural, =1 {eine Datei} other {{n, number} Dateien}}", None),
        (FILES, "Dateien: {n}", None),
    ],
)
def test_a_persons_string(project, source, translation, fault):
    project.write("en.json", json.dumps({"a": source}))
    project.write("de.json", json.dumps({"a": translation}))
    for _ in range(2):
        assert ("broken" in project.sync(*JSON).err) is bool(fault)
    assert (fault or "") in project.sync(*JSON, "--check", status=int(bool(fault))).err
    assert project.json() == {"a": translation}


@pytest.mark.parametrize(
    ("language", "forms", "status"),
    [
        ("de", {"one": "eine Katze", "other": "{{count}} Katzen"}, 0),
        ("de", {"one": "{{count}} Katze", "other": "Katzen"}, 1),
        ("ru", dict.fromkeys(["one", "few", "many", "other"], "{{count}} кот"), 0),
        ("ru", dict.fromkeys(["few", "many", "other"], "{{count}} кот") | {"one": "кот"}, 1),
    ],
)
def test_only_a_form_for_one_number_may_spell_it_out(project, language, forms, status):
    project.write("en.json", '{"n_one": "a cat", "n_other": "{{count}} cats"}')
    project.write(f"{language}.json", json.dumps({f"n_{key}": forms[key] for key in forms}))
    project.sync(*JSON, to=language)
    project.sync(*JSON, "--check", to=language, status=status)


def test_a_plural_that_lacks_a_form_of_its_language(project):
    project.write("en.json", json.dumps({"a": FILES}))
    project.write("ru.json", json.dumps({"a": "{n, plural, one {# файл} other {# файлов}}"}))
    project.sync(*JSON, to="ru")
    assert "lacks the form `few`" in project.sync(*JSON, "--check", to="ru", status=1).err


@pytest.mark.parametrize(
    ("name", "source", "edit"),
    [
        ("a.po", '#, c-format\nmsgid "%d files"\nmsgstr ""\n', ('"%d FILES', '"%s Dateien')),
        ("a.xml", '<resources><string name="a">hi %1$s</string></resources>', ("%1$s", "%2$s")),
        ("a.properties", "a=hi {0}\n", ("{0}", "{O}")),
        ("a.html", '<p>Read <a href="b">this</a>.</p>\n', ("</a>", "")),
        ("a.md", "Hello {{ site.name }} and `<b>`.\n", ("site.name", "site.nmae")),
    ],
)
def test_an_edit_breaks_a_file_that_had_needed_nothing(project, name, source, edit):
    project.write(f"en/{name}", source)
    project.sync("en", "{lang}/{path}")
    project.sync("en", "{lang}/{path}", "--check")
    project.edit(f"de/{name}", *edit)
    assert ": broken: " in project.sync("en", "{lang}/{path}", "--check", status=1).err


def test_a_check_says_what_would_happen_in_brief(project):
    project.write("en.json", '{"a": "go", "b": "stay", "c": "wait"}')
    project.sync(*JSON)
    project.edit("de.json", "STAY", "Bleib")
    new = {f"k{at}": f"text {at}" for at in range(123)}
    project.write("en.json", json.dumps({"a": "run", "c": "wait"} | new))
    outcome = project.sync(*JSON, "--check", status=1)
    line = "de.json: 123 missing ('k0', 'k1', …), 1 changed ('a'), 1 to remove ('b'), 1 kept\n"
    assert (outcome.out, outcome.err) == (line, "")
    assert "'k122'" in project.sync(*JSON, "--check", "--verbose", status=1).out


def test_files_of_unknown_types_are_counted_once(project):
    for name in ("a.md", "b.png", "c/d.png", "e.rst"):
        project.write(f"en/{name}", "go\n")
    err = project.sync("en", "{lang}/{path}", to="de,fr").err
    assert err.count("3 files of other types passed over: .png (2), .rst (1)") == 1
