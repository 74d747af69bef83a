"""`sync` with the real pipeline, where people's translations are its memory."""

import json
from pathlib import Path

import pytest


@pytest.fixture
def sync(zoo, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, *flags, source="en", pattern="{lang}/{path}"):
        for name, content in files.items():
            Path(name).parent.mkdir(exist_ok=True)
            text = content if isinstance(content, str) else json.dumps(content)
            Path(name).write_text(text, encoding="utf-8")
        model = ["--from", "en", "--to", "de", "--model", zoo.bundle("t5")]
        outcome = cli("sync", source, "--output", pattern, *model, *flags)
        assert outcome.status == 0, outcome.err
        return outcome

    return run


def read(name):
    return Path(name).read_text(encoding="utf-8")


def test_a_persons_translation_serves_all_files_and_comes_before_a_given_memory(sync):
    files = {"en/z.json": {"a": "Delete 3 files"}, "de/z.json": {"a": "3 Dateien weg"}}
    files |= {"en/a.json": {"b": "Delete {n} files", "c": "Empty"}, "en/a.md": "Delete 5 files\n"}
    sync(files | {"m.tsv": "Empty\tLeeren\nDelete 5 files\tFort mit 5\n"}, "--memory", "m.tsv")
    assert json.loads(read("de/a.json")) == {"b": "{n} Dateien weg", "c": "Leeren"}
    assert read("de/a.md") == "5 Dateien weg\n"


def test_neither_the_machines_nor_an_outdated_one_is_remembered(sync):
    sync({"en/a.json": {"a": "Delete 3 files", "b": "Wait 2 days"}, "de/a.json": {"b": "2 Tage"}})
    changed = {"a": "Delete 3 files", "b": "Run 2 miles", "c": "Delete 4 files", "d": "Run 3 miles"}
    sync({"en/a.json": changed}, "--report", "report.html")
    assert "the least confident first: 2" in read("report.html")
    assert "Memory match" not in read("report.html")


def test_a_formats_escapes_are_not_taken_for_words(sync):
    def strings(*values):
        own = "".join(f'<string name="s{at}">{each}</string>' for at, each in enumerate(values))
        return f"<resources>{own}</resources>"

    files = {"en/s.xml": strings("It has 3 parts", "It has 4 parts")}
    sync(files | {"de/s.xml": strings("Da gibt\\'s 3 &amp; mehr")})
    assert read("de/s.xml") == strings("Da gibt\\'s 3 &amp; mehr", "Da gibt\\'s 4 &amp; mehr")
