"""The interface between a beam search and the decoder that runs the model for it."""

from typing import NamedTuple, Protocol

from crossgaze.engine.interface import Floats, Ints
from crossgaze.engine.search.cache_slots import LiveRows


class StepRequest(NamedTuple):
    """Which outputs a step must copy to the host. Everything else stays on the device."""

    k: int  # how many of the best tokens to return for each hypothesis
    wanted: Ints | None  # [R, W]: ids to score even if they are not among the best; -1 pads it
    attention: bool  # whether some sentence will need this step's attention
    may_repeat: bool = False  # whether the next steps may pass this same object again


class StepOutput(NamedTuple):
    """The scores from one step. The next step overwrites these arrays."""

    top_log_probs: Floats  # [R, k]
    top_ids: Ints  # [R, k]
    wanted_log_probs: Floats | None  # [R, W]


class Decoder(Protocol):
    """Holds the model's state for one batch, with a lane (a row) for each sentence."""

    beam_size: int
    skips_free_lanes: bool  # whether free lanes cost nothing in a step

    def place(self, lanes: Ints, sources: list[list[int]]) -> None:
        """Encode sentences into free lanes, or into new ones at the end."""

    def release(self, lanes: Ints) -> None:
        """Free the lanes of sentences that are done."""

    def keep(self, lanes: Ints) -> None:
        """Compact the batch, so that lane i continues the sentence that was in `lanes[i]`."""

    def spread(self, over_cores: bool) -> None:
        """Set whether the next steps may use the cores of idle workers."""

    def step(
        self, rows: LiveRows, tokens: Ints, parents: Ints, positions: Ints, asked: StepRequest
    ) -> StepOutput:
        """Run the model for one token. `tokens` and `parents` are [B, K], and `positions` is [B].

        Passing the same `asked` object as in the last step promises that the other arguments are
        the same objects too, and that only the arrays' contents have changed.
        """

    def attention(self, lane: int, start: int, stop: int) -> Floats:
        """A sentence's three head mixes at some positions: [T, 3, K, S], indexed by parent beam.

        The result may be float16, since converting values that nobody reads is slow. The next call
        may overwrite it.
        """
