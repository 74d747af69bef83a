"""Prepares an output layer for the top-k screen, the kernel that avoids computing most logits.

The layer is rotated to its principal axes and stored in four bits, and similar tokens are grouped
into blocks. docs/kernels.md says how the kernel uses that.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crossgaze_export.graphs.builder import Constant, WeightFile
from crossgaze_export.graphs.int8 import Packed, quantize
from crossgaze_export.graphs.layers import Floats

Ids = NDArray[np.int64]
# Gives some tokens' weights, [tokens, width]. The layer can take a gigabyte, so never all at once.
Weights = Callable[[Ids], Floats]

_BLOCK, _AXES_STEP, _NIBBLE_ZERO = 64, 64, 8
_TOKENS_AT_A_TIME = 4096
_SORTING_AXES = 64
_WEAKEST = 1e-3  # of the strongest axis; what is weaker is rounding error
_UNSEEN_VARIANCE = 0.1  # of the mean one, added to every direction, since a sample lacks some


class Whitening(NamedTuple):
    """The map from features x to (x - mean) @ matrix, whose components are uncorrelated."""

    mean: Floats
    matrix: Floats
    inverse: Floats

    @staticmethod
    def of(features: Floats) -> "Whitening":
        variances, axes = np.linalg.eigh(np.cov(features, rowvar=False))
        sizes = np.sqrt(variances.clip(0) + (_UNSEEN_VARIANCE * variances.mean() or 1))
        parts = features.mean(axis=0), axes / sizes, (axes * sizes).T
        return Whitening(*(each.astype(np.float32) for each in parts))


class ScreenLayer(NamedTuple):
    """An output layer in the form that the top-k screen reads."""

    rotation: Packed  # from features to their parts along the layer's axes, the strongest first
    rotation_bias: Floats | None
    strengths: Floats  # [axes]: how far the tokens spread along each
    nibbles: Constant  # [blocks, axes / 8, 64, 4]
    stats: Constant  # [blocks, 4, 64]: scale, bias, and the length left after a quarter and a half
    tokens: Constant  # [blocks, 64]: ids, and -1 after the last
    reach: Floats  # the greatest length of a token's vector of nibbles


def screen_layer(
    weights: Weights,
    bias: Floats,
    feature_size: float,
    file: WeightFile,
    whitening: Whitening | None = None,
) -> ScreenLayer:
    """`feature_size` is a guess at a feature's, by which weights are compared with the bias.

    With `whitening`, the weights and the bias are those for whitened features.
    """
    every = np.arange(len(bias))
    axes, strengths = _principal_axes(weights, every)
    places = [weights(ids) @ axes[:, :_SORTING_AXES] * feature_size for ids in in_parts(every)]
    blocks = _similar_tokens(np.column_stack([np.concatenate(places), bias.clip(-1e4, 1e4)]))
    # Vocabularies list common tokens first, and meeting those early raises a row's threshold.
    blocks.sort(key=lambda ids: float(np.log1p(ids).mean()))
    tokens = np.concatenate([np.append(ids, [-1] * (_BLOCK - len(ids))) for ids in blocks])
    nibbles, stats, reach = [], [], 1.0
    for ids in in_parts(tokens.astype(np.int64)):
        rotated = np.asarray(weights(ids) @ axes * (ids >= 0)[:, None], np.float32)
        levels, scale = _in_four_bits(rotated / strengths)
        rests = [np.linalg.norm(rotated[:, len(strengths) // part :], axis=1) for part in (4, 2)]
        own = np.stack([scale, np.where(ids >= 0, bias[ids], -np.inf), *rests], dtype=np.float32)
        stats.append(own.reshape(len(own), -1, _BLOCK).swapaxes(0, 1))
        nibbles.append(_in_blocks(levels))
        reach = max(reach, float(np.linalg.norm(levels, axis=1).max()))
    rotation = whitening.matrix @ axes if whitening else axes
    return ScreenLayer(
        Packed.of(quantize(rotation.T), file, rectify=False),
        -whitening.mean @ rotation if whitening else None,
        strengths,
        file.put(np.concatenate(nibbles)),
        file.put(np.concatenate(stats)),
        file.put(tokens.astype(np.int32).reshape(-1, _BLOCK)),
        np.array(reach, np.float32),
    )


def in_parts(ids: Ids) -> Iterator[Ids]:
    return (ids[at : at + _TOKENS_AT_A_TIME] for at in range(0, len(ids), _TOKENS_AT_A_TIME))


def _principal_axes(weights: Weights, every: Ids) -> tuple[Floats, Floats]:
    """Return the axes [width, axes] and their strengths, padded to a multiple of 64 axes."""
    squares = sum((part.T @ part).astype(np.float64) for part in map(weights, in_parts(every)))
    variances, axes = np.linalg.eigh(np.nan_to_num(squares / len(every)))
    padding = 0, -len(axes) % _AXES_STEP
    strengths = np.sqrt(np.pad(variances[::-1], padding).clip(0))
    strengths = strengths.clip(_WEAKEST * (strengths[0] or 1))
    return np.pad(axes[:, ::-1], [(0, 0), padding]).astype(np.float32), strengths.astype(np.float32)


def _similar_tokens(places: Floats) -> list[Ids]:
    """Group tokens that lie close together, by repeated 2-means. All blocks but one are full."""
    blocks, pending = [], [np.arange(len(places))]
    while pending:
        if len(ids := pending.pop()) <= _BLOCK:
            blocks.append(ids)
            continue
        centred = places[ids] - places[ids].mean(axis=0)
        along = centred @ centred[np.square(centred).sum(axis=1).argmax()]
        for refinement in range(8):  # toward the main axis, and then toward the two means
            direction = (along if refinement < 4 else np.sign(along)) @ centred
            along = centred @ (direction / (np.abs(direction).max() or 1))
        full = (len(ids) - 1) // _BLOCK
        cut = np.clip(
            round(np.count_nonzero(along < 0) / _BLOCK), 1 + full // 16, full - full // 16
        )
        pending += np.split(ids[along.argsort(kind="stable")], [cut * _BLOCK])
    return blocks


def _in_four_bits(weight: Floats) -> tuple[Floats, Floats]:
    """Levels from -8 to 7, and a scale per token."""
    scale = np.maximum(weight.max(axis=1) / 7.25, weight.min(axis=1) / -8.25)
    return np.rint(weight / np.where(scale > 0, scale, 1)[:, None]).clip(-8, 7), scale


def _in_blocks(levels: Floats) -> NDArray[np.int8]:
    """Pack two levels into a byte. Of every eight axes, the first four take the low halves."""
    blocks = len(levels) // _BLOCK
    halves = (levels + _NIBBLE_ZERO).astype(np.uint8).reshape(blocks, _BLOCK, -1, 2, 4)
    return (halves[..., 0, :] | halves[..., 1, :] << 4).swapaxes(1, 2).view(np.int8)
