"""The recurrent unit's kernel against the ONNX function that defines it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from crossgaze.engine.search.cache_slots import LiveRows, Slots
from crossgaze_base.manifest import Dimensions, State
from crossgaze_export.graphs import ssru
from crossgaze_export.graphs.contract import Step
from tests.support.kernel_inputs import normal, rows_of

LANES, SLOTS = 3, 24


def recurring(width):
    states = [State(name=ssru.cells_name(0), kind="token", groups=1, width=width)]
    sizes = {"vocabulary": 1, "layers": 1, "encoder_layers": 1, "heads": 1}

    def build(g):
        step = Step(g, Dimensions(**sizes, attention=[], states=states), np.float16)
        return [ssru.in_a_step(g, rows_of(g, 2 * width), step, 0)]

    return build


def feeds_after(steps, width, beams):
    chance, slots = np.random.default_rng(beams), Slots(beams)
    rows = LiveRows(np.arange(beams) < np.array([[beams], [1], [-(-beams // 2)]]))
    slots.resize(LANES, SLOTS)
    for _ in range(steps):
        parents = chance.integers(rows.live.sum(axis=1, keepdims=True), size=(LANES, beams))
        taken = slots.take(rows, parents)
    return {
        "x": 4 * normal(len(rows.cells), 2 * width),
        ssru.cells_name(0): normal(LANES, 1, SLOTS, width).astype(np.float16),
        **{"ages": slots.ages, "slots": taken, "lanes": rows.lanes, "cells": rows.cells},
    }


@pytest.mark.parametrize("width", [16, 384])
@pytest.mark.parametrize("beams", [1, 4, 7])
@pytest.mark.parametrize("steps", [1, 3])
def test_a_step(both, any_build, width, beams, steps):
    plain, compiled = both(recurring(width), any_build)
    feeds = feeds_after(steps, width, beams)
    (pool, outputs), (plain_pool, plain_outputs) = compiled(**feeds), plain(**feeds)
    assert_allclose(outputs, plain_outputs, atol=1e-5)
    assert_allclose(pool, plain_pool, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize(("name", "value"), [("slots", SLOTS), ("slots", -1), ("cells", 12)])
def test_an_index_outside_its_tensor_is_refused(both, name, value):
    _, compiled = both(recurring(16))
    feeds = feeds_after(2, 16, 4)
    feeds[name].flat[-1] = value
    with pytest.raises(Exception, match="break the rule"):
        compiled(**feeds)
