"""Each kernel against the ONNX function that defines it, which ONNX Runtime runs by itself."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hatch_build
from crossgaze import Translator
from crossgaze.engine import kernels
from crossgaze.engine.runtime.device import choose_device
from crossgaze.engine.runtime.model import Model
from crossgaze.errors import DeviceError
from crossgaze_base.bundle import open_bundle
from crossgaze_export.graphs.activations import Nonlinearity
from crossgaze_export.graphs.contract import build_move
from crossgaze_export.graphs.layers import Linear, Norm, add_and_norm, linear
from tests.support.checkpoints import SENTENCES
from tests.support.kernel_inputs import choosing, normal, on_levels, rows_of

RELU = Nonlinearity("relu")


def test_this_install_has_its_kernels():
    assert "avx2" in kernels.usable_libraries()
    assert set(kernels.INSTRUCTION_SETS) == set(hatch_build.INSTRUCTION_SETS)


@pytest.mark.parametrize(("width", "columns"), [(1, 1), (7, 17), (64, 64), (130, 203), (512, 700)])
@pytest.mark.parametrize("after", [None, RELU, RELU._replace(is_sparse=False)])
def test_products(both, any_build, width, columns, after):
    layer = Linear(normal(columns, width), normal(columns) if width % 4 else None)
    plain, compiled = both(lambda g: [linear(g, rows_of(g, width), layer, after)], any_build)
    for rows in (1, 2, 3, 4, 5, 6, 7, 13):
        x = on_levels(normal(rows, width), 127)
        x[:, 0] = 255 / 7 if after else 127 / 7
        x[1:2] = 0
        assert_allclose(compiled(x=x), plain(x=x), rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("activation", ["relu", "swish", "gelu", "gelu_tanh"])
@pytest.mark.parametrize(("width", "gated"), [(45, False), (45, True), (2048, True)])
def test_activations_inside_a_product(both, any_build, activation, width, gated):
    form, layer = Nonlinearity(activation, gated), Linear(np.eye(width, dtype=np.float32))
    plain, compiled = both(
        lambda g: [linear(g, rows_of(g, width * (1 + gated)), layer, form)], any_build
    )
    x = normal(19, width * (1 + gated)) * np.geomspace(0.01, 200, 19, dtype=np.float32)[:, None]
    [found], [expected] = compiled(x=x), plain(x=x)
    levels = np.abs(found - expected) / np.abs(expected).max(axis=1, keepdims=True) * 127
    assert levels.max() < 1.01  # a tie may round either way
    assert (levels > 0.01).mean() < 0.005
    x[1, 3] = np.nan
    assert np.isnan(compiled(x=x)[0]).all(axis=1).nonzero()[0].tolist() == [1]


@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_sums_do_not_saturate(both, any_build, sign):
    weight = np.full((64, 2048), sign, np.float32)
    weight[32:, 1::2] = 0
    _, compiled = both(lambda g: [linear(g, rows_of(g, 2048), Linear(weight))], any_build)
    assert_allclose(compiled(x=np.ones((1, 2048), np.float32))[0][0], weight.sum(axis=1), rtol=0.01)


@pytest.mark.parametrize("width", [24, 250, 512, 4104])
@pytest.mark.parametrize("after", [None, RELU, RELU._replace(is_sparse=False)])
@pytest.mark.parametrize("rows", [16, 47])
def test_a_row_is_the_same_alone_as_among_many(both, library, width, after, rows):
    """Among many, AVX2 sums runs of inputs in 16 bits. These reach that limit, and pass it."""
    weight, x = normal(80, width), normal(rows, width) / 9
    weight[:, -1], x[:, -1] = 6, 1  # which set the scales
    weight[16:32, :24], weight[32:48, :24] = 2.9, -2.9
    x[:12, :24] = np.linspace(-1, 1, 12)[:, None]
    layer = Linear(weight, normal(80))
    _, compiled = both(lambda g: [linear(g, rows_of(g, width), layer, after)], library("avx2"))
    assert_array_equal(compiled(x=x)[0], np.vstack([compiled(x=row[None])[0] for row in x]))


@pytest.mark.parametrize("columns", [64, 192, 576])
def test_a_sparse_row_is_the_same_alone_as_beside_dense_ones(both, any_build, columns):
    layer = Linear(np.sign(normal(columns, 256)) * np.float32([1, 0] * 128), normal(columns))
    _, compiled = both(lambda g: [linear(g, rows_of(g, 256), layer, RELU)], any_build)
    sparse = normal(3, 256) - 1.7
    sparse[0, :40:2] = 9  # the largest levels meet the largest weights, which no pair has limited
    assert 0 < (sparse > 0).mean() < 0.1
    [together] = compiled(x=np.vstack([sparse, np.abs(normal(2, 256))]))
    assert_array_equal(compiled(x=sparse)[0], together[:3])


@pytest.mark.parametrize("after", [None, RELU, RELU._replace(is_sparse=False)])
@pytest.mark.parametrize("nan", [np.nan, -np.nan])
def test_a_nan_is_not_hidden_and_stays_in_its_row(both, after, nan):
    layer = Linear(normal(9, 20))
    _, compiled = both(lambda g: [linear(g, rows_of(g, 20), layer, after)])
    x = normal(3, 20)
    x[1, 4] = nan
    assert np.isnan(compiled(x=x)[0]).mean(axis=1).tolist() == [0, 1, 0]


def test_a_layer_of_zeros_is_the_same_bytes_in_both_of_its_layouts(both):
    layer = Linear(np.zeros((64, 128), np.float32), normal(64))
    for session in both(lambda g: [linear(g, rows_of(g, 128), layer, RELU)]):
        assert_array_equal(session(x=normal(1, 128))[0][0], layer.bias)


@pytest.mark.parametrize("width", [3, 8, 45, 512])
@pytest.mark.parametrize("centred", [False, True])
def test_norms(both, any_build, width, centred):
    norm = Norm(normal(width), normal(width, seed=1) if centred else None, 0.01)
    plain, compiled = both(
        lambda g: add_and_norm(g, rows_of(g, width), rows_of(g, width, "update"), norm), any_build
    )
    feeds = {"x": normal(5, width) + 2, "update": normal(5, width, seed=1)}
    assert_allclose(compiled(**feeds), plain(**feeds), atol=1e-4)


@pytest.mark.parametrize(("size", "k"), [(1, 1), (5, 5), (8, 3), (1003, 1), (1003, 40)])
def test_best_tokens(both, any_build, size, k):
    weight = normal(size, 16)
    weight[size // 2 :] = weight[: size - size // 2]  # ties go to the lower id
    plain, compiled = both(choosing(Linear(weight)), any_build)
    feeds = {"x": on_levels(normal(6, 16), 127), "k": np.array([k])}
    feeds["wanted"] = np.arange(12).reshape(6, 2) % size
    for found, expected in zip(compiled(**feeds), plain(**feeds), strict=True):
        assert_allclose(found, expected, rtol=1e-6, atol=2e-4)


@pytest.mark.parametrize("length", [2, 5, 9])
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_moving_lanes(both, length, dtype):
    plain, compiled = both(
        lambda g: build_move(g, SimpleNamespace(halves_state=dtype == np.float16))
    )
    feeds = {
        "into": normal(4, 2, 5, 3).astype(dtype),
        "from": normal(3, 2, length, 3, seed=1).astype(dtype),
    }
    feeds |= {"from_lanes": np.array([2, 2, 0]), "into_lanes": np.array([[0], [3], [1]])}
    assert_array_equal(compiled(**feeds), plain(**feeds))


@pytest.mark.parametrize("setting", ["off", "avx2"])
def test_the_setting_chooses_and_the_model_says_which(zoo, monkeypatch, setting):
    bundle = zoo.bundle("t5", "int8")  # other tests share it, so the setting must not shape it
    monkeypatch.setenv("CROSSGAZE_KERNELS", setting)
    with Translator(bundle, device="cpu") as translator:
        reason = translator.models[0].device_reason
    assert ("plain ONNX" if setting == "off" else "avx2 kernels") in reason


def test_an_unknown_setting_is_refused(monkeypatch):
    monkeypatch.setenv("CROSSGAZE_KERNELS", "neon")
    with pytest.raises(DeviceError, match=r"cannot run 'neon'; use one of auto, off, .*avx2"):
        choose_device("cpu", "int8")


def test_t5_small_translates_alike_without_kernels(t5_small, t5_small_bundle, monkeypatch):
    monkeypatch.setattr(kernels, "usable_libraries", dict)
    with Translator(t5_small_bundle, device="cpu") as plain:
        assert "no kernels" in plain.models[0].device_reason
        expected = plain.translate(SENTENCES[:6], target="de", raw=True)
    found = t5_small.translate(SENTENCES[:6], target="de", raw=True)
    assert sum(a.text == b.text for a, b in zip(found, expected, strict=True)) >= 5
    scores = [[each.sentences[0].score for each in side] for side in (found, expected)]
    assert_allclose(*scores, atol=0.05)


def test_a_model_keeps_one_file_open_however_many_tables_it_has(zoo):
    bundle = open_bundle(zoo.bundle("t5", "int8"))
    before = len(list(Path("/proc/self/fd").iterdir()))
    model = Model(bundle, choose_device("cpu", "int8"))
    assert len(model.bundle.manifest.tables) > 10
    assert len(list(Path("/proc/self/fd").iterdir())) <= before + 1


def test_a_library_that_cannot_be_registered_is_named(zoo, tmp_path):
    device = replace(choose_device("cpu"), kernels=tmp_path / "gone.so")
    with pytest.raises(Exception, match=r"cannot load .*gone\.so"):
        Model(open_bundle(zoo.bundle("t5", "int8")), device)
