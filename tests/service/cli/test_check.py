import shutil
from collections import Counter
from dataclasses import replace

import pytest

from crossgaze import diagnostics
from crossgaze.engine.decoders.state import StateTensors
from crossgaze.engine.runtime import device
from crossgaze.engine.runtime.node_placement import Placement, placement
from crossgaze_models.checkpoint import CHECKPOINT
from tests.models.tiny import tiny_checkpoint


def rows(outcome):
    return {line[:11].strip(): line[11:] for line in outcome.out.splitlines() if line}


def test_a_checkpoint_is_compared_with_float32(cli, zoo, cache):
    outcome = cli("check", "--model", zoo.checkpoint("t5"), "--precision", "float16")
    report = rows(outcome)
    assert (outcome.status, report["verdict"]) == (0, "works on the CPU; no GPU is used")
    assert report["provider"] == "cpu (the CPU was asked for)"
    assert (report["precision"], report["reference"]) == ("float16", "float32 on the CPU")
    assert 0 < float(report["log probs"].split()[2]) < 0.01
    assert int(report["nodes"].split()[0]) > 100
    assert "sentences a second" in report["speed"]


def test_a_bundle_is_compared_with_itself_and_a_failure_does_not_stop_the_rest(cli, zoo, tmp_path):
    damaged = shutil.copytree(zoo.bundle("t5"), tmp_path / "damaged")
    (damaged / "step.onnx").unlink()
    outcome = cli("check", "--model", damaged, "--model", zoo.bundle("t5"))
    verdicts = [line[11:17] for line in outcome.out.splitlines() if line.startswith("verdict")]
    assert (outcome.status, verdicts) == (1, ["FAILED", "works "])
    assert rows(outcome)["reference"] == "the same bundle on the CPU"
    assert rows(outcome)["same text"] == "8 of 8 sentences"


def test_a_recurrent_model_without_attention_is_checked_in_int8(cli, cache, tmp_path):
    tiny_checkpoint("seq2seq").save(tmp_path / CHECKPOINT)
    outcome = cli("check", "--model", tmp_path)
    assert (outcome.status, rows(outcome)["precision"]) == (0, "int8"), outcome.out


def test_a_device_that_loses_its_state_fails(cli, zoo, monkeypatch):
    monkeypatch.setattr(StateTensors, "write", lambda self, _, __, lanes: self.clear(lanes))
    outcome = cli("check", "--model", zoo.bundle("t5"))
    assert outcome.status == 1
    assert rows(outcome)["verdict"].startswith("FAILED: the results differ")


def test_cuda_that_cannot_be_had_fails_before_the_default_model_is_fetched(cli, monkeypatch):
    monkeypatch.setattr(device, "cuda_obstacle", lambda card: "no NVIDIA driver was found")
    outcome = cli("check", "--device", "cuda")
    assert (outcome.status, outcome.out.count("verdict")) == (1, 1)
    assert rows(outcome)["model"] == "google-t5/t5-small"
    assert rows(outcome)["verdict"] == "FAILED: cannot use CUDA: no NVIDIA driver was found"


def test_fallbacks_are_named_and_do_not_fail(cli, monkeypatch, zoo):
    info = replace(zoo.translator("t5").models[0], device="cuda")
    agreement = diagnostics.Agreement("float32 on the CPU", 8, 8, 0.001, 0.001, 0.05)
    nodes = Placement(90, 7, 2, Counter({"move Pad": 1}))
    found = diagnostics.Checkup(info, nodes, agreement, diagnostics.Speed(48, 100, 0.01))
    monkeypatch.setattr("crossgaze.cli.check.check_model", lambda *_: found)
    outcome = cli("check")
    assert (outcome.status, rows(outcome)["fell back"]) == (0, "move Pad (1)")
    assert "slowed by the nodes that fell back" in rows(outcome)["verdict"]


@pytest.mark.parametrize("errors", [(0.06, 0), (0, 0.06), (0, float("nan"))])
def test_either_graph_can_break_the_agreement(errors):
    assert not diagnostics.Agreement("", 8, 8, *errors, tolerance=0.05).holds


def test_shape_arithmetic_is_told_from_a_fallback(zoo, monkeypatch):
    """Judged as if it were CUDA's, a profile of the CPU has every node off the device."""
    monkeypatch.setattr(diagnostics, "placement", lambda profiles, _: placement(profiles, "cuda"))
    nodes = diagnostics.check_model(zoo.bundle("t5"), "cpu", "auto", 1, True).placement
    assert nodes.on_device == 0
    assert nodes.shape_arithmetic > 10
    assert nodes.fallbacks["step Softmax"] == 4  # two layers, however many steps ran
    assert {"encode MatMul", "move ScatterND", "score LogSoftmax"} <= set(nodes.fallbacks)
    assert not {"move Concat", "move Sub", "step Range"} & set(nodes.fallbacks)
