"""Teacher-forced passes: the score and the raw attention of given translations."""

from collections.abc import Hashable, Mapping

import numpy as np
import onnxruntime as ort

from crossgaze.engine.interface import Floats, Scored, ScoreTask
from crossgaze.engine.runtime.model import Model, aligned_attention, padded
from crossgaze.errors import InferenceError
from crossgaze_base.manifest import AttentionKind

# A pass computes every head's attention, in memory that grows with the square of the length. Beyond
# this many tokens that takes hundreds of megabytes, and keeps a worker busy for a long time.
LONG_PASS = 256


class Scoring:
    """A batch of scoring tasks. It has `BeamSearch`'s methods, but finishes in one step."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._tasks: dict[Hashable, ScoreTask] = {}

    def spread(self, over_cores: bool) -> None:
        self._model.spread_kernels(False)  # a pass may be long, and other work may arrive during it

    def add(self, tasks: Mapping[Hashable, ScoreTask]) -> None:
        self._tasks.update(tasks)

    def drop(self, ticket: Hashable) -> None:
        self._tasks.pop(ticket, None)

    def step(self) -> dict[Hashable, Scored | InferenceError]:
        model, tasks, self._tasks = self._model, self._tasks, {}
        source_ids, source_lengths = padded([task.source for task in tasks.values()])
        target_ids, _ = padded([task.forced + task.target for task in tasks.values()])
        starts = np.array([[model.start_of(task)] for task in tasks.values()], np.int64)
        feeds = {
            "source_ids": source_ids,
            "source_lengths": source_lengths,
            "decoder_ids": np.concatenate([starts, target_ids[:, :-1]], axis=1),
            "target_ids": target_ids,
        }
        asked = {"cross", *(kind for task in tasks.values() for kind in task.kinds)}
        kinds = [kind for kind in model.dimensions.attention if kind in asked]
        options = ort.RunOptions()
        if model.device.name == "cpu" and any(task.length > LONG_PASS for task in tasks.values()):
            options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        log_probs, *weights = model.score.run(["log_probs", *kinds], feeds, options)
        return {
            ticket: _unpadded(
                model,
                task,
                log_probs[row],
                {kind: each[row] for kind, each in zip(kinds, weights, strict=True)},
            )
            for row, (ticket, task) in enumerate(tasks.items())
        }


def _unpadded(
    model: Model, task: ScoreTask, log_probs: Floats, attention: dict[AttentionKind, Floats]
) -> Scored | InferenceError:
    source, target = len(task.source), len(task.target)
    read, written = slice(source), slice(len(task.forced), len(task.forced) + target)
    axes = {"cross": (written, read), "encoder": (read, read), "decoder": (written, written)}
    cut = {kind: each[..., *axes[kind]] for kind, each in attention.items()}
    total = float(log_probs[written].sum())
    if not np.isfinite(total):
        return InferenceError(
            "the model gave no finite score for a sentence; try precision float32"
        )
    last_layer = cut["cross"][-1].mean(axis=0) if cut else None
    aligned = None
    if task.aligned:
        mixes = model.mixes_for(task.alignment_heads) if task.alignment_heads else model.head_mixes
        cross = cut["cross"].reshape(-1, target, source)
        aligned = aligned_attention(np.tensordot(mixes, cross, 1))
    return Scored(
        aligned=aligned,
        log_probs=log_probs[written].tolist(),
        score=task.ranking.score(total, target, last_layer),
        attention={kind: _chosen(task, each) for kind, each in cut.items() if kind in task.kinds},
    )


def _chosen(task: ScoreTask, weights: Floats) -> Floats:
    """Copy the heads that the task asked for. A view would keep the whole batch in memory."""
    layers, heads = weights.shape[:2]
    return weights[np.ix_(task.layers or range(layers), task.heads or range(heads))]
