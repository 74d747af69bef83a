"""`sync` copies values that are no prose, and keeps what anyone has put in their place."""

import json

import pytest

from tests.service.formats.resources.not_prose_files import FILES

JSON = "en.json", "{lang}.json"
WITH_PO = FILES | {"po": 'msgid "MMM d, yyyy"\nmsgstr ""\n\nmsgid "Save"\nmsgstr ""\n'}


@pytest.mark.parametrize("suffix", WITH_PO)
def test_they_are_copied_once_and_a_persons_own_pattern_stays(project, suffix):
    source, own = f"en.{suffix}", f"de.{suffix}"
    flags = source, "{lang}." + suffix, *(["--columns", "color"] if suffix == "csv" else [])
    project.write(source, WITH_PO[suffix])
    project.sync(*flags, "--check", status=1)
    assert "copied, being no prose" in project.sync(*flags).err
    assert "Save" in project.model.shown
    assert set(project.model.shown) <= {"Save", "bold"}
    project.sync(*flags, "--check")
    # A string catalog has German before English, and the others have the source first.
    cut = str.partition if suffix == "xcstrings" else str.rpartition
    before, _, after = cut(project.read(own), "MMM d, yyyy")
    project.write(own, f"{before}d. MMM yyyy{after}")
    project.edit(source, "Save", "Keep")
    assert "no prose" not in project.sync(*flags).err
    assert "d. MMM yyyy" in project.read(own)
    project.sync(*flags, "--check")


def test_a_changed_value_is_copied_again_without_a_model(project):
    project.write("en.json", '{"date": "MMM d", "time": "%I:%M %p"}')
    project.write("de.json", '{"date": "MMM d", "time": "%H.%M"}')
    project.sync(*JSON)
    project.edit("en.json", "MMM d", "MMMM d")
    done = project.sync(*JSON, "--verbose", "--report", "r.html")
    assert (project.json(), project.loads) == ({"date": "MMMM d", "time": "%H.%M"}, 0)
    assert "line 1: key 'date' is left as it is (date pattern): 'MMMM d'" in done.err
    assert "left as they are: 1" in project.read("r.html")
    project.sync(*JSON, "--check")


def test_a_word_and_a_setting_do_not_share_a_translation(project):
    project.write("en.json", '{"a": "bold", "text_align": "center"}')
    project.sync(*JSON)
    project.write("en.json", '{"font_style": "bold", "b": "center"}')
    project.sync(*JSON)
    assert project.json() == {"font_style": "bold", "b": "CENTER"}
    project.edit("en.json", "}", ', "c": "bold", "align": "center"}')
    project.sync(*JSON)
    assert (project.json()["c"], project.json()["align"]) == ("BOLD", "center")


def test_a_persons_pattern_follows_its_key_and_serves_an_equal_one(project):
    project.write("en.json", '{"a": "MM/dd/yyyy"}')
    project.sync(*JSON)
    project.edit("de.json", "MM/dd/yyyy", "dd.MM.yyyy")
    project.sync(*JSON)
    project.write("en.json", '{"b": "MM/dd/yyyy", "c": "MM/dd/yyyy"}')
    project.sync(*JSON)
    assert project.json() == {"b": "dd.MM.yyyy", "c": "dd.MM.yyyy"}


def test_a_recorded_machine_translation_stays_until_it_is_deleted(project, monkeypatch):
    project.write("en.json", json.dumps({"flag": "true", "a": "Save"}))
    with monkeypatch.context() as patch:
        patch.setattr("crossgaze.formats.resources.resource.why_not_prose", lambda *_: "")
        project.sync(*JSON)
    project.sync(*JSON, "--check")
    project.edit("en.json", "Save", "Keep")
    assert "not_prose: key 'flag'" in project.sync(*JSON).err
    assert project.json() == {"flag": "TRUE", "a": "KEEP"}
    project.sync(*JSON, "--check")
    project.write("de.json", '{"a": "KEEP"}')
    project.sync(*JSON)
    assert project.json() == {"flag": "true", "a": "KEEP"}
