import itertools
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

from crossgaze import CrossgazeError, InvalidRequestError, Translator, UnknownModelError
from crossgaze.catalog.cache.bundles import export
from crossgaze.catalog.sources import resolve
from tests.support.checkpoints import SENTENCES
from tests.support.zoo import edit_json

RAW = {"target": "de", "raw": True}


@pytest.fixture
def translator(zoo):
    return zoo.translator("t5")


def texts(results):
    return [each.text for each in results]


def test_a_string_gives_one_result_and_a_list_a_list(translator):
    one = translator.translate("Hello.", **RAW)
    assert (one.source, one.target, one.model) == ("en", "de", "t5")
    assert texts(translator.translate(["Hello."], **RAW)) == [one.text]
    assert translator.translate([], **RAW) == []


@pytest.mark.parametrize("kind", [tuple, iter, np.array, lambda items: dict.fromkeys(items).keys()])
def test_any_iterable_gives_a_list(translator, kind):
    two = SENTENCES[:2]
    assert texts(translator.translate(kind(two), **RAW)) == texts(translator.translate(two, **RAW))
    assert [each.translation for each in translator.attention(kind(two), **RAW)] == texts(
        translator.translate(two, **RAW)
    )


def test_any_iterable_of_pairs_gives_a_list(translator):
    pairs = list(zip(SENTENCES[:2], SENTENCES[2:4], strict=True))
    expected = [translator.align(pair, target="de").score for pair in pairs]
    for given in (tuple(pairs), iter(pairs), map(list, pairs)):
        scores = [each.score for each in translator.align(given, target="de")]
        assert scores == pytest.approx(expected, abs=1e-4)


def test_attention_takes_a_translation_for_each_text(translator):
    results = translator.attention(SENTENCES[:2], translation=("Hallo.", "Tom"), target="de")
    assert [each.translation for each in results] == ["Hallo.", "Tom"]
    for wrong in ("Hallo.", ["Hallo."]):
        with pytest.raises(InvalidRequestError, match=r"^translation: must be a list of 2"):
            translator.attention(SENTENCES[:2], translation=wrong, target="de")


@pytest.mark.parametrize("wrong", [b"Hello.", {"Hello.": "Hallo."}, None, [["Hello."]]])
def test_what_only_looks_like_texts_is_refused(translator, wrong):
    with pytest.raises(InvalidRequestError, match=r"^text: must be a string or a list"):
        translator.translate(wrong, target="de")


@pytest.mark.parametrize("name", ["t5", "marian"])
@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_a_batch_gives_what_each_sentence_gives_alone(zoo, name, precision):
    translator = zoo.translator(name, precision)
    alone = [translator.translate(text, **RAW) for text in SENTENCES]
    batched = translator.translate(SENTENCES, **RAW)
    assert texts(batched) == texts(alone)
    scores = [[each.sentences[0].score for each in results] for results in (alone, batched)]
    assert_allclose(*scores, atol=0.02 if precision == "int8" else 1e-4)


def test_a_list_longer_than_the_queue_s_window_keeps_its_order(translator):
    fields = {"beam_size": 1, "max_tokens": 5, **RAW}
    few = texts(translator.translate(SENTENCES, **fields))
    assert texts(translator.translate(SENTENCES * 50, **fields)) == few * 50


def test_threads_with_different_options_do_not_disturb_each_other(translator):
    options = [{}, {"beam_size": 1}, {"no_repeat_ngram": 1}, {"max_tokens": 3}, {"prefix": "Es"}]
    calls = list(itertools.product(SENTENCES[:6], options))

    def translate(call):
        return translator.translate(call[0], **RAW, **call[1]).text

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(translate, calls)) == list(map(translate, calls))


def test_sentences_are_split_and_the_spacing_between_them_is_kept(translator):
    parts = ["Where is the station?", "Please close the door.", "Thank you!"]
    layout = "  {}  {}\r\n\r\n\t{}\n"
    text = layout.format(*parts)
    result = translator.translate(text, target="de")
    written = texts(translator.translate(parts, target="de"))
    assert result.text == layout.format(*written)
    assert [text[slice(*each.source_span)] for each in result.sentences] == parts
    assert [result.text[slice(*each.target_span)] for each in result.sentences] == written


@pytest.mark.parametrize("text", ["", " \n\t"])
def test_blank_text_comes_back_as_it_is(translator, text):
    result = translator.translate(text, target="de")
    assert (result.text, result.sentences) == (text, [])


@pytest.mark.parametrize("name", ["t5", "t5-gated", "marian"])
def test_token_spans_point_at_the_caller_s_characters(zoo, name):
    text = "Where is the  station? Please close the door."
    result = zoo.translator(name).translate(text, attention=True, **RAW)
    [sentence] = result.sentences
    for whole, tokens in ((text, sentence.source_tokens), (result.text, sentence.target_tokens)):
        placed = [token for token in tokens if token.span]
        spelled = [whole[slice(*token.span)] for token in placed]
        assert spelled == [token.text.removeprefix("▁") for token in placed]
        assert "".join(spelled) == whole.replace(" ", "")
        assert (tokens[-1].text, tokens[-1].span) == ("</s>", None)


def test_alignment_heads_and_their_shifts_make_the_matrix(zoo, tmp_path):
    bundle = shutil.copytree(zoo.bundle("t5"), tmp_path / "t5")
    heads = [{"layer": 0, "head": 2, "shift": 0}, {"layer": 1, "head": 1, "shift": 1}]
    edit_json(bundle / "manifest.json", alignment_heads=heads)
    with Translator(bundle, device="cpu") as translator:
        result = translator.translate(SENTENCES[3], attention=True, coverage_penalty=0.3, **RAW)
        [model], [sentence] = translator.models, result.sentences
    forced = zoo.oracle("t5").force_tokens(SENTENCES[3], sentence.target_tokens)
    assert [each.model_dump() for each in model.alignment_heads] == heads
    assert_allclose(sentence.attention, forced.matrix(model.alignment_heads), atol=1e-3)
    assert sentence.score == pytest.approx(forced.score(coverage_penalty=0.3), abs=1e-3)


def test_raw_text_that_is_too_long_is_refused_not_cut(translator):
    with pytest.raises(InvalidRequestError, match=r"^text: .*at most"):
        translator.translate("Tom chases Jerry " * 200, **RAW)


@pytest.mark.parametrize("letter", ["q ", "ж "])
def test_raw_text_just_too_long_is_refused_before_any_sentence_runs(translator, letter):
    done, limit = [], translator.models[0].max_length
    with pytest.raises(InvalidRequestError, match=r"^text: .*at most"):
        texts = ["Hello."] * 600 + [letter * limit]
        translator.translate(texts, on_sentence=done.append, **RAW)
    assert not done


def test_the_source_chooses_between_models_for_one_target(zoo, tmp_path):
    export(resolve(zoo.checkpoint("marian")), tmp_path / "fr-de", "int8", [("fr", "de")])
    with Translator(zoo.bundle("t5"), tmp_path / "fr-de", device="cpu") as translator:
        assert translator.translate("Hello.", source="fra", target="de").model == "fr-de"
        assert translator.translate("Hello.", source="en", target="de").model == "t5"
        assert translator.translate("Hello.", target="fr").source == "en"


def test_errors_can_be_told_apart(translator):
    with pytest.raises(UnknownModelError):
        translator.translate("Hello.", model="absent", **RAW)
    with pytest.raises(InvalidRequestError, match="beam_sise: unknown field"):
        translator.translate("Hello.", beam_sise=2, **RAW)


@pytest.mark.parametrize("setting", [{"device": "tpu"}, {"precision": "int4"}, {"threads": 0}])
def test_a_bad_setting_is_named(zoo, setting):
    with pytest.raises(InvalidRequestError, match=f"^{next(iter(setting))}"):
        Translator(zoo.bundle("t5"), **setting)


def test_a_closed_translator_refuses_work(zoo):
    with Translator(zoo.bundle("t5"), device="cpu") as translator:
        assert translator.engine.is_healthy(60)
    assert not translator.engine.is_healthy(60)
    with pytest.raises(CrossgazeError, match="closed"):
        translator.translate("Hello.", **RAW)
