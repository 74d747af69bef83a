"""However a run is broken off or spread over processes, it gives the same model."""

import itertools
import json
import os
import signal
import socket
import subprocess
import sys

import pytest
from numpy.testing import assert_allclose, assert_array_equal

from crossgaze.cli.commands import app
from crossgaze_models.checkpoint import CHECKPOINT, read_tensors, write_tensors
from crossgaze_models.training.output_folder import OutputFolder

RESUME = "state/resume.safetensors"
# Dies without any clean-up, with a snapshot of the second epoch written but not yet in its place.
KILLED = """
import itertools, os, signal
from crossgaze.cli import main

calls = itertools.count(1)
os.fsync = lambda file: next(calls) == 15 and os.kill(os.getpid(), signal.SIGKILL)
main()
"""


def metrics(folder):
    lines = (folder / "metrics.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) | {"seconds": 0} for line in lines]


def assert_same_run(folder, other):
    assert metrics(folder) == metrics(other)
    for name in (CHECKPOINT, RESUME):
        arrays, expected = read_tensors(folder / name)[0], read_tensors(other / name)[0]
        assert arrays.keys() == expected.keys()
        for key, array in arrays.items():
            assert_array_equal(array, expected[key], err_msg=key)


@pytest.fixture(scope="module")
def unbroken(job, tmp_path_factory):
    output = tmp_path_factory.mktemp("unbroken") / "model"
    app(job.arguments(output), standalone_mode=False)
    return output


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_run_killed_while_it_saves_mid_epoch_resumes(job, unbroken, cli, tmp_path):
    arguments = job.arguments(tmp_path / "model")
    killed = subprocess.run([sys.executable, "-c", KILLED, *arguments], capture_output=True)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    updates = json.loads(read_tensors(tmp_path / "model" / RESUME)[1]["run"])["history"]["updates"]
    assert updates > 0 and updates not in [each["updates"] for each in metrics(unbroken)]
    assert f"Resuming after update {updates}\n" in cli(*arguments).err
    assert_same_run(tmp_path / "model", unbroken)


def test_a_run_interrupted_again_and_again_resumes(job, unbroken, cli, tmp_path, monkeypatch):
    """Each attempt stops at another point of closing an epoch, or of the final average."""
    arguments = job.arguments(tmp_path / "model")
    stops = [("publish", 1), ("write_metrics", 2), ("forget_epoch", 1), ("average", 1)]
    for name, fatal_call in stops:
        method, calls = getattr(OutputFolder, name), itertools.count(1)

        def interrupted(*given, method=method, calls=calls, fatal_call=fatal_call):
            if next(calls) == fatal_call:
                raise KeyboardInterrupt
            return method(*given)

        with monkeypatch.context() as patch:
            patch.setattr(OutputFolder, name, interrupted)
            assert cli(*arguments).status != 0
    for _ in range(2):  # a finished run stays as it is
        assert cli(*arguments).status == 0
        assert_same_run(tmp_path / "model", unbroken)


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_two_processes_under_torchrun_learn_what_one_does(job, cli, tmp_path):
    # Each process draws its own dropout.
    changes = ("dropout = 0.1", "dropout = 0"), ("epochs = 3", "epochs = 2")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={port}", "-m", "crossgaze"]
    shared = subprocess.run(
        [*torchrun, *job.arguments(tmp_path / "two", *changes)],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert shared.returncode == 0, shared.stderr
    assert shared.stdout == f"{tmp_path / 'two'}\n"
    assert shared.stderr.count("2 × cpu") == 1
    assert cli(*job.arguments(tmp_path / "one", *changes)).status == 0
    one, two = (read_tensors(tmp_path / name / RESUME)[0] for name in ("one", "two"))
    for key, array in one.items():
        assert_allclose(two[key], array, atol=2e-3, err_msg=key)
    for alone, together in zip(metrics(tmp_path / "one"), metrics(tmp_path / "two"), strict=True):
        assert together["train_loss"] == pytest.approx(alone["train_loss"], abs=1e-3)


@pytest.mark.parametrize("what", ["recipe", "languages", "data"])
def test_another_run_is_not_resumed(job, unbroken, cli, what):
    arguments = job.arguments(unbroken) + ["--epochs", 4] * (what == "recipe")
    if what == "languages":
        arguments[arguments.index("--to") + 1] = "nl"
    if what == "data":
        arguments[arguments.index("--train") + 1] = job.folder / "dev.tsv"
    before = (unbroken / RESUME).read_bytes()
    assert f"holds a run that differs in its {what};" in cli(*arguments).err
    assert (unbroken / RESUME).read_bytes() == before


def test_a_finished_model_is_not_overwritten(job, cli, tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / CHECKPOINT).write_bytes(b"precious")
    assert "holds a model already" in cli(*job.arguments(tmp_path / "model")).err
    assert (tmp_path / "model" / CHECKPOINT).read_bytes() == b"precious"


def test_two_runs_cannot_share_a_folder(job, cli, tmp_path):
    with OutputFolder(tmp_path / "model", None, "").claimed():
        assert "another run is writing to" in cli(*job.arguments(tmp_path / "model")).err


def test_a_damaged_snapshot_is_reported(job, cli, tmp_path):
    (tmp_path / "model" / "state").mkdir(parents=True)
    write_tensors(tmp_path / "model" / RESUME, {}, {"run": "{"})
    assert "resume.safetensors is damaged" in cli(*job.arguments(tmp_path / "model")).err
