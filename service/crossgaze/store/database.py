"""The connection to SQLite or PostgreSQL, the schema's version, and whose a row is."""

import hashlib
import logging
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, func, make_url, select
from sqlalchemy.exc import SQLAlchemyError

from crossgaze.errors import StoreFullError, StoreUnavailableError, setting_names
from crossgaze.store import tables
from crossgaze.store.location import default_file, is_there, refusal
from crossgaze.work import current_work

logger = logging.getLogger(__name__)

_SCHEMA_LOCK = int.from_bytes(b"crossgaz") >> 1
_KEY_ROUNDS = 100_000
# So that a server that has gone away is noticed in seconds.
_POSTGRESQL_PATIENCE = {"connect_timeout": 3, "tcp_user_timeout": 10_000, "keepalives_idle": 5}
# So that a replica that freezes within a transaction does not hold up the others.
_POSTGRESQL_LIMITS = select(
    func.set_config("lock_timeout", "7s", True),
    func.set_config("idle_in_transaction_session_timeout", "5s", True),
)


class _UnfitError(Exception):
    pass


class Database:
    """Nothing is connected to, or made, before the first transaction."""

    def __init__(self, address: str | None) -> None:
        url = _checked_url(address)
        is_sqlite = url.get_backend_name() == "sqlite"
        self._file = Path(url.database or "") if is_sqlite else None
        arguments: dict[str, Any] = {"timeout": 8} if is_sqlite else {}
        if url.get_driver_name().startswith("psycopg"):
            usual = {**_POSTGRESQL_PATIENCE, "client_encoding": "utf8"}
            arguments = {name: each for name, each in usual.items() if name not in url.query}
        try:
            self._engine = create_engine(
                url, connect_args=arguments, hide_parameters=True, pool_pre_ping=True
            )
        except (ImportError, SQLAlchemyError):
            raise refusal("its driver is not installed; start it with postgresql://") from None
        if is_sqlite:
            event.listen(self._engine, "connect", _set_up_sqlite)
        self._salt, self._is_prepared, self._preparing = b"", False, threading.Lock()
        self._last_fault = ""

    @property
    def may_hold_rows(self) -> bool:
        """If not, a reader must not open it, which would make its file."""
        return self._file is None or is_there(self._file)

    @contextmanager
    def transaction(self, *, alone: bool = False) -> Iterator[Connection]:
        """Those that are `alone` run one after another, so the counts that they read stay true."""
        try:
            if not (self._is_prepared and self.may_hold_rows):
                self._prepare()
            with self._engine.begin() as connection:
                if not self._file:
                    connection.execute(_POSTGRESQL_LIMITS)
                if alone:
                    connection.execute(
                        tables.schema.update().values(version=tables.schema.c.version)
                    )
                yield connection
                current_work().check()  # its caller may have given up, and will ask again
            self._last_fault = ""
        except (SQLAlchemyError, OSError, _UnfitError) as error:
            self._is_prepared = False  # what comes back may be an empty database
            raise self._unavailable(error) from None

    def owner(self, key: str) -> str:
        """Within a transaction. A key may be short, so its digest is salted and slow."""
        return _slow_digest(key, self._salt)

    def close(self) -> None:
        self._engine.dispose()

    def _prepare(self) -> None:
        with self._preparing:
            if self._file and not self.may_hold_rows:
                self._engine.dispose()  # its connections are to a file that was deleted
                self._file.parent.mkdir(parents=True, exist_ok=True)
                self._file.touch(0o600)
            with self._engine.begin() as connection:
                if self._file:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                else:
                    connection.execute(_POSTGRESQL_LIMITS)
                    encoding = connection.scalar(select(func.current_setting("server_encoding")))
                    if encoding not in ("UTF8", "SQL_ASCII"):
                        raise _UnfitError(f"its encoding is {encoding}; create it as UTF8")
                    # Replicas start together.
                    connection.execute(select(func.pg_advisory_xact_lock(_SCHEMA_LOCK)))
                salt = _up_to_date(connection)
            self._salt, self._is_prepared = salt, True

    def _unavailable(self, error: Exception) -> StoreUnavailableError:
        """The driver's first line names the cause. Later ones may quote a row."""
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        if cause != self._last_fault:
            logger.error("the database cannot be used: %s", cause)
        self._last_fault = cause
        return StoreUnavailableError(
            f"the database ({setting_names('database')}) cannot be used just now, and the "
            "service's log has the cause; translation without stored glossaries and jobs goes on"
        )


def check_room(connection: Connection, most_bytes: int) -> None:
    """After a write, which the error then undoes."""
    sizes = (select(func.sum(each.c.size)) for each in (tables.jobs, tables.dictionaries))
    if sum(connection.scalar(each) or 0 for each in sizes) > most_bytes:
        raise StoreFullError(f"{most_bytes} bytes", "max_stored_bytes", "files or glossaries")


@lru_cache(1024)
def _slow_digest(key: str, salt: bytes) -> str:
    return hashlib.pbkdf2_hmac("sha256", key.encode(), salt, _KEY_ROUNDS).hex()


def _checked_url(address: str | None) -> URL:
    if address is None:
        return URL.create("sqlite", database=str(default_file()))
    try:
        url = make_url(address)
    except (SQLAlchemyError, ValueError):
        raise refusal("must be a URL such as sqlite:///FILE or postgresql://HOST/NAME") from None
    if "@" in (url.host or ""):  # the rest of a password, which the driver's errors would quote
        raise refusal("write an @ in the password as %40")
    if url.drivername in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername.partition("+")[0] not in ("sqlite", "postgresql"):
        raise refusal("must be SQLite or PostgreSQL")
    if url.drivername.startswith("sqlite") and url.database in (None, "", ":memory:"):
        raise refusal("needs a file, as in sqlite:///crossgaze.sqlite")
    is_sqlite = url.drivername.startswith("sqlite")
    return url.set(database=str(Path(url.database or "").expanduser())) if is_sqlite else url


def _set_up_sqlite(connection: Any, _record: object) -> None:
    """What is deleted leaves the file."""
    for setting in ("foreign_keys = ON", "secure_delete = ON", "auto_vacuum = FULL"):
        connection.execute(f"PRAGMA {setting}")


def _up_to_date(connection: Connection) -> bytes:
    """Make or migrate the tables, and give the salt."""
    tables.schema.create(connection, checkfirst=True)
    if not (found := connection.execute(select(tables.schema)).first()):
        tables.metadata.create_all(connection)
        connection.execute(
            tables.schema.insert().values(version=tables.VERSION, salt=secrets.token_hex(16))
        )
        return _up_to_date(connection)
    if found.version > tables.VERSION:
        raise _UnfitError(f"it has schema version {found.version}; upgrade Crossgaze")
    for version in range(found.version, tables.VERSION):
        tables.MIGRATIONS[version](connection)
        connection.execute(tables.schema.update().values(version=version + 1))
    return bytes.fromhex(found.salt)
