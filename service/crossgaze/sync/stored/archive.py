"""The archive keeps people's translations that have no place in any translated file."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from crossgaze.formats.output import write_file
from crossgaze.formats.resources.resource import Texts
from crossgaze.sync.stored.digests import digest, digest_of_bytes
from crossgaze.sync.stored.lock import Target
from crossgaze.sync.stored.mergeable_json import Row, read_versions, refusing_malformed, write_rows
from crossgaze.sync.stored.records import OWNERS, Owner

VERSION = 1
WHOLE_FILE = "file"  # the `syntax` of an entry whose text is the name of a copied file
_DAMAGED = "is damaged; mend or restore it, since it holds people's translations"


class Displaced(NamedTuple):
    """A translation that has been removed from its file, or is about to be."""

    target: Target
    key: str  # a JSON pointer, or a paragraph's key
    syntax: str  # the format that its texts are written in
    source: str  # a digest
    source_texts: Texts
    texts: Texts  # empty if the texts have found a new place, but the comments have not
    owner: Owner
    comments: Texts = ()

    @property
    def fingerprint(self) -> str:
        return digest([json.dumps(self)])


class SyncArchive:
    """The entries of crossgaze.archive, and the folder beside it with copies of whole files."""

    def __init__(self, lock: Path) -> None:
        self.path = lock.with_name(f"{lock.name.removesuffix('.lock')}.archive")
        self.folder = self.path.with_name(f"{self.path.name}.files")
        with refusing_malformed(self.path, _DAMAGED):
            contents, self.has_conflict = read_versions(self.path, VERSION)
            [content] = contents or [{"rows": []}]
            self.entries = dict.fromkeys(map(_entry, filter(None, content["rows"])))
        self._saved = None if self.has_conflict else set(self.entries)

    def add(self, entries: Iterable[Displaced]) -> None:
        """Add people's translations and comments, and save them now, before a file loses them."""
        new = dict.fromkeys(each for each in entries if each.owner != "machine" or each.comments)
        if not new.keys() <= self.entries.keys():
            self.entries |= new
            self.save()

    def add_file(self, target: Target, source: str, content: bytes) -> Path:
        """Archive a copy of a whole file, in which a person may have changed more than words."""
        name = Path(target.name)
        copy = self.folder / f"{name.stem}.{digest_of_bytes(content)[:8]}{name.suffix}"
        self.folder.mkdir(exist_ok=True)
        write_file(copy, content, sole_writer=True)
        self.add([Displaced(target, "", WHOLE_FILE, source, (), (copy.name,), "person")])
        return copy

    def remove(self, entry: Displaced, comments: Texts = ()) -> None:
        """Remove an entry that is in a file again, keeping any `comments` that did not fit."""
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
    target, key, syntax, source, source_texts, texts, owner, comments = entry
    return [*target, key, syntax, source_texts or source, texts, owner, comments]


def _entry(row: Row) -> Displaced:
    name, language, key, syntax, source, texts, owner, comments = row
    name, language, key, syntax = _strings([name, language, key, syntax])
    source_texts = () if isinstance(source, str) else _strings(source)
    source = digest(source_texts) if source_texts else source
    written = _strings(texts), OWNERS[OWNERS.index(owner)], _strings(comments)
    return Displaced(Target(name, language), key, syntax, source, source_texts, *written)


def _strings(values: list[str]) -> Texts:
    if not isinstance(values, list) or not all(isinstance(each, str) for each in values):
        raise TypeError
    return tuple(values)
