"""The run of neighbouring words that fits best."""

from collections.abc import Iterable


def best_run(gains: Iterable[float], floor: float) -> range:
    """The indices with the largest sum; none if no sum is above `floor`."""
    best, run, total, start = floor, range(0), 0.0, 0
    for index, gain in enumerate(gains):
        if total <= 0:
            total, start = 0.0, index
        total += gain
        if total > best:
            best, run = total, range(start, index + 1)
    return run
