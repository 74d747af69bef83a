"""Checkpoints that `crossgaze train` wrote."""

from pathlib import Path

import numpy as np

from crossgaze_base.manifest import Direction, ModelCard, SearchDefaults, VocabularyFiles
from crossgaze_export.graphs.activations import Nonlinearity
from crossgaze_export.graphs.contract import Network
from crossgaze_export.graphs.layers import Floats, Linear, Norm
from crossgaze_export.graphs.recurrent_layers import Parameters
from crossgaze_export.graphs.recurrent_models import Bahdanau, Gnmt, Luong, Seq2Seq
from crossgaze_export.graphs.recurrent_network import VocabularyLayers
from crossgaze_export.graphs.transformer_network import Transformer
from crossgaze_export.graphs.transformer_weights import AttentionBlock, FeedForward, Layer, Stack
from crossgaze_export.readers.exportable import Exportable, Pairs
from crossgaze_models.checkpoint import TrainedModel
from crossgaze_models.config import END_ID, START_ID, ModelConfig, TransformerConfig
from crossgaze_models.positions import sinusoids

_GNMT_SEARCH = SearchDefaults(length_norm="gnmt", length_penalty=0.2, coverage_penalty=0.2)


def read_trained(path: Path, pairs: Pairs) -> Exportable:
    trained = TrainedModel.load(path)
    about, config = trained.about, trained.about.recipe.model
    card = ModelCard(
        architecture=config.architecture,
        directions=[
            Direction(source=source, target=target)
            for source, target in pairs or [(about.source, about.target)]
        ],
        source_vocabulary=VocabularyFiles(tokenizer="source.spm"),
        target_vocabulary=VocabularyFiles(tokenizer="target.spm"),
        start_id=START_ID,
        end_id=END_ID,
        max_length=config.max_length,
        search=_GNMT_SEARCH if config.architecture == "gnmt" else SearchDefaults(),
        credit=about.credit,
    )
    weights = Parameters({name: each.astype(np.float32) for name, each in trained.weights.items()})
    network = _network(config, weights, about.recipe.tokenizer.joint)
    files = dict(zip(("source.spm", "target.spm"), trained.tokenizers, strict=True))
    return Exportable(card, network, files)


def _network(config: ModelConfig, weights: Parameters, joint: bool) -> Network:
    target = weights["target_embedding.weight"]
    source = target if joint else weights["source_embedding.weight"]
    scale = np.float32(target.shape[1] ** 0.5)
    ends = VocabularyLayers(source * scale, target * scale, Linear(target, weights["output_bias"]))
    match config.architecture:
        case "seq2seq":
            return Seq2Seq(config, weights, ends)
        case "bahdanau":
            return Bahdanau(config, weights, ends)
        case "luong":
            return Luong(config, weights, ends)
        case "gnmt":
            return Gnmt(config, weights, ends)
        case "transformer":
            encoder = _stack(config, weights, "encoder", ends.source_embedding)
            decoder = _stack(config, weights, "decoder", ends.target_embedding)
            return Transformer(encoder, decoder, ends.output, pre_norm=config.norm == "pre")


def _stack(config: TransformerConfig, weights: Parameters, side: str, embedding: Floats) -> Stack:
    depth = config.encoder_layers if side == "encoder" else config.decoder_layers
    query_scale = (config.width // config.heads) ** -0.5
    return Stack(
        embedding=embedding,
        layers=[_layer(weights.below(f"{side}.{index}"), query_scale) for index in range(depth)],
        heads=config.heads,
        positions=sinusoids(config.max_length, config.width),
        final_norm=_norm(weights, f"{side}_norm") if config.norm == "pre" else None,
    )


def _layer(weights: Parameters, query_scale: float) -> Layer:
    def block(role: str) -> AttentionBlock:
        query, key, value, output = (
            weights.linear(f"{role}_attention.{part}")
            for part in ("query", "key", "value", "output")
        )
        norm = _norm(weights, f"{role}_residual.norm")
        return AttentionBlock(norm, query.scaled(query_scale), Linear.stacked(key, value), output)

    return Layer(
        block("self"),
        block("cross") if "cross_residual.norm.weight" in weights else None,
        FeedForward(
            _norm(weights, "feed_forward_residual.norm"),
            weights.linear("up"),
            weights.linear("down"),
            Nonlinearity("relu"),
        ),
    )


def _norm(weights: Parameters, name: str) -> Norm:
    return Norm(weights[f"{name}.weight"], weights[f"{name}.bias"], 1e-5)
