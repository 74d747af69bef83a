"""The examples of the manual and of the OpenAPI schema, run with the real default models."""

import json
import re
import shutil
import tomllib
from contextlib import ExitStack

import pytest
import typer.main

from crossgaze.catalog.download.firefox_registry import Registry
from crossgaze.catalog.sources import DEFAULT_HUB_MODEL, bundled_models
from crossgaze.cli.commands import app
from crossgaze_models.config import Recipe
from tests.docs.manual import PAGES, ROOT, examples, words
from tests.docs.terminal import Terminal, shows
from tests.support.server import serving

# Every example is run, unless it starts with one of these patterns. Each has its reason.
NOT_RUN = {
    r"make |pip install |python3 -m venv |\.venv/bin/pip ": "installs packages from the network",
    r"docker |.* deploy/check-image\.sh ": "needs a container engine",
    r"kubectl ": "needs a cluster",
    r"crossgaze check --device cuda": "needs a GPU",
    r"crossgaze (pull|serve) --languages ": "downloads models",
    r"crossgaze serve -(?!-keys )|(\w+=\S+ |\.venv/bin/)crossgaze serve": (
        "the pages share one server, since each start takes seconds"
    ),
    r"crossgaze export google-t5/t5-small ": "the fixture t5_small_bundle makes this export",
    r"crossgaze export \./": "needs the reader's own checkpoint",
    r"crossgaze (train|finetune) |torchrun ": "takes from half a minute to hours",
    r"crossgaze evaluate --model runs/": "needs the model that the command before it trains",
    r"crossgaze check$": "times many translations; tests/service/cli/test_check.py runs it",
    r"python -m benchmarks\.": "takes minutes, and most need data that is not shipped",
    r'\[model\]|{"time": |{"models": ': "is checked by a test of its own, below",
}
FIRST_PAGE = ROOT / "docs/getting-started.md"


def is_exempt(example):
    return any(re.match(pattern, example.text) for pattern in NOT_RUN)


def only_example(page, start):
    [example] = [each for each in examples(ROOT / page) if each.text.startswith(start)]
    return example.text


@pytest.fixture(scope="module")
def server(t5_small_bundle):
    """A server with the default models, which all pages share."""
    flags = [part for name in [t5_small_bundle, *bundled_models()] for part in ("--model", name)]
    with serving(*flags, "--log-format", "json") as running:
        yield running


@pytest.fixture
def terminal(server, t5_small_bundle, cli, capsys, tmp_path, monkeypatch):
    """Works in an empty folder, where the default model's hub name is the path of its bundle."""
    link = tmp_path / DEFAULT_HUB_MODEL
    link.parent.mkdir()
    link.symlink_to(t5_small_bundle)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CROSSGAZE_THREADS", "1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ExitStack() as servers:

        def serve(*flags):
            if not flags:
                return server
            paths = [tmp_path / each if (tmp_path / each).is_file() else each for each in flags]
            return servers.enter_context(serving("--model", t5_small_bundle, *paths))

        yield Terminal(cli, capsys, serve)


def follow(page, terminal):
    terminal.run([each for each in examples(page) if not is_exempt(each)])


def test_the_first_page_gives_the_outputs_that_it_shows(terminal, tmp_path):
    follow(FIRST_PAGE, terminal)
    report = (tmp_path / "review.html").read_text(encoding="utf-8")
    first_entry = report.partition("<article")[2]
    confidence = re.search(r"<b>([\d.]+) ", first_entry)[1]
    cells = re.findall(r"<dd[^>]*>(.*?)</dd>", first_entry)[:2]
    row = " | ".join([confidence, *(re.sub("</?mark>", "**", each) for each in cells)])
    [shown] = re.findall(r"^\| (0\.\d+ .*) \|$", FIRST_PAGE.read_text(encoding="utf-8"), re.M)
    assert shows(shown, row), row


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page != FIRST_PAGE and not all(map(is_exempt, examples(page)))],
    ids=lambda page: page.name,
)
def test_the_examples_of_a_page_run_in_order(page, terminal, tmp_path):
    shutil.copytree(ROOT / "tests/docs/inputs", tmp_path, dirs_exist_ok=True)
    follow(page, terminal)


def test_each_reason_not_to_run_an_example_is_needed():
    texts = [each.text for page in PAGES for each in examples(page)]
    assert [each for each in NOT_RUN if not any(re.match(each, text) for text in texts)] == []


def test_the_commands_that_are_not_run_have_valid_arguments(subtests):
    commands = typer.main.get_command(app).commands
    start = re.compile(r"(?:^|[\s/])crossgaze\s+(?=(?:{})\b)".format("|".join(commands)))
    for example in (each for page in PAGES for each in examples(page) if is_exempt(each)):
        if found := start.search(example.text.partition("#")[0]):
            name, *arguments = words(example.text[found.end() :])
            with subtests.test(example.text):
                assert commands[name].make_context(name, arguments).params


@pytest.mark.parametrize(
    ("block", "complaint"),
    [
        ("console\n$ echo one\ntwo", "printed"),
        ("console\n$ echo 0.7\n0.8", "printed"),
        ("console\n$ echo one", "printed"),
        ("python\nprint(1)\n```\n```output\n2", "printed"),
        ("sh\nfalse\ntrue", "failed"),
        ("sh\ncurl 127.0.0.1:8000/gone", "failed"),
        ("sh\ncrossgaze translate --gone", "failed"),
        ("toml\nnew = 1", "cannot be run"),
        ("sh\nA=1 crossgaze --version", "cannot be run"),
        ("sh\ncurl --version", "cannot be run"),
    ],
)
def test_a_wrong_or_unchecked_example_fails(block, complaint, terminal, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"```{block}\n```\n", encoding="utf-8")
    with pytest.raises(AssertionError, match=complaint):
        follow(page, terminal)


def test_the_recipes_are_valid():
    toy = only_example("docs/training.md", "cat > toy.toml").splitlines()[1:-1]
    recipes = ["\n".join(toy), only_example("docs/training.md", "[model]")]
    models = [Recipe.model_validate(tomllib.loads(each)).model for each in recipes]
    assert [each.architecture for each in models] == ["bahdanau", "luong"]


def test_the_mirror_is_read(tmp_path):
    path = tmp_path / "models.json"
    path.write_text(only_example("docs/languages.md", '{"models": '), encoding="utf-8")
    assert Registry(path.as_uri(), seconds=5).release(("en", "pt")).architecture == "tiny"


def test_the_log_has_the_fields_shown(server):
    shown = json.loads(only_example("docs/operations.md", '{"time": '))
    body = {"text": "Tom chases Jerry.", "target": "de"}
    server.client.post("/v1/translate", json=body, headers={"X-Request-ID": shown["request_id"]})
    server.client.get("/v1/models")  # by its end, the line of the first request is written
    [line] = [json.loads(each) for each in server.log.splitlines() if shown["request_id"] in each]
    assert line == shown | {name: line[name] for name in ("time", "message", "seconds")}


def example_bodies(schema):
    """The schema's own examples, or else one that is made of its fields'."""
    fields = schema.get("properties", {}).items()
    joined = {name: field["examples"][0] for name, field in fields if "examples" in field}
    return schema.get("examples") or ([joined] if joined else [])


def test_openapi_examples(server, subtests):
    client = server.client
    document = client.get("/openapi.json").json()
    tried = set()
    for path, methods in document["paths"].items():
        content = methods.get("post", {}).get("requestBody", {}).get("content", {})
        schema = content.get("application/json", {}).get("schema", {})
        if reference := schema.get("$ref"):
            schema = document["components"]["schemas"][reference.rpartition("/")[2]]
        for body in example_bodies(schema):
            tried.add(path)
            with subtests.test(path):
                reply = client.post(path, json=body)
                assert reply.status_code == (201 if "glossaries" in path else 200), reply.text
                assert "event: error" not in reply.text
    native = {"/v1/translate", "/v1/translate/stream", "/v1/attention", "/v1/align"}
    assert tried >= native | {"/translate", "/detect", "/v2/translate"}
