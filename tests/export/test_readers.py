import json
import shutil

import pytest

from crossgaze import CrossgazeError, ModelError
from crossgaze_base.languages import fit, parse_pair, standard_code
from crossgaze_export.readers.families import read_checkpoint
from tests.support.zoo import edit_json


@pytest.fixture
def copy(zoo, tmp_path):
    return lambda name: shutil.copytree(zoo.checkpoint(name), tmp_path / name)


def pairs_of(folder, name="model", pairs=()):
    return list(read_checkpoint(folder, name, list(pairs)).card.languages.pairs())


def refusal(folder):
    with pytest.raises(ModelError) as caught:
        read_checkpoint(folder, "model", [])
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_an_unknown_architecture_is_named_beside_the_known(copy):
    folder = copy("t5")
    edit_json(folder / "config.json", model_type="llama")
    assert all(word in refusal(folder) for word in ("'llama'", "t5", "marian"))


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("t5", "config.json"),
        ("t5", "model.safetensors"),
        ("t5-gated", "spiece.model"),
        ("marian", "vocab.json"),
        ("marian", "target.spm"),
        ("marian-separate", "target_vocab.json"),
    ],
)
def test_a_missing_file_is_named(copy, name, file):
    folder = copy(name)
    (folder / file).unlink()
    assert file in refusal(folder)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("t5", {"num_heads": 4}, "num_heads"),
        ("t5", {"num_layers": 5}, "encoder.block.2"),
        ("marian", {"activation_function": "mish"}, "mish"),
    ],
)
def test_a_config_that_does_not_fit_is_refused(copy, name, change, cause):
    folder = copy(name)
    edit_json(folder / "config.json", **change)
    assert cause in refusal(folder)


def test_a_missing_setting_is_named(copy):
    path = copy("marian") / "config.json"
    config = json.loads(path.read_bytes())
    del config["decoder_layers"]
    path.write_text(json.dumps(config))
    assert "decoder_layers" in refusal(path.parent)


def test_t5_without_listed_tasks_serves_its_pretraining_pairs(copy):
    folder = copy("t5")
    assert pairs_of(folder) == [("en", "de"), ("en", "fr")]
    edit_json(folder / "config.json", task_specific_params=None)
    assert pairs_of(folder) == [("en", "de"), ("en", "fr"), ("en", "ro")]


def test_t5_gets_a_prefix_for_a_pair_that_it_does_not_list(zoo):
    [direction] = read_checkpoint(zoo.checkpoint("t5"), "t5", [("de", "es")]).card.directions
    assert direction.task_text == "translate German to Spanish: "


def test_marian_targets_come_from_its_language_tokens(zoo):
    folder = zoo.checkpoint("marian-multi")
    assert pairs_of(folder) == [("en", "de"), ("en", "fr")]
    with pytest.raises(ModelError, match="no token for es"):
        pairs_of(folder, pairs=[("en", "es")])


def test_marian_languages_fall_back_on_the_name_and_the_model_card(copy):
    folder = copy("marian")
    (folder / "tokenizer_config.json").unlink()
    assert pairs_of(folder, "opus-mt-tc-big-fra-eng") == [("fr", "en")]
    assert "--pairs" in refusal(folder)
    (folder / "README.md").write_text("* source languages: fr,es\n* target languages: en\n")
    assert pairs_of(folder, "opus-mt-roa-en") == [("fr", "en"), ("es", "en")]


@pytest.mark.parametrize(
    ("code", "standard"),
    [("deu", "de"), ("EN-us", "en-US"), ("zh_CN", "zh-CN"), ("cmn_Hans", "zh-Hans"), ("", None)],
)
def test_language_codes_are_standardised(code, standard):
    assert standard_code(code) == standard


def test_a_language_serves_its_regions_but_not_another_script():
    assert fit("de", "de") > fit("de-AT", "de") > fit("nl", "de") == 0
    assert fit("zh-CN", "zh-Hans") > fit("zh-TW", "zh-Hans") == fit("zh-Hant", "zh") == 0


def test_pairs_are_parsed():
    assert parse_pair("eng-zh_Hans") == ("en", "zh-Hans")
    with pytest.raises(CrossgazeError, match="en-de"):
        parse_pair("en")
