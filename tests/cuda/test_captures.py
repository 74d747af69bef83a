"""When steps are captured, what they cost, and what happens when a capture is wrong."""

import os
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest

from crossgaze import CrossgazeError, DeviceError, Translator
from crossgaze.diagnostics import check_model
from crossgaze.engine.runtime.cuda.graph_runner import GraphRunner
from tests.cuda.null_device.controls import counted, settings
from tests.cuda.uses import logged, sentences, translate, use_in_every_way


def test_a_step_is_a_copy_each_way_and_one_wait_and_attention_comes_once(t5):
    with Translator(t5, device="cuda") as translator:
        costs = []
        for tokens in (2, 2, 22):
            with counted() as cost:
                # With a beam size, a doubtful result gets no second search.
                fields = {"format": "html", "max_tokens": tokens, "beam_size": 4}
                translate(translator, "one <b>two</b>", **fields)
            costs.append(cost)
        with counted() as raw:
            translate(translator, raw=True, max_tokens=22)
    _, short, long = costs
    assert (long.copies - short.copies, long.syncs - short.syncs) == (2 * 20, 20)
    assert (long.downloads, raw.downloads) == (22 + 1, 22)


def test_a_shape_is_captured_once_even_if_its_callers_leave(t5):
    def leave(sentence):
        raise StopAsyncIteration

    with Translator(t5, device="cuda") as translator:
        for _ in range(3):
            with counted() as repeated:
                translate(translator, sentences(40), raw=True)
                translate(translator)
                with pytest.raises(StopAsyncIteration):
                    translate(translator, sentences(2000), on_sentence=leave)
    assert repeated.replays and not repeated.captures


def test_the_setting_turns_captures_off(t5):
    with patch.dict(os.environ, CROSSGAZE_CUDA_GRAPHS="off"), counted() as whole:
        with Translator(t5, device="cuda") as translator:
            use_in_every_way(translator)
        assert "is off" in check_model(t5, "cuda", "auto", 1, True).captures.unused_because
    assert whole.launches and not whole.captures
    with (
        patch.dict(os.environ, CROSSGAZE_CUDA_GRAPHS="of"),
        pytest.raises(DeviceError, match="off"),
    ):
        Translator(t5, device="cuda")


@pytest.mark.parametrize("when", ["load", "use"])
def test_a_failed_capture_is_logged_once_and_the_search_goes_on(t5, when):
    with logged() as warnings:
        with settings(breaks_captures=when == "load"):
            translator = Translator(t5, device="cuda")
        with translator, settings(breaks_captures=1), counted() as use:
            use_in_every_way(translator)
    [line] = warnings()
    assert "without CUDA graphs" in line and "a capture failed" in line and not use.replays


@pytest.mark.parametrize("what", ["scores", "tokens", "attention"])
def test_a_replay_that_gives_something_else_is_not_used(t5, what):
    run, read = GraphRunner.run, GraphRunner.read

    def wrong_run(self, step):
        run(self, step)
        step.outputs["top_log_probs"][:, 1:] -= 1 + (self.captures and what == "scores")
        step.outputs["top_ids"][:] += self.captures and what == "tokens"

    def wrong_read(self, *place):
        return read(self, *place) + (self.captures and what == "attention")

    with patch.multiple(GraphRunner, run=wrong_run, read=wrong_read), logged() as warnings:
        with Translator(t5, device="cuda") as translator, counted() as use:
            translate(translator)
        assert f"gave other {what}" in warnings()[0] and not use.replays
        assert not check_model(t5, "cuda", "auto", 1, True).passes


@pytest.mark.parametrize("values", [{"word": 0}, {"word": -1}, {"word": 1 << 62}, {"noisy": 1}])
def test_whatever_the_card_returns_is_a_translation_or_a_clear_error(t5, values):
    with settings(**values), Translator(t5, device="cuda") as translator:
        try:
            use_in_every_way(translator)
        except CrossgazeError as error:
            assert "no finite score" in str(error)


def test_no_other_thread_breaks_a_capture(t5):
    def load_and_use(_):
        with Translator(t5, device="cuda:all") as translator:
            translate(translator, sentences(300), raw=True)
            use_in_every_way(translator)

    with settings(cards=2), logged() as warnings, ThreadPoolExecutor(3) as threads:
        list(threads.map(load_and_use, range(6)))
    assert warnings() == []
