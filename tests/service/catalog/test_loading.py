"""What a model's user is told when it loads, and what is made up for then."""

import logging
import shutil

import pytest
from safetensors.torch import load_file, save_file

from crossgaze import Translator
from crossgaze.catalog.cache.bundles import export
from crossgaze.catalog.sources import bundled_models, resolve
from crossgaze_base.bundle import read_manifest


def warned(caplog):
    return [each.getMessage() for each in caplog.records if each.levelno == logging.WARNING]


@pytest.mark.parametrize(("name", "is_shown"), [("nllb", True), ("m2m100", False)])
def test_a_non_commercial_licence_is_shown(zoo, caplog, name, is_shown):
    with Translator(zoo.bundle(name)) as translator:
        assert (translator.models[0].licence == "cc-by-nc-4.0") == is_shown
    assert any("non-commercial" in each for each in warned(caplog)) == is_shown


def test_a_checkpoint_that_writes_nonsense_warns_in_the_log_and_the_list(
    real_checkpoint, tmp_path, caplog
):
    folder = shutil.copytree(real_checkpoint("google-t5/t5-small"), tmp_path / "broken")
    tensors = load_file(folder / "model.safetensors")
    tensors["lm_head.weight"] = tensors["shared.weight"].roll(1000, 0)
    save_file(tensors, folder / "model.safetensors")
    with Translator(export(resolve(folder), tmp_path / "bundle", "int8")) as translator:
        [warning] = translator.models[0].warnings
    assert "nonsense" in warning and f"bundle: {warning}" in warned(caplog)


def test_sound_models_give_no_warning(t5_small):
    with Translator(*bundled_models()) as weak:
        assert not any(each.warnings for each in [*t5_small.models, *weak.models])


def test_a_language_without_sentences_is_calibrated_by_the_reverse_model(zoo, tmp_path):
    checkpoint = resolve(zoo.checkpoint("marian"))
    forth, back = (
        export(checkpoint, tmp_path / "-".join(pair), "float32", [pair])
        for pair in (("en", "fi"), ("fi", "en"))
    )
    assert not read_manifest(back).alignment_heads
    with Translator(back, forth) as translator:
        assert translator.models[0].calibrated and translator.models[0].alignment_heads
