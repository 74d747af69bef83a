import io

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.oracle import KINDS

TEXT = "Tom chases Jerry."


def test_the_default_is_all_cross_attention_of_the_best_translation(post):
    reply = post("attention", TEXT, raw=True)
    [translated] = post("translate", TEXT, raw=True)["translations"]
    assert reply["translation"] == translated["text"]
    assert reply["score"] == pytest.approx(translated["sentences"][0]["score"], abs=1e-4)
    assert (reply["model"], reply["precision"]) == ("t5", "float32")
    assert (reply["layers"], reply["heads"]) == ([0, 1], [0, 1, 2])
    rows, columns = len(reply["target_tokens"]), len(reply["source_tokens"])
    assert np.shape(reply["cross"]) == (2, 3, rows, columns)
    assert reply.keys() & set(KINDS) == {"cross"}


def test_beam_size_chooses_the_translation(post):
    greedy = post("attention", TEXT, raw=True, beam_size=1)["translation"]
    assert greedy == post("translate", TEXT, raw=True, beam_size=1)["translations"][0]["text"]
    assert greedy != post("attention", TEXT, raw=True)["translation"]


def test_chosen_layers_and_heads_of_a_forced_translation(zoo, post):
    oracle, translation = zoo.oracle("marian"), "Tom jagt Jerry."
    choice = {"model": "marian", "kinds": KINDS, "layers": [1, 0], "heads": [3, 0]}
    reply = post("attention", TEXT, translation=translation, raw=True, **choice)
    target_ids = oracle.tokenizer(text_target=translation).input_ids
    forced = oracle.force(oracle.source_ids(TEXT), target_ids)
    assert (reply["translation"], reply["layers"], reply["heads"]) == (translation, [1, 0], [3, 0])
    for kind in KINDS:
        assert_allclose(reply[kind], getattr(forced, kind)[[1, 0]][:, [3, 0]], atol=1e-3)


def test_npz_holds_what_json_holds(client, post):
    expected = post("attention", TEXT, kinds=KINDS)
    body = {"text": TEXT, "target": "de", "kinds": KINDS}
    reply = client.post("/v1/attention", json=body, headers={"Accept": "application/x-npz"})
    assert reply.headers["content-type"] == "application/x-npz"
    arrays = dict(np.load(io.BytesIO(reply.content), allow_pickle=False))
    assert arrays["translation"] == expected["translation"]
    for side in ("source_tokens", "target_tokens"):
        assert arrays[side].tolist() == [token["text"] for token in expected[side]]
    assert_allclose(arrays["log_probs"], [t["log_prob"] for t in expected["target_tokens"]], 1e-5)
    for kind in KINDS:
        assert arrays[kind].dtype == np.float32
        assert_allclose(arrays[kind], expected[kind], atol=1e-6)


@pytest.mark.parametrize(
    ("accept", "chosen"),
    [
        ("*/*", "application/json"),
        ("application/json;q=0.5, application/x-npz", "application/x-npz"),
        ("application/x-npz; q=0.1, application/json", "application/json"),
    ],
)
def test_accept_ranks_the_formats(client, accept, chosen):
    body = {"text": TEXT, "target": "de"}
    reply = client.post("/v1/attention", json=body, headers={"Accept": accept})
    assert reply.headers["content-type"] == chosen


@pytest.mark.parametrize(
    ("accept", "media_type"),
    [
        ("application/x-npz, foo", "application/x-npz"),
        ("application/json;q=0.2, IMAGE/SVG+XML; q=0.5, */*", "image/svg+xml"),
        ("text/html,image/*;q=0.9,*/*;q=0.8", "application/json"),
        ("application/x-npz;q=0", "application/json"),
        ("", "application/json"),
    ],
)
def test_only_a_type_that_is_named_is_chosen(client, accept, media_type):
    body = {"text": "Hello.", "target": "de"}
    reply = client.post("/v1/attention", json=body, headers={"Accept": accept})
    assert reply.headers["content-type"] == media_type
