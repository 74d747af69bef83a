"""Operations on all of an owner's rows: checking their size, and moving them to a tenant."""

from collections.abc import Collection, Iterable

from sqlalchemy import Connection, func, select

from crossgaze.errors import StoreFullError
from crossgaze.store.database import Database
from crossgaze.store.records import Owner
from crossgaze.store.tables import dictionaries, glossaries, jobs


def check_room(connection: Connection, owner: Owner, ids: Collection[str], most_bytes: int) -> None:
    """Call this after a write. It raises, which rolls the write back, if a limit is exceeded."""
    of_jobs = select(func.sum(jobs.c.size))
    of_terms = select(func.sum(dictionaries.c.size)).join(glossaries)
    own = of_jobs.where(jobs.c.owner.in_(ids)), of_terms.where(glossaries.c.owner.in_(ids))
    limits = [(f"{most_bytes} bytes", most_bytes, (of_jobs, of_terms))]
    if owner.most_bytes is not None:
        limits.insert(0, (f"{owner.most_bytes} bytes, your share,", owner.most_bytes, own))
    for limit, most, sizes in limits:
        if sum(connection.scalar(each) or 0 for each in sizes) > most:
            raise StoreFullError(limit, "max_stored_bytes", "files or glossaries")


def adopt_rows_of_keys(database: Database, owners: Iterable[Owner]) -> None:
    """Move rows stored under a lone key to the tenant that now has it, so they outlast the key."""
    heirs = {
        each: database.id_of(owner)
        for owner in owners
        if owner.is_tenant
        for each in database.ids_of(owner)[1:]
    }
    if not heirs:
        return
    for table in (glossaries, jobs):
        with database.transaction() as connection:
            present = set(connection.scalars(select(table.c.owner).distinct()))
        for key in present & heirs.keys():
            with database.transaction(exclusive=True) as connection:
                connection.execute(table.update().filter_by(owner=key).values(owner=heirs[key]))
