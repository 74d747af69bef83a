"""Facts about the command line: flags, variables, the names it knows and the JSON it prints."""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import typer
from pydantic import TypeAdapter
from typer.testing import CliRunner

from tests.promises.shapes import input_facts, value_facts

_RAY_SCRIPT = Path(__file__).parents[2] / "deploy" / "ray_serve.py"
_ARCHITECTURES = ["bahdanau", "gnmt", "luong", "seq2seq", "transformer"]
_BUNDLED_MODELS = [f"en-zh-{each}" for each in _ARCHITECTURES]
_RECIPES = [*_ARCHITECTURES, *_BUNDLED_MODELS, "multi30k-bahdanau", "multi30k-transformer"]
_BAD_VALUES = {
    "CROSSGAZE_API_KEY": "schlüssel",
    "CROSSGAZE_CORS_ORIGIN": "bücher",
    "CROSSGAZE_DEVICE": "abacus",
    "CROSSGAZE_KERNELS": "abacus",
    "CROSSGAZE_LOG_FORMAT": "morse",
    "CROSSGAZE_MAX_ATTENTION_CELLS": "many",
    "CROSSGAZE_MAX_BEAM_SIZE": "many",
    "CROSSGAZE_MAX_BODY_BYTES": "many",
    "CROSSGAZE_MAX_FILE_BYTES": "many",
    "CROSSGAZE_MAX_REQUESTS": "many",
    "CROSSGAZE_MAX_TEXTS": "many",
    "CROSSGAZE_OFFLINE": "perhaps",
    "CROSSGAZE_PORT": "many",
    "CROSSGAZE_PRECISION": "int3",
    "CROSSGAZE_STUCK_SECONDS": "many",
    "CROSSGAZE_THREADS": "many",
}


def application():
    """The only import from inside the package."""
    from crossgaze.cli.commands import app

    return app


def command_facts(bundle):
    facts = {}
    for name, command in typer.main.get_command(application()).commands.items():
        facts |= _parameter_facts(name, command.params)
    with tempfile.TemporaryDirectory() as folder:
        return facts | _printed_facts(bundle, Path(folder)) | _name_facts(Path(folder))


def variable_facts(int8_bundle):
    """A variable is read if a bad value is refused by its name."""
    facts = {}
    # The second is no model, so that no server starts where a variable goes unread.
    models = ["--model", int8_bundle, "--model", int8_bundle.parent]
    for name, value in _BAD_VALUES.items():
        env = {"CROSSGAZE_HOST": "127.0.0.1", "CROSSGAZE_PORT": "0", name: value}
        facts[name] = {"bad_value_is_refused": name in _refusal("serve", *models, env=env)}
    return facts


def ray_facts():
    """From the script's help, which needs no Ray."""
    shown = subprocess.run(
        [sys.executable, _RAY_SCRIPT, "--help"],
        env=os.environ | {"TERMINAL_WIDTH": "400"},
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    facts = {}
    for line in re.sub(r"\x1b\[[\d;]*m", "", shown.stdout).splitlines():
        if flag := re.match(r"\W+(--[a-z-]+)", line):
            default = re.search(r"\[default: (.*?)]", line)
            variables = re.findall(r"env var: (\w+)", line)
            facts[flag[1]] = {"variables": variables, "default": default and default[1]}
    return facts


def _parameter_facts(command, parameters):
    facts, required = {}, []
    # An argument is known by its place, since nobody types its name.
    arguments = [each for each in parameters if each.param_type_name == "argument"]
    for each in parameters:
        names = [f"argument {arguments.index(each) + 1}"] if each in arguments else each.opts
        if each.required:
            required.append(names[0])
        bounds = {"minimum": getattr(each, "min", None), "maximum": getattr(each, "max", None)}
        schema = TypeAdapter(each.type_descriptor.annotation).json_schema()
        schema |= {bound: value for bound, value in bounds.items() if value is not None}
        schema["default"] = _default(each)
        variables = [each.envvar] if isinstance(each.envvar, str) else list(each.envvar or [])
        for name in [*names, *each.secondary_opts]:
            facts |= input_facts(f"{command} {name}", schema, schema)
            if variables:
                facts[f"{command} {name}"]["variables"] = variables
    return facts | {command: {"requires": required}}


def _default(parameter):
    """The limits of `serve` show their defaults in their help alone."""
    stated = re.search(r"Default: (\d+)( MiB)?\.", parameter.help or "")
    if parameter.default is None and stated:
        return int(stated[1]) * (2**20 if stated[2] else 1)
    return parameter.default


def _printed_facts(bundle, folder):
    lines = folder / "lines.txt"
    lines.write_text("Tom chases Jerry.\n", encoding="utf-8")
    languages = ["--from", "en", "--to", "de"]
    commands = {
        "models": [],
        "translate": ["Hello.", *languages, "--max-tokens", "2"],
        "align": ["--input", lines, "--translation", lines, *languages, "--threshold", "0"],
    }
    facts = {}
    for name, arguments in commands.items():
        result = _run(name, *arguments, "--model", bundle, "--json")
        if result.exit_code == 0:
            facts |= value_facts(f"{name} --json output", json.loads(result.stdout))
    return facts


def _name_facts(folder):
    """Each command is made to fail early, for a cause that only a known name gets as far as."""
    taken, absent = folder / "taken", folder / "absent.tsv"
    taken.mkdir()
    (taken / "notes.txt").touch()
    facts = {}
    for name in _BUNDLED_MODELS:
        refusal = _refusal("export", name, "--offline", "--output", taken)
        facts[f"export {name}"] = {"is_known": taken.name in refusal and name not in refusal}
    data = ["--from", "en", "--to", "de", "--train", absent, "--dev", absent]
    for name in _RECIPES:
        refusal = _refusal("train", name, *data, "--output", folder / "run")
        facts[f"train {name}"] = {"is_known": absent.name in refusal and name not in refusal}
    return facts


def _run(*arguments, env=None):
    return CliRunner().invoke(application(), list(map(str, arguments)), env=env)


def _refusal(*arguments, env=None):
    result = _run(*arguments, env=env)
    return f"{result.output} {result.exception}" if result.exit_code else ""
