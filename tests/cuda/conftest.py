"""Each test here runs in a second process, which has the null device on LD_LIBRARY_PATH.

So its arguments must be picklable, and it patches with unittest.mock.
"""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from unittest.mock import patch

import pytest

from tests.cuda.null_device.build import build, provider
from tests.cuda.null_device.controls import take_fault


@pytest.fixture(scope="session")
def libraries(tmp_path_factory):
    if provider() is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("the null device needs onnxruntime-gpu on Linux")
    return build(tmp_path_factory.mktemp("null_device"))


@pytest.fixture(scope="module", autouse=True)
def process(libraries):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        with patch.dict(os.environ, LD_LIBRARY_PATH=str(libraries)):
            executor.submit(take_fault).result()
        yield executor


def _without_misuse(test):
    take_fault()
    test()
    fault = take_fault()
    assert not fault, fault


def pytest_pyfunc_call(pyfuncitem):
    arguments = {name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames}
    test = partial(pyfuncitem.obj, **arguments)
    pyfuncitem.funcargs["process"].submit(_without_misuse, test).result()
    return True


@pytest.fixture
def t5(zoo):
    return zoo.bundle("t5", "float16")
