"""The model that a speed run measures, as each side must be asked for it."""

from dataclasses import dataclass

from benchmarks.support.common import BEAM_SIZE, MODEL, SOURCE, TARGET, TASK_PREFIX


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
    beam_size: int | None = BEAM_SIZE  # None is the model's own
    languages: tuple[str, str] = SOURCE, TARGET
    summarizes: bool = False  # with bart-large-cnn's own search settings

    @property
    def precision(self) -> str:
        return "int8" if self.device == "cpu" else "float16"


T5_SMALL = Subject(MODEL, Dimensions(6, 512, 2048, 32_128), "tokenizer.json", TASK_PREFIX)
SUBJECTS = {
    "t5-small": T5_SMALL,
    "t5-base": Subject(
        "google-t5/t5-base", Dimensions(12, 768, 3072, 32_128), "tokenizer.json", TASK_PREFIX
    ),
    "bart-large-cnn": Subject(
        "facebook/bart-large-cnn",
        Dimensions(12, 1024, 4096, 50_264),
        "tokenizer.json",
        summarizes=True,
    ),
}
