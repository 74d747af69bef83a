"""The examples of the README, the API page and the OpenAPI schema, run with the real models."""

import re

import pytest

from crossgaze.catalog.sources import DEFAULT_HUB_MODEL, bundled_models
from tests.docs.manual import ROOT, blocks, commands, words
from tests.support.programs import run_curl
from tests.support.server import serving

_ADDRESS = re.compile(r"(http://)?(localhost|127\.0\.0\.1):8000")
every_page = pytest.mark.parametrize("page", ["README.md", "docs/api.md"])


@pytest.fixture(scope="module")
def client(t5_small_bundle):
    """Of a server with the default models."""
    flags = [part for name in [t5_small_bundle, *bundled_models()] for part in ("--model", name)]
    with serving(*flags) as server:
        yield server.client


@pytest.fixture
def folder(t5_small_bundle, tmp_path, monkeypatch):
    """The working folder. In it, the default model's hub name is the path of its bundle."""
    link = tmp_path / DEFAULT_HUB_MODEL
    link.parent.mkdir()
    link.symlink_to(t5_small_bundle)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@every_page
def test_curl_examples(page, client, tmp_path_factory, subtests):
    examples = [each for each in commands(ROOT / page) if each.startswith("curl ")]
    assert examples
    for example in examples:
        with subtests.test(example):
            command, count = _ADDRESS.subn(str(client.base_url).rstrip("/"), example)
            assert count, "the example does not name the default address"
            folder = tmp_path_factory.mktemp("curl")
            printed = run_curl(command, folder)
            assert printed or any(file.stat().st_size for file in folder.iterdir())


@every_page
def test_python_examples(page, folder, capsys):
    examples = blocks(ROOT / page, "python")
    assert examples
    names = {}  # a block may go on from the one before
    for example in examples:
        exec(compile(example, page, "exec"), names)
    assert capsys.readouterr().out or len(list(folder.iterdir())) > 1


def test_command_examples_that_need_no_input_file(folder, cli, subtests):
    examples = [
        arguments[1:]
        for page in ("README.md", "docs/api.md")
        for arguments in map(words, commands(ROOT / page))
        if arguments[:2] in (["crossgaze", "translate"], ["crossgaze", "attention"])
        and "--input" not in arguments
    ]
    assert examples
    for arguments in examples:
        with subtests.test(" ".join(arguments)):
            outcome = cli(*arguments)
            assert outcome.status == 0, outcome.err
            assert outcome.out.strip()


def example_bodies(schema):
    """The schema's own examples, or else one that is made of its fields'."""
    fields = schema.get("properties", {}).items()
    joined = {name: field["examples"][0] for name, field in fields if "examples" in field}
    return schema.get("examples") or ([joined] if joined else [])


def test_openapi_examples(client, subtests):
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


def test_the_way_from_a_tmx_file_gives_what_the_manual_says(folder, cli):
    page = ROOT / "docs/adapting.md"
    [tmx] = blocks(page, "xml")
    (folder / "approved.tmx").write_text(tmx, encoding="utf-8")
    examples = [each for each in map(words, commands(page)) if each[1] == "translate"]
    assert len(examples) == 2
    for arguments in examples:
        assert f"`{cli(*arguments[1:]).out.strip()}`" in page.read_text(encoding="utf-8")
