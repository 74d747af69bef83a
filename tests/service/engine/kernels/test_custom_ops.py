"""custom_ops.c calls ONNX Runtime by the indexes of its function table. These tests hold them."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hatch_build
from crossgaze.engine import kernels
from crossgaze.engine.kernels.step_replay import Recording
from crossgaze.engine.runtime.device import choose_device, open_session, session_options
from crossgaze_base.bundle import WEIGHTS
from crossgaze_export import graphs
from crossgaze_export.graphs.builder import Builder, WeightFile


@pytest.fixture
def session(tmp_path):
    """The function has AddAndNorm's name and another body, so a result shows which of them ran."""
    with (tmp_path / WEIGHTS).open("wb") as file:
        g = Builder("tested", WeightFile(file), "int8")
        x, constants = g.input("x", np.float32, "R", "W"), (np.ones(4, "f4"), np.array(0, "f4"))
        results = g.fused("AddAndNorm", lambda g, a, b, *_: [g.Neg(a), g.Neg(b)], x, x, *constants)
        for name, each in zip(("normed", "total"), results, strict=True):
            g.output(name, each, np.float32, "R", "W")
    options = session_options(1, kernels.choose_kernels().library)
    return open_session(g.serialize(), choose_device("cpu"), options)


def test_a_kernel_is_registered_reads_its_inputs_and_writes_its_outputs(session):
    normed, total = session.run(None, {"x": np.full((3, 4), 2, np.float32)})
    assert_array_equal(normed, np.ones((3, 4)))
    assert_array_equal(total, np.full((3, 4), 4))


def test_a_kernels_failure_becomes_an_exception(session):
    with pytest.raises(Exception, match=r"break the rule SHAPED\(gain, width\)"):
        session.run(None, {"x": np.ones((3, 5), np.float32)})


def test_a_kernel_knows_which_of_its_inputs_are_constants(session):
    """A run can be replayed only if every input is bound or known to be a constant."""
    x, binding = np.ones((3, 4), np.float32), session.io_binding()
    binding.bind_cpu_input("x", x)
    binding.bind_output("normed")

    def can_replay(bound):
        library = kernels.choose_kernels().library
        return Recording(library, bound, lambda: session.run_with_iobinding(binding)).can_replay

    assert can_replay([x.ctypes.data]) and not can_replay([])


def test_every_kernel_is_for_a_function_that_the_export_writes():
    entries = (hatch_build.SOURCES / "runtime" / "custom_ops.c").read_text(encoding="utf-8")
    builders = "".join(each.read_text("utf-8") for each in Path(graphs.__path__[0]).rglob("*.py"))
    names = re.findall(r'ENTRY\(("\w+")', entries)
    assert names and [name for name in names if name not in builders] == []
