"""The archive: what people wrote, and no translated file has a place for any more."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from crossgaze.errors import CrossgazeError
from crossgaze.formats.output import write_file
from crossgaze.formats.resources.resource import Texts
from crossgaze.sync.stored.lock import MALFORMED, Target
from crossgaze.sync.stored.mergeable_json import Row, read_versions, write_rows
from crossgaze.sync.stored.records import OWNERS, Owner, digest, digest_of_bytes
from crossgaze_base.textfile import read_text

VERSION = 1
WHOLE_FILE = "file"  # the syntax of an entry whose text is the name of a copy


class Displaced(NamedTuple):
    """A translation that has left its place, or is about to."""

    target: Target
    key: str  # a pointer
    syntax: str  # that its texts are written in
    source: str  # a digest
    source_texts: Texts
    texts: Texts  # none, if it has gone to a place that had no room for its comments
    owner: Owner
    comments: Texts = ()

    @property
    def is_peoples(self) -> bool:
        return self.owner != "machine" or bool(self.comments)

    @property
    def fingerprint(self) -> str:
        return digest([json.dumps(self)])


class SyncArchive:
    def __init__(self, lock: Path) -> None:
        self.path = lock.with_name(f"{lock.name.removesuffix('.lock')}.archive")
        self.folder = self.path.with_name(f"{self.path.name}.files")
        self.entries: dict[Displaced, None] = {}
        self.has_conflict = False
        if self.path.exists() and (text := read_text(self.path)).strip():
            try:
                [content], self.has_conflict = read_versions(text)
                if content["version"] > VERSION:
                    cause = f"is of version {content['version']}; upgrade Crossgaze"
                    raise CrossgazeError(f"{self.path} {cause}")
                self.entries = dict.fromkeys(map(_entry, filter(None, content["rows"])))
            except MALFORMED as error:
                where = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
                cause = "is damaged; mend or restore it, since it holds people's translations"
                raise CrossgazeError(f"{self.path}{where}: {cause}") from None
        self._saved = None if self.has_conflict else set(self.entries)

    def add(self, entries: Iterable[Displaced]) -> None:
        """They are on the disk before any file loses them."""
        new = dict.fromkeys(each for each in entries if each.is_peoples)
        if not new.keys() <= self.entries.keys():
            self.entries |= new
            self.save()

    def add_file(self, target: Target, source: str, content: bytes, owner: Owner) -> Path:
        """A copy of a file in which a person may have changed more than words."""
        name = Path(target.name)
        copy = self.folder / f"{name.stem}.{digest_of_bytes(content)[:8]}{name.suffix}"
        self.folder.mkdir(exist_ok=True)
        write_file(copy, content, sole_writer=True)
        self.add([Displaced(target, "", WHOLE_FILE, source, (), (copy.name,), owner)])
        return copy

    def remove(self, entry: Displaced, comments: Texts = ()) -> None:
        """It has a place again, but for these comments."""
        self.entries.pop(entry, None)
        if comments:
            self.entries[entry._replace(texts=(), comments=comments)] = None

    def prune(self, is_chosen: Callable[[Displaced], bool]) -> int:
        chosen = list(filter(is_chosen, self.entries))
        for entry in chosen:
            del self.entries[entry]
        needed = {each.texts for each in self.entries if each.syntax == WHOLE_FILE}
        for entry in (each for each in chosen if each.syntax == WHOLE_FILE):
            if entry.texts and entry.texts not in needed:
                (self.folder / Path(entry.texts[0]).name).unlink(missing_ok=True)
        with suppress(OSError):  # it is not empty, or is not there
            self.folder.rmdir()
        return len(chosen)

    def save(self) -> None:
        if self._saved == self.entries.keys():
            return
        if self.entries:
            write_rows(self.path, VERSION, ((each[:2], _row(each)) for each in self.entries))
        else:
            self.path.unlink(missing_ok=True)
        self._saved = set(self.entries)


def _row(entry: Displaced) -> Row:
    source = entry.source_texts or entry.source
    return [
        *entry.target,
        entry.key,
        entry.syntax,
        source,
        entry.texts,
        entry.owner,
        entry.comments,
    ]


def _entry(row: Row) -> Displaced:
    name, language, key, syntax, source, texts, owner, comments = row
    source_texts = () if isinstance(source, str) else _strings(source)
    return Displaced(
        Target(*_strings([name, language])),
        key + "",
        syntax + "",
        digest(source_texts) if source_texts else source,
        source_texts,
        _strings(texts),
        OWNERS[OWNERS.index(owner)],
        _strings(comments),
    )


def _strings(values: list[str]) -> Texts:
    if not isinstance(values, list) or not all(isinstance(each, str) for each in values):
        raise TypeError
    return tuple(values)
