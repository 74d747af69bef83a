"""The version is written in one place, and everything that shows one shows that."""

import re
from pathlib import Path

from hatchling.metadata.core import ProjectMetadata
from hatchling.plugin.manager import PluginManager

import crossgaze
from tests.promises.surface import serving_a_bundle

ROOT = Path(__file__).parents[2]


def test_the_build_the_command_and_the_api_have_the_packages_version(cli):
    assert re.fullmatch(r"\d+\.\d+\.\d+", crossgaze.__version__)
    assert ProjectMetadata(str(ROOT), PluginManager()).version == crossgaze.__version__
    assert cli("--version") == (0, f"crossgaze {crossgaze.__version__}\n", "")
    with serving_a_bundle() as server:
        assert server.client.get("/openapi.json").json()["info"]["version"] == crossgaze.__version__


def test_no_other_source_file_spells_it_out_or_asks_the_installer():
    """An editable install's metadata is stale until the next install."""
    pattern = re.compile(rf"\b{re.escape(crossgaze.__version__)}\b|version\(.crossgaze.\)")
    found = [
        path.relative_to(ROOT).as_posix()
        for folder in ("base", "service", "export", "models", "deploy")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".yaml", ".sh") and pattern.search(path.read_text("utf-8"))
    ]
    assert found == ["service/crossgaze/version.py"]
