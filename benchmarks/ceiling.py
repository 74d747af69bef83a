"""How fast these cores multiply int8 matrices, and how much multiplying a translation needs."""

import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np

from benchmarks.common import BEAM_SIZE, core_count
from benchmarks.subject import Dimensions

_ROWS, _INPUTS, _OUTPUTS = 64, 512, 2048
_PRODUCTS = 4  # in one graph, so that the call from Python costs next to nothing
_BURSTS, _BURST_SECONDS = 3, 0.1


def operations(model: Dimensions, source_tokens: int, target_lengths: Sequence[int]) -> int:
    """Multiplications and additions in the products with weights. Lengths include end marks.

    Padding, attention's own products and steps past the winner's end are not counted.
    """
    square, feed_forward = model.width**2, 2 * model.width * model.feed_forward
    # Four projections in the encoder, and cross-attention's keys and values.
    per_source_token = model.layers * (6 * square + feed_forward)
    # Four in self-attention, and cross-attention's query and output.
    per_hypothesis = model.layers * (6 * square + feed_forward) + model.width * model.vocabulary
    hypotheses = sum(1 + BEAM_SIZE * (length - 1) for length in target_lengths)
    return 2 * (source_tokens * per_source_token + hypotheses * per_hypothesis)


def measure_ceiling() -> float:
    """Operations a second with a thread on every core: the best of a few short bursts."""
    cores = core_count()
    with ThreadPoolExecutor(cores) as pool:
        return max(_burst(pool, [_session()] * cores) for _ in range(_BURSTS))


def _burst(pool: ThreadPoolExecutor, sessions: list[Any]) -> float:
    feed = {"x": np.random.default_rng(0).integers(256, size=(_ROWS, _INPUTS), dtype=np.uint8)}
    start = time.perf_counter()

    def multiply(session: Any) -> int:
        calls = 0
        while time.perf_counter() - start < _BURST_SECONDS:
            session.run(None, feed)
            calls += 1
        return calls

    calls = sum(pool.map(multiply, sessions))
    return calls * _PRODUCTS * 2 * _ROWS * _INPUTS * _OUTPUTS / (time.perf_counter() - start)


@cache
def _session() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import
    # Imported here, or the peer's worker would load them too and count them as its memory.
    import onnxruntime
    from onnx import TensorProto, helper, numpy_helper

    generator = np.random.default_rng(0)
    constants = {"scale": np.array(1, np.float32), "zero": np.array(128, np.uint8)}
    nodes, outputs = [], []
    for number in range(_PRODUCTS):
        weight, y = f"weight{number}", f"y{number}"
        constants[weight] = generator.integers(-64, 64, (_INPUTS, _OUTPUTS), dtype=np.int8)
        operands = ["x", weight, "scale", "scale", "zero"]
        nodes.append(
            helper.make_node("MatMulIntegerToFloat", operands, [y], domain="com.microsoft")
        )
        outputs.append(helper.make_tensor_value_info(y, TensorProto.FLOAT, [_ROWS, _OUTPUTS]))
    x = helper.make_tensor_value_info("x", TensorProto.UINT8, [_ROWS, _INPUTS])
    initializers = [numpy_helper.from_array(array, name) for name, array in constants.items()]
    model = helper.make_model(
        helper.make_graph(nodes, "products", [x], outputs, initializers),
        opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)],
        ir_version=10,
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
