"""A page in the browser, and everything that went wrong in it."""

import re
import time
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

KEY = "open-sesame"
_PATIENCE = 60  # seconds; reached only when something hangs
_NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"

expect.set_options(timeout=_PATIENCE * 1000)


def labels(tokens):
    """As a heatmap shows them."""
    own = [token["text"].replace("▁", "·") for token in tokens]
    return [
        f"{token['stands_for']} ({text})" if "stands_for" in token else text
        for token, text in zip(tokens, own, strict=True)
    ]


class Visit:
    def __init__(self, context, address, path):
        self.problems = []
        self._home = str(address.join("/"))
        self._pending = set()
        self._held = set()
        context.set_default_timeout(_PATIENCE * 1000)
        context.route(re.compile(f"^(?!{re.escape(self._home)})"), self._refuse)
        self.page = page = context.new_page()
        page.on("console", lambda line: line.type == "error" and self.problems.append(line.text))
        page.on("pageerror", lambda error: self.problems.append(str(error)))
        page.on("request", lambda request: self._pending.add(request))
        for end in ("requestfinished", "requestfailed"):
            page.on(end, lambda request: self._pending.discard(request))
        page.goto(self._home + path.removeprefix("/"))

    def _refuse(self, route):
        self.problems.append(f"a request to another host: {route.request.url}")
        route.abort()

    def _wait_until(self, condition):
        deadline = time.monotonic() + _PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"still waiting, with {self._pending} on the way"
            self.page.wait_for_timeout(10)

    def settle(self):
        """Waits until every reply that is not held back has been drawn."""

        def is_idle():
            return not self._pending - self._held

        def stays_idle():
            self.page.evaluate(_NEXT_FRAME)
            return is_idle()

        self._wait_until(lambda: is_idle() and stays_idle())

    def wait_for_translation(self):
        expect(self.page.locator("#output")).to_have_attribute("aria-busy", "false")
        self.settle()

    def translate(self, text):
        self.page.fill("#text", text)
        self.page.press("#text", "Control+Enter")
        self.wait_for_translation()

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def copied_by(self, button):
        self.page.click(button)
        return self.clipboard()

    def clipboard(self):
        return self.page.evaluate("navigator.clipboard.readText()")

    def expect_refusal(self, status):
        """Chromium itself logs every reply with an error status."""
        self.wait_for_translation()
        assert self.problems
        assert all(f"responded with a status of {status}" in each for each in self.problems)
        self.problems.clear()

    @contextmanager
    def slow_reply(self, route_name, provoke):
        """The reply that `provoke` asks for arrives only when the block has ended."""
        routes = []
        self.page.route(f"**/v1/{route_name}", lambda route: routes.append(route), times=1)
        provoke()
        self._wait_until(lambda: routes)
        self._held = {routes[0].request}
        reply = routes[0].fetch()
        assert reply.ok
        yield
        self._held = set()
        routes[0].fulfill(response=reply)
        self.settle()

    def serious_violations(self):
        return [
            (each["id"], node["target"], node["failureSummary"])
            for each in Axe().run(self.page).response["violations"]
            if each["impact"] in ("serious", "critical")
            for node in each["nodes"]
        ]
