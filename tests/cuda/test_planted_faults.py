"""Faults planted in the product, to show that the null device and its tests catch them."""

import ctypes
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from unittest.mock import patch

import numpy as np
import pytest

from crossgaze import CrossgazeError, Translator
from crossgaze.catalog.cache.bundles import export
from crossgaze.catalog.sources import resolve
from crossgaze.engine.runtime.cuda.cudart import CudaTransfer
from crossgaze.engine.runtime.cuda.graph_runner import GraphRunner
from crossgaze_export.graphs import fixed_shapes
from tests.cuda.null_device.build import RUNTIME
from tests.cuda.null_device.controls import take_fault
from tests.cuda.uses import assert_all_on_the_device, translate

_HOST_READ = """
import sys
from crossgaze import Translator
from crossgaze.engine.runtime.cuda import cudart, transfer
cudart.CudaTransfer.download = transfer.HostTransfer.download
Translator(sys.argv[1], device="cuda")
"""


@pytest.fixture
def with_node(request, zoo, tmp_path, monkeypatch):
    """A T5 whose step passes its features through one more operator."""
    plain = fixed_shapes.output_candidates

    def planted(g, network, step, features):
        if request.param == "without a kernel":
            features = g.narrow(g.Asinh(g.widen(features)))
        else:  # a broadcast product goes through a table of addresses on the host
            twice = g.MatMul(np.ones((2, 1, 1, 1), np.float16), g.Unsqueeze(features, [1]))
            features = g.Squeeze(g.Gather(twice, 0), [1])
        plain(g, network, step, features)

    monkeypatch.setattr(fixed_shapes, "output_candidates", planted)
    checkpoint = shutil.copytree(zoo.checkpoint("t5"), tmp_path / "t5")
    return export(resolve(checkpoint), tmp_path / "planted", "float16")


@pytest.mark.parametrize("with_node", ["without a kernel"], indirect=True)
def test_a_node_that_falls_back(with_node):
    with pytest.raises(AssertionError, match="fixed_step Asinh"):
        assert_all_on_the_device(with_node)


@pytest.mark.parametrize("with_node", ["that copies"], indirect=True)
def test_a_kernel_that_reads_host_memory_in_a_capture(with_node):
    Translator(with_node, device="cuda").close()
    assert "host memory" in take_fault()


def test_a_host_read_of_device_memory(t5):
    done = subprocess.run([sys.executable, "-c", _HOST_READ, t5], capture_output=True)
    assert done.returncode == -signal.SIGSEGV


def test_a_copy_that_is_not_waited_for(t5):
    with patch.object(CudaTransfer, "wait"), suppress(CrossgazeError):
        Translator(t5, device="cuda").close()
    ctypes.CDLL(RUNTIME).cudaDeviceSynchronize()  # or the next test would be blamed too
    assert "second stream" in take_fault()


@pytest.mark.parametrize(
    ("moved", "fault"),
    [("state", "has been freed"), ("inputs", "has been freed"), ("kept", "somewhere else")],
)
def test_a_buffer_that_moves_after_its_capture(t5, moved, fault):
    run, kept = GraphRunner.run, []

    def run_and_move(self, step):
        run(self, step)
        owner, name = (self, "_block") if moved == "state" else (step.sent, "device")
        kept.extend([getattr(owner, name)] * (moved == "kept"))
        setattr(owner, name, self._sessions.transfer.allocate(getattr(owner, name).size))

    planted = patch.object(GraphRunner, "run", run_and_move)
    with Translator(t5, device="cuda") as translator, planted, suppress(CrossgazeError):
        translate(translator)
    assert fault in take_fault()
