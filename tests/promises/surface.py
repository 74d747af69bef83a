"""The names that users' programs rely on. `python -m tests.promises.surface` records new ones."""

import dataclasses
import inspect
import re
from pathlib import Path

import typer.main
from fastapi.routing import APIRoute
from prometheus_client.parser import text_string_to_metric_families

import crossgaze
from crossgaze.api.app import ROUTE_GROUPS
from crossgaze.api.settings import Settings
from crossgaze.cli.commands import app
from crossgaze_models.config import shipped_recipes
from deploy import ray_serve
from tests.promises.pinned import RELEASES, read_facts, write_facts
from tests.service.serving.harness import running

SNAPSHOT = Path(__file__).with_name("surface.json")
_PAGES = "/", "/docs", "/openapi.json", "/static/index.html"


def serving_a_bundle():
    return running(RELEASES[0] / "bundles" / "t5-float32")


def current_surface():
    """Maps each route, command and public name to the names of its fields, flags or members."""
    surface = dict([*_python(), *_commands(), *_http()])
    return {name: sorted(set(members)) for name, members in surface.items()}


def _python():
    yield "crossgaze", crossgaze.__all__
    for name in crossgaze.__all__:
        kind = getattr(crossgaze, name)
        members = [each for each in dir(kind) if not each.startswith("_")]
        if issubclass(kind, Exception):
            members = [each.__name__ for each in kind.__mro__[1:-3]]
        if dataclasses.is_dataclass(kind):
            members += [each.name for each in dataclasses.fields(kind)]
        yield f"crossgaze.{name}", members
    for name, method in inspect.getmembers(crossgaze.Translator, inspect.isfunction):
        if name == "__init__" or not name.startswith("_"):
            parameters = inspect.signature(method).parameters.values()
            named = [each.name for each in parameters if each.kind != each.VAR_KEYWORD]
            yield f"crossgaze.Translator.{name}", named


def _commands():
    ray = typer.Typer(add_completion=False)
    ray.command()(ray_serve.main)
    commands = typer.main.get_command(app).commands | {"ray": typer.main.get_command(ray)}
    for name, command in commands.items():
        options = [each for each in command.params if each.param_type_name == "option"]
        names = [[*each.opts, *each.secondary_opts, each.envvar] for each in options]
        yield f"command {name}", [each for own in names for each in own if each]
    yield "recipes", shipped_recipes()
    sources = (each.read_text("utf-8") for each in Path(crossgaze.__path__[0]).rglob("*.py"))
    spelt_out = re.findall(r'"(CROSSGAZE_[A-Z_]+)"', "".join(sources))
    yield "variables", [*spelt_out, *(f"CROSSGAZE_{n.upper()}" for n in Settings.model_fields)]


def _http():
    with serving_a_bundle() as server:
        document = server.client.get("/openapi.json").json()
        metrics = text_string_to_metric_families(server.client.get("/metrics").text)
        pages = [each for each in _PAGES if server.client.get(each).is_success]
        routes = [each for group in ROUTE_GROUPS for each in group.routes(server.service).routes]
    names = [each.name for each in metrics if not each.name.endswith("_created")]
    yield "metrics", [each for each in names if each.startswith("crossgaze_")]
    yield "pages", pages
    # These include the routes that OpenAPI leaves out.
    routes = [each for each in routes if isinstance(each, APIRoute)]
    yield "routes", [f"{method} {each.path}" for each in routes for method in each.methods]
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            asked = [each["name"] for each in operation.get("parameters", [])]
            asked += _fields(operation.get("requestBody", {}), document)
            replies = [each for status, each in operation["responses"].items() if status < "300"]
            yield f"{method.upper()} {path} request", asked
            yield f"{method.upper()} {path} reply", _fields(replies, document)


def _fields(node, document, path=""):
    """Yields the dotted path of each field and each choice, so a schema's own name may change."""
    if isinstance(node, list):
        for each in node:
            yield from _fields(each, document, path)
    elif isinstance(node, dict):
        if "$ref" in node:
            node = document["components"]["schemas"][node["$ref"].rpartition("/")[2]]
        yield from (f"{path[:-1]}={choice}" for choice in node.get("enum", []))
        for name, schema in node.get("properties", {}).items():
            yield path + name
            yield from _fields(schema, document, f"{path}{name}.")
        yield from _fields([node[key] for key in node if key != "properties"], document, path)


if __name__ == "__main__":
    recorded = read_facts(SNAPSHOT)
    manual = "".join(each.read_text("utf-8") for each in SNAPSHOT.parents[2].glob("docs/*.md"))
    documented = {"__init__", *re.findall(r"\w+", " ".join(re.findall(r"`+([^`]+)`+", manual)))}
    for name, members in current_surface().items():
        if name.startswith("crossgaze."):  # of a class, only what the manual names is a promise
            is_named = name.rpartition(".")[2] in {*documented, *crossgaze.__all__}
            members = [each for each in members if is_named and each in documented]
        recorded[name] = sorted({*recorded.get(name, []), *members})
    write_facts(SNAPSHOT, {name: members for name, members in recorded.items() if members})
