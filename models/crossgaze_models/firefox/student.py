"""Check a Firefox model file, and describe the network in it, without PyTorch.

Mozilla calls its models students, since they are distilled from larger ones. Each is a Transformer
whose decoder has a Simpler Simple Recurrent Unit (SSRU; Kim et al. 2019) for self-attention.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from crossgaze_base.errors import ModelError
from crossgaze_models.firefox.weights import Floats, MarianWeights
from crossgaze_models.positions import timing_signal

NORM_EPSILON = 1e-6
OUTPUT_BIAS = "decoder_ff_logit_out_b"
# Firefox cuts a source at 128 pieces, and lets its translation have twice as many.
MAX_LENGTH = 256

# Marian's settings that affect the network, each with the value we support and Marian's default.
_SETTINGS: dict[str, tuple[Any, Any]] = {
    "type": ("transformer", "amun"),
    "transformer-decoder-autoreg": ("rnn", "self-attention"),
    "dec-cell": ("ssru", "gru"),
    "transformer-ffn-activation": ("relu", "swish"),
    "transformer-ffn-depth": (2, 2),
    "transformer-preprocess": ("", ""),
    "transformer-postprocess": ("dan", "dan"),
    "transformer-postprocess-emb": ("d", "d"),
    "transformer-postprocess-top": ("", ""),
    "transformer-tied-layers": ([], []),
    "transformer-train-position-embeddings": (False, False),
    "transformer-disable-position-embeddings": (False, False),
    "transformer-rnn-projection": (False, False),
    "transformer-pool": (False, False),
    "layer-normalization": (False, False),
    "right-left": (False, False),
}


@dataclass(frozen=True)
class Student:
    """A Firefox model's weights and dimensions. `read` checks that they are complete and agree."""

    weights: MarianWeights
    width: int
    heads: int
    encoder_layers: int
    decoder_layers: int
    alignment_layer: int  # from 0; its first head was trained to align words
    source_embedding: str  # the name of a tensor, as is `target_embedding`
    target_embedding: str  # this tensor is the output layer too

    @staticmethod
    def read(path: Path) -> "Student":
        weights = MarianWeights.read(path)
        try:
            student = Student.of(weights)
            fault = next(student._faults(), None)
        except (KeyError, TypeError, ValueError) as error:
            raise ModelError(f"{path} has a missing or invalid setting: {error}") from error
        if fault:
            raise ModelError(f"{path} is no model of Firefox's kind: {fault}")
        return student

    @staticmethod
    def of(weights: MarianWeights) -> "Student":
        settings = weights.settings
        decoder_layers = int(settings["dec-depth"])
        aligning = settings.get("transformer-guided-alignment-layer", "last")
        is_shared = settings.get("tied-embeddings-all") or settings.get("tied-embeddings-src")
        return Student(
            weights,
            width=int(settings["dim-emb"]),
            heads=int(settings.get("transformer-heads", 8)),
            encoder_layers=int(settings["enc-depth"]),
            decoder_layers=decoder_layers,
            alignment_layer=(decoder_layers if aligning == "last" else int(aligning)) - 1,
            source_embedding="Wemb" if is_shared else "encoder_Wemb",
            target_embedding="Wemb" if is_shared else "decoder_Wemb",
        )

    @property
    def positions(self) -> Floats:
        """The position encodings, [MAX_LENGTH, width]."""
        return timing_signal(np.arange(MAX_LENGTH), self.width)

    def _faults(self) -> Iterator[str]:
        settings, tensors = self.weights.settings, self.weights.tensors
        for name, (ours, default) in _SETTINGS.items():
            if (given := settings.get(name, default)) != ours:
                yield f"its {name} is {given!r}, not {ours!r}"
        if not (settings.get("tied-embeddings") or settings.get("tied-embeddings-all")):
            yield "its output layer is not tied to its embeddings"
        if min(self.heads, self.encoder_layers) < 1 or self.width % self.heads:
            yield f"it has {self.encoder_layers} encoder layers and {self.heads} heads"
        if not 0 <= self.alignment_layer < self.decoder_layers:
            yield f"it has no decoder layer {self.alignment_layer + 1} to align with"
        for name, shape in self._shapes():
            if name not in tensors:
                yield f"it lacks the tensor {name}"
            elif tensors[name].shape != shape:
                yield f"its {name} has the shape {tensors[name].shape}, not {shape}"
            elif not np.isfinite(tensors[name]).all():
                yield f"its {name} is not all numbers"

    def _shapes(self) -> Iterator[tuple[str, tuple[int, int]]]:
        tensors, width = self.weights.tensors, self.width

        def rows(name: str) -> int:
            return len(tensors.get(name, ()))

        for name in (self.source_embedding, self.target_embedding):
            yield name, (rows(name), width)
        yield OUTPUT_BIAS, (1, rows(self.target_embedding))
        for side, count in (("encoder", self.encoder_layers), ("decoder", self.decoder_layers)):
            for layer in (f"{side}_l{number}" for number in range(1, count + 1)):
                attention = f"{layer}_self" if side == "encoder" else f"{layer}_context"
                matrices = [f"{attention}_W{part}" for part in "qkvo"]
                vectors = [f"{attention}_b{part}" for part in "qkvo"] + [f"{layer}_ffn_b2"]
                norms = [f"{attention}_Wo", f"{layer}_ffn_ffn"]
                if side == "decoder":
                    matrices += [f"{layer}_rnn_W", f"{layer}_rnn_Wf"]
                    vectors.append(f"{layer}_rnn_bf")
                    norms.append(f"{layer}_rnn_ffn")
                vectors += [f"{norm}_ln_{part}" for norm in norms for part in ("scale", "bias")]
                yield from ((name, (width, width)) for name in matrices)
                yield from ((name, (1, width)) for name in vectors)
                inner = rows(f"{layer}_ffn_W2")
                yield f"{layer}_ffn_W2", (inner, width)
                yield f"{layer}_ffn_W1", (width, inner)
                yield f"{layer}_ffn_b1", (1, inner)
