"""What a run is given, and the schedule that suits it. No torch."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from crossgaze_models.finetuning.provenance import Origin, Schedule
from crossgaze_models.training.corpus import Example

FIREFOX = "firefox"
# By family. T5's weights are tens of times larger than the others', and need larger steps.
LEARNING_RATES = {FIREFOX: 1.5e-4, "t5": 5e-4, "marian": 5e-5, "m2m_100": 5e-5}

_EXAMPLES_TO_SEE = 10_000
# Firefox's models count tokens instead, so that prose takes about as long as a catalog's messages.
_FIREFOX_TOKENS_TO_SEE = 150_000
_MOST_EPOCHS = 8
_UPDATES_AN_EPOCH = 200
_LEAST_BATCH_TOKENS, _MOST_BATCH_TOKENS = 256, 2048
_MOST_LOGITS = 1 << 27  # in a batch; with a large vocabulary they outweigh all other activations


@dataclass(frozen=True)
class Pretrained:
    folder: Path
    origin: Origin
    family: str  # its `model_type`, or FIREFOX
    vocabulary_size: int
    decoder_prefix: list[int]  # the decoder's first input, and any output that is forced
    end: int
    max_length: int
    suppressed_ids: list[int]  # the ids that serving rules out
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
        """Few lessons get small batches and several epochs, and many get large ones and one."""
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
