"""Facts about the routes, as /openapi.json describes them."""

from tests.promises.shapes import input_facts, output_facts


def openapi_facts(document):
    facts = {}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            facts |= _request_facts(route, operation, document)
            facts |= _reply_facts(route, operation["responses"], document)
    return facts


def _request_facts(route, operation, document):
    facts, required = {}, []
    for each in operation.get("parameters", []):
        name = f"{each['in']}.{each['name']}"
        facts |= input_facts(f"{route} {name}", each["schema"], document)
        if each.get("required"):
            required.append(name)
    body = operation.get("requestBody", {})
    if body.get("required"):
        required.append("body")
    for media_type, content in body.get("content", {}).items():
        facts |= input_facts(f"{route} {media_type} body", content["schema"], document)
    return facts | {route: {"requires": required}}


def _reply_facts(route, replies, document):
    facts = {f"{route} statuses": {"has": sorted(replies)}}
    reply = replies.get("200", {})  # the errors' shapes are taken from real replies
    for name in reply.get("headers", {}):
        facts[f"{route} 200 header {name.lower()}"] = {}
    for media_type, content in reply.get("content", {}).items():
        facts |= output_facts(f"{route} 200 {media_type}", content.get("schema", {}), document)
    return facts
