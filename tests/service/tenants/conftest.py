import pytest

from tests.service.serving.harness import Steps


@pytest.fixture
def keys_file(tmp_path):
    """Writes the file. The tenant shop has the key shop-key, and so on."""

    def write(**settings):
        tables = (f'[{name}]\nkeys = ["{name}-key"]\n{own}\n' for name, own in settings.items())
        (tmp_path / "keys.toml").write_text("".join(tables), encoding="utf-8")
        return tmp_path / "keys.toml"

    return write


@pytest.fixture
def engine(monkeypatch):
    return Steps(monkeypatch)
