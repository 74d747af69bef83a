"""Marian models in transformers' layout, which is how OPUS-MT is published."""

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
from crossgaze_export.manifest import MASKED, ModelCard, VocabularyFiles
from crossgaze_export.readers.exportable import Exportable, Pairs, activation, read_file, read_json
from crossgaze_export.readers.marian_languages import marian_directions
from crossgaze_export.readers.weights import load_weights
from crossgaze_models.positions import sinusoids


def read_marian(folder: Path, config: dict[str, Any], name: str, pairs: Pairs) -> Exportable:
    settings_file = folder / "tokenizer_config.json"
    settings = read_json(settings_file) if settings_file.is_file() else {}
    target_ids = "target_vocab.json" if settings.get("separate_vocabs") else "vocab.json"
    names = ("source.spm", "target.spm", "vocab.json", target_ids)
    files = {each: read_file(folder / each) for each in names}
    start_id = config.get("decoder_start_token_id")
    card = ModelCard(
        architecture="marian",
        directions=marian_directions(folder, settings, name, pairs),
        source_vocabulary=VocabularyFiles(tokenizer="source.spm", ids="vocab.json"),
        target_vocabulary=VocabularyFiles(tokenizer="target.spm", ids=target_ids),
        start_id=config["pad_token_id"] if start_id is None else start_id,
        end_id=config["eos_token_id"],
        max_length=config["max_position_embeddings"],
    )
    return Exportable(card, _MarianWeights(folder, config).network(), files)


class _MarianWeights:
    def __init__(self, folder: Path, config: dict[str, Any]) -> None:
        self._config = config
        self._weights = load_weights(folder)

    def network(self) -> Transformer:
        source = self._first("model.encoder.embed_tokens.weight", "model.shared.weight")
        target = source
        if not self._config.get("share_encoder_decoder_embeddings", True):
            target = self._first("model.decoder.embed_tokens.weight", "lm_head.weight")
        projection = self._weights.get("lm_head.weight", target)
        no_bias = np.zeros(len(projection), np.float32)
        bias = self._weights.get("final_logits_bias", no_bias).reshape(-1).copy()
        # Marian itself has no pad token, so it must take no share of the softmax.
        bias[self._config["pad_token_id"]] = MASKED
        return Transformer(
            encoder=self._stack("encoder", source),
            decoder=self._stack("decoder", target),
            output=Linear(projection, bias),
            pre_norm=False,
        )

    def _first(self, *names: str) -> Floats:
        """Tied tensors are saved under any one of their names."""
        present = [name for name in (*names, "lm_head.weight") if name in self._weights]
        return self._weights[(present or names)[0]]

    def _stack(self, side: str, embedding: Floats) -> Stack:
        config, width = self._config, embedding.shape[1]
        heads = config[f"{side}_attention_heads"]
        scale = np.float32(width**0.5 if config.get("scale_embedding") else 1)
        return Stack(
            embedding=embedding * scale,
            layers=[
                self._layer(side, index, (width // heads) ** -0.5)
                for index in range(config[f"{side}_layers"])
            ],
            heads=heads,
            positions=self._weights.get(
                f"model.{side}.embed_positions.weight",
                sinusoids(config["max_position_embeddings"], width),
            ),
        )

    def _layer(self, side: str, index: int, query_scale: float) -> Layer:
        layer = f"model.{side}.layers.{index}"

        def projections(block: str) -> tuple[Linear, Linear, Linear]:
            query, key, value, output = (
                self._linear(f"{layer}.{block}.{part}_proj") for part in ("q", "k", "v", "out")
            )
            return query.scaled(query_scale), Linear.stacked(key, value), output

        query, key_value, output = projections("self_attn")
        self_attention = SelfAttention(
            self._norm(f"{layer}.self_attn_layer_norm"), Linear.stacked(query, key_value), output
        )
        cross_attention = None
        if side == "decoder":
            cross_norm = self._norm(f"{layer}.encoder_attn_layer_norm")
            cross_attention = CrossAttention(cross_norm, *projections("encoder_attn"))
        feed_forward = FeedForward(
            self._norm(f"{layer}.final_layer_norm"),
            self._linear(f"{layer}.fc1"),
            self._linear(f"{layer}.fc2"),
            activation(self._config["activation_function"]),
        )
        return Layer(self_attention, cross_attention, feed_forward)

    def _linear(self, name: str) -> Linear:
        return Linear(self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])

    def _norm(self, name: str) -> Norm:
        return Norm(self._weights[f"{name}.weight"], self._weights[f"{name}.bias"], 1e-5)
