"""The store itself, on SQLite and on PostgreSQL. Time passes by a change to the rows."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from sqlalchemy import inspect, select

from crossgaze.api.settings import Settings
from crossgaze.api.storage import Storage
from crossgaze.errors import CrossgazeError, NotStoredError, StoreFullError, StoreUnavailableError
from crossgaze.store import tables
from crossgaze.store.records import Owner, Ticket

PAIR, FIELDS = ("en", "de"), {"target": "de"}
ALICE, BOB = Owner("api-key-1", ("alice-key",)), Owner("api-key-2", ("bob",))
VERSION_2 = {
    "crossgaze_schema": "version salt",
    "crossgaze_glossaries": "id owner name created_at revision",
    "crossgaze_dictionaries": "glossary source target term_count size terms",
    "crossgaze_jobs": "number id owner secret name target status progress attempts token "
    "held_until expires_at size outcome",
    "crossgaze_files": "job fields content",
    "crossgaze_usage": "month owner process name characters",
}


@pytest.fixture
def replica(url):
    """Opens the database once more."""
    opened = []

    def open_store(**settings):
        opened.append(Storage(Settings(database=url, **settings)).open())
        return opened[-1]

    yield open_store
    for store in opened:
        store.database.close()


@pytest.fixture
def store(replica):
    return replica()


def execute(store, statement):
    with store.database.transaction() as connection:
        result = connection.execute(statement)
        return result.all() if result.returns_rows else None


def test_a_key_sees_only_what_it_made_and_is_not_stored(store, replica):
    terms = {"'; DROP TABLE a; --": "😀 \\u0000"}
    made = store.glossaries.create(ALICE, "%s'", {PAIR: terms})
    ticket = store.jobs.add(ALICE, "a.txt", b"\0", FIELDS)
    other = replica()
    assert other.glossaries.all(ALICE) == [made]
    assert other.glossaries.terms(ALICE, made.id, PAIR) == terms
    assert other.glossaries.all(BOB) == []
    for attempt in (
        lambda: other.glossaries.terms(BOB, made.id, PAIR),
        lambda: other.glossaries.update(BOB, made.id, "x", {}, merge=True),
        lambda: other.glossaries.delete(BOB, made.id),
        lambda: other.glossaries.get(ALICE, "\0"),
        lambda: other.jobs.get(ticket._replace(owner=BOB)),
        lambda: other.jobs.delete(ticket._replace(secret="guess")),
        lambda: other.jobs.result(Ticket(ticket.id, None), once=False),
    ):
        with pytest.raises(NotStoredError):
            attempt()
    rows = repr([execute(store, select(table)) for table in tables.metadata.tables.values()])
    assert ticket.id in rows
    assert "alice-key" not in rows
    assert ticket.secret not in rows


def test_replicas_that_start_together_keep_to_the_limits_and_claim_each_job_once(replica):
    def work(store):
        for _ in range(3):
            with suppress(StoreFullError):
                store.glossaries.create(ALICE, "a", {PAIR: {"a": "b"}})
            with suppress(StoreFullError):
                store.jobs.add(ALICE, "a.txt", b"a", FIELDS)
        return [each.id for each in iter(lambda: store.queue.claim(()), None)]

    stores = [replica(max_glossaries=5, max_jobs=7) for _ in range(4)]
    with ThreadPoolExecutor(4) as threads:
        claimed = [each for own in threads.map(work, stores) for each in own]
    assert len(stores[0].glossaries.all(ALICE)) == 5
    assert len(claimed) == len(set(claimed)) == 7


def test_what_is_too_much_is_refused_whole_and_deleting_makes_room(replica):
    store = replica(max_stored_bytes=100)
    ticket = store.jobs.add(ALICE, "a.txt", b"a" * 60, FIELDS)
    with pytest.raises(StoreFullError, match="--max-stored-bytes"):
        store.glossaries.create(BOB, "a", {PAIR: {"a" * 50: "b"}})
    assert store.glossaries.all(BOB) == []
    store.jobs.delete(ticket)
    store.glossaries.delete(BOB, store.glossaries.create(BOB, "a", {PAIR: {"a" * 50: "b"}}).id)
    assert execute(store, select(tables.files)) == execute(store, select(tables.dictionaries)) == []


def test_a_worker_that_was_given_up_for_dead_changes_nothing(store):
    ticket = store.jobs.add(ALICE, "a.txt", b"source", FIELDS)
    first = store.queue.claim(())
    assert store.queue.renew_lease(first, 0.5)
    assert (store.queue.claim(()), store.jobs.get(ticket).progress) == (None, 0.5)
    execute(store, tables.jobs.update().values(held_until=tables.NOW - 1))
    second = store.queue.claim(())
    assert (second.content, second.fields, second.attempts) == (b"source", FIELDS, 2)
    assert not store.queue.renew_lease(first, 0.9)
    assert store.queue.end(second, b"right", {})
    assert not store.queue.end(first, b"late", {})
    assert store.queue.claim(()) is None
    assert store.jobs.result(ticket, once=True)[1] == b"right"
    with pytest.raises(NotStoredError):
        store.jobs.result(ticket, once=True)


def test_one_key_s_queue_does_not_hold_up_another_s(store):
    for owner, name in [(ALICE, "a.txt")] * 3 + [(BOB, "b.txt")]:
        store.jobs.add(owner, name, b"", FIELDS)
    assert [store.queue.claim(()).name for _ in range(3)] == ["a.txt", "b.txt", "a.txt"]
    assert store.queue.claim((), of_idle_owner=True) is None


def test_a_finished_file_expires_and_an_unfinished_one_does_not(store):
    done, waiting = (store.jobs.add(ALICE, "a.txt", b"a", FIELDS) for _ in range(2))
    store.queue.end(store.queue.claim(()), b"b", {})
    [(left,)] = execute(
        store, select(tables.jobs.c.expires_at - tables.NOW).where(tables.jobs.c.id == done.id)
    )
    assert left == pytest.approx(24 * 3600, abs=600)
    execute(store, tables.jobs.update().values(expires_at=tables.jobs.c.expires_at - 25 * 3600))
    with pytest.raises(NotStoredError):
        store.jobs.get(done)
    store.queue.delete_expired()
    assert execute(store, select(tables.files.c.job)) == [(waiting.id,)]


def test_the_schema_is_that_of_its_version_and_is_migrated_or_refused(
    store, replica, monkeypatch, caplog
):
    made = store.glossaries.create(ALICE, "a", {PAIR: {"a": "b"}})
    with store.database.transaction() as connection:
        found = inspect(connection)
        columns = {
            name: " ".join(each["name"] for each in found.get_columns(name))
            for name in found.get_table_names()
        }
    assert (tables.VERSION, columns) == (2, VERSION_2)
    with monkeypatch.context() as later:
        later.setattr(tables, "VERSION", 3)
        later.setitem(
            tables.MIGRATIONS, 2, lambda c: c.execute(tables.glossaries.update().values(name="new"))
        )
        assert replica().glossaries.get(ALICE, made.id).name == "new"
    with pytest.raises(StoreUnavailableError):
        replica().glossaries.all(ALICE)
    assert "schema version 3; upgrade" in caplog.text


def test_a_write_whose_caller_was_refused_is_undone(url, store, monkeypatch):
    monkeypatch.setattr("crossgaze.api.storage._PATIENCE_SECONDS", 0.2)
    storage, ended = Storage(Settings(database=url)), threading.Event()

    def create(own):
        try:
            own.glossaries.create(ALICE, "a", {PAIR: {"a": "b"}})
        finally:
            ended.set()

    with store.database.transaction(exclusive=True), pytest.raises(StoreUnavailableError):
        asyncio.run(storage.ask(ALICE, create))
    assert ended.wait(120)
    storage.open().database.close()
    assert store.glossaries.all(ALICE) == []


def test_a_replica_that_freezes_within_a_transaction_loses_its_lock(cluster):
    settings = Settings(database=cluster.new_database())
    frozen, other = Storage(settings).open(), Storage(settings).open()
    with pytest.raises(StoreUnavailableError), frozen.database.transaction(exclusive=True):
        made = other.glossaries.create(ALICE, "日本", {PAIR: {"a": "b"}})
    assert frozen.glossaries.all(ALICE) == [made]
    for store in (frozen, other):
        store.database.close()


@pytest.mark.parametrize(
    "address",
    [
        "hunter2",
        "mysql://a:hunter2@127.0.0.1/a",
        "sqlite://",
        "postgresql://a:x@hunter2@127.0.0.1/a",
        "postgresql+none://a:hunter2@127.0.0.1/a",
    ],
)
def test_a_wrong_url_is_refused_and_not_quoted(address):
    with pytest.raises(CrossgazeError, match="--database") as refusal:
        Storage(Settings(database=address))
    assert "hunter2" not in str(refusal.value)
