"""Choosing cards, and fitting batches to them."""

import os
import subprocess
import sys
from unittest.mock import patch

import pytest

from crossgaze import DeviceError, Translator
from crossgaze.engine.runtime import device
from crossgaze.errors import InferenceError
from tests.cuda.null_device.controls import MIB, counted, null_device, settings
from tests.cuda.uses import SENTENCE, sentences, translate, use_in_every_way


def cards_used(action):
    before = list(null_device().launches_by_card)
    action()
    return [card for card, now in enumerate(null_device().launches_by_card) if now > before[card]]


def largest_batch(translator, **fields):
    sizes = []
    translator.engine.watch_steps(lambda size, *tokens: sizes.append(size))
    translate(translator, sentences(300), raw=True, **fields)
    return max(sizes)


def test_a_named_card_alone_is_used(t5):
    def use():
        with Translator(t5, device="cuda:2") as translator:
            assert "GPU 2" in translator.models[0].device_reason
            use_in_every_way(translator)

    with settings(cards=3):
        assert cards_used(use) == [2]
        with pytest.raises(DeviceError, match="no GPU 3; this process sees 3"):
            Translator(t5, device="cuda:3")


def test_all_cards_share_a_request(t5):
    with (
        settings(cards=3, replay_microseconds=5000),
        Translator(t5, device="cuda:all") as all_three,
    ):
        assert cards_used(lambda: translate(all_three, sentences(600), raw=True)) == [0, 1, 2]


@pytest.fixture
def int8_marian(zoo):
    return zoo.bundle("marian", "int8")


def test_a_model_on_the_cpu_brings_the_card_no_further_workers(t5, int8_marian):
    with Translator(t5, int8_marian, device="auto", threads=4) as translator:
        assert [each.device for each in translator.models] == ["cuda", "cpu"]
        assert largest_batch(translator, model="t5") == 256
        source, target = translator.models[1].pairs[0]
        with counted() as on_cpu:
            assert largest_batch(translator, model="marian", source=source, target=target) <= 10
        assert not on_cpu.launches


def test_a_small_card_gets_small_batches_and_never_runs_out(t5):
    small = settings(memory=null_device().held + 48 * MIB)
    with small, counted() as whole, Translator(t5, device="cuda") as translator:
        assert 1 < largest_batch(translator) < 256
    assert not whole.refusals


def test_a_full_card_is_named_at_load_and_fails_requests_only_while_it_is_full(t5):
    Translator(t5, device="cuda").close()
    full = settings(hidden_memory=null_device().memory)
    with full, pytest.raises(DeviceError, match=r"no room .*out of memory"):
        Translator(t5, device="cuda")
    with Translator(t5, device="cuda") as translator:
        with settings(hidden_memory=null_device().memory), pytest.raises(InferenceError):
            translate(translator)
        assert translate(translator).sentences


def test_the_weights_are_uploaded_once(t5):
    without_trial = patch.dict(os.environ, CROSSGAZE_CUDA_GRAPHS="off")
    with without_trial, counted() as whole, Translator(t5, device="cuda") as translator:
        translate(translator, max_tokens=1)
        translator.align((SENTENCE, "eins"), source="en", target="de")
    assert 1 < whole.uploaded / (t5 / "weights.bin").stat().st_size < 1.25, whole


def test_memory_does_not_grow_with_the_shapes_seen(t5):
    with Translator(t5, device="cuda") as translator:
        held = []
        for _ in range(2):
            for size in (3, 200, 17, 256, 90):
                texts = [each + f" {SENTENCE}" * (size % 7) for each in sentences(size)]
                translate(translator, texts, raw=True)
            held.append(null_device().held)
    assert held[1] <= held[0]


def test_a_card_without_the_providers_kernels_is_not_chosen():
    uncached = device.cuda_obstacle.__wrapped__
    with settings(lacks_kernels=1), patch.object(device, "cuda_obstacle", uncached):
        chosen = device.choose_device("auto")
    assert chosen.name == "cpu" and "no kernel image" in chosen.reason


def test_the_commands_print_their_own_output_alone(t5):
    def run(*arguments):
        command = [sys.executable, "-m", "crossgaze", *arguments, "--model", t5, "--device", "cuda"]
        return subprocess.run(command, capture_output=True, text=True)

    done = run("translate", SENTENCE, "--to", "de", "--raw", "--max-tokens", "3")
    assert (done.returncode, done.stdout.count("\n")) == (0, 1) and "\x1b" not in done.stderr
    assert "captured   yes" in run("check").stdout
