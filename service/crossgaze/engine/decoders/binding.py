"""Bind the step graph's inputs and outputs, and rebind only what changes between steps."""

from functools import partial
from typing import Any

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray

from crossgaze.engine.decoders.base import StepOutput, StepRequest
from crossgaze.engine.decoders.state import StateTensors
from crossgaze.engine.interface import Floats, Ints
from crossgaze.engine.kernels.step_replay import Recording
from crossgaze.engine.runtime.model import Model
from crossgaze.engine.search.cache_slots import LiveRows
from crossgaze_base.manifest import MASKED

# Only steps with so few rows are recorded for replay. Larger ones gain little, and change often.
_FEW_ROWS = 16


class StepBinding:
    """The IO binding of a batch's step, valid until its state moves or its sentences change."""

    def __init__(
        self,
        model: Model,
        session: ort.InferenceSession,
        sentences: StateTensors,
        tokens: StateTensors,
        source_lengths: Ints,
    ) -> None:
        self._model, self._session = model, session
        self._sentences, self._tokens = sentences, tokens
        self._recording: Recording | None = None  # the last step's kernel calls, for replay
        self._source_length = sentences.length
        self._binding = session.io_binding()
        self._inputs: dict[str, NDArray[Any]] = {}  # the binding holds only their addresses
        # A GPU copies an array when it is bound, and does not see later changes to it.
        self._sees_changes = model.device.name == "cpu"
        self._shape: tuple[LiveRows, int, int, bool] | None = None  # of the last step
        self._given: tuple[bool, bool] | None = None  # which optional outputs are bound
        self._output: StepOutput
        self.attention: Floats | None = None  # [B, 3, K, S], of the last step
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
            bound = self._inputs.get(name)
            if self._sees_changes and bound is not None and bound.shape == array.shape:
                bound[...] = array
            elif name in self._model.step_inputs:
                self.lend(name, array.copy())

    def lend(self, name: str, array: NDArray[Any]) -> None:
        """Bind an array without copying it. Its owner updates it in place before each step."""
        is_seen = self._sees_changes and self._inputs.get(name) is array
        if not is_seen and name in self._model.step_inputs:
            self._inputs[name] = array
            self._binding.bind_cpu_input(name, array)

    def run(self, rows: LiveRows, asked: StepRequest) -> StepOutput:
        wanted, self._recording = asked.wanted, None
        shape = rows, asked.k, 0 if wanted is None else wanted.shape[1], asked.attention
        reshaped = self._shape != shape
        if reshaped:
            self._shape, self._output = shape, self._reshape(*shape)
        if reshaped or wanted is not None:  # the graph scores one id a row even if none is wanted
            ids = np.zeros((len(rows.cells), 1), np.int64) if wanted is None else wanted
            self.feed(wanted_ids=np.maximum(ids, 0))
        if asked.may_repeat and self._model.can_replay_step and len(rows.cells) <= _FEW_ROWS:
            self._recording = self._recorded()
        else:
            self._session.run_with_iobinding(self._binding)
        return self._output

    def run_again(self, rows: LiveRows, tokens: Ints, positions: Ints) -> StepOutput:
        """Repeat the last step's shape on a CPU. The other inputs were updated in place."""
        inputs = self._inputs
        tokens.take(rows.cells, out=inputs["tokens"], mode="clip")
        if "positions" in inputs:
            positions.take(rows.lanes, out=inputs["positions"], mode="clip")
        if self._recording and self._recording.can_replay:
            self._recording.replay()
        else:
            self._session.run_with_iobinding(self._binding)
        return self._output

    def _recorded(self) -> Recording:
        assert self._model.device.kernels
        arrays = [*self._inputs.values(), *self._output, self.attention]
        bound = [each.ctypes.data for each in arrays if each is not None]
        bound += self._sentences.addresses + self._tokens.addresses
        run = partial(self._session.run_with_iobinding, self._binding)
        return Recording(self._model.device.kernels, bound, run)

    def _reshape(self, rows: LiveRows, k: int, wanted: int, attention: bool) -> StepOutput:
        (lanes, width), count = rows.live.shape, len(rows.cells)
        self.feed(lanes=rows.lanes, cells=rows.cells, grid=rows.grid, k=np.array([k]))
        attention_shape = lanes, len(self._model.head_mixes), width, self._source_length
        output = StepOutput(
            np.empty((count, k), np.float32),
            np.empty((count, k), np.int64),
            np.empty((count, wanted), np.float32) if wanted else None,
        )
        self.attention = np.empty(attention_shape, np.float32) if attention else None
        if (given := (bool(wanted), attention)) != self._given:
            self._given = given
            self._binding.clear_binding_outputs()
            self._tokens.bind_outputs(self._binding, lanes)
        for name, each in (output._asdict() | {"attention": self.attention}).items():
            if each is not None:
                self._binding.bind_output(name, "cpu", 0, each.dtype, each.shape, each.ctypes.data)
        return output
