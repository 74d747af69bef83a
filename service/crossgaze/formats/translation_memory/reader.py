"""Choose a memory file's reader by its suffix, and give its pairs in the wanted direction."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.translation_memory.gettext import read_mo, read_po
from crossgaze.formats.translation_memory.inline_codes import as_texts
from crossgaze.formats.translation_memory.pair import (
    UNTRANSLATED,
    Languages,
    Pair,
    TmUnit,
    UnitOrReason,
)
from crossgaze.formats.translation_memory.tables import read_csv, read_tsv
from crossgaze.formats.translation_memory.tmx import read_tmx
from crossgaze.formats.xliff.pairs import read_xliff
from crossgaze.text import sizes
from crossgaze_base.languages import fit, standard_code
from crossgaze_base.textfile import UnreadableFileError, unreadable

_READERS: dict[str, Callable[[Path], Iterator[UnitOrReason]]] = {
    ".tmx": read_tmx,
    **dict.fromkeys((".xlf", ".xliff", ".sdlxliff", ".mqxliff"), read_xliff),
    ".po": read_po,
    **dict.fromkeys((".mo", ".gmo"), read_mo),
    **dict.fromkeys((".tsv", ".txt"), read_tsv),
    ".csv": read_csv,
}
SUFFIXES = tuple(_READERS)
_MOST_LISTED = 20


class OtherLanguagesError(UnreadableFileError):
    """A file has pairs, but none in the languages that are wanted."""


class _Direction(NamedTuple):
    source: int  # an index into a unit's languages
    target: int
    languages: Languages


def read_pairs(path: Path, source: str | None = None, target: str | None = None) -> Iterator[Pair]:
    """If no languages are given, pairs go from the file's source into each of its others."""
    wanted = _standard(source), _standard(target)
    skipped, others, has_pairs = Counter[str](), dict[Languages, None](), False
    for found in _read(path):
        checkpoint()
        if isinstance(found, str):
            skipped[found] += 1
            continue
        if not (directions := _usable(found, wanted)) and not has_pairs:
            others.update((each.languages, None) for each in _usable(found, (None, None)))
            skipped["in one language only" if all(found.contents) else UNTRANSLATED] += 1
        for first, second, languages in directions:
            texts = as_texts(found.contents[first], found.contents[second])
            if max(map(len, texts)) > sizes.WHOLE:
                raise unreadable(path, found.line, f"a text has over {sizes.WHOLE} characters")
            has_pairs = True
            date = (found.dates[second] or found.dates[first]) if found.dates else 0
            yield Pair(*texts, languages, found.line, date)
    if has_pairs:
        return
    if others:
        listed = _listed([_described(each) for each in others])
        raise OtherLanguagesError(f"{path}: has no translation {_described(wanted)}, only {listed}")
    causes = _listed([f"{count} {cause}" for cause, count in skipped.most_common()])
    raise unreadable(path, 0, f"holds no usable translation ({causes or 'it has no entries'})")


def _read(path: Path) -> Iterator[UnitOrReason]:
    if path.is_dir():
        raise unreadable(path, 0, "is a folder; name a file in it")
    if not (read := _READERS.get(path.suffix.lower())):
        raise unreadable(path, 0, f"translations are read only from {', '.join(SUFFIXES)}")
    try:
        yield from read(path)
    except OSError as error:
        raise UnreadableFileError(f"cannot read {path}: {error.strerror}") from error


def _standard(code: str | None) -> str | None:
    return code and (standard_code(code) or code)


def _usable(unit: TmUnit, wanted: Languages) -> list[_Direction]:
    directions = _directions(unit.languages, wanted, unit.is_reversible)
    contents = unit.contents
    return [each for each in directions if contents[each.source] and contents[each.target]]


@lru_cache(maxsize=1024)
def _directions(
    languages: tuple[str | None, ...], wanted: Languages, is_reversible: bool
) -> list[_Direction]:
    """The directions that fit best. A tie goes to the first source, and to all targets."""
    sources = range(len(languages) if is_reversible and any(wanted) else 1)
    scores = {
        (first, second): score
        for first in sources
        for second, language in enumerate(languages)
        if first != second and (language is None or language != languages[first])
        if all(score := (_fit(wanted[0], languages[first]), _fit(wanted[1], language)))
    }
    best = max(map(sum, scores.values()), default=0)
    chosen = [sides for sides, score in scores.items() if sum(score) == best]
    # If only a target is given, and it is the file's source, every other language is a source.
    is_gathering = not wanted[0] and all(second == 0 for _, second in chosen)
    return [
        _Direction(first, second, (languages[first], languages[second]))
        for first, second in chosen
        if first == chosen[0][0] or is_gathering
    ]


def _fit(wanted: str | None, stated: str | None) -> float:
    """A language that is not stated passes, but any that fits is better."""
    if not wanted:
        return 1
    return fit(wanted, stated) if stated else 0.5


def _described(languages: Languages) -> str:
    sides = zip(("from", "into"), languages, strict=True)
    return " ".join(f"{word} {language}" for word, language in sides if language)


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_MOST_LISTED]) + (", …" if len(names) > _MOST_LISTED else "")
