"""Glossaries, each with terms for one or more pairs of languages. A key sees only its own."""

import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby

from sqlalchemy import ColumnElement, Connection, func, select

from crossgaze.errors import InvalidRequestError, NotStoredError, StoreFullError
from crossgaze.store.database import Database, check_room
from crossgaze.store.records import Pair, StoredGlossary, Terms
from crossgaze.store.tables import NOW, dictionaries, glossaries

MOST_TERMS = 100_000  # of one pair
_ID = re.compile("[0-9a-f-]{36}")
_UNKNOWN = "there is no such glossary"


class Glossaries:
    def __init__(self, database: Database, most: int, most_bytes: int) -> None:
        self._database, self._most, self._most_bytes = database, most, most_bytes

    def create(self, key: str, name: str, terms: Mapping[Pair, Terms]) -> StoredGlossary:
        with self._database.transaction(alone=True) as connection:
            owner, glossary = self._database.owner(key), str(uuid.uuid4())
            count = connection.scalar(select(func.count()).where(glossaries.c.owner == owner)) or 0
            if count >= self._most:
                raise StoreFullError(f"{self._most} glossaries", "max_glossaries", "some")
            connection.execute(
                glossaries.insert().values(id=glossary, owner=owner, name=name, created_at=NOW)
            )
            return self._put(connection, glossary, terms)

    def all(self, key: str) -> list[StoredGlossary]:
        if not self._database.may_hold_rows:
            return []
        with self._database.transaction() as connection:
            return _described(connection, glossaries.c.owner == self._database.owner(key))

    def get(self, key: str, glossary: str) -> StoredGlossary:
        with self._opened(key, glossary) as (_, found):
            return found

    def terms(self, key: str, glossary: str, pair: Pair) -> Terms:
        with self._opened(key, glossary) as (connection, _):
            if (terms := _terms(connection, glossary, pair)) is None:
                raise _lacking(pair)
            return terms

    def update(
        self, key: str, glossary: str, name: str | None, terms: Mapping[Pair, Terms], *, merge: bool
    ) -> StoredGlossary:
        """Without `merge`, each pair's terms take the place of those that it has."""
        with self._opened(key, glossary, alone=True) as (connection, _):
            if name:
                connection.execute(
                    glossaries.update().where(glossaries.c.id == glossary).values(name=name)
                )
            if merge:
                terms = {
                    pair: (_terms(connection, glossary, pair) or {}) | new
                    for pair, new in terms.items()
                }
            return self._put(connection, glossary, terms)

    def delete(self, key: str, glossary: str, pair: Pair | None = None) -> None:
        """All of it, or one pair's terms."""
        with self._opened(key, glossary, alone=True) as (connection, found):
            if pair is None:
                connection.execute(glossaries.delete().where(glossaries.c.id == glossary))
            elif pair in found.counts:
                connection.execute(dictionaries.delete().where(_of(glossary, pair)))
            else:
                raise _lacking(pair)

    @contextmanager
    def _opened(
        self, key: str, glossary: str, *, alone: bool = False
    ) -> Iterator[tuple[Connection, StoredGlossary]]:
        if not (_ID.fullmatch(glossary) and self._database.may_hold_rows):
            raise NotStoredError(_UNKNOWN)
        with self._database.transaction(alone=alone) as connection:
            is_own = glossaries.c.owner == self._database.owner(key)
            if not (found := _described(connection, is_own & (glossaries.c.id == glossary))):
                raise NotStoredError(_UNKNOWN)
            yield connection, found[0]

    def _put(
        self, connection: Connection, glossary: str, terms: Mapping[Pair, Terms]
    ) -> StoredGlossary:
        for pair, own in terms.items():
            if len(own) > MOST_TERMS:
                raise InvalidRequestError(f"a pair may have {MOST_TERMS} terms", field="entries")
            size = sum(
                len(f"{term}\t{translation}\n".encode()) for term, translation in own.items()
            )
            row = {"source": pair[0], "target": pair[1], "term_count": len(own), "size": size}
            connection.execute(dictionaries.delete().where(_of(glossary, pair)))
            connection.execute(dictionaries.insert().values(glossary=glossary, terms=own, **row))
        check_room(connection, self._most_bytes)
        return _described(connection, glossaries.c.id == glossary)[0]


def _of(glossary: str, pair: Pair) -> ColumnElement[bool]:
    columns = dictionaries.c
    return (
        (columns.glossary == glossary) & (columns.source == pair[0]) & (columns.target == pair[1])
    )


def _terms(connection: Connection, glossary: str, pair: Pair) -> Terms | None:
    terms: Terms | None = connection.scalar(select(dictionaries.c.terms).where(_of(glossary, pair)))
    return terms


def _lacking(pair: Pair) -> NotStoredError:
    return NotStoredError(f"the glossary has no terms from {pair[0]} to {pair[1]}")


def _described(connection: Connection, condition: ColumnElement[bool]) -> list[StoredGlossary]:
    own, pair = glossaries.c, (dictionaries.c.source, dictionaries.c.target)
    rows = connection.execute(
        select(own.id, own.name, own.created_at, *pair, dictionaries.c.term_count)
        .outerjoin(dictionaries)
        .where(condition)
        .order_by(own.created_at, own.id, *pair)
    )
    return [
        StoredGlossary(
            *head, {(row.source, row.target): row.term_count for row in group if row.source}
        )
        for head, group in groupby(rows, lambda row: (row.id, row.name, row.created_at))
    ]
