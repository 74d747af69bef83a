"""A fine-tuning run's inputs: the model, the data and the schedule. This needs no PyTorch."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from crossgaze_models.finetuning.provenance import Origin, Schedule
from crossgaze_models.training.corpus import Example

FIREFOX = "firefox"
# Default rates by family. T5's weights are tens of times larger, and so need larger steps.
LEARNING_RATES = {FIREFOX: 1.5e-4, "t5": 5e-4, "marian": 5e-5, "m2m_100": 5e-5}

_EXAMPLES_TO_SEE = 10_000
# For Firefox's models the budget is in tokens, so long sentences take no longer than short ones.
_FIREFOX_TOKENS_TO_SEE = 150_000
_MOST_EPOCHS = 8
_UPDATES_AN_EPOCH = 200
_LEAST_BATCH_TOKENS, _MOST_BATCH_TOKENS = 256, 2048
_MOST_LOGITS = 1 << 27  # in a batch; with a large vocabulary they take most of the memory


@dataclass(frozen=True)
class Pretrained:
    """What a run needs to know about the model that it starts from."""

    folder: Path
    origin: Origin
    family: str  # `model_type` in its config.json, or FIREFOX
    vocabulary_size: int
    decoder_prefix: list[int]  # the start token, and any forced tokens after it
    end: int
    max_length: int
    suppressed_ids: list[int]  # the tokens that serving never lets the model write
    decode: Callable[[Sequence[int]], str]


@dataclass(frozen=True)
class Datasets:
    train: list[Example]
    dev: list[Example]

    def digest(self) -> str:
        digest = hashlib.sha256()
        for examples in (self.train, self.dev):
            for source, target in examples:
                digest.update(f"{list(source)}{list(target)}".encode())
            digest.update(b"\n")
        return digest.hexdigest()

    def schedule(
        self, model: Pretrained, epochs: int | None, learning_rate: float | None
    ) -> Schedule:
        """Small data gets small batches and several epochs; large data large batches and one."""
        tokens = sum(each.length for each in self.train)
        if model.family == FIREFOX:
            passes = _FIREFOX_TOKENS_TO_SEE / tokens
        else:
            passes = _EXAMPLES_TO_SEE / len(self.train)
        most = min(_MOST_BATCH_TOKENS, _MOST_LOGITS // model.vocabulary_size)
        return Schedule(
            epochs=epochs or max(1, min(round(passes), _MOST_EPOCHS)),
            learning_rate=learning_rate or LEARNING_RATES[model.family],
            batch_tokens=max(_LEAST_BATCH_TOKENS, min(tokens // _UPDATES_AN_EPOCH, most)),
        )
