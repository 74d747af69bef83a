"""The tensors that Marian, BART, mBART, M2M100 and NLLB all name alike."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from crossgaze_base.manifest import MASKED
from crossgaze_export.graphs.layers import Floats, Linear, Norm
from crossgaze_export.graphs.transformer_network import Transformer
from crossgaze_export.graphs.transformer_weights import AttentionBlock, FeedForward, Layer, Stack
from crossgaze_export.readers.exportable import Folder, nonlinearity
from crossgaze_export.readers.weights import load_weights
from crossgaze_models.positions import sinusoids, timing_signal

_HEAD, _SHARED = "lm_head.weight", "model.shared.weight"
_ENCODERS, _DECODERS = (f"model.{side}.embed_tokens.weight" for side in ("encoder", "decoder"))
_FAIRSEQ_FIRST_POSITION = 2


@dataclass(frozen=True)
class _Family:
    positions: Literal["marian", "fairseq", "learned"]
    pre_norm: bool = False  # such a stack ends with a norm too
    embedding_norm: bool = False
    masks_padding: bool = False


_FAMILIES = {
    # Marian itself has no pad token, so it must take no share of the softmax.
    "marian": _Family("marian", masks_padding=True),
    "bart": _Family("learned", embedding_norm=True),
    "mbart": _Family("learned", pre_norm=True, embedding_norm=True),
    "m2m_100": _Family("fairseq", pre_norm=True),
}


class BartLayout:
    """A reader of the weights of any checkpoint that names its tensors as BART does."""

    def __init__(self, folder: Folder) -> None:
        self._config, self._family = folder.config, _FAMILIES[folder.config["model_type"]]
        self._weights = load_weights(folder.path)

    def network(self) -> Transformer:
        config, weights = self._config, self._weights
        if config.get("share_encoder_decoder_embeddings", True):
            source = target = weights.first(_SHARED, _ENCODERS, _DECODERS, _HEAD)
        else:
            source, target = weights.first(_ENCODERS, _SHARED), weights.first(_DECODERS, _HEAD)
        # Where it is tied, converted files may still hold a head, and a random one at that.
        projection = (
            target if config.get("tie_word_embeddings", True) else weights.get(_HEAD, target)
        )
        no_bias = np.zeros(len(projection), np.float32)
        bias = weights.get("final_logits_bias", no_bias).reshape(-1).copy()
        if self._family.masks_padding:
            bias[config["pad_token_id"]] = MASKED
        return Transformer(
            encoder=self._stack("encoder", source),
            decoder=self._stack("decoder", target),
            output=Linear(projection, bias if bias.any() else None),
            pre_norm=self._family.pre_norm,
        )

    def _stack(self, side: str, embedding: Floats) -> Stack:
        config, family, width = self._config, self._family, embedding.shape[1]
        heads, stack = config[f"{side}_attention_heads"], f"model.{side}"
        is_scaled = config.get("scale_embedding", family.positions == "fairseq")
        return Stack(
            embedding=embedding,
            embedding_scale=width**0.5 if is_scaled else 1,
            layers=[
                self._layer(side, index, (width // heads) ** -0.5)
                for index in range(config[f"{side}_layers"])
            ],
            heads=heads,
            positions=self._positions(f"{stack}.embed_positions.weight", width),
            embedding_norm=(
                self._norm(f"{stack}.layernorm_embedding") if family.embedding_norm else None
            ),
            final_norm=self._norm(f"{stack}.layer_norm") if family.pre_norm else None,
        )

    def _positions(self, name: str, width: int) -> Floats:
        """[max length, width], from the first token's."""
        length, first = self._config["max_position_embeddings"], _FAIRSEQ_FIRST_POSITION
        if self._family.positions == "learned":
            return self._weights[name][first:]
        if self._family.positions == "marian":
            return self._weights.get(name, sinusoids(length, width))
        return timing_signal(np.arange(first, first + length), width)

    def _layer(self, side: str, index: int, query_scale: float) -> Layer:
        layer = f"model.{side}.layers.{index}"

        def attention(block: str) -> AttentionBlock:
            query, key, value, output = (
                self._linear(f"{layer}.{block}.{part}_proj") for part in ("q", "k", "v", "out")
            )
            norm, key_value = self._norm(f"{layer}.{block}_layer_norm"), Linear.stacked(key, value)
            return AttentionBlock(norm, query.scaled(query_scale), key_value, output)

        self_attention = attention("self_attn")
        cross_attention = attention("encoder_attn") if side == "decoder" else None
        feed_forward = FeedForward(
            self._norm(f"{layer}.final_layer_norm"),
            self._linear(f"{layer}.fc1"),
            self._linear(f"{layer}.fc2"),
            nonlinearity(self._config["activation_function"]),
        )
        return Layer(self_attention, cross_attention, feed_forward)

    def _linear(self, name: str) -> Linear:
        return Linear(self._weights.later(f"{name}.weight"), self._weights[f"{name}.bias"])

    def _norm(self, name: str) -> Norm:
        return Norm(self._weights[f"{name}.weight"], self._weights[f"{name}.bias"], 1e-5)
