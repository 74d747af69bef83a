"""Open a bundle's graphs as ONNX Runtime sessions that share one copy of the weights."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache

import numpy as np
import onnxruntime as ort

from crossgaze.engine.interface import Device
from crossgaze.engine.runtime.cuda.cudart import CudaTransfer
from crossgaze.engine.runtime.cuda.transfer import DeviceTransfer, HostTransfer
from crossgaze.engine.runtime.device import open_session, session_options, tiny_graph
from crossgaze.errors import CrossgazeError, ModelError
from crossgaze.util.lazy import cached_property
from crossgaze_base.bundle import WEIGHTS, Bundle
from crossgaze_base.errors import one_line

_WITHOUT_COPYING = "session.use_external_initializer_file_buffers_directly"


@cache
def _register_shared_arena() -> None:
    place = ort.OrtMemoryInfo(
        "Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT
    )
    with suppress(RuntimeError):  # the host program has registered its own, which works too
        ort.create_and_register_allocator(place, ort.OrtArenaCfg({}))


class Sessions:
    """Opens a bundle's sessions on one device. It owns their weights, so it must outlive them."""

    def __init__(self, bundle: Bundle, device: Device) -> None:
        self.bundle, self.device = bundle, device
        self.float = np.float16 if bundle.manifest.precision == "float16" else np.float32
        self.cuda = CudaTransfer(device.card) if device.name == "cuda" else None
        self.transfer: DeviceTransfer = self.cuda or HostTransfer()
        self._shared: dict[str, Mapping[str, ort.OrtValue]] = {}  # sessions hold only addresses
        weights = bundle.files[WEIGHTS]
        if self.cuda and len(weights):  # a tiny model has all its weights inside its graphs
            self._uploaded = self.cuda.allocate(len(weights))
            self.cuda.upload(self._uploaded.address, weights)
            self.cuda.wait()

    def open(
        self, graph: str, threads: int = 1, *, shares_stream: bool = False, captures: bool = False
    ) -> ort.InferenceSession:
        """With `shares_stream`, it runs on the CUDA stream of `transfer`, in order with copies."""
        cuda = {"enable_cuda_graph": "1"} if captures else {}
        if shares_stream and self.cuda and self.cuda.stream:
            cuda |= {"user_compute_stream": str(self.cuda.stream)}
        try:
            options = self._options(graph, threads)
            return open_session(self.bundle.graph(graph), self.device, options, cuda)
        except (CrossgazeError, MemoryError):
            raise
        except Exception as error:  # ONNX Runtime's errors share no base class
            path = self.bundle.folder / f"{graph}.onnx"
            raise ModelError(f"cannot load {path}: {one_line(error)}") from error

    def _options(self, graph: str, threads: int) -> ort.SessionOptions:
        options = session_options(threads, self.device.kernels)
        # SSRU models are small and many are loaded. An arena each would outweigh their weights.
        if self.bundle.manifest.has_ssru_kernel and self.device.kernels and graph != "score":
            _register_shared_arena()
            options.add_session_config_entry("session.use_env_allocators", "1")
        if not self.device.packs_weights:
            options.add_session_config_entry("session.disable_prepacking", "1")
        if len(weights := self.bundle.files[WEIGHTS]):
            options.add_session_config_entry(_WITHOUT_COPYING, "1")
            options.add_external_initializers_from_files_in_memory(
                [WEIGHTS], [weights], [len(weights)]
            )
        if graph not in self._shared:
            self._shared.setdefault(graph, self._on_card(graph) if self.cuda else self._tables)
        for name, tensor in self._shared[graph].items():
            options.add_initializer(name, tensor)
        return options

    @cached_property
    def _tables(self) -> dict[str, ort.OrtValue]:
        """Tensors that a CPU reads in place, in the bundle's own memory."""
        weights = self.bundle.files[WEIGHTS]
        try:
            return {
                each.name: ort.OrtValue.ortvalue_from_numpy(
                    np.ndarray(each.shape, each.dtype, weights, each.offset)
                )
                for each in self.bundle.manifest.tables
                if self.device.kernels or each.dtype != "int8"  # ONNX Runtime would repack those
            }
        except (TypeError, ValueError) as error:
            raise ModelError(f"the bundle {self.bundle.folder} is damaged: {error}") from error

    def _on_card(self, graph: str) -> dict[str, ort.OrtValue]:
        """The graph's weights, as tensors that point into the weights file on the GPU."""
        from onnx import load_model_from_string

        tensors = {}
        for each in load_model_from_string(self.bundle.graph(graph)).graph.initializer:
            if stored := {entry.key: entry.value for entry in each.external_data}:
                address = self._uploaded.address + int(stored.get("offset", 0))
                # Only an IO binding can wrap an address in a tensor without owning the memory.
                binding = self._binder.io_binding()
                binding.bind_output(
                    "y", "cuda", self.device.card, each.data_type, each.dims, address
                )
                [tensors[each.name]] = binding.get_outputs()
        return tensors

    @cached_property
    def _binder(self) -> ort.InferenceSession:
        return open_session(tiny_graph("y = Identity(x)"), Device("cpu", "it never runs"))
