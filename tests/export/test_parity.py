"""Exported models against transformers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support.checkpoints import SENTENCES
from tests.support.oracle import KINDS
from tests.support.zoo import RECIPES, pieces

every_model = pytest.mark.parametrize("name", RECIPES)
RAW = {"source": "en", "target": "de", "raw": True}
# Both sides are longer than the reach of the fixtures' relative positions.
LONG = " ".join(SENTENCES)


@every_model
@pytest.mark.parametrize(
    ("texts", "beam_size", "max_tokens"),
    [(SENTENCES, 1, 40), (SENTENCES, 4, 40), (SENTENCES[:3], 2, 6), ([LONG], 7, 40)],
    ids=["greedy", "beam-4", "cut-short", "long-source"],
)
def test_search_finds_the_same_tokens_and_scores(zoo, name, texts, beam_size, max_tokens):
    translator, oracle = zoo.translator(name), zoo.oracle(name)
    results = translator.translate(
        texts, beam_size=beam_size, max_tokens=max_tokens, attention=True, **RAW
    )
    expected = oracle.search(texts, beam_size, max_tokens)
    for text, result, [ids] in zip(texts, results, expected, strict=True):
        [sentence] = result.sentences
        source_ids = oracle.source_ids(text)
        forced = oracle.force(source_ids, ids)
        assert oracle.tokenizer.convert_tokens_to_ids(pieces(sentence.source_tokens)) == source_ids
        assert pieces(sentence.target_tokens) == oracle.target_pieces(ids)
        assert_allclose([t.log_prob for t in sentence.target_tokens], forced.log_probs, atol=1e-3)
        assert sentence.score == pytest.approx(forced.score(), abs=1e-3)
        heads = translator.models[0].alignment_heads
        assert_allclose(sentence.attention, forced.matrix(heads), atol=1e-3)


@every_model
@pytest.mark.parametrize(
    ("text", "translation"),
    [(SENTENCES[0], None), (SENTENCES[6], None), (SENTENCES[1], ""), (LONG, SENTENCES[-1])],
    ids=["short", "medium", "forced-empty", "forced-long"],
)
def test_every_kind_of_attention_agrees(zoo, name, text, translation):
    for kind in KINDS:
        result = zoo.translator(name).attention(text, translation=translation, kinds=[kind], **RAW)
        forced = zoo.oracle(name).force_tokens(text, result.target_tokens)
        assert_allclose(getattr(result, kind), getattr(forced, kind), atol=1e-3)
        assert result.score == pytest.approx(forced.score(), abs=1e-3)


@every_model
def test_a_forced_translation_gets_the_same_ids(zoo, name):
    oracle, translation = zoo.oracle(name), "Tom jagt Jerry, und die Katze schläft."
    result = zoo.translator(name).attention(SENTENCES[1], translation=translation, **RAW)
    assert oracle.target_ids(result.target_tokens) == oracle.translation_ids(translation)


@every_model
def test_the_fixture_listens_to_its_source(zoo, name):
    """Otherwise the tests above would pass with a broken encoder."""
    results = zoo.translator(name).translate(SENTENCES, attention=True, **RAW)
    assert len({result.text for result in results}) > len(SENTENCES) / 2
    assert len({len(result.sentences[0].target_tokens) for result in results}) > 2


@pytest.mark.parametrize(
    ("name", "lead"), [("t5", "translate English to French: "), ("marian-multi", ">>fra<< ")]
)
def test_the_target_language_chooses_the_lead(zoo, name, lead):
    tokenizer = zoo.oracle(name).tokenizer
    result = zoo.translator(name).attention("Hello.", target="fr", raw=True)
    ids = tokenizer.convert_tokens_to_ids(pieces(result.source_tokens))
    assert ids == tokenizer(lead + "Hello.").input_ids


@pytest.mark.parametrize(
    "name", ["t5", "t5-gated", "marian", "marian-separate", "nllb", "mbart50", "madlad"]
)
@pytest.mark.parametrize(("precision", "tolerance"), [("float16", 0.01), ("int8", 0.15)])
def test_lower_precisions_stay_close_to_float32(zoo, name, precision, tolerance):
    """Searched in the lower precision and forced in float32, so that the tokens are the same."""
    translator, oracle = zoo.translator(name, precision), zoo.oracle(name)
    assert translator.models[0].precision == precision
    score_errors, attention_errors = [], []
    results = translator.translate(SENTENCES, attention=True, **RAW)
    for text, result in zip(SENTENCES, results, strict=True):
        [sentence] = result.sentences
        forced = oracle.force_tokens(text, sentence.target_tokens)
        score_errors += list([t.log_prob for t in sentence.target_tokens] - forced.log_probs)
        moved = sentence.attention - forced.matrix(translator.models[0].alignment_heads)
        attention_errors += list(np.abs(moved).sum(axis=1))
        scored = translator.attention(text, translation="Hallo, wo ist der Bahnhof?", **RAW)
        moved = scored.cross - oracle.force_tokens(text, scored.target_tokens).cross
        attention_errors += list(np.abs(moved).sum(axis=3).mean(axis=(0, 1)))
    assert np.abs(score_errors).mean() < tolerance
    assert np.mean(attention_errors) < tolerance
