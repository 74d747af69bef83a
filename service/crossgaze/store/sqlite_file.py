"""Manage an SQLite file's disk space, so that rows can be deleted even when the disk is full.

A deletion needs room for its journal, so a reserve file lies beside the database and is removed
while rows are deleted. Their pages are then freed a few at a time, which keeps each journal small.
"""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Engine, event

from crossgaze.errors import DiskFullError
from crossgaze.store.location import is_there

_RESERVE_BYTES = 1024 * 1024
# A job needs room for its source, for its translation beside that, and for its small updates.
_ROOM_PER_BYTE, _ROOM_FOR_UPDATES = 3, 128 * 1024
_FIRST_PAGES = 16
_INCREMENTAL = 2  # as `PRAGMA auto_vacuum` gives it


class SqliteFile:
    def __init__(self, path: Path, engine: Engine) -> None:
        self._path, self._engine = path, engine
        self._reserve, self._using_reserve = Path(f"{path}-reserve"), threading.Lock()
        event.listen(engine, "connect", _set_up)

    @property
    def exists(self) -> bool:
        return is_there(self._path)

    def prepare(self) -> None:
        """Create the file, readable only by its owner, and turn on incremental vacuuming."""
        if not self.exists:
            self._engine.dispose()  # pooled connections would be to a deleted file
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch(0o600)
        if self._pragma("auto_vacuum") != _INCREMENTAL:  # setting it again would be a write
            self._run("PRAGMA auto_vacuum = INCREMENTAL")
        with self._using_reserve:
            self._fill_reserve()

    def check_room(self, size: int) -> None:
        """Refuse to add `size` bytes if the accepted jobs would then lack room to finish."""
        with self._using_reserve:
            self._fill_reserve()
            if not self.has_room(size):
                raise DiskFullError

    def has_room(self, size: int) -> bool:
        return shutil.disk_usage(self._path).free >= _ROOM_PER_BYTE * size + _ROOM_FOR_UPDATES

    @contextmanager
    def reserve_given_up(self) -> Iterator[None]:
        with self._using_reserve:
            self._reserve.unlink(missing_ok=True)
            try:
                yield
            finally:
                self._fill_reserve()

    def shrink(self) -> None:
        """Return all free pages to the disk, so that no deleted data stays in the file."""
        if not (left := self._pragma("freelist_count")):
            return
        with self.reserve_given_up():
            pages = _FIRST_PAGES
            while left > 0:  # each step makes room for a longer journal
                self._run(f"PRAGMA incremental_vacuum({pages})")
                left, pages = left - pages, pages * 3 // 2

    def _fill_reserve(self) -> None:
        """Refill the reserve as far as it fits, with random bytes, which no disk can compress."""
        with suppress(OSError):
            size = min(_RESERVE_BYTES, shutil.disk_usage(self._path).total // 8)
            with open(self._reserve, "ab", buffering=0, opener=_private) as reserve:
                reserve.write(os.urandom(max(size - reserve.tell(), 0)))

    def _pragma(self, name: str) -> int:
        with self._engine.connect() as connection:
            return int(connection.exec_driver_sql(f"PRAGMA {name}").scalar_one())

    def _run(self, statement: str) -> None:
        """Run it as a script, or the driver would stop an incremental vacuum after one page."""
        with closing(self._engine.raw_connection()) as connection:
            connection.executescript(statement)


def _set_up(connection: Any, _record: object) -> None:
    # FAST clears a deleted row within its page, and leaves whole pages to `shrink`. To clear
    # those too would take a journal of their size.
    for setting in ("foreign_keys = ON", "secure_delete = FAST"):
        connection.execute(f"PRAGMA {setting}")


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
