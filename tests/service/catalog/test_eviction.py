"""More models than there is room for."""

import random
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from crossgaze import ModelError, Translator
from crossgaze.catalog import pool
from crossgaze.catalog.cache.bundles import export
from crossgaze.catalog.entries import MEGABYTE
from crossgaze.catalog.sources import resolve
from crossgaze.concurrency.cancellation import Work
from crossgaze.engine.local import LocalEngine
from crossgaze.errors import CancelledError
from tests.service.catalog.test_fetching import PATIENCE, until
from tests.service.pipeline.test_languages import ENGLISH, FRENCH, GERMAN, SPANISH

PAIRS = [(a, b) for each in ("de", "fr", "es") for a, b in ((each, "en"), ("en", each))]


@pytest.fixture(scope="module")
def bundles(zoo, tmp_path_factory):
    folder, kinds = tmp_path_factory.mktemp("many"), ["marian", "marian-separate"] * 3
    return [
        export(resolve(zoo.checkpoint(kind)), folder / "-".join(pair), "int8", [pair])
        for pair, kind in zip(PAIRS, kinds, strict=True)
    ]


@pytest.fixture(scope="module")
def roomy(bundles):
    with Translator(*bundles, threads=1) as translator:
        yield translator


@pytest.fixture
def room_for(bundles, roomy):
    size = max(each.size for each in roomy._pool._entries.values()) / MEGABYTE
    return lambda count, folders=bundles: Translator(
        *folders, threads=2, max_model_memory=count * size
    )


def loaded(translator):
    return {each.name for each in translator.models if each.state == "loaded"}


def ask(translator, name, **fields):
    source, target = name.split("-")
    return translator.translate("Tom chases Jerry.", source=source, target=target, **fields)


def test_the_least_recently_used_leaves_and_is_freed(room_for, bundles_in_memory):
    with room_for(2) as translator:
        assert loaded(translator) == set(bundles_in_memory) == {"de-en", "en-de"}
        for name in ("en-de", "de-en", "fr-en"):
            ask(translator, name, alignment=True)
        assert loaded(translator) == set(bundles_in_memory) == {"de-en", "fr-en"}


def test_a_model_whose_request_failed_midway_is_freed_too(room_for, bundles_in_memory):
    def stop(sentence):
        raise ZeroDivisionError

    with room_for(1) as translator:
        assert set(bundles_in_memory) == {"de-en"}
        with pytest.raises(ZeroDivisionError):
            text = " ".join(f"Ja, {number} mal." for number in range(50))
            translator.translate(text, source="de", target="en", on_sentence=stop)
        until(lambda: translator.engine.queue_sizes() == (0, 0))
        ask(translator, "en-de")
        assert set(bundles_in_memory) == {"en-de"}


def test_a_model_in_use_stays_and_a_request_that_waits_can_be_cancelled(room_for):
    with room_for(1) as translator, ThreadPoolExecutor(2) as threads:
        with translator._pool.holding(["de-en"]):
            leaving = Work()
            cancelled = threads.submit(leaving.run, lambda: ask(translator, "en-fr"))
            until(lambda: len(translator._pool._line) == 1)
            patient = threads.submit(ask, translator, "en-de")
            until(lambda: len(translator._pool._line) == 2)
            leaving.cancel()
            assert isinstance(cancelled.exception(PATIENCE), CancelledError)
            assert loaded(translator) == {"de-en"} and not patient.done()
        assert patient.result(PATIENCE).model == "en-de"


def test_steady_work_for_a_loaded_model_starves_no_other(room_for, monkeypatch):
    monkeypatch.setattr(pool, "_PATIENCE", 0.05)
    with room_for(1) as translator, ThreadPoolExecutor(2) as threads:
        with translator._pool.holding(["de-en"]):
            other = threads.submit(ask, translator, "en-de")
            until(lambda: translator._pool._entries["de-en"].is_leaving)
            same = threads.submit(ask, translator, "de-en")
            until(lambda: len(translator._pool._line) == 2)
        assert (other.result(PATIENCE).model, same.result(PATIENCE).model) == ("en-de", "de-en")


def test_a_loaded_pair_is_not_held_up_by_a_load(room_for, monkeypatch):
    loading, may_go_on, load = threading.Event(), threading.Event(), pool.load

    def slow(*given):
        loading.set()
        may_go_on.wait(PATIENCE)
        return load(*given)

    with room_for(2) as translator, ThreadPoolExecutor(1) as threads:
        ask(translator, "de-en")
        monkeypatch.setattr(pool, "load", slow)
        waiting = threads.submit(ask, translator, "en-fr")
        assert loading.wait(PATIENCE)
        assert ask(translator, "de-en").model == "de-en" and not waiting.done()
        may_go_on.set()
        assert waiting.result().model == "en-fr"


def test_a_model_that_leaves_while_it_gets_threads_keeps_none_from_others(room_for, monkeypatch):
    asked, may_go_on = [], threading.Event()

    def allow_threads(engine, model):
        asked.append(name := model.partition("#")[0])
        return name == "en-de" and may_go_on.wait(PATIENCE)

    monkeypatch.setattr(pool, "_MOST_THREADED", 1)
    monkeypatch.setattr(LocalEngine, "allow_threads", allow_threads)
    with room_for(1) as translator:
        for name in ("en-de", "fr-en"):
            ask(translator, name)
            until(lambda name=name: name in asked)
        may_go_on.set()
        until(lambda: not any(each.is_alive() for each in translator._pool._threads))
        ask(translator, "en-fr")
    assert asked == ["de-en", "en-de", "fr-en", "en-fr"]


def test_clients_that_ask_at_random_all_get_their_own_pair_within_the_room(room_for, roomy):
    names = [
        f"{a}-{b}" for a in ("en", "de", "fr", "es") for b in ("en", "de", "fr", "es") if a != b
    ]
    expected, asked = (
        {name: ask(roomy, name) for name in names},
        random.Random(0).choices(names, k=80),
    )
    with room_for(2) as translator, ThreadPoolExecutor(8) as threads:
        results = threads.map(lambda name: (ask(translator, name), len(loaded(translator))), asked)
        for name, (result, count) in zip(asked, results, strict=True):
            assert result == expected[name] and count <= 2


def test_one_request_in_more_languages_than_fit_is_answered_in_order(room_for, roomy):
    texts, heard = [FRENCH, GERMAN, ENGLISH, SPANISH, FRENCH], []
    with room_for(1) as translator:
        results = translator.translate(texts, target="en", on_sentence=heard.append)
    assert results == roomy.translate(texts, target="en")
    assert [each.index for each in heard] == [0, 1, 3, 4]


def test_what_can_never_fit_is_refused_with_the_setting(room_for):
    with pytest.raises(ModelError, match="--max-model-memory"):
        room_for(0.5)
    with room_for(1) as translator, pytest.raises(ModelError, match="--max-model-memory"):
        ask(translator, "de-fr")


def test_a_bundle_that_has_gone_fails_its_own_pair_alone(room_for, bundles, tmp_path):
    copies = [shutil.copytree(each, tmp_path / each.name) for each in bundles[:2]]
    with room_for(1, copies) as translator:
        shutil.rmtree(copies[1])
        with pytest.raises(ModelError, match="en-de is damaged"):
            ask(translator, "en-de")
        assert [each.state for each in translator.models] == ["available", "failed"]
        assert ask(translator, "de-en").model == "de-en"
