import pytest

PAIR = {"text": "Tom chases  Jerry .", "translation": "Tom jagt den Jerry ."}


@pytest.fixture
def align(client):
    def send(pairs=(PAIR,), status=200, **fields):
        reply = client.post("/v1/align", json={"pairs": list(pairs), "target": "de", **fields})
        assert reply.status_code == status, reply.text
        return reply.json()["results"] if status == 200 else reply.json()["error"]["message"]

    return send


def test_pairs_get_the_score_of_a_forced_translation_in_order(align, post):
    pairs = [PAIR, {"text": "Thank you!", "translation": "Bitte."}]
    for pair, result in zip(pairs, align(pairs), strict=True):
        assert result.keys() == {"score", "alignment", "warnings", "confidence", "doubts"}
        assert result["score"] == pytest.approx(post("attention", **pair)["score"], abs=1e-4)
    assert align([]) == []


def test_pharaoh_names_the_words_that_the_links_span(align):
    [result] = align(tokenized=True, threshold=0.05)
    text, translation = PAIR.values()
    indices = [map(int, each.split("-")) for each in result["pharaoh"].split()]
    assert indices
    assert [(text.split()[i], translation.split()[j]) for i, j in indices] == [
        (text[slice(*link["source"])], translation[slice(*link["target"])])
        for link in result["alignment"]
    ]


def test_a_lower_threshold_gives_more_links(align):
    few, many = (align(threshold=each)[0]["alignment"] for each in (0.9, 0.01))
    assert len(few) < len(many)


def test_the_default_heads_are_the_model_s_own(align, client):
    own = client.get("/v1/models").json()["models"][0]["alignment_heads"]
    assert align(heads=own) == align()
    assert align(heads=[[0, 0, 0]], threshold=0) != align(heads=[[1, 2, 1]], threshold=0)


def test_utf16_counts_both_sides(align):
    pair = {"text": "📦 Tom", "translation": "📦📦 Tom"}
    [result] = align([pair], offsets="utf16", threshold=0, tokenized=True)
    assert {tuple(each["source"]) for each in result["alignment"]} == {(0, 2), (3, 6)}
    assert {tuple(each["target"]) for each in result["alignment"]} == {(0, 4), (5, 8)}


def test_an_empty_translation_is_an_omission(align):
    [result] = align([{"text": "Thank you!", "translation": ""}])
    assert (result["alignment"], [x["code"] for x in result["warnings"]]) == ([], ["omission"])


@pytest.mark.parametrize(
    ("fields", "start"),
    [
        ({"heads": [[9, 0, 0]]}, "heads: t5 has 2 layers"),
        ({"threshold": 2}, "threshold"),
        ({"pairs": [{"text": "Hello."}]}, "pairs.0.translation"),
        ({"pairs": [PAIR, PAIR | {"text": "Tom chases " * 600}]}, "pairs.1.text"),
        ({"pairs": [PAIR | {"translation": "Tom jagt " * 600}]}, "pairs.0.translation"),
    ],
)
def test_a_bad_field_is_named(align, fields, start):
    assert align(status=422, **fields).startswith(start)
