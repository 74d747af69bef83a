"""Random histories of a project, in each format. SYNC_HISTORIES=50 plays more of them."""

import hashlib
import itertools
import json
import os
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest

from crossgaze.sync.stored.journal import Journal
from tests.service.sync.layouts import LAYOUTS

SEEDS = range(int(os.environ.get("SYNC_HISTORIES", "2")))
STEPS = 12
LOCK = Path("crossgaze.lock")


class Killed(BaseException):
    pass


class History:
    """The machine writes in capitals. Each text by a person has a word that no other has."""

    def __init__(self, project, layout, seed, monkeypatch):
        self.project, self.layout, self.patch = project, layout, monkeypatch
        self.random, self.numbers, self.log = Random(seed), itertools.count(), []
        self.written = {}  # each person's word, with its source while that is known
        self.deleted = []
        self.has_own_items = False  # which only the lock tells from translations
        self.is_lock_whole = True  # so the machine's texts must all be up to date
        for name in "ab":
            self.save(self.path(name), [self.new_row() for _ in range(6)])

    def path(self, name):
        return Path("en", f"{name}{self.layout.suffix}")

    def new_row(self):
        words = ("".join(self.random.choices("bcdfghklmnprstvw", k=6)) for _ in range(4))
        return f"k{next(self.numbers)}", f"The {' '.join(words)}."

    def rows(self, path):
        return self.layout.rows(path.read_bytes())

    def save(self, path, rows):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(self.layout.write(rows))

    def any_source(self):
        path = self.random.choice(sorted(Path("en").iterdir()))
        rows = self.rows(path)
        return path, rows, self.random.randrange(len(rows))

    def insert(self, row):
        path, rows, _ = self.any_source()
        rows.insert(self.random.randint(0, len(rows)), row)
        self.save(path, rows)

    def take(self):
        path, rows, at = self.any_source()
        if len(rows) > 2:
            self.save(path, rows[:at] + rows[at + 1 :])
            return [rows[at]]
        return []

    def change(self, new_row):
        path, rows, at = self.any_source()
        rows[at] = new_row(*rows[at])
        self.save(path, rows)

    def add(self):
        self.insert(self.new_row())

    def delete(self):
        self.deleted += self.take()

    def restore(self):
        present = {each for path in Path("en").iterdir() for row in self.rows(path) for each in row}
        if self.deleted and not present & {*filter(None, row := self.deleted.pop())}:
            self.insert(row)

    def move(self):
        for row in self.take():
            self.insert(row)

    def rename_key(self):
        self.change(lambda _, text: (self.new_row()[0], text))

    def punctuate(self):
        self.change(lambda key, text: (key, text[:-1] + ".!"[text[-1] == "."]))

    def rewrite(self):
        self.change(lambda key, _: (key, self.new_row()[1]))

    def rename_file(self):
        old, new = self.any_source()[0], self.path(f"f{next(self.numbers)}")
        if old.as_posix() not in LOCK.read_text():  # it has been renamed since the last run
            return
        old.rename(new)
        if self.random.random() < 0.5:
            Path("de", old.name).rename(Path("de", new.name))

    def correct(self):
        """Only of a file that is up to date, so that it is known which source is meant."""
        path, rows, at = self.any_source()
        source, target = rows[at][1], Path("de", path.name)
        old = self.translations(path)[at]
        word = f"Mensch{next(self.numbers)}x"
        new, held = f"Das {word} ist nun ganz anders.", self.rows(target)
        if sum(old in text for _, text in held) > 1:
            return
        if self.layout.is_zipped:
            self.save(target, [(key, text.replace(old, new)) for key, text in held])
        else:
            self.project.edit(target, old, new)
        self.written = {each: own for each, own in self.written.items() if each not in old}
        self.written = {each: own != source and own for each, own in self.written.items()}
        self.written[word] = source

    def change_translation(self):
        """A person adds a text of their own, or deletes one to have it translated anew."""
        if self.layout.is_whole or self.layout.suffix in (".po", ".ts", ".xlf", ".xcstrings"):
            return
        target = Path("de", self.any_source()[0].name)
        held, number = self.rows(target), next(self.numbers)
        at = self.random.randrange(len(held))
        if self.random.random() < 0.5:
            held.insert(at, (f"own{number}", f"Ein Eigen{number}x steht hier."))
            self.written[f"Eigen{number}x"] = False
            self.has_own_items |= held[at + 1][0] is None
        else:
            _, text = held.pop(at)
            self.written = {each: own for each, own in self.written.items() if each not in text}
        self.save(target, held)

    def translations(self, path):
        rows, held = self.rows(path), self.rows(Path("de", path.name))
        if rows[0][0] is None:
            texts = [text for _, text in held if "Eigen" not in text]
            assert len(texts) == len(rows), texts
            return texts
        assert max(Counter(key for key, _ in held).values()) == 1
        return [dict(held)[key] for key, _ in rows]

    def sync(self):
        self.log.append("sync")
        return self.project.sync("en", "{lang}/{path}", "--from", "en", *self.layout.flags)

    def kill(self):
        """Nothing more reaches the disk after the fatal step."""
        left = iter(range(self.random.randrange(14)))

        def mortal(function):
            def step(*arguments, **named):
                if next(left, None) is None:
                    raise Killed
                return function(*arguments, **named)

            return step

        with self.patch.context() as patch, suppress(Killed):
            for owner, name in [
                (os, "replace"),
                (os, "rename"),
                (Journal, "_append"),
                (Journal, "clear"),
            ]:
                patch.setattr(owner, name, mortal(getattr(owner, name)))
            self.sync()
        self.assert_nothing_is_lost()

    def lose_lock(self):
        if self.has_own_items:
            return
        LOCK.unlink()
        self.is_lock_whole = False
        in_place = {
            word
            for path in Path("en").iterdir()
            for (_, source), text in zip(self.rows(path), self.translations(path), strict=True)
            for word, own in self.written.items()
            if word in text and own == source
        }
        self.written = {each: each in in_place and own for each, own in self.written.items()}

    def edit(self):
        """Corrections come first, and the source then changes before the next run."""
        changes = [self.add, self.delete, self.restore, self.move, self.rename_key]
        changes += [self.punctuate, self.rewrite, self.rename_file]
        steps = [self.correct] * self.random.randrange(3)
        for step in steps + self.random.choices(
            changes, [2, 2, 3, 3, 2, 2, 1, 1], k=self.random.randrange(3)
        ):
            self.log.append(step.__name__)
            step()

    def branch_and_merge(self):
        project, before, deleted = self.project, dict(self.written), list(self.deleted)
        project.commit()
        project.git("checkout", "-B", "other")
        self.edit()
        self.sync()
        project.commit()
        theirs, self.written, self.deleted = self.written, dict(before), []
        project.git("checkout", "main")
        self.edit()
        self.sync()
        project.commit()
        conflicts = project.merge("other")
        texts = (
            [text for path in Path("en").iterdir() for _, text in self.rows(path)]
            if conflicts <= {LOCK.name, "crossgaze.archive"}
            else None
        )
        if texts is None or len({each[:-1] for each in texts}) < len(texts):
            project.git("reset", "--hard", "ORIG_HEAD")
            return
        self.log.append(f"merge with conflicts in {conflicts}")
        ours, self.deleted = self.written, [each for each in deleted if each[1] not in texts]
        live = (ours.keys() & theirs.keys()) | ((ours.keys() | theirs.keys()) - before.keys())
        self.written = {
            each: theirs.get(each, True) and ours.get(each, theirs.get(each)) for each in live
        }
        if self.random.random() < 0.3 and not self.has_own_items:
            self.log.append("take our lock")
            project.git("checkout", "ORIG_HEAD", "--", LOCK.name)
            self.is_lock_whole = False
            self.written = dict.fromkeys(self.written, False)

    def step(self):
        kinds = {
            "edit": 8,
            "kill": 2,
            "branch_and_merge": 3,
            "change_translation": 2,
            "lose_lock": 0.5,
        }
        [kind] = self.random.choices([*kinds], [*kinds.values()])
        self.log.append(kind)
        if kind == "kill":
            self.edit()
        getattr(self, kind)()
        self.sync()
        self.assert_nothing_is_lost()
        self.assert_all_is_in_place()
        self.assert_the_machine_is_no_person()
        self.assert_a_second_run_changes_nothing()

    def assert_nothing_is_lost(self):
        """The lock has no translations, and the journal only the machine's."""
        files = self.project.files()
        everything = b"".join(files.values())
        everything += str(
            [self.rows(Path(each)) for each in files if each.endswith(self.layout.suffix)]
        ).encode()
        assert not [each for each in self.written if each.encode() not in everything]

    def assert_all_is_in_place(self):
        words = {source: word for word, source in self.written.items()}
        for path in Path("en").iterdir():
            for (_, source), text in zip(self.rows(path), self.translations(path), strict=True):
                if source in words and not self.layout.is_whole:
                    assert words[source] in text, source
                elif self.is_lock_whole and "Mensch" not in text:
                    assert text == source.upper()

    def assert_the_machine_is_no_person(self):
        peoples = re.findall(r"(\w{16}) (?:person|outdated)\b", LOCK.read_text())
        for path in Path("de").iterdir():
            for _, text in self.rows(path):
                own = hashlib.sha256(json.dumps([text]).encode()).hexdigest()[:16]
                assert "Mensch" in text or "Eigen" in text or own not in peoples, text

    def assert_a_second_run_changes_nothing(self):
        """Even if it has to read every file again."""
        before = self.project.files()
        LOCK.write_text(re.sub(r'(?m)^\["checked".*\n', "", LOCK.read_text()))
        self.sync()
        assert LOCK.read_text() == before[LOCK.name].decode()
        assert (self.project.loads, self.project.files()) == (0, before)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.slow
def test_any_history_keeps_what_people_wrote(project, monkeypatch, name, seed):
    history = History(project, LAYOUTS[name], f"{name} {seed}", monkeypatch)
    history.sync()
    try:
        for _ in range(STEPS):
            history.step()
    finally:
        print(*history.log, sep=", ")
