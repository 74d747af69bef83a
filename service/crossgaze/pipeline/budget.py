"""A cap on the attention that one request may ask for, applied before any is computed."""

from crossgaze.errors import LimitError


class CellBudget:
    """A cell is one weight. A search counts at its length limit, since it may reach it."""

    def __init__(self, limit: int | None) -> None:
        self._limit = limit
        self._spent = 0

    def spend(self, cells: int) -> None:
        self._spent += cells
        if self._limit is not None and self._spent > self._limit:
            raise LimitError(
                f"attention: source tokens × length limit × matrices is over {self._limit} cells",
                "max_attention_cells",
                "ask for fewer sentences, layers or heads",
            )
