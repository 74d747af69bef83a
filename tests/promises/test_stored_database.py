"""The databases in releases/0fa9068/store were written by that release, with schema version 1."""

import json
import shutil
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import inspect

from crossgaze.api.settings import Settings
from crossgaze.api.storage import Storage
from crossgaze.store import tables
from tests.service.serving.harness import HELLO, bearer, eventually, running

RELEASED = Path(__file__).parent / "releases" / "0fa9068" / "store"


@pytest.fixture
def ids(url):
    """Fills the database, and gives the ids of what it holds."""
    kind, _, path = url.partition(":///") if url.startswith("sqlite") else ("postgresql", "", "")
    if path:
        Path(path).parent.mkdir()
        shutil.copy(RELEASED / "crossgaze.sqlite", path)
    else:
        with psycopg.connect(url) as connection:
            connection.execute((RELEASED / "postgresql.sql").read_text(encoding="utf-8"))
    return json.loads((RELEASED / "ids.json").read_text())[kind]


def assert_whole(client, ids, key):
    def get(path, **fields):
        return client.get(path, params=fields, headers=bearer(key)).raise_for_status()

    [pets] = get("/v3/glossaries").json()["glossaries"]
    assert (pets["glossary_id"], pets["name"]) == (ids["pets"], "Pets 🐈")
    for target, entries in {"de": "cat\tKater\ndog\tRüde", "fr": "cat\tmatou"}.items():
        found = get(f"/v3/glossaries/{ids['pets']}/entries", source_lang="en", target_lang=target)
        assert found.json()["entries"] == entries
    done, queued = (f"/v1/documents/{ids[each][0]}" for each in ("done", "queued"))
    assert get(f"{done}/file").text == "Grüß dich."
    assert get(done).json()["warnings"][0]["code"] == "number_mismatch"
    assert get(f"/download_file/{'-'.join(ids['done'])}/a.txt").text == "Grüß dich."
    eventually(lambda: get(queued).json()["status"] == "done")
    assert "Kater" in get(f"{queued}/file").text
    asked = HELLO | {"text": "The cat.", "glossary_id": ids["pets"]}
    assert "Kater" in client.post("/v1/translate", json=asked, headers=bearer(key)).text


def test_it_opens_whole_and_what_a_key_stored_outlasts_it_in_its_tenant(zoo, url, ids, tmp_path):
    with running(zoo.bundle("t5"), database=url, api_key=["old-key", "other-key"]) as server:
        assert_whole(server.client, ids, "old-key")
    keys = tmp_path / "keys.toml"
    keys.write_text('[shop]\nkeys = ["old-key"]\n[blog]\nkeys = ["other-key"]')
    with running(zoo.bundle("t5"), database=url, keys=keys) as server:
        assert_whole(server.client, ids, "old-key")
        keys.write_text('[shop]\nkeys = ["new-key"]\n[blog]\nkeys = ["other-key"]')
        server.service.reload_keys()
        assert_whole(server.client, ids, "new-key")
        listed = server.client.get("/v2/glossaries", headers=bearer("other-key")).json()
        assert [each["glossary_id"] for each in listed["glossaries"]] == [ids["other"]]
    with running(zoo.bundle("t5"), database=url) as server:
        assert server.client.get(f"/v2/glossaries/{ids['keyless']}/entries").text == "door\tTor"


def test_its_migration_gives_the_tables_of_a_new_database(url, ids):
    store = Storage(Settings(database=url)).open()
    with store.database.transaction() as connection:
        found = inspect(connection)
        columns = {
            name: [(each["name"], each["nullable"]) for each in found.get_columns(name)]
            for name in found.get_table_names()
        }
    store.database.close()
    assert columns == {
        name: [(each.name, each.nullable) for each in table.columns]
        for name, table in tables.metadata.tables.items()
    }
