import pytest

from tests.support.server import serving


@pytest.fixture(scope="session")
def server(zoo):
    """t5 (en to de and fr), then marian (en to de), both in float32."""
    with serving("--model", zoo.bundle("t5"), "--model", zoo.bundle("marian")) as running:
        yield running


@pytest.fixture
def client(server):
    return server.client


@pytest.fixture
def post(client):
    """Posts to a /v1 route, into German unless told otherwise, and gives the reply's JSON."""

    def send(route, text, **fields):
        reply = client.post(f"/v1/{route}", json={"text": text, "target": "de", **fields})
        assert reply.status_code == 200, reply.text
        assert reply.headers["content-type"] == "application/json"
        return reply.json()

    return send
