"""The lock file: what each translation was made from, and whose it is."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from crossgaze.errors import CrossgazeError
from crossgaze.files.output import write_file
from crossgaze.files.resources.resource import Key
from crossgaze_models.textfile import read_text

VERSION = 1

# `outdated` is a person's, whose source has changed since.
Owner = Literal["machine", "person", "outdated"]


class Record(NamedTuple):
    source: str  # digests
    translation: str
    owner: Owner


Records = dict[str, Record]  # by pointer


def digest(texts: Iterable[str]) -> str:
    """A final line break is the file's layout as much as the text's, so it does not count."""
    content = json.dumps([each.replace("\r\n", "\n").rstrip("\n") for each in texts])
    return digest_of_bytes(content.encode())


def digest_of_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def pointer(key: Key) -> str:
    """As in RFC 6901. A whole document's is empty."""
    return "".join("/" + part.replace("~", "~0").replace("/", "~1") for part in key)


def records_from(strings: Mapping[str, str]) -> Records:
    records = {}
    for key, string in strings.items():
        source, translation, owner = string.split()
        [known] = (each for each in get_args(Owner) if each == owner)
        records[key] = Record(source, translation, known)
    return records


def strings_from(records: Records) -> dict[str, str]:
    return {key: " ".join(record) for key, record in records.items()}


class Lock:
    """Its paths count from its own folder, so that it holds in any clone."""

    def __init__(self, path: Path) -> None:
        self.path, self._folder = path, path.resolve().parent
        self._records: dict[tuple[str, str], Records] = {}  # by translated file and language
        self._sources: dict[str, str] = {}  # by translated file
        self._is_changed = False
        if path.exists() and (text := read_text(path)).strip():
            try:
                self._load(json.loads(text))
            except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
                where = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
                remedy = "mend it, or delete it to take all that is translated for people's work"
                raise CrossgazeError(f"{path}{where}: is not a lock file; {remedy}") from None

    def name_of(self, path: Path) -> str:
        return Path(os.path.relpath(path.resolve(), self._folder)).as_posix()

    @property
    def sources(self) -> dict[Path, Path]:
        """By translated file."""
        return {
            (self._folder / name).resolve(): (self._folder / source).resolve()
            for name, source in self._sources.items()
        }

    def records(self, path: Path, language: str) -> Records:
        return self._records.get((self.name_of(path), language), {})

    def update(self, path: Path, language: str, source: Path, records: Records) -> None:
        name, source_name = self.name_of(path), self.name_of(source)
        if records != self.records(path, language) or source_name != self._sources.get(name):
            self._records[name, language], self._sources[name] = records, source_name
            self._is_changed = True

    def forget(self, path: Path) -> None:
        name = self.name_of(path)
        self._records = {key: each for key, each in self._records.items() if key[0] != name}
        del self._sources[name]
        self._is_changed = True

    def save(self) -> None:
        """Sorted, with a line for each string, so that git can merge it."""
        if not self._is_changed:
            return
        files: dict[str, Any] = {
            name: {"source": each, "languages": {}} for name, each in self._sources.items()
        }
        for (name, language), records in self._records.items():
            files[name]["languages"][language] = strings_from(records)
        text = json.dumps(
            {"version": VERSION, "files": files}, indent=1, sort_keys=True, ensure_ascii=False
        )
        write_file(self.path, f"{text}\n".encode(errors="backslashreplace"), sole_writer=True)
        self._is_changed = False

    def _load(self, content: Any) -> None:
        if content["version"] > VERSION:
            raise CrossgazeError(
                f"{self.path} is of version {content['version']}; upgrade Crossgaze"
            )
        for name, file in content["files"].items():
            self._sources[name] = file["source"] + ""
            for language, strings in file["languages"].items():
                self._records[name, language] = records_from(strings)
