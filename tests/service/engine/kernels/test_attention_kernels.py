"""Attention's kernels against the ONNX functions that define them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from crossgaze.engine.search.cache_slots import LiveRows
from crossgaze_base.manifest import MASKED, Dimensions, State
from crossgaze_export.graphs.contract import Step
from crossgaze_export.graphs.multi_head import Beams, FusedSources, Heads
from tests.support.kernel_inputs import normal, rows_of


def attending(heads, by_age):
    states = [
        State(name=f"{role}_{part}.0", kind=kind, groups=heads.number, width=heads.width)
        for role, kind in (("self", "token"), ("cross", "sentence"))
        for part in ("keys", "values")
    ]
    sizes = {"vocabulary": 1, "layers": 1, "encoder_layers": 1, "heads": heads.number}

    def build(g):
        step = Step(g, Dimensions(**sizes, attention=[], states=states), np.float16)
        beams, width = Beams(g, step, heads, by_age), heads.number * heads.width
        source = step.state("cross_keys.0"), step.state("cross_values.0")
        own = beams.to_own(rows_of(g, 3 * width), 0)
        contexts = beams.to_source(rows_of(g, width, "queries"), *source)
        return [own, contexts, g.Flatten(beams.source_weights[0], axis=3)]

    return build


def attention_feeds(heads, beams):
    chance, width = np.random.default_rng(beams), heads.number * heads.width
    rows = LiveRows(np.arange(beams) < np.array([[beams], [1], [-(-beams // 2)]]))
    ages = chance.integers(-6, 9, (3, beams, 21)).clip(0) * rows.live[:, :, None]
    ages[1, :, 9:], ages[rows.lanes, rows.beams, rows.beams] = 0, 1
    feeds = {"ages": ages, "slots": rows.beams, "grid": rows.grid}
    feeds |= {"lanes": rows.lanes, "cells": rows.cells}
    feeds |= {"x": normal(len(rows.cells), 3 * width), "queries": normal(len(rows.cells), width)}
    padding = np.arange(11) >= np.array([11, 1, 6])[:, None, None, None]
    feeds["source_bias"] = (padding * MASKED).astype(np.float32)
    for seed, part in enumerate(("keys", "values")):
        for role, length in (("self", 21), ("cross", 11)):
            cache = normal(3, heads.number, length, heads.width, seed=seed)
            feeds[f"{role}_{part}.0"] = cache.astype(np.float16)
    return rows, feeds


@pytest.mark.parametrize("heads", [Heads(1, 16), Heads(2, 32), Heads(3, 48), Heads(8, 64)], ids=str)
@pytest.mark.parametrize("beams", [1, 4, 7])
@pytest.mark.parametrize("relative", [False, True])
def test_attention(both, any_build, heads, beams, relative):
    by_age = normal(6, heads.number) if relative else np.zeros((2, 1), np.float32)
    by_age[0] = MASKED
    plain, compiled = both(attending(heads, by_age), any_build)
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


@pytest.mark.parametrize("heads", [Heads(1, 16), Heads(3, 48), Heads(8, 64)], ids=str)
@pytest.mark.parametrize("relative", [False, True])
def test_the_encoders_attention(both, any_build, heads, relative):
    def build(g):
        padding = g.input("padding", np.float32, "B", 1, 1, "S")
        bias = g.input("bias", np.float32, heads.number, "S", "S") if relative else None
        attention = FusedSources(g, None, heads, padding, relative=bias)
        return [attention.to_own(rows_of(g, 3 * heads.number * heads.width), 0)]

    plain, compiled = both(build, any_build)
    for lengths in ([1], [4, 3], [13, 1, 6]):
        size = max(lengths)
        padding = np.arange(size) >= np.array(lengths)[:, None, None, None]
        feeds = {"x": normal(len(lengths) * size, 3 * heads.number * heads.width)}
        feeds["padding"] = (padding * MASKED).astype(np.float32)
        feeds |= {"bias": normal(heads.number, size, size)} if relative else {}
        assert_allclose(compiled(**feeds), plain(**feeds), atol=1e-4)
