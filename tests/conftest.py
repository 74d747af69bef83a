import io
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest


def pytest_configure(config):
    """Keep the tests from the user's settings, the user's caches and the network."""
    home = Path(tempfile.mkdtemp(prefix="crossgaze-tests-"))
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))
    for name in [name for name in os.environ if name.startswith("CROSSGAZE_")]:
        del os.environ[name]
    os.environ.update(
        CROSSGAZE_CACHE=str(home / "cache"),
        CROSSGAZE_DEVICE="cpu",
        HF_HOME=str(home / "hub"),
        HF_HUB_CACHE=str(home / "hub" / "hub"),
        HF_HUB_OFFLINE="1",
        OMP_NUM_THREADS="1",
        ORT_DISABLE_TELEMETRY="1",
    )


@pytest.fixture(scope="session")
def zoo(tmp_path_factory):
    # Imported here, because torch and the hub's client read the environment on import.
    from tests.zoo import Zoo

    with Zoo(tmp_path_factory.mktemp("zoo")) as models:
        yield models


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty model cache."""
    monkeypatch.setenv("CROSSGAZE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs `crossgaze` in this process."""
    from crossgaze.cli import main

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["crossgaze", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        if isinstance(stop.value.code, str):
            return Outcome(1, out, f"{err}{stop.value.code}\n")
        return Outcome(stop.value.code or 0, out, err)

    return run
