"""The queue of document jobs, as workers use it.

Every write names the claim's token, so a worker that has lost its lease changes nothing.
"""

import json
import secrets
from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import Connection, func, select

from crossgaze.store.database import Database
from crossgaze.store.records import Claim
from crossgaze.store.tables import NOW, files, jobs

_EXPIRED_AT_ONCE = 1000


class JobQueue:
    """A queue from which a worker leases a job. If the lease is not renewed, another takes it."""

    def __init__(self, database: Database, lease_seconds: int, keep_seconds: int) -> None:
        self._database, self._lease, self._keep = database, lease_seconds, keep_seconds

    def claim(self, but: Collection[str], *, of_idle_owner: bool = False) -> Claim | None:
        """Lease the oldest job of the owner with the fewest running, skipping the ids in `but`."""
        others = jobs.alias()
        in_work = select(func.count()).where(
            others.c.owner == jobs.c.owner, others.c.held_until >= NOW
        )
        is_free = jobs.c.expires_at.is_(None) & (jobs.c.held_until < NOW)
        best = select(jobs.c.id).where(is_free, jobs.c.id.not_in(but))
        if of_idle_owner:
            best = best.where(in_work.scalar_subquery() == 0)
        best = best.order_by(in_work.scalar_subquery(), jobs.c.number).limit(1)
        with self._database.transaction() as connection:
            if not connection.scalar(best):  # so that an idle service writes nothing
                return None
        with self._database.transaction(exclusive=True) as connection:
            token, chosen = secrets.token_hex(16), connection.scalar(best)
            taking = jobs.update().where(jobs.c.id == chosen, is_free)
            taking = taking.values(status="translating", attempts=jobs.c.attempts + 1)
            taking = taking.values(token=token, held_until=NOW + self._lease)
            if not connection.execute(taking).rowcount:
                return None
            columns = jobs.c.attempts, jobs.c.owner, jobs.c.name, files.c.fields, files.c.content
            row = connection.execute(select(*columns).join(files).where(jobs.c.id == chosen)).one()
            return Claim(str(chosen), token, *row)

    def renew_lease(self, claim: Claim, progress: float) -> bool:
        """Return False if the job was deleted, or now belongs to another worker."""
        with self._database.transaction() as connection:
            return _change(connection, claim, held_until=NOW + self._lease, progress=progress)

    def release(self, claim: Claim, *, counts: bool) -> None:
        """Put the job back in the queue. `counts` says whether this used up an attempt."""
        with self._database.transaction() as connection:
            free = {"token": None, "held_until": 0, "status": "queued", "progress": 0}
            _change(connection, claim, attempts=claim.attempts - (not counts), **free)

    def end(self, claim: Claim, content: bytes | None, outcome: Mapping[str, Any]) -> bool:
        """Replace the job's source with its translation, `content`, which is None on failure."""
        state = {"status": "error"} if content is None else {"status": "done", "progress": 1}
        ended = {"token": None, "held_until": 0, "expires_at": NOW + self._keep, "outcome": outcome}
        size = len(content or b"") + len(json.dumps(outcome))
        with self._database.transaction(exclusive=True) as connection:
            if is_own := _change(connection, claim, size=size, **state, **ended):
                own = files.update().where(files.c.job == claim.id)
                connection.execute(own.values(content=content or b"", fields=None))
            return is_own

    def delete_expired(self) -> None:
        """Delete one job at a time, since a full disk has room for only a short journal."""
        self._database.shrink()
        expired = select(jobs.c.id).where(jobs.c.expires_at < NOW).limit(_EXPIRED_AT_ONCE)
        with self._database.transaction() as connection:
            found = list(connection.scalars(expired))
        for job in found:
            with self._database.transaction(exclusive=True, deletes=True) as connection:
                connection.execute(jobs.delete().where(jobs.c.id == job))


def _change(connection: Connection, claim: Claim, **values: object) -> bool:
    own = jobs.update().where(jobs.c.id == claim.id, jobs.c.token == claim.token)
    return bool(connection.execute(own.values(**values)).rowcount)
