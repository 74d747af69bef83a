"""Assign the slots of the decoder's key-value cache to hypotheses.

A sentence's hypotheses share most of their tokens, so they share one pool of slots. Reordering a
beam then moves only a small table of ages, never the cache itself.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from crossgaze.engine.interface import Ints
from crossgaze.engine.kernels.beams import bind


class LiveRows:
    """Maps the live hypotheses to rows of a step. In each lane, the live beams come first."""

    def __init__(self, live: NDArray[np.bool_]) -> None:
        self.live = live  # [B, K]
        self.lanes, self.beams = map(np.ascontiguousarray, np.nonzero(live))  # [R]
        self.cells = self.lanes * live.shape[1] + self.beams  # [R], into the flattened grid
        self.is_full = len(self.cells) == live.size
        self.grid = self.on_grid(np.arange(len(self.cells)), 0)  # [B, K]: each hypothesis' row
        self.every_lane = np.arange(len(live))  # [B]
        self.lane_column = self.every_lane[:, None]
        self.first_cells = self.lane_column * live.shape[1]

    def on_grid(self, values: NDArray[Any], filler: float) -> NDArray[Any]:
        """Scatter [R, ...] into [B, K, ...], with `filler` for the dead hypotheses."""
        shape = (*self.live.shape, *values.shape[1:])
        if self.is_full:
            return values.reshape(shape)
        grid = np.full(shape, filler, values.dtype)
        grid[self.lanes, self.beams] = values
        return grid


class Slots:
    """The table of which cache slots hold each hypothesis' tokens, and in which order."""

    def __init__(self, beam_size: int, dtype: DTypeLike = np.int64, oldest: int = 0) -> None:
        """If `oldest` is not 0, a token older than that many steps frees its slot."""
        self._beam_size, self._oldest = beam_size, oldest
        # [B, K, slots]: 1 for a hypothesis' newest token, 2 for the one before; 0 if not its own
        self.ages: NDArray[Any] = np.zeros((0, beam_size, 0), dtype)

    @property
    def needed(self) -> int:
        """The number of slots that leaves a free one at the end for each hypothesis."""
        return int(np.flatnonzero(self.ages.any(axis=(0, 1))).max(initial=-1)) + 1 + self._beam_size

    @property
    def is_cramped(self) -> bool:
        return bool(np.count_nonzero(self.ages[:, :, -self._beam_size :]))

    def resize(self, lanes: int, length: int) -> None:
        if self.ages.shape == (lanes, self._beam_size, length):
            return
        kept = self.ages[:, :, :length]
        self.ages = np.zeros((lanes, self._beam_size, length), kept.dtype)
        self.ages[: len(kept), :, : kept.shape[2]] = kept

    def clear(self, lanes: Ints) -> None:
        self.ages[lanes] = 0

    def keep(self, lanes: Ints) -> None:
        self.ages = self.ages[lanes]

    def take(self, rows: LiveRows, parents: Ints) -> Ints:
        """[R]: give each hypothesis the lowest slot that no live one in its sentence needs."""
        ages = self.ages
        inherited = ages.reshape(parents.size, -1).take(parents + rows.first_cells, axis=0)
        np.add(inherited, np.minimum(inherited, 1), out=ages)
        if self._oldest:
            ages[ages > self._oldest] = 0
        if not rows.is_full:
            ages[~rows.live] = 0
        is_needed = np.logical_or.reduce(ages, axis=1)  # [B, slots]
        slots: Ints = is_needed.argsort(axis=1, kind="stable")[rows.lanes, rows.beams]
        ages[rows.lanes, rows.beams, slots] = 1
        return slots

    def of_parents(self, rows: LiveRows) -> Ints:
        """[R]: the slot of the token before each hypothesis' newest."""
        return np.asarray((self.ages[rows.lanes, rows.beams] == 2).argmax(axis=1))


class CompiledSlots(Slots):
    """`Slots` with `take` in C, which also reports whether the slots are running out."""

    is_cramped = False

    def __init__(self, beam_size: int, kernels: Path, oldest: int = 0) -> None:
        super().__init__(beam_size, oldest=oldest)
        self._kernels = kernels

    def resize(self, lanes: int, length: int) -> None:
        super().resize(lanes, length)
        self.is_cramped = super().is_cramped

    def take(self, rows: LiveRows, parents: Ints) -> Ints:
        ages = self.ages
        scratch, slots = np.empty(ages.shape[1:], np.int64), np.empty(len(rows.cells), np.int64)
        sizes = *ages.shape, self._oldest
        self._call = bind(
            self._kernels, "take_slots", sizes, rows.live, parents, ages, scratch, slots
        )
        self.take_again()
        return slots

    def take_again(self) -> None:
        """Repeat `take` after `parents` has changed in place. It overwrites the last result."""
        self.is_cramped = bool(self._call())
