"""The training loop, from corpus files to a checkpoint. An interrupted run can be resumed."""

import hashlib
import math
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from rich.console import Console
from rich.progress import Progress
from sentencepiece import SentencePieceProcessor

from crossgaze_base.errors import CrossgazeError
from crossgaze_models.architectures import Vocabularies, build_model
from crossgaze_models.checkpoint import About, TrainedModel
from crossgaze_models.training.batches import encode_corpus, plan_batches
from crossgaze_models.training.cluster import Cluster, join_cluster
from crossgaze_models.training.corpus import Corpus, read_corpus
from crossgaze_models.training.history import Epoch, History
from crossgaze_models.training.optimizers import learning_rate
from crossgaze_models.training.output_folder import OutputFolder, Snapshot
from crossgaze_models.training.tokenizers import learn_tokenizers
from crossgaze_models.training.trainer import Trainer, diverged, load_weights, weights_of
from crossgaze_models.training.validation import DevScore, DevSet

# A small corpus gets smaller batches, or its few updates would teach the model nothing.
_MIN_UPDATES_AN_EPOCH = 30
_MIN_BATCH_TOKENS = 64


def train(
    about: About,
    train_files: Sequence[Path],
    dev_files: Sequence[Path],
    output: Path,
    device: str = "auto",
    threads: int | None = None,
) -> bool:
    """Train a model, or resume doing so. Return whether this process is the one that wrote it."""
    if threads:
        torch.set_num_threads(threads)
    languages = about.source, about.target
    corpus, dev = read_corpus(train_files, languages), read_corpus(dev_files, languages)
    digest = _digest(corpus, dev)
    folder = OutputFolder(output, about, digest)
    with join_cluster(device) as cluster, ExitStack() as held:
        if not cluster.agrees_on((about.recipe, languages, digest)):
            raise CrossgazeError("the processes differ in their recipe, languages or data")
        cluster.from_leader(lambda: held.enter_context(folder.claimed()))
        _Run(about, corpus, dev, folder, cluster).finish()
        return cluster.leads


class _Run:
    def __init__(
        self, about: About, corpus: Corpus, dev: Corpus, folder: OutputFolder, cluster: Cluster
    ) -> None:
        recipe, self._config, self._cluster = about.recipe, about.recipe.training, cluster
        self._console = Console(
            stderr=True, quiet=not cluster.leads, markup=False, highlight=False, soft_wrap=True
        )
        self._folder = folder
        resumed = cluster.from_leader(self._folder.resume)
        tokenizers = (
            resumed.model.tokenizers
            if resumed
            else cluster.from_leader(lambda: learn_tokenizers(corpus.pairs, recipe.tokenizer))
        )
        self._blank = TrainedModel(about, tokenizers, {})
        self._examples = encode_corpus(corpus, tokenizers, recipe.model.max_length)
        dev_examples = encode_corpus(dev, tokenizers, recipe.model.max_length)
        self._dev = DevSet(dev_examples, [pair.target for pair in dev.pairs], tokenizers[1], about)
        self._console.print(*corpus.report(), *dev.report(), sep="\n")
        # Shown so that swapped columns or files are noticed before the hours of training.
        first = corpus.pairs[0]
        self._console.print(
            f"First pair: [{about.source}] {first.source} [{about.target}] {first.target}"
        )

        torch.manual_seed(self._config.seed)
        source, target = (len(SentencePieceProcessor(model_proto=each)) for each in tokenizers)
        model = build_model(recipe.model, Vocabularies(source, target, recipe.tokenizer.joint))
        self._trainer = Trainer(model, self._config, cluster)
        self._history = resumed.history if resumed else History()
        if resumed:
            load_weights(model, resumed.model.weights)
            self._trainer.load_optimizer_state(resumed.optimizer)
            self._console.print(f"Resuming after update {self._history.updates}")
        tokens = sum(each.length for each in self._examples)
        fitting = max(_MIN_BATCH_TOKENS, tokens // _MIN_UPDATES_AN_EPOCH)
        self._batch_tokens = min(self._config.batch_tokens, fitting)
        self._console.print(
            f"{recipe.model.architecture}: {sum(each.numel() for each in model.parameters()):,} "
            f"parameters, {self._batch_tokens} tokens an update, "
            f"{cluster.size} × {cluster.device.type}, "
            f"{str(self._trainer.precision).removeprefix('torch.')}"
        )
        self._saved_at = time.monotonic()
        self._started = self._saved_at - self._history.seconds
        if cluster.leads and not resumed:
            self._save()

    def finish(self) -> None:
        config = self._config
        while len(self._history.epochs) < config.epochs:
            if self._history.stale_epochs >= config.patience:
                self._console.print(f"Stopping early: no gain on dev for {config.patience} epochs")
                break
            rate = self._train_epoch()
            self._history = self._cluster.from_leader(partial(self._close_epoch, rate))
        if self._cluster.leads:
            self._publish_average_if_better()

    def _train_epoch(self) -> float:
        """Train for the rest of the current epoch, and return the last learning rate."""
        config, history = self._config, self._history
        epoch = len(history.epochs)
        batches = plan_batches(self._examples, self._batch_tokens, config.seed * 100_003 + epoch)
        first, total = epoch * len(batches), config.epochs * len(batches)
        hidden = not self._console.is_terminal
        with Progress(console=self._console, transient=True, disable=hidden) as progress:
            task = progress.add_task(f"Epoch {epoch + 1} of {config.epochs}", total=len(batches))
            for number in range(history.updates, first + len(batches)):
                examples = [self._examples[index] for index in batches[number - first]]
                rate = learning_rate(config, number, total)
                history.epoch_loss += self._trainer.update(examples, number, rate)
                history.updates = number + 1
                progress.update(task, completed=history.updates - first)
                due = time.monotonic() - self._saved_at >= config.checkpoint_seconds
                if due and self._cluster.leads:
                    self._save()
                    if hidden:
                        self._console.print(f"Update {history.updates} of {total}")
        return learning_rate(config, history.updates - 1, total)

    def _close_epoch(self, rate: float) -> History:
        history, folder = self._history, self._folder
        score = self._dev.score(self._trainer.model)
        if not math.isfinite(score.loss):
            raise diverged(history.updates)
        epoch = Epoch(
            epoch=len(history.epochs) + 1,
            updates=history.updates,
            seconds=round(time.monotonic() - self._started, 1),
            learning_rate=rate,
            train_loss=history.epoch_loss / sum(len(each.target) for each in self._examples),
            dev_loss=score.loss,
            dev_bleu=score.bleu,
        )
        history.epochs.append(epoch)
        history.epoch_loss = 0.0
        # Save the snapshot last, since a run that resumes from it would not write these again.
        model = self._model()
        folder.keep_epoch(epoch.epoch, model.weights)
        if history.best is epoch:
            folder.publish(model)
        folder.write_metrics(history)
        self._save()
        folder.forget_epoch(epoch.epoch - self._config.average_last)
        self._console.print(
            f"Epoch {epoch.epoch}: train loss {epoch.train_loss:.3f}, dev loss {score.loss:.3f}, "
            f"dev BLEU {score.bleu:.2f}, {epoch.seconds:.0f} s"
        )
        return history

    def _publish_average_if_better(self) -> None:
        last, best = len(self._history.epochs), self._history.best
        epochs = range(max(1, last - self._config.average_last + 1), last + 1)
        load_weights(self._trainer.model, self._folder.average(epochs))
        score, kept = self._dev.score(self._trainer.model), DevScore(best.dev_bleu, best.dev_loss)
        origin = f"epoch {best.epoch}"
        if score.beats(kept):
            self._folder.publish(self._model())
            kept, origin = score, f"the mean of epochs {epochs[0]} to {last}"
        self._console.print(f"Kept {origin}, with dev BLEU {kept.bleu:.2f}")

    def _model(self) -> TrainedModel:
        return replace(self._blank, weights=weights_of(self._trainer.model))

    def _save(self) -> None:
        self._saved_at = time.monotonic()
        self._history.seconds = self._saved_at - self._started
        self._folder.save(Snapshot(self._model(), self._trainer.optimizer_state(), self._history))


def _digest(*corpora: Corpus) -> str:
    digest = hashlib.sha256()
    for corpus in corpora:
        for pair in corpus.pairs:
            digest.update(f"{pair.source}\t{pair.target}\n".encode())
        digest.update(b"\n")
    return digest.hexdigest()
