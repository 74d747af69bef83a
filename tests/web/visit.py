"""A page in the browser, and everything that went wrong in it."""

import re
import time
from contextlib import contextmanager
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

KEY = "open-sesame"
_PATIENCE = 60  # seconds; reached only when something hangs
_AWAITED_AFTER_A_FRAME = """async () => {
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return [...waitingFor].filter((each) => !each.isHeld).map((each) => each.name);
}"""
_HOLD = "(name) => waitingFor.forEach((each) => { each.isHeld = each.name === name; })"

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
        context.set_default_timeout(_PATIENCE * 1000)
        context.route(re.compile(f"^(?!{re.escape(self._home)})"), self._refuse)
        context.add_init_script(path=Path(__file__).with_name("waiting.js"))
        self.page = page = context.new_page()
        page.on("console", lambda line: line.type == "error" and self.problems.append(line.text))
        page.on("pageerror", lambda error: self.problems.append(str(error)))
        page.goto(self._home + path.removeprefix("/"))

    def _refuse(self, route):
        self.problems.append(f"a request to another host: {route.request.url}")
        route.abort()

    def _wait_for(self, missing):
        deadline = time.monotonic() + _PATIENCE
        while awaited := missing():
            assert time.monotonic() < deadline, f"still waiting for {awaited}"
            self.page.wait_for_timeout(10)

    def settle(self):
        """Waits until every reply that is not held back has been drawn.

        The page itself is asked: Playwright hears of requests late, and not of their reading.
        """
        self._wait_for(lambda: self.page.evaluate(_AWAITED_AFTER_A_FRAME))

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
        self.settle()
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
        self._wait_for(lambda: None if routes else route_name)
        self.page.evaluate(_HOLD, f"v1/{route_name}")
        reply = routes[0].fetch()
        assert reply.ok
        yield
        self.page.evaluate(_HOLD, None)
        routes[0].fulfill(response=reply)
        self.settle()

    def serious_violations(self):
        return [
            (each["id"], node["target"], node["failureSummary"])
            for each in Axe().run(self.page).response["violations"]
            if each["impact"] in ("serious", "critical")
            for node in each["nodes"]
        ]
