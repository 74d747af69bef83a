"""Runs a page's examples in the working folder, as its reader would."""

import os
import re
import subprocess
import sys
from itertools import groupby
from pathlib import Path

from tests.docs.manual import Example, words
from tests.support.programs import find_program

_ADDRESS = re.compile(r"(http://)?(localhost|127\.0\.0\.1):8000")
_DECIMAL = r"-?\d+\.\d+(?:e-\d+)?"
_TOLERANCE = 0.03  # each processor's kernels round a little differently
# An HTTP error fails an example, unless the page shows the reply.
_CURL = 'curl() { command curl -q -sS %s "$@"; }'
_PATIENCE = 120  # seconds; reached only when something hangs


def shows(shown, printed):
    """Whether a page's output is the real one. `...` stands for any text."""
    parts = re.split(rf"(\.\.\.|{_DECIMAL})", shown.strip())
    numbers = [float(each) for each in parts[1::2] if each != "..."]
    parts[::2] = map(re.escape, parts[::2])
    parts[1::2] = [".*?" if each == "..." else f"({_DECIMAL})" for each in parts[1::2]]
    found = re.fullmatch("".join(parts), printed.strip(), re.DOTALL)
    pairs = zip(numbers, map(float, found.groups()), strict=True) if found else ()
    return bool(found) and all(abs(one - other) <= _TOLERANCE for one, other in pairs)


class Terminal:
    """`crossgaze` and Python run in this process, which spares their imports, and the rest in bash.

    `serve` takes the flags of `crossgaze serve`, and gives a running server.
    """

    def __init__(self, cli, capsys, serve):
        self._cli, self._capsys, self._serve = cli, capsys, serve
        self._server = serve()
        self._python_names = {}
        self._status = 0

    def run(self, examples):
        for example in examples:
            assert _is_runnable(example), f"{example.text}\ncannot be run: change it, or exempt it"
        examples = list(_with_scripts_joined(examples))
        for example, following in zip(examples, [*examples[1:], None], strict=True):
            self._status, printed = self._run(example)
            shows_status = following and following.text == "echo $?"
            assert self._status == 0 or shows_status, f"{example.text}\nfailed:\n{printed}"
            if (shown := example.output) is not None:
                if example.text.startswith("curl "):  # the page wraps a long reply, and indents it
                    shown = re.sub(r"\n +", "", shown)
                assert shows(shown, printed), f"{example.text}\nprinted:\n{printed}"

    def _run(self, example):
        """Gives the exit status and the output."""
        if example.file:
            Path(example.file).parent.mkdir(exist_ok=True)
            Path(example.file).write_text(example.text, encoding="utf-8")
            return 0, ""
        text = _ADDRESS.sub(str(self._server.client.base_url).rstrip("/"), example.text)
        if example.language == "python":
            self._capsys.readouterr()
            exec(compile(text, "<manual>", "exec"), self._python_names)
            return 0, self._capsys.readouterr().out
        if text == "echo $?":
            return 0, str(self._status)
        return (
            self._crossgaze(words(text)[1:])
            if _is_crossgaze(example)
            else _bash(text, example.output)
        )

    def _crossgaze(self, arguments):
        if arguments[0] == "serve":
            self._server = self._serve(*arguments[1:])
            return 0, ""
        status, out, err = self._cli(*arguments)
        # The pages leave out progress bars and the log.
        messages = re.findall(r"^(?:warning|note|error): .*\n", err, re.MULTILINE)
        return status, (err if status > 1 else "".join(messages)) + out


def _is_crossgaze(example):
    return example.text.startswith("crossgaze ")


def _is_runnable(example):
    """bash must not start a server of its own, and curl may call only the tests' server."""
    if example.language != "sh":
        return example.language == "python" or bool(example.file)
    if "curl " in example.text:
        return bool(_ADDRESS.search(example.text))
    return _is_crossgaze(example) or "crossgaze " not in example.text


def _with_scripts_joined(examples):
    """Shell commands in a row become one script, so that they can share variables."""

    def is_script(example):
        return example.language == "sh" and example.output is None and not _is_crossgaze(example)

    for joins, group in groupby(examples, is_script):
        members = list(group)
        yield from [Example("sh", "\n".join(each.text for each in members))] if joins else members


def _bash(script, shown):
    curl = _CURL % ("" if shown else "--fail-with-body")
    if "curl " in script:
        find_program("curl")
    done = subprocess.run(
        [find_program("bash"), "-e", "-o", "pipefail", "-c", f"{curl}\n{script}"],
        env=os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=_PATIENCE,
    )
    return done.returncode, done.stderr + done.stdout
