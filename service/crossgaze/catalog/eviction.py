"""Which models must leave memory so that others can come. It holds no lock and loads nothing."""

import math
from collections.abc import Collection, Sequence

from crossgaze.catalog.entries import MEGABYTE, Entry
from crossgaze.errors import ModelUnavailableError, setting_names


class MemoryBudget:
    """The limit of --max-model-memory, and what the loaded models take of it."""

    def __init__(self, entries: Collection[Entry], megabytes: float | None) -> None:
        self._entries = entries
        self._limit = math.inf if megabytes is None else megabytes * MEGABYTE

    @property
    def is_bounded(self) -> bool:
        return self._limit < math.inf

    def refuse_too_large(self, wanted: Sequence[Entry]) -> None:
        if (size := sum(each.size for each in wanted)) <= self._limit:
            return
        smaller = [each.listed.smaller for each in wanted if each.listed and each.listed.smaller]
        remedy = f", or add --model {smaller[0]}, which is smaller" if smaller else ""
        raise ModelUnavailableError(
            f"{' with '.join(str(each.source) for each in wanted)} takes about "
            f"{math.ceil(size / MEGABYTE)} MB, over the limit of {self._limit / MEGABYTE:g} "
            f"({setting_names('max_model_memory')}); raise it{remedy}"
        )

    def to_evict(self, wanted: Sequence[Entry]) -> list[Entry] | None:
        """Choose the least recently used idle models. None, if they would not free enough."""
        idle = [each for each in self._others(wanted) if each.model and not each.held_since]
        return self._enough(sorted(idle, key=lambda each: each.last_used), wanted)

    def to_drain(self, wanted: Sequence[Entry]) -> list[Entry]:
        """Choose busy models to get no new work: those whose oldest request is the youngest."""
        others = sorted(self._others(wanted), key=lambda e: -min(e.held_since, default=math.inf))
        return self._enough(others, wanted) or []

    def _others(self, wanted: Sequence[Entry]) -> list[Entry]:
        return [each for each in self._entries if each.has_room and each not in wanted]

    def _enough(self, candidates: list[Entry], wanted: Sequence[Entry]) -> list[Entry] | None:
        excess = sum(each.size for each in [*self._others(wanted), *wanted]) - self._limit
        chosen = []
        for each in candidates:
            if excess > 0:
                chosen.append(each)
                excess -= each.size
        return None if excess > 0 else chosen
