"""The limits on a model's batches. On a GPU, they depend on how much memory is free."""

import math
from typing import NamedTuple

import numpy as np

from crossgaze.engine.decoders.buckets import Bucket, state_shapes
from crossgaze.engine.runtime.sessions import Sessions


class BatchSize(NamedTuple):
    hypotheses: int
    search_tokens: int  # sentences × the longest
    score_tokens: int


_ON_A_CPU = BatchSize(40, 448, 256)
# More rows spread the cost of reading the weights. More tokens would take t5-small past 600 MB.
_WITH_HALF_STATE = BatchSize(64, 768, 256)
# An SSRU decoder has no self-attention cache, so a token needs a tenth of t5-small's state.
_WITH_AN_SSRU = BatchSize(48, 2400, 256)
_LARGEST, _SMALLEST = BatchSize(1024, 16384, 4096), BatchSize(4, 64, 16)
# One batch leaves the rest to other models and batches, the encoder, and fragmentation.
_SHARE_OF_FREE_MEMORY = 1 / 3
_BYTES_A_LOGIT = 10  # in float16, in float32, and as a log probability


def batch_size(sessions: Sessions) -> BatchSize:
    if sessions.cuda is None:
        manifest = sessions.bundle.manifest
        if not (sessions.device.kernels and manifest.has_half_state):
            return _ON_A_CPU
        return _WITH_AN_SSRU if manifest.has_ssru_kernel else _WITH_HALF_STATE
    free, size = sessions.cuda.free_memory(), _LARGEST
    while free is not None and size > _SMALLEST:
        if _bytes_needed(sessions, size) <= _SHARE_OF_FREE_MEMORY * free:
            break
        size = BatchSize(*(each // 2 for each in size))
    return size


def _bytes_needed(sessions: Sessions, size: BatchSize) -> int:
    dimensions, length = sessions.bundle.manifest.dimensions, 64
    shapes = state_shapes(dimensions, Bucket(size.search_tokens // length, 4, length))
    state = sum(map(math.prod, shapes.values())) * np.dtype(sessions.float).itemsize
    return state + size.hypotheses * dimensions.vocabulary * _BYTES_A_LOGIT
