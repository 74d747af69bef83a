"""Read and write a model made by `crossgaze train`, as one safetensors file, without PyTorch."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import ValidationError

from crossgaze_base.atomic import replacing
from crossgaze_base.errors import CrossgazeError, ModelError, describe_faults, one_line
from crossgaze_models.config import Recipe, Section

FORMAT_VERSION = 1
CHECKPOINT = "checkpoint.safetensors"
BUNDLED = Path(__file__).parent / "bundled"

Arrays = dict[str, NDArray[Any]]
_SIDES = ("source", "target")


class About(Section):
    """A trained model's metadata: its recipe, its language pair and its data's credit."""

    recipe: Recipe
    source: str
    target: str
    credit: str = ""


@dataclass(frozen=True)
class TrainedModel:
    """The content of a checkpoint: the recipe and languages, the tokenizers and the weights."""

    about: About
    tokenizers: tuple[bytes, bytes]  # SentencePiece models, source and target
    weights: Arrays

    def save(self, path: Path) -> None:
        packed = {
            f"tokenizer.{side}": np.frombuffer(model, np.uint8)
            for side, model in zip(_SIDES, self.tokenizers, strict=True)
        }
        write_tensors(path, self.weights | packed, {"about": self.about.model_dump_json()})

    @staticmethod
    def load(path: Path) -> "TrainedModel":
        arrays, notes = read_tensors(path)
        try:
            source, target = (arrays.pop(f"tokenizer.{side}").tobytes() for side in _SIDES)
            return TrainedModel(About.model_validate_json(notes["about"]), (source, target), arrays)
        except (KeyError, ValueError) as error:
            raise damaged(path, error) from error


def damaged(path: Path, error: Exception) -> ModelError:
    cause = one_line(error)
    if isinstance(error, KeyError):
        cause = f"it lacks {cause}"
    elif isinstance(error, ValidationError):
        cause = describe_faults(error.errors())
    return ModelError(f"the checkpoint {path} is damaged: {cause}")


def check_same_run(folder: Path, found: Mapping[str, object], wanted: Mapping[str, object]) -> None:
    """Refuse to resume the run in `folder` if it was started with other inputs."""
    if changed := [name for name in wanted if found[name] != wanted[name]]:
        raise CrossgazeError(
            f"{folder} holds a run that differs in its {' and '.join(changed)}; "
            "repeat that run's command to resume it, or choose another --output"
        )


def write_tensors(path: Path, arrays: Arrays, notes: Mapping[str, str]) -> None:
    """Write a safetensors file atomically, with `notes` as its metadata."""
    metadata = {**notes, "format_version": str(FORMAT_VERSION)}
    with replacing(path, sole_writer=True) as partial:
        partial.write_bytes(safetensors.numpy.save(arrays, metadata))


def read_tensors(path: Path) -> tuple[Arrays, dict[str, str]]:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            notes: dict[str, str] = file.metadata() or {}
            version = int(notes["format_version"])
            if version > FORMAT_VERSION:
                raise ModelError(
                    f"the checkpoint {path} has format version {version}, newer than version "
                    f"{FORMAT_VERSION} that this Crossgaze reads: upgrade Crossgaze"
                )
            names = file.keys()
            return {name: file.get_tensor(name) for name in names}, notes
    except OSError as error:
        raise ModelError(f"cannot read the checkpoint {path}: {error}") from error
    except (KeyError, TypeError, ValueError, safetensors.SafetensorError) as error:
        raise damaged(path, error) from error
