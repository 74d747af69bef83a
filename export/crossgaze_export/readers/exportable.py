"""What every reader gives, and the reading that they share."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crossgaze_export.graphs.contract import Network
from crossgaze_export.graphs.transformer_weights import Activation
from crossgaze_export.manifest import ModelCard
from crossgaze_models.base_errors import ModelError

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


def activation(name: str) -> Activation:
    if name not in _ACTIVATIONS:
        raise ModelError(f"unknown activation {name!r}; known: {', '.join(_ACTIVATIONS)}")
    return _ACTIVATIONS[name]
