"""Submit, look up, fetch and delete document jobs. job_queue.py has the workers' side."""

import hashlib
import json
import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, func, select

from crossgaze.errors import NotStoredError, StoreFullError
from crossgaze.store.database import Database
from crossgaze.store.owners import check_room
from crossgaze.store.records import Owner, StoredJob, Ticket
from crossgaze.store.tables import NOW, files, jobs

_ID = re.compile("[0-9A-F]{32}")
_UNKNOWN = "there is no such document; it may have been fetched, or have expired"


class Jobs:
    def __init__(self, database: Database, most: int, most_bytes: int) -> None:
        self._database, self._most, self._most_bytes = database, most, most_bytes

    def add(self, owner: Owner, name: str, content: bytes, fields: Mapping[str, Any]) -> Ticket:
        """Queue a job. Once this returns, the job survives a crash of the process."""
        ticket = Ticket(secrets.token_hex(16).upper(), owner, secrets.token_hex(32).upper())
        ids, size = self._database.ids_of(owner), len(content) + len(json.dumps(fields))
        with self._database.transaction(exclusive=True, adds=size) as connection:
            is_open = jobs.c.owner.in_(ids) & jobs.c.expires_at.is_(None)
            count = connection.scalar(select(func.count()).where(is_open))
            if (count or 0) >= self._most:
                raise StoreFullError(
                    f"{self._most} unfinished documents", "max_jobs", "some, or wait"
                )
            row = {"name": name, "target": fields["target"], "size": size, "status": "queued"}
            row |= {"id": ticket.id, "owner": ids[0], "secret": _digest(ticket.secret or "")}
            connection.execute(jobs.insert().values(row))
            check_room(connection, owner, ids, self._most_bytes)
            connection.execute(files.insert().values(job=ticket.id, fields=fields, content=content))
        return ticket

    def get(self, ticket: Ticket) -> StoredJob:
        with self._opened(ticket) as (_, job):
            return job

    def result(self, ticket: Ticket, *, once: bool) -> tuple[StoredJob, bytes | None]:
        """Return the job, with its file if it is done. With `once`, that deletes the job."""
        with self._opened(ticket, deletes=once) as (connection, job):
            if job.status != "done":
                return job, None
            content = connection.scalar(select(files.c.content).where(files.c.job == job.id))
            if content is None:
                raise NotStoredError(_UNKNOWN)
            if once:
                connection.execute(jobs.delete().where(jobs.c.id == job.id))
            return job, content

    def delete(self, ticket: Ticket) -> None:
        """Delete the job. Its worker stops when it next tries to renew its lease."""
        with self._opened(ticket, deletes=True) as (connection, job):
            connection.execute(jobs.delete().where(jobs.c.id == job.id))

    @contextmanager
    def _opened(
        self, ticket: Ticket, *, deletes: bool = False
    ) -> Iterator[tuple[Connection, StoredJob]]:
        if not (_ID.fullmatch(ticket.id) and self._database.may_hold_rows):
            raise NotStoredError(_UNKNOWN)
        is_kept = func.coalesce(jobs.c.expires_at, NOW) >= NOW
        query = select(jobs).where(jobs.c.id == ticket.id, is_kept)
        if ticket.owner:
            query = query.where(jobs.c.owner.in_(self._database.ids_of(ticket.owner)))
        if not ticket.owner or ticket.secret is not None:
            query = query.where(jobs.c.secret == _digest(ticket.secret or ""))
        with self._database.transaction(exclusive=deletes, deletes=deletes) as connection:
            if not (row := connection.execute(query).first()):
                raise NotStoredError(_UNKNOWN)
            state = row.status, row.progress, row.expires_at, row.outcome or {}
            yield connection, StoredJob(row.id, row.name, row.target, *state)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
