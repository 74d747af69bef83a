import json

import pytest

from crossgaze.api.settings import load_settings
from crossgaze.engine.scheduling.scheduler import Scheduler
from crossgaze.errors import CrossgazeError
from tests.service.serving.harness import (
    HELLO,
    JSON,
    PATIENCE,
    eventually,
    refusal,
    running,
    sent,
)
from tests.support.checkpoints import SENTENCES

CELLS = 2000


@pytest.fixture(scope="module")
def tight(zoo):
    with running(zoo.bundle("t5"), max_attention_cells=CELLS, max_requests=1) as server:
        yield server


def assert_over(reply, flag, status=413):
    assert reply.status_code == status, reply.text
    message = refusal(reply)[2]
    assert f"--{flag} or CROSSGAZE_{flag.upper().replace('-', '_')}" in message


@pytest.mark.parametrize("chunked", [False, True])
def test_body_size(plain, chunked):
    def post(size):
        body = json.dumps(HELLO).encode().ljust(size)
        chunks = (body[at : at + 65536] for at in range(0, size, 65536))
        return plain.client.post("/v1/translate", content=chunks if chunked else body, headers=JSON)

    assert post(2 * 1024 * 1024).status_code == 200
    assert_over(post(2 * 1024 * 1024 + 1), "max-body-bytes")


@pytest.mark.parametrize("route", ["translate", "translate/stream"])
def test_number_of_texts(plain, route):
    assert plain.translate(route, text=[""] * 1024).status_code == 200
    assert_over(plain.translate(route, text=[""] * 1025), "max-texts")


def test_number_of_pairs(plain):
    def post(pairs):
        return plain.client.post("/v1/align", json={"pairs": pairs, "target": "de"})

    pair = {"text": "a", "translation": "a"}
    assert len(post([pair] * 1024).json()["results"]) == 1024
    assert_over(post([pair] * 1025), "max-texts")
    assert_over(post([0] * 1025), "max-texts")


@pytest.mark.parametrize("route", ["translate", "translate/stream", "attention"])
def test_beam_size(plain, route):
    assert plain.translate(route, beam_size=16).status_code == 200
    for size in (17, 1000):
        assert_over(plain.translate(route, beam_size=size), "max-beam-size", 422)


def test_a_flood_of_faults_is_refused_without_describing_each(plain):
    flood = dict.fromkeys(map(str, range(1000)), 0)
    assert "over 64 fields" in refusal(plain.translate(**flood))[2]
    assert "must be a string" in refusal(plain.translate(glossary=flood))[2]
    reply = plain.client.post("/v1/translate", content="[" * 100_000, headers=JSON)
    assert refusal(reply)[:2] == (400, "unreadable_body")


@pytest.mark.parametrize(("texts", "n_best"), [(1, 1), (2, 1), (1, 2)])
def test_attention_cells_are_counted_before_any_work(tight, engine, texts, n_best):
    [sentence] = tight.translate(attention=True).json()["translations"][0]["sentences"]
    longest = CELLS // (len(sentence["source_tokens"]) * texts * n_best)
    fields = {"text": ["Hello."] * texts, "n_best": n_best, "attention": True}
    engine.admitted = 0
    assert_over(tight.translate(**fields, max_tokens=longest + 1), "max-attention-cells")
    assert engine.admitted == 0
    assert tight.translate(**fields, max_tokens=longest).status_code == 200


def test_characters_and_sentences_have_a_least_cost_in_cells(tight):
    def post(text):
        return tight.translate(text=text, attention=True, max_tokens=1)

    assert post("Hello.".ljust(CELLS // 32)).status_code == 200
    assert_over(post("Hello.".ljust(CELLS // 32 + 1)), "max-attention-cells")
    assert post(["a"] * 2).status_code == 200
    assert_over(post(["a"] * 3), "max-attention-cells")


def test_attention_cells_count_each_head(tight):
    fields = {"text": "The cat sleeps on the warm mat.", "translation": "Es regnet. " * 2}
    reply = tight.translate("attention", **fields, layers=[0], heads=[0]).json()
    cells = len(reply["source_tokens"]) * len(reply["target_tokens"])
    assert cells <= CELLS < 6 * cells
    assert "matrices" in refusal(tight.translate("attention", **fields))[2]


def test_the_default_budget_admits_128_news_sentences(plain):
    reply = plain.translate(text=[SENTENCES[-1]] * 128, attention=True, beam_size=1)
    assert reply.status_code == 200
    [sentence] = reply.json()["translations"][-1]["sentences"]
    assert len(sentence["source_tokens"]) >= 40


def test_a_full_service_answers_429_and_then_recovers(tight, engine):
    with engine.held() as holding, sent(tight.client, "translate") as accepted:
        assert holding.wait(PATIENCE)
        for route in ("translate", "translate/stream", "attention", "align"):
            reply = tight.translate(route)
            assert_over(reply, "max-requests", 429)
            assert reply.headers["retry-after"] == "1"
        assert tight.client.get("/health/ready").status_code == 200
        assert tight.client.get("/v1/models").status_code == 200
        engine.release()
        assert accepted.getresponse().status == 200
    assert tight.translate().status_code == 200


def test_flags_override_variables(monkeypatch):
    monkeypatch.setenv("CROSSGAZE_MAX_TEXTS", "3")
    monkeypatch.setenv("CROSSGAZE_MAX_REQUESTS", "4")
    monkeypatch.setenv("CROSSGAZE_API_KEY", "one, two")
    settings = load_settings({"max_requests": 5})
    assert (settings.max_texts, settings.max_requests, settings.api_key) == (3, 5, ["one", "two"])


@pytest.mark.parametrize(
    ("name", "value"),
    [("MAX_TEXTS", "0"), ("MAX_BODY_BYTES", "2MB"), ("API_KEY", " , "), ("API_KEY", "schlüssel")],
)
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"CROSSGAZE_{name}", value)
    with pytest.raises(CrossgazeError, match=f"CROSSGAZE_{name}: "):
        load_settings({})


def test_an_empty_key_flag_does_not_open_the_service():
    with pytest.raises(CrossgazeError, match=r"--api-key.*blank"):
        load_settings({"api_key": [""]})


def test_a_very_long_sentence_holds_no_short_one_behind_it(plain, engine):
    """A batch has room for only one such sentence, and nothing overtakes in a queue."""
    long, admitted = "Tom chases Jerry " * 40, []
    fields = {"text": long, "raw": True, "prefix": long, "max_tokens": 500}
    with engine.held() as holding, sent(plain.client, "translate", **fields) as first:
        assert holding.wait(PATIENCE)
        with sent(plain.client, "translate", **fields) as second:
            eventually(lambda: plain.service.translator.engine.queue_sizes() == (1, 1))
            with sent(plain.client, "translate") as short:
                eventually(lambda: plain.service.translator.engine.queue_sizes() == (2, 1))
                engine.before_step = lambda tasks: admitted.extend(each.length for each in tasks)
                engine.release()
                assert {each.getresponse().status for each in (first, second, short)} == {200}
    assert admitted[0] < 50 < 224 < admitted[1]


def test_a_forced_pass_gives_back_only_the_heads_that_were_asked_for(plain, monkeypatch):
    kept, deliver = [], Scheduler._deliver

    def watched(self, ticket, result):
        kept.extend((kind, each.shape[:2], each.base) for kind, each in result.attention.items())
        deliver(self, ticket, result)

    monkeypatch.setattr(Scheduler, "_deliver", watched)
    fields = {"translation": "Hallo.", "kinds": ["encoder"], "layers": [1], "heads": [2, 0]}
    assert plain.translate("attention", **fields).status_code == 200
    assert kept == [("encoder", (1, 2), None)]
