"""The two files that describe a model: its recipe and its checkpoint."""

import pytest
import safetensors.numpy
from numpy.testing import assert_equal

from crossgaze_base.errors import CrossgazeError, ModelError
from crossgaze_models.checkpoint import CHECKPOINT, FORMAT_VERSION, TrainedModel, read_tensors
from crossgaze_models.config import load_recipe, shipped_recipes
from tests.models.tiny import ARCHITECTURES, tiny_checkpoint


@pytest.fixture
def path(tmp_path):
    tiny_checkpoint("luong").save(tmp_path / CHECKPOINT)
    return tmp_path / CHECKPOINT


def test_a_checkpoint_holds_the_whole_model(path):
    loaded, saved = TrainedModel.load(path), tiny_checkpoint("luong")
    assert (loaded.about, loaded.tokenizers) == (saved.about, saved.tokenizers)
    assert_equal(loaded.weights, saved.weights)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": str(FORMAT_VERSION + 1)}, "newer than .* upgrade Crossgaze"),
        ({"format_version": None}, "damaged: it lacks 'format_version'"),
        ({"about": None}, "damaged: it lacks 'about'"),
        ({"about": "{}"}, "damaged: recipe: Field required; source"),
        ({"tokenizer.target": None}, "damaged: it lacks 'tokenizer.target'"),
    ],
)
def test_a_newer_or_incomplete_checkpoint_is_refused(path, changes, message):
    arrays, notes = read_tensors(path)
    safetensors.numpy.save_file(
        {name: each for name, each in arrays.items() if name not in changes},
        path,
        {name: each for name, each in (notes | changes).items() if each},
    )
    with pytest.raises(ModelError, match=message):
        TrainedModel.load(path)


@pytest.mark.parametrize("kept", [0, 100, -100])
def test_a_cut_checkpoint_is_a_one_line_error(path, cli, kept):
    path.write_bytes(path.read_bytes()[:kept])
    outcome = cli("translate", "--model", path.parent, "--to", "de", "one")
    assert outcome.status == 1 and outcome.err.count("\n") == 1
    assert f"{path} is damaged" in outcome.err


def test_every_shipped_recipe_loads_and_each_architecture_has_one():
    recipes = {name: load_recipe(name) for name in shipped_recipes()}
    assert all(recipes[name].model.architecture == name for name in ARCHITECTURES)
    assert (recipes["gnmt"].model.encoder_layers, recipes["gnmt"].model.decoder_layers) == (8, 8)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[model", "is not TOML"),
        ("[model]\narchitecture = 'bert'", "'bert' .* 'seq2seq', 'luong'"),
        ("[model]\narchitecture = 'luong'\nwidht = 8\nscore = 'x'", "score: .*'dot'.*; .*widht"),
        ("[model]\narchitecture = 'gnmt'\nencoder_layers = 2", "encoder_layers: .* 3"),
        ("[model]\narchitecture = 'transformer'\nheads = 3", "a multiple of heads"),
    ],
)
def test_a_faulty_recipe_is_explained(tmp_path, text, message):
    (tmp_path / "recipe.toml").write_text(text, encoding="utf-8")
    with pytest.raises(CrossgazeError, match=message):
        load_recipe(str(tmp_path / "recipe.toml"))


def test_an_unknown_recipe_lists_the_shipped_ones():
    with pytest.raises(CrossgazeError, match="neither a file nor one of the recipes bahdanau"):
        load_recipe("tranformer")
