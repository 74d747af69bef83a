"""Store glossaries, each with terms for one or more language pairs. An owner sees only its own."""

import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, func, select

from crossgaze.errors import InvalidRequestError, NotStoredError, StoreFullError
from crossgaze.store.database import Database
from crossgaze.store.owners import check_room
from crossgaze.store.records import Owner, Pair, StoredGlossary, Terms
from crossgaze.store.tables import NOW, dictionaries, glossaries

MOST_TERMS = 100_000  # for one language pair
_ID = re.compile("[0-9a-f-]{36}")
_UNKNOWN = "there is no such glossary"


class Glossaries:
    def __init__(self, database: Database, most: int, most_bytes: int) -> None:
        self._database, self._most, self._most_bytes = database, most, most_bytes

    def create(self, owner: Owner, name: str, terms: Mapping[Pair, Terms]) -> StoredGlossary:
        ids, glossary, sizes = self._database.ids_of(owner), str(uuid.uuid4()), _sizes(terms)
        with self._database.transaction(exclusive=True, adds=sum(sizes.values())) as connection:
            count = connection.scalar(select(func.count()).where(glossaries.c.owner.in_(ids))) or 0
            if count >= self._most:
                raise StoreFullError(f"{self._most} glossaries", "max_glossaries", "some")
            connection.execute(
                glossaries.insert().values(id=glossary, owner=ids[0], name=name, created_at=NOW)
            )
            _put(connection, glossary, terms, sizes)
            check_room(connection, owner, ids, self._most_bytes)
            return _find(connection, glossaries.c.id == glossary)[0]

    def all(self, owner: Owner) -> list[StoredGlossary]:
        if not self._database.may_hold_rows:
            return []
        is_own = glossaries.c.owner.in_(self._database.ids_of(owner))
        with self._database.transaction() as connection:
            return _find(connection, is_own)

    def get(self, owner: Owner, glossary: str) -> StoredGlossary:
        with self._opened(owner, glossary) as (_, found):
            return found

    def terms(self, owner: Owner, glossary: str, pair: Pair) -> Terms:
        with self._opened(owner, glossary) as (connection, _):
            if (terms := _terms(connection, glossary, pair)) is None:
                raise _lacking(pair)
            return terms

    def update(
        self,
        owner: Owner,
        glossary: str,
        name: str | None,
        terms: Mapping[Pair, Terms],
        *,
        merge: bool,
    ) -> StoredGlossary:
        """Rename the glossary, and merge in each pair's terms or, without `merge`, replace them."""
        ids, sizes = self._ids(owner, glossary), _sizes(terms)
        size = select(func.sum(dictionaries.c.size)).where(dictionaries.c.glossary == glossary)
        added = sum(sizes.values())
        with self._opened(owner, glossary, exclusive=True, adds=added) as (connection, _):
            if name:
                connection.execute(glossaries.update().filter_by(id=glossary).values(name=name))
            if merge:
                terms = {
                    pair: (_terms(connection, glossary, pair) or {}) | new
                    for pair, new in terms.items()
                }
            before = connection.scalar(size) or 0
            _put(connection, glossary, terms, _sizes(terms) if merge else sizes)
            if (connection.scalar(size) or 0) > before:  # an owner over its share may still shrink
                check_room(connection, owner, ids, self._most_bytes)
            return _find(connection, glossaries.c.id == glossary)[0]

    def delete(self, owner: Owner, glossary: str, pair: Pair | None = None) -> None:
        """Delete the glossary, or only the terms of `pair`."""
        with self._opened(owner, glossary, exclusive=True, deletes=True) as (connection, found):
            if pair is None:
                connection.execute(glossaries.delete().where(glossaries.c.id == glossary))
            elif pair in found.counts:
                connection.execute(dictionaries.delete().where(_of(glossary, pair)))
            else:
                raise _lacking(pair)

    @contextmanager
    def _opened(
        self, owner: Owner, glossary: str, **options: Any
    ) -> Iterator[tuple[Connection, StoredGlossary]]:
        """Open a transaction with `options`, and find the owner's glossary in it, or raise."""
        is_own = glossaries.c.owner.in_(self._ids(owner, glossary))
        with self._database.transaction(**options) as connection:
            if not (found := _find(connection, is_own & (glossaries.c.id == glossary))):
                raise NotStoredError(_UNKNOWN)
            yield connection, found[0]

    def _ids(self, owner: Owner, glossary: str) -> list[str]:
        """Return the owner's ids, but raise first if the glossary cannot possibly exist."""
        if not (_ID.fullmatch(glossary) and self._database.may_hold_rows):
            raise NotStoredError(_UNKNOWN)
        return self._database.ids_of(owner)


def _sizes(terms: Mapping[Pair, Terms]) -> dict[Pair, int]:
    return {
        pair: sum(len(f"{term}\t{translation}\n".encode()) for term, translation in own.items())
        for pair, own in terms.items()
    }


def _put(
    connection: Connection, glossary: str, terms: Mapping[Pair, Terms], sizes: Mapping[Pair, int]
) -> None:
    for pair, own in terms.items():
        if len(own) > MOST_TERMS:
            raise InvalidRequestError(f"a pair may have {MOST_TERMS} terms", field="entries")
        row = {"source": pair[0], "target": pair[1], "term_count": len(own), "size": sizes[pair]}
        connection.execute(dictionaries.delete().where(_of(glossary, pair)))
        connection.execute(dictionaries.insert().values(glossary=glossary, terms=own, **row))
    if terms:
        revised = glossaries.update().values(revision=uuid.uuid4().hex)
        connection.execute(revised.filter_by(id=glossary))


def _of(glossary: str, pair: Pair) -> ColumnElement[bool]:
    row = dictionaries.c
    return and_(row.glossary == glossary, row.source == pair[0], row.target == pair[1])


def _terms(connection: Connection, glossary: str, pair: Pair) -> Terms | None:
    terms: Terms | None = connection.scalar(select(dictionaries.c.terms).where(_of(glossary, pair)))
    return terms


def _lacking(pair: Pair) -> NotStoredError:
    return NotStoredError(f"the glossary has no terms from {pair[0]} to {pair[1]}")


def _find(connection: Connection, condition: ColumnElement[bool]) -> list[StoredGlossary]:
    own, pair = glossaries.c, (dictionaries.c.source, dictionaries.c.target)
    rows = connection.execute(
        select(own.id, own.name, own.created_at, own.revision, *pair, dictionaries.c.term_count)
        .outerjoin(dictionaries)
        .where(condition)
        .order_by(own.created_at, own.id, *pair)
    )
    return [
        StoredGlossary(
            id=glossary,
            name=name,
            created_at=created_at,
            counts={(row.source, row.target): row.term_count for row in group if row.source},
            revision=revision,
        )
        for (glossary, name, created_at, revision), group in groupby(rows, lambda row: row[:4])
    ]
