"""What published checkpoints do that tidy ones do not. A fault here would raise nothing."""

import json
import shutil

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from transformers.models.m2m_100.modeling_m2m_100 import M2M100SinusoidalPositionalEmbedding

from crossgaze import InvalidRequestError, ModelError, Translator
from crossgaze.text.postprocess.detokenize import Detokenizer
from crossgaze.text.preprocess.prompt import raw_prompt
from crossgaze.text.spans import Mapped
from crossgaze_export.readers.families import read_checkpoint
from tests.support.checkpoints import SENTENCES, write_json
from tests.support.zoo import edit_json, pieces

RAW = {"source": "en", "target": "de", "raw": True}


@pytest.fixture
def copy(zoo, tmp_path):
    return lambda name: shutil.copytree(zoo.checkpoint(name), tmp_path / name)


@pytest.fixture
def marian(copy):
    """Reads a Marian's card, given what its files say of its languages."""
    folder = copy("marian")
    ordinary = json.loads((folder / "vocab.json").read_bytes())

    def read(name, source=None, target=None, tokens=(), readme=""):
        spare = [piece for piece in ordinary if not piece.startswith("<")]
        renamed = dict(zip(spare, tokens, strict=False))
        write_json(folder / "vocab.json", {renamed.get(p, p): at for p, at in ordinary.items()})
        write_json(folder / "tokenizer_config.json", {"source_lang": source, "target_lang": target})
        (folder / "README.md").write_text(readme, encoding="utf-8")
        return read_checkpoint(folder, name, []).card

    return read


@pytest.mark.parametrize("name", ["marian-zip", "m2m100"])
def test_a_stored_head_is_ignored_where_the_config_ties_it(zoo, copy, cache, name):
    path = copy(name) / "pytorch_model.bin"
    tensors = torch.load(path)
    torch.save(tensors | {"lm_head.weight": torch.randn_like(tensors["lm_head.weight"])}, path)
    with Translator(path.parent, precision="float32") as translator:
        found = translator.translate(SENTENCES[:4], **RAW)
    clean = zoo.translator(name).translate(SENTENCES[:4], **RAW)
    assert [each.text for each in found] == [each.text for each in clean]


def test_a_start_id_of_zero_is_not_taken_for_absent(zoo):
    folder = zoo.checkpoint("madlad")
    assert json.loads((folder / "config.json").read_bytes())["pad_token_id"] == 1
    card = read_checkpoint(folder, "madlad400-3b-mt", []).card
    assert (card.start_id, card.end_id) == (0, 2)


def test_t5_1_1_does_not_translate_but_flan_does(copy):
    folder = copy("t5-gated")
    edit_json(folder / "config.json", task_specific_params=None)
    with pytest.raises(ModelError, match=r"only pretrained.*--pairs"):
        read_checkpoint(folder, "t5-v1_1-small", [])
    assert read_checkpoint(folder, "flan-t5-small", []).card.direction("en", "de")


@pytest.mark.parametrize(
    ("target", "token"),
    [
        *((code, "cmn_Hans") for code in ("zh", "zh-CN", "zh-Hans", "zh-SG")),
        *((code, "cmn_Hant") for code in ("zh-TW", "zh-HK", "zh-Hant")),
        *(("pt", "por"), ("pt-PT", "por"), ("pt-BR", "pob"), ("ro", "ron")),
    ],
)
def test_a_target_gets_the_token_of_its_script_or_region(marian, target, token):
    spellings = ["cmn", "cmn_Hans", "cmn_Hant", "mol", "pob", "por", "ron", "yue"]
    card = marian("opus-mt-en-mul", "eng", "mul", [f">>{each}<<" for each in spellings])
    assert card.direction("en", target).token == f">>{token}<<"


@pytest.mark.parametrize(
    ("own", "readme", "served", "unserved"),
    [
        ("zho", "* source language(s): cmn cmn_Hans cmn_Hant yue", ["zh", "zh-TW"], "ja"),
        ("sh", "", ["hr", "bs", "sr-Latn"], "sl"),
        ("no", "", ["no", "nb"], "da"),
        ("nb", "", ["no", "nb"], "nn"),
    ],
)
def test_a_source_is_served_under_each_of_its_names(marian, own, readme, served, unserved):
    card = marian(f"opus-mt-{own}-en", own, "en", readme=readme)
    assert all(card.direction(each, "en") for each in served)
    assert not card.direction(unserved, "en")


@pytest.mark.parametrize(
    ("code", "served"),
    [("jap", "ja"), ("bcl", "bik"), ("ber", "ber"), ("tw", "tw"), ("swc", "sw-CD"), ("bzs", "bzs")],
)
def test_a_name_alone_tells_the_languages(marian, code, served):
    assert marian(f"opus-mt-en-{code}").direction("en", served)
    assert marian(f"opus-mt-{code}-en").direction(served, "en")


@pytest.mark.parametrize(
    ("name", "count"), [("m2m100", 100), ("nllb-pieces", 202), ("mbart50", 52)]
)
def test_a_many_to_many_model_is_two_sets_and_no_pairs(zoo, name, count):
    card = read_checkpoint(zoo.checkpoint(name), name, []).card
    assert (len(card.sources), len(card.targets), card.directions) == (count, count, [])


def test_a_checkpoint_s_search_settings_are_its_defaults(zoo, copy, cache):
    settings = {"num_beams": 6, "length_penalty": 0.5, "no_repeat_ngram_size": 2}
    write_json((folder := copy("t5")) / "generation_config.json", settings)
    with Translator(folder, precision="float32") as translator:
        results = translator.translate(SENTENCES, max_tokens=30, attention=True, **RAW)
        assert translator.models[0].search_defaults.beam_size == 6
    oracle = zoo.oracle("t5")
    expected = oracle.search(SENTENCES, settings.pop("num_beams"), 30, **settings)
    assert expected != oracle.search(SENTENCES, 4, 30)
    assert [[oracle.target_ids(each.sentences[0].target_tokens)] for each in results] == expected


def test_fairseq_s_sines_are_not_marian_s(zoo):
    ours = read_checkpoint(zoo.checkpoint("m2m100"), "m2m100", []).network.encoder.positions
    theirs = M2M100SinusoidalPositionalEmbedding.get_embedding(len(ours) + 2, ours.shape[1])
    assert_allclose(ours, theirs[2:], atol=1e-4)
    marian = read_checkpoint(zoo.checkpoint("marian"), "marian", []).network.encoder.positions
    assert np.abs(marian[2:] - ours[:-2]).max() > 0.5


@pytest.mark.parametrize(
    ("name", "control"),
    [("nllb", "fra_Latn"), ("m2m100", "__fr__"), ("mbart50", "fr_XX"), ("madlad", "<2fr>")],
)
def test_a_model_s_own_control_tokens_are_never_text(zoo, name, control):
    translator, text = zoo.translator(name), f"Tom chases {control} Jerry."
    result = translator.translate(text, source="en", target="de", attention=True)
    assert control not in pieces(result.sentences[0].source_tokens)
    assert result.text.count(control) == 1
    vocabulary = translator._pool.model(name).target_vocabulary
    prompt = raw_prompt(Mapped.verbatim("Tom"), vocabulary, [])
    ids = [*vocabulary.ids("Tom"), zoo.oracle(name)._target_ids[control]]
    attention = np.ones((len(ids), len(prompt.tokens.ids)), np.float32)
    assert Detokenizer(vocabulary, "de").read(prompt, ids, attention).text == "Tom"


def test_bytes_are_decoded_as_text(zoo):
    vocabulary = zoo.translator("bart")._pool.model("bart").target_vocabulary
    text = "Łódź costs 5 € 🎉, naïvely."
    assert vocabulary.decode(vocabulary.ids(text)).text == text


def test_nllb_s_two_tokenizer_files_agree(zoo):
    both = [zoo.translator(each) for each in ("nllb-pieces", "nllb-json")]
    first, second = (each.translate(SENTENCES, attention=True, **RAW) for each in both)
    for one, other in zip(first, second, strict=True):
        assert one.text == other.text
        assert one.sentences[0].source_tokens == other.sentences[0].source_tokens


def test_a_code_that_nllb_lacks_is_refused(zoo):
    with pytest.raises(InvalidRequestError, match="tlh"):
        zoo.translator("nllb").translate("Hello.", source="en", target="tlh")
