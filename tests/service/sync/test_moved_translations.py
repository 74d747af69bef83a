"""A person's translation follows its source, or waits in the archive."""

import json
from pathlib import Path

import polib
import pytest

JSON = ("en.json", "{lang}.json")
FOLDER = ("en", "{lang}/{path}")
ARCHIVE = Path("crossgaze.archive")


def android(**strings):
    rows = "".join(f'  <string name="{key}">{text}</string>\n' for key, text in strings.items())
    return f"<resources>\n{rows}</resources>\n"


@pytest.fixture
def app(project):
    project.write("en/a.json", '{"save": "Save your work.", "go": "Go"}')
    project.write("en/b.json", '{"stay": "Stay"}')
    project.sync(*FOLDER)
    project.edit("de/a.json", "SAVE YOUR WORK.", "Sichere alles.")
    return project


@pytest.mark.parametrize("runs_between", [False, True])
def test_a_key_moves_to_another_file(app, runs_between):
    if runs_between:
        app.sync(*FOLDER)
    app.write("en/a.json", '{"go": "Go"}')
    app.write("en/b.json", '{"stay": "Stay", "save": "Save your work."}')
    app.sync(*FOLDER)
    assert app.json("de/a.json") == {"go": "GO"}
    assert app.json("de/b.json") == {"stay": "STAY", "save": "Sichere alles."}
    assert (app.loads, ARCHIVE.exists()) == (0, False)


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_a_key_moves_between_files_that_are_synced_apart(app, order):
    app.write("en/a.json", '{"go": "Go"}')
    app.write("en/b.json", '{"stay": "Stay", "keep": "Save your work."}')
    for name in order:
        app.sync(f"en/{name}.json", f"{{lang}}/{name}.json")
    assert app.json("de/b.json")["keep"] == "Sichere alles."


def test_a_key_moves_out_of_a_file_that_is_deleted(app):
    app.write("en/b.json", '{"stay": "Stay", "save": "Save your work."}')
    Path("en/a.json").unlink()
    assert "de/a.json: its source en/a.json is gone" in app.sync(*FOLDER).err
    assert app.json("de/b.json")["save"] == app.json("de/a.json")["save"] == "Sichere alles."
    app.sync(*FOLDER, "--prune")
    assert app.names("de") == ["b.json"]


def test_a_key_moves_to_a_format_with_other_escapes(app):
    app.write("en/a.json", '{"go": "Go"}')
    app.write("en/c.yml", "save: Save your work.\n")
    app.sync(*FOLDER)
    assert app.read("de/c.yml") == "save: Sichere alles.\n"


@pytest.mark.parametrize("with_translation", [False, True])
@pytest.mark.parametrize("is_changed", [False, True])
def test_a_file_is_renamed(app, with_translation, is_changed):
    app.edit("de/a.json", '"go"', '"own": "Impressum", "go"')
    app.sync(*FOLDER)
    for folder in ("en", "de")[: 1 + with_translation]:
        Path(folder, "a.json").rename(Path(folder, "c.json"))
    if is_changed:
        app.edit("en/c.json", "Save your work.", "Discard it.")
    app.sync(*FOLDER, "--check", status=int(is_changed or not with_translation))
    assert ("outdated: key 'save'" in app.sync(*FOLDER).err) is is_changed
    assert app.json("de/c.json") == {"save": "Sichere alles.", "own": "Impressum", "go": "GO"}
    assert app.names("de") == ["b.json", "c.json"]
    app.sync(*FOLDER, "--check", status=int(is_changed))


def test_a_key_is_renamed_and_reworded(app):
    app.write("en/a.json", '{"keep": "Save your work!", "go": "Go", "other": "Close the door."}')
    assert "outdated: key 'keep'" in app.sync(*FOLDER).err
    assert app.json("de/a.json") == {
        "keep": "Sichere alles.",
        "go": "GO",
        "other": "CLOSE THE DOOR.",
    }
    app.sync(*FOLDER, "--check", status=1)


def test_a_reworded_source_with_other_placeholders_does_not_take_the_old_translation(app):
    app.write("en/a.json", '{"keep": "Save your {n} work.", "go": "Go"}')
    app.sync(*FOLDER)
    assert app.json("de/a.json")["keep"] == "SAVE YOUR {n} WORK."
    assert "Sichere alles." in ARCHIVE.read_text()


def test_two_keys_swap_their_texts(app):
    app.edit("de/a.json", "GO", "Los")
    app.write("en/a.json", '{"save": "Go", "go": "Save your work."}')
    assert "warning" not in app.sync(*FOLDER).err
    assert app.json("de/a.json") == {"save": "Los", "go": "Sichere alles."}


def test_a_changed_msgid_keeps_the_translation_and_the_comment(project):
    project.write("a.pot", 'msgid "Delete the file"\nmsgstr ""\n\nmsgid "Go"\nmsgstr ""\n')
    entries = '# not löschen\nmsgid "Delete the file"\nmsgstr "Datei entfernen"\n\n'
    project.write("de.po", entries + 'msgid "Go"\nmsgstr "Los"\n')
    project.sync("a.pot", "{lang}.po")
    project.edit("a.pot", "the file", "this file")
    project.edit("a.pot", 'msgid "Go"', 'msgctxt "menu"\nmsgid "Go"')
    assert "outdated" in project.sync("a.pot", "{lang}.po").err
    changed, moved = polib.pofile("de.po")
    assert (changed.msgstr, changed.fuzzy) == ("Datei entfernen", True)
    assert changed.tcomment.startswith("not löschen")
    assert (moved.msgctxt, moved.msgstr, moved.fuzzy) == ("menu", "Los", False)
    project.sync("a.pot", "{lang}.po", "--check", status=1)
    project.edit("de.po", "#, fuzzy\n", "")
    project.sync("a.pot", "{lang}.po", "--check")


def test_an_emptied_source_is_restored(app):
    source = app.read("en/a.json")
    app.write("en/a.json", "{}")
    assert f"went to {ARCHIVE}" in app.sync(*FOLDER).err
    assert app.json("de/a.json") == {}
    app.write("en/a.json", source)
    app.sync(*FOLDER)
    assert (app.json("de/a.json")["save"], ARCHIVE.exists()) == ("Sichere alles.", False)


def test_only_prune_drops_what_is_archived(app):
    app.write("en/a.json", '{"go": "Go"}')
    for _ in range(2):
        app.sync(*FOLDER)
    app.sync(*FOLDER, "--prune", to="fr")
    assert "Sichere alles." in ARCHIVE.read_text()
    app.sync(*FOLDER, "--prune")
    assert not ARCHIVE.exists()


def test_a_damaged_archive_is_not_replaced(app):
    app.write(ARCHIVE, '{"version": 1, "rows": [\n["de/a.json", "de"\n')
    before = app.files()
    assert "crossgaze.archive, line 3: is damaged" in app.sync(*FOLDER, status=1).err
    assert app.files() == before


@pytest.mark.parametrize(
    ("suffix", "source", "comment"),
    [
        (".yml", "z: stay\n# For the menu\n{}: go\n", "# not Geh\n"),
        (".properties", "z=stay\n# For the menu\n{}=go\n", "# not Geh\n"),
        (".strings", '"z" = "stay";\n/* For the menu */\n"{}" = "go";\n', "/* not Geh */\n"),
    ],
)
def test_a_persons_comment_leaves_and_returns_with_its_key(project, suffix, source, comment):
    names, target = (f"en{suffix}", f"{{lang}}{suffix}"), f"de{suffix}"
    project.write(names[0], source.format("a"))
    project.sync(*names)
    project.write(names[0], source.split("\n")[0] + "\n")
    project.sync(*names)
    assert not ARCHIVE.exists()  # that comment was the source's
    project.write(names[0], source.format("a"))
    project.sync(*names)
    *start, last = project.read(target).splitlines(keepends=True)
    project.write(target, commented := "".join([*start, comment, last]))
    project.write(names[0], source.split("\n")[0] + "\n")
    project.sync(*names)
    assert "not Geh" not in project.read(target)
    project.write(names[0], source.format("a"))
    project.sync(*names)
    assert (project.read(target), ARCHIVE.exists()) == (commented, False)


def test_an_approved_xliff_target_follows_with_its_note(project):
    xliff = '<xliff><file original="a"><body><trans-unit id="{}"><source>go</source>{}'
    xliff += "</trans-unit></body></file></xliff>"
    own = '<target state="translated">Los</target><note>not Geh</note>'
    project.write("en.xlf", xliff.format("a", ""))
    project.write("de.xlf", xliff.format("a", own))
    project.sync("en.xlf", "{lang}.xlf")
    project.write("en.xlf", xliff.format("b", ""))
    project.sync("en.xlf", "{lang}.xlf")
    assert project.read("de.xlf") == xliff.format("b", own)


def test_a_string_catalog_takes_a_stale_entrys_translation(project):
    german = {"localizations": {"de": {"stringUnit": {"state": "translated", "value": "Los"}}}}
    english = {"localizations": {"en": {"stringUnit": {"state": "new", "value": "go"}}}}
    project.write("a.xcstrings", json.dumps({"strings": {"go": german}}))
    project.sync("a.xcstrings", "a.xcstrings")
    strings = {"go": german | {"extractionState": "stale"}, "menu.go": english}
    project.write("a.xcstrings", json.dumps({"strings": strings}))
    project.sync("a.xcstrings", "a.xcstrings")
    for entry in project.json("a.xcstrings")["strings"].values():
        assert entry["localizations"]["de"] == german["localizations"]["de"]


def test_keys_that_the_source_never_had_stay(project):
    own = "  i18n:\n    transliterate:\n      rule:\n        ü: ue\n  legal: Impressum\n"
    project.write("en.yml", "en:\n  a: go\n  b: stay\n")
    project.write("de.yml", f"de:\n  a: Los\n{own}")
    for _ in range(2):
        project.sync("en.yml", "{lang}.yml")
        assert project.read("de.yml") == f"de:\n  a: Los\n  b: STAY\n{own}"


def test_a_text_in_the_way_of_the_sources_keys_is_archived(project):
    project.write("en.json", '{"menu": {"go": "go"}}')
    project.write("de.json", '{"menu": "Auswahl"}')
    project.sync(*JSON)
    assert project.json() == {"menu": {"go": "GO"}}
    assert "Auswahl" in ARCHIVE.read_text()


@pytest.mark.parametrize("name", ["strings", "extra"])
def test_an_android_key_in_another_file_is_adopted(project, name):
    project.write("res/values/strings.xml", android(a="go"))
    project.write("res/values/menu.xml", android(b="stay"))
    project.write(f"res/values-de/{name}.xml", android(a="Los", b="Bleib", own="Impressum"))
    project.sync("res/values", "res/values-{lang}/{path}")
    assert project.read("res/values-de/menu.xml") == android(b="Bleib")
    everything = "".join(each.read_text() for each in Path("res/values-de").iterdir())
    assert [everything.count(each) for each in ("Los", "Bleib", "Impressum")] == [1, 1, 1]
    assert (project.loads, ARCHIVE.exists()) == (0, False)
    project.sync("res/values", "res/values-{lang}/{path}", "--check")


def test_a_second_source_for_one_output_is_refused(project):
    project.write("a.json", '{"a": "go"}')
    project.write("b.json", '{"b": "stay"}')
    project.sync("a.json", "{lang}.json")
    assert "it is the translation of a.json" in project.sync("b.json", "{lang}.json", status=1).err
    assert project.json() == {"a": "GO"}


def test_one_source_can_have_two_outputs(project):
    project.write("en.json", '{"a": "go"}')
    patterns = ("web/{lang}.json", "app/{lang}.json")
    for pattern in patterns:
        project.sync("en.json", pattern)
    project.edit("web/de.json", "GO", "Los")
    project.edit("en.json", "go", "run")
    for pattern in patterns:
        project.sync("en.json", pattern)
    assert (project.json("web/de.json"), project.json("app/de.json")) == (
        {"a": "Los"},
        {"a": "RUN"},
    )


def test_a_fuzzy_draft_stays_beside_the_new_text(project):
    project.write("a.pot", 'msgid "go"\nmsgstr ""\n')
    project.write("de.po", '#, fuzzy\nmsgid "go"\nmsgstr "Los\\noder Geh"\n')
    project.sync("a.pot", "{lang}.po")
    [entry] = polib.pofile("de.po")
    assert entry.tcomment.startswith("draft: Los\ndraft: oder Geh\n")


def test_a_string_can_be_left_empty(project):
    project.write("en.json", '{"suffix": "items", "a": "go"}')
    project.write("de.json", '{"suffix": "", "a": ""}')
    project.sync(*JSON, "--leave-empty", "suffix", to="de,fr")
    assert project.json() == {"suffix": "", "a": "GO"}
    assert project.json("fr.json") == {"suffix": "ITEMS", "a": "GO"}
    project.sync(*JSON, "--leave-empty", "suffix", "--check")


def test_rails_settings_are_not_copied(project):
    currency = "  number:\n    currency:\n      format:\n"
    settings = "        negative_format: '-%u%n'\n        unit: $\n"
    settings += "  time:\n    formats:\n      short: '%b %d'\n"
    project.write("en.yml", f"en:\n  a: go\n  both: '%{{a}}: %{{b}}'\n{currency}{settings}")
    project.write("de.yml", f"de:\n{currency}        unit: €\n        precision: 2\n")
    project.sync("en.yml", "{lang}.yml", to="de,fr")
    prose = "  a: GO\n  both: '%{a}: %{b}'\n"
    assert (
        project.read("de.yml") == f"de:\n{prose}{currency}        unit: €\n        precision: 2\n"
    )
    assert project.read("fr.yml") == f"fr:\n{prose}"
    project.sync("en.yml", "{lang}.yml", "--check")


def test_prune_leaves_the_translation_of_another_runs_missing_source(app):
    app.write("a.pot", 'msgid "go"\nmsgstr ""\n')
    app.sync("a.pot", "{lang}.po")
    Path("a.pot").unlink()
    app.sync(*FOLDER, "--prune")
    assert Path("de.po").exists()
