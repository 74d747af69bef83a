"""Exported Firefox models against PyTorch, and the real ones against another engine."""

import json
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from crossgaze import Translator
from crossgaze.catalog.calibration.alignment_heads import shipped_text
from crossgaze.errors import InvalidRequestError
from crossgaze_base.manifest import Head
from crossgaze_models.firefox.folder import FirefoxFolder
from tests.support.checkpoints import SENTENCES
from tests.support.firefox_models import SMALLEST, Size, tiny_firefox
from tests.support.firefox_oracle import FirefoxOracle
from tests.support.programs import without_a_network
from tests.support.zoo import FIREFOX_RECIPES

every_model = pytest.mark.parametrize("name", FIREFOX_RECIPES)
every_precision = pytest.mark.parametrize(
    ("precision", "tolerance"), [("float32", 1e-4), ("float16", 0.01), ("int8", 0.15)]
)
RAW = {"source": "en", "target": "pt", "raw": True}
TRAINED_HEAD = [Head(layer=SMALLEST.decoder_layers - 1, head=0, shift=0)]


@every_model
def test_the_default_search_is_greedy_and_finds_the_same_tokens(zoo, name):
    oracle = FirefoxOracle(zoo.checkpoint(name))
    results = zoo.translator(name).translate(SENTENCES, max_tokens=40, attention=True, **RAW)
    found = [oracle.target_ids(each.sentences[0].target_tokens) for each in results]
    assert found == [oracle.greedy(text, 40) for text in SENTENCES]
    # Otherwise this would pass with a broken encoder.
    assert len(set(map(tuple, found))) > len(SENTENCES) / 2 and len(set(map(len, found))) > 2


@every_model
@pytest.mark.parametrize("beam_size", [1, 4, 7])
@every_precision
def test_each_hypothesis_goes_on_from_its_own_parent(zoo, name, beam_size, precision, tolerance):
    oracle, score_errors, attention_errors = FirefoxOracle(zoo.checkpoint(name)), [], []
    settings = {"beam_size": beam_size, "n_best": beam_size, "attention": True, **RAW}
    results = zoo.translator(name, precision).translate(SENTENCES, **settings)
    for text, result in zip(SENTENCES, results, strict=True):
        [sentence] = result.sentences
        for version in (sentence, *sentence.alternatives):
            forced = oracle.force_tokens(text, version.target_tokens)
            score_errors += list([t.log_prob for t in version.target_tokens] - forced.log_probs)
            moved = version.attention - forced.matrix(TRAINED_HEAD)
            attention_errors += list(np.abs(moved).sum(axis=1))
    assert np.abs(score_errors).mean() < tolerance
    assert np.mean(attention_errors) < tolerance


@every_model
@every_precision
@pytest.mark.parametrize("kind", ["cross", "encoder"])
def test_a_forced_pass_agrees(zoo, name, precision, tolerance, kind):
    translator, oracle = zoo.translator(name, precision), FirefoxOracle(zoo.checkpoint(name))
    score_errors = []
    for translation in (None, "", "Hallo, wo ist der Bahnhof?"):
        result = translator.attention(SENTENCES[6], translation=translation, kinds=[kind], **RAW)
        forced = oracle.force_tokens(SENTENCES[6], result.target_tokens)
        assert np.abs(getattr(result, kind) - getattr(forced, kind)).sum(axis=3).mean() < tolerance
        score_errors += list([t.log_prob for t in result.target_tokens] - forced.log_probs)
    assert np.abs(score_errors).mean() < tolerance


def test_it_describes_itself(zoo):
    [model] = zoo.translator("firefox").models
    assert (model.architecture, model.licence, model.pairs) == (
        "firefox",
        "mpl-2.0",
        [("en", "pt")],
    )
    assert (model.alignment_heads, model.attention) == (TRAINED_HEAD, ["cross", "encoder"])
    with pytest.raises(InvalidRequestError, match="no decoder attention, only cross, encoder"):
        zoo.translator("firefox").attention("Hello.", kinds=["decoder"], **RAW)


@pytest.mark.parametrize("size", [Size(96, 64, 4, 1, 2), Size(24, 40, 1, 1, 2)], ids=str)
def test_other_sizes_run_in_int8_with_the_kernels_or_without(tmp_path, cache, size):
    """The second one's heads are too narrow for the attention's kernels."""
    folder = tiny_firefox(tmp_path / "model", size=size)
    with Translator(folder, precision="int8") as translator:
        results = translator.translate(SENTENCES, attention=True, beam_size=3, **RAW)
    oracle, errors = FirefoxOracle(folder), []
    for text, result in zip(SENTENCES, results, strict=True):
        tokens = result.sentences[0].target_tokens
        errors += list([t.log_prob for t in tokens] - oracle.force_tokens(text, tokens).log_probs)
    assert np.abs(errors).mean() < 0.15


@pytest.mark.parametrize("pair", ["en-pt", "pt-en"])
def test_the_real_models_mostly_write_what_another_engine_does(firefox, firefox_folders, pair):
    """Both sides compute in int8, but round differently, so near ties may part them."""
    (source, target), files = pair.split("-"), FirefoxFolder.of(firefox_folders[pair])
    sentences, paths = shipped_text(source), (files.model, *[files.source_vocabulary] * 2)
    command = [*without_a_network(), sys.executable, "-m", "tests.marian.run_fxtranslate", *paths]
    theirs = json.loads(subprocess.check_output(command, input=json.dumps(sentences), text=True))
    ours = firefox.translate(sentences, source=source, target=target, raw=True)
    same = [a.text == b for a, b in zip(ours, theirs, strict=True)]
    assert np.mean(same) >= 0.8


def test_the_real_model_agrees_with_pytorch_in_float32(firefox_folders, cache):
    oracle = FirefoxOracle(firefox_folders["en-pt"])
    with Translator(firefox_folders["en-pt"], precision="float32") as translator:
        results = translator.translate(SENTENCES, attention=True, **RAW)
    for text, result in zip(SENTENCES, results, strict=True):
        [sentence] = result.sentences
        forced = oracle.force_tokens(text, sentence.target_tokens)
        assert forced.distributions.argmax(1).tolist() == oracle.target_ids(sentence.target_tokens)
        assert_allclose([t.log_prob for t in sentence.target_tokens], forced.log_probs, atol=1e-3)
        assert_allclose(sentence.attention, forced.cross[-1, 0], atol=1e-3)


@pytest.mark.parametrize("beam_size", [1, 4])
def test_a_real_result_does_not_depend_on_its_batch_mates(firefox, beam_size):
    sentences = shipped_text("en")
    together = firefox.translate(sentences, beam_size=beam_size, **RAW)
    alone = [firefox.translate(each, beam_size=beam_size, **RAW) for each in sentences]
    assert [(each.text, each.sentences[0].score) for each in together] == [
        (each.text, each.sentences[0].score) for each in alone
    ]
