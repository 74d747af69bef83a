"""Each search field of `Translator.translate`, against transformers or a full forward pass."""

import pytest
from numpy.testing import assert_allclose

from tests.support.checkpoints import SENTENCES
from tests.support.zoo import pieces

RAW = {"target": "de", "raw": True, "attention": True}
TEXTS = SENTENCES[1:7]


@pytest.fixture(params=["t5", "marian"])
def name(request):
    return request.param


@pytest.fixture
def oracle(zoo, name):
    return zoo.oracle(name)


@pytest.fixture
def hypotheses(zoo, name):
    """For each text, the best hypothesis and then its alternatives."""

    def search(texts, **fields):
        results = zoo.translator(name).translate(texts, **RAW, **fields)
        return [[each.sentences[0], *each.sentences[0].alternatives] for each in results]

    return search


def as_ids(oracle, found):
    return [[oracle.target_ids(each.target_tokens) for each in ranked] for ranked in found]


def test_the_beam_widens_for_more_alternatives(hypotheses, oracle):
    found = as_ids(oracle, hypotheses(TEXTS[:1], n_best=6))
    assert len(found[0]) == 6
    assert found == as_ids(oracle, hypotheses(TEXTS[:1], n_best=6, beam_size=6))


def test_beam_1_is_greedy(hypotheses, oracle):
    expected = [[oracle.greedy(oracle.source_ids(text), 30)] for text in TEXTS[:3]]
    assert as_ids(oracle, hypotheses(TEXTS[:3], beam_size=1, max_tokens=30)) == expected
    assert as_ids(oracle, hypotheses(TEXTS[:3], beam_size=8, max_tokens=30)) != expected


@pytest.mark.parametrize(
    "ranking",
    [
        {"length_penalty": 0.0},
        {"length_penalty": 1.5},
        {"length_norm": "gnmt", "length_penalty": 0.6},
        {"coverage_penalty": 0.4},
        {"length_norm": "gnmt", "length_penalty": 0.2, "coverage_penalty": 0.2},
    ],
    ids=str,
)
def test_search_scores_are_forced_scores_in_order(hypotheses, oracle, ranking):
    best_alone = hypotheses(TEXTS[:3], **ranking)
    for at, ranked in enumerate(hypotheses(TEXTS[:3], n_best=4, **ranking)):
        scores = [each.score for each in ranked]
        forced = [oracle.force_tokens(TEXTS[at], each.target_tokens) for each in ranked]
        assert scores == pytest.approx([each.score(**ranking) for each in forced], abs=1e-3)
        assert scores == sorted(scores, reverse=True)
        assert best_alone[at][0].score == pytest.approx(scores[0], abs=1e-4)


def test_attention_and_log_probs_follow_each_hypothesis(zoo, name, hypotheses, oracle):
    heads = zoo.translator(name).models[0].alignment_heads
    for text, ranked in zip(TEXTS, hypotheses(TEXTS, beam_size=5, n_best=5), strict=True):
        assert len({tuple(pieces(each.target_tokens)) for each in ranked}) == 5
        for each in ranked:
            forced = oracle.force_tokens(text, each.target_tokens)
            assert_allclose(each.attention, forced.matrix(heads), atol=1e-3)
            assert_allclose([t.log_prob for t in each.target_tokens], forced.log_probs, atol=1e-3)


@pytest.mark.parametrize("length_penalty", [0.0, 1.0, 2.0])
def test_n_best_lists_agree_with_transformers(hypotheses, oracle, length_penalty):
    fields = {"beam_size": 4, "max_tokens": 40, "n_best": 3, "length_penalty": length_penalty}
    assert as_ids(oracle, hypotheses(TEXTS, **fields)) == oracle.search(TEXTS, **fields)


@pytest.mark.parametrize("size", [1, 2, 3])
def test_no_ngram_repeats(hypotheses, oracle, size):
    def repeats(found):
        for ranked in as_ids(oracle, found):
            for ids in ranked:
                ngrams = [tuple(ids[at : at + size]) for at in range(len(ids) - size + 1)]
                yield len(set(ngrams)) < len(ngrams)

    assert any(repeats(hypotheses(SENTENCES, n_best=4)))
    found = hypotheses(SENTENCES, n_best=4, no_repeat_ngram=size)
    assert not any(repeats(found))
    best = found[0][0]
    forced = oracle.force_tokens(SENTENCES[0], best.target_tokens)
    assert best.score == pytest.approx(forced.score(), abs=1e-3)


def test_no_repeat_takes_the_best_token_that_is_left(hypotheses, oracle):
    [[ids]] = as_ids(oracle, hypotheses(TEXTS[:1], beam_size=1, no_repeat_ngram=1))
    distributions = oracle.force(oracle.source_ids(TEXTS[0]), ids).distributions
    for step, row in enumerate(distributions):
        row[ids[:step]] = -float("inf")
    assert distributions.argmax(axis=1).tolist() == ids


def test_a_prefix_is_forced_scored_and_continued(hypotheses, oracle):
    text, prefix = TEXTS[0], "Die Katze"
    start = oracle.tokenizer(text_target=prefix).input_ids[:-1]
    greedy = hypotheses([text], prefix=prefix, beam_size=1, max_tokens=30)
    assert as_ids(oracle, greedy) == [[oracle.greedy(oracle.source_ids(text), 30, start)]]

    [ranked] = hypotheses([text], prefix=prefix, n_best=4)
    assert len({tuple(pieces(each.target_tokens)) for each in ranked}) == 4
    for each in ranked:
        assert oracle.target_ids(each.target_tokens)[: len(start)] == start
        forced = oracle.force_tokens(text, each.target_tokens)
        assert each.score == pytest.approx(forced.score(), abs=1e-3)


def test_a_prefix_may_repeat_itself(zoo, name):
    prefix = "die die die"
    result = zoo.translator(name).translate(TEXTS[0], prefix=prefix, no_repeat_ngram=1, **RAW)
    assert result.text.startswith(prefix)


def test_the_limit_counts_the_end_mark_and_a_cut_is_reported(zoo, name):
    def greedy(**fields):
        result = zoo.translator(name).translate(TEXTS[0], beam_size=1, **RAW, **fields)
        cuts = [each.source_span for each in result.warnings if each.code == "truncated"]
        return pieces(result.sentences[0].target_tokens), cuts

    whole, cuts = greedy()
    assert (whole[-1], cuts) == ("</s>", [])
    assert greedy(max_tokens=len(whole)) == (whole, [])
    assert greedy(max_tokens=len(whole) - 1) == (whole[:-1], [(0, len(TEXTS[0]))])
    assert greedy(max_tokens=1) == (whole[:1], [(0, len(TEXTS[0]))])
