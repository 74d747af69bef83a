"""Read and write crossgaze.lock, which records the source and the owner of each translation."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from crossgaze.results import LineWarning
from crossgaze.sync.stored import mergeable_json
from crossgaze.sync.stored.digests import digest, digest_of_bytes
from crossgaze.sync.stored.mergeable_json import Row, refusing_malformed
from crossgaze.sync.stored.records import History, Records, format_record, parse_record, parse_v1

VERSION = 2
PARAGRAPH = "#"  # starts the key of a paragraph; the order of these keys is recorded too
_REMEDY = "restore it, or delete it, after which the origin of all translations is unknown"
_DAMAGED = f"is not a lock file; {_REMEDY}"


class Target(NamedTuple):
    """A translated file, by its name in the lock. One file may hold several languages."""

    name: str
    language: str

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]


class FileSummary(NamedTuple):
    """The counts for a file that needed no change. It is not parsed again while `digest` holds."""

    digest: str  # of the source, the translation and the settings
    strings: int
    by_machine: int
    drafts: int
    of_unknown_origin: int
    faults: tuple[LineWarning, ...] = ()  # every run reports these until a person corrects them


class Lock:
    """The lock file in memory. Its paths are relative to its folder, so it works in any clone."""

    def __init__(self, path: Path) -> None:
        self.path, self.folder = path, path.resolve().parent
        self.name_of = cache(self._name_of)
        self._sources: dict[Target, list[str]] = {}  # after a merge there can be two
        self._rows: dict[str, list[Row]] = defaultdict(list)  # by source, as they were read
        self._updated: dict[Target, History] = {}
        self._stale: set[str] = set()  # the sources whose rows must be generated again
        self._checked: dict[Target, FileSummary] = {}
        with refusing_malformed(path, _DAMAGED):
            contents, self.has_conflict = mergeable_json.read_versions(path, VERSION)
            self._is_changed = self.has_conflict
            for content in contents:
                self._load(content)

    @property
    def targets(self) -> list[Target]:
        return sorted(self._sources)

    def path_of(self, name: str) -> Path:
        return Path(os.path.relpath(self.folder / name))

    def source_of(self, target: Target) -> str:
        """The name of the file's source, which is empty if the lock does not know the file."""
        names = self._sources.get(target, [])
        existing = (each for each in names if len(names) == 1 or self.path_of(each).exists())
        return next(existing, names[0] if names else "")

    def history(self, target: Target) -> History:
        """A file's records. Paragraphs come in the order that they had in the translated file."""
        if target in self._updated:
            return self._updated[target]
        history: History = defaultdict(list)
        orders, own = [], _column(target, is_shared=True)
        rows = (row for name in self._sources.get(target, ()) for row in self._rows[name])
        with refusing_malformed(self.path, _DAMAGED):
            for row in rows:
                column = own if own in row[-1] else target.language
                if column not in row[-1]:
                    continue
                if row[0] == "order":
                    orders.append(row[2].split())
                    continue
                _, _, key, source, columns = row
                texts = () if isinstance(source, str) else tuple(source)
                record = parse_record(digest(texts) if texts else source, texts, columns[column])
                history[key] += [] if record in history[key] else [record]
        return {key: history[key] for key in [*_merged(orders), *history] if key in history}

    def checked(self, target: Target) -> FileSummary | None:
        return self._checked.get(target)

    def update(self, target: Target, source: str, records: Records) -> None:
        history, old = {key: [each] for key, each in records.items()}, self.history(target)
        is_same = history == old and _paragraphs(history) == _paragraphs(old)
        if not is_same or self._sources.get(target) != [source] or self.has_conflict:
            self._stale |= {source, *self._sources.get(target, ())}
            self._updated[target], self._sources[target] = history, [source]
            self._is_changed = True

    def note_checked(self, target: Target, checked: FileSummary | None) -> None:
        self._is_changed |= checked != self._checked.pop(target, None)
        if checked:
            self._checked[target] = checked

    def forget(self, target: Target) -> None:
        self._stale.update(self._sources.pop(target, ()))
        self._updated.pop(target, None)
        self._is_changed = True

    def save(self) -> None:
        if not self._is_changed:
            return
        by_source: dict[str, list[Target]] = defaultdict(list)
        for target in self.targets:
            by_source[self.source_of(target)].append(target)
        rows = (row for each in by_source.items() for row in self._named_rows(*each))
        mergeable_json.write_rows(self.path, VERSION, rows)
        self._is_changed = False

    def _named_rows(self, source: str, targets: list[Target]) -> Iterator[tuple[object, Row]]:
        """A source's rows, each with the identity that sorts it. `order` and `checked` rows sort by
        their whole content, so that two branches' new versions land apart and merge cleanly."""
        is_stale = source in self._stale or self.has_conflict
        rows = list(self._new_rows(source, targets)) if is_stale else self._rows[source]
        yield from ((row[:3] if row[0] == "text" else row, row) for row in rows)
        for name, language in targets:
            yield (row := ["file", source, language, name]), row
        columns = _columns(targets)
        checked = {
            columns[each]: [*own[:-1], *own.faults]
            for each in targets
            if (own := self._checked.get(each))
        }
        if checked:
            summary: Row = ["checked", source, _digest_of(rows), checked]
            yield summary, summary

    def _new_rows(self, source: str, targets: list[Target]) -> Iterator[Row]:
        """All languages share the row of a source text, so that the text is stored only once."""
        texts: dict[tuple[str, str], list[Row]] = defaultdict(list)
        orders: dict[str, list[str]] = defaultdict(list)
        for target, column in _columns(targets).items():
            history = self.history(target)
            if order := _paragraphs(history):
                orders[" ".join(order)].append(column)
            for key, records in history.items():
                for record in records:
                    rows = texts[key, record.source]
                    row = next((each for each in rows if column not in each[-1]), None)
                    if row is None:
                        rows.append(row := ["text", source, key, record.source, {}])
                    row[3] = list(record.texts) or row[3]
                    row[-1][column] = format_record(record)
        yield from (row for rows in texts.values() for row in rows)
        yield from (["order", source, *each] for each in orders.items())

    def _load(self, content: Any) -> None:
        if content["version"] == 1:
            self._load_version_1(content["files"])
            return
        checked = []
        targets: dict[str, list[Target]] = defaultdict(list)
        for row in filter(None, content["rows"]):
            if row[0] == "file":
                self._note_source(Target(row[3] + "", row[2] + ""), row[1] + "")
                targets[row[1]].append(Target(row[3], row[2]))
            elif row[0] == "checked":
                checked.append(row)
            else:
                self._rows[row[1]].append(row)
        digest_of = cache(lambda source: _digest_of(self._rows[source]))
        for _, source, records, columns in checked:
            if records != digest_of(source):  # a merge has changed them
                self._stale.add(source)
                self._is_changed = True
            for target, column in _columns(targets[source]).items():
                if column in columns and records == digest_of(source):
                    files, a, b, c, d, *faults = columns[column]
                    counts = int(a), int(b), int(c), int(d)
                    warnings = tuple(map(LineWarning._make, faults))
                    self._checked[target] = FileSummary(files, *counts, warnings)

    def _load_version_1(self, files: Any) -> None:
        for name, file in files.items():
            for language, strings in file["languages"].items():
                self._note_source(target := Target(name, language), file["source"] + "")
                history = self._updated[target] = self.history(target)
                for key, string in strings.items():
                    if (record := parse_v1(string)) not in history.setdefault(key, []):
                        history[key].append(record)
                self._stale.add(file["source"])
                self._is_changed = True

    def _note_source(self, target: Target, source: str) -> None:
        if source not in self._sources.setdefault(target, []):
            self._sources[target].append(source)

    def _name_of(self, path: Path) -> str:
        return Path(os.path.relpath(path.resolve(), self.folder)).as_posix()


def _columns(targets: list[Target]) -> dict[Target, str]:
    languages = [each.language for each in dict.fromkeys(targets)]
    return {each: _column(each, is_shared=languages.count(each.language) > 1) for each in targets}


def _column(target: Target, *, is_shared: bool) -> str:
    """A file's key in a row: its language, plus its name if the source has two such files."""
    return f"{target.language} {target.name}" if is_shared else target.language


def _paragraphs(history: History) -> list[str]:
    return [key for key in history if key.startswith(PARAGRAPH)]


def _digest_of(rows: list[Row]) -> str:
    return digest_of_bytes(b"".join(sorted(map(mergeable_json.line_of, rows))))


def _merged(orders: list[list[str]]) -> list[str]:
    """Merge orders of keys. A key that only a later order has goes after its predecessor there."""
    merged = orders[0] if orders else []
    for order in orders[1:]:
        known, following, last = set(merged), defaultdict[str, list[str]](list), ""
        for key in order:
            if key in known:
                last = key
            else:
                following[last].append(key)
        merged = [*following[""], *(each for key in merged for each in [key, *following[key]])]
    return merged
