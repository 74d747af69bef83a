"""The public surface of the code at hand, as named facts. A name starts with its section's."""

from tests.promises.calls import MODEL
from tests.promises.commands import command_facts, ray_facts, variable_facts
from tests.promises.library import library_facts
from tests.promises.openapi import openapi_facts
from tests.promises.probes import GUARDED_PROBES, GUARDS, OPEN_PROBES
from tests.promises.replies import log_facts, metric_facts, reply_facts
from tests.support.server import serving


def _http_facts(bundles):
    with serving("--model", bundles / MODEL, "--threads", 1) as server:
        return {
            **_under("schema", openapi_facts(server.client.get("/openapi.json").json())),
            **_under("reply", reply_facts(server.client, OPEN_PROBES)),
            **_under("metric", metric_facts(server.client)),
        }


def _guarded_facts(bundles):
    with serving("--threads", 1, env=GUARDS | {"CROSSGAZE_MODEL": bundles / MODEL}) as server:
        replies = reply_facts(server.client, GUARDED_PROBES)
        return _under("reply", replies) | _under("log", log_facts(server.log))


SECTIONS = {
    "python": lambda bundles: library_facts(bundles / MODEL),
    "command": lambda bundles: command_facts(bundles / MODEL),
    "variable": lambda bundles: variable_facts(bundles / "t5-int8"),
    "ray": lambda bundles: ray_facts(),
    "http": _http_facts,
    "guarded": _guarded_facts,
}


def capture(section, release):
    """The release lends its bundles, so that the same models answer then and now."""
    return _under(section, SECTIONS[section](release / "bundles"))


def _under(heading, facts):
    return {f"{heading} {name}": fact for name, fact in facts.items()}
