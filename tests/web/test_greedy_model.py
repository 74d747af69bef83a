"""A model whose own beam is 1 still offers alternatives, and they change no translation."""

import pytest

from tests.support.server import serving

TEXT = "The children are playing in the garden."
ROUTE = {"source": "en", "target": "pt"}


@pytest.fixture(scope="module")
def greedy_server(firefox_bundles):
    with serving("--model", firefox_bundles["en-pt"], "--threads", 1) as running:
        yield running


@pytest.fixture(scope="module")
def translation(greedy_server):
    reply = greedy_server.client.post("/v1/translate", json={"text": TEXT, **ROUTE})
    return reply.json()["translations"][0]["text"]


def test_the_playground_offers_them(greedy_server, translation, visit):
    opened = visit(at=greedy_server)
    opened.wait_for_translation()
    opened.translate(TEXT)
    assert opened.page.text_content("#output") == translation
    assert len(opened.texts("#alternatives button")) > 1


@pytest.mark.parametrize("count", [2, 6])
def test_libretranslate_gives_them(greedy_server, translation, count):
    fields = {"q": TEXT, "alternatives": count, **ROUTE}
    reply = greedy_server.client.post("/translate", json=fields).json()
    assert reply["translatedText"] == translation
    assert count - 1 <= len(set(reply["alternatives"]) - {translation}) <= count
