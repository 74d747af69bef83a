import itertools
import json
import statistics

import pytest

from crossgaze_base.bundle import open_bundle
from tests.support.checkpoints import SENTENCES


@pytest.fixture
def export_from_finnish(cli, zoo, tmp_path):
    """The package has no Finnish sentences."""
    flags = ["--pairs", "fi-de", "--precision", "float32", "--output", tmp_path / "out"]
    return lambda *more: cli("export", zoo.checkpoint("marian"), *flags, *more)


def listed(cli, bundle):
    [model] = json.loads(cli("models", "--json", "--model", bundle).out)["models"]
    return model


@pytest.mark.parametrize("name", ["t5", "marian"])
def test_an_export_records_its_alignment_heads(cli, zoo, name):
    heads = open_bundle(zoo.bundle(name)).manifest.alignment_heads
    model = listed(cli, zoo.bundle(name))
    assert model["calibrated"] and 1 <= len(heads) <= 6
    assert model["alignment_heads"] == [each.model_dump() for each in heads]
    assert all(each.layer < model["layers"] and each.head < model["heads"] for each in heads)


def test_the_heads_that_are_found_link_words_better_than_the_others(t5_small):
    # Each French word with the English one that it translates, labelled by a model.
    pairs = {
        ("she bought a red car", "elle acheta une voiture rouge"): "0-0 1-1 2-2 4-3 3-4",
        (
            "the black cat drinks cold milk",
            "le chat noir boit lait froid",
        ): "0-0 2-1 1-2 3-3 5-4 4-5",
        ("we love you", "nous vous aimons"): "0-0 2-1 1-2",
        (
            "a difficult question remains open",
            "une question difficile reste ouverte",
        ): "0-0 2-1 1-2 3-3 4-4",
    }

    def errors(heads):
        results = t5_small.align(list(pairs), target="fr", tokenized=True, heads=heads)
        links = zip(results, pairs.values(), strict=True)
        return sum(len({*found.pharaoh.split()} ^ {*true.split()}) for found, true in links)

    [model] = t5_small.models
    found = [(each.layer, each.head, each.shift) for each in model.alignment_heads]
    every = itertools.product(range(model.layers), range(model.heads), (0, 1))
    assert errors(found) <= 2
    assert statistics.median(errors([each]) for each in every if each not in found) > 10
    assert errors([(layer, head, 1 - shift) for layer, head, shift in found]) > 10


def test_without_sentences_a_model_is_uncalibrated_and_still_aligns(
    cli, export_from_finnish, tmp_path
):
    assert export_from_finnish().status == 0
    model = listed(cli, tmp_path / "out")
    assert (model["calibrated"], model["alignment_heads"]) == (False, [])
    outcome = cli("translate", "Hello.", "--to", "de", "--alignment", "--model", tmp_path / "out")
    assert json.loads(outcome.out)["alignment"]


def test_the_user_s_sentences_calibrate_any_language(cli, export_from_finnish, tmp_path):
    (tmp_path / "own.txt").write_text("\n\n".join(SENTENCES), encoding="utf-8")
    assert export_from_finnish("--calibration-text", tmp_path / "own.txt").status == 0
    assert listed(cli, tmp_path / "out")["calibrated"]


def test_a_file_without_sentences_is_refused(export_from_finnish, tmp_path):
    (tmp_path / "own.txt").write_text(" \n\n", encoding="utf-8")
    outcome = export_from_finnish("--calibration-text", tmp_path / "own.txt")
    assert outcome.status == 1 and "holds no sentence" in outcome.err
    assert not (tmp_path / "out").exists()
