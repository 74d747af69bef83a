"""The fine-tuning loop, from token ids to a checkpoint. An interrupted run can be resumed."""

import statistics
import time
from collections.abc import Callable

import torch
from sacrebleu import BLEU, CHRF

from crossgaze_base.errors import CrossgazeError
from crossgaze_models.bleu import usual_tokenizer
from crossgaze_models.finetuning.inputs import FIREFOX, Datasets, Pretrained
from crossgaze_models.finetuning.output_folder import OutputFolder, Progress
from crossgaze_models.finetuning.provenance import Provenance, Schedule, Score, best_of
from crossgaze_models.finetuning.trainer import Trainer, TunableNetwork
from crossgaze_models.training.batches import plan_batches
from crossgaze_models.training.cluster import training_device
from crossgaze_models.training.optimizers import rate_share

_SAVE_SECONDS = 120
_MOST_UPDATES_UNSCORED = 2000
_DEV_BATCH_TOKENS = 1024
_WARMUP_SHARE, _MOST_WARMUP_UPDATES = 0.06, 500
# The first estimate of the time comes after so many updates, or seconds.
_TRIAL_UPDATES, _TRIAL_SECONDS = 10, 20

Say = Callable[[str], None]


def use_device(choice: str, threads: int) -> torch.device:
    torch.set_num_threads(threads)
    return training_device(choice)


def network_type(family: str) -> type[TunableNetwork]:
    """Import the family's class late, since transformers takes seconds and may not be needed."""
    if family == FIREFOX:
        from crossgaze_models.finetuning.firefox_network import FirefoxNetwork

        return FirefoxNetwork
    from crossgaze_models.finetuning.transformers_network import TransformersNetwork

    return TransformersNetwork


def finetune(
    pretrained: Pretrained,
    datasets: Datasets,
    schedule: Schedule,
    folder: OutputFolder,
    device: torch.device,
    say: Say,
) -> None:
    """Fine-tune the model, or resume doing so. Call this inside `folder.held()`."""
    provenance = folder.begin(
        Provenance(origin=pretrained.origin, data=datasets.digest(), schedule=schedule)
    )
    if provenance.scores:
        say("This run has finished already")
    else:
        try:
            network = network_type(pretrained.family)(pretrained, device)
            trainer = Trainer(network, pretrained, device)
            say(f"Training on {device} in {'bfloat16' if trainer.is_mixed else 'float32'}")
            progress = _Run(trainer, datasets, schedule, folder, say).finish()
        except torch.OutOfMemoryError as error:
            raise CrossgazeError(
                "the GPU has too little free memory; free some or add --device cpu, "
                "and the same command resumes"
            ) from error
        trainer.load(folder.best_weights(progress))
        provenance.scores = progress.scores
        folder.publish(pretrained.folder, network.files(), provenance)
    folder.drop_state()
    best = best_of(provenance.scores)
    say(
        f"Before: {provenance.scores[0]}\nAfter:  {best}, with the weights of update {best.updates}"
    )
    if not best.updates:
        say(
            f"warning: training did not beat {pretrained.origin.model} on the dev set, so "
            f"{folder.path} holds its weights unchanged; try more pairs or a lower --learning-rate"
        )


class _Run:
    def __init__(
        self,
        trainer: Trainer,
        datasets: Datasets,
        schedule: Schedule,
        folder: OutputFolder,
        say: Say,
    ) -> None:
        self._trainer, self._datasets, self._schedule = trainer, datasets, schedule
        self._folder, self._say, pretrained = folder, say, trainer.pretrained
        references = [[pretrained.decode(each.target[:-1]) for each in datasets.dev]]
        words = usual_tokenizer(pretrained.origin.target)
        self._metrics = (
            BLEU(tokenize=words, force=True, references=references),
            CHRF(references=references),
        )
        self._epoch_updates = len(self._batches(0))
        self._total = schedule.epochs * self._epoch_updates
        self._progress = Progress()
        self._saved_at = time.monotonic()
        self._update_seconds: list[float] = []  # how long each update of this process took
        self._scoring_seconds = 0.0
        self._has_estimated = False

    def finish(self) -> Progress:
        schedule = self._schedule
        self._say(
            f"Epochs: {schedule.epochs}, each of {self._epoch_updates:,} updates of up to "
            f"{schedule.batch_tokens} tokens; learning rate {schedule.learning_rate:g}"
        )
        if not self._resume():
            self._score()
        for epoch in range(self._progress.updates // self._epoch_updates, schedule.epochs):
            for batch in self._batches(epoch)[self._progress.updates % self._epoch_updates :]:
                self._learn(batch)
        return self._progress

    def _resume(self) -> bool:
        if saved := self._folder.resume():
            self._progress, state = saved
            self._trainer.load(state)
            self._say(f"Resuming after update {self._progress.updates}")
        return bool(saved)

    def _batches(self, epoch: int) -> list[list[int]]:
        return plan_batches(self._datasets.train, self._schedule.batch_tokens, seed=epoch)

    def _learn(self, batch: list[int]) -> None:
        started, number = time.monotonic(), self._progress.updates
        warmup = min(int(self._total * _WARMUP_SHARE), _MOST_WARMUP_UPDATES)
        rate = self._schedule.learning_rate * rate_share(number, self._total, warmup)
        loss = self._trainer.update([self._datasets.train[index] for index in batch], number, rate)
        done = self._progress.updates = number + 1
        seconds = self._update_seconds
        seconds.append(time.monotonic() - started)
        if not self._has_estimated and (
            len(seconds) >= min(_TRIAL_UPDATES, self._total // 2) or sum(seconds) >= _TRIAL_SECONDS
        ):
            self._has_estimated = True
            self._say(f"Expect this to take {self._time_left()}. If stopped, it can be resumed")
        if self._is_scored(done):
            self._score()
        elif time.monotonic() - self._saved_at >= _SAVE_SECONDS:
            self._save()
            self._say(
                f"Update {done:,} of {self._total:,}: loss {loss:.2f}, {self._time_left()} left"
            )

    def _is_scored(self, updates: int) -> bool:
        return updates % self._epoch_updates % _MOST_UPDATES_UNSCORED == 0

    def _score(self) -> None:
        started, progress, dev = time.monotonic(), self._progress, self._datasets.dev
        translations: dict[int, str] = {}
        for batch in plan_batches(dev, _DEV_BATCH_TOKENS, seed=0):
            found = self._trainer.translate([dev[index] for index in batch])
            translations.update(zip(batch, found, strict=True))
        in_order = [translations[index] for index in range(len(dev))]
        bleu, chrf = (each.corpus_score(in_order, None).score for each in self._metrics)
        progress.scores.append(score := Score(updates=progress.updates, bleu=bleu, chrf=chrf))
        if best_of(progress.scores) is score:
            self._folder.keep_best(progress, self._trainer.tuned_weights())
        self._save()
        self._scoring_seconds = time.monotonic() - started
        self._say(f"Dev after update {progress.updates:,} of {self._total:,}: {score}")

    def _save(self) -> None:
        self._folder.save(self._progress, self._trainer.state())
        self._saved_at = time.monotonic()

    def _time_left(self) -> str:
        to_come = range(self._progress.updates + 1, self._total + 1)
        # The first update also allocates the optimiser's state.
        pace = statistics.fmean(self._update_seconds[1:] or self._update_seconds)
        scorings = sum(map(self._is_scored, to_come))
        return duration(len(to_come) * pace + scorings * self._scoring_seconds)


def duration(seconds: float) -> str:
    if seconds < 90:
        return "a minute or so" if seconds >= 45 else "under a minute"
    if seconds < 5400:
        return f"about {seconds / 60:.0f} minutes"
    return f"about {seconds / 3600:.0f} hours"
