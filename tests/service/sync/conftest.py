from pathlib import Path

import pytest

from tests.service.files.word_by_word import WordByWord


class Project:
    """A working folder, in which `sync` runs with a model that writes in capitals."""

    def __init__(self, cli):
        self._cli, self.model, self.loads = cli, WordByWord(), 0

    def load(self, *_, **__):
        self.loads += 1
        return self.model.translator

    def sync(self, source, pattern, *flags, to="de", status=0):
        self.model.shown, self.loads = [], 0
        with self.model.searching():
            outcome = self._cli("sync", source, "--output", pattern, "--to", to, *flags)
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
        return {str(each): each.read_bytes() for each in Path().rglob("*") if each.is_file()}


@pytest.fixture
def project(cli, tmp_path, monkeypatch):
    project = Project(cli)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("crossgaze.cli.sync.open_translator", project.load)
    return project
