"""Every family on the real CUDA provider."""

from pathlib import Path
from unittest.mock import patch

import pytest

from crossgaze import Translator
from crossgaze.engine.decoders.dynamic_shapes import DynamicShapeDecoder
from crossgaze.engine.runtime.device import ort
from tests.cuda.null_device.controls import counted, null_device, settings
from tests.cuda.uses import (
    SENTENCE,
    assert_all_on_the_device,
    logged,
    sentences,
    translate,
    use_in_every_way,
)
from tests.models import tiny

FAMILIES = ["t5", "t5-gated", "marian", "marian-multi", "marian-separate"]
FAMILIES += ["m2m100", "nllb", "mbart50", "madlad", "firefox", "firefox-split"]
FAMILIES += ["seq2seq", "bahdanau", "luong", "gnmt", "transformer", "transformer-post"]
# Their first step writes the target language's token.
NAME_THE_TARGET = ["m2m100", "nllb", "mbart50"]
# Each score, and each window, once.
VARIANTS = ["luong-dot-global", "luong-general-local-m", "luong-concat-local-p"]
VARIANTS += ["luong-location-global", "luong-scaled_dot-local-m", "luong-bidirectional"]
# Only the first release wrote float bundles without the graphs of fixed shapes.
RELEASED = sorted(Path(__file__).parents[1].glob("promises/releases/af40006/bundles/[!.]*float*"))


@pytest.fixture
def bundle(request, zoo):
    name, _, precision = request.param.partition(" ")
    return zoo.bundle(name, precision or "float16")


@pytest.mark.parametrize(
    ("bundle", "steps"),
    [(name, 12 + (name in NAME_THE_TARGET)) for name in [*FAMILIES, *VARIANTS, "marian float32"]],
    indirect=["bundle"],
)
def test_every_step_is_one_replay_and_nothing_falls_back(bundle, steps):
    with logged() as warnings, Translator(bundle, device="cuda") as translator:
        use_in_every_way(translator)
        launches = []
        for tokens in (2, 2, 12):
            with counted() as search:
                translate(translator, max_tokens=tokens, beam_size=4)
            launches.append(search.launches)
        faults = [each for each in warnings() if "is for non-commercial use only" not in each]
        assert (search.replays, launches[2] - launches[1], faults) == (steps, 10, []), search
    assert_all_on_the_device(bundle)


@pytest.mark.parametrize("bundle", ["bart"], indirect=True)
def test_bart_summarises_with_captured_steps(bundle):
    # The usual eight tokens are too few for a summary that may repeat no pair of them.
    with settings(words=32):
        with logged() as warnings, Translator(bundle, device="cuda") as translator:
            with counted() as search:
                assert len(translator.summarize([SENTENCE] * 3, attention=True)) == 3
            assert search.replays > 10 and not warnings(), search
        assert_all_on_the_device(bundle)


@pytest.fixture
def deep(zoo, monkeypatch):
    monkeypatch.setitem(
        tiny.VARIANTS, "deep", tiny.VARIANTS["transformer"] | {"decoder_layers": 34}
    )
    return zoo.bundle("deep", "float16")


def test_a_very_deep_decoder_is_captured_too(deep):
    assert_all_on_the_device(deep)


@pytest.mark.parametrize("bundle", FAMILIES, indirect=True)
def test_a_batch_that_finds_no_memory_is_run_in_parts_and_all_is_given_back(bundle):
    device, texts = null_device(), sentences(256)
    Translator(bundle, device="cuda").close()
    before = device.held, device.pinned
    with Translator(bundle, device="cuda") as translator:
        translate(translator, texts[:4], raw=True)
        with settings(hidden_memory=device.memory - device.held), counted() as cramped:
            assert len(translate(translator, texts, raw=True)) == len(texts)
        assert cramped.refusals
        use_in_every_way(translator)
    assert (device.held, device.pinned) == before


@pytest.mark.parametrize("released", RELEASED, ids=lambda path: path.name)
def test_a_released_bundle_runs_uncaptured_and_gives_its_memory_back(released):
    Translator(released, device="cuda").close()
    # Its forced pass has a loop input that nothing reads, which is fetched out of order.
    unread = settings(ignores_order=released.name.startswith("luong"))
    with unread, counted() as whole, Translator(released, device="cuda") as translator:
        use_in_every_way(translator)
    assert (whole.replays, whole.held) == (0, 0) and whole.launches, whole


@pytest.mark.parametrize("released", RELEASED, ids=lambda path: path.name)
def test_a_released_bundle_s_card_gets_each_step_s_inputs(released):
    """A card is sent an array when that is bound, and sees no later change to it."""
    sent, checked = {}, []
    bind, step = ort.IOBinding.bind_cpu_input, DynamicShapeDecoder.step

    def sending(binding, name, array):
        sent[name] = array.tolist()
        bind(binding, name, array)

    def checking(decoder, rows, tokens, *others):
        output = step(decoder, rows, tokens, *others)
        held = {name: array.tolist() for name, array in decoder._binding._inputs.items()}
        checked.append(
            held.items() <= sent.items() and sent["tokens"] == tokens[rows.live].tolist()
        )
        return output

    with (
        patch.object(ort.IOBinding, "bind_cpu_input", sending),
        patch.object(DynamicShapeDecoder, "step", checking),
        Translator(released, device="cuda") as translator,
    ):
        translate(translator, raw=True)
    assert len(checked) > 5 and all(checked), checked
