"""Folders of Marian's own files, as people come by them."""

import gzip
import json
import random
import shutil

import numpy as np
import pytest

from crossgaze import Translator
from crossgaze.errors import ModelError
from crossgaze_export.readers.families import read_checkpoint
from crossgaze_models.firefox.folder import FirefoxFolder
from crossgaze_models.firefox.weights import MarianWeights
from tests.support.firefox_models import as_binary, tiny_firefox

MODEL, VOCABULARY = "model.enpt.intgemm.alphas.bin", "vocab.enpt.spm"


@pytest.fixture
def folder(zoo, tmp_path):
    return shutil.copytree(zoo.checkpoint("firefox"), tmp_path / "model")


def pairs_in(folder, pairs=(), known_pairs=()):
    card = read_checkpoint(folder, "model", list(pairs), list(known_pairs)).card
    return list(card.languages.pairs())


def rewrite(folder, change):
    weights = MarianWeights.read(folder / MODEL)
    change(weights)
    (folder / MODEL).write_bytes(weights.as_npz())


@pytest.mark.parametrize("form", ["bin", "npz"])
@pytest.mark.parametrize("gzipped", [False, True])
def test_every_form_holds_the_same_weights(folder, tmp_path, form, gzipped):
    other = FirefoxFolder.of(tiny_firefox(tmp_path / "other", form=form, gzipped=gzipped))
    ours, theirs = MarianWeights.read(folder / MODEL), MarianWeights.read(other.model)
    assert ours.settings == theirs.settings and ours.tensors.keys() == theirs.tensors.keys()
    for name, tensor in ours.tensors.items():
        np.testing.assert_allclose(tensor, theirs.tensors[name], atol=1e-6)


def test_what_else_lies_in_a_downloaded_folder_is_passed_over(folder):
    for name in (MODEL, VOCABULARY):  # as `gunzip --keep` leaves them
        (folder / f"{name}.gz").write_bytes(gzip.compress((folder / name).read_bytes()))
    others = ["lex.50.50.enpt.s2t.bin", "qualityModel.enpt.bin", "model.npz.optimizer.npz"]
    for name in [*others, f"._{MODEL}", f"._{VOCABULARY}", "config.intgemm8bitalpha.yml"]:
        (folder / name).write_bytes(b"other")
    assert pairs_in(folder) == [("en", "pt")]


def test_a_file_that_a_browser_unpacked_keeps_working_under_its_old_name(folder):
    (folder / MODEL).rename(folder / f"{MODEL}.gz")
    assert pairs_in(folder) == [("en", "pt")]


@pytest.mark.parametrize(
    ("name", "pair"),
    [
        ("model.pten.intgemm.alphas.bin", ("pt", "en")),
        ("model.enzh_hant.intgemm.alphas.bin", ("en", "zh-Hant")),
        ("model.zh_hanten.intgemm.alphas.bin", ("zh-Hant", "en")),
        ("model.encs.intgemm8.bin", ("en", "cs")),
        ("model.defr.intgemm.alphas.bin", ("de", "fr")),
        ("model.de-fr.bin", ("de", "fr")),
    ],
)
def test_the_models_name_gives_the_languages(folder, name, pair):
    (folder / MODEL).rename(folder / name)
    assert pairs_in(folder) == [pair]


@pytest.mark.parametrize(
    "name", ["model.intgemm.alphas.bin", "model.tiny.intgemm.bin", "final.model.npz.best-chrf.npz"]
)
def test_a_name_without_languages_is_not_guessed_at(folder, name):
    """Nor is the vocabulary's, which may be the other direction's."""
    (folder / MODEL).rename(folder / name)
    with pytest.raises(ModelError, match=r"cannot tell which languages .* --pairs"):
        pairs_in(folder)
    assert pairs_in(folder, pairs=[("is", "en")]) == [("is", "en")]
    (folder / "lex.50.50.enis.s2t.bin").touch()
    assert pairs_in(folder) == [("en", "is")]


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("metadata.json", {"sourceLanguage": "uk", "targetLanguage": "en"}),
        ("model_info.json", {"shortName": "uk-en-tiny"}),
    ],
)
def test_metadata_goes_before_names_and_the_caller_before_both(folder, name, fields):
    (folder / name).write_text(json.dumps(fields), encoding="utf-8-sig")
    assert pairs_in(folder) == [("uk", "en")]
    assert pairs_in(folder, known_pairs=[("be", "en")]) == [("be", "en")]
    assert pairs_in(folder, [("ru", "en")], [("be", "en")]) == [("ru", "en")]


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        (MODEL, lambda own: own[: len(own) // 2], "is damaged, .* ends too early"),
        (MODEL, lambda own: b"", "is damaged, .* ends too early"),
        (MODEL, lambda own: b"<html>Not found</html>", "does not begin as Marian's"),
        (MODEL, lambda own: gzip.compress(own)[:-9], "is damaged .* fetch it again"),
        (MODEL, lambda own: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (MODEL, lambda own: b"PK\x03\x04" + own, "is damaged, or no Marian model"),
        (VOCABULARY, lambda own: b"<html>Not found</html>", "no SentencePiece model"),
        (VOCABULARY, lambda own: b"", "not this model's vocabulary"),
    ],
)
def test_a_damaged_file_is_named_with_its_fault(folder, name, damage, cause):
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(ModelError, match=f"{name}.*{cause}"):
        pairs_in(folder)


def test_any_damage_to_the_headers_gives_one_line_or_nothing(folder):
    whole, chance, refused = (folder / MODEL).read_bytes(), random.Random(0), 0
    for _ in range(100):
        content = bytearray(whole)
        content[chance.randrange(12_000)] = chance.randrange(256)
        (folder / MODEL).write_bytes(content)
        try:
            pairs_in(folder)
        except ModelError as error:
            refused += 1
            assert "\n" not in str(error)
    assert refused > 30


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda w: w.settings.pop("transformer-decoder-autoreg"), "is 'self-attention', not 'rnn'"),
        (lambda w: w.settings.update({"transformer-preprocess": "n"}), "preprocess is 'n'"),
        (lambda w: w.settings.update({"transformer-heads": 5}), "5 heads"),
        (lambda w: w.settings.update({"dec-depth": 3}), "lacks the tensor decoder_l3"),
        (lambda w: w.settings.pop("dim-emb"), "missing or invalid setting: 'dim-emb'"),
        (lambda w: w.tensors.update(encoder_l1_self_bq=np.ones((1, 3))), r"shape \(1, 3\)"),
        (lambda w: w.tensors["Wemb"].fill(np.nan), "Wemb is not all numbers"),
    ],
)
def test_another_network_is_refused_and_not_misread(folder, change, cause):
    rewrite(folder, change)
    with pytest.raises(ModelError, match=cause):
        pairs_in(folder)


def test_the_settings_say_which_layer_aligns(folder):
    rewrite(folder, lambda w: w.settings.update({"transformer-guided-alignment-layer": 1}))
    [head] = read_checkpoint(folder, "model", [], []).alignment_heads
    assert (head.layer, head.head, head.shift) == (0, 0, 0)


def test_what_is_missing_or_there_twice_is_named(folder, zoo):
    shutil.copy(folder / MODEL, folder / "model.pten.intgemm.alphas.bin")
    with pytest.raises(ModelError, match="more than one model"):
        pairs_in(folder)
    (folder / "model.pten.intgemm.alphas.bin").unlink()
    (folder / VOCABULARY).rename(folder / f"src{VOCABULARY}")
    with pytest.raises(ModelError, match=r"lacks its trgvocab\.\*\.spm"):
        pairs_in(folder)
    shutil.copy(zoo.checkpoint("firefox-split") / f"trg{VOCABULARY}.gz", folder)
    with pytest.raises(ModelError, match="not this model's vocabulary"):
        pairs_in(folder)


def test_a_changed_gzipped_model_is_exported_again(folder, cache):
    weights, texts = MarianWeights.read(folder / MODEL), []
    (folder / MODEL).unlink()
    for _ in range(2):
        (folder / f"{MODEL}.gz").write_bytes(gzip.compress(as_binary(weights)))
        with Translator(folder) as translator:
            texts.append(translator.translate("Hello.", target="pt", raw=True).text)
        weights.tensors["decoder_l1_rnn_W"] *= -1
    assert texts[0] != texts[1]
