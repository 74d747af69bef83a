"""Values that are no prose are copied in every format, and the results say which."""

import json
from dataclasses import astuple

import pytest

from tests.service.formats.resources.not_prose_files import FILES, LEFT, VALUES
from tests.support.word_by_word import WordByWord, unjudged

CATALOG = """msgid "MMM d, yyyy"
msgstr ""

#, c-format
msgid "Open %s"
msgstr ""

#, c-format
msgctxt "size"
msgid "%d MB"
msgstr ""

msgid "%d kB"
msgid_plural "%d kB"
msgstr[0] ""
msgstr[1] ""

msgid "h:mm a"
msgstr "HH:mm"
"""


@pytest.mark.parametrize("suffix", FILES)
def test_each_format_leaves_them_and_says_so(suffix):
    model, content = WordByWord(), FILES[suffix]
    done = model.file(content, f"a.{suffix}", **{"columns": ["color"]} if suffix == "csv" else {})
    assert sorted(model.shown) == ["Save", "bold"]
    assert (done.warning_count, done.left_count) == (0, len(LEFT))
    for each, (key, reason) in zip(done.left, LEFT.items(), strict=True):
        assert key in each.key.split(".")
        assert key in content.splitlines()[each.line - 1]
        assert each.reason == reason
    text, copies = done.content.decode(), 2 if suffix in ("xlf", "xcstrings") else 1
    assert (text.count(VALUES["date"]), text.count("BOLD"), text.count("SAVE")) == (copies, 1, 1)
    assert text.count("Control") == copies


def test_a_file_is_judged_as_english_if_the_models_translate_from_no_other_language():
    done = WordByWord().file('{"a": "hexchat", "b": "Save"}', "a.json", source="auto")
    assert [(each.value, each.reason) for each in done.left] == [("hexchat", "name")]


def test_a_long_file_is_judged_by_the_same_keys(monkeypatch):
    whole = WordByWord().file(FILES["csv"], "a.csv", columns=["color"])
    monkeypatch.setattr("crossgaze.formats.resources.limits.PART", 30)
    in_parts = WordByWord().file(FILES["csv"], "a.csv", columns=["color"])
    assert (in_parts.content, in_parts.left) == (whole.content, whole.left)


def test_a_catalog_gets_a_copy_that_a_reviewer_may_adapt():
    done = WordByWord().file(CATALOG, "a.po")
    assert [astuple(each) for each in done.left] == [
        ("MMM d, yyyy", 1, "MMM d, yyyy", "date pattern"),
        ("size.%d MB", 10, "%d MB", "unit"),
    ]
    text = done.content.decode()
    assert 'date pattern\n#, fuzzy\nmsgid "MMM d, yyyy"\nmsgstr "MMM d, yyyy"\n' in text
    assert '#, fuzzy, c-format\nmsgctxt "size"\nmsgid "%d MB"\nmsgstr "%d MB"\n' in text
    assert 'msgstr "OPEN %s"' in text
    assert text.endswith('\n\nmsgid "h:mm a"\nmsgstr "HH:mm"\n')


def test_qt_messages_are_judged_by_their_text():
    messages = "".join(
        f'<message><source>{each}</source><translation type="unfinished"/></message>'
        for each in ("Ctrl+S", "bold")
    )
    model = WordByWord()
    done = model.file(f"<TS><context><name>Font</name>{messages}</context></TS>", "a.ts")
    assert ([each.value for each in done.left], model.shown) == (["Ctrl+S"], ["bold"])
    assert ">Ctrl+S</translation>" in done.content.decode()


def test_a_file_with_no_prose_needs_no_language():
    content = '<resources>\n<string name="a">MMM d, yyyy</string>\n</resources>'
    done = WordByWord().file(content, "a.xml", source="auto")
    assert (done.content.decode(), done.warnings) == (content, [])


def test_a_glossary_or_a_memory_overrules_a_shape_but_no_setting():
    content = json.dumps({"a": "CPU", "b": "h:mm a", "flag": "true", "font_style": "bold"})
    glossary = {"CPU": "Prozessor", "true": "wahr", "bold": "fett"}
    memory = [{"source": "h:mm a", "target": "HH:mm"}]
    done = WordByWord().file(content, "a.json", glossary=glossary, memory=memory)
    assert [each.key for each in done.left] == ["flag", "font_style"]
    assert json.loads(done.content)["b"] == "HH:mm"


def test_the_command_lists_them_in_its_json_and_its_report(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "crossgaze.cli.translate.open_translator", lambda *_, **__: WordByWord().translator()
    )
    (tmp_path / "a.properties").write_bytes("quit=<Control>q\nb=café\n".encode("latin-1"))
    flags = "translate", "--from", "en", "--to", "de", "--input", "a.properties"
    with unjudged():
        printed = json.loads(cli(*flags, "--json", "--report", "r.html").out)
        saved = json.loads(cli(*flags, "--json", "--output", "b.properties").out)
        assert "being no prose: 1" in cli(*flags, "--output", "c.properties").err
    left = {"key": "quit", "line": 1, "value": "<Control>q", "reason": "keyboard shortcut"}
    assert (printed["left"], printed["warnings"]) == ([left], [])
    assert printed.pop("text") == (tmp_path / "b.properties").read_text("latin-1")
    assert printed == saved
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "left as they are: 1" in page
    assert "<b>keyboard shortcut</b>" in page
    assert "&lt;Control&gt;q" in page
