"""The T5 family: T5, T5 1.1, Flan-T5 and MADLAD-400."""

import re
from typing import Any

import numpy as np

from crossgaze_base.errors import ModelError
from crossgaze_base.languages import by_use, english_name, standard_code
from crossgaze_base.manifest import Direction, LanguageTokens, ModelCard
from crossgaze_export.graphs.layers import Floats, Linear, Norm
from crossgaze_export.graphs.transformer_network import Transformer
from crossgaze_export.graphs.transformer_weights import AttentionBlock, FeedForward, Layer, Stack
from crossgaze_export.readers.exportable import Exportable, Folder, nonlinearity
from crossgaze_export.readers.generation import search_defaults, summarizing
from crossgaze_export.readers.language_sets import (
    LanguageFields,
    language_fields,
    tokens_by_language,
)
from crossgaze_export.readers.tokenizer_files import TokenizerFiles
from crossgaze_export.readers.weights import load_weights

# What the first T5 and Flan-T5 learned, though some of their configs do not list it.
_USUAL_TASKS: dict[str, dict[str, Any]] = {
    "summarization": {
        "prefix": "summarize: ",
        "min_length": 30,
        "max_length": 200,
        "length_penalty": 2.0,
        "no_repeat_ngram_size": 3,
    },
    **{
        f"translation_en_to_{code}": {"prefix": f"translate English to {name}: "}
        for code, name in {"de": "German", "fr": "French", "ro": "Romanian"}.items()
    },
}
_TAG = re.compile(r"<2(\w+)>")


def read_t5(folder: Folder) -> Exportable:
    config, tokenizer = folder.config, TokenizerFiles.of(folder, "spiece.model")
    network, length = _T5Weights(folder).network(), config.get("n_positions", 512)
    tags = {match[1]: piece for piece in tokenizer.ids if (match := _TAG.fullmatch(piece))}
    tasks = {} if tags else config.get("task_specific_params") or _implied_tasks(folder)
    summaries = None
    if (task := tasks.get("summarization")) is not None:
        direction = Direction(source="en", target="en", prefix=task.get("prefix") or "")
        summaries = summarizing(folder.generation | task, direction, length)
    languages = _tagged_languages(folder, tags) if tags else _task_languages(folder, tasks)
    if not (languages["directions"] or languages["sources"] or summaries):
        raise folder.no_languages("it lists no tasks, and T5 1.1 was only pretrained")
    translation = next((each for name, each in tasks.items() if "translation" in name), {})
    start_id = config.get("decoder_start_token_id")
    card = ModelCard(
        architecture="t5",
        **languages,
        summarizing=summaries,
        source_vocabulary=tokenizer.entry(tags.values()),
        target_vocabulary=tokenizer.entry(tags.values()),
        start_id=(config.get("pad_token_id") or 0) if start_id is None else start_id,
        end_id=config.get("eos_token_id", 1),
        max_length=length,
        search=search_defaults(folder.generation | translation),
        licence=folder.licence,
    )
    return Exportable(card, network, tokenizer.files())


def _implied_tasks(folder: Folder) -> dict[str, dict[str, Any]]:
    is_gated = folder.config.get("feed_forward_proj", "relu").startswith("gated")
    names = f"{folder.name} {folder.config.get('_name_or_path')} {folder.about.get('base_model')}"
    return {} if is_gated and "flan" not in names.lower() else _USUAL_TASKS


def _tagged_languages(folder: Folder, tags: dict[str, str]) -> LanguageFields:
    """MADLAD reads any of its languages. Its tag is text, and gets a word start of its own."""
    by_language = tokens_by_language(tags.items(), standard_code)
    targets = {code: LanguageTokens(prefix=f"{by_language[code]} ") for code in by_use(by_language)}
    return language_fields(folder, dict.fromkeys(targets, LanguageTokens()), targets, ({}, targets))


def _task_languages(folder: Folder, tasks: dict[str, dict[str, Any]]) -> LanguageFields:
    prefixes: dict[tuple[str, str], str] = {}
    for task, settings in tasks.items():
        if match := re.fullmatch(r"translation_(\w+?)_to_(\w+)", task):
            source, target = standard_code(match[1]), standard_code(match[2])
            if source and target:
                prefixes[source, target] = settings.get("prefix") or ""
    directions = []
    for source, target in folder.pairs or prefixes:
        if (prefix := prefixes.get((source, target))) is None:
            prefix = f"translate {english_name(source)} to {english_name(target)}: "
        directions.append(Direction(source=source, target=target, prefix=prefix))
    return {"directions": directions, "sources": {}, "targets": {}}


class _T5Weights:
    def __init__(self, folder: Folder) -> None:
        self._config = folder.config
        self._weights = load_weights(folder.path)

    def network(self) -> Transformer:
        config, weights = self._config, self._weights
        names = ("shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight")
        embedding = weights.first(*names)
        head = weights.get("lm_head.weight", embedding)
        # transformers 5 writes `scale_decoder_outputs`; before, tying implied the scale.
        if config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True)):
            head = head * np.float32(embedding.shape[1] ** -0.5)
        decoder_layers = config.get("num_decoder_layers") or config["num_layers"]
        return Transformer(
            encoder=self._stack("encoder", embedding, config["num_layers"]),
            decoder=self._stack("decoder", embedding, decoder_layers),
            output=Linear(head),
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
        own = self._attention(f"{block}.0", "SelfAttention")
        if side == "encoder":
            return Layer(own, None, self._feed_forward(f"{block}.1"))
        cross = self._attention(f"{block}.1", "EncDecAttention")
        return Layer(own, cross, self._feed_forward(f"{block}.2"))

    def _attention(self, block: str, kind: str) -> AttentionBlock:
        return AttentionBlock(
            norm=self._norm(f"{block}.layer_norm"),
            query=self._linear(f"{block}.{kind}", "q"),
            key_value=self._linear(f"{block}.{kind}", "k", "v"),
            output=self._linear(f"{block}.{kind}", "o"),
        )

    def _feed_forward(self, block: str) -> FeedForward:
        kind = self._config.get("feed_forward_proj", "relu")
        gated = kind.startswith("gated-")
        activation = "gelu_new" if kind == "gated-gelu" else kind.split("-")[-1]
        dense = f"{block}.DenseReluDense"
        return FeedForward(
            norm=self._norm(f"{block}.layer_norm"),
            up=self._linear(dense, "wi_0", "wi_1") if gated else self._linear(dense, "wi"),
            down=self._linear(dense, "wo"),
            nonlinearity=nonlinearity(activation, gated),
            overflows_float16=True,
        )

    def _linear(self, block: str, *parts: str) -> Linear:
        weights = (self._weights.later(f"{block}.{each}.weight") for each in parts)
        return Linear.stacked(*map(Linear, weights))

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
