from contextlib import ExitStack
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

from crossgaze.catalog.sources import bundled_models
from crossgaze_models.checkpoint import CHECKPOINT
from tests.models.tiny import tiny_checkpoint
from tests.support.programs import find_program
from tests.support.server import serving
from tests.web.visit import KEY, Visit

_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
]


# Not for the session: Playwright keeps an event loop running, which asyncio.run would refuse.
@pytest.fixture(scope="module")
def browser():
    # The shell opens a page for a sixth of the whole browser's work.
    path = find_program("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=_FLAGS) as chromium,
    ):
        yield chromium


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The bundled models, a tiny one into German without attention, and a tiny one out of German.

    It demands a key.
    """
    back = tiny_checkpoint("transformer")
    about = back.about.model_copy(update={"source": "de", "target": "en"})
    tiny = {"tiny-seq2seq": tiny_checkpoint("seq2seq"), "tiny-de-en": replace(back, about=about)}
    folder = tmp_path_factory.mktemp("models")
    for name, model in tiny.items():
        (folder / name).mkdir()
        model.save(folder / name / CHECKPOINT)
    names = [*bundled_models(), *(folder / name for name in tiny)]
    flags = [part for name in names for part in ("--model", name)]
    with serving(*flags, "--api-key", KEY, "--threads", 1) as running:
        running.client.headers["Authorization"] = f"Bearer {KEY}"
        yield running


@pytest.fixture
def visit(browser, request):
    """Opens a page, which must end without an error and without a request to another host."""
    visits = []

    def open_page(path="/", *, with_key=True, width=1280, at=None, routes=None, **options):
        at = at or request.getfixturevalue("server")
        context = browser.new_context(
            viewport={"width": width, "height": 900},
            extra_http_headers={"Authorization": f"Bearer {KEY}"} if with_key else {},
            permissions=["clipboard-read", "clipboard-write"],
            **options,
        )
        for pattern, handler in (routes or {}).items():
            context.route(pattern, handler)
        visits.append(Visit(contexts.enter_context(context), at.client.base_url, path))
        return visits[-1]

    with ExitStack() as contexts:
        yield open_page
        for each in visits:
            each.settle()
            assert each.problems == []


@pytest.fixture
def playground(visit):
    """The page, once it has translated its first example."""
    opened = visit()
    opened.wait_for_translation()
    return opened


@pytest.fixture
def page(playground):
    return playground.page


@pytest.fixture
def post(server):
    """What the service itself answers, to hold the page against."""

    def send(route, **fields):
        reply = server.client.post(f"/v1/{route}", json={"source": "en", "target": "zh", **fields})
        assert reply.status_code == 200, reply.text
        return reply.json()["translations"][0] if route == "translate" else reply.json()

    return send
