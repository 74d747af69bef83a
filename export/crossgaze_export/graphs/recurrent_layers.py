"""GRU and LSTM layers and cells, from PyTorch's weights. They are never quantised."""

from collections.abc import Mapping

import numpy as np

from crossgaze_base.errors import ModelError
from crossgaze_export.graphs.builder import Builder, Value
from crossgaze_export.graphs.layers import Floats, Linear, float_linear

# Where ONNX's gates stand in PyTorch's order: z, r, n in r, z, n, and i, o, f, g in i, f, g, o.
_GATE_ORDER = {"GRU": [1, 0, 2], "LSTM": [0, 3, 1, 2]}


class Parameters:
    """A PyTorch state dict, or the part of it below one module."""

    def __init__(self, arrays: Mapping[str, Floats], prefix: str = "") -> None:
        self._arrays, self._prefix = arrays, prefix

    def __getitem__(self, name: str) -> Floats:
        if name not in self:
            raise ModelError(f"the checkpoint is damaged: it lacks the tensor {self._prefix}{name}")
        return self._arrays[self._prefix + name]

    def __contains__(self, name: str) -> bool:
        return self._prefix + name in self._arrays

    def below(self, module: str) -> "Parameters":
        return Parameters(self._arrays, f"{self._prefix}{module}.")

    def linear(self, module: str) -> Linear:
        return Linear(self[f"{module}.weight"], self._arrays.get(f"{self._prefix}{module}.bias"))


def recurrent_layer(
    g: Builder, operator: str, x: Value, lengths: Value, weights: Parameters
) -> tuple[Value, list[Value]]:
    """[S, B, in] to [S, B, directions × width], and the last h (and c) [B, directions × width]."""
    order = _GATE_ORDER[operator]
    directions = ["l0", "l0_reverse"] if "weight_ih_l0_reverse" in weights else ["l0"]

    def stacked(name: str) -> Floats:
        gates = [np.split(weights[f"{name}_{each}"], len(order)) for each in directions]
        return np.stack([np.concatenate([each[gate] for gate in order]) for each in gates])

    outputs, *last = g.multiple(
        operator,
        2 if operator == "GRU" else 3,
        x,
        g.floats(stacked("weight_ih")),
        g.floats(stacked("weight_hh")),
        g.floats(np.concatenate([stacked("bias_ih"), stacked("bias_hh")], axis=1)),
        g.cast(lengths, np.int32),  # or the backward pass would begin in the padding
        hidden_size=weights["weight_hh_l0"].shape[1],
        direction="bidirectional" if len(directions) == 2 else "forward",
        **({"linear_before_reset": 1} if operator == "GRU" else {}),
    )
    joined = g.Reshape(g.Transpose(outputs, perm=[0, 2, 1, 3]), [0, 0, -1])
    return joined, [g.Reshape(g.Transpose(each, perm=[1, 0, 2]), [0, -1]) for each in last]


def lstm_cell(
    g: Builder, inputs: list[Value], hidden: Value, cell: Value, weights: Parameters
) -> tuple[Value, Value]:
    """The new h and c, [rows, width] each."""
    both = Linear(
        np.concatenate([weights["weight_ih"], weights["weight_hh"]], axis=1),
        weights["bias_ih"] + weights["bias_hh"],
    )
    gates = float_linear(g, g.Concat(*inputs, hidden, axis=1), both)
    write, forget, candidate, read = g.multiple("Split", 4, gates, axis=1, num_outputs=4)
    cell = g.Add(g.Mul(g.Sigmoid(forget), cell), g.Mul(g.Sigmoid(write), g.Tanh(candidate)))
    return g.Mul(g.Sigmoid(read), g.Tanh(cell)), cell


def gru_cell(g: Builder, x: Value, hidden: Value, weights: Parameters) -> Value:
    def gates(operand: Value, side: str) -> list[Value]:
        layer = Linear(weights[f"weight_{side}"], weights[f"bias_{side}"])
        return list(g.multiple("Split", 3, float_linear(g, operand, layer), axis=1, num_outputs=3))

    given, kept = gates(x, "ih"), gates(hidden, "hh")
    reset, update = (g.Sigmoid(g.Add(given[gate], kept[gate])) for gate in range(2))
    candidate = g.Tanh(g.Add(given[2], g.Mul(reset, kept[2])))
    return g.Add(candidate, g.Mul(update, g.Sub(hidden, candidate)))
