"""A cap on the attention that one request may ask for, applied before any is computed."""

from crossgaze.errors import LimitError

# Counting exactly means splitting and tokenising, which takes seconds for a megabyte. These floors
# bound that work. Ordinary prose costs about as much as the first, and several times the second.
_CELLS_A_CHARACTER = 32
_CELLS_A_SENTENCE = 1000


class CellBudget:
    """How many attention weights a request has left. A search counts at its length limit."""

    def __init__(self, limit: int | None) -> None:
        self._limit = limit
        self._spent = 0

    def admit(self, characters: int) -> None:
        if self._limit is not None and characters * _CELLS_A_CHARACTER > self._limit:
            raise LimitError(
                f"{self._limit} cells allow {self._limit // _CELLS_A_CHARACTER} "
                f"characters, and the request has {characters}",
                "max_attention_cells",
                "ask for fewer sentences",
                field="attention",
            )

    def spend(self, cells: int) -> None:
        self._spent += max(cells, _CELLS_A_SENTENCE)
        if self._limit is not None and self._spent > self._limit:
            raise LimitError(
                f"source tokens × length limit × matrices is over {self._limit} cells",
                "max_attention_cells",
                "ask for fewer sentences, layers or heads",
                field="attention",
            )
