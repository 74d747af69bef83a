import pytest

from tests.service.serving.harness import Steps, running


@pytest.fixture(scope="session")
def plain(zoo):
    """The tiny t5, with every setting at its default."""
    with running(zoo.bundle("t5")) as server:
        yield server


@pytest.fixture
def engine(monkeypatch):
    return Steps(monkeypatch)
