"""The input and the result of every checkpoint reader, and the file reading that they share."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from crossgaze_base.errors import ModelError
from crossgaze_base.manifest import Head, ModelCard
from crossgaze_export.graphs.activations import Activation, Nonlinearity
from crossgaze_export.graphs.contract import Network

Pairs = list[tuple[str, str]]

_ACTIVATIONS: dict[str, Activation] = {
    "relu": "relu",
    "swish": "swish",
    "silu": "swish",
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
}


@dataclass(frozen=True)
class Exportable:
    """A checkpoint of any family, in the terms that the graph builders take."""

    card: ModelCard
    network: Network
    files: Mapping[str, bytes]  # the tokenizer's, by their names in the bundle
    # The heads that were trained to align. If there are none, calibration finds some.
    alignment_heads: Sequence[Head] = ()


@dataclass(frozen=True)
class Folder:
    """A checkpoint in transformers' layout, and what its user says of it."""

    path: Path
    name: str
    config: dict[str, Any]
    pairs: Pairs  # if any, they replace the checkpoint's own
    known_pairs: Pairs  # pairs from the catalogue, which add to the checkpoint's own

    def settings(self, file: str) -> dict[str, Any]:
        """Read one of the checkpoint's JSON files, or give nothing if it is absent."""
        return read_json(self.path / file) if (self.path / file).is_file() else {}

    @cached_property
    def generation(self) -> dict[str, Any]:
        """The search settings and special ids, wherever the checkpoint keeps them."""
        given = (self.config, self.settings("generation_config.json"))
        return {name: value for each in given for name, value in each.items() if value is not None}

    @cached_property
    def readme(self) -> str:
        card = self.path / "README.md"
        return card.read_text(encoding="utf-8", errors="replace") if card.is_file() else ""

    @cached_property
    def about(self) -> dict[str, Any]:
        """The model card's front matter. A card that cannot be read says nothing."""
        from huggingface_hub import metadata_load

        try:
            return metadata_load(self.path / "README.md") or {}
        except Exception:  # the errors of files and of YAML share no base class
            return {}

    @property
    def licence(self) -> str:
        named = self.about.get("license") or ""
        return " and ".join(map(str, named)) if isinstance(named, list) else str(named)

    def no_languages(self, cause: str = "") -> ModelError:
        return ModelError(
            f"cannot tell which languages {self.name} translates{cause and f' ({cause})'}: "
            "name them, as in crossgaze export MODEL --pairs en-de"
        )


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError as error:
        raise ModelError(f"{path.name} is missing from {path.parent}") from error
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from error


def read_json(path: Path) -> dict[str, Any]:
    try:
        fields = json.loads(read_file(path))
    except ValueError as error:
        raise ModelError(f"{path} is not JSON: {error}") from error
    if not isinstance(fields, dict):
        raise ModelError(f"{path} does not hold a JSON object")
    return fields


def nonlinearity(name: str, gated: bool = False) -> Nonlinearity:
    if name not in _ACTIVATIONS:
        raise ModelError(f"unknown activation {name!r}; known: {', '.join(_ACTIVATIONS)}")
    return Nonlinearity(_ACTIVATIONS[name], gated)
