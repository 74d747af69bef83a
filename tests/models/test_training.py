import json

import numpy as np
import pytest
import torch
from matplotlib.image import imread
from numpy.testing import assert_array_equal

from crossgaze_models.architectures import Vocabularies, build_model
from crossgaze_models.checkpoint import CHECKPOINT, TrainedModel
from crossgaze_models.config import TrainingConfig
from crossgaze_models.training import run
from crossgaze_models.training.batches import plan_batches
from crossgaze_models.training.cluster import Cluster
from crossgaze_models.training.optimizers import learning_rate
from crossgaze_models.training.trainer import Trainer, weights_of
from crossgaze_models.training.validation import DevScore, DevSet
from tests.models.tiny import ARCHITECTURES, CPU, number_pairs, random_examples, recipe_of

RARE_SAVES = "checkpoint_seconds = 0", "checkpoint_seconds = 600"


def test_two_files_become_a_model_that_translates(job, cli, tmp_path):
    output, files = tmp_path / "model", [tmp_path / "train.en", tmp_path / "train.de"]
    pairs = [*number_pairs(700), ("one " * 20, "eins")]
    for path, lines in zip(files, zip(*pairs, strict=True), strict=True):
        path.write_text("\n".join(lines), encoding="utf-8")
    arguments = job.arguments(output, RARE_SAVES, ("width = 16", "width = 32"))
    at = arguments.index("--train") + 1
    arguments[at : at + 1] = files
    trained = cli(*arguments, "--epochs", 4, "--credit", "Made-up numbers")
    assert (trained.status, trained.out) == (0, f"{output}\n")
    assert "1 skipped because a side has more than 16 tokens" in trained.err

    epochs = [json.loads(line) for line in (output / "metrics.jsonl").read_bytes().splitlines()]
    assert [each["epoch"] for each in epochs] == [1, 2, 3, 4]
    assert epochs[-1]["train_loss"] < epochs[0]["train_loss"]
    assert epochs[-1]["dev_bleu"] > 80
    assert imread(output / "curves.png").std() > 0
    about = TrainedModel.load(output / CHECKPOINT).about
    assert (about.recipe.training.epochs, about.credit) == (4, "Made-up numbers")
    translated = cli("translate", "--model", output, "--to", "de", "five one four")
    assert translated.out == "fünf eins vier\n"


@pytest.fixture
def scripted(job, cli, tmp_path, monkeypatch):
    """Trains with given dev scores. Gives the log, the kept weights and all that were scored."""

    def train(scores, *changes):
        remaining, seen = iter(scores), []

        def score(self, model):
            seen.append(weights_of(model))
            return DevScore(*next(remaining))

        monkeypatch.setattr(DevSet, "score", score)
        monkeypatch.setattr("crossgaze_models.training.output_folder.draw_curves", lambda *_: None)
        outcome = cli(*job.arguments(tmp_path / "model", RARE_SAVES, *changes))
        assert next(remaining, None) is None
        return outcome.err, TrainedModel.load(tmp_path / "model" / CHECKPOINT).weights, seen

    return train


def test_it_stops_when_neither_bleu_nor_loss_improves_and_keeps_the_best_epoch(scripted):
    scores = [(10, 3), (20, 3), (15, 2), (15, 2.5), (19, 2.1), (18, 1)]  # five epochs, their mean
    log, kept, seen = scripted(scores, ("epochs = 3", "epochs = 9\npatience = 2"))
    assert "Stopping early" in log and "Kept epoch 2, with dev BLEU 20.00" in log
    for name, weights in kept.items():
        assert_array_equal(weights, seen[1][name].astype(np.float16))


def test_the_mean_of_the_last_epochs_is_kept_if_it_is_better(scripted, tmp_path):
    log, kept, seen = scripted([(10, 3), (20, 2), (15, 2), (21, 2)])
    assert "Kept the mean of epochs 2 to 3" in log
    for name, weights in kept.items():
        assert_array_equal(weights, ((seen[1][name] + seen[2][name]) / 2).astype(np.float16))
    assert len(list((tmp_path / "model").glob("state/epoch-*"))) == 2


def test_divergence_stops_the_run(job, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "learning_rate", lambda *_: float("inf"))
    outcome = cli(*job.arguments(tmp_path / "model", RARE_SAVES))
    assert "training diverged at update 1: lower learning_rate" in outcome.err
    assert not (tmp_path / "model" / CHECKPOINT).exists()


def test_an_output_that_is_a_file_is_refused(job, cli, tmp_path):
    (tmp_path / "taken").touch()
    assert f"cannot write to {tmp_path / 'taken'}" in cli(*job.arguments(tmp_path / "taken")).err


def trainer_of(name, **training):
    torch.manual_seed(0)
    model = build_model(recipe_of(name).model, Vocabularies(20, 20))
    return Trainer(model, TrainingConfig(**training), Cluster(CPU))


@pytest.mark.parametrize("name", ARCHITECTURES)
@pytest.mark.parametrize(("precision", "optimizer"), [("bfloat16", "muon"), ("float16", "adamw")])
def test_mixed_precision_learns(name, precision, optimizer):
    trainer = trainer_of(name, precision=precision, optimizer=optimizer)
    examples = random_examples((3, 4), (5, 2))
    losses = [trainer.update(examples, number, 0.03) for number in range(15)]
    assert 0 < losses[-1] < 0.8 * losses[0]


def test_an_overflow_in_float16_skips_the_whole_update():
    trainer, examples = trainer_of("transformer", precision="float16"), random_examples((9, 9))
    before = weights_of(trainer.model)
    trainer.model.output_bias.register_hook(lambda gradient: gradient * torch.nan)
    trainer.update(examples, 0, 0.03)
    for name, weights in weights_of(trainer.model).items():
        assert_array_equal(weights, before[name])
    state, resumed = trainer.optimizer_state(), trainer_of("transformer", precision="float16")
    assert state["scaler.0.scale"] < resumed.optimizer_state()["scaler.0.scale"]
    resumed.load_optimizer_state(state)
    assert resumed.optimizer_state() == state


def test_batches_hold_every_example_once_within_the_token_budget():
    examples = random_examples(*[(1 + at % 13, 1 + at % 7) for at in range(200)])
    plans = [plan_batches(examples, 50, seed) for seed in range(3)]
    assert plans[0] != plans[1] and len({len(plan) for plan in plans}) == 1
    for plan in plans:
        assert sorted(index for batch in plan for index in batch) == list(range(200))
        assert all(len(batch) * max(examples[at].length for at in batch) <= 50 for batch in plan)


def test_the_rate_warms_up_and_decays():
    config = TrainingConfig(learning_rate=1, warmup_updates=3)
    rates = [learning_rate(config, update, 13) for update in range(13)]
    assert rates == pytest.approx([0.25, 0.5, 0.75, *np.linspace(1, 0.1, 10)])
