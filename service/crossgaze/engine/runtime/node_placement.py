"""Read ONNX Runtime's profiles, to find the nodes of a model that fell back to the CPU."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import onnxruntime as ort

from crossgaze.engine.interface import Device
from crossgaze.engine.runtime.sessions import Sessions
from crossgaze_base.bundle import Bundle

_CPU = "CPUExecutionProvider"
_INDEX_TYPES = {"int32", "int64", "bool"}

Event = Mapping[str, Any]


@dataclass
class Placement:
    """How many nodes ran where. `fallbacks` is keyed by graph and operator: "step Softmax"."""

    on_device: int = 0
    shape_arithmetic: int = 0
    copies: int = 0  # between the host and the device, in the middle of a graph
    fallbacks: Counter[str] = field(default_factory=Counter)


class ProfiledSessions(Sessions):
    """Sessions that record every node that they run, which makes them slow."""

    def __init__(self, bundle: Bundle, device: Device, folder: Path) -> None:
        super().__init__(bundle, device)
        self._folder = folder
        self._profiled: dict[str, ort.InferenceSession] = {}

    def end_profiles(self) -> dict[str, list[Event]]:
        return {
            name: json.loads(Path(session.end_profiling()).read_bytes())
            for name, session in self._profiled.items()
        }

    def open(
        self, graph: str, threads: int = 1, *, shares_stream: bool = False, captures: bool = False
    ) -> ort.InferenceSession:
        self._profiled[graph] = super().open(graph, shares_stream=shares_stream)
        return self._profiled[graph]

    def _options(self, graph: str, threads: int) -> ort.SessionOptions:
        options = super()._options(graph, threads)
        options.enable_profiling, options.profile_file_prefix = True, str(self._folder / graph)
        return options


def placement(profiles: Mapping[str, Iterable[Event]], device: str) -> Placement:
    found = Placement()
    for graph, events in profiles.items():
        nodes = {
            each["name"]: each["args"]
            for each in events
            if each["cat"] == "Node" and "provider" in each["args"]
        }
        for node in nodes.values():
            if node["op_name"].startswith("Memcpy"):
                found.copies += 1
            elif (node["provider"] == _CPU) == (device == "cpu"):
                found.on_device += 1
            elif _is_shape_arithmetic(node):
                found.shape_arithmetic += 1
            else:
                found.fallbacks[f"{graph} {node['op_name']}"] += 1
    return found


def _is_shape_arithmetic(node: Event) -> bool:
    """ONNX Runtime computes sizes and indices on the host by design, so these are no fallbacks."""
    tensors = [*node.get("input_type_shape", ()), *node.get("output_type_shape", ())]
    return bool(tensors) and all(
        dtype in _INDEX_TYPES or math.prod(shape) == 1
        for tensor in tensors
        for dtype, shape in tensor.items()
    )
