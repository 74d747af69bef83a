"""A limit that tenants share, such as the requests in progress."""

from collections import Counter

from crossgaze.errors import OverloadedError, setting_names

# With this, one tenant alone gets two thirds, and two get two fifths each.
_HELD_PER_FREE = 2


class SharedLimit:
    """A limit of which each tenant may hold twice what stays free, so there is room for the next.

    It is used only on the event loop. The holder None stands for callers that are not yet known.
    """

    def __init__(self, limit: int, setting: str, what: str) -> None:
        self.limit, self.total = limit, 0
        self._refusal = f"you have your share of the {what} ({setting_names(setting)})"
        self.held = Counter[str | None]()

    def is_full(self, wanted: int = 1) -> bool:
        return self.total + wanted > self.limit

    def check_share(self, holder: str | None, wanted: int = 1) -> None:
        """Raise if `wanted` exceeds the holder's share. One that holds nothing always passes."""
        held, free = self.held[holder], self.limit - self.total - wanted
        if held and held + wanted > _HELD_PER_FREE * free:
            raise OverloadedError(f"{self._refusal}; retry shortly")

    def add(self, holder: str | None, amount: int) -> None:
        self.held[holder] += amount
        self.total += amount
