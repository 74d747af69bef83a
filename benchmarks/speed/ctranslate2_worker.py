"""CTranslate2 in our precision, in a worker process so that its threads and memory are its own."""

import ctypes
import multiprocessing
import os
import shutil
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from benchmarks.speed.subject import Subject
from benchmarks.support.common import peak_memory, progress

_SUMMARIZING = {
    "min_decoding_length": 55,
    "max_decoding_length": 141,
    "length_penalty": 2,
    "no_repeat_ngram_size": 3,
}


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


@dataclass(frozen=True)
class Peer:
    worker: ProcessPoolExecutor
    subject: Subject
    folder: Path
    setting: Setting

    def run(self, calls: list[list[str]]) -> Run:
        return self.worker.submit(
            _timed_run, self.subject, self.folder, self.setting, calls
        ).result()

    def peak_memory(self) -> str:
        return peak_memory(self.worker.submit(os.getpid).result())


class Pieces:
    """Text to vocabulary pieces and back, by the library that reads the model's tokenizer."""

    def __init__(self, path: Path) -> None:
        self._is_json = path.suffix == ".json"
        if self._is_json:
            from tokenizers import Tokenizer

            self._tokenizer: Any = Tokenizer.from_file(str(path))
        else:
            from sentencepiece import SentencePieceProcessor

            self._tokenizer = SentencePieceProcessor(model_file=str(path))

    def split(self, text: str) -> list[str]:
        """With the end mark."""
        if self._is_json:
            return list(self._tokenizer.encode(text).tokens)
        return [*self._tokenizer.encode(text, out_type=str), "</s>"]

    def join(self, pieces: list[str]) -> str:
        if self._is_json:
            return str(self._tokenizer.decode(list(map(self._tokenizer.token_to_id, pieces))))
        return "".join(pieces).replace("▁", " ").strip()


@contextmanager
def start_peer(subject: Subject, folder: Path, setting: Setting) -> Iterator[Peer]:
    with new_worker() as worker:
        yield Peer(worker, subject, folder, setting)


def converted_model(subject: Subject, cache_folder: Path) -> Path:
    """The model in CTranslate2's format, converted on first use."""
    name = f"{Path(subject.model).name}-{subject.precision}-ctranslate2-{version('ctranslate2')}"
    return built_once(cache_folder / name, partial(_convert, subject))


def built_once(folder: Path, build: Callable[[Path], None]) -> Path:
    """If the folder is missing, a worker process builds it, whole or not at all."""
    if not folder.exists():
        progress(f"Building {folder}")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch, new_worker() as worker:
            worker.submit(build, Path(scratch, "model")).result()
            shutil.move(Path(scratch, "model"), folder)
    return folder


def new_worker() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _convert(subject: Subject, folder: Path) -> None:
    from ctranslate2.converters import TransformersConverter

    converter = TransformersConverter(subject.model, copy_files=[subject.tokenizer_file])
    converter.convert(str(folder), quantization=subject.precision)


@cache
def _load(subject: Subject, folder: Path, setting: Setting) -> tuple[Any, Pieces]:
    # Its converters import these if they can, which would be counted as its memory.
    sys.modules.update(torch=None, transformers=None)  # type: ignore[call-overload]
    if subject.device == "cuda":
        _preload_cublas()
    import ctranslate2

    translator = ctranslate2.Translator(
        str(folder),
        device=subject.device,
        compute_type=subject.precision,
        inter_threads=setting.inter_threads,
        intra_threads=setting.intra_threads,
    )
    return translator, Pieces(folder / subject.tokenizer_file)


def _preload_cublas() -> None:
    """CTranslate2 looks for CUDA 12's on the system's path alone, where a wheel's is not."""
    wheel = Path(sysconfig.get_path("purelib"), "nvidia/cublas/lib")
    for name in ("libcublasLt.so.12", "libcublas.so.12"):
        if (wheel / name).exists():
            ctypes.CDLL(str(wheel / name))


def _timed_run(subject: Subject, folder: Path, setting: Setting, calls: list[list[str]]) -> Run:
    translator, pieces = _load(subject, folder, setting)
    limit = {"max_decoding_length": subject.fixed_length} if subject.fixed_length else {}
    translations = []
    start = time.perf_counter()
    for sentences in calls:
        if subject.summarizes:
            limit = _SUMMARIZING | {"target_prefix": [["<s>"]] * len(sentences)}
        results = translator.translate_batch(
            [pieces.split(subject.task_prefix + sentence) for sentence in sentences],
            beam_size=subject.beam_size,
            max_batch_size=setting.max_batch_size,
            **limit,
        )
        translations += [pieces.join(result.hypotheses[0]) for result in results]
    return Run(translations, time.perf_counter() - start)
