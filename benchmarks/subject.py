"""The model that a speed run measures, as each side must be asked for it."""

from dataclasses import dataclass

from benchmarks.common import MODEL, TASK_PREFIX


@dataclass(frozen=True)
class Dimensions:
    layers: int  # on each side
    width: int
    feed_forward: int
    vocabulary: int


@dataclass(frozen=True)
class Subject:
    model: str  # a hub name or a checkpoint folder
    dimensions: Dimensions
    tokenizer_file: str
    task_prefix: str = ""
    fixed_length: int | None = None  # the tokens that every translation must have
    device: str = "cpu"  # of both sides

    @property
    def precision(self) -> str:
        return "int8" if self.device == "cpu" else "float16"


T5_SMALL = Subject(MODEL, Dimensions(6, 512, 2048, 32_128), "tokenizer.json", TASK_PREFIX)
