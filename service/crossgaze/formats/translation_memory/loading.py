"""Read files as translation memories, and settle which languages each is for."""

import logging
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crossgaze.formats.translation_memory.pair import Languages
from crossgaze.formats.translation_memory.reader import OtherLanguagesError, read_pairs
from crossgaze.text.language.detection import detect
from crossgaze.text.preprocess.detection_sample import prose_of
from crossgaze.tm.index import PairBuffer, TmIndex
from crossgaze.tm.memories import PairMemory, serves
from crossgaze_base.languages import fit

_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 100, 200

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MemoryFile:
    path: Path
    texts: dict[Languages, PairBuffer]  # by the languages that the file or the caller states

    @staticmethod
    def read(path: Path, source: str | None = None, target: str | None = None) -> "MemoryFile":
        """The newest pairs come first, since the first of equal entries is the one that is used."""
        texts: dict[Languages, PairBuffer] = defaultdict(PairBuffer)
        dates: dict[Languages, array[int]] = defaultdict(lambda: array("q"))
        for pair in read_pairs(path, source, target):
            languages = pair.languages[0] or source, pair.languages[1] or target
            texts[languages].add(pair.source, pair.target)
            dates[languages].append(pair.date)
        order = sorted(dates, key=lambda languages: -max(dates[languages]))
        return MemoryFile(
            path, {each: _newest_first(texts.pop(each), dates[each]) for each in order}
        )


def _newest_first(texts: PairBuffer, dates: "array[int]") -> PairBuffer:
    if min(dates) == max(dates):
        return texts
    ordered = PairBuffer()
    for entry in map(int, np.argsort(-np.frombuffer(dates, np.int64), kind="stable")):
        ordered.add(texts.text(entry, 0), texts.text(entry, 1))
    return ordered


def pair_memories(
    files: Iterable[MemoryFile], served: Sequence[tuple[str, str]]
) -> list[PairMemory]:
    """The files' memories in order, each indexed in whichever directions a model serves."""
    return [pair_memory for file in files for pair_memory in _memories(file, served)]


def _memories(file: MemoryFile, served: Sequence[tuple[str, str]]) -> list[PairMemory]:
    memories = []
    for stated, texts in file.texts.items():
        fitting = [pair for pair in served if serves(stated, pair)]
        fitting = fitting or [(b, a) for a, b in served if serves(stated, (b, a))]
        if not fitting:
            continue
        languages = _file_languages(stated, texts, fitting)
        for is_turned, own in enumerate([languages, languages[::-1]]):
            if any(serves(own, pair) for pair in served):
                memories.append(PairMemory(own, TmIndex(texts, is_reversed=bool(is_turned))))
        how = "" if all(stated) else ", going by its words"
        _log.info("%s: %d pairs from %s to %s%s", file.path, len(texts), *languages, how)
    if not memories:
        listed = ", ".join(f"{a or 'any language'} to {b or 'any'}" for a, b in file.texts)
        raise OtherLanguagesError(f"{file.path}: no model here translates {listed}")
    return memories


def _file_languages(
    stated: Languages, texts: PairBuffer, pairs: Sequence[tuple[str, str]]
) -> tuple[str, str]:
    """The file's languages. Any that it does not state is detected, among those of `pairs`."""
    target = stated[1] or _likeliest(texts, 1, [each for _, each in pairs])
    sources = [source for source, each in pairs if fit(target, each)]
    return stated[0] or _likeliest(texts, 0, sources), target


def _likeliest(texts: PairBuffer, side: int, codes: list[str]) -> str:
    codes = list(dict.fromkeys(codes))
    if len(codes) == 1:
        return codes[0]
    entries = range(0, len(texts), -(-len(texts) // _SAMPLE_TEXTS))
    sample = "\n".join(texts.text(each, side)[:_SAMPLE_CHARACTERS] for each in entries)
    return detect(prose_of(sample), codes, "").source
