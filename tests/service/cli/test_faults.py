"""What goes wrong around a command: its flags, its output and its user's patience."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import COMMAND

# Ctrl-C, at the moment when a given module is imported.
INTERRUPTED = """
import os, signal, sys

class Interrupter:
    def find_spec(self, name, *rest):
        if name == os.environ["INTERRUPT_AT"]:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt as error:  # as an extension module may
                raise ImportError(name) from error

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Interrupter())
from crossgaze.cli import main
main()
"""


@pytest.mark.parametrize(
    "arguments",
    [
        ["translate", "Hi", "--to", "de", "--to=fr"],
        ["translate", "--to", "de", "--input", "a.txt", "--input", "b.txt"],
        ["align", "--to", "de", "--input", "a", "--translation", "b", "--translation", "c"],
        ["train", "luong", "--from", "en", "--from", "fr"],
        ["export", "a", "--output", "b", "--output", "c"],
    ],
)
def test_a_second_language_or_file_is_refused(cli, arguments):
    outcome = cli(*arguments)
    assert outcome.status == 2 and "takes one value" in outcome.err


def test_a_bad_option_is_refused_before_any_model_is_sought(cli):
    outcome = cli("translate", "Hello.", "--to", "de", "--model", "absent/model", "--beam-size", 0)
    assert outcome.status == 1 and "beam" in outcome.err and "absent" not in outcome.err


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_file_that_is_left_as_it_is_gets_a_warning(cli, zoo, flags):
    german = "Der Zug hatte den Bahnhof schon verlassen, als wir endlich dort ankamen."
    arguments = "translate", "--model", zoo.bundle("t5"), "--to", "de", *flags
    outcome = cli(*arguments, stdin=german.encode())
    assert german in outcome.out and "line 1: wrong_language" in outcome.err


def test_a_second_setting_wins_with_a_warning(cli, zoo):
    hello = ["translate", "Hello.", "--model", zoo.bundle("t5"), "--to", "de"]
    twice = cli(*hello, "--to", "de", "--max-tokens", 1, "--max-tokens", 3)
    assert twice.out == cli(*hello, "--max-tokens", 3).out != cli(*hello, "--max-tokens", 1).out
    assert "--max-tokens is given more than once" in twice.err and "--to " not in twice.err


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("arguments", [["translate", "Hello.", "--to", "de"], ["models"]])
def test_a_full_disk_on_standard_output_is_one_line(zoo, arguments, unbuffered):
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run(
            [*COMMAND, *arguments, "--model", zoo.bundle("t5")],
            stdout=full,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
            text=True,
        )
    last = done.stderr.splitlines()[-1]
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert last.startswith("error: ") and last.endswith("No space left on device")


@pytest.mark.parametrize("module", ["numpy", "onnxruntime", "typer", "fastapi"])
def test_ctrl_c_during_start_up_prints_nothing(zoo, module):
    done = subprocess.run(
        [sys.executable, "-c", INTERRUPTED, "serve", "--port", "0", "--model", zoo.bundle("t5")],
        env=os.environ | {"INTERRUPT_AT": module},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stderr.strip()) == (128 + signal.SIGINT, "")
