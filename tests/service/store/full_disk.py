"""What test_full_disk.py runs on a small disk of its own, whose folder is the first argument."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from crossgaze.api.settings import Settings
from crossgaze.api.storage import Storage
from crossgaze.errors import DiskFullError, NotStoredError
from crossgaze.store import tables
from crossgaze.store.records import Owner

OWNER, FIELDS, TERMS = Owner("", ("",)), {"target": "de"}, {("en", "de"): {"cat": "Katze"}}
MEGABYTE = 1024 * 1024


def open_store(folder):
    return Storage(Settings(database=f"sqlite:///{folder}/a.sqlite")).open()


def fill(folder):
    with (folder / "filler").open("ab", buffering=0) as filler, suppress(OSError):
        while filler.write(bytes(MEGABYTE)):
            pass
    assert shutil.disk_usage(folder).free == 0


def filled_by_another_program(folder):
    store = open_store(folder)
    glossary = store.glossaries.create(OWNER, "a", TERMS)
    expiring, fetched = (store.jobs.add(OWNER, "a.txt", b"a", FIELDS) for _ in range(2))
    result, source = os.urandom(5 * MEGABYTE), os.urandom(3 * MEGABYTE)
    for _ in range(2):
        store.queue.end(store.queue.claim(()), result, {})
    deleted, kept = (store.jobs.add(OWNER, "a.txt", source, FIELDS) for _ in range(2))
    with store.database.transaction() as connection:
        connection.execute(tables.jobs.update().filter_by(id=expiring.id).values(expires_at=1))
    store.database.close()

    fill(folder)
    store = open_store(folder)  # as after a restart
    with pytest.raises(DiskFullError):
        store.jobs.add(OWNER, "a.txt", b"a", FIELDS)
    assert store.glossaries.all(OWNER) == [glossary]
    store.usage.write({(OWNER, "2030-01"): 5})
    assert store.usage.by_name(None) == [("2030-01", "", 5)]
    store.glossaries.delete(OWNER, glossary.id)
    assert store.glossaries.all(OWNER) == []

    for make_room, size in [
        (lambda: store.jobs.delete(deleted), len(source)),
        (store.queue.delete_expired, len(result)),
        (lambda: store.jobs.result(fetched, once=True), len(result)),
    ]:
        fill(folder)
        make_room()
        assert shutil.disk_usage(folder).free > 0.95 * size
    for ticket in (deleted, expiring, fetched):
        with pytest.raises(NotStoredError):
            store.jobs.get(ticket)
    store.glossaries.create(OWNER, "a", TERMS)
    claim = store.queue.claim(())
    assert (claim.id, claim.content) == (kept.id, source)
    with store.database.transaction() as connection:
        assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"


def filled_by_its_own_jobs(folder):
    store, tickets = open_store(folder), []
    with pytest.raises(DiskFullError):
        while True:
            tickets.append(store.jobs.add(OWNER, "a.txt", os.urandom(MEGABYTE), FIELDS))
    assert len(tickets) > 20
    while claim := store.queue.claim(()):
        assert store.queue.end(claim, os.urandom(MEGABYTE), {})
    assert {store.jobs.get(each).status for each in tickets} == {"done"}
    for each in tickets[:2]:
        store.jobs.delete(each)
    store.jobs.add(OWNER, "a.txt", os.urandom(MEGABYTE), FIELDS)


if __name__ == "__main__":
    globals()[sys.argv[2]](Path(sys.argv[1]))
