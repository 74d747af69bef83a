"""CTranslate2 in int8, in a worker process so that its threads and memory are its own."""

import multiprocessing
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from benchmarks.common import BEAM_SIZE, MODEL, TASK_PREFIX, peak_memory, progress


@dataclass(frozen=True)
class Setting:
    inter_threads: int
    intra_threads: int
    max_batch_size: int = 0  # 0: a call's sentences are one batch


@dataclass(frozen=True)
class Run:
    """One pass over a workload, timed from text in to text out."""

    translations: list[str]
    seconds: float
    target_tokens: int | None = None


@dataclass(frozen=True)
class Peer:
    worker: ProcessPoolExecutor
    folder: Path
    setting: Setting

    def run(self, calls: list[list[str]]) -> Run:
        return self.worker.submit(_timed_run, self.folder, self.setting, calls).result()

    def peak_memory(self) -> str:
        return peak_memory(self.worker.submit(os.getpid).result())


@contextmanager
def start_peer(folder: Path, setting: Setting) -> Iterator[Peer]:
    with _new_worker() as worker:
        yield Peer(worker, folder, setting)


def converted_model(cache_folder: Path) -> Path:
    """The model in CTranslate2's format, converted on first use."""
    folder = cache_folder / f"{Path(MODEL).name}-int8-ctranslate2-{version('ctranslate2')}"
    if not folder.exists():
        progress(f"Converting {MODEL} into {folder}")
        cache_folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache_folder) as scratch, _new_worker() as worker:
            worker.submit(_convert, Path(scratch, "model")).result()
            shutil.move(Path(scratch, "model"), folder)
    return folder


def _new_worker() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _convert(folder: Path) -> None:
    from ctranslate2.converters import TransformersConverter

    converter = TransformersConverter(MODEL, copy_files=["tokenizer.json"])
    converter.convert(str(folder), quantization="int8")


@cache
def _load(folder: Path, setting: Setting) -> tuple[Any, Any]:
    # Its converters import these if they can, which would be counted as its memory.
    sys.modules.update(torch=None, transformers=None)  # type: ignore[call-overload]
    import ctranslate2
    from tokenizers import Tokenizer

    translator = ctranslate2.Translator(
        str(folder),
        compute_type="int8",
        inter_threads=setting.inter_threads,
        intra_threads=setting.intra_threads,
    )
    return translator, Tokenizer.from_file(str(folder / "tokenizer.json"))


def _timed_run(folder: Path, setting: Setting, calls: list[list[str]]) -> Run:
    translator, tokenizer = _load(folder, setting)
    translations, target_tokens = [], 0
    start = time.perf_counter()
    for sentences in calls:
        results = translator.translate_batch(
            [tokenizer.encode(TASK_PREFIX + sentence).tokens for sentence in sentences],
            beam_size=BEAM_SIZE,
            max_batch_size=setting.max_batch_size,
        )
        for result in results:
            ids = [tokenizer.token_to_id(piece) for piece in result.hypotheses[0]]
            translations.append(tokenizer.decode(ids))
            target_tokens += len(ids)
    return Run(translations, time.perf_counter() - start, target_tokens)
