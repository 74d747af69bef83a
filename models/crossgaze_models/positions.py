"""Position encodings, for the PyTorch models and for export alike."""

import numpy as np
from numpy.typing import NDArray


def sinusoids(length: int, width: int) -> NDArray[np.float32]:
    """Sinusoidal position encodings [length, width]: all the sines, then all the cosines."""
    angles = np.arange(length)[:, None] / 10000 ** (np.arange(0, width, 2) / width)
    table = np.concatenate([np.sin(angles), np.cos(angles[:, : width // 2])], axis=1)
    return table.astype(np.float32)


def timing_signal(positions: NDArray[np.int64], width: int) -> NDArray[np.float32]:
    """Tensor2Tensor's variant, whose slowest wave is exactly 10,000 times as slow as the first."""
    rates = np.float32(10000) ** -np.linspace(0, 1, width // 2)
    angles = positions[:, None] * rates
    waves = np.concatenate([np.sin(angles), np.cos(angles)], axis=1)
    return np.pad(waves, ((0, 0), (0, width % 2))).astype(np.float32)
