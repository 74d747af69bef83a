import subprocess
import sys
from pathlib import Path

import pytest

from crossgaze.store.records import Owner
from tests.service.store import full_disk
from tests.support.programs import with_a_small_disk


@pytest.mark.parametrize("case", ["filled_by_another_program", "filled_by_its_own_jobs"])
def test_on_a_full_disk_deleting_and_expiry_work_and_the_store_recovers(case, tmp_path):
    command = [*with_a_small_disk(tmp_path, 32), sys.executable, full_disk.__file__, tmp_path, case]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_what_is_deleted_is_in_no_file(tmp_path):
    store, owner = full_disk.open_store(tmp_path), Owner("", ("",))

    def on_disk():
        return b"".join(map(Path.read_bytes, tmp_path.iterdir()))

    sizes = (1, 400, 100_000)
    tickets = [store.jobs.add(owner, "a.txt", b"secret " * n, full_disk.FIELDS) for n in sizes * 2]
    glossary = store.glossaries.create(owner, "a", {("en", "de"): {"secret " * 9: "a"}})
    store.glossaries.create(owner, "later", {("en", "de"): {str(n): "a" for n in range(9000)}})
    assert b"secret secret" in on_disk()
    for _ in sizes:
        store.queue.end(store.queue.claim(()), b"translated", {})
    for ticket in tickets[len(sizes) :]:
        store.jobs.delete(ticket)
    store.glossaries.delete(owner, glossary.id)
    assert b"secret secret" not in on_disk()
    assert {each.stat().st_mode & 0o777 for each in tmp_path.iterdir()} == {0o600}
    store.database.close()
