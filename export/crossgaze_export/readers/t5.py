"""The T5 family: T5, T5 1.1 and Flan-T5."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from crossgaze_export.graphs.layers import Floats, Linear, Norm
from crossgaze_export.graphs.transformer_network import Transformer
from crossgaze_export.graphs.transformer_weights import (
    CrossAttention,
    FeedForward,
    Layer,
    SelfAttention,
    Stack,
)
from crossgaze_export.languages import english_name, standard_code
from crossgaze_export.manifest import Direction, ModelCard, VocabularyFiles
from crossgaze_export.readers.exportable import Exportable, Pairs, activation, read_file, read_json
from crossgaze_export.readers.weights import load_weights
from crossgaze_models.base_errors import ModelError

# Every published T5 learned these, though some configs do not list them.
_PRETRAINED_PAIRS = [("en", "de"), ("en", "fr"), ("en", "ro")]


def read_t5(folder: Path, config: dict[str, Any], name: str, pairs: Pairs) -> Exportable:
    vocabulary, files = _vocabulary(folder)
    card = ModelCard(
        architecture="t5",
        directions=_directions(config, pairs),
        source_vocabulary=vocabulary,
        target_vocabulary=vocabulary,
        start_id=config.get("decoder_start_token_id") or config.get("pad_token_id") or 0,
        end_id=config.get("eos_token_id", 1),
        max_length=config.get("n_positions", 512),
    )
    return Exportable(card, _T5Weights(folder, config).network(), files)


def _vocabulary(folder: Path) -> tuple[VocabularyFiles, dict[str, bytes]]:
    """SentencePiece takes a fraction of the memory, but knows nothing of added words."""
    pieces, whole = folder / "spiece.model", folder / "tokenizer.json"
    if not whole.is_file():
        return VocabularyFiles(tokenizer=pieces.name), {pieces.name: read_file(pieces)}
    described = read_json(whole)
    added = described.get("added_tokens") or []
    if not pieces.is_file() or not all(each.get("special") for each in added):
        return VocabularyFiles(tokenizer=whole.name), {whole.name: read_file(whole)}
    ids = {piece: number for number, (piece, _) in enumerate(described["model"]["vocab"])}
    ids |= {each["content"]: each["id"] for each in added}
    files = {pieces.name: read_file(pieces), "vocab.json": json.dumps(ids).encode()}
    return VocabularyFiles(tokenizer=pieces.name, ids="vocab.json"), files


def _directions(config: dict[str, Any], pairs: Pairs) -> list[Direction]:
    prefixes = {}
    for task, settings in (config.get("task_specific_params") or {}).items():
        if match := re.fullmatch(r"translation_(\w+?)_to_(\w+)", task):
            source, target = standard_code(match[1]), standard_code(match[2])
            if source and target:
                prefixes[source, target] = settings.get("prefix") or ""
    return [
        Direction(
            source=source,
            target=target,
            prefix=prefixes.get(
                (source, target), f"translate {english_name(source)} to {english_name(target)}: "
            ),
        )
        for source, target in pairs or prefixes or _PRETRAINED_PAIRS
    ]


class _T5Weights:
    def __init__(self, folder: Path, config: dict[str, Any]) -> None:
        self._config = config
        self._weights = load_weights(folder)

    def network(self) -> Transformer:
        config, weights = self._config, self._weights
        names = ("shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight")
        embedding = weights[next((name for name in names if name in weights), names[0])]
        output = Linear(weights.get("lm_head.weight", embedding))
        # transformers 5 writes `scale_decoder_outputs`; before, tying implied the scale.
        if config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True)):
            output = output.scaled(embedding.shape[1] ** -0.5)
        decoder_layers = config.get("num_decoder_layers") or config["num_layers"]
        return Transformer(
            encoder=self._stack("encoder", embedding, config["num_layers"]),
            decoder=self._stack("decoder", embedding, decoder_layers),
            output=output,
            pre_norm=True,
        )

    def _stack(self, side: str, embedding: Floats, layers: int) -> Stack:
        by_bucket = self._weights[
            f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
        ]
        if by_bucket.shape[1] != self._config["num_heads"]:
            raise ModelError("num_heads in config.json does not fit the weights")
        reach = self._config.get("relative_attention_max_distance", 128)
        return Stack(
            embedding=embedding,
            layers=[self._layer(side, index) for index in range(layers)],
            heads=by_bucket.shape[1],
            relative_bias=by_bucket[_buckets(len(by_bucket), reach, side == "encoder")],
            final_norm=self._norm(f"{side}.final_layer_norm"),
        )

    def _layer(self, side: str, index: int) -> Layer:
        block = f"{side}.block.{index}.layer"
        own, cross = f"{block}.0.SelfAttention", f"{block}.1.EncDecAttention"
        self_attention = SelfAttention(
            self._norm(f"{block}.0.layer_norm"),
            self._linear(own, "q", "k", "v"),
            self._linear(own, "o"),
        )
        if side == "encoder":
            return Layer(self_attention, None, self._feed_forward(f"{block}.1"))
        cross_attention = CrossAttention(
            self._norm(f"{block}.1.layer_norm"),
            self._linear(cross, "q"),
            self._linear(cross, "k", "v"),
            self._linear(cross, "o"),
        )
        return Layer(self_attention, cross_attention, self._feed_forward(f"{block}.2"))

    def _feed_forward(self, block: str) -> FeedForward:
        kind = self._config.get("feed_forward_proj", "relu")
        gated = kind.startswith("gated-")
        dense = f"{block}.DenseReluDense"
        return FeedForward(
            norm=self._norm(f"{block}.layer_norm"),
            up=self._linear(dense, "wi_0", "wi_1") if gated else self._linear(dense, "wi"),
            down=self._linear(dense, "wo"),
            activation=activation("gelu_new" if kind == "gated-gelu" else kind.split("-")[-1]),
            gated=gated,
            overflows_float16=True,
        )

    def _linear(self, block: str, *parts: str) -> Linear:
        return Linear.stacked(*(Linear(self._weights[f"{block}.{each}.weight"]) for each in parts))

    def _norm(self, name: str) -> Norm:
        epsilon = self._config.get("layer_norm_epsilon", 1e-6)
        return Norm(self._weights[f"{name}.weight"], None, epsilon)


def _buckets(count: int, reach: int, both_ways: bool) -> Any:
    """The bucket of each offset from -reach to reach: exact when near, logarithmic when far."""
    offsets = np.arange(-reach, reach + 1)
    if both_ways:
        count //= 2
    distance = np.abs(offsets) if both_ways else np.maximum(-offsets, 0)
    exact = count // 2
    # In float32, so that distances on a bucket's edge fall as they did in training.
    ratio = np.log(np.maximum(distance, exact).astype(np.float32) / np.float32(exact))
    far = exact + (ratio / np.float32(np.log(reach / exact)) * (count - exact)).astype(np.int64)
    buckets = np.where(distance < exact, distance, np.minimum(far, count - 1))
    return buckets + count * (offsets > 0) * both_ways
