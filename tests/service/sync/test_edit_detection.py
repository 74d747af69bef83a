"""Whose a text is: after merges, without the lock, and with the release's lock."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

JSON = ("en.json", "{lang}.json")
LOCK = Path("crossgaze.lock")
RELEASED = Path(__file__).parents[2] / "promises" / "releases" / "0fa9068" / "sync"
RELEASED_RUN = ("en", "{lang}/{path}", "--from", "en", "--columns", "text")


def owners():
    rows = (each for each in json.loads(LOCK.read_text())["rows"] if each[:1] == ["text"])
    return {row[3][0]: row[-1]["de"].split()[1] for row in rows}


@pytest.fixture
def merged(project):
    """Two branches have each added a key, and the lock conflicts."""
    project.write("en.json", json.dumps({"a": "go", "b": "stay", "c": "wait"}, indent=1))
    project.sync(*JSON)
    project.commit()
    for branch, before in (("other", "a"), ("main", "c")):
        project.git("checkout", "-B", branch, "main")
        project.edit("en.json", f' "{before}"', f' "{branch}": "from {branch}",\n "{before}"')
        project.sync(*JSON)
        project.commit()
    assert project.merge("other") <= {LOCK.name}
    versions = [project.git("show", f"{each}:{LOCK}") for each in ("other", "ORIG_HEAD")]
    project.write(LOCK, "<<<<<<< HEAD\n{1}=======\n{0}>>>>>>> other\n".format(*versions))
    return project


def test_a_conflict_in_the_lock_is_mended(merged):
    assert "has a merge conflict" in merged.sync(*JSON, "--check", status=1).err
    assert "is mended" in merged.sync(*JSON).err
    assert (merged.loads, set(owners().values())) == (0, {"machine"})
    merged.sync(*JSON, "--check")


def test_the_other_side_of_a_lock_is_unknown_until_it_is_adopted(merged):
    merged.git("checkout", "ORIG_HEAD", "--", LOCK.name)
    assert "unknown who wrote them" in merged.sync(*JSON, "--report", "report.html").err
    assert (owners()["from other"], owners()["from main"]) == ("unknown", "machine")
    assert "FROM OTHER" in merged.read("report.html")
    assert "1 translation of unknown origin" in merged.sync(*JSON, "--check").out
    merged.sync(*JSON, "--adopt")
    assert (owners()["from other"], owners()["from main"]) == ("person", "machine")


def test_branches_of_a_large_project_merge_without_a_conflict(project):
    strings = {f"key{at:03}": f"text {at}" for at in range(400)}
    project.write("en.json", json.dumps(strings, indent=1))
    project.sync(*JSON, to="de,fr")
    project.commit()
    for branch, at in (("other", 100), ("main", 104)):
        project.git("checkout", "-B", branch, "main")
        project.edit("en.json", f'"text {at}",', f'"new {at}",\n "key{at}b": "more",')
        project.sync(*JSON, to="de,fr")
        project.commit()
    assert not project.merge("other")
    assert "unknown" not in project.sync(*JSON, "--check", to="de,fr").out


def test_an_earlier_machine_text_that_comes_back_is_no_correction(project):
    project.write("en.json", '{"a": "go"}')
    project.sync(*JSON)
    project.write("en.json", '{"a": "stop"}')
    project.sync(*JSON)
    project.write("de.json", '{"a": "GO"}')
    assert "outdated" in project.sync(*JSON).err
    assert "person" not in LOCK.read_text()


def test_a_conflict_in_a_translation_is_not_taken_for_its_text(project):
    project.write("en.md", "go\n")
    project.write("de.md", conflict := "\n<<<<<<< HEAD\nLos\n=======\nGeh\n>>>>>>> other\n")
    assert "de.md, line 2: has a merge conflict" in project.sync("en.md", "{lang}.md", status=1).err
    assert project.read("de.md") == conflict


def test_without_the_lock_nothing_is_deleted_or_vouched_for(project):
    project.write("en.json", '{"a": "go"}')
    project.sync(*JSON)
    project.write("de.json", held := '{"a": "GO", "own": "Impressum"}')
    project.write("en.json", '{"a": "stop"}')
    LOCK.unlink()
    assert "what is outdated is unknown" in project.sync(*JSON, "--check", status=1).err
    assert "unknown who wrote them and whether they are current" in project.sync(*JSON).err
    assert (project.read("de.json"), owners()) == (held, {"stop": "adopted"})


@pytest.mark.parametrize(("folder", "prefix"), [("app/src", "../"), (".", "app/")])
def test_a_run_from_another_folder_finds_the_lock(project, monkeypatch, tmp_path, folder, prefix):
    project.write("app/en.json", '{"a": "go"}')
    project.write("app/src/main.c", "")
    monkeypatch.chdir("app")
    project.sync(*JSON)
    project.write("en.json", '{"a": "stop"}')
    monkeypatch.chdir(tmp_path / folder)
    project.sync(*(prefix + each for each in JSON))
    assert (project.json(f"{prefix}de.json"), LOCK.exists()) == ({"a": "STOP"}, False)


def test_a_second_run_is_refused_whatever_its_temporary_folder(project, tmp_path, monkeypatch):
    project.write("en.json", '{"a": "go"}')
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    command = [
        sys.executable,
        "-m",
        "crossgaze",
        "sync",
        JSON[0],
        "--output",
        JSON[1],
        "--to",
        "fr",
    ]
    seen, change = [], project.model.change

    def run_another(words):
        seen.append(subprocess.run(command, capture_output=True, text=True))
        return change(words)

    project.model.change = run_another
    project.sync(*JSON)
    assert (seen[0].returncode, "another sync is using" in seen[0].stderr) == (1, True)
    assert sorted(project.files()) == ["crossgaze.lock", "de.json", "en.json"]


def test_english_and_what_is_marked_for_review_are_drafts(project):
    unit = '<trans-unit id="{0}"><source>{0}</source>{1}</trans-unit>'
    targets = {
        "Go home": "<target>Go home</target>",
        "Stay": '<target state="needs-review-translation">Bleib</target>',
        "Wait": '<target state="final">Warte</target>',
    }
    for name in ("en", "de"):
        units = "".join(unit.format(key, own * (name == "de")) for key, own in targets.items())
        project.write(f"{name}.xlf", f"<xliff><file><body>{units}</body></file></xliff>")
    assert "2 drafts not reviewed" in project.sync("en.xlf", "{lang}.xlf", "--report", "r.html").out
    assert owners() == {"Go home": "draft", "Stay": "draft", "Wait": "person"}
    assert ("Bleib" in project.read("r.html"), "Warte" in project.read("r.html")) == (True, False)


def test_a_reused_translation_is_up_for_review(project):
    project.write("en.json", '{"menu": "Open"}')
    project.write("de.json", '{"menu": "Öffnen"}')
    project.sync(*JSON)
    project.write("en.json", '{"menu": "Open", "state": "Open"}')
    project.sync(*JSON, "--report", "report.html")
    assert project.json()["state"] == "Öffnen"
    assert "key &#x27;state&#x27;" in project.read("report.html")
    assert "translation of an equal string" in project.read("report.html")


def test_a_new_term_makes_the_machines_strings_due_once(project):
    project.write("en/a.json", '{"a": "the trash", "b": "my trash", "c": "go"}')
    project.write("en/b.md", "Empty the trash.\n\nThen go.\n")
    project.write("terms.csv", "en,de\nfolder,Ordner\n")
    run = ("en", "{lang}/{path}", "--glossary", "terms.csv")
    project.sync(*run)
    project.edit("de/a.json", "MY TRASH", "mein Müll")
    project.write("terms.csv", "en,de\nfolder,Ordner\ntrash,Papierkorb\n")
    assert "1 changed ('a')" in project.sync(*run, "--check", status=1).out
    project.sync(*run)
    without_hints = {each.replace("Papierkorb", "trash") for each in project.model.shown}
    assert without_hints == {"the trash", "Empty the trash."}
    assert project.json("de/a.json")["b"] == "mein Müll"
    project.sync(*run, "--check")


@pytest.mark.parametrize("state", ["finished", "killed"])
def test_the_releases_lock_and_journal_are_migrated(project, state):
    shutil.copytree(RELEASED / state, ".", dirs_exist_ok=True)
    assert json.loads(LOCK.read_text())["version"] == 1
    project.sync(*RELEASED_RUN, "--check", status=1)
    err = project.sync(*RELEASED_RUN).err
    assert not {"run", "Keep", "The machine page"} & set(project.model.shown)
    assert "outdated: key 'outdated'" in err and "en/outdated.md to de: outdated" in err
    machines = ("run", "Keep") if state == "killed" else ("go", "Save")
    assert {owners()[each] for each in (*machines, "one", "The machine page")} == {"machine"}
    assert {owners()[each] for each in ("stay", "two", "Quit")} == {"person"}
    assert project.read("de/rows.csv").endswith(f"{machines[1].upper()}\nhome,quit,Beenden\n")
    assert project.read("de/outdated.md").endswith("Erste Worte.\n\nLAST WORDS.\n\nMORE WORDS.\n")
    project.sync(*RELEASED_RUN, "--check", status=1)
    project.sync(*RELEASED_RUN, "--accept")
    project.sync(*RELEASED_RUN, "--check")


def test_sources_change_before_the_releases_lock_is_migrated(project):
    shutil.copytree(RELEASED / "finished", ".", dirs_exist_ok=True)
    project.edit("en/app.json", '"person"', '"renamed"')
    project.edit("en/app.json", '"one",', '"none", "one",')
    project.edit("en/rows.csv", "home,save,Save\n", "")
    project.edit("en/machine.md", "First", "New")
    Path("en/edited.md").rename("en/moved.md")
    project.sync(*RELEASED_RUN)
    app = project.json("de/app.json")
    assert (app["renamed"], app["list"]) == ("Bleib", ["NONE", "ONE", "zwei"])
    assert project.read("de/rows.csv") == "page,name,text\nhome,quit,Beenden\n"
    assert "NEW WORDS" in project.read("de/machine.md")
    assert "Erste Worte" in project.read("de/moved.md")


def test_a_conflict_in_the_releases_lock_is_mended(project):
    shutil.copytree(RELEASED / "finished", ".", dirs_exist_ok=True)
    lines = LOCK.read_text().splitlines(keepends=True)
    at = next(at for at, line in enumerate(lines) if '"/machine"' in line)
    lines[at : at + 2] = ["<<<<<<< HEAD\n", lines[at], "=======\n", lines[at + 1], ">>>>>>> a\n"]
    project.write(LOCK, "".join(lines))
    project.sync(*RELEASED_RUN)
    assert owners()["go"] == owners()["a cat"] == "machine"
