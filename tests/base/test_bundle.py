import json
import shutil
import signal
import subprocess
import sys

import pytest

from crossgaze import ModelError, Translator
from crossgaze.catalog.cache.bundles import export
from crossgaze.catalog.sources import bundles_in, resolve
from crossgaze_base.bundle import open_bundle
from crossgaze_base.manifest import FORMAT_VERSION
from tests.support.server import COMMAND
from tests.support.zoo import edit_json

# The graphs and weights are on disk by the time that the manifest is due.
KILLED_BEFORE_THE_MANIFEST = """
import os, signal
from crossgaze.cli import main
from crossgaze_export import writer
writer.write_manifest = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
main()
"""


@pytest.fixture
def bundle(zoo, tmp_path):
    return shutil.copytree(zoo.bundle("t5"), tmp_path / "t5")


def refusal(folder):
    with pytest.raises(ModelError) as caught:
        Translator(folder, device="cpu")
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("file", ["manifest.json", "weights.bin", "score.onnx", "tokenizer.json"])
def test_a_missing_file_is_named(bundle, file):
    (bundle / file).unlink()
    assert "damaged" in refusal(bundle) and file in refusal(bundle)


def test_every_damaged_file_is_reported_at_once(bundle):
    weights = bytearray((bundle / "weights.bin").read_bytes())
    weights[len(weights) // 2] ^= 1
    (bundle / "weights.bin").write_bytes(weights)
    (bundle / "step.onnx").write_bytes(b"")
    assert "weights.bin" in refusal(bundle) and "step.onnx" in refusal(bundle)


@pytest.mark.parametrize("content", ["", "{", "[]", '{"format_version": 1}'])
def test_a_damaged_manifest_is_refused(bundle, content):
    (bundle / "manifest.json").write_text(content)
    assert "damaged (manifest.json" in refusal(bundle)


def test_a_head_that_the_model_lacks_is_refused(bundle):
    edit_json(bundle / "manifest.json", alignment_heads=[{"layer": 9, "head": 0, "shift": 0}])
    assert "layer 9" in refusal(bundle)


def test_a_newer_format_asks_for_an_upgrade_whatever_else_changed(bundle):
    edit_json(bundle / "manifest.json", format_version=FORMAT_VERSION + 1, novelty=True)
    assert "upgrade" in refusal(bundle) and "damaged" not in refusal(bundle)


def test_a_bundle_is_not_served_in_another_precision(bundle):
    with pytest.raises(ModelError, match="holds float32, not int8"):
        Translator(bundle, device="cpu", precision="int8")


def test_a_killed_export_leaves_no_bundle_and_the_next_one_cleans_up(zoo, tmp_path):
    arguments = ["export", zoo.checkpoint("t5"), "--output", tmp_path / "t5"]
    killed = subprocess.run([sys.executable, "-c", KILLED_BEFORE_THE_MANIFEST, *arguments])
    assert killed.returncode == -signal.SIGKILL
    assert list(tmp_path.rglob("weights.bin"))
    assert not (tmp_path / "t5").exists()
    with pytest.raises(ModelError, match="holds no bundle"):
        bundles_in(tmp_path)

    export(resolve(zoo.checkpoint("t5")), tmp_path / "t5", "int8")
    assert list(tmp_path.rglob("weights.bin")) == [tmp_path / "t5" / "weights.bin"]


def test_two_exports_at_once_leave_one_whole_bundle(zoo, tmp_path):
    command = [*COMMAND, "export", zoo.checkpoint("t5"), "--output", tmp_path / "t5"]
    exports = [subprocess.Popen([*command, "--precision", each]) for each in ("int8", "float32")]
    assert [each.wait() for each in exports] == [0, 0]
    manifest = open_bundle(tmp_path / "t5").manifest
    assert manifest == open_bundle(zoo.bundle("t5", manifest.precision)).manifest
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["t5"]


def test_a_failed_export_keeps_the_old_bundle(zoo, bundle, tmp_path):
    broken = shutil.copytree(zoo.checkpoint("t5"), tmp_path / "broken")
    (broken / "tokenizer.json").write_text("{}")
    with pytest.raises(ModelError, match=r"tokenizer\.json"):
        export(resolve(broken), bundle, "int8")
    assert open_bundle(bundle).manifest.precision == "float32"


def test_an_export_replaces_a_bundle_but_nothing_else(zoo, bundle):
    export(resolve(zoo.checkpoint("marian")), bundle, "int8")
    assert json.loads((bundle / "manifest.json").read_bytes())["model"]["architecture"] == "marian"
    assert not (bundle / "tokenizer.json").exists()

    (bundle / "notes.txt").write_text("mine")
    with pytest.raises(ModelError, match="something other than a bundle"):
        export(resolve(zoo.checkpoint("t5")), bundle, "int8")
    assert (bundle / "notes.txt").read_text() == "mine"
