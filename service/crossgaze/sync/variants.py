"""A memory has one translation for a source, but a person may have given each place its own."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from crossgaze.chunks import TranslatedChunk, whole_units
from crossgaze.formats.filter import Filter, Report
from crossgaze.sync.file_plan import TextPair
from crossgaze.text.document import Document, Unit

Translate = Callable[[Filter[Any], Sequence[TextPair]], object]


def with_variants(
    file: Filter[Any], variants: Mapping[str, Sequence[str]], translate: Translate
) -> Filter[Any]:
    """The file, in which the nth unit that has a source gets that source's nth translation."""
    if not variants:
        return file
    seen: Counter[str] = Counter()
    rounds: dict[int, dict[int, TextPair]] = defaultdict(dict)  # no round has a source twice
    for at, unit in enumerate(_open_units(file)):
        blocks = (block for section in unit.document.read() for block in section.blocks)
        source = " ".join(word for each in blocks for word in each.content.text.split())
        if seen[source] < len(own := variants.get(source, ())):
            rounds[own.index(own[seen[source]])][at] = source, own[seen[source]]
            seen[source] += 1
    done: dict[int, TranslatedChunk[Any]] = {}
    for pairs in rounds.values():
        translate(some := _SomeUnits(file, list(pairs)), list(dict.fromkeys(pairs.values())))
        done |= zip(pairs, some.chunks, strict=True)
    return _WithDone(file, done)


def _open_units(file: Filter[Any]) -> Iterator[Unit[Any]]:
    return (each for each in file.units() if each.translation is None)


class _View(Filter[Any]):
    def __init__(self, file: Filter[Any]) -> None:
        self._file, self.language = file, file.language
        self.encoding, self.is_markup = file.encoding, file.is_markup

    def sample(self) -> Iterator[Document]:
        return self._file.sample()

    def share_before(self, place: Any, position: int) -> float:
        return self._file.share_before(place, position)


class _SomeUnits(_View):
    def __init__(self, file: Filter[Any], chosen: list[int]) -> None:
        super().__init__(file)
        self._chosen = set(chosen)
        self.chunks: list[TranslatedChunk[Any]] = []

    def units(self) -> Iterator[Unit[Any]]:
        return (each for at, each in enumerate(_open_units(self._file)) if at in self._chosen)

    def write(self, chunks: Iterable[TranslatedChunk[Any]], report: Report) -> bytes:
        self.chunks = list(whole_units(chunks))
        return b""


class _WithDone(_View):
    def __init__(self, file: Filter[Any], done: Mapping[int, TranslatedChunk[Any]]) -> None:
        super().__init__(file)
        self._done = done

    def units(self) -> Iterator[Unit[Any]]:
        return self._file.units()

    def write(self, chunks: Iterable[TranslatedChunk[Any]], report: Report) -> bytes:
        own = (
            replace(self._done.get(at, each), unit=each.unit)
            for at, each in enumerate(whole_units(chunks))
        )
        return self._file.write(own, report)
