"""What an earlier catalogue left in the cache, and what the cache keeps."""

import json
import logging
import shutil

import pytest

from crossgaze import Translator
from crossgaze.catalog.cache.bundles import export, locate
from crossgaze.catalog.sources import resolve
from crossgaze.cli.loading import ModelOptions, suggest_languages
from crossgaze_base.bundle import read_manifest, write_manifest
from crossgaze_export.readers.families import read_checkpoint
from tests.service.catalog.commands import command, download
from tests.support.checkpoints import write_json
from tests.support.registry import LIST
from tests.support.zoo import edit_json

AF_EN = "Helsinki-NLP/opus-mt-af-en"


def translated(source, *flags):
    done = command("translate", "--from", source, "--to", "en", "--json", "Ja", *flags)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["model"], done.stderr


def cached_by_an_older_builder(name):
    done = command("pull", "--model", name)
    folder = resolve(done.stdout.strip())
    shutil.move(folder.location, folder.location.rpartition("-v")[0] + "-v1")


def test_opus_mt_s_cached_model_serves_until_firefox_s_can_be_fetched(hub, registry):
    cached_by_an_older_builder("Helsinki-NLP/opus-mt-de-en")
    hub.faults["Helsinki-NLP/opus-mt-de-en"], registry.faults[LIST] = "broken", "down"
    model, log = translated("de", "--offline")
    assert model == "opus-mt-de-en" and "for firefox-de-en, since offline" in log
    assert not registry.asked
    model, log = translated("de")
    assert model == "opus-mt-de-en" and log.count("answered 503") == 1
    registry.faults.clear()
    assert translated("de")[0] == translated("de", "--offline")[0] == "firefox-de-en"


def test_it_also_serves_if_a_mirror_lacks_the_direction(hub, registry):
    assert command("pull", "--model", "Helsinki-NLP/opus-mt-de-en").returncode == 0
    del registry.listing["models"]["de-en"]
    with Translator(languages="de", prefetch=False) as translator:
        assert [each.name for each in translator.models] == ["firefox-en-de", "opus-mt-de-en"]


def test_so_does_a_model_that_a_better_one_of_the_hub_has_replaced(hub):
    assert command("pull", "--model", "Helsinki-NLP/opus-mt-cy-en").returncode == 0
    hub.faults["Helsinki-NLP/opus-mt-tc-big-cel-en"] = "broken"
    assert translated("cy", "--offline")[0] == translated("cy")[0] == "opus-mt-cy-en"
    hub.faults.clear()
    assert translated("cy")[0] == "opus-mt-tc-big-cel-en"


def test_the_old_model_can_be_kept_by_its_name(hub, registry):
    flags = ["--languages", "de", "--model", "Helsinki-NLP/opus-mt-de-en"]
    assert translated("de", *flags)[0] == "opus-mt-de-en" and not registry.asked


def test_a_checkpoint_that_was_fetched_for_an_export_is_deleted(hub, cache, tmp_path):
    translated("af")
    assert command("export", AF_EN, "--output", tmp_path / "bundle").returncode == 0
    assert hub.downloads == [AF_EN] * 2
    assert not list(tmp_path.rglob("model.safetensors")) and not list(tmp_path.rglob("blobs/*"))
    assert translated("af", "--offline")[0] == "opus-mt-af-en"


def test_the_user_s_own_checkpoint_is_used_and_kept(hub):
    snapshot = download(AF_EN)
    before = {path.name: path.read_bytes() for path in snapshot.iterdir()}
    translated("af")
    assert {path.name: path.read_bytes() for path in snapshot.iterdir()} == before
    assert hub.downloads == [AF_EN]


def test_a_partial_download_does_not_hide_the_hub_s_error(hub):
    (download(AF_EN) / "source.spm").unlink()
    hub.faults[AF_EN] = "busy"
    arguments = ["models", "--model", AF_EN]
    said = command(*arguments).stderr.splitlines()[-1]
    assert "429" in said and "source.spm" not in said
    assert "offline forbids" in command(*arguments, "--offline").stderr
    hub.faults.clear()
    assert command(*arguments).returncode == 0 and hub.downloads == [AF_EN]


def test_a_replaced_export_is_deleted_once_no_process_uses_it(zoo, cache, monkeypatch):
    def built_by(builder):
        monkeypatch.setattr("crossgaze.catalog.cache.bundles.BUILDER_VERSION", builder)
        return locate(resolve(zoo.checkpoint("marian")), "int8", offline=True)

    later, used = built_by(999), built_by(901)
    with Translator(zoo.checkpoint("marian"), threads=1):
        unused = built_by(902)
        assert used.exists()
    newest = built_by(903)
    assert {*newest.parent.iterdir()} == {later, newest} and not unused.exists()


def test_a_checkpoint_that_keeps_changing_keeps_three_exports(zoo, cache, tmp_path):
    folder, made = shutil.copytree(zoo.checkpoint("marian"), tmp_path / "own"), []
    for step in range(5):
        edit_json(folder / "config.json", step=step)
        made.append(locate(resolve(folder), "int8", offline=True))
    assert [each.exists() for each in made] == [False, False, True, True, True]


@pytest.fixture
def many_targets(zoo, tmp_path):
    """A Marian with several tokens for Serbian, Punjabi and Chinese."""
    folder = shutil.copytree(zoo.checkpoint("marian"), tmp_path / "many")
    labels = "hbs hbs_Cyrl hbs_Latn srp_Cyrl srp_Latn hrv pan pan_Guru cmn_Hans zho_Hans"
    pieces = json.loads((folder / "vocab.json").read_bytes())
    spare = [piece for piece in pieces if not piece.startswith("<")]
    renamed = dict(zip(spare, (f">>{each}<<" for each in labels.split()), strict=False))
    write_json(folder / "vocab.json", {renamed.get(p, p): at for p, at in pieces.items()})
    return folder


TOKENS = {"sr": "srp_Cyrl", "sr-Latn": "srp_Latn", "hr": "hrv", "zh": "cmn_Hans", "pa": "pan_Guru"}


def tokens_of(card):
    return {code: card.direction("en", code).token.strip("<>") for code in TOKENS}


def test_a_target_gets_the_token_that_was_trained(many_targets, tmp_path):
    # Which of Punjabi's was trained, only the catalogue knows.
    assert tokens_of(read_checkpoint(many_targets, "many", []).card) == TOKENS | {"pa": "pan"}
    for pairs in ([], [("en", code) for code in TOKENS]):
        bundle = export(resolve(many_targets), tmp_path / "bundle", "int8", pairs)
        assert tokens_of(read_manifest(bundle).model) == TOKENS


def test_a_bundle_with_the_untrained_tokens_is_served_with_the_trained(many_targets, tmp_path):
    bundle = export(resolve(many_targets), tmp_path / "bundle", "int8")
    manifest = read_manifest(bundle)
    for code, label in {"sr-Cyrl": "hbs_Cyrl", "sr-Latn": "hbs", "pa": "pan"}.items():
        targets = manifest.model.targets
        targets[code] = targets[code].model_copy(update={"token": f">>{label}<<"})
    write_manifest(bundle, manifest)
    with Translator(bundle, threads=1) as translator:
        for code, label in TOKENS.items():
            seen = translator.attention("Hello.", source="en", target=code, raw=True, max_tokens=3)
            assert seen.source_tokens[0].text == f">>{label}<<"


def test_only_a_service_with_the_default_models_is_told_of_better_ones(caplog, tmp_path):
    caplog.set_level(logging.INFO)
    for flags in ((["m"], None, None), (None, tmp_path, None), (None, None, ["de"])):
        suggest_languages(ModelOptions(*flags))
    assert not caplog.records
    suggest_languages(ModelOptions(languages=[""]))  # as Compose passes an empty variable
    [line] = caplog.messages
    assert "--languages en,de" in line
