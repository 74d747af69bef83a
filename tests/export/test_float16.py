"""What can be known of the float16 graphs without a GPU."""

import shutil
from dataclasses import replace

import numpy as np
import onnx
import pytest
from safetensors.numpy import load_file, save_file

from crossgaze.engine.interface import SearchTask
from crossgaze.engine.runtime.device import choose_device, open_session
from crossgaze.engine.runtime.model import Model
from crossgaze_base.bundle import open_bundle
from crossgaze_export.readers import t5
from crossgaze_export.readers.families import read_checkpoint
from crossgaze_export.writer import write_bundle
from crossgaze_models.checkpoint import CHECKPOINT
from crossgaze_models.training.corpus import Example
from tests.export.test_trained import score, search
from tests.models.tiny import VARIANTS, tiny_checkpoint
from tests.service.engine.test_search import alone

FLOAT16_MAX = 65504
SOURCES = [[7, 31, 12, 90, 55, 1], [44, 1], [9, 8, 101, 23, 67, 5, 18, 40, 1]]


def bundle_of(checkpoint, folder, precision="float16"):
    folder.mkdir()
    write_bundle(read_checkpoint(checkpoint, "tiny", []), folder, precision)
    return open_bundle(folder)


def type_name(number):
    return onnx.TensorProto.DataType.Name(number).lower()


def typed_nodes(graph, outer=None):
    """Each node, in Scan bodies too, with its data's type and its outputs' types.

    ONNX's own inference stops at the first operator that is ONNX Runtime's.
    """
    types = dict(outer or {})
    types |= {each.name: type_name(each.type.tensor_type.elem_type) for each in graph.input}
    types |= {each.name: type_name(each.data_type) for each in graph.initializer}
    for node in graph.node:
        attributes = {each.name: each for each in node.attribute}
        data = types[node.input[1 if node.op_type == "Where" else 0]]
        outputs = [data] * len(node.output)
        if node.op_type == "Cast":
            outputs = [type_name(attributes["to"].i)]
        elif node.op_type in ("Equal", "Greater", "GreaterOrEqual"):
            outputs = ["bool"]
        elif node.op_type in ("Shape", "TopK"):
            outputs[-1] = "int64"
        elif node.op_type == "Scan":
            yield from typed_nodes(attributes["body"].g, types)
        types |= zip(node.output, outputs, strict=True)
        yield node, data, outputs
    for each in graph.output:
        assert types[each.name] == type_name(each.type.tensor_type.elem_type)


@pytest.mark.parametrize("name", ["t5", "t5-gated", "marian", "marian-multi", *VARIANTS])
def test_a_step_gives_the_host_little(zoo, tmp_path, name):
    if name in VARIANTS:
        tiny_checkpoint(name).save(tmp_path / CHECKPOINT)
    bundle = bundle_of(tmp_path if name in VARIANTS else zoo.checkpoint(name), tmp_path / "bundle")
    step = onnx.load(bundle.folder / "step.onnx", load_external_data=False)
    dimensions = bundle.manifest.dimensions
    state = {f"next.{each.name}" for each in dimensions.states if each.kind == "token"}
    for_host = {"top_ids", "top_log_probs", "wanted_log_probs"}
    for_host |= {"attention"} if dimensions.attention else set()
    assert {each.name for each in step.graph.output} - state == for_host


@pytest.fixture(params=["t5", "t5-gated"])
def loud_t5(request, zoo, tmp_path):
    """Its weights fit float16, and what its feed-forward blocks give does not."""
    folder = shutil.copytree(zoo.checkpoint(request.param), tmp_path / "loud")
    weights = load_file(folder / "model.safetensors")
    for name in weights:
        if ".wo." in name:
            weights[name] = weights[name] * (60000 / np.abs(weights[name]).max())
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    return folder


def peaks(bundle, wanted):
    """The largest magnitude in each of the score graph's tensors that `wanted` picks from a node.

    The CPU runs float16 nodes in float32 and hides an overflow, unless the tensor is an output.
    """
    model = onnx.load(bundle.folder / "score.onnx")
    names = [name for typed in typed_nodes(model.graph) for name in wanted(*typed)]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    ids = np.array(SOURCES[:1])
    feeds = dict.fromkeys(["source_ids", "decoder_ids", "target_ids"], ids)
    feeds["source_lengths"] = np.array([ids.shape[1]])
    tensors = open_session(model.SerializeToString(), choose_device("cpu")).run(names, feeds)
    return np.array([np.abs(each).max() for each in tensors], np.float32)


def float16_tensors(node, _, types):
    return [name for name, each in zip(node.output, types, strict=True) if each == "float16"]


def test_a_t5_that_exceeds_float16_agrees_with_float32(loud_t5, tmp_path):
    wide, narrow = (bundle_of(loud_t5, tmp_path / each, each) for each in ("float32", "float16"))
    updates = peaks(wide, lambda node, *_: node.input[1:2] if "Skip" in node.op_type else [])
    streams = peaks(wide, lambda node, *_: node.output[3:] if "Skip" in node.op_type else [])
    assert min(updates.max(), streams.max()) > FLOAT16_MAX
    assert np.isfinite(peaks(narrow, float16_tensors)).all()

    reference, tested = (Model(each, choose_device("cpu")) for each in (wide, narrow))
    for source, [best, _] in zip(SOURCES, search(tested, SOURCES, 2), strict=True):
        example = Example(source, best.ids)
        [expected], [scored] = score(reference, [example]), score(tested, [example])
        for log_probs in (best.log_probs, scored.log_probs):
            assert np.abs(np.subtract(log_probs, expected.log_probs)).mean() < 0.02


def test_that_t5_would_overflow_with_a_float16_feed_forward(loud_t5, tmp_path, monkeypatch):
    real = t5.FeedForward
    monkeypatch.setattr(
        t5, "FeedForward", lambda **fields: replace(real(**fields), overflows_float16=False)
    )
    assert not np.isfinite(peaks(bundle_of(loud_t5, tmp_path / "bundle"), float16_tensors)).all()


@pytest.mark.parametrize("name", ["t5", "marian"])
def test_a_tied_output_layer_is_stored_once_and_padded_with_tokens_that_cannot_win(zoo, name):
    model = zoo.engine(name, "float16")
    step = onnx.load(model.bundle.folder / "fixed_step.onnx", load_external_data=False)
    tokens = model.dimensions.vocabulary
    tables = [each for each in step.graph.initializer if each.dims[:1] == [tokens + -tokens % 8]]
    offsets = [each.external_data[1].value for each in tables if len(each.dims) == 2]
    assert len(offsets) == 2 and len(set(offsets)) == 1
    found = alone(model, SearchTask(SOURCES[0], 1, tokens, tokens))
    assert sorted(each.ids[0] for each in found) == list(range(tokens))
