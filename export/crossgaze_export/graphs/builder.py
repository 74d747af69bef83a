"""A small builder of ONNX graphs, which all share one weight file."""

import hashlib
import itertools
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO, TypeVar, cast

import numpy as np
import onnx_ir as ir
from numpy.typing import DTypeLike, NDArray

from crossgaze_base.bundle import WEIGHTS
from crossgaze_base.manifest import ONLY_FUNCTIONS, Precision, Table

OPSET = 21
RUNTIME_DOMAIN = "com.microsoft"
# A kernel stands in for the function of its name, so a function that changes needs a new name.
FUNCTION_DOMAIN = "crossgaze"
_RUNTIME_OPERATORS = {
    "FusedMatMul",
    "MatMulIntegerToFloat",
    "SkipLayerNormalization",
    "SkipSimplifiedLayerNormalization",
}
_INLINE_BYTES = 1024
_ALIGNMENT = 4096


@dataclass(frozen=True)
class Stored:
    """The place of an array that has been written to the weight file."""

    offset: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    nbytes: int


Value = ir.Value
Constant = NDArray[Any] | Stored
Operand = Value | Constant | int | Sequence[int] | None
Body = Callable[..., Sequence[Value]]
T = TypeVar("T")


class WeightFile:
    """A bundle's weights.bin while it is written. It stores each distinct array only once."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._offsets: dict[bytes, int] = {}
        self.tables: dict[str, Table] = {}
        self._derived: dict[Hashable, Any] = {}

    def derive(self, key: Hashable, make: Callable[[], T]) -> T:
        """Convert some weights once for all graphs. `make` should `put` large arrays itself."""
        if key not in self._derived:
            self._derived[key] = make()
        return cast(T, self._derived[key])

    def put(self, array: Constant) -> Constant:
        """Write an array to the file. A small one is returned as it is, to go into the graph."""
        if isinstance(array, Stored) or array.nbytes <= _INLINE_BYTES:
            return array
        content = np.ascontiguousarray(array).data
        digest = hashlib.sha256(content).digest()
        if digest not in self._offsets:
            self._file.write(bytes(-self._file.tell() % _ALIGNMENT))
            self._offsets[digest] = self._file.tell()
            self._file.write(content)
        return Stored(self._offsets[digest], array.dtype, array.shape, array.nbytes)


class Builder:
    """An ONNX graph under construction, to which a call such as `g.Add(a, b)` appends an operator.

    Arrays and integers among the inputs become constants.
    """

    def __init__(self, name: str, weights: WeightFile, precision: Precision) -> None:
        self.weights = weights
        self.precision = precision
        self.float = np.dtype(np.float16 if precision == "float16" else np.float32)
        self._root = self._graph = ir.Graph(
            [], [], nodes=[], opset_imports={"": OPSET, RUNTIME_DOMAIN: 1}, name=name
        )
        self._numbers = itertools.count()
        self._constants: dict[Hashable, Value] = {}
        self._inputs: dict[str, Value] = {}
        self._functions: dict[tuple[str, str], ir.Function] = {}

    @property
    def function_names(self) -> set[str]:
        return {name for name, _ in self._functions}

    def __getattr__(self, operator: str) -> Callable[..., Value]:
        if not operator[0].isupper():
            raise AttributeError(operator)
        return lambda *inputs, **attributes: self.multiple(operator, 1, *inputs, **attributes)[0]

    def multiple(
        self, operator: str, outputs: int, *inputs: Operand, **attributes: Any
    ) -> Sequence[Value]:
        """Append an operator that has several outputs."""
        domain = RUNTIME_DOMAIN if operator in _RUNTIME_OPERATORS else ""
        operands = [self._operand(each) for each in inputs]
        return self._append(
            ir.node(operator, operands, attributes, domain=domain, num_outputs=outputs)
        )

    def fused(self, name: str, body: Body, *inputs: Operand, variant: str = "") -> Sequence[Value]:
        """Append `body(builder, *inputs)`. In int8 it is an ONNX function, which a kernel can run.

        A runtime that has no such kernel runs the body. A graph keeps one body for each `name` and
        `variant`.
        """
        operands = [self._operand(each) for each in inputs if each is not None]
        if self.precision != "int8":
            return body(self, *operands)
        overload = f"{variant}{len(operands)}"
        if (name, overload) not in self._functions:
            graph = _FunctionBuilder(name, self.weights, self.precision).of(body, len(operands))
            function = ir.Function(FUNCTION_DOMAIN, name, overload, graph=graph, attributes=[])
            self._functions[name, overload] = function
            self._root.opset_imports[FUNCTION_DOMAIN] = 1
        count = len(self._functions[name, overload].outputs)
        node = ir.node(name, operands, domain=FUNCTION_DOMAIN, overload=overload, num_outputs=count)
        # ONNX cannot infer a type through ONNX Runtime's operators. `output` corrects an integer's.
        for output in node.outputs:
            output.type = ir.TensorType(ir.DataType.FLOAT)
        return self._append(node)

    def input(self, name: str, dtype: DTypeLike, *shape: str | int | None) -> Value:
        """Declare an input on first use, so that a graph asks only for what it reads."""
        if name not in self._inputs:
            self._inputs[name] = _typed(Value(name=name), dtype, shape)
            self._root.inputs.append(self._inputs[name])
        return self._inputs[name]

    def output(self, name: str, value: Value, dtype: DTypeLike, *shape: str | int | None) -> None:
        if value.is_graph_output() or value.producer() is None:
            value = self.Identity(value)
        value.name = name
        self._graph.outputs.append(_typed(value, dtype, shape))

    def constant(self, array: Constant, *, is_table: bool = False) -> Value:
        name = f"constant_{next(self._numbers)}"
        tensor: ir.TensorProtocol
        key: Hashable
        if isinstance(array := self.weights.put(array), np.ndarray):
            tensor = ir.tensor(array.copy(), name=name)
            key = (array.dtype, array.shape, array.tobytes())
        else:
            place = WEIGHTS, array.offset, array.nbytes, _onnx_type(array.dtype)
            tensor = ir.ExternalTensor(*place, shape=ir.Shape(array.shape), name=name)
            key = (array, is_table)
        if key not in self._constants:
            value = Value(name=name, const_value=tensor)
            self._constants[key] = _typed(value, array.dtype, array.shape)
            self._root.register_initializer(value)
        return self._constants[key]

    def table(self, array: Constant) -> Value:
        """A constant that sessions read in place, and that has the same name in every graph."""
        value = self.constant(array, is_table=True)
        if isinstance(stored := value.const_value, ir.ExternalTensor):
            value.name = name = "_".join(
                map(str, ["table", stored.offset, array.dtype, *array.shape])
            )
            fields = {"offset": stored.offset, "dtype": array.dtype.name, "shape": array.shape}
            self.weights.tables[name] = Table.model_validate({"name": name, **fields})
        return value

    def floats(self, values: Any) -> Value:
        """A constant of the type that the graph computes in."""
        return self.constant(np.asarray(values, self.float))

    def cast(self, value: Value, dtype: DTypeLike) -> Value:
        return self.Cast(value, to=int(_onnx_type(dtype)))

    def widen(self, value: Value) -> Value:
        """Cast from the type that the graph computes in to float32."""
        return value if self.float == np.float32 else self.cast(value, np.float32)

    def narrow(self, value: Value) -> Value:
        """Cast from float32 to the type that the graph computes in."""
        return value if self.float == np.float32 else self.cast(value, self.float)

    def size(self, value: Value, axis: int) -> Value:
        """The length of one axis, as a vector of one element."""
        return self.Shape(value, start=axis, end=axis + 1)

    def shape(self, *sizes: Value | int) -> Value:
        return self.Concat(*([each] if isinstance(each, int) else each for each in sizes), axis=0)

    def indices(self, value: Value, axis: int) -> Value:
        """0, 1, ... along one axis of `value`."""
        return self.Range(0, self.Squeeze(self.size(value, axis)), 1)

    def scan(
        self, body: Body, state: Value, sequences: Sequence[tuple[Value, np.dtype[Any]]]
    ) -> Sequence[Value]:
        """Loop over the sequences' first axis, and give the body's outputs stacked along it.

        `body` takes the state and an item of each sequence, and gives the new state first.
        """
        dtypes = [self.float, *(dtype for _, dtype in sequences)]
        items = [
            Value(name=f"item_{next(self._numbers)}", type=ir.TensorType(_onnx_type(dtype)))
            for dtype in dtypes
        ]
        outer, inner = self._graph, ir.Graph(items, [], nodes=[], name="body")
        self._graph = inner
        for output in body(*items):
            output.type = ir.TensorType(_onnx_type(self.float))
            inner.outputs.append(output)
        self._graph = outer
        inputs = [state]
        for item, (sequence, _) in zip(items[1:], sequences, strict=True):
            if item.uses():
                inputs.append(sequence)
            else:  # CUDA would fetch it to the host in each round, and wait for that
                inner.inputs.remove(item)
        attributes = {"body": inner, "num_scan_inputs": len(inputs) - 1}
        return self.multiple("Scan", len(inner.outputs), *inputs, **attributes)[1:]

    def serialize(self) -> bytes:
        functions = list(self._functions.values())
        model = ir.Model(self._root, ir_version=10, producer_name="crossgaze", functions=functions)
        if len(self._root) > 1 and all(node.domain == FUNCTION_DOMAIN for node in self._root):
            model.metadata_props[ONLY_FUNCTIONS] = "true"
        return cast(bytes, ir.to_proto(model).SerializeToString())

    def _append(self, node: ir.Node) -> Sequence[Value]:
        node.name = f"{node.op_type}_{next(self._numbers)}"
        for index, output in enumerate(node.outputs):
            output.name = f"{node.name}.{index}"
        self._graph.append(node)
        return node.outputs

    def _operand(self, operand: Operand) -> Value | None:
        if operand is None or isinstance(operand, Value):
            return operand
        if isinstance(operand, np.ndarray | Stored):
            return self.constant(operand)
        return self.constant(np.array(operand, np.int64))


class _FunctionBuilder(Builder):
    def of(self, body: Body, inputs: int) -> ir.Graph:
        self._graph.inputs.extend(Value(name=f"input_{each}") for each in range(inputs))
        self._graph.outputs.extend(body(self, *self._graph.inputs))
        return self._graph

    def constant(self, array: Constant, *, is_table: bool = False) -> Value:
        """A function can have no initializers."""
        assert isinstance(array, np.ndarray)
        return self.Constant(value=ir.tensor(array.copy()))


def _onnx_type(dtype: DTypeLike) -> ir.DataType:
    return ir.DataType.from_numpy(np.dtype(dtype))


def _typed(value: Value, dtype: DTypeLike, shape: Sequence[str | int | None]) -> Value:
    value.type = ir.TensorType(_onnx_type(dtype))
    value.shape = ir.Shape(shape)
    return value
