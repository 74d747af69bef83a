"""What a run has done since the lock was saved, so that a killed one loses nothing.

A file and the lock cannot be replaced in one step. So a file's records are noted here first, and
the next run believes those that match what it finds.
"""

import json
import os
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any

from crossgaze.files.appraisals import Appraisal
from crossgaze.files.resources.wordings import Rendering, Wording
from crossgaze.results import Match
from crossgaze.review.excerpts import Excerpt
from crossgaze.sync.lock import VERSION, Records, digest_of_bytes, records_from, strings_from


class Journal:
    def __init__(self, lock: Path) -> None:
        self._path = lock.with_name(f"{lock.name}.journal")
        self._renderings: dict[str, Rendering] = {}
        self._records: dict[tuple[str, str], Records] = {}
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            with suppress(TypeError, ValueError):  # the run was killed within this line
                self._take(*json.loads(line))

    def rendering(self, wording: Wording, language: str) -> Rendering | None:
        return self._renderings.get(_fingerprint(wording, language))

    def records(self, name: str, language: str) -> Records:
        return self._records.get((name, language), {})

    def note_rendering(self, wording: Wording, language: str, rendering: Rendering) -> None:
        key, (text, appraisal) = _fingerprint(wording, language), rendering
        self._append("string", key, text, *appraisal, durably=False)

    def note_records(self, name: str, language: str, records: Records) -> None:
        self._append("file", name, language, strings_from(records), durably=True)

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)

    def _append(self, *row: object, durably: bool) -> None:
        line = json.dumps([VERSION, *row], default=astuple)
        self._take(*json.loads(line))
        with self._path.open("a", encoding="ascii") as file:
            file.write(f"\n{line}")  # a line of its own, even after one that was cut
            if durably:
                file.flush()
                os.fsync(file.fileno())

    def _take(
        self, version: int, kind: str, key: str, text: str, rest: Any, excerpts: Any = ()
    ) -> None:
        if version == VERSION and kind == "string":
            appraisal = Appraisal(tuple(map(tuple, rest)), tuple(map(_excerpt, excerpts)))
            self._renderings[key] = Rendering(text, appraisal)
        elif version == VERSION:
            self._records.setdefault((key, text), {}).update(records_from(rest))


def _excerpt(row: Any) -> Excerpt:
    source, pieces, confidence, match, warnings = row
    return Excerpt(
        source, tuple(pieces), confidence, match and Match(*match), tuple(map(tuple, warnings))
    )


def _fingerprint(wording: Wording, language: str) -> str:
    dialect = type(wording.dialect).__name__
    return digest_of_bytes(json.dumps([language, dialect, astuple(wording)]).encode())
