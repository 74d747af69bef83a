import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support.checkpoints import SENTENCES

TEXT = SENTENCES[3]


@pytest.fixture
def translate(post):
    return lambda text=TEXT, **fields: post("translate", text, **fields)["translations"]


def outputs(sentence):
    return [each["score"] for each in (sentence, *sentence["alternatives"])]


def test_the_plain_reply(translate):
    [result] = translate()
    [sentence] = result["sentences"]
    assert result.keys() == {"text", "source", "target", "model", "warnings", "sentences"}
    assert (result["source"], result["target"], result["model"]) == ("en", "de", "t5")
    assert sentence.keys() == {
        "source_span",
        "target_span",
        "score",
        "alternatives",
        "confidence",
        "doubts",
    }
    assert sentence["source_span"] == [0, len(TEXT)]
    assert sentence["target_span"] == [0, len(result["text"])]


def test_a_list_comes_back_in_order(translate):
    texts = [SENTENCES[0], "", SENTENCES[-1], SENTENCES[1]]
    assert [each["text"] for each in translate(texts)] == [translate(t)[0]["text"] for t in texts]
    assert translate([]) == []


@pytest.mark.parametrize(
    "fields",
    [
        {"target": "fr"},
        {"beam_size": 1},
        {"n_best": 3},
        {"length_penalty": 2},
        {"length_norm": "gnmt"},
        {"coverage_penalty": 0.5},
        {"max_tokens": 3},
        {"no_repeat_ngram": 1},
        {"prefix": "Die Katze"},
    ],
    ids=str,
)
def test_a_field_does_what_it_does_in_python(zoo, translate, fields):
    [result], [plain] = translate(raw=True, **fields), translate(raw=True)
    expected = zoo.translator("t5").translate(TEXT, raw=True, **{"target": "de", **fields})
    [sentence] = expected.sentences
    scores = [each.score for each in (sentence, *sentence.alternatives)]
    assert result["text"] == expected.text
    assert outputs(result["sentences"][0]) == pytest.approx(scores, abs=1e-4)
    assert outputs(plain["sentences"][0]) != pytest.approx(scores, abs=1e-4)


@pytest.mark.parametrize(
    ("fields", "spans"),
    [
        ({}, [[1, 11], [12, 33]]),
        ({"format": "text"}, [[1, 11], [12, 33]]),
        ({"split_sentences": False}, [[1, 33]]),
        ({"raw": True}, [[0, 34]]),
    ],
)
def test_what_counts_as_a_sentence(translate, fields, spans):
    [result] = translate(" Thank you! Where is the station? ", **fields)
    assert [each["source_span"] for each in result["sentences"]] == spans


def test_each_hypothesis_has_tokens_and_a_matrix(translate):
    [sentence] = translate(attention=True, n_best=2, raw=True)[0]["sentences"]
    assert sentence["source_tokens"][0]["span"] is None
    assert sentence["source_tokens"][-1] == {"text": "</s>", "span": None}
    for each in (sentence, sentence["alternatives"][0]):
        matrix = np.array(each["attention"])
        assert matrix.shape == (len(each["target_tokens"]), len(sentence["source_tokens"]))
        assert_allclose(matrix.sum(axis=1), 1, atol=1e-4)
        log_probs = [token["log_prob"] for token in each["target_tokens"]]
        assert each["score"] == pytest.approx(np.mean(log_probs), abs=1e-4)


def test_the_warning_names_the_sentence_that_was_cut(translate):
    [result] = translate("Thank you! Where is the station?", max_tokens=2)
    cuts = [each for each in result["warnings"] if each["code"] == "truncated"]
    assert [each["source_span"] for each in cuts] == [[0, 10], [11, 32]]
    assert "max_tokens" in cuts[0]["message"]


@pytest.mark.parametrize("route", ["translate", "attention"])
def test_utf16_spans_cover_the_same_characters(post, route):
    text = "Tom 😀 chases 𝒥erry 😀. Where is the station?"

    def covered(offsets, cut):
        if route == "attention":
            reply = post(route, text, translation="Tom 😀 jagt Jerry.", raw=True, offsets=offsets)
            written, parts, sources, targets = reply["translation"], [reply], [], []
        else:
            fields = {"attention": True, "max_tokens": 4, "offsets": offsets}
            [reply] = post(route, text, **fields)["translations"]
            written, parts = reply["text"], reply["sentences"]
            sources = [each["source_span"] for each in parts + reply["warnings"]]
            targets = [each["target_span"] for each in parts]
        sources += [token["span"] for each in parts for token in each["source_tokens"]]
        targets += [token["span"] for each in parts for token in each["target_tokens"]]
        return [
            cut(whole, *span)
            for whole, spans in ((text, sources), (written, targets))
            for span in filter(None, spans)
        ]

    def as_javascript(whole, start, end):
        return whole.encode("utf-16-le")[2 * start : 2 * end].decode("utf-16-le")

    expected = covered("codepoints", lambda whole, start, end: whole[start:end])
    assert any("😀" in each for each in expected)
    assert covered("utf16", as_javascript) == expected


def test_the_named_model_answers(zoo, translate):
    [result] = translate(model="marian", raw=True)
    expected = zoo.translator("marian").translate(TEXT, target="de", raw=True)
    assert (result["model"], result["text"]) == ("marian", expected.text)


@pytest.mark.parametrize(("source", "target"), [("auto", "deu"), ("EN-us", "DE"), ("eng", "de_AT")])
def test_language_codes_have_many_spellings(translate, source, target):
    [result] = translate(source=source, target=target)
    assert (result["source"], result["target"]) == ("en", "de")
