"""`crossgaze finetune` on Firefox's models: tiny random ones, and briefly a real one."""

import itertools
import shutil
import subprocess
import sys
from array import array

import numpy as np
import pytest
import torch

from crossgaze import Translator
from crossgaze.tuning.base_checkpoint import read_base_checkpoint
from crossgaze.tuning.datasets import prepare_datasets
from crossgaze_models.finetuning import firefox_network
from crossgaze_models.finetuning.firefox_network import FirefoxNetwork
from crossgaze_models.finetuning.provenance import Provenance
from crossgaze_models.finetuning.trainer import Trainer
from crossgaze_models.firefox.folder import FirefoxFolder
from crossgaze_models.firefox.student import OUTPUT_BIAS
from crossgaze_models.firefox.weights import MarianWeights
from crossgaze_models.training.corpus import Example
from tests.models.test_finetuning import PAIRS, table
from tests.support.firefox_oracle import END, UNKNOWN, FirefoxOracle

CPU = torch.device("cpu")


@pytest.fixture
def finetune(cli, tmp_path):
    def run(model, *flags, output="tuned", target="pt", pairs=PAIRS, rate=0.003):
        own = ["--from", "en", "--to", target, "--train", table(tmp_path / "train.tsv", pairs)]
        own += ["--output", tmp_path / output, "--threads", 1]
        return cli("finetune", model, *own, *(["--learning-rate", rate] if rate else []), *flags)

    return run


def pretrained(folder):
    return read_base_checkpoint(str(folder), "en", "pt", True).pretrained


def examples_of(oracle, pairs):
    return [
        Example(
            array("i", [*oracle.source.encode(a), END]), array("i", [*oracle.target.encode(b), END])
        )
        for a, b in pairs
    ]


def weights_in(folder):
    return MarianWeights.read(FirefoxFolder.of(folder).model)


@pytest.mark.parametrize("name", ["firefox", "firefox-split"])
def test_the_tuned_folder_is_served_with_its_terms_and_can_be_tuned_again(
    zoo, finetune, tmp_path, name
):
    model = shutil.copytree(zoo.checkpoint(name), tmp_path / "original")
    (model / "LICENSE").write_text("the terms")
    outcome = finetune(model, "--epochs", 8)
    assert outcome.status == 0, outcome.err
    with Translator(tmp_path / "tuned", precision="float32", threads=1) as tuned:
        assert tuned.pairs == [("en", "pt")]
        before, after = (
            np.mean([each.score for each in translator.align(PAIRS, source="en", target="pt")])
            for translator in (zoo.translator(name), tuned)
        )
        assert after > before + 0.5
        assert tuned.translate("the {a} and the dog", target="pt").text.count("{a}") == 1
    assert finetune(tmp_path / "tuned", "--epochs", 1, output="again").status == 0
    first, second = (Provenance.of(tmp_path / each) for each in ("tuned", "again"))
    assert second.scores[0].chrf == max(first.scores, key=lambda x: x.bleu + x.chrf).chrf
    origin = pretrained(tmp_path / "again").origin
    assert (origin.licence, "Mozilla" in origin.credit) == ("mpl-2.0", True)
    assert (tmp_path / "again" / "LICENSE").read_text() == "the terms"


def test_the_flags_name_the_languages_only_of_a_folder_that_names_none(zoo, finetune, tmp_path):
    model = shutil.copytree(zoo.checkpoint("firefox"), tmp_path / "original")
    refused = finetune(model, target="de")
    assert (refused.status, len(refused.err.splitlines())) == (1, 1)
    FirefoxFolder.of(model).model.rename(model / "model.bin")
    assert finetune(model, "--epochs", 1, target="de").status == 0
    with Translator(tmp_path / "tuned", precision="float32", threads=1) as tuned:
        assert tuned.pairs == [("en", "de")]
    assert finetune(tmp_path / "tuned", output="again", target="fr").status == 1


def test_a_model_is_fetched_by_its_name(registry, cache, finetune, tmp_path):
    assert finetune("firefox-en-pt", "--epochs", 1).status == 0
    assert Provenance.of(tmp_path / "tuned").origin.model == "firefox-en-pt"


def test_a_stopped_run_resumes_to_the_same_weights(zoo, finetune, cli, tmp_path, monkeypatch):
    model, update = zoo.checkpoint("firefox"), Trainer.update
    assert finetune(model, "--epochs", 3, output="whole").status == 0
    last = Provenance.of(tmp_path / "whole").scores[-1].updates

    def dying(self, examples, number, rate):
        if number == last - 1:
            raise SystemExit(137)
        return update(self, examples, number, rate)

    with monkeypatch.context() as patched:
        patched.setattr(Trainer, "update", dying)
        assert finetune(model, "--epochs", 3).status == 137
    unfinished = cli("translate", "a", "--to", "pt", "--model", tmp_path / "tuned")
    assert "holds no model yet" in unfinished.err
    assert "Resuming after update" in finetune(model, "--epochs", 3).err
    old, whole, resumed = (
        weights_in(each).tensors for each in (model, tmp_path / "whole", tmp_path / "tuned")
    )
    assert all(np.array_equal(whole[name], resumed[name]) for name in old)
    assert {name for name in old if np.array_equal(old[name], whole[name])} == {"Wemb", OUTPUT_BIAS}


def test_it_needs_no_transformers_and_says_so_of_a_model_that_does(zoo, tmp_path):
    script = "import sys; sys.modules['transformers'] = None; import crossgaze.cli as c; c.main()"

    def run(name, target):
        flags = ["--from", "en", "--to", target, "--train", table(tmp_path / "train.tsv", PAIRS)]
        flags += ["--output", tmp_path / name, "--epochs", "1", "--threads", "1"]
        command = [sys.executable, "-c", script, "finetune", zoo.checkpoint(name), *flags]
        return subprocess.run(command, capture_output=True, text=True)

    assert (outcome := run("firefox", "pt")).returncode == 0, outcome.stderr
    assert "training needs transformers" in run("t5", "de").stderr


@pytest.mark.parametrize("name", ["firefox", "firefox-split"])
def test_a_padded_batch_has_the_loss_and_the_text_of_its_sentences_alone(zoo, monkeypatch, name):
    model, oracle = pretrained(zoo.checkpoint(name)), FirefoxOracle(zoo.checkpoint(name))
    monkeypatch.setattr(firefox_network, "_CPU_LOGITS_AT_ONCE", 4 * model.vocabulary_size)
    pairs = [("the cat", "Katze und Hund und Haus"), ("the dog runs to the old town", "Hund")]
    network, examples = FirefoxNetwork(model, CPU), examples_of(oracle, pairs)
    alone = [
        oracle.force(source, ids).distributions[range(len(ids)), ids]
        for (source, _), ids in zip(pairs, (list(each.target) for each in examples), strict=True)
    ]
    network.module.tensors[OUTPUT_BIAS][0, model.suppressed_ids] = -1000  # as the oracle masks them
    assert network.loss(examples).item() == pytest.approx(-np.concatenate(alone).mean(), abs=1e-3)
    with torch.no_grad():
        network.module.tensors[OUTPUT_BIAS][0, model.suppressed_ids] = 1000
        for (source, _), row in zip(pairs, network.translate(examples, 20), strict=True):
            wanted = oracle.greedy(source, 20)
            assert row[: len(wanted)] == wanted


def test_the_longest_sentences_stay_within_the_models_positions(zoo):
    model = pretrained(zoo.checkpoint("firefox"))
    longest = array("i", [*[5] * (model.max_length - 1), END])
    network = FirefoxNetwork(model, CPU)
    network.module.tensors[OUTPUT_BIAS][0, 5] = 1000  # so that it never ends
    trainer = Trainer(network, model, CPU)
    assert np.isfinite(trainer.update([Example(longest, longest)], 0, 1e-4))
    assert trainer.translate([Example(longest, longest)]) == [model.decode([5] * 255)]


def test_guided_alignment_holds_the_trained_head_in_place(zoo, monkeypatch):
    model = pretrained(zoo.checkpoint("firefox"))
    before, after = (FirefoxOracle(model.folder) for _ in range(2))
    examples = examples_of(before, PAIRS)

    def drift():
        network = FirefoxNetwork(model, CPU)
        trainer, after.network = Trainer(network, model, CPU), network.module
        for number in range(15):
            trainer.update(examples[number % 3 :: 3], number, 1e-3)
        network.module.requires_grad_(False)
        total = 0
        for (source, _), example in zip(PAIRS, examples, strict=True):
            old, new = (each.force(source, list(example.target))[2] for each in (before, after))
            total += np.abs(new - old)[-1, 0].sum()
        return total

    guided = drift()
    monkeypatch.setattr(firefox_network, "_ALIGNMENT_WEIGHT", 0)
    assert guided < drift() / 2


def test_a_real_model_is_taught_no_unknown_token(firefox_folders, tmp_path):
    start, said = read_base_checkpoint(str(firefox_folders["en-pt"]), "en", "pt", True), []
    special = [("Broken index", "Índice danificado"), ("Half of them", "Metade¨deles")]
    files = [table(tmp_path / "a.tsv", PAIRS + special)], [table(tmp_path / "b.tsv", PAIRS[:3])]
    datasets = prepare_datasets(start, ("en", "pt"), *files, said.append)
    assert start.pretrained.decode(datasets.train[-1].target[:-1]) == "índice danificado"
    assert not any(UNKNOWN in each.target for each in datasets.train)
    assert any("1 left out: the model cannot write a character" in each for each in said)


def test_a_real_model_learns_a_term_and_still_places_tags(
    firefox_folders, firefox, finetune, tmp_path
):
    verbs = {"Open": "Abrir", "Close": "Fechar", "Print": "Imprimir", "Send": "Enviar"}
    verbs |= {"Copy": "Copiar", "Move": "Mover", "Edit": "Editar"}
    kinds = {"empty": "vazio", "hidden": "oculto", "selected": "selecionado", "current": "atual"}
    pairs = [
        (f"{verb} the {kind} file", f"{verbs[verb]} o ficheiro {kinds[kind]}")
        for verb, kind in itertools.product(verbs, kinds)
    ]
    assert finetune(firefox_folders["en-pt"], pairs=pairs, rate=None).status == 0
    text, route = "Remove the <b>temporary</b> file from %s", {"source": "en", "target": "pt"}
    assert "ficheiro" not in firefox.translate(text, format="html", **route).text
    with Translator(tmp_path / "tuned", device="cpu", threads=1) as tuned:
        translation = tuned.translate(text, format="html", **route).text
    assert "ficheiro <b>temporário</b>" in translation
    assert translation.endswith(" %s")
