import json

import pytest
from numpy.testing import assert_allclose

from crossgaze import InvalidRequestError
from tests.support.checkpoints import SENTENCES
from tests.support.server import serving
from tests.support.zoo import pieces

TEXTS = [" ".join(SENTENCES[at : at + 3]) for at in range(0, len(SENTENCES), 2)]
NEWS = [
    "The city council voted on Tuesday to close the old harbour bridge for two years.",
    "Engineers had found deep cracks in three of its five pillars during an inspection in May.",
    "About 20,000 cars cross the bridge every day, and they will be sent through the tunnel.",
    "Shop owners on the north bank fear that they will lose half of their customers.",
    "The mayor promised a free ferry, which will run every ten minutes from September.",
    "The repairs are expected to cost 48 million euros.",
]


def written(summary):
    return [token for each in summary.sentences for token in each.target_tokens]


def codes(summary):
    return [each.code for each in summary.warnings]


@pytest.mark.parametrize("text", TEXTS)
def test_bart_agrees_with_transformers_under_its_own_settings(zoo, text):
    translator, oracle = zoo.translator("bart"), zoo.oracle("bart")
    summary, source = translator.summarize(text, attention=True), oracle.source_ids(text)
    [ids] = oracle.model.generate(**oracle.tokenizer(text, return_tensors="pt"))[:, 2:].tolist()
    assert oracle.target_ids(summary.sentences[0].source_tokens) == source
    assert summary.text.split() == oracle.tokenizer.decode(ids, skip_special_tokens=True).split()
    # Tokens that are white space alone belong to no sentence.
    forced, shown = oracle.force(source, ids), written(summary)
    remaining = iter(enumerate(oracle.target_pieces(ids)))
    rows = [next(at for at, piece in remaining if piece == each) for each in pieces(shown)]
    assert len(rows) > len(ids) / 2
    assert_allclose([each.log_prob for each in shown], forced.log_probs[rows], atol=1e-3)
    matrix = [row for each in summary.sentences for row in each.attention]
    assert_allclose(matrix, forced.matrix(translator.models[0].alignment_heads)[rows], atol=1e-3)


def test_each_sentence_of_a_real_summary_rests_on_the_one_that_it_copies(t5_small):
    article = " ".join(NEWS)
    summary = t5_small.summarize(article)
    assert len(summary.sentences) > 1 and not summary.warnings
    for sentence in summary.sentences:
        own = set(summary.text[slice(*sentence.target_span)].lower().split())
        origin = max(NEWS, key=lambda line: len(own & set(line.lower().split())))
        weights = [each.weight for each in sentence.sources]
        assert article[slice(*sentence.sources[0].span)] == origin
        assert weights == sorted(weights, reverse=True) and sum(weights) <= 1.001


@pytest.mark.parametrize(
    "text",
    [" ".join(SENTENCES * 6), "\n\n".join(SENTENCES * 6), "word " * 900, "字" * 500],
    ids=["prose", "paragraphs", "no-stop", "no-space"],
)
def test_a_long_text_is_summarised_in_parts_that_leave_nothing_out(zoo, monkeypatch, text):
    translator, read = zoo.translator("bart"), []
    search = translator.engine.search

    def watched(model, beam_size, tasks):
        read.extend(tasks)
        return search(model, beam_size, read)

    monkeypatch.setattr(translator.engine, "search", watched)
    assert "long_text_split" in codes(translator.summarize(text))
    assert len(read) > 1 and max(len(each.source) for each in read) <= 512
    decode = zoo.oracle("bart").tokenizer.decode
    seen = "".join(decode(list(each.source), skip_special_tokens=True) for each in read)
    assert "".join(seen.split()) == "".join(text.split())


def test_the_caller_s_lengths_win_and_a_stop_at_the_limit_is_warned_of(t5_small):
    article = " ".join(NEWS)
    short = t5_small.summarize(article, max_tokens=6, attention=True)
    assert (len(written(short)), codes(short)) == (6, ["truncated"])
    assert len(written(t5_small.summarize(article, min_tokens=90, attention=True))) >= 90


def test_a_blank_text_has_an_empty_summary_and_a_foreign_one_a_warning(t5_small):
    german = "Der Zug fährt um sieben und hält in jeder kleinen Stadt. Sie liest einen Brief. " * 2
    blank, foreign = t5_small.summarize([" \n", german], max_tokens=8)
    assert (blank.text, blank.sentences, blank.warnings) == ("", [], [])
    assert "wrong_language" in codes(foreign)


@pytest.mark.parametrize(
    ("name", "fields", "cause"),
    [
        ("marian", {}, "no model here summarises"),
        ("bart", {"min_tokens": 9, "max_tokens": 8}, "min_tokens"),
        ("bart", {"max_tokens": 5000}, "max_tokens"),
        ("bart", {"target": "de"}, "target"),
    ],
)
def test_what_cannot_be_done_is_named(zoo, name, fields, cause):
    with pytest.raises(InvalidRequestError, match=cause):
        zoo.translator(name).summarize("Hello.", **fields)


def test_http_and_the_command_give_what_python_does(zoo, cli, tmp_path):
    text, bundle = "🎉🎉 " + TEXTS[1], zoo.bundle("bart")
    expected = zoo.translator("bart").summarize(text)
    (path := tmp_path / "news.txt").write_text(text, encoding="utf-16")
    assert cli("summarize", "--input", path, "--model", bundle).out == expected.text + "\n"
    printed = json.loads(cli("summarize", "--json", "--model", bundle, stdin=text.encode()).out)
    with serving("--model", zoo.bundle("marian"), "--model", bundle) as server:
        [plain], [wide] = (
            server.client.post("/v1/summarize", json={"text": text, "offsets": each}).json()[
                "summaries"
            ]
            for each in ("codepoints", "utf16")
        )
        listed = server.client.get("/v1/models").json()["models"]
    assert plain == printed and (plain["text"], plain["model"]) == (expected.text, "bart")
    assert [each["summarizes"] for each in listed] == [False, True]
    narrow_end, wide_end = (e["sentences"][0]["sources"][0]["span"][1] for e in (plain, wide))
    assert wide_end == narrow_end + 2
