"""Recipes: what to train and how. Export reads them too, so this module imports no torch."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from crossgaze_base.errors import CrossgazeError, describe_faults
from crossgaze_base.textfile import read_text

PAD_ID, UNKNOWN_ID, START_ID, END_ID = range(4)
GNMT_FIRST_RESIDUAL = 2  # the third layer

Score = Literal["dot", "scaled_dot", "cosine", "general", "concat", "location"]
Window = Literal["global", "local-m", "local-p"]
Size = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(ge=0, lt=1)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class CommonConfig(Section):
    width: Size = 256
    dropout: Share = 0.2
    max_length: int = Field(default=128, ge=8)  # tokens in a source or target, with the end mark


class StackedLstmConfig(CommonConfig):
    layers: Size = 2
    reverse_source: bool = True
    bidirectional: bool = False  # each direction is then half as wide

    @model_validator(mode="after")
    def _halves_evenly(self) -> Self:
        if self.bidirectional and self.width % 2:
            raise ValueError("a bidirectional encoder needs an even width")
        return self


class Seq2SeqConfig(StackedLstmConfig):
    architecture: Literal["seq2seq"] = "seq2seq"


class LuongConfig(StackedLstmConfig):
    architecture: Literal["luong"] = "luong"
    score: Score = "general"
    window: Window = "global"
    window_radius: Size = 10
    input_feeding: bool = True


class BahdanauConfig(CommonConfig):
    architecture: Literal["bahdanau"] = "bahdanau"
    embedding_width: Size = 128


class GnmtConfig(CommonConfig):
    architecture: Literal["gnmt"] = "gnmt"
    width: Size = 1024
    # Residual connections start at the third layer, so a shallower stack would not be GNMT.
    encoder_layers: int = Field(default=8, ge=3)
    decoder_layers: int = Field(default=8, ge=3)


class TransformerConfig(CommonConfig):
    architecture: Literal["transformer"] = "transformer"
    encoder_layers: Size = 3
    decoder_layers: Size = 3
    heads: Size = 4
    feed_forward_width: Size = 1024
    norm: Literal["pre", "post"] = "pre"

    @model_validator(mode="after")
    def _splits_evenly(self) -> Self:
        if self.width % self.heads or self.width % 2:
            raise ValueError("width must be even, and a multiple of heads")
        return self


ModelConfig = Seq2SeqConfig | LuongConfig | BahdanauConfig | GnmtConfig | TransformerConfig


class TokenizerConfig(Section):
    source_size: int = Field(default=8000, ge=8)
    target_size: int = Field(default=8000, ge=8)
    joint: bool = False  # one vocabulary of `target_size` pieces, and one embedding


class TrainingConfig(Section):
    epochs: Size = 20
    batch_tokens: Size = 2048  # tokens in one update, summed over all processes
    optimizer: Literal["muon", "adamw"] = "muon"
    learning_rate: float = Field(default=0.004, gt=0)
    warmup_updates: int = Field(default=100, ge=0)
    weight_decay: float = Field(default=0.1, ge=0)
    label_smoothing: Share = 0.1
    clip_norm: float = Field(default=1.0, gt=0)
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    patience: Size = 5  # epochs without a better dev BLEU or dev loss
    average_last: Size = 3
    checkpoint_seconds: float = Field(default=120, ge=0)
    seed: int = Field(default=1, ge=0, lt=2**31)


class Recipe(Section):
    """What `crossgaze train` reads from TOML: the network, the tokenizer and the training."""

    model: ModelConfig = Field(discriminator="architecture")
    tokenizer: TokenizerConfig = TokenizerConfig()
    training: TrainingConfig = TrainingConfig()


def shipped_recipes() -> dict[str, Path]:
    package = Path(__file__).parent
    # A wheel carries the recipes inside the package; a checkout has them beside it.
    found = [*package.glob("recipes/*.toml"), *package.parent.glob("recipes/*.toml")]
    return {path.stem: path for path in sorted(found)}


def load_recipe(name: str) -> Recipe:
    """`name` is the path of a TOML file, or the name of a shipped recipe."""
    shipped = shipped_recipes()
    path = Path(name) if Path(name).is_file() else shipped.get(name)
    if path is None:
        raise CrossgazeError(
            f"{name} is neither a file nor one of the recipes {', '.join(shipped)}"
        )
    try:
        return Recipe.model_validate(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise CrossgazeError(f"{path} is not TOML: {error}") from error
    except ValidationError as error:
        raise CrossgazeError(f"{path}: {describe_faults(error.errors())}") from error
