"""Document jobs, as their callers see them."""

import hashlib
import json
import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, func, select

from crossgaze.errors import NotStoredError, StoreFullError
from crossgaze.store.database import Database, check_room
from crossgaze.store.records import StoredJob, Ticket
from crossgaze.store.tables import NOW, files, jobs

_ID = re.compile("[0-9A-F]{32}")
_UNKNOWN = "there is no such document; it may have been fetched, or have expired"


class Jobs:
    def __init__(self, database: Database, most: int, most_bytes: int) -> None:
        self._database, self._most, self._most_bytes = database, most, most_bytes

    def add(self, key: str, name: str, content: bytes, fields: Mapping[str, Any]) -> Ticket:
        """Once this returns, the job outlives the process."""
        ticket = Ticket(secrets.token_hex(16).upper(), key, secrets.token_hex(32).upper())
        with self._database.transaction(alone=True) as connection:
            owner, is_open = self._database.owner(key), jobs.c.expires_at.is_(None)
            count = connection.scalar(select(func.count()).where(jobs.c.owner == owner, is_open))
            if (count or 0) >= self._most:
                raise StoreFullError(
                    f"{self._most} unfinished documents", "max_jobs", "some, or wait"
                )
            row = {
                "name": name,
                "target": fields["target"],
                "size": len(content) + len(json.dumps(fields)),
            }
            secret = _digest(ticket.secret or "")
            connection.execute(
                jobs.insert().values(
                    id=ticket.id, owner=owner, secret=secret, status="queued", **row
                )
            )
            check_room(connection, self._most_bytes)
            connection.execute(files.insert().values(job=ticket.id, fields=fields, content=content))
        return ticket

    def get(self, ticket: Ticket) -> StoredJob:
        with self._opened(ticket) as (_, job):
            return job

    def result(self, ticket: Ticket, *, once: bool) -> tuple[StoredJob, bytes | None]:
        """With the translated file, if it is done."""
        with self._opened(ticket, alone=once) as (connection, job):
            if job.status != "done":
                return job, None
            content = connection.scalar(select(files.c.content).where(files.c.job == job.id))
            if content is None:
                raise NotStoredError(_UNKNOWN)
            if once:
                connection.execute(jobs.delete().where(jobs.c.id == job.id))
            return job, content

    def delete(self, ticket: Ticket) -> None:
        """Its worker notices, and stops."""
        with self._opened(ticket, alone=True) as (connection, job):
            connection.execute(jobs.delete().where(jobs.c.id == job.id))

    @contextmanager
    def _opened(
        self, ticket: Ticket, *, alone: bool = False
    ) -> Iterator[tuple[Connection, StoredJob]]:
        if not (_ID.fullmatch(ticket.id) and self._database.may_hold_rows):
            raise NotStoredError(_UNKNOWN)
        with self._database.transaction(alone=alone) as connection:
            query = select(jobs).where(
                jobs.c.id == ticket.id, func.coalesce(jobs.c.expires_at, NOW) >= NOW
            )
            if ticket.key is not None:
                query = query.where(jobs.c.owner == self._database.owner(ticket.key))
            if ticket.key is None or ticket.secret is not None:
                query = query.where(jobs.c.secret == _digest(ticket.secret or ""))
            if not (row := connection.execute(query).first()):
                raise NotStoredError(_UNKNOWN)
            state = row.status, row.progress, row.expires_at, row.outcome or {}
            yield connection, StoredJob(row.id, row.name, row.target, *state)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
