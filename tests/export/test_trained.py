"""Exported models of every architecture, score and window, against PyTorch."""

from dataclasses import replace
from functools import cache

import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose

from crossgaze import Translator
from crossgaze.engine.decoders.dynamic_shapes import DynamicShapeDecoder
from crossgaze.engine.interface import Ranking, ScoreTask, SearchTask
from crossgaze.engine.runtime.device import choose_device
from crossgaze.engine.runtime.model import Model
from crossgaze.engine.search.beam_search import BeamSearch
from crossgaze.engine.search.scoring import Scoring
from crossgaze.errors import InvalidRequestError, ModelError
from crossgaze_base.bundle import GRAPHS, open_bundle
from crossgaze_base.manifest import SearchDefaults
from crossgaze_export.readers.families import read_checkpoint
from crossgaze_export.writer import write_bundle
from crossgaze_models.checkpoint import CHECKPOINT
from crossgaze_models.config import END_ID
from crossgaze_models.training.batches import collate
from crossgaze_models.training.corpus import Example
from crossgaze_models.training.validation import greedy
from tests.models.tiny import (
    ARCHITECTURES,
    CPU,
    MAX_LENGTH,
    VARIANTS,
    force,
    random_examples,
    tiny_checkpoint,
    tiny_model,
)

every_variant = pytest.mark.parametrize("name", VARIANTS)
EXAMPLES = random_examples((1, 1), (2, 9), (7, 3), (MAX_LENGTH, MAX_LENGTH), (11, 6))
SOURCES = [each.source for each in EXAMPLES]
CLOSE = {"atol": 2e-4, "rtol": 0}
PLAIN = Ranking()


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    @cache
    def load(name, precision="float32"):
        folder = tmp_path_factory.mktemp(name)
        tiny_checkpoint(name).save(folder / CHECKPOINT)
        checkpoint = read_checkpoint(folder, name, [])
        write_bundle(checkpoint, folder := tmp_path_factory.mktemp(name), precision)
        bundle = open_bundle(folder)
        return Model(bundle, choose_device("cpu", precision))

    return load


def score(model, examples, ranking=PLAIN):
    scoring = Scoring(model)
    scoring.add({at: ScoreTask(*each, ranking) for at, each in enumerate(examples)})
    return list(scoring.step().values())


def search(model, sources, beam_size, ranking=PLAIN):
    """The sentences join one step apart, so that a batch holds different positions."""
    running, found, step = BeamSearch(model, DynamicShapeDecoder(model, beam_size)), {}, 0
    while len(found) < len(sources):
        if step < len(sources):
            running.add({step: SearchTask(sources[step], 10, beam_size, beam_size, ranking)})
        found |= running.step()
        step += 1
    return [found[at] for at in range(len(sources))]


@every_variant
def test_the_score_graph_agrees_alone_and_padded(engine, name):
    for example, padded in zip(EXAMPLES, score(engine(name), EXAMPLES), strict=True):
        log_probs, attention = force(tiny_model(name), example)
        for scored in (padded, *score(engine(name), [example])):
            assert_allclose(scored.log_probs, log_probs, **CLOSE)
            if attention is None:
                assert scored.attention == {}
            else:
                assert_allclose(scored.attention["cross"], attention, **CLOSE)


@every_variant
def test_the_step_graph_agrees_and_its_score_is_the_forced_score(engine, name):
    ranking = Ranking(0.2, "gnmt", 0.2)
    for source, found in zip(SOURCES, search(engine(name), SOURCES, 3, ranking), strict=True):
        examples = [Example(source, each.ids) for each in found]
        assert len(found) == 3
        forced = score(engine(name), examples, ranking)
        assert_allclose([each.score for each in found], [each.score for each in forced], atol=1e-3)
        for hypothesis, example in zip(found, examples, strict=True):
            log_probs, attention = force(tiny_model(name), example)
            assert_allclose(hypothesis.log_probs, log_probs, **CLOSE)
            if attention is None:
                assert hypothesis.attention is None
            else:
                assert_allclose(hypothesis.attention, attention[-1].mean(axis=0), **CLOSE)


@every_variant
def test_a_beam_of_one_is_greedy(engine, name):
    batch = collate(EXAMPLES, CPU)
    expected = greedy(tiny_model(name), batch.source, batch.lengths, 10)
    found = [best.ids for [best] in search(engine(name), SOURCES, 1)]
    assert [[each for each in ids if each != END_ID] for ids in found] == expected
    assert any(len(ids) > 3 for ids in expected)


@pytest.mark.parametrize(
    "name", [*ARCHITECTURES, "luong-scaled_dot-local-m", "luong-location-global"]
)
@pytest.mark.parametrize(("precision", "tolerance"), [("float16", 0.02), ("int8", 0.1)])
def test_lower_precisions_stay_close(engine, name, precision, tolerance):
    model, errors, moved = engine(name, precision), [], []
    for graph in GRAPHS:
        onnx.checker.check_model(model.bundle.folder / f"{graph}.onnx", full_check=True)
    for source, [best, _] in zip(SOURCES, search(model, SOURCES, 2), strict=True):
        example = Example(source, best.ids)
        [scored], (log_probs, attention) = score(model, [example]), force(tiny_model(name), example)
        errors += [*(best.log_probs - log_probs), *(scored.log_probs - log_probs)]
        if attention is not None:
            moved += [*np.abs(scored.attention["cross"] - attention).sum(axis=3).flat]
            moved += [*np.abs(best.attention - attention[-1].mean(axis=0)).sum(axis=1)]
    assert 0 < np.abs(errors).mean() < tolerance
    assert sum(moved) <= tolerance * len(moved)


def test_gnmt_alone_has_the_papers_penalties_as_its_defaults(engine):
    papers = SearchDefaults(length_norm="gnmt", length_penalty=0.2, coverage_penalty=0.2)
    for name in ARCHITECTURES:
        assert engine(name).card.search == (papers if name == "gnmt" else SearchDefaults())
    with Translator(engine("gnmt").bundle.folder, threads=1) as translator:
        [sentence] = translator.translate(
            "one two three four", target="de", max_tokens=3, attention=True, raw=True
        ).sentences
    log_probs = [token.log_prob for token in sentence.target_tokens]
    coverage = np.log(np.minimum(np.sum(sentence.attention, axis=0), 1)).sum()
    expected = sum(log_probs) / ((5 + len(log_probs)) / 6) ** 0.2 + 0.2 * coverage
    assert coverage < 0
    assert sentence.score == pytest.approx(expected, abs=1e-3)


def test_seq2seq_translates_but_says_that_it_has_no_attention(engine):
    with Translator(engine("seq2seq").bundle.folder, threads=1) as translator:
        assert translator.translate("one two", target="de").sentences
        with pytest.raises(InvalidRequestError, match=r"attention, and seq2seq\d* has none"):
            translator.translate("one two", target="de", attention=True)
        with pytest.raises(InvalidRequestError, match=r"attention, and seq2seq\d* has none"):
            translator.attention("one two", target="de")


def test_the_bundle_keeps_the_languages_and_the_credit(engine):
    card = engine("bahdanau").card
    assert [(each.source, each.target) for each in card.directions] == [("en", "de")]
    assert (card.architecture, card.credit) == ("bahdanau", "Made-up numbers")


@pytest.mark.parametrize(
    ("name", "tensor"),
    [("bahdanau", "decoder.weight_hh"), ("transformer", "decoder.1.up.weight")],
)
def test_a_missing_tensor_is_named(tmp_path, name, tensor):
    whole = tiny_checkpoint(name)
    weights = {key: each for key, each in whole.weights.items() if key != tensor}
    replace(whole, weights=weights).save(tmp_path / CHECKPOINT)
    with pytest.raises(ModelError, match=f"lacks the tensor {tensor}"):
        write_bundle(read_checkpoint(tmp_path, name, []), tmp_path, "float32")
