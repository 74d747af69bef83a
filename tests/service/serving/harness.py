"""A server in this process, whose engine a test can hold, fail and watch."""

import http.client
import json
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass

import httpx
from prometheus_client.parser import text_string_to_metric_families

from crossgaze import Translator
from crossgaze.api.http.server import Server, claim_port
from crossgaze.api.service import Service
from crossgaze.api.settings import Settings
from crossgaze.engine.scheduling.worker import Worker

PATIENCE = 120  # seconds; reached only when something hangs
HELLO = {"text": "Hello.", "source": "en", "target": "de"}
JSON = {"Content-Type": "application/json"}


def greetings(count):
    """All differ, since a request searches a repeated one once."""
    return [f"Hello {number}." for number in range(count)]


@dataclass
class Running:
    service: Service
    client: httpx.Client
    server: Server

    def translate(self, route="translate", **fields):
        return self.client.post(f"/v1/{route}", json=HELLO | fields)


@contextmanager
def running(bundle, memory=None, *, others=(), **settings):
    with (
        Translator(bundle, *others, device="cpu", threads=1, memory=memory) as translator,
        claim_port("127.0.0.1", 0) as listener,
        tempfile.TemporaryDirectory() as folder,
    ):
        service = Service(translator, Settings(**{"database": f"sqlite:///{folder}/a", **settings}))
        server = Server(service)
        listener.listen()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            with httpx.Client(base_url=address, timeout=PATIENCE, trust_env=False) as client:
                yield Running(service, client, server)
        finally:
            server.should_exit = server.force_exit = True
            thread.join(PATIENCE)
            service.stop()


class Steps:
    """Stands between the workers and the model. `before_step` gets the newly admitted tasks."""

    def __init__(self, monkeypatch):
        self.before_step = lambda tasks: None
        self.admitted = 0
        step = Worker._step

        def watched(batches, turn, tasks):
            self.admitted += len(tasks)
            self.before_step(list(tasks.values()))
            return step(batches, turn, tasks)

        monkeypatch.setattr(Worker, "_step", watched)

    @contextmanager
    def held(self, when=lambda tasks: True):
        """Gives an event that is set once a step is being held."""
        holding, released = threading.Event(), threading.Event()
        self.release = released.set

        def hold(tasks):
            if when(tasks):
                holding.set()
                released.wait(PATIENCE)

        self.before_step = hold
        try:
            yield holding
        finally:
            released.set()


@contextmanager
def sent(client, route, **fields):
    """A request whose reply has not been read. Leaving the block hangs up."""
    address = client.base_url
    with closing(http.client.HTTPConnection(address.host, address.port, PATIENCE)) as connection:
        connection.request("POST", f"/v1/{route}", json.dumps(HELLO | fields), JSON)
        yield connection


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def metric(client, name, **labels):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return sum(
        sample.value
        for family in families
        for sample in family.samples
        if sample.name == f"crossgaze_{name}" and labels.items() <= sample.labels.items()
    )


def refusal(reply):
    error = reply.json()["error"]
    return reply.status_code, error["code"], error["message"]


def events(reply):
    assert reply.status_code == 200, reply.text
    assert reply.headers["content-type"] == "text/event-stream"
    *blocks, rest = reply.text.split("\n\n")
    assert not rest
    return [
        (name.removeprefix("event: "), json.loads(data.removeprefix("data: ")))
        for name, data in map(str.splitlines, blocks)
    ]


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def begin(stack, server, key, body=None, declared=None):
    """A request whose reply is not read. With a `declared` length, no body is sent."""
    address = server.client.base_url
    connection = http.client.HTTPConnection(address.host, address.port, PATIENCE)
    headers = JSON | bearer(key) | ({"Content-Length": str(declared)} if declared else {})
    connection.request("POST", "/v1/translate", body and json.dumps(body), headers)
    return stack.enter_context(closing(connection))
