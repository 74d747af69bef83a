"""From a MODEL to a bundle. The hub is a stand-in throughout."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from crossgaze import ModelError, Translator
from crossgaze.catalog.cache.bundles import prepare
from crossgaze.catalog.sources import bundles_in, resolve
from crossgaze_export import hub, writer
from tests.support.zoo import edit_json

pytestmark = pytest.mark.usefixtures("cache")


@pytest.fixture
def checkpoint(zoo, tmp_path):
    return shutil.copytree(zoo.checkpoint("t5"), tmp_path / "t5")


@pytest.fixture
def writes(monkeypatch):
    monkeypatch.setattr(writer, "write_bundle", Mock(wraps=writer.write_bundle))
    return writer.write_bundle


@pytest.fixture
def fake_hub(checkpoint, monkeypatch):
    """Serves `checkpoint` under any name, and lists files that no reader needs beside it."""
    files = [path.name for path in checkpoint.iterdir()]
    files += ["pytorch_model.bin", "tf_model.h5", "onnx/config.json"]
    about = SimpleNamespace(sha="abc", siblings=[SimpleNamespace(rfilename=each) for each in files])

    def one_file(name, file, local_files_only=False, **_):
        if local_files_only:
            raise FileNotFoundError(file)
        return checkpoint / file

    client = Mock(**{"model_info.return_value": about, "snapshot.return_value": checkpoint})
    monkeypatch.setattr(hub, "HfApi", lambda: client)
    monkeypatch.setattr(hub, "hf_hub_download", one_file)
    monkeypatch.setattr(hub, "snapshot_download", client.snapshot)
    return client


def cached(model, precision="int8", offline=False):
    return prepare(resolve(model), precision, offline=offline).folder


def test_a_checkpoint_is_exported_once_even_by_two_at_a_time(checkpoint, cache, writes):
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(cached, [checkpoint, checkpoint])
    assert first == second == cached(checkpoint)
    assert first.is_relative_to(cache)
    assert writes.call_count == 1


def test_the_cache_key_follows_content_precision_and_builder(checkpoint, monkeypatch):
    folders = [cached(checkpoint), cached(checkpoint, "float32")]
    (checkpoint / "config.json").touch()
    assert cached(checkpoint) == folders[0]

    edit_json(checkpoint / "config.json", layer_norm_epsilon=1e-5)
    folders.append(cached(checkpoint))
    weights = bytearray((checkpoint / "model.safetensors").read_bytes())
    weights[-4] ^= 1
    (checkpoint / "model.safetensors").write_bytes(weights)
    folders.append(cached(checkpoint))
    monkeypatch.setattr("crossgaze.catalog.cache.bundles.BUILDER_VERSION", 999)
    folders.append(cached(checkpoint))
    assert len(set(folders)) == 5


def test_a_hub_model_is_fetched_once_and_only_what_is_read(fake_hub):
    assert cached("acme/t5") == cached("acme/t5") == cached("acme/t5", offline=True)
    assert fake_hub.model_info.call_count == fake_hub.snapshot.call_count == 1
    assert set(fake_hub.snapshot.call_args.kwargs["allow_patterns"]) == {
        "config.json",
        "model.safetensors",
        "tokenizer.json",
        "tokenizer_config.json",
    }


def test_an_older_builder_s_export_serves_until_a_new_one_can_be_made(fake_hub, monkeypatch):
    older = cached("acme/t5")
    monkeypatch.setattr("crossgaze.catalog.cache.bundles.BUILDER_VERSION", 999)
    assert cached("acme/t5", offline=True) == older != cached("acme/t5")


def test_offline_names_the_missing_model_without_asking_the_hub(fake_hub):
    with pytest.raises(ModelError, match=r"acme/t5 .* offline"):
        Translator("acme/t5", device="cpu", offline=True)
    assert not fake_hub.mock_calls


def test_another_architecture_is_refused_before_its_weights_are_fetched(fake_hub, checkpoint):
    edit_json(checkpoint / "config.json", model_type="llama")
    with pytest.raises(ModelError, match="llama"):
        cached("acme/large")
    assert not fake_hub.snapshot.called


def test_a_failed_download_gives_one_line(fake_hub):
    fake_hub.model_info.side_effect = OSError("no route\nand a long story")
    with pytest.raises(ModelError, match=r"^acme/t5 .*failed: no route$"):
        cached("acme/t5")


def test_what_is_no_model_is_named(checkpoint, tmp_path):
    with pytest.raises(ModelError, match="there is no folder"):
        Translator(tmp_path / "absent")
    with pytest.raises(ModelError, match="is a file"):
        Translator(checkpoint / "config.json")
    with pytest.raises(ModelError, match="cannot read the model folder"):
        bundles_in(tmp_path / "absent")


def test_two_models_may_not_share_a_name(zoo, checkpoint):
    with pytest.raises(ModelError, match="both be named t5"):
        Translator(checkpoint, zoo.bundle("t5"))


def test_export_and_translation_import_no_torch(zoo):
    script = """
import sys
from crossgaze import Translator
with Translator(sys.argv[1], device="cpu") as translator:
    translator.translate("Hello.", target="de")
print({"torch", "transformers"} & set(sys.modules))
"""
    command = [sys.executable, "-c", script, zoo.checkpoint("marian-zip")]
    assert subprocess.check_output(command, text=True) == "set()\n"
