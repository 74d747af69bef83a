import io

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support.oracle import KINDS

TEXT = "Tom chases Jerry."
SVG = "image/svg+xml"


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


def pieces(tokens):
    return [(token["text"], token.get("stands_for")) for token in tokens]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Tom sleeps. We will\npublish it.", {"max_tokens": 7, "length_penalty": 2.0}),
        ("🎉 Let {name} run. See https://example.org/a now.", {"offsets": "utf16"}),
        ('<p>Tom <b>runs. He <a title="A cat">hides</a></b> now.</p>', {"format": "html"}),
        ("<a><b>Tom runs. Jerry</b> hides.</a>", {"format": "xml", "coverage_penalty": 0.5}),
        ("# Tom\n\n- Read the [book][1] `now`.\n\n[1]: a.md", {"format": "markdown"}),
        ("Tom has {n, plural, one {# cat} other {# cats}}.", {}),
        ("Tom sleeps. The cat hides.", {"glossary": {"cat": "Katze"}}),
    ],
)
def test_each_version_of_each_sentence_is_shown_as_it_was_translated(post, text, options):
    options = {"source": "en", "n_best": 2, **options}
    [whole] = post("translate", text, attention=True, **options)["translations"]
    encoding, width = ("utf-16-le", 2) if "offsets" in options else ("utf-32-le", 4)
    assert len(whole["sentences"]) > 1
    for sentence in whole["sentences"]:
        start, end = sentence["target_span"]
        best = whole["text"].encode(encoding)[start * width : end * width].decode(encoding)
        for version in [sentence | {"text": best}, *sentence["alternatives"]]:
            chosen = {"sentence": sentence["source_span"], "translation": version["text"]}
            reply = post("attention", text, **chosen, **options)
            assert reply["source_span"] == sentence["source_span"]
            assert reply["source_tokens"] == sentence["source_tokens"]
            assert pieces(reply["target_tokens"]) == pieces(version["target_tokens"])
            assert reply["score"] == pytest.approx(version["score"], abs=1e-3)
            assert_allclose(reply["aligned"], version["attention"], atol=1e-3)


@pytest.mark.parametrize(
    ("text_format", "text", "translation"),
    [
        ("html", 'Tom <a href="/m">sees</a> {name}.', '<a href="/m">Tom</a> &amp; <i>{name}</i>'),
        ("markdown", "Tom [sees](a.md) **{name}**.", "[Tom](a.md) \\& **{name}**"),
    ],
)
def test_an_edit_is_forced_without_its_markup_and_stand_ins_are_labelled(
    client, post, text_format, text, translation
):
    fields = {"format": text_format, "sentence": [0, len(text)], "translation": translation}
    reply = post("attention", text, **fields)
    plain = post("attention", "Tom sees {name}.", translation="Tom & {name}")
    for side, written in (("source_tokens", text), ("target_tokens", translation)):
        assert pieces(reply[side]) == pieces(plain[side])
        labelled = [token for token in reply[side] if "stands_for" in token]
        assert "".join(token["text"] for token in labelled).lstrip("▁") == "X1"
        assert {token["stands_for"] for token in labelled} == {"{name}"}
        assert written[slice(*labelled[-1]["span"])] == "{name}"
    body = {"text": text, "target": "de", **fields}
    assert "{name} (" in client.post("/v1/attention", json=body, headers={"Accept": SVG}).text


@pytest.mark.parametrize(
    ("fields", "blamed"),
    [
        ({"format": "html"}, "format"),
        ({"sentence": [90, 99]}, "sentence"),
        ({"sentence": [5, 2]}, "sentence"),
        ({"sentence": [0]}, "sentence"),
        ({"sentence": [0, 3], "format": "html", "raw": True}, "raw"),
    ],
)
def test_a_sentence_that_cannot_be_picked_is_refused(client, fields, blamed):
    reply = client.post("/v1/attention", json={"text": TEXT, "target": "de", **fields})
    assert reply.status_code == 422
    assert reply.json()["error"]["message"].startswith(f"{blamed}: ")
