import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from crossgaze_base.bundle import GRAPHS, WEIGHTS
from crossgaze_export.graphs.int8 import quantize

matrices = arrays(
    np.float32,
    array_shapes(min_dims=2, max_dims=2, max_side=9),
    elements=st.integers(-100_000, 100_000).map(lambda each: np.float32(each / 1000)),
)


@pytest.mark.parametrize("name", ["t5", "t5-gated", "marian"])
@pytest.mark.parametrize("precision", ["float32", "float16", "int8"])
def test_graphs_pass_the_checker_and_share_one_weight_file(zoo, name, precision):
    for graph in GRAPHS:
        path = zoo.bundle(name, precision) / f"{graph}.onnx"
        onnx.checker.check_model(path, full_check=True)
        tensors = onnx.load(path, load_external_data=False).graph.initializer
        files = {e.value for tensor in tensors for e in tensor.external_data if e.key == "location"}
        assert files == (set() if graph == "move" else {WEIGHTS})


def test_lower_precisions_are_smaller(zoo):
    sizes = [
        (zoo.bundle("marian", precision) / WEIGHTS).stat().st_size
        for precision in ("int8", "float16", "float32")
    ]
    assert sizes[0] < sizes[1] < sizes[2]


@settings(deadline=None, database=None)
@given(matrices)
def test_neighbouring_int8_products_fit_16_bits(weight):
    levels, _ = quantize(weight)
    levels = levels.T.astype(np.int64)  # [in, out]
    first, second = levels[:-1:2], levels[1::2]
    for a, b in [(255, 255), (255, 0), (0, 255)]:
        assert np.abs(a * first + b * second).max(initial=0) <= np.iinfo(np.int16).max


@settings(deadline=None, database=None)
@given(matrices)
def test_int8_weights_are_within_half_a_level(weight):
    levels, scale = quantize(weight)
    errors = np.abs(levels.T * scale - weight.T).max(axis=0)
    assert (errors <= 0.501 * scale).all()
    peak = np.abs(weight).max(axis=1)
    # Levels are coarser than that only where they hold the row all but exactly.
    assert ((scale <= 2.001 * peak / 127) | (errors <= 0.0011 * peak))[peak > 0].all()
