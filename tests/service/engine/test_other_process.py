"""The pipeline gives the same results with its engine in another process."""

import io
import subprocess
import sys
import time
from contextlib import ExitStack

import onnxruntime
import pytest

from crossgaze import Translator
from crossgaze.serialization import to_json
from tests.support.remote_engine import remote_engine

INTO_GERMAN = {"source": "en", "target": "de"}
MEMORY = "en,de\nThe red car is very fast.,Der rote Wagen ist sehr flott.\n"
PAGE = "<p>Press the <b>green</b> button, {name}. The cat sleeps.</p><p>The cat sleeps.</p>"


def translated_file(translator):
    file = io.BytesIO(b'{"a": "Save the file", "b": "Hello, {name}!"}')
    return translator.translate_file(file, name="en.json", **INTO_GERMAN).content.decode()


def streamed(translator):
    heard = []
    translator.translate("It rains. We stay at home.", on_sentence=heard.append, **INTO_GERMAN)
    return heard


CALLS = {
    "markup": lambda each: each.translate(PAGE, format="html", alignment=True, **INTO_GERMAN),
    "alternatives": lambda each: each.translate("Go on.", n_best=3, attention=True, **INTO_GERMAN),
    "terms": lambda each: each.translate("A cat sleeps.", glossary={"cat": "Mieze"}, **INTO_GERMAN),
    "exact match": lambda each: each.translate("The red car is very fast.", **INTO_GERMAN),
    "fuzzy match": lambda each: each.translate("The blue car is very fast.", **INTO_GERMAN),
    "attention": lambda each: each.attention("It rains.", kinds=["cross", "encoder"], target="de"),
    "align": lambda each: each.align(("It rains.", "Es regnet."), **INTO_GERMAN),
    "summary": lambda each: each.summarize("It rains. We stay at home all day.", max_tokens=8),
    "file": translated_file,
    "stream": streamed,
}


@pytest.fixture(scope="module")
def translators(t5_small_bundle, tmp_path_factory):
    """One with its own engine, and one that could open no session in this process."""
    folder = tmp_path_factory.mktemp("remote")
    (memory := folder / "memory.csv").write_text(MEMORY)
    options = {"device": "cpu", "threads": 1, "memory": memory}
    with ExitStack() as stack:
        local = stack.enter_context(Translator(t5_small_bundle, **options))
        engine = stack.enter_context(remote_engine(folder))
        with pytest.MonkeyPatch.context() as patch:
            patch.delattr(onnxruntime, "InferenceSession")
            remote = stack.enter_context(Translator(t5_small_bundle, engine=engine, **options))
        yield local, remote


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_the_results_are_the_same(translators, call):
    local, remote = translators
    assert to_json(call(remote)) == to_json(call(local))


def test_a_fuzzy_match_guides_the_other_process(translators):
    text = CALLS["fuzzy match"](translators[1]).text
    assert "Wagen" in text and "rote" not in text


def test_a_request_that_stops_midway_leaves_no_work_there(translators):
    def stop(sentence):
        raise ZeroDivisionError

    _, remote = translators
    with pytest.raises(ZeroDivisionError):
        remote.translate([f"It is {each}." for each in range(500)], on_sentence=stop, **INTO_GERMAN)
    deadline = time.monotonic() + 60
    while remote.engine.queue_sizes() != (0, 0):
        assert time.monotonic() < deadline
    assert remote.engine.is_healthy(60)


def test_the_pipeline_imports_no_onnx():
    script = "import sys, crossgaze.pipeline.flow; print([m for m in sys.modules if 'onnx' in m])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
