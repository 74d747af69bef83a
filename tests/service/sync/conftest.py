import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.word_by_word import WordByWord, unjudged


class Project:
    """A working folder, in which `sync` runs with a model that writes in capitals."""

    def __init__(self, cli):
        self._cli, self.model, self.loads = cli, WordByWord(), 0

    def load(self, *_, **__):
        self.loads += 1
        return self.model.translator()

    def sync(self, source, pattern, *flags, to="de", status=0):
        return self.run(source, "--output", pattern, "--to", to, *flags, status=status)

    def run(self, *arguments, status=0):
        self.model.shown, self.loads = [], 0
        with unjudged():
            outcome = self._cli("sync", *arguments)
        assert outcome.status == status, outcome.err
        return outcome

    def write(self, name, content):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode())

    def read(self, name):
        return Path(name).read_bytes().decode()

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def files(self):
        found = (each for each in Path().rglob("*") if ".git" not in each.parts)
        return {str(each): each.read_bytes() for each in found if each.is_file()}

    def names(self, folder):
        return sorted(each.name for each in Path(folder).iterdir())

    def json(self, name="de.json"):
        return json.loads(self.read(name))

    def git(self, *arguments, check=True):
        settings = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", *arguments]
        done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return done.stdout

    def commit(self):
        if not Path(".git").exists():
            self.git("init", "--initial-branch=main")
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=change")

    def merge(self, branch):
        """Gives the files that conflict."""
        self.git("merge", "--no-edit", "--strategy-option=no-renames", branch, check=False)
        return set(self.git("diff", "--name-only", "--diff-filter=U").split())


@pytest.fixture
def project(cli, tmp_path, monkeypatch):
    project = Project(cli)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("crossgaze.cli.sync.open_translator", project.load)
    return project
