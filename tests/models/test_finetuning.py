"""`crossgaze finetune` on tiny random models, which learn a toy task in seconds."""

import itertools

import numpy as np
import pytest
import safetensors.numpy

from crossgaze import Translator
from crossgaze.tuning.base_checkpoint import read_base_checkpoint
from crossgaze.tuning.datasets import prepare_datasets
from crossgaze_models.finetuning.provenance import Provenance
from crossgaze_models.finetuning.trainer import Trainer

NOUNS = {"cat": "Katze", "dog": "Hund", "house": "Haus", "train": "Zug", "town": "Stadt"}
NOUNS |= {"book": "Buch", "mat": "Matte"}
PAIRS = [
    (f"the {a} and the {b}", f"{NOUNS[a]} und {NOUNS[b]}")
    for a, b in itertools.product(NOUNS, repeat=2)
]


def table(path, pairs):
    path.write_text("".join(f"{source}\t{target}\n" for source, target in pairs), encoding="utf-8")
    return path


@pytest.fixture
def finetune(zoo, cli, tmp_path):
    train = table(tmp_path / "train.tsv", PAIRS)

    def run(name, *flags, output="tuned"):
        own = ["--from", "en", "--to", "de", "--train", train, "--output", tmp_path / output]
        return cli(
            "finetune", zoo.checkpoint(name), *own, "--threads", 1, "--learning-rate", 0.01, *flags
        )

    return run


@pytest.mark.parametrize("name", ["t5", "marian", "m2m100"])
def test_the_tuned_folder_is_served_and_likes_its_data_better(zoo, finetune, tmp_path, name):
    outcome = finetune(name, "--epochs", 15)
    assert outcome.status == 0, outcome.err
    for said in ("5 held out", "Expect this to take", "Before: BLEU", "After:  BLEU"):
        assert said in outcome.err
    with Translator(tmp_path / "tuned", precision="float32", threads=1) as tuned:
        assert tuned.pairs == [("en", "de")]
        before, after = (
            np.mean([each.score for each in translator.align(PAIRS, source="en", target="de")])
            for translator in (zoo.translator(name), tuned)
        )
        assert after > before + 0.5
        assert tuned.translate("the {a} and the dog", target="de").text.count("{a}") == 1


def test_a_stopped_run_resumes_to_the_same_weights(finetune, tmp_path, monkeypatch):
    assert finetune("t5", "--epochs", 3, output="whole").status == 0
    last = Provenance.of(tmp_path / "whole").scores[-1].updates
    update = Trainer.update

    def dying(self, examples, number, rate):
        if number == last - 1:
            raise SystemExit(137)
        return update(self, examples, number, rate)

    with monkeypatch.context() as patched:
        patched.setattr(Trainer, "update", dying)
        assert finetune("t5", "--epochs", 3).status == 137
    assert "differs in its settings" in finetune("t5", "--epochs", 4).err
    assert "Resuming after update" in finetune("t5", "--epochs", 3).err
    whole, resumed = (
        safetensors.numpy.load_file(tmp_path / each / "model.safetensors")
        for each in ("whole", "tuned")
    )
    assert all(np.array_equal(whole[name], resumed[name]) for name in whole)
    assert Provenance.of(tmp_path / "tuned") == Provenance.of(tmp_path / "whole")
    assert "finished already" in finetune("t5", "--epochs", 3).err


def test_the_best_weights_are_kept_even_if_they_are_the_first(zoo, finetune, tmp_path, monkeypatch):
    answers = iter([["Katze und Hund"]])
    monkeypatch.setattr(Trainer, "translate", lambda *_: next(answers, ["?"]))
    dev = table(tmp_path / "dev.tsv", [("a cat with a dog", "Katze und Hund")])
    assert "holds its weights unchanged" in finetune("t5", "--epochs", 1, "--dev", dev).err
    old, new = (
        safetensors.numpy.load_file(each / "model.safetensors")
        for each in (zoo.checkpoint("t5"), tmp_path / "tuned")
    )
    assert all(np.array_equal(old[name], new[name]) for name in new)


def test_the_model_is_shown_its_data_as_serving_shows_it(zoo, tmp_path):
    special = [("the <b>cat</b> of {name}. The dog runs.", "{name} hat <b>Katze</b>. Hund rennt.")]
    special += [("the mat of {name}", "Matte")]
    start, said = read_base_checkpoint(str(zoo.checkpoint("t5")), "en", "de", True), []
    files = [table(tmp_path / "a.tsv", PAIRS + special)], [table(tmp_path / "b.tsv", PAIRS[:3])]
    datasets = prepare_datasets(start, ("en", "de"), *files, said.append)
    served = zoo.translator("t5").translate("the cat of {user}.", target="de", attention=True)
    pieces = [each.text for each in served.sentences[0].source_tokens]
    assert list(map(start.vocabularies[0].piece, datasets.train[-2].source)) == pieces
    assert len(datasets.train) == len(PAIRS) - 3 + 2
    assert any("1 left out: the placeholders differ" in each and "line 51" in each for each in said)


def test_what_cannot_work_is_refused_in_one_line(zoo, finetune, cli, tmp_path):
    (tmp_path / "full").mkdir()
    (tmp_path / "full" / "mine.txt").write_text("mine")
    assert "holds something other" in finetune("t5", output="full").err
    assert "made by crossgaze train" in finetune("transformer").err
    assert "has the architecture mbart" in finetune("mbart50").err
    table(tmp_path / "train.tsv", PAIRS[:10])
    outcome = finetune("t5")
    assert (outcome.status, "too few pairs" in outcome.err) == (1, True)
