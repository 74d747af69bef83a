"""Connect to SQLite or PostgreSQL, create or migrate the schema, and run transactions."""

import hashlib
import logging
import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, func, make_url, select
from sqlalchemy.exc import SQLAlchemyError

from crossgaze.concurrency.cancellation import current_work
from crossgaze.errors import StoreUnavailableError, setting_names
from crossgaze.store import tables
from crossgaze.store.location import default_file, setting_error
from crossgaze.store.records import TENANT_PREFIX, Owner
from crossgaze.store.sqlite_file import SqliteFile

logger = logging.getLogger(__name__)

_SCHEMA_LOCK = int.from_bytes(b"crossgaz") >> 1
_KEY_ROUNDS = 100_000
# These timeouts make a server that has gone away fail within seconds.
_POSTGRESQL_PATIENCE = {"connect_timeout": 3, "tcp_user_timeout": 10_000, "keepalives_idle": 5}
# These limits keep a replica that freezes within a transaction from blocking the others.
_POSTGRESQL_LIMITS = select(
    func.set_config("lock_timeout", "7s", True),
    func.set_config("idle_in_transaction_session_timeout", "5s", True),
)


class _UnfitError(Exception):
    pass


class Database:
    """The SQL database. It is connected to, and created if need be, only on first use."""

    def __init__(self, address: str | None) -> None:
        url = _checked_url(address)
        is_sqlite = url.get_backend_name() == "sqlite"
        arguments: dict[str, Any] = {"timeout": 8} if is_sqlite else {}
        if url.get_driver_name().startswith("psycopg"):
            usual = {**_POSTGRESQL_PATIENCE, "client_encoding": "utf8"}
            arguments = {name: each for name, each in usual.items() if name not in url.query}
        try:
            self._engine = create_engine(
                url, connect_args=arguments, hide_parameters=True, pool_pre_ping=True
            )
        except (ImportError, SQLAlchemyError):
            raise setting_error(
                "its driver is not installed; start it with postgresql://"
            ) from None
        self._file = SqliteFile(Path(url.database or ""), self._engine) if is_sqlite else None
        self._salt, self._is_prepared, self._preparing = b"", False, threading.Lock()

    @property
    def may_hold_rows(self) -> bool:
        """False if the SQLite file is missing. A reader checks this, so as not to create it."""
        return self._file is None or self._file.exists

    @contextmanager
    def transaction(
        self,
        *,
        exclusive: bool = False,
        adds: int = 0,
        deletes: bool = False,
        is_small: bool = False,
    ) -> Iterator[Connection]:
        """Open a transaction. `exclusive` ones run one at a time, so their counts stay true.

        With SQLite, one that `adds` bytes is refused if the disk lacks room for them. One that
        `deletes` or `is_small` may use the disk reserve, and so works on a full disk.
        """
        with self._connected(), ExitStack() as stack:
            if self._file and adds:
                self._file.check_room(adds)
            if self._file and (deletes or (is_small and not self._file.has_room(0))):
                stack.enter_context(self._file.reserve_given_up())
            connection = stack.enter_context(self._engine.begin())
            if not self._file:
                connection.execute(_POSTGRESQL_LIMITS)
            if exclusive:
                connection.execute(tables.schema.update().values(version=tables.schema.c.version))
            yield connection
            current_work().check()  # roll back if the caller has timed out, since it will retry
        if exclusive:
            with suppress(StoreUnavailableError):  # already committed; housekeeping tries again
                self.shrink()

    def shrink(self) -> None:
        """Return the space of deleted rows to the disk. PostgreSQL does that by itself."""
        if self._file:
            with self._connected():
                self._file.shrink()

    def id_of(self, owner: Owner) -> str:
        """The value of the `owner` column in this owner's new rows."""
        return TENANT_PREFIX + owner.name if owner.is_tenant else self._digest(owner.keys[0])

    def ids_of(self, owner: Owner) -> list[str]:
        """`id_of`, then its keys' digests. The first call is slow: keep it out of transactions."""
        return list(dict.fromkeys([self.id_of(owner), *map(self._digest, owner.keys)]))

    def close(self) -> None:
        self._engine.dispose()

    def _digest(self, key: str) -> str:
        """A key may be short, so its digest is salted and slow."""
        with self._connected():
            return _slow_digest(key, self._salt)

    @contextmanager
    def _connected(self) -> Iterator[None]:
        """Prepare the database if need be, and turn its errors into StoreUnavailableError."""
        try:
            if not (self._is_prepared and self.may_hold_rows):
                self._prepare()
            yield
        except (SQLAlchemyError, sqlite3.Error, OSError, _UnfitError) as error:
            self._is_prepared = False  # the database may be empty when it is back
            raise _unavailable(error) from None

    def _prepare(self) -> None:
        with self._preparing:
            if self._file:
                self._file.prepare()
            with self._engine.begin() as connection:
                if self._file:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                else:
                    connection.execute(_POSTGRESQL_LIMITS)
                    encoding = connection.scalar(select(func.current_setting("server_encoding")))
                    if encoding not in ("UTF8", "SQL_ASCII"):
                        raise _UnfitError(f"its encoding is {encoding}; create it as UTF8")
                    # Replicas may start together, and only one may create the tables.
                    connection.execute(select(func.pg_advisory_xact_lock(_SCHEMA_LOCK)))
                salt = _migrate(connection)
            self._salt, self._is_prepared = salt, True


def _unavailable(error: Exception) -> StoreUnavailableError:
    """Log only the first line of the driver's message, since later ones may quote a row."""
    cause = str(getattr(error, "orig", error)).partition("\n")[0]
    logger.error("the database cannot be used: %s", cause)
    return StoreUnavailableError(
        f"the database ({setting_names('database')}) cannot be used just now, and the "
        "service's log has the cause; translation without stored glossaries and jobs goes on"
    )


@cache  # bounded, since only the operator's own keys reach it
def _slow_digest(key: str, salt: bytes) -> str:
    return hashlib.pbkdf2_hmac("sha256", key.encode(), salt, _KEY_ROUNDS).hex()


def _checked_url(address: str | None) -> URL:
    if address is None:
        return URL.create("sqlite", database=str(default_file()))
    try:
        url = make_url(address)
    except (SQLAlchemyError, ValueError):
        raise setting_error(
            "must be a URL such as sqlite:///FILE or postgresql://HOST/NAME"
        ) from None
    if "@" in (url.host or ""):  # the host holds part of a password, which errors would quote
        raise setting_error("write an @ in the password as %40")
    if url.drivername in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername.partition("+")[0] not in ("sqlite", "postgresql"):
        raise setting_error("must be SQLite or PostgreSQL")
    if url.drivername.startswith("sqlite") and url.database in (None, "", ":memory:"):
        raise setting_error("needs a file, as in sqlite:///crossgaze.sqlite")
    is_sqlite = url.drivername.startswith("sqlite")
    return url.set(database=str(Path(url.database or "").expanduser())) if is_sqlite else url


def _migrate(connection: Connection) -> bytes:
    """Create or migrate the tables, and return the salt for the keys' digests."""
    tables.schema.create(connection, checkfirst=True)
    if not (found := connection.execute(select(tables.schema)).first()):
        tables.metadata.create_all(connection)
        connection.execute(
            tables.schema.insert().values(version=tables.VERSION, salt=secrets.token_hex(16))
        )
        return _migrate(connection)
    if found.version > tables.VERSION:
        raise _UnfitError(f"it has schema version {found.version}; upgrade Crossgaze")
    for version in range(found.version, tables.VERSION):
        tables.MIGRATIONS[version](connection)
        connection.execute(tables.schema.update().values(version=version + 1))
    return bytes.fromhex(found.salt)
