"""How fast these cores multiply int8 matrices, and how much multiplying a translation needs."""

import ctypes
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from benchmarks.speed.subject import Subject
from benchmarks.support.common import core_count

_BURSTS, _ROUNDS_A_BURST = 3, 30_000_000


def operations(subject: Subject, source_tokens: int, target_lengths: Sequence[int]) -> int:
    """Multiplications and additions in the products with weights. Lengths include end marks.

    Padding, attention's own products and steps past the winner's end are not counted.
    """
    model = subject.dimensions
    square, feed_forward = model.width**2, 2 * model.width * model.feed_forward
    # Four projections in the encoder, and cross-attention's keys and values.
    per_source_token = model.layers * (6 * square + feed_forward)
    # Four in self-attention, and cross-attention's query and output.
    per_hypothesis = model.layers * (6 * square + feed_forward) + model.width * model.vocabulary
    hypotheses = sum(1 + subject.beam_size * (length - 1) for length in target_lengths)
    return 2 * (source_tokens * per_source_token + hypotheses * per_hypothesis)


def measure_ceiling() -> float | None:
    """Operations a second of the processor's own instruction, with a thread on every core.

    It is the best of a few short bursts, and None where there are no kernels.
    """
    if not (multiply := _bare_loop()):
        return None
    cores, rates = core_count(), []
    with ThreadPoolExecutor(cores) as pool:
        for _ in range(_BURSTS):
            start = time.perf_counter()
            done = sum(pool.map(multiply, [_ROUNDS_A_BURST] * cores))
            rates.append(done / (time.perf_counter() - start))
    return max(rates)


@cache
def _bare_loop() -> Callable[[int], int] | None:
    # Imported here, or the peer's worker would load it too and count it as its memory.
    from crossgaze.engine.kernels import usable_libraries

    if not (fastest := next(iter(usable_libraries()), None)):
        return None
    from hatch_build import INSTRUCTION_SETS, compile_kernels

    with tempfile.TemporaryDirectory() as folder:
        library, flags = Path(folder, "rate.so"), INSTRUCTION_SETS[fastest]
        compile_kernels(library, flags, Path(folder), Path(__file__).parent)
        multiply = ctypes.CDLL(str(library)).multiply_bare
    multiply.argtypes, multiply.restype = [ctypes.c_int64], ctypes.c_int64
    return multiply
