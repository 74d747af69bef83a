"""Languages by name, against a stand-in for the hub. They are ones that Firefox lacks."""

import itertools
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from crossgaze import InvalidRequestError, ModelError, Translator
from crossgaze.catalog import entries, pool
from tests.service.catalog.commands import PATIENCE, command, download, states, until
from tests.support.server import serving

AF_EN, EN_AF = "Helsinki-NLP/opus-mt-af-en", "Helsinki-NLP/opus-mt-en-af"
AFRIKAANS = {"text": "Die trein vertrek om sewe.", "source": "af", "target": "en", "max_tokens": 5}


@pytest.fixture
def lazy(hub, monkeypatch):
    monkeypatch.setattr(entries, "_LONGEST_PAUSE", 0.3)
    with Translator(languages="en,af", prefetch=False, threads=1) as translator:
        yield translator


def once_it_may_retry(translator):
    time.sleep(0.3)
    return translator.translate(**AFRIKAANS)


def test_a_command_needs_only_its_pair_and_fetches_only_that(hub):
    done = command("translate", "--from", "af", "--to", "en", "--json", AFRIKAANS["text"])
    assert done.returncode == 0, done.stderr
    assert '"model":"opus-mt-af-en"' in done.stdout
    assert hub.asked == {AF_EN}


def test_four_languages_serve_twelve_pairs_in_every_protocol(hub):
    codes = ["en", "af", "eo", "eu"]
    with serving("--languages", ",".join(codes), "--threads", 1) as server:
        get, post = server.client.get, server.client.post
        listed = {each["code"]: {*each["targets"]} for each in get("/languages").json()}
        assert listed == {code: {*codes} - {code} for code in codes}
        assert [each["language"] for each in get("/v2/languages").json()] == [
            "AF",
            "EN",
            "EO",
            "EU",
        ]
        for source, target in itertools.permutations(codes, 2):
            reply = post("/v1/translate", json=AFRIKAANS | {"source": source, "target": target})
            [result] = reply.json()["translations"]
            assert (result["source"], result["target"]) == (source, target)
            assert ("+" in result["model"]) == ("en" not in (source, target))
        models = get("/v1/models").json()["models"]
        assert [each["state"] for each in models] == ["loaded"] * 6
        refused = post("/v1/translate", json=AFRIKAANS | {"target": "fi"}).json()["error"]
        assert refused["code"] == "unserved_pair"
        assert "--languages en,af,eo,eu,fi would" in refused["message"]
        assert post("/v1/translate", json=AFRIKAANS | {"model": "opus-mt-en-fi"}).status_code == 404
    assert len(hub.asked) == len(hub.downloads) == 6


def test_a_model_that_cannot_be_had_gives_503_and_the_others_go_on(hub):
    hub.faults[AF_EN] = "gated"
    with serving("--languages", "en,af", "--threads", 1) as server:
        post = server.client.post
        reply = post("/v1/translate", json=AFRIKAANS)
        assert (reply.status_code, reply.json()["error"]["code"]) == (503, "model_unavailable")
        assert all(
            word in reply.json()["error"]["message"] for word in (AF_EN, "gated", "HF_TOKEN")
        )
        assert (
            post("/translate", json={"q": "Ja", "source": "af", "target": "en"}).status_code == 503
        )
        assert post("/v1/translate", json=AFRIKAANS | {"source": "en", "target": "af"}).is_success
        assert server.client.get("/health/ready").is_success
        hub.faults.clear()  # and with no request, it is tried again
        until(lambda: server.client.get("/v1/models").json()["models"][1]["state"] == "available")
        assert post("/v1/translate", json=AFRIKAANS).is_success
        assert "the model is gated" in server.log and "Traceback" not in server.log


@pytest.mark.parametrize(("fault", "cause"), [("broken", "400|Bad request"), ("cut", "size")])
def test_a_failed_download_gives_one_line_and_recovers(hub, lazy, fault, cause):
    hub.faults[AF_EN] = fault
    with pytest.raises(ModelError, match=rf"^{AF_EN} [^\n]*({cause})[^\n]*$"):
        lazy.translate(**AFRIKAANS)
    assert states(lazy) == {"opus-mt-en-af": "available", "opus-mt-af-en": "failed"}
    hub.faults.clear()
    assert once_it_may_retry(lazy).model == "opus-mt-af-en"


def test_a_killed_download_is_named_and_holds_up_no_other_model(hub, lazy):
    hub.faults[AF_EN] = "stalled"
    with ThreadPoolExecutor(3) as threads:
        waiting = [threads.submit(lazy.translate, **AFRIKAANS) for _ in range(3)]
        assert hub.stalling.wait(PATIENCE)
        [child] = lazy._pool._fetcher._running
        assert lazy.translate("Hello.", source="en", target="af").model == "opus-mt-en-af"
        assert states(lazy)["opus-mt-af-en"] == "loading"
        child.kill()
    assert all("killed by signal" in str(each.exception()) for each in waiting)
    hub.faults.clear()
    assert once_it_may_retry(lazy).model == "opus-mt-af-en"


def test_a_killed_command_leaves_no_download_running_and_the_next_one_works(hub):
    hub.faults[AF_EN] = "stalled"
    arguments = ["translate", "--from", "af", "--to", "en", "Ja"]
    with subprocess.Popen([sys.executable, "-m", "crossgaze", *arguments]) as first:
        assert hub.stalling.wait(PATIENCE)
        first.send_signal(signal.SIGKILL)
    hub.faults.clear()
    assert command(*arguments).returncode == 0  # it would wait for the stalled one's lock


def test_closing_does_not_wait_for_a_download(hub):
    hub.faults[EN_AF] = "stalled"
    with Translator(languages=["af"]) as translator:
        assert hub.stalling.wait(PATIENCE)
    assert not translator._pool._fetcher._running


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on file sizes")
@pytest.mark.parametrize("stage", ["download", "export"])
def test_a_disk_that_takes_no_more_gives_one_line_and_recovers(hub, stage):
    import resource

    arguments = ["translate", "--from", "af", "--to", "en", "Ja"]
    if stage == "export":
        download(AF_EN)
    full = command(
        *arguments,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert full.returncode == 1 and "Traceback" not in full.stderr
    assert [AF_EN in line for line in full.stderr.splitlines() if "File too large" in line] == [
        True
    ]
    assert command(*arguments).returncode == 0


def test_offline_names_the_model_asks_no_hub_and_finds_a_download_in_another_precision(hub):
    arguments = ["translate", "--from", "af", "--to", "en", "Ja"]
    refused = command(*arguments, "--offline")
    [line] = refused.stderr.splitlines()
    assert refused.returncode == 1 and AF_EN in line and "offline" in line and not hub.asked
    download(AF_EN)
    assert command(*arguments).returncode == 0
    hub.asked.clear()
    assert command(*arguments, "--offline", "--precision", "float32").returncode == 0
    assert not hub.asked


def test_all_fetches_at_first_use_and_once_however_many_wait(hub, monkeypatch):
    loads, load = [], pool.load
    monkeypatch.setattr(pool, "load", lambda *given: loads.append(given[0].name) or load(*given))
    with Translator(languages="all", threads=1) as translator, ThreadPoolExecutor(8) as threads:
        assert len({source for source, _ in translator.pairs}) > 40 and not hub.asked
        english = "The train to the north leaves at seven and stops in every small town."
        assert translator.translate(english, target="en").text == english and not hub.asked
        results = list(threads.map(lambda _: translator.translate(**AFRIKAANS).text, range(8)))
    assert (len(set(results)), loads, hub.downloads) == (1, ["opus-mt-af-en"], [AF_EN])


def test_named_models_come_first_and_the_catalogue_fills_in(registry, zoo):
    with Translator(zoo.bundle("t5"), languages=["de"], prefetch=False) as translator:
        assert states(translator) == {"t5": "loaded", "firefox-de-en": "available"}
        assert translator.translate("Ja", source="de", target="fr").model == "firefox-de-en+t5"


def test_a_revision_is_fetched_and_cached_apart(hub):
    for name, revision in ((f"{AF_EN}@v2", "v2"), (AF_EN, "main"), (f"{AF_EN}@v2", "v2")):
        listed = command("models", "--model", name, "--json").stdout
        assert f'"licence":"licence-of-{revision}"' in listed and '"name":"opus-mt-af-en"' in listed
    assert len(hub.asked) == 1


def test_a_pulled_folder_serves_with_no_hub_and_no_cache(hub, cache, tmp_path):
    folder = tmp_path / "pulled"
    for languages in ("en,ga,nb", "nn"):
        assert command("pull", "--languages", languages, "--output", folder).returncode == 0
    shutil.rmtree(cache)
    hub.asked.clear()
    with Translator(*folder.iterdir(), languages="ga,nb,nn", offline=True) as translator:
        assert {*translator.pairs} == {*itertools.permutations(["en", "ga", "nb", "nn"], 2)}
        assert all(each.state == "loaded" and each.calibrated for each in translator.models)
    assert not hub.asked


def test_pull_goes_on_past_a_failure_and_says_so(hub):
    hub.faults[EN_AF] = "gated"
    done = command("pull", "--languages", "af")
    assert done.returncode == 1 and f"error: {EN_AF}" in done.stderr
    assert "opus-mt-af-en" in done.stdout and "Traceback" not in done.stderr


@pytest.mark.parametrize("languages", ["en", "en,xx", "en,tlh", ["af", "not a code"]])
def test_languages_that_the_catalogue_lacks_are_refused(languages):
    with pytest.raises(InvalidRequestError, match=r"^languages: "):
        Translator(languages=languages)
