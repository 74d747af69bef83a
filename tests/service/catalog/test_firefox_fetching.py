"""Firefox's models by language and by name, against a stand-in for the registry."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from crossgaze import ModelError, Translator
from crossgaze.catalog import entries
from crossgaze.catalog.cache.bundles import locate, revision_of
from crossgaze.catalog.sources import resolve
from crossgaze.tuning.base_checkpoint import read_base_checkpoint
from tests.service.catalog.commands import PATIENCE, command, states, until
from tests.support.registry import LIST, hash_of
from tests.support.server import serving

OUT = {"text": "The train leaves.", "source": "en", "target": "pt", "max_tokens": 5}
BACK = OUT | {"source": "pt", "target": "en"}
TRANSLATE = ["translate", "--from", "en", "--to", "pt", "--max-tokens", 5, "Hello."]


def served_hash(name="firefox-en-pt", precision="int8", offline=False):
    return revision_of(locate(resolve(name), precision, offline=offline))


@pytest.fixture
def renew(registry, zoo):
    """The registry then lists another model in the place of the old one. Gives both hashes."""

    def renewed():
        old = hash_of(registry.entry("en-pt"))
        return old, hash_of(registry.publish("en-pt", zoo.checkpoint("firefox"), mark=b"new"))

    return renewed


def test_a_service_fetches_both_directions_from_its_mirror_and_restarts_without_it(
    registry, monkeypatch
):
    monkeypatch.setenv("CROSSGAZE_FIREFOX_REGISTRY", f"{registry.base}/overridden.json")
    flags = ["--languages", "en,pt", "--firefox-registry", registry.url, "--threads", 1]
    for is_first in (True, False):
        with serving(*flags) as server:
            for body in (OUT, BACK, OUT | {"target": "pt-BR"}):
                reply = server.client.post("/v1/translate", json=body | {"attention": True})
                [result] = reply.json()["translations"]
                assert result["model"] == f"firefox-{body['source']}-{body['target'][:2]}"
                assert result["target"] == body["target"]
            listed = server.client.get("/v1/models").json()["models"]
            assert [(each["state"], each["licence"]) for each in listed] == [
                ("loaded", "mpl-2.0")
            ] * 2
            said = f"Fetching firefox-en-pt from the registry {registry.url}"
            assert (said in server.log) == is_first == bool(registry.asked)
            assert f"firefox-en-pt@{hash_of(registry.entry('en-pt'))[:16]}, under MPL" in server.log
            assert "Hugging Face" not in server.log and "--languages" not in server.log
        registry.asked.clear()


def test_a_registry_that_is_down_gives_503_and_the_rest_goes_on(registry, hub):
    registry.faults[LIST] = "down"
    with serving("--languages", "pt,af", "--threads", 1) as server:
        post = server.client.post
        reply = post("/v1/translate", json=OUT)
        assert (reply.status_code, reply.json()["error"]["code"]) == (503, "model_unavailable")
        said = reply.json()["error"]["message"]
        assert registry.url in said and "--model Helsinki-NLP/opus-mt-tc-big-en-pt" in said
        assert post("/v1/translate", json=OUT | {"target": "af"}).is_success
        assert server.client.get("/health/ready").is_success
        registry.faults.clear()  # and with no request, it is tried again
        until(lambda: server.client.get("/v1/models").json()["models"][0]["state"] == "available")
        assert post("/v1/translate", json=OUT).is_success and "Traceback" not in server.log


def test_a_wrong_hash_fails_one_direction_until_it_is_mended(registry, zoo, monkeypatch, caplog):
    monkeypatch.setattr(entries, "_LONGEST_PAUSE", 0.1)
    registry.entry("en-pt")["files"]["model"]["uncompressedHash"] = "0" * 64
    registry.publish("pt-en", zoo.checkpoint("firefox"), "huge-moe")
    with Translator(languages="pt", prefetch=False, threads=1) as translator:
        with pytest.raises(ModelError, match=r"^firefox-en-pt [^\n]*registry's hash[^\n]*$"):
            translator.translate(**OUT)
        translator.translate(**BACK)
        assert states(translator) == {"firefox-en-pt": "failed", "firefox-pt-en": "loaded"}
        registry.publish("en-pt", zoo.checkpoint("firefox"))
        time.sleep(0.1)
        assert translator.translate(**OUT).model == "firefox-en-pt"
    assert caplog.text.count("'huge-moe' is unknown") == 1  # from the process that fetched


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on file sizes")
@pytest.mark.parametrize("stage", ["download", "export"])
def test_a_disk_that_takes_no_more_gives_one_line_and_recovers(registry, cache, stage):
    import resource

    if stage == "export":
        served_hash(precision="float32")
    full = command(
        *TRANSLATE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    [line] = [each for each in full.stderr.splitlines() if not each.startswith("Fetching")]
    assert full.returncode == 1 and "firefox-en-pt" in line and "File too large" in line
    assert not list(cache.rglob("*.partial"))
    assert command(*TRANSLATE).returncode == 0


def test_what_a_killed_download_left_is_cleared_by_the_next(registry, cache):
    registry.faults["model."] = "stalled"
    with subprocess.Popen([sys.executable, "-m", "crossgaze", *map(str, TRANSLATE)]) as first:
        assert registry.stalling.wait(PATIENCE)
        first.send_signal(signal.SIGKILL)
    assert list(cache.rglob("*.partial"))
    registry.faults.clear()
    assert command(*TRANSLATE).returncode == 0
    assert not list(cache.rglob("*.partial"))


def test_offline_asks_no_registry(registry, cli):
    for flags in ([], ["--model", "firefox-en-pt"]):
        [line] = cli(*TRANSLATE, *flags, "--offline").err.splitlines()
        assert "firefox-en-pt is neither" in line and "offline" in line
    assert cli("pull", "--languages", "pt", "--update", "--offline").status == 1
    assert not registry.asked


def test_every_command_takes_the_name_and_the_mirror(
    registry, zoo, cli, cache, tmp_path, monkeypatch
):
    monkeypatch.setenv("CROSSGAZE_FIREFOX_REGISTRY", f"{registry.base}/overridden.json")
    registry.publish("en-eu", zoo.checkpoint("firefox"))  # which only the registry knows
    model, pair = ["--model", "firefox-en-eu"], ["--from", "en", "--to", "eu"]
    (lines := tmp_path / "lines.txt").write_text("Hello.\n")
    for arguments in (
        ["translate", "Hello.", *pair, *model],
        ["attention", "Hello.", *pair, *model],
        ["align", "--input", lines, "--translation", lines, *pair, *model],
        ["export", "firefox-en-eu", "--output", tmp_path / "bundle"],
        ["pull", *model],
        ["models", *model],
        ["check", *model, "--precision", "float32"],
    ):
        shutil.rmtree(cache, ignore_errors=True)
        outcome = cli(*arguments, "--firefox-registry", registry.url)
        assert outcome.status == 0, (arguments, outcome)


def test_fine_tuning_starts_from_a_name(registry, monkeypatch):
    monkeypatch.setenv("CROSSGAZE_FIREFOX_REGISTRY", f"{registry.base}/overridden.json")
    start = read_base_checkpoint("firefox-en-de", "en", "de", False, registry.url).pretrained
    assert (start.origin.model, start.origin.target) == ("firefox-en-de", "de")
    assert start.folder.name == hash_of(registry.entry("en-de"))


def test_a_cached_model_stays_through_another_precision_and_a_new_builder(
    registry, renew, monkeypatch
):
    first = locate(resolve("firefox-en-pt"), "int8", offline=False)
    old, _ = renew()
    registry.asked.clear()
    assert served_hash() == served_hash(precision="float32") == old
    monkeypatch.setattr("crossgaze.catalog.cache.bundles.BUILDER_VERSION", 999)
    assert served_hash() == old and not registry.asked
    assert not first.exists()  # the new builder's has taken its place


def test_an_update_takes_the_newest_and_a_pin_goes_back(registry, renew, cli):
    first = locate(resolve("firefox-en-pt"), "int8", offline=False)
    old, new = renew()
    assert old in cli("pull", "--languages", "pt").out
    updated = cli("pull", "--languages", "pt", "--update")
    assert updated.status == 0 and new in updated.out and not first.exists()
    assert served_hash(offline=True) == new
    assert served_hash(f"firefox-en-pt@{old[:12]}", offline=True) == old


def test_a_failed_update_keeps_the_old_model(registry, renew, cli):
    served_hash()
    old, _ = renew()
    registry.faults["model."] = "cut"
    outcome = cli("pull", "--model", "firefox-en-pt", "--update")
    assert outcome.status == 1 and "cut short" in outcome.err and served_hash() == old


def test_a_running_service_keeps_its_model_through_an_update_and_an_eviction(
    registry, renew, cache, cli, bundles_in_memory
):
    assert cli("pull", "--languages", "pt").status == 0
    size = entries.entries_for([], ["pt"], "cpu", None, offline=True)[0].size
    room = 1.5 * size / entries.MEGABYTE
    with Translator(languages="pt", max_model_memory=room, threads=1) as translator:

        def reloaded():
            translator.translate(**BACK)
            assert states(translator)["firefox-en-pt"] != "loaded"
            translator.translate(**OUT)
            [name] = bundles_in_memory
            return revision_of(bundles_in_memory[name].folder)

        old, new = renew()
        assert new in cli("pull", "--languages", "pt", "--update").out
        assert reloaded() == old
        shutil.rmtree(cache / "firefox" / "en-pt")
        with pytest.raises(ModelError, match="damaged"):
            reloaded()
        time.sleep(1)
        with pytest.raises(ModelError, match=f"no model from en to pt with the hash {old[:16]}"):
            reloaded()


def test_a_pulled_folder_serves_with_no_registry_and_no_cache(registry, cache, cli, tmp_path):
    assert cli("pull", "--languages", "pt", "--output", tmp_path / "pulled").status == 0
    shutil.rmtree(cache)
    flags = ["--model-dir", tmp_path / "pulled", "--languages", "pt", "--offline", "--json"]
    listed = json.loads(cli("models", *flags).out)["models"]
    assert [(each["name"], each["state"], each["licence"]) for each in listed] == [
        ("firefox-en-pt", "loaded", "mpl-2.0"),
        ("firefox-pt-en", "loaded", "mpl-2.0"),
    ]


def test_a_cache_that_cannot_be_written_is_replaced_for_this_process(registry, cache, caplog):
    cache.touch()  # which stops root too
    with Translator(languages="pt", prefetch=False, threads=1) as translator:
        assert translator.translate(**OUT).model == "firefox-en-pt"
    assert caplog.text.count("is read-only") == 1


def test_a_source_with_two_scripts_gets_the_model_that_reads_the_text(registry, hub):
    texts = {
        ("zh", "这个问题很难。"): "firefox-zh-en",
        ("zh", "這個問題很難。"): "opus-mt-zh-en",
        ("zh-Hans", "這個問題很難。"): "firefox-zh-en",
        ("sr", "Воз полази у седам."): "firefox-sr-en",
        ("sr", "Voz polazi u sedam."): "opus-mt-tc-big-zls-en",
    }
    with Translator(languages="zh,sr", prefetch=False, threads=1) as translator:
        for (source, text), model in texts.items():
            assert (
                translator.translate(text, source=source, target="en", max_tokens=3).model == model
            )
