"""A loaded model's life: its folder may change, its process may fork, and it is freed."""

import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from crossgaze import Translator
from crossgaze.catalog.cache.bundles import export
from crossgaze.catalog.sources import resolve
from crossgaze.catalog.special_tokens import SpecialTokens
from tests.support.server import serving

PAIR = {"text": "Tom chases Jerry.", "translation": "Tom jagt Jerry."}
FORKING = """
import os, sys
from crossgaze import CrossgazeError, Translator
from crossgaze.engine.runtime import model

model._WORTH_SPREADING = 0  # so that ONNX Runtime or the kernels have threads too
with Translator(sys.argv[1], threads=2) as translator:
    expected = translator.translate("Hello.", target="de").text
    if not (child := os.fork()):
        for ask in (translator.translate, translator.attention):
            try:
                ask("Hello.", target="de")
            except CrossgazeError as error:
                print(error)
        with Translator(sys.argv[1], threads=2) as own:
            print(own.translate("Hello.", target="de").text == expected)
        sys.exit()
    print(os.waitpid(child, 0)[1], translator.translate("Hello.", target="de").text == expected)
"""


def overwrite(bundle, zoo):
    shutil.copytree(zoo.bundle("marian", "int8"), bundle, dirs_exist_ok=True)


def truncate(bundle, zoo):
    for path in bundle.iterdir():
        path.write_bytes(b"")


def delete(bundle, zoo):
    shutil.rmtree(bundle)


def export_over(bundle, zoo):
    export(resolve(zoo.checkpoint("marian")), bundle, "int8")


def test_a_server_goes_on_with_what_it_loaded(zoo, tmp_path):
    changes = {each.__name__: each for each in (overwrite, truncate, delete, export_over)}
    flags = ["--model", zoo.bundle("t5", "int8")]
    for name in changes:
        flags += ["--model", shutil.copytree(zoo.bundle("t5", "int8"), tmp_path / name)]

    def answers(model):
        fields = {"target": "de", "model": model}
        translated = server.client.post("/v1/translate", json={"text": PAIR["text"], **fields})
        aligned = server.client.post("/v1/align", json={"pairs": [PAIR], **fields})
        return translated.json()["translations"][0]["sentences"], aligned.json()["results"]

    with serving(*flags) as server:
        for name, change in changes.items():
            change(tmp_path / name, zoo)
            assert answers(name) == answers("t5"), name


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_an_export_holds_none_of_its_files_when_it_renames_their_folder(zoo, tmp_path, monkeypatch):
    """Windows would refuse to."""
    path, held = type(tmp_path), []
    rename = path.replace

    def watched(self, target):
        files = [str(each.resolve()) for each in path("/proc/self/fd").iterdir()]
        lines = [*path("/proc/self/maps").read_text().splitlines(), *files]
        if self.is_dir():
            held.append([line for line in lines if str(self) in line])
        return rename(self, target)

    checkpoint = zoo.checkpoint("t5")
    monkeypatch.setattr(path, "replace", watched)
    export(resolve(checkpoint), tmp_path / "t5", "int8")
    assert held == [[]]
    assert [each.name for each in tmp_path.iterdir()] == ["t5"]  # no lock file either


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_after_a_fork_it_raises_at_once_and_a_new_one_works(zoo, precision):
    command = [sys.executable, "-u", "-c", FORKING, zoo.bundle("t5", precision)]
    lines = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout.splitlines()
    assert all("made before a fork" in line for line in lines[:2])
    assert lines[2:] == ["True", "0 True"]


def test_a_model_is_freed_on_closing_and_its_card_remains(zoo, bundles_in_memory):
    with Translator(zoo.bundle("t5"), threads=1) as translator:
        translator.translate("Hello {name}.", target="de", alignment=True)
        translator.align(PAIR, target="de")
        assert set(bundles_in_memory) == {"t5"}
    assert not bundles_in_memory
    assert ([each.name for each in translator.models], translator.pairs[0]) == (
        ["t5"],
        ("en", "de"),
    )


def test_a_frame_s_forced_tokens_constrain_the_model_and_are_in_no_result(zoo, monkeypatch):
    translator, fields = zoo.translator("t5"), {"target": "de", "raw": True, "beam_size": 1}
    opening = zoo.oracle("t5").tokenizer(text_target="Es regnet").input_ids[:-1]
    [whole] = translator.translate(
        PAIR["text"], prefix="Es regnet", attention=True, **fields
    ).sentences
    framed = SpecialTokens.of
    monkeypatch.setattr(SpecialTokens, "of", lambda *given: replace(framed(*given), forced=opening))
    [searched] = translator.translate(PAIR["text"], attention=True, **fields).sentences
    scored = translator.attention(PAIR["text"], **fields)
    rest = whole.target_tokens[len(opening) :]
    for result, matrix in ((searched, searched.attention), (scored, scored.aligned)):
        assert [each.text for each in result.target_tokens] == [each.text for each in rest]
        mean = sum(each.log_prob for each in rest) / len(rest)
        assert result.score == pytest.approx(mean, abs=1e-4)
        assert matrix == pytest.approx(whole.attention[len(opening) :], abs=1e-4)
