"""Each kernel against the ONNX function that defines it, which ONNX Runtime runs by itself."""

import sysconfig
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hatch_build
from crossgaze import Translator
from crossgaze.engine import kernels
from crossgaze.engine.device import choose_device, open_session, session_options
from crossgaze.engine.model import Model
from crossgaze.engine.slots import Rows
from crossgaze.errors import DeviceError
from crossgaze_export.bundle import WEIGHTS, open_bundle
from crossgaze_export.graphs import output_layer
from crossgaze_export.graphs.builder import Builder, WeightFile
from crossgaze_export.graphs.contract import Step, build_move
from crossgaze_export.graphs.layers import Linear, Norm, add_and_norm, linear
from crossgaze_export.graphs.multi_head import Beams, Heads
from crossgaze_export.manifest import MASKED, Dimensions, State
from tests.checkpoints import SENTENCES

pytestmark = pytest.mark.skipif(
    sysconfig.get_platform() != "linux-x86_64", reason="the kernels are for x86-64 Linux"
)
IMITATIONS = ["IMITATE_AVX512", "IMITATE_AVXVNNI"]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernels")

    @cache
    def find(name):
        if name not in IMITATIONS:
            return kernels.usable_libraries()[name]
        path = folder / f"{name}.so"
        hatch_build.compile_kernels(path, [f"-D{name}", "-Wno-psabi"], folder)
        return path

    return find


@pytest.fixture(params=[*kernels.usable_libraries(), *IMITATIONS])
def any_build(request, library):
    """What this processor can run, and the VNNI builds with their one instruction spelt out."""
    return library(request.param)


@pytest.fixture
def both(tmp_path):
    """Builds a graph, and gives its plain session and the one with kernels, as functions."""

    def open_both(build, library=None):
        with (tmp_path / WEIGHTS).open("wb") as file:
            g = Builder("tested", WeightFile(file), "int8")
            for number, each in enumerate(build(g) or []):
                dtype = np.int64 if each.name == "ids" else np.float32
                g.output(f"out{number}", each, dtype, None, None)
        assert g.function_names
        (tmp_path / "g.onnx").write_bytes(g.serialize())
        library = library or kernels.choose_kernels().library
        plain = open_session(tmp_path / "g.onnx", choose_device("cpu"))
        compiled = open_session(
            tmp_path / "g.onnx", choose_device("cpu"), session_options(2, library)
        )
        return (lambda **feeds: plain.run(None, feeds)), (lambda **feeds: compiled.run(None, feeds))

    return open_both


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def on_levels(x, levels):
    """Rows that quantise without a tie, so that both sides round them alike."""
    return np.rint(x / np.abs(x).max(axis=1, keepdims=True) * levels).astype(np.float32) / 7


def rows_of(g, width, name="x"):
    return g.input(name, np.float32, "R", width)


def test_this_install_has_its_kernels():
    assert "avx2" in kernels.usable_libraries()
    assert set(kernels.INSTRUCTION_SETS) == set(hatch_build.INSTRUCTION_SETS)


@pytest.mark.parametrize(("width", "columns"), [(1, 1), (7, 17), (64, 64), (130, 203), (512, 700)])
@pytest.mark.parametrize("rectify", [False, True])
def test_products(both, any_build, width, columns, rectify):
    layer = Linear(normal(columns, width), normal(columns) if width % 4 else None)
    plain, compiled = both(
        lambda g: [linear(g, rows_of(g, width), layer, rectify=rectify)], any_build
    )
    for rows in (1, 2, 3, 4, 5, 6, 7, 13):
        x = on_levels(normal(rows, width), 127)
        x[:, 0] = 255 / 7 if rectify else 127 / 7
        x[1:2] = 0
        assert_allclose(compiled(x=x), plain(x=x), rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_sums_do_not_saturate(both, any_build, sign):
    weight = np.full((64, 2048), sign, np.float32)
    weight[32:, 1::2] = 0
    _, compiled = both(lambda g: [linear(g, rows_of(g, 2048), Linear(weight))], any_build)
    assert_allclose(compiled(x=np.ones((1, 2048), np.float32))[0][0], weight.sum(axis=1), rtol=0.01)


def test_a_sparse_row_is_the_same_alone_as_beside_dense_ones(both, any_build):
    layer = Linear(normal(192, 256), normal(192))
    _, compiled = both(lambda g: [linear(g, rows_of(g, 256), layer, rectify=True)], any_build)
    sparse = normal(3, 256) - 1.7
    assert 0 < (sparse > 0).mean() < 0.1
    [together] = compiled(x=np.vstack([sparse, np.abs(normal(2, 256))]))
    assert_array_equal(compiled(x=sparse)[0], together[:3])


@pytest.mark.parametrize("rectify", [False, True])
@pytest.mark.parametrize("nan", [np.nan, -np.nan])
def test_a_nan_is_not_hidden_and_stays_in_its_row(both, rectify, nan):
    layer = Linear(normal(9, 20))
    _, compiled = both(lambda g: [linear(g, rows_of(g, 20), layer, rectify=rectify)])
    x = normal(3, 20)
    x[1, 4] = nan
    assert np.isnan(compiled(x=x)[0]).mean(axis=1).tolist() == [0, 1, 0]


def test_a_layer_of_zeros_is_the_same_bytes_in_both_of_its_layouts(both):
    layer = Linear(np.zeros((64, 128), np.float32), normal(64))
    for session in both(lambda g: [linear(g, rows_of(g, 128), layer, rectify=True)]):
        assert_array_equal(session(x=normal(1, 128))[0][0], layer.bias)


@pytest.mark.parametrize("width", [3, 8, 45, 512])
@pytest.mark.parametrize("centred", [False, True])
def test_norms(both, width, centred):
    norm = Norm(normal(width), normal(width, seed=1) if centred else None, 0.01)
    plain, compiled = both(
        lambda g: add_and_norm(g, rows_of(g, width), rows_of(g, width, "update"), norm)
    )
    feeds = {"x": normal(5, width) + 2, "update": normal(5, width, seed=1)}
    assert_allclose(compiled(**feeds), plain(**feeds), atol=1e-4)


def choosing(layer):
    def build(g):
        asked = g.input("k", np.int64, 1), g.input("wanted", np.int64, "R", "W")
        chosen = output_layer.best_tokens(g, rows_of(g, layer.weight.shape[1]), layer, *asked)
        chosen[1].name = "ids"
        return chosen

    return build


@pytest.mark.parametrize(("size", "k"), [(1, 1), (5, 5), (8, 3), (1003, 1), (1003, 40)])
def test_best_tokens(both, size, k):
    weight = normal(size, 16)
    weight[size // 2 :] = weight[: size - size // 2]  # ties go to the lower id
    plain, compiled = both(choosing(Linear(weight)))
    feeds = {"x": on_levels(normal(6, 16), 127), "k": np.array([k])}
    feeds["wanted"] = np.arange(12).reshape(6, 2) % size
    for found, expected in zip(compiled(**feeds), plain(**feeds), strict=True):
        assert_allclose(found, expected, rtol=1e-6, atol=2e-4)


@pytest.fixture
def screened(both, monkeypatch):
    """An output layer with what trained ones have: a shared direction, and uneven scales."""
    monkeypatch.setattr(output_layer, "_SCREENED_WEIGHTS", 0)

    def open_both(size, width, library=None):
        uneven = np.exp(normal(width) / 2) * np.exp(normal(size, 1) / 4)
        layer = Linear(normal(size, width) * uneven + 3 * normal(width, seed=1), normal(size))
        return layer, *both(choosing(layer), library)

    return open_both


@pytest.mark.parametrize("sharpness", [0.3, 3])
@pytest.mark.parametrize(("size", "width"), [(3001, 64), (900, 2048)])
def test_screening_finds_the_best_tokens(screened, any_build, size, width, sharpness):
    layer, plain, compiled = screened(size, width, any_build)
    x = normal(14, width) * sharpness / width**0.5
    # Parallel to a token, a row gives the largest sum that 16 bits have to hold.
    x[:4] = (layer.weight[:4] - layer.weight.mean(axis=0)) / layer.weight.var(axis=0) / 8
    for k in (8, 100):
        feeds = {"x": x, "k": np.array([k]), "wanted": np.arange(28).reshape(14, 2)}
        (top, ids, wanted), (exact_top, exact_ids, exact_wanted) = compiled(**feeds), plain(**feeds)
        assert (ids == exact_ids).mean() > 0.99
        assert_allclose(top, exact_top, atol=0.06)
        assert_allclose(wanted, exact_wanted, atol=0.06)


def test_screening_does_not_follow_k_or_the_other_rows(screened):
    _, _, compiled = screened(3001, 64)
    x, wanted = normal(9, 64) / 3, np.zeros((9, 1), np.int64)
    together = compiled(x=x, k=np.array([300]), wanted=wanted)
    for row in range(9):
        alone = compiled(x=x[row, None], k=np.array([8]), wanted=wanted[:1])
        for part, whole in zip(alone, together, strict=True):
            assert_array_equal(part[0], whole[row, :8])


def attending(heads, by_age):
    states = [
        State(name=f"{role}_{part}.0", kind=kind, groups=heads.number, width=heads.width)
        for role, kind in (("self", "token"), ("cross", "sentence"))
        for part in ("keys", "values")
    ]
    sizes = {"vocabulary": 1, "layers": 1, "encoder_layers": 1, "heads": heads.number}

    def build(g):
        step = Step(g, Dimensions(**sizes, attention=[], states=states))
        beams, width = Beams(g, step, heads, by_age), heads.number * heads.width
        source = step.state("cross_keys.0"), step.state("cross_values.0")
        own = beams.to_own(rows_of(g, 3 * width), 0)
        contexts = beams.to_source(rows_of(g, width, "queries"), *source)
        return [own, contexts, g.Flatten(beams.source_weights[0], axis=3)]

    return build


def attention_feeds(heads, beams):
    chance, width = np.random.default_rng(beams), heads.number * heads.width
    rows = Rows(np.arange(beams) < np.array([[beams], [1], [-(-beams // 2)]]))
    ages = chance.integers(-6, 9, (3, beams, 21)).clip(0) * rows.live[:, :, None]
    ages[1, :, 9:], ages[rows.lanes, rows.beams, rows.beams] = 0, 1
    feeds = {"ages": ages, "slots": rows.beams, "grid": rows.grid}
    feeds |= {"lanes": rows.lanes, "cells": rows.cells}
    feeds |= {"x": normal(len(rows.cells), 3 * width), "queries": normal(len(rows.cells), width)}
    padding = np.arange(11) >= np.array([11, 1, 6])[:, None, None, None]
    feeds["source_bias"] = (padding * MASKED).astype(np.float32)
    for seed, part in enumerate(("keys", "values")):
        feeds[f"self_{part}.0"] = normal(3, heads.number, 21, heads.width, seed=seed)
        feeds[f"cross_{part}.0"] = normal(3, heads.number, 11, heads.width, seed=seed)
    return rows, feeds


@pytest.mark.parametrize("heads", [Heads(1, 16), Heads(3, 48), Heads(8, 64)], ids=str)
@pytest.mark.parametrize("beams", [1, 4, 7])
@pytest.mark.parametrize("relative", [False, True])
def test_attention(both, heads, beams, relative):
    by_age = normal(6, heads.number) if relative else np.zeros((2, 1), np.float32)
    by_age[0] = MASKED
    plain, compiled = both(attending(heads, by_age))
    rows, feeds = attention_feeds(heads, beams)
    (*found, weights), (*expected, plain_weights) = compiled(**feeds), plain(**feeds)
    for ours, theirs in zip(found, expected, strict=True):
        assert_allclose(ours, theirs, atol=1e-4)
    live = np.broadcast_to(rows.live[:, None], (3, heads.number, beams)).ravel()
    assert_allclose(weights[live], plain_weights[live], atol=1e-4)


@pytest.mark.parametrize(
    ("name", "value"), [("slots", 21), ("slots", -1), ("cells", 12), ("cells", 0), ("ages", -1)]
)
def test_an_index_outside_its_tensor_is_refused(both, name, value):
    _, compiled = both(attending(Heads(2, 16), np.zeros((2, 1), np.float32)))
    _, feeds = attention_feeds(Heads(2, 16), 4)
    feeds[name].flat[-1] = value
    with pytest.raises(Exception, match="break the rule"):
        compiled(**feeds)


@pytest.mark.parametrize("length", [2, 5, 9])
def test_moving_lanes(both, length):
    plain, compiled = both(lambda g: build_move(g, None))
    feeds = {"into": normal(4, 2, 5, 3), "from": normal(3, 2, length, 3, seed=1)}
    feeds |= {"from_lanes": np.array([2, 2, 0]), "into_lanes": np.array([[0], [3], [1]])}
    assert_array_equal(compiled(**feeds), plain(**feeds))


@pytest.mark.parametrize("setting", ["off", "avx2"])
def test_the_setting_chooses_and_the_model_says_which(zoo, monkeypatch, setting):
    monkeypatch.setenv("CROSSGAZE_KERNELS", setting)
    with Translator(zoo.bundle("t5", "int8"), device="cpu") as translator:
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
