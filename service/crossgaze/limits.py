"""Limits on what one request may ask of the models."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from crossgaze.errors import InvalidRequestError, LimitError, setting_names
from crossgaze_base.manifest import USUAL_BEAM_SIZE


class Quota(Protocol):
    """Counts a request's characters, and refuses those that its tenant has no room for."""

    @property
    def left(self) -> int | None: ...
    def check(self, characters: int) -> None: ...
    def spend(self, characters: int) -> None: ...


@dataclass(frozen=True)
class Limits:
    """The limits for one request. The HTTP service sets them; Python callers have none."""

    max_texts: int | None = None
    max_beam_size: int | None = None
    max_attention_cells: int | None = None
    quota: Quota | None = None

    def spend(self, texts: Iterable[str]) -> None:
        if self.quota:
            self.quota.spend(sum(map(len, texts)))

    def check_beam(self, size: int | None) -> None:
        if size and self.max_beam_size and size > self.max_beam_size:
            cause = f"the limit is {self.max_beam_size} ({setting_names('max_beam_size')})"
            raise InvalidRequestError(cause, field="beam_size")

    def check_n_best(self, count: int) -> None:
        """The beam widens to `n_best`, so its limit applies. The usual beam is always allowed."""
        if self.max_beam_size and count > (most := max(self.max_beam_size, USUAL_BEAM_SIZE)):
            cause = f"the limit is {most} ({setting_names('max_beam_size')})"
            raise InvalidRequestError(cause, field="n_best")

    def check_count(self, count: int, field: str) -> None:
        if self.max_texts and count > self.max_texts:
            cause = f"has {count} items, over the limit of {self.max_texts}"
            raise LimitError(cause, "max_texts", "send them in several requests", field)


NO_LIMITS = Limits()
