"""The step graph's inputs and outputs. Most steps are shaped like the last, and bind little."""

from typing import Any, NamedTuple

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray

from crossgaze.engine.model import Floats, Ints, Model
from crossgaze.engine.slots import Rows
from crossgaze.engine.state import StateTensors
from crossgaze_export.manifest import MASKED


class Asked(NamedTuple):
    """What a step is to give the host. The rest stays on the device."""

    k: int
    wanted: int  # W, the ids of each row that are scored even if they are not among its best
    attention: bool


class StepOutput(NamedTuple):
    """The next step writes over these arrays."""

    top_log_probs: Floats  # [R, k]
    top_ids: Ints  # [R, k]
    wanted_log_probs: Floats | None  # [R, W]
    attention: Floats | None  # [B, 3, K, S]


class StepBinding:
    def __init__(
        self,
        model: Model,
        session: ort.InferenceSession,
        sentences: StateTensors,
        tokens: StateTensors,
        source_lengths: Ints,
    ) -> None:
        """It holds until the state moves or a lane changes hands."""
        self._model, self._session, self._tokens = model, session, tokens
        self._source_length = sentences.length
        self._binding = session.io_binding()
        self._inputs: dict[str, NDArray[Any]] = {}  # the binding holds only their addresses
        self._last: tuple[Rows, Asked, StepOutput] | None = None
        for state in (sentences, tokens):
            state.bind_inputs(self._binding, len(source_lengths))
        padding = np.arange(sentences.length) >= source_lengths[:, None, None, None]
        self.feed(
            source_lengths=source_lengths,
            source_bias=(padding * MASKED).astype(model.float),
            head_mixes=model.head_mixes,
        )

    def feed(self, **arrays: NDArray[Any]) -> None:
        for name, array in arrays.items():
            if name in self._model.step_inputs:
                self._inputs[name] = array
                self._binding.bind_cpu_input(name, array)

    def run(self, rows: Rows, asked: Asked) -> StepOutput:
        if not (self._last and self._last[:2] == (rows, asked)):
            self._last = rows, asked, self._reshape(rows, asked)
        self._session.run_with_iobinding(self._binding)
        return self._last[2]

    def _reshape(self, rows: Rows, asked: Asked) -> StepOutput:
        (lanes, width), count = rows.live.shape, len(rows.cells)
        self.feed(lanes=rows.lanes, cells=rows.cells, grid=rows.grid, k=np.array([asked.k]))
        if not asked.wanted:
            self.feed(wanted_ids=np.zeros((count, 1), np.int64))
        attention_shape = lanes, len(self._model.head_mixes), width, self._source_length
        output = StepOutput(
            np.empty((count, asked.k), np.float32),
            np.empty((count, asked.k), np.int64),
            np.empty((count, asked.wanted), np.float32) if asked.wanted else None,
            np.empty(attention_shape, np.float32) if asked.attention else None,
        )
        self._binding.clear_binding_outputs()
        self._tokens.bind_outputs(self._binding, lanes)
        for name, each in output._asdict().items():
            if each is not None:
                self._binding.bind_output(name, "cpu", 0, each.dtype, each.shape, each.ctypes.data)
        return output
