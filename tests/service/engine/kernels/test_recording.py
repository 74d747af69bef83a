"""A step that is replayed without ONNX Runtime, held to the one that it runs."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from crossgaze.engine import kernels
from crossgaze.engine.decoders.dynamic_shapes import DynamicShapeDecoder
from crossgaze.engine.interface import SearchTask
from crossgaze.engine.kernels.step_replay import Recording
from crossgaze.engine.runtime.device import choose_device, open_session, session_options
from crossgaze.engine.runtime.model import Model
from crossgaze.engine.search.beam_search import BeamSearch
from crossgaze_base.bundle import WEIGHTS, open_bundle
from crossgaze_export.graphs.builder import Builder, WeightFile
from crossgaze_export.graphs.layers import Linear, linear
from tests.support.kernel_inputs import normal, rows_of


def searched(model, beam_size, attention):
    """Sentences join at odd moments, so that recordings are made and dropped."""
    search, found = BeamSearch(model, DynamicShapeDecoder(model, beam_size)), {}
    for step in range(200):
        if step in (0, 5, 6, 40, 43, 90):
            source = [*range(5 + step % 7, 20 + step % 11), 0]
            search.add({step: SearchTask(source, 50, beam_size, beam_size, attention=attention)})
        if len(found) < sum(step >= each for each in (0, 5, 6, 40, 43, 90)):
            found |= search.step()
    assert len(found) == 6
    return [
        (each.ids, each.log_probs, attention and each.attention.tolist())
        for _, hypotheses in sorted(found.items())
        for each in hypotheses
    ]


@pytest.mark.parametrize("beam_size", [1, 4])
@pytest.mark.parametrize("attention", [False, True])
def test_a_search_is_the_same_bit_for_bit(
    firefox_bundles, any_build, beam_size, attention, monkeypatch
):
    device = replace(choose_device("cpu", "int8"), kernels=any_build)
    model, replays, replay = (
        Model(open_bundle(firefox_bundles["en-pt"]), device),
        [],
        Recording.replay,
    )
    monkeypatch.setattr(Recording, "replay", lambda own: replays.append(replay(own)))
    found = searched(model, beam_size, attention)
    count, model.can_replay_step = len(replays), False
    assert found == searched(model, beam_size, attention)
    assert count == len(replays) > 20


def test_a_step_with_other_operators_is_not_recorded(zoo):
    assert not zoo.engine("t5", "int8").can_replay_step
    assert not zoo.engine("firefox", "float32").can_replay_step
    assert zoo.engine("firefox", "int8").can_replay_step


def recorded(tmp_path, first):
    """Three products after `first`, with their arrays."""
    with (tmp_path / WEIGHTS).open("wb") as file:
        g = Builder("tested", WeightFile(file), "int8")
        x = first(g, rows_of(g, 32))
        for seed in range(3):
            x = linear(g, x, Linear(normal(32, 32, seed=seed)))
        g.output("y", x, np.float32, "R", 32)
    (tmp_path / "g.onnx").write_bytes(g.serialize())
    library = kernels.choose_kernels().library
    session = open_session(tmp_path / "g.onnx", choose_device("cpu"), session_options(1, library))
    x, y, binding = normal(2, 32), np.zeros((2, 32), np.float32), session.io_binding()
    binding.bind_cpu_input("x", x)
    binding.bind_output("y", "cpu", 0, y.dtype, y.shape, y.ctypes.data)
    bound = [x.ctypes.data, y.ctypes.data]
    return Recording(library, bound, lambda: session.run_with_iobinding(binding)), session, x, y


def test_a_replay_reads_what_its_inputs_hold_now(tmp_path):
    recording, session, x, y = recorded(tmp_path, lambda g, x: x)
    assert recording.can_replay
    x[:] = normal(2, 32, seed=5)
    [expected] = session.run(None, {"x": x})  # which also reuses the recorded run's memory
    recording.replay()
    assert_array_equal(y, expected)


def test_what_reads_another_operators_output_cannot_be_replayed(tmp_path):
    recording, *_ = recorded(tmp_path, lambda g, x: g.Relu(x))
    assert not recording.can_replay
