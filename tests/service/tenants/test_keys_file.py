import signal

import pytest

from crossgaze.api.tenants.keys_file import read_keys_file
from crossgaze.errors import CrossgazeError
from tests.service.serving.harness import HELLO, bearer, eventually
from tests.support.server import serving

GOOD = '# Büro\n[shop]\nkeys = ["new-key", "old-key"]\ncharacters_a_month = 5_000\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_is_read_alike(tmp_path, encoding):
    (path := tmp_path / "keys.toml").write_text(GOOD, encoding=encoding, newline="\r\n")
    [(name, shop)] = read_keys_file(path, 100).items()
    assert (name, shop.keys, shop.characters_a_month) == ("shop", ["new-key", "old-key"], 5000)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "as in [shop]"),
        ('keys = ["hunter2"]', "as in [shop]"),
        ("[a]\nkeys = [hunter2]", "line 2"),
        ("[a]", "[a] keys: Field required"),
        ('[a]\nkeys = ["hunter2 "]', "no spaces"),
        ('[a]\nkeys = "hunter2,other"', "or commas"),
        ('[a]\nkeys = [""]', "not empty"),
        ('[a]\nkeys = ["hunter2", 7]', "[a] keys.1"),
        ('[a]\nkeys = ["hunter2"]\n[b]\nkeys = "hunter2"', "[a] and [b] have a key in common"),
        ('[hunter2]\nkeys = ["hunter2"]', "also a tenant's name"),
        ('[a]\nkeys = ["hunter2"]\ncharacters_per_month = 5', "unknown field"),
        ('[a]\nkeys = ["hunter2"]\ncharacters_a_month = "5M"', "valid integer"),
        ('[a]\nkeys = ["hunter2"]\nrequests_at_once = 0', "greater than 0"),
        ('[a]\nkeys = ["hunter2"]\nstored_bytes = 101', "--max-stored-bytes"),
        ('["a\\nb"]\nkeys = ["hunter2"]', "printable"),
        ('[api-key-1]\nkeys = ["hunter2"]', "--api-key"),
    ],
)
def test_a_fault_is_named_and_no_key_is_quoted(tmp_path, content, cause):
    (path := tmp_path / "keys.toml").write_text(content)
    with pytest.raises(CrossgazeError) as refusal:
        read_keys_file(path, 100)
    assert cause in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


def test_sighup_reads_the_file_again_and_a_bad_one_changes_nothing(zoo, keys_file, tmp_path):
    path = keys_file(shop="")
    flags = "--model", zoo.bundle("t5"), "--threads", 1, "--api-key", "lone-key"
    with serving(*flags, env={"CROSSGAZE_KEYS": path}) as server:

        def reread(content, line):
            before = server.log.count(line)
            path.unlink() if content is None else path.write_text(content)
            server.process.send_signal(signal.SIGHUP)
            eventually(lambda: server.log.count(line) > before)

        def admitted():
            keys = ("shop-key", "new-key", "lone-key")
            replies = (server.client.get("/v1/usage", headers=bearer(each)) for each in keys)
            return [each.json().get("tenant") for each in replies]

        assert admitted() == ["shop", None, "api-key-1"]
        for bad in ("", "", '[shop]\nkeys = "new-key"\nmemory = "lost.tmx"', None):
            reread(bad, "the keys stay as they were")
            assert admitted() == ["shop", None, "api-key-1"]
        (tmp_path / "shop.tsv").write_text("Hello.\tGrüß Gott.\n", encoding="utf-8")
        reread('[shop]\nkeys = ["new-key", "lone-key"]\nmemory = ["shop.tsv"]', "was read again")
        assert admitted() == [None, "shop", "shop"]
        reply = server.client.post("/v1/translate", json=HELLO, headers=bearer("new-key"))
        assert reply.json()["translations"][0]["text"] == "Grüß Gott."
        reread('[shop]\nkeys = ["new-key"]', "was read again")
        assert admitted() == [None, "shop", None]
        eventually(lambda: "6 characters for shop" in server.log)
        assert not any(key in server.log for key in ("shop-key", "new-key", "lone-key"))
