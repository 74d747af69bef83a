"""The journal records what a run has done since the lock was saved, so a kill loses nothing.

A file and the lock cannot be replaced in one step. So a file's records are written here first, and
the next run trusts those that match the file that it finds.
"""

import json
import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from crossgaze.formats.output import write_file
from crossgaze.formats.resources.strings import SourceString, TargetString
from crossgaze.results import Match
from crossgaze.review.excerpts import Excerpt
from crossgaze.review.qa_notes import QaNotes
from crossgaze.sync.stored.digests import digest_of_bytes
from crossgaze.sync.stored.lock import VERSION, Target
from crossgaze.sync.stored.mergeable_json import MALFORMED
from crossgaze.sync.stored.records import History, Records, format_record, parse_record, parse_v1


def journal_path(lock: Path) -> Path:
    return lock.with_name(f"{lock.name}.journal")


@dataclass
class _Note:
    records: Records
    before: str = ""  # the file's digest before and after; version 1 has neither
    after: str = ""
    is_written: bool = False


class Journal:
    """An append-only log of the strings that were translated and the files that were written."""

    def __init__(self, lock: Path) -> None:
        self.path = journal_path(lock)
        self.placed: set[str] = set()  # fingerprints of the archive entries that are back in a file
        self._target_strings: dict[str, TargetString] = {}
        self._lines: list[tuple[Target, bytes]] = []
        self._notes: dict[Target, list[_Note]] = {}
        for line in self.path.read_bytes().splitlines() if self.path.exists() else ():
            with suppress(*MALFORMED):  # the run was killed while it wrote this line
                self._take(*(row := json.loads(line)))
                self._lines += [(Target(*row[2:4]), line)] if row[1] != "string" else []

    def target_string(
        self, source_string: SourceString, language: str, terms: str
    ) -> TargetString | None:
        return self._target_strings.get(_fingerprint(source_string, language, terms))

    @property
    def targets(self) -> Collection[Target]:
        """The files that interrupted runs have worked on."""
        return self._notes.keys()

    def history(self, target: Target, content: bytes | None, locked: History) -> History:
        """The records of a file with this content, given that the lock has `locked` for it."""
        now, notes = _digest(content), self._notes.get(target, [])
        if written := next((each for each in reversed(notes) if each.after == now), None):
            return {key: [record] for key, record in written.records.items()}
        # A person has edited the file since, and may have started from any of these versions.
        history: History = {}
        for note in (each for each in reversed(notes) if each.is_written or each.before != now):
            for key, record in note.records.items():
                history.setdefault(key, []).append(record._replace(is_intent=not note.is_written))
        was_written = any(each.is_written for each in notes)
        keys = [*history, *locked] if was_written else [*locked, *history]
        return {key: history.get(key, []) + locked.get(key, []) for key in keys}

    def note_target_string(
        self, source_string: SourceString, language: str, terms: str, target_string: TargetString
    ) -> None:
        key, (text, qa_notes) = _fingerprint(source_string, language, terms), target_string
        self._target_strings[key] = target_string
        self._append("string", key, text, *qa_notes, durably=False)

    def note_intent(
        self, target: Target, records: Records, before: bytes | None, after: bytes | None
    ) -> None:
        rows = {key: [own.source, own.texts, format_record(own)] for key, own in records.items()}
        self._append("file", *target, rows, [_digest(before), _digest(after)], durably=True)

    def note_written(self, target: Target, placed: list[str]) -> None:
        self._append("written", *target, placed, durably=False)

    def clear(self) -> None:
        self.path.unlink(missing_ok=True)

    def keep_only(self, targets: Collection[Target]) -> None:
        lines = (line for target, line in self._lines if target in targets)
        write_file(self.path, b"\n".join(lines), sole_writer=True)

    def _append(self, *row: object, durably: bool) -> None:
        line = json.dumps([VERSION, *row], default=astuple)
        with self.path.open("a", encoding="ascii") as file:
            file.write(f"\n{line}")  # start a new line, in case the last one was cut short
            if durably:
                file.flush()
                os.fsync(file.fileno())

    def _take(
        self, version: int, kind: str, key: str, text: str, rest: Any, more: Any = ()
    ) -> None:
        if version > VERSION:
            return
        if kind == "string":
            qa_notes = QaNotes(tuple(map(tuple, rest)), tuple(map(_excerpt, more)))
            self._target_strings[key] = TargetString(text, qa_notes)
        elif kind == "file":
            records = {
                name: parse_v1(row) if version == 1 else parse_record(*row[:3])
                for name, row in rest.items()
            }
            self._notes.setdefault(Target(key, text), []).append(_Note(records, *more))
        else:
            self._notes[Target(key, text)][-1].is_written = True
            self.placed.update(rest)


def _digest(content: bytes | None) -> str:
    return digest_of_bytes(content or b"")


def _excerpt(row: Any) -> Excerpt:
    source, pieces, confidence, match, warnings = row
    return Excerpt(
        source, tuple(pieces), confidence, match and Match(*match), tuple(map(tuple, warnings))
    )


def _fingerprint(source_string: SourceString, language: str, terms: str) -> str:
    dialect = type(source_string.dialect).__name__
    fields = [language, dialect, astuple(source_string), *filter(None, [terms])]
    return digest_of_bytes(json.dumps(fields).encode())
