import gc
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary

import pytest
import typer.main

from tests.support.once import made_once

_USERS_ENVIRONMENT = pytest.StashKey[dict[str, str]]()
_SLOW_FIXTURES = {"zoo", "real_checkpoint", "firefox_folders", "library", "cluster", "browser"}
_DOWNLOAD = """
import sys
from crossgaze_export import hub
name = sys.argv[1]
print(hub.find_downloaded(name) or hub.download(name))
"""


def pytest_configure(config):
    """Keep the tests from the user's settings, the user's caches and the network."""
    if config.getoption("dist") != "no":  # this process only starts others, which inherit from it
        return
    config.stash[_USERS_ENVIRONMENT] = dict(os.environ)
    home = Path(tempfile.mkdtemp(prefix="crossgaze-tests-"))
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))
    for name in [name for name in os.environ if name.startswith(("CROSSGAZE_", "OTEL_"))]:
        del os.environ[name]
    os.environ.update(
        CROSSGAZE_CACHE=str(home / "cache"),
        CROSSGAZE_DEVICE="cpu",
        CROSSGAZE_FIREFOX_REGISTRY="http://127.0.0.1:1/models.json",  # nothing listens there
        HF_HOME=str(home / "hub"),
        HF_HUB_CACHE=str(home / "hub" / "hub"),
        HF_HUB_OFFLINE="1",
        OMP_NUM_THREADS="1",
        ORT_DISABLE_TELEMETRY="1",
        XDG_DATA_HOME=str(home / "data"),
    )


def pytest_itemcollected(item):
    """A test is slow if it needs a model, a build of the kernels, a browser or PostgreSQL."""
    has_cluster = "url" in item.fixturenames and "postgresql" in item.name
    if has_cluster or not _SLOW_FIXTURES.isdisjoint(item.fixturenames):
        item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="module", autouse=True)
def _short_collections():
    """Every export collects garbage, and would walk through all of torch and transformers."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def run_folder(pytestconfig, tmp_path_factory):
    """The same for all of the run's processes."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if hasattr(pytestconfig, "workerinput") else own


@pytest.fixture(scope="session")
def zoo(run_folder):
    # Imported here, because torch and the hub's client read the environment on import.
    from tests.support.zoo import Zoo

    with Zoo(run_folder / "zoo") as models:
        yield models


@pytest.fixture(scope="session")
def real_checkpoint(pytestconfig, run_folder):
    """Gives a real model's folder, in the user's own hub cache."""

    def download_and_link(name, link):
        # In a process of its own, so that this one stays away from that cache and the network.
        download = subprocess.run(
            [sys.executable, "-c", _DOWNLOAD, name],
            env=pytestconfig.stash[_USERS_ENVIRONMENT],
            capture_output=True,
            encoding="utf-8",
        )
        if download.returncode:
            stop = pytest.fail if os.environ.get("CI") else pytest.skip
            stop(f"cannot download {name}: " + download.stderr.strip().rpartition("\n")[2])
        link.symlink_to(download.stdout.strip())

    def downloaded(name):
        link = made_once(run_folder / "downloads" / name, partial(download_and_link, name))
        return str(link.readlink())

    return downloaded


@pytest.fixture(scope="session")
def real_bundle(real_checkpoint, run_folder):
    from crossgaze.catalog.cache.bundles import export
    from crossgaze.catalog.sources import resolve

    def exported(name, pairs=()):
        return made_once(
            run_folder.joinpath("real", *map("-".join, pairs), name),
            lambda bundle: export(resolve(real_checkpoint(name)), bundle, "int8", pairs),
        )

    return exported


@pytest.fixture(scope="session")
def t5_small_bundle(real_bundle):
    return real_bundle("google-t5/t5-small")


@pytest.fixture(scope="session")
def t5_small(t5_small_bundle):
    from crossgaze import Translator

    with Translator(t5_small_bundle, device="cpu", threads=1) as translator:
        yield translator


@pytest.fixture(scope="session")
def firefox_folders():
    """The real models' folders, by `en-pt` and `pt-en`."""
    from tests.support.real_firefox import DownloadError, real_firefox

    try:
        return real_firefox()
    except DownloadError as error:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"cannot download the real Firefox models: {error}")


@pytest.fixture(scope="session")
def firefox_bundles(firefox_folders, run_folder):
    from crossgaze.catalog.cache.bundles import export
    from crossgaze.catalog.sources import resolve

    return {
        pair: made_once(
            run_folder / "real" / f"firefox-{pair}",
            partial(export, resolve(folder), precision="int8"),
        )
        for pair, folder in firefox_folders.items()
    }


@pytest.fixture(scope="session")
def firefox(firefox_bundles, t5_small_bundle):
    """English to Portuguese and back, and with t5-small from Portuguese on to German."""
    from crossgaze import Translator

    with Translator(*firefox_bundles.values(), t5_small_bundle, device="cpu", threads=1) as real:
        yield real


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty model cache."""
    monkeypatch.setenv("CROSSGAZE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def hub(zoo, cache, tmp_path, monkeypatch):
    """Has a tiny Marian under each name of the catalogue, for the processes that a test starts."""
    from crossgaze.catalog.published.opus_mt import pairs_of
    from tests.support.hub import running_hub

    own = {path.name: path.read_bytes() for path in zoo.checkpoint("marian").iterdir()}

    def files_of(name, revision):
        if not (pairs := pairs_of(name)):
            return None
        source, target = name.split("-")[-2:] if len(pairs) > 1 else pairs[0]
        languages = {"source_lang": source, "target_lang": target}
        card = f"---\nlicense: licence-of-{revision}\n---\n"
        return own | {
            "tokenizer_config.json": json.dumps(languages).encode(),
            "README.md": card.encode(),
        }

    with running_hub(files_of) as running:
        for name in ("HF_HUB_OFFLINE", "HF_HUB_CACHE", "HF_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HF_ENDPOINT", running.url)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield running


@pytest.fixture
def registry(zoo, cache, monkeypatch):
    """Has a tiny random model under each of Firefox's directions."""
    from crossgaze.catalog.published.firefox import rows
    from tests.support.registry import running_registry

    with running_registry() as running:
        for row in rows():
            running.publish(f"{row.source}-{row.target}", zoo.checkpoint("firefox"))
        monkeypatch.setenv("CROSSGAZE_FIREFOX_REGISTRY", running.url)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield running


@pytest.fixture
def bundles_in_memory(monkeypatch):
    """The bundles that an engine has loaded and that are not freed yet, by their folders' names."""
    from crossgaze.engine.local import LocalEngine

    bundles, load = WeakValueDictionary(), LocalEngine.load

    def noted(engine, bundle, device):
        bundles[bundle.folder.name] = bundle
        return load(engine, bundle, device)

    monkeypatch.setattr(LocalEngine, "load", noted)
    return bundles


@pytest.fixture
def places_unjudged(monkeypatch):
    """A random model's attention cannot vouch for a term's place, so only a lost term is a miss."""
    monkeypatch.setattr("crossgaze.pipeline.sentence_result._MISPLACED_COST", float("inf"))


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


# Typer builds every command anew for each run, which takes longer than most runs do.
_built_once = lru_cache(typer.main.get_command)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs `crossgaze` in this process."""
    from crossgaze.cli import main

    monkeypatch.setattr(typer.main, "get_command", _built_once)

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


@pytest.fixture(scope="session")
def cluster():
    from tests.support.postgres import running_cluster

    with running_cluster() as running:
        yield running


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    """Of an empty database."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/store/a.sqlite"
    return request.getfixturevalue("cluster").new_database()
