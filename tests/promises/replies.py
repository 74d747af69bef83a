"""Facts about what a real server answers."""

import io
import json
import re
from xml.etree import ElementTree

import numpy as np
from prometheus_client.parser import text_string_to_metric_families

from tests.promises.shapes import value_facts

_HEADERS = (
    "access-control-allow-origin",
    "content-disposition",
    "retry-after",
    "www-authenticate",
)


def reply_facts(client, probes):
    facts = {}
    for name, (method, path, keywords) in probes.items():
        reply = client.request(method, path, **keywords)
        media_type = reply.headers.get("content-type", "").partition(";")[0]
        facts[name] = {"status": reply.status_code, "media_type": media_type}
        facts[name] |= {each: reply.headers[each] for each in _HEADERS if each in reply.headers}
        facts[name]["has"] = [each for each in ["x-request-id"] if each in reply.headers]
        if "warned" in name:
            facts |= _warning_facts(f"{name} x-crossgaze-warnings", reply.headers)
        if media_type in _READERS and path != "/openapi.json":
            facts |= _READERS[media_type](f"{name} body", reply)
    return facts


def metric_facts(client):
    """The service's own metrics. Those of the process depend on the platform."""
    facts = {}
    for family in text_string_to_metric_families(client.get("/metrics").text):
        for sample in family.samples:
            if sample.name.startswith("crossgaze_") and not sample.name.endswith("_created"):
                facts[sample.name] = {"type": family.type, "has": sorted(sample.labels)}
    return facts


def log_facts(log):
    entries = [json.loads(line) for line in log.splitlines() if line.startswith("{")]
    return value_facts("entry", *entries)


def _warning_facts(path, headers):
    """The file route gives JSON, and the other services' routes give a list of codes."""
    header = headers.get("x-crossgaze-warnings", "")
    if header.startswith("{"):
        return value_facts(path, json.loads(header))
    return {path: {"names_the_code": "number_mismatch" in header.split(", ")}}


def _json_facts(path, reply):
    body = reply.json()
    facts = value_facts(path, body)
    if f"{path}.error.code" in facts:
        facts[f"{path}.error.code"]["is"] = body["error"]["code"]
    if f"{path}.status" in facts:
        facts[f"{path}.status"]["is"] = body["status"]
    return facts


def _event_facts(path, reply):
    events = re.findall(r"^event: (.+)\ndata: (.+)\n\n", reply.text, re.MULTILINE)
    facts = {path: {"ends_with": [name for name, _ in events[-1:]]}}
    for kind in {name for name, _ in events}:
        facts |= value_facts(
            f"{path} {kind}", *(json.loads(data) for name, data in events if name == kind)
        )
    return facts


def _npz_facts(path, reply):
    with np.load(io.BytesIO(reply.content)) as arrays:
        return {
            f"{path}.{name}": {"kind": array.dtype.kind, "dimensions": array.ndim}
            for name, array in arrays.items()
        }


def _svg_facts(path, reply):
    return {path: {"root": ElementTree.fromstring(reply.content).tag}}


_READERS = {
    "application/json": _json_facts,
    "application/x-npz": _npz_facts,
    "image/svg+xml": _svg_facts,
    "text/event-stream": _event_facts,
}
