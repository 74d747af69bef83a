import json
import os
import pickle
import zipfile

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from crossgaze_base.errors import ModelError
from crossgaze_export.readers.weights import load_weights

FORMATS = ["safetensors", "zip", "legacy"]
TORCH_FORMATS = ["zip", "legacy"]


def file_name(kind):
    return "model.safetensors" if kind == "safetensors" else "pytorch_model.bin"


def save(tensors, folder, kind, name=None):
    path = folder / (name or file_name(kind))
    if kind == "safetensors":
        save_file(tensors, path)
    else:
        torch.save(tensors, path, _use_new_zipfile_serialization=kind == "zip")
    return path


def save_shards(tensors, folder, kind):
    weight_map = {name: f"{name}-{file_name(kind)}" for name in tensors}
    for name, shard in weight_map.items():
        save({name: tensors[name]}, folder, kind, shard)
    (folder / f"{file_name(kind)}.index.json").write_text(json.dumps({"weight_map": weight_map}))


def sample(dtype=torch.float32):
    generator = torch.Generator().manual_seed(0)
    shapes = {"matrix": (30, 20), "bias": (7,), "scalar": (), "empty": (0, 3)}
    return {name: torch.randn(shapes[name], generator=generator).to(dtype) for name in shapes}


def assert_same(weights, tensors):
    assert sorted(weights.tensors) == sorted(tensors)
    for name, tensor in tensors.items():
        np.testing.assert_array_equal(weights[name], tensor.detach().float().numpy(), strict=True)
        assert weights[name].flags.c_contiguous


def refusal(folder):
    with pytest.raises(ModelError) as caught:
        weights = load_weights(folder)
        for name in weights.tensors:
            weights[name]
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("kind", FORMATS)
def test_reads_each_format_as_float32(tmp_path, kind, dtype):
    save(sample(dtype), tmp_path, kind)
    assert_same(load_weights(tmp_path), sample(dtype))


@pytest.mark.parametrize("kind", FORMATS)
def test_reads_shards(tmp_path, kind):
    save_shards(sample(), tmp_path, kind)
    assert_same(load_weights(tmp_path), sample())


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("kind", TORCH_FORMATS)
def test_views_of_one_storage_keep_their_strides_and_offsets(tmp_path, kind, dtype):
    base = sample(dtype)["matrix"]
    views = {
        "base": base,
        "tied": torch.nn.Parameter(base),
        "transposed": base.T,
        "window": base[3:20:2, 5::3],
        "last": base[-1, -1],
        "expanded": base[4].expand(3, -1),
    }
    save(views, tmp_path, kind)
    weights = load_weights(tmp_path)
    weights["base"][:] = 0  # a caller's edit reaches no other look-up
    assert_same(weights, views)


@pytest.mark.parametrize("kind", TORCH_FORMATS)
def test_reads_a_module_state_dict(tmp_path, kind):
    state = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.BatchNorm1d(4)).state_dict()
    save(state, tmp_path, kind)
    assert_same(load_weights(tmp_path), state)


def test_a_missing_tensor_is_named(tmp_path):
    save(sample(), tmp_path, "safetensors")
    weights = load_weights(tmp_path)
    default = np.zeros(1, np.float32)
    assert weights.get("absent", default) is default and weights.get("bias", default).shape == (7,)
    with pytest.raises(ModelError, match="no tensor 'absent'"):
        weights["absent"]


def test_a_folder_without_weights_is_refused(tmp_path):
    assert "model.safetensors or pytorch_model.bin" in refusal(tmp_path)


def test_a_missing_shard_is_named(tmp_path):
    save_shards(sample(), tmp_path, "safetensors")
    (tmp_path / "bias-model.safetensors").unlink()
    assert "bias-model.safetensors is missing" in refusal(tmp_path)


@pytest.mark.parametrize("text", ["{", "[]", '{"weight_map": {"a": "../model.safetensors"}}'])
def test_a_bad_shard_list_is_refused(tmp_path, text):
    save(sample(), tmp_path, "safetensors")
    (folder := tmp_path / "model").mkdir()
    (folder / "model.safetensors.index.json").write_text(text)
    assert "model.safetensors.index.json" in refusal(folder)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_file_cut_anywhere_is_refused(tmp_path, kind):
    path = save(sample(), tmp_path, kind)
    whole = path.read_bytes()
    for length in [*range(0, len(whole), 97), len(whole) - 1]:
        path.write_bytes(whole[:length])
        assert f"{path} is damaged" in refusal(tmp_path)


def test_a_flipped_byte_in_a_zip_is_refused(tmp_path):
    path = save(sample(), tmp_path, "zip")
    data = bytearray(path.read_bytes())
    data[data.index(sample()["bias"].numpy().tobytes())] ^= 1
    path.write_bytes(data)
    assert "CRC" in refusal(tmp_path)


@pytest.mark.parametrize("kind", ["safetensors", "zip"])
def test_a_git_lfs_pointer_gets_its_remedy(tmp_path, kind):
    (tmp_path / file_name(kind)).write_text("version https://git-lfs.github.com/spec/v1\nsize 9\n")
    assert "git lfs pull" in refusal(tmp_path)


@pytest.mark.parametrize("kind", TORCH_FORMATS)
def test_a_pickle_cannot_call_functions(tmp_path, kind):
    marker = tmp_path / "called"

    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(marker),)

    save({"weight": MakesAFolder()}, tmp_path, kind)
    assert "only plain tensors are unpickled" in refusal(tmp_path)
    assert not marker.exists()


@pytest.mark.parametrize("kind", TORCH_FORMATS)
def test_a_nested_training_checkpoint_is_refused(tmp_path, kind):
    save({"model": sample()}, tmp_path, kind)
    assert "'model' is not a tensor" in refusal(tmp_path)


def test_a_tensor_larger_than_its_storage_is_refused(tmp_path):
    path = save({"weight": torch.zeros(7)}, tmp_path, "zip")
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    seven, eight = (pickle.BININT1 + bytes([size]) + pickle.TUPLE1 for size in (7, 8))
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data.replace(seven, eight))
    assert "'weight' reaches outside its storage" in refusal(tmp_path)
