"""How many characters each owner has had translated, by month.

Each process has rows of its own, and writes its whole count. So a write that is repeated, after a
connection was lost, counts nothing twice.
"""

import secrets
from collections.abc import Collection, Mapping

from sqlalchemy import func, select

from crossgaze.store.database import Database
from crossgaze.store.records import Owner
from crossgaze.store.tables import usage


class Usage:
    def __init__(self, database: Database) -> None:
        self._database, self._process = database, secrets.token_hex(16)

    def write(self, counts: Mapping[tuple[Owner, str], int]) -> None:
        """Store this process's totals, which are keyed by owner and month."""
        ids = {owner: self._database.id_of(owner) for owner, _ in counts}
        with self._database.transaction(is_small=True) as connection:
            for (owner, month), characters in counts.items():
                key = {"month": month, "owner": ids[owner], "process": self._process}
                values = {"name": owner.name, "characters": characters}
                if not connection.execute(usage.update().filter_by(**key).values(values)).rowcount:
                    connection.execute(usage.insert().values(key | values))

    def of_other_processes(self, owners: Collection[Owner], month: str) -> dict[Owner, int]:
        ids = {owner: self._database.id_of(owner) for owner in owners}
        sums = select(usage.c.owner, func.sum(usage.c.characters)).group_by(usage.c.owner)
        sums = sums.where(usage.c.month == month, usage.c.process != self._process)
        with self._database.transaction() as connection:
            found = {owner: int(count) for owner, count in connection.execute(sums)}
        return {owner: found.get(each, 0) for owner, each in ids.items()}

    def by_name(self, month: str | None) -> list[tuple[str, str, int]]:
        """Rows of month, owner's name and characters, for one month or for all."""
        group = usage.c.month, usage.c.name
        sums = select(*group, func.sum(usage.c.characters)).group_by(*group).order_by(*group)
        with self._database.transaction() as connection:
            rows = connection.execute(sums.where(usage.c.month == month) if month else sums)
            return [(month, name, int(count)) for month, name, count in rows]
