import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from random import Random

import polib
import pytest

from crossgaze.sync.stored.journal import Journal
from crossgaze.sync.stored.lock import Lock
from tests.service.formats.resources.generated import FORMATS, random_strings, random_text
from tests.support.word_by_word import swapping, upper

JSON = ("en.json", "{lang}.json")


def strings(project, name="de.json"):
    return json.loads(project.read(name))


@pytest.fixture
def synced(project):
    project.write("en.json", json.dumps({"a": "go", "b": "stay", "c": "wait"}, indent=2))
    project.sync(*JSON)
    return project


def test_a_week_in_the_life_of_an_app(project):
    app = ("en", "{lang}/{path}")
    project.write("en/app.json", '{"a": "go", "b": "stay", "c": "wait"}')
    project.write("en/more/help.md", "# Help me\n")
    project.write("en/more/menu.yml", "d: go\n")
    project.write("en/logo.png", "x")
    project.sync(*app, to="de,fr,ru")
    assert (project.loads, sorted(project.model.shown)) == (
        1,
        sorted(["go", "stay", "wait", "Help me"] * 3),
    )
    project.edit("de/app.json", "GO", "Los")
    project.write("en/app.json", '{"a": "go", "b": "run"}')
    outcome = project.sync(*app, to="de,fr,ru")
    assert "de/app.json: 1 translated, 1 removed, 1 kept\n" in outcome.out
    assert project.model.shown == ["run"] * 3
    assert project.read("de/app.json") == '{"a": "Los", "b": "RUN"}'
    before = project.files()
    project.sync(*app, to="de,fr,ru")
    project.sync(*app, "--check", to="de,fr,ru")
    assert (project.loads, project.files()) == (0, before)


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.slow
def test_any_history_of_changes_keeps_corrections_and_follows_the_source(project, suffix):
    write, read = FORMATS[suffix]
    project.model.change = swapping({"file": "Datei"})
    flags = ("--from", "en", "--prune", *["--columns", "text"] * (suffix == ".csv"))
    letters = Random(0)

    def unlike(text):
        """So that no new string is taken for a rewording, or has a sentence in the memory."""
        first, *rest = ("".join(letters.choices("bcdfghklmnprstvw", k=5)) for _ in range(15))
        return " ".join([text.replace("file", f"file {first}"), *rest])

    for seed in range(4):
        random, source, target = Random(seed), f"{seed}/en{suffix}", f"{seed}/de{suffix}"
        current, corrected = {key: unlike(text) for key, text in random_strings(random).items()}, {}
        for turn in range(4):
            project.write(source, write(current, random))
            project.sync(source, f"{seed}/{{lang}}{suffix}", *flags)
            wanted = {key: text.replace("file", "Datei") for key, text in current.items()}
            held = read(project.read(target))
            assert held == wanted | {key: corrected[key] for key in held.keys() & corrected}
            before = project.files()
            project.sync(source, f"{seed}/{{lang}}{suffix}", *flags)
            assert (project.loads, project.files()) == (0, before)
            project.write(target, project.read(target).replace("Datei", f"Akte{turn}", 1))
            corrected |= read(project.read(target)).items() - held.items()
            fresh = {key: unlike(text) for key, text in random_strings(random).items()}
            kept = {key: each for key, each in current.items() if random.random() < 0.6}
            current = fresh | kept | {"z": unlike(random_text(random))}
            is_keyed_by_text = suffix in (".po", ".ts")
            changed = {key for key in held if is_keyed_by_text and (key not in kept or key == "z")}
            corrected = {key: corrected[key] for key in corrected.keys() & current.keys() - changed}


def test_a_correction_whose_source_changes_is_reported_until_it_is_seen_to(synced):
    synced.edit("de.json", "GO", "Los")
    synced.edit("en.json", '"go"', '"go now"')
    for _ in range(2):
        assert "line 2: outdated: key 'a': its source has changed" in synced.sync(*JSON).err
    assert strings(synced)["a"] == "Los"
    synced.sync(*JSON, "--check", status=1)
    synced.edit("de.json", "Los", "Los jetzt")
    assert not synced.sync(*JSON, "--check").err
    synced.sync(*JSON)
    synced.edit("en.json", "go now", "go now!")
    synced.sync(*JSON, "--check", status=1)
    synced.sync(*JSON, "--accept")
    synced.sync(*JSON, "--check")
    assert strings(synced)["a"] == "Los jetzt"


@pytest.mark.parametrize("change", [("stay", "run"), ('"c"', '"d"'), (',\n  "c": "wait"', "")])
def test_check_writes_nothing_and_loads_no_model(synced, change):
    synced.edit("en.json", *change)
    before = synced.files()
    synced.sync(*JSON, "--check", status=1)
    assert (synced.loads, synced.files()) == (0, before)


def test_a_file_that_was_there_keeps_its_order_its_comments_and_its_layout(project):
    project.write("en.yml", "en:\n  a: go\n  # new\n  b:\n    c: stay\n  d: wait\n  e: run\n")
    project.write(
        "de.yml", "# mine\r\nde:\r\n    d: Warte # ok\r\n    x: alt\r\n    a: 'Los'\r\n    e:\r\n"
    )
    outcome = project.sync("en.yml", "{lang}.yml")
    assert project.read("de.yml") == (
        "# mine\r\nde:\r\n    d: Warte # ok\r\n    x: alt\r\n    a: 'Los'\r\n"
        "    # new\r\n    b:\r\n      c: STAY\r\n    e: RUN\r\n"
    )
    assert "2 translations not in the lock" in outcome.err
    project.edit("en.yml", "go", "leave")
    assert "outdated: key 'a'" in project.sync("en.yml", "{lang}.yml").err


def test_a_key_that_a_person_adds_later_is_not_gone(synced):
    synced.edit("de.json", '"a"', '"own": {"x": "Impressum"}, "a"')
    synced.edit("en.json", '"b"', '"d"')
    synced.sync(*JSON)
    assert strings(synced) == {"own": {"x": "Impressum"}, "a": "GO", "d": "STAY", "c": "WAIT"}
    synced.sync(*JSON, "--check")


def test_a_copy_of_the_source_is_no_translation(project):
    for name in ("en.json", "de.json"):
        project.write(name, '{"a": "go home now"}')
    project.sync(*JSON)
    assert strings(project) == {"a": "GO HOME NOW"}


def test_a_correction_follows_a_renamed_key_and_a_moved_item(project):
    project.write("en.json", '{"a": "go", "l": ["one", "two", "three"], "n": 1}')
    project.sync(*JSON)
    project.write("de.json", '{"a": "Los", "l": ["eins", "TWO", "drei"], "n": 1}')
    project.write("en.json", '{"b": "go", "l": ["none", "one", "three", "two"], "n": 2}')
    assert "warning" not in project.sync(*JSON).err
    assert strings(project) == {"b": "Los", "l": ["NONE", "eins", "drei", "TWO"], "n": 2}
    assert project.model.shown == ["none"]
    project.edit("en.json", '"go"', '"leave"')
    project.sync(*JSON)
    assert strings(project)["b"] == "Los"


def test_a_plural_form_that_a_person_added_stays_as_long_as_its_plural(project):
    project.write("en.json", '{"n_one": "a cat", "n_other": "{{count}} cats", "b": "go"}')
    project.write("de.json", '{"n_zero": "keine", "n_other": "{{count}} K"}')
    project.sync(*JSON)
    whole = {"n_one": "A CAT", "n_zero": "keine", "n_other": "{{count}} K", "b": "GO"}
    assert strings(project) == whole
    project.sync(*JSON, "--check")
    project.write("en.json", '{"b": "go"}')
    project.sync(*JSON)
    assert strings(project) == {"b": "GO"}
    project.write("en.json", '{"m_one": "a cat", "m_other": "{{count}} cats", "b": "go"}')
    project.sync(*JSON)
    assert strings(project) == {key.replace("n_", "m_"): text for key, text in whole.items()}


def test_an_android_folder(project):
    declaration = ' xmlns:xliff="urn:x"'
    hello = '<string name="b">hi <xliff:g>%s</xliff:g></string>'
    fixed = '<string name="c" translatable="false">x</string>'
    project.write("res/values/colors.xml", '<resources><color name="a">#fff</color></resources>')
    project.write(
        "res/values/a.xml",
        f'<resources{declaration}>\n <string name="a">go</string>\n {hello}{fixed}\n</resources>',
    )
    project.write(
        "res/values-de/a.xml", '<resources>\n <string name="a">Los</string>\n</resources>'
    )
    project.sync("res/values", "res/values-{lang}/{path}", to="de,pt-BR,zh-Hans")
    wanted = f'<resources{declaration}>\n <string name="a">Los</string>\n {hello}\n</resources>'
    assert project.read("res/values-de/a.xml") == wanted.replace("hi", "HI")
    made = sorted(each.parent.name for each in Path("res").glob("values-*/*"))
    assert made == ["values-b+zh+Hans", "values-de", "values-pt-rBR"]
    assert "translatable" not in project.read("res/values-pt-rBR/a.xml")


def test_msgmerge_s_fuzzy_entries_are_translated_and_ours_are_not_again(project):
    project.write(
        "a.pot", "".join(f'msgid "{each}"\nmsgstr ""\n\n' for each in ("go", "stay", "old"))
    )
    project.write(
        "de.po",
        '# mine\n#, fuzzy\n#| msgid "gone"\nmsgid "go"\nmsgstr "weg"\n\n'
        'msgid "stay"\nmsgstr "Bleib"\n\n#~ msgid "old"\n#~ msgstr "alt"\n',
    )
    outcome = project.sync("a.pot", "{lang}.po")
    catalog = polib.pofile("de.po")
    assert [(each.msgstr, each.fuzzy) for each in catalog] == [
        ("GO", True),
        ("Bleib", False),
        ("alt", True),
    ]
    assert catalog[0].tcomment.startswith("mine\ndraft: weg\ncrossgaze: confidence ")
    assert catalog.metadata["Language"] == "de"
    assert "'weg'" in outcome.err
    project.edit("de.po", '"GO"', '"Los"')
    before = project.read("de.po")
    project.sync("a.pot", "{lang}.po")
    assert (project.loads, project.read("de.po")) == (0, before)


def test_an_approved_xliff_target_stays_and_loses_its_approval_with_its_source(project):
    project.write("en.xlf", FORMATS[".xlf"][0]({"a": "go"}, Random(1)))
    project.sync("en.xlf", "{lang}.xlf")
    project.edit("de.xlf", "needs-review-translation", "final")
    project.edit("en.xlf", "go", "run")
    assert "outdated" in project.sync("en.xlf", "{lang}.xlf").err
    wanted = '<source>run</source><target state="needs-review-translation">GO</target>'
    assert wanted in project.read("de.xlf")


def test_a_string_catalog_gains_every_language_in_place(project):
    project.write("a.xcstrings", '{"sourceLanguage": "en", "strings": {"go": {}}}')
    project.sync("a.xcstrings", "a.xcstrings", to="de,fr")
    assert list(strings(project, "a.xcstrings")["strings"]["go"]["localizations"]) == ["de", "fr"]
    project.sync("a.xcstrings", "a.xcstrings", "--check", to="de,fr")


def test_a_document_is_translated_again_unless_a_person_has_edited_it(project):
    docs = ("docs", "docs/{lang}/{path}")
    project.write("docs/a.md", "go\n")
    project.write("docs/b.md", "stay\n")
    project.sync(*docs)
    project.write("docs/de/a.md", "Los\n")
    project.write("docs/de/b.md", "STAY\r\n")
    for name in "ab":
        project.write(f"docs/{name}.md", "run\n")
    assert "docs/a.md to de: line 1: outdated" in project.sync(*docs).err
    assert [project.read(f"docs/de/{name}.md") for name in "ab"] == ["Los\n", "RUN\r\n"]
    project.sync(*docs, to="fr")
    assert sorted(map(str, Path("docs/fr").rglob("*"))) == ["docs/fr/a.md", "docs/fr/b.md"]


def test_an_edit_that_is_saved_during_a_run_stays(synced):
    def edit_meanwhile(words):
        synced.edit("de.json", "GO", "Los")
        return upper(words)

    synced.edit("en.json", "stay", "run")
    synced.model.change = edit_meanwhile
    synced.sync(*JSON)
    assert strings(synced) == {"a": "Los", "b": "RUN", "c": "WAIT"}


class Killed(BaseException):
    pass


@pytest.mark.parametrize("steps", range(12))
def test_a_run_that_is_killed_at_any_step_goes_on_where_it_stopped(synced, monkeypatch, steps):
    left, seen = iter(range(steps)), []

    def step(function):
        def killable(*arguments, **named):
            if next(left, None) is None:
                raise Killed
            return function(*arguments, **named)

        return killable

    synced.write("en.json", '{"a": "go", "b": "run", "c": "hop"}')
    with monkeypatch.context() as patch, suppress(Killed):
        patch.setattr(Journal, "_append", step(Journal._append))
        patch.setattr(os, "replace", step(os.replace))
        patch.setattr(Lock, "save", lambda _: None)
        patch.setattr(Journal, "clear", lambda _: None)
        synced.sync(*JSON, to="de,fr")
    seen += synced.model.shown
    assert strings(synced)["b"] in ("STAY", "RUN")
    synced.sync(*JSON, to="de,fr")
    assert len(seen + synced.model.shown) <= 5 + 2  # a string ends as the next one starts
    synced.edit("en.json", "run", "swim")
    assert "warning" not in synced.sync(*JSON, to="de,fr").err
    assert strings(synced) == strings(synced, "fr.json") == {"a": "GO", "b": "SWIM", "c": "HOP"}
    assert sorted(synced.files()) == ["crossgaze.lock", "de.json", "en.json", "fr.json"]


def test_a_faulty_translation_is_left_alone_and_holds_up_no_other(synced):
    synced.write("de.json", '{"a": "Los",\n<<<<<<< HEAD\n}')
    outcome = synced.sync(*JSON, to="de,fr", status=1)
    assert "de.json, line 2: malformed JSON" in outcome.err
    assert "HEAD" in synced.read("de.json")
    assert strings(synced, "fr.json")["a"] == "GO"


LOCK_VERSION_1 = {
    "version": 1,
    "files": {
        "de.json": {
            "source": "en.json",
            "languages": {"de": {"/a": "173d20c9131ca156 800e58e7644aa688 machine"}},
        }
    },
}


def test_a_lock_of_version_1_is_understood_in_any_clone(project, monkeypatch):
    project.write("one/crossgaze.lock", json.dumps(LOCK_VERSION_1))
    project.write("one/en.json", '{"a": "go"}')
    project.write("one/de.json", '{"a": "GO"}')
    shutil.copytree("one", "two")
    paths = ("two/en.json", "two/{lang}.json", "--lock", "two/crossgaze.lock")
    project.sync(*paths)
    assert (project.loads, strings(project, "two/crossgaze.lock")["version"]) == (0, 2)
    project.edit("two/en.json", "go", "run")
    project.sync(*paths)
    assert strings(project, "two/de.json") == {"a": "RUN"}


@pytest.mark.parametrize(
    ("arguments", "to", "message"),
    [
        (("en.json", "out.json"), "de,fr", "put {lang} in --output"),
        ((".", "{lang}.json"), "de", "--output needs {path}"),
        (("en.json", "{locale}.json"), "de", "no field but"),
        (("en.json", "en.json"), "de", "would be its own translation"),
        (("none.json", "{lang}.json"), "de", "no such file or folder"),
        (JSON, "../x", "is not a language code"),
        ((*JSON, "--lock", "en.json"), "de", "is not a lock file"),
        ((*JSON, "--lock", "new.lock"), "de", "is of version 3; upgrade"),
        ((*JSON, "--glossary", "terms.csv"), "de,fr", "the same terms for every language"),
    ],
)
def test_a_wrong_call_changes_nothing(synced, arguments, to, message):
    synced.write("new.lock", '{"version": 3}')
    synced.write("terms.csv", "go,los\n")
    before = synced.files()
    assert message in synced.sync(*arguments, to=to, status=1).err
    assert synced.files() == before


def test_a_run_for_another_language_leaves_a_killed_runs_notes(synced, monkeypatch):
    synced.edit("en.json", "stay", "run")
    with monkeypatch.context() as patch:
        patch.setattr(Lock, "save", lambda _: None)
        patch.setattr(Journal, "clear", lambda _: None)
        synced.sync(*JSON)
    synced.sync(*JSON, to="fr")
    assert "unknown" not in synced.sync(*JSON).out
    assert "crossgaze.lock.journal" not in synced.files()
