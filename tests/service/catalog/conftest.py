import json

import pytest

from crossgaze.catalog.opus_mt import pairs_of
from tests.hub import running_hub


@pytest.fixture
def hub(zoo, cache, tmp_path, monkeypatch):
    """Has a tiny Marian under each name of the catalogue, for the processes that a test starts."""
    own = {path.name: path.read_bytes() for path in zoo.checkpoint("marian").iterdir()}

    def files_of(name, revision):
        if not (pairs := pairs_of(name)):
            return None
        source, target = name.split("-")[-2:] if len(pairs) > 1 else pairs[0]
        languages = {"source_lang": source, "target_lang": target}
        card = f"---\nlicense: licence-of-{revision}\n---\n"
        return own | {
            "tokenizer_config.json": json.dumps(languages).encode(),
            "README.md": card.encode(),
        }

    with running_hub(files_of) as running:
        for name in ("HF_HUB_OFFLINE", "HF_HUB_CACHE", "HF_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HF_ENDPOINT", running.url)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield running
