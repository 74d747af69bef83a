"""The activation functions that a feed-forward block applies between its two products."""

from typing import Literal, NamedTuple

from crossgaze_export.graphs.builder import Builder, Value

Activation = Literal["relu", "swish", "gelu", "gelu_tanh"]  # the kernels number them in this order


class Nonlinearity(NamedTuple):
    """An activation function, with what a kernel must know to apply it."""

    activation: Activation
    gated: bool = False  # a row holds the activation's input, then the factor that multiplies it
    is_sparse: bool = True  # whether so many of a ReLU's outputs are 0 that it pays to skip them

    @property
    def is_relu(self) -> bool:
        return self.activation == "relu" and not self.gated

    def of(self, g: Builder, x: Value) -> Value:
        if self.gated:
            x, factor = g.multiple("Split", 2, x, axis=1, num_outputs=2)
            return g.Mul(Nonlinearity(self.activation).of(g, x), factor)
        if self.activation == "relu":
            return g.Relu(x)
        if self.activation == "swish":
            return g.Mul(x, g.Sigmoid(x))
        return g.Gelu(x, approximate="tanh" if self.activation == "gelu_tanh" else "none")
