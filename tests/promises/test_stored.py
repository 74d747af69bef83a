"""What users stored with a release opens, whole. The tests work on copies."""

import shutil

import numpy as np
import pytest

from crossgaze import Translator
from crossgaze.engine.kernels import choose_kernels
from tests.promises.outputs import SEARCH, outputs_of
from tests.promises.pinned import (
    HUB_MODEL,
    RELEASES,
    precision_for,
    read_facts,
    read_metrics,
    train_arguments,
)
from tests.support.server import serving

INT8 = "bundles/t5-int8", "bundles/t5_screened-int8", "bundles/marian-int8"
FINISHED = "training/finished"
TOLERANCES = {"float32": 0.002, "float16": 0.02, "int8": 0.1}

every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def stored(*starts):
    return pytest.mark.parametrize(
        ("release", "name"),
        [
            pytest.param(release, name, id=f"{release.name}/{name}")
            for release in RELEASES
            for name in read_facts(release / "outputs.json")
            if name.startswith(starts)
        ],
    )


def released_outputs(release, name):
    return read_facts(release / "outputs.json")[name]


def copy_of(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / folder.name)


def assert_unchanged(copy, original):
    names = [path.relative_to(original) for path in original.rglob("*") if path.is_file()]
    assert [
        each for each in names if (copy / each).read_bytes() != (original / each).read_bytes()
    ] == []


def assert_gives(released, model, precision="auto"):
    with Translator(model, precision=precision, threads=1, offline=True) as translator:
        now = outputs_of(translator, released["given"])
    assert {name: now["exact"].get(name) for name in released["exact"]} == released["exact"]
    tolerance = TOLERANCES[released["exact"]["precision"]]
    for group in ("scores", "weights"):
        for name, then in released[group].items():
            np.testing.assert_allclose(now[group][name], then, rtol=0, atol=tolerance, err_msg=name)
    # A link that is too weak to be listed weighs nothing.
    unlisted = dict.fromkeys([*now["links"], *released["links"]], 0)
    assert unlisted | now["links"] == pytest.approx(unlisted | released["links"], abs=tolerance)


@stored("bundles/", "checkpoints/", FINISHED)
def test_a_model_gives_the_released_outputs_and_stays_as_it_is(release, name, tmp_path, cache):
    folder = copy_of(release / name, tmp_path)
    assert_gives(released_outputs(release, name), folder, precision_for(name))
    assert_unchanged(folder, release / name)


@pytest.mark.parametrize("kernels", ["auto", "off"])
@stored(*INT8)
def test_an_int8_bundle_gives_them_with_kernels_and_without_and_says_if_it_is_slower(
    release, name, kernels, tmp_path, monkeypatch, caplog
):
    monkeypatch.setenv("CROSSGAZE_KERNELS", kernels)
    assert_gives(released_outputs(release, name), copy_of(release / name, tmp_path))
    # The Marian model's heads are too narrow for any kernel of attention.
    is_slower = release.name == "af40006" and "t5" in name and choose_kernels().library
    advice = [each for each in caplog.messages if "runs slower: export it again" in each]
    assert len(advice) == bool(is_slower)


@every_release
def test_a_cached_hub_model_is_found_offline_without_its_checkpoint(release, cache, cli):
    shutil.copytree(release / "cache", cache)
    listed = cli("models", "--model", HUB_MODEL, "--offline")
    assert listed.status == 0, listed.err
    assert_gives(released_outputs(release, "cache"), HUB_MODEL)
    assert_unchanged(cache, release / "cache")


@every_release
def test_a_finished_run_and_a_folder_of_bundles_are_served(release, tmp_path, cache):
    run, bundles = (copy_of(release / name, tmp_path) for name in (FINISHED, "bundles"))
    # The run is served in float32, and a bundle in another precision would then be refused.
    for each in [*bundles.glob("*-int8"), *bundles.glob("*-float16")]:
        shutil.rmtree(each)
    names = [FINISHED, *(f"bundles/{each.name}" for each in bundles.glob("*-float32"))]
    env = {"CROSSGAZE_MODEL_DIR": bundles, "CROSSGAZE_PRECISION": "float32"}
    with serving("--model", run, "--threads", 1, env=env) as server:
        for name in names:
            released = released_outputs(release, name)
            body = {"text": released["given"]["text"], "model": name.partition("/")[2], **SEARCH}
            [result] = server.client.post("/v1/translate", json=body).json()["translations"]
            assert result["text"] == released["exact"]["translation"]
    assert_unchanged(run, release / FINISHED)


@every_release
def test_a_finished_run_exports(release, tmp_path, cli):
    run, bundle = copy_of(release / FINISHED, tmp_path), tmp_path / "bundle"
    exported = cli("export", run, "--precision", "float32", "--output", bundle)
    assert exported.status == 0, exported.err
    assert_gives(released_outputs(release, FINISHED), bundle)
    assert_unchanged(run, release / FINISHED)


@every_release
def test_an_unfinished_run_resumes_and_ends_like_the_unbroken_one(release, tmp_path, cli, cache):
    run = copy_of(release / "training" / "unfinished", tmp_path)
    before, unbroken = read_metrics(run), read_metrics(release / FINISHED)
    assert 0 < len(before) < len(unbroken)
    resumed = cli(*train_arguments(release, run))
    assert resumed.status == 0, resumed.err
    after = read_metrics(run)
    # A run that began again would give these epochs other times.
    for now, then in zip(after, before, strict=False):
        assert then.items() <= now.items()
    assert [each["updates"] for each in after] == [each["updates"] for each in unbroken]
    # Close enough to notice a lost optimizer state, and far above what another CPU changes.
    for loss in ("train_loss", "dev_loss"):
        assert [each[loss] for each in after] == pytest.approx(
            [each[loss] for each in unbroken], abs=2e-4
        )
    released = released_outputs(release, FINISHED)
    with Translator(run, precision="float32", threads=1) as translator:
        result = translator.translate(released["given"]["text"], **SEARCH)
    assert result.text == released["exact"]["translation"]
