"""transformers in float32 on t5-small, in a worker process so that its memory is its own."""

import os
import time

from benchmarks.speed.ctranslate2_worker import Run, new_worker
from benchmarks.support.common import peak_memory


def run_transformers(sentences: list[str]) -> tuple[Run, str]:
    """One timed run, and the process's peak memory."""
    with new_worker() as worker:
        return worker.submit(_timed_run, sentences).result()


def _timed_run(sentences: list[str]) -> tuple[Run, str]:
    from benchmarks.numerics.oracle import Oracle

    oracle = Oracle()
    oracle.translate(["Hello."])
    start = time.perf_counter()
    translations = [
        "".join(pieces).removesuffix("</s>").replace("▁", " ").strip()
        for pieces in oracle.translate(sentences)
    ]
    return Run(translations, time.perf_counter() - start), peak_memory(os.getpid())
