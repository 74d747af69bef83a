import sysconfig
from functools import cache

import numpy as np
import pytest

import hatch_build
from crossgaze.engine import kernels
from crossgaze.engine.runtime.device import choose_device, open_session, session_options
from crossgaze_base.bundle import WEIGHTS
from crossgaze_export.graphs.builder import Builder, WeightFile
from tests.support.once import made_once

IMITATIONS = ["IMITATE_AVX512", "IMITATE_AVXVNNI"]


@pytest.fixture(scope="session")
def library(run_folder):
    folder = run_folder / "kernels"

    @cache
    def find(name):
        if name not in IMITATIONS:
            return kernels.usable_libraries()[name]
        flags = [f"-D{name}", "-Wno-psabi"]
        return made_once(
            folder / f"{name}.so", lambda path: hatch_build.compile_kernels(path, flags, folder)
        )

    return find


@pytest.fixture(params=[*kernels.usable_libraries(), *IMITATIONS])
def any_build(request, library):
    """What this processor can run, and the VNNI builds with their one instruction spelt out."""
    return library(request.param)


@pytest.fixture
def both(tmp_path):
    """Builds a graph, and gives its plain session and the one with kernels, as functions."""

    def open_both(build, library=None):
        with (tmp_path / WEIGHTS).open("wb") as file:
            g = Builder("tested", WeightFile(file), "int8")
            for number, each in enumerate(build(g) or []):
                dtype = np.int64 if each.name == "ids" else np.float32
                g.output(f"out{number}", each, dtype, None, None)
        assert g.function_names
        (tmp_path / "g.onnx").write_bytes(g.serialize())
        library = library or kernels.choose_kernels().library
        plain = open_session(tmp_path / "g.onnx", choose_device("cpu"))
        compiled = open_session(
            tmp_path / "g.onnx", choose_device("cpu"), session_options(1, library)
        )

        def with_kernels(**feeds):
            alone = compiled.run(None, feeds)
            kernels.use_threads(library, 3)
            try:
                shared = compiled.run(None, feeds)
            finally:
                kernels.use_threads(library, 1)
            assert [each.tobytes() for each in shared] == [each.tobytes() for each in alone]
            return shared

        return (lambda **feeds: plain.run(None, feeds)), with_kernels

    return open_both


@pytest.fixture(autouse=True)
def only_where_there_are_kernels():
    if sysconfig.get_platform() != "linux-x86_64":
        pytest.skip("the kernels are for x86-64 Linux")
