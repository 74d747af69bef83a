"""What a search needs of the device: state for its sentences, and one step at a time."""

from typing import NamedTuple, Protocol

from crossgaze.engine.interface import Floats, Ints
from crossgaze.engine.search.cache_slots import LiveRows


class StepRequest(NamedTuple):
    """What a step is to give the host. The rest stays on the device."""

    k: int
    wanted: Ints | None  # [R, W]: ids to score even if they are not among the best; -1 pads it
    attention: bool  # whether a sentence will ask for this step's
    may_repeat: bool = False  # whether the next steps may be given this very object


class StepOutput(NamedTuple):
    """The next step writes over these arrays."""

    top_log_probs: Floats  # [R, k]
    top_ids: Ints  # [R, k]
    wanted_log_probs: Floats | None  # [R, W]


class Decoder(Protocol):
    """Holds the state of one batch, with a lane for each sentence."""

    beam_size: int
    skips_free_lanes: bool  # whether a step may have some, which then cost nothing

    def place(self, lanes: Ints, sources: list[list[int]]) -> None:
        """Encode sentences into free lanes, or into new ones at the end."""

    def release(self, lanes: Ints) -> None:
        """These lanes' sentences are done."""

    def keep(self, lanes: Ints) -> None:
        """Lane i goes on with the sentence that was in `lanes[i]`."""

    def spread(self, over_cores: bool) -> None:
        """Whether the next steps may use the cores of idle workers."""

    def step(
        self, rows: LiveRows, tokens: Ints, parents: Ints, positions: Ints, asked: StepRequest
    ) -> StepOutput:
        """`tokens` and `parents` are [B, K], and `positions` [B].

        The very same `asked` as at the last step says that the other arguments are the same
        objects too, of which only the arrays' contents have changed.
        """

    def attention(self, lane: int, start: int, stop: int) -> Floats:
        """[T, 3, K, S]: a sentence's head mixes at some of its positions, by the parent's place.

        They may be float16, since to widen those that nobody reads is slow. The next call may
        write over them.
        """
