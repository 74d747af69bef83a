"""Detection, and the way through English. The tiny models translate at random."""

import re
from dataclasses import dataclass, replace
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings

from crossgaze import Translator
from crossgaze.catalog.cache.bundles import export
from crossgaze.catalog.sources import resolve
from crossgaze.catalog.special_tokens import SpecialTokens
from crossgaze.errors import InvalidRequestError, UnservedPairError
from crossgaze.pipeline import pivot
from crossgaze.pipeline.segment_state import Candidate
from crossgaze.text.language.detection import ranked_languages
from crossgaze.text.postprocess.alignment import Side
from crossgaze.text.postprocess.detokenize import ModelOutput
from crossgaze.text.preprocess.prompt import raw_prompt
from crossgaze.text.spans import Mapped
from tests.service.pipeline.test_any_text import assert_links, search, texts

ENGLISH = "The train to the north leaves at seven and stops in every small town."
FRENCH = "Le chat dort sur le tapis pendant que les enfants jouent dans la maison."
GERMAN = "Der Zug fährt um sieben und hält in jeder schönen kleinen Stadt."
SPANISH = "Los niños juegan en la casa porque hoy llueve mucho en la ciudad."
PIVOT = {"source": "fr", "target": "de"}


@pytest.fixture(scope="module")
def translator(zoo, tmp_path_factory):
    inward = tmp_path_factory.mktemp("pivot") / "fr-en"
    export(resolve(zoo.checkpoint("marian")), inward, "float32", [("fr", "en")])
    with Translator(inward, zoo.bundle("t5"), device="cpu", threads=1) as loaded:
        yield loaded


def legs(translator):
    [route] = translator._pool.router.routes("fr", "de")
    return translator._pool.legs(route)


def codes(result):
    return [warning.code for warning in result.warnings]


def test_each_text_is_detected_on_its_own(translator):
    results = translator.translate([FRENCH, ENGLISH, GERMAN, FRENCH], target="de")
    assert [each.source for each in results] == ["fr", "en", "de", "fr"]
    assert [each.model for each in results[:2]] == ["fr-en+t5", "t5"]
    assert results[0].text == results[3].text == translator.translate(FRENCH, **PIVOT).text
    assert results[1].text == translator.translate(ENGLISH, source="en", target="de").text
    assert (results[2].text, results[2].sentences, results[2].warnings) == (GERMAN, [], [])


@pytest.mark.parametrize(
    "text", ["OK", "Menu", "Save", "Password", "Angela Merkel", "42", "", "OK " * 40]
)
def test_a_short_text_goes_to_the_preferred_source(translator, text):
    result = translator.translate(text, target="de")
    assert result.source == "en"
    assert "wrong_language" not in codes(result)


def test_a_text_without_clues_has_no_confident_language():
    assert ranked_languages("OK", ["en", "fr"]) == [("en", 0.0)]
    assert ranked_languages(SPANISH, ["en", "fr"])[0][0] == "es"


def test_a_guess_never_gets_attention_refused(translator):
    assert translator.translate("Bonjour", target="de").source == "fr"
    assert translator.translate("Bonjour", target="de", attention=True).source == "en"
    assert translator.attention("Bonjour", target="de").model == "t5"
    assert translator.translate(GERMAN, target="de", attention=True).text == GERMAN


def test_an_unserved_language_is_warned_of(translator):
    warning = translator.translate(SPANISH, target="de").warnings[0]
    assert (warning.code, warning.source_span) == ("wrong_language", (0, len(SPANISH)))
    assert "in es" in warning.message
    assert "wrong_language" not in codes(translator.translate(SPANISH, source="en", target="de"))


def test_a_named_source_is_obeyed(translator):
    assert translator.translate(GERMAN, source="en", target="de").text != GERMAN


def test_markup_is_no_clue(translator):
    page = f'<p data-note="{ENGLISH}">{GERMAN}</p><script>// {ENGLISH * 3}</script>'
    assert translator.translate(page, target="de", format="html").text == page


@pytest.mark.parametrize("repeats", [1, 20])
def test_a_text_partly_in_the_target_language_is_translated(translator, repeats):
    german = f"{GERMAN} Sie liest im Garten einen Brief von ihrem Bruder, während es regnet. "
    english = f"{ENGLISH} Nobody knows why the river is so low this year. " * min(repeats, 2)
    text = f"{german * repeats}\n\n{english}"
    assert translator.translate(text, target="de", max_tokens=2).source == "en"


def test_a_pivot_is_its_two_halves(translator):
    english = translator.translate(FRENCH, source="fr", target="en", raw=True)
    german = translator.translate(english.text, source="en", target="de", raw=True)
    result = translator.translate(FRENCH, **PIVOT, raw=True)
    assert (result.text, result.source, result.target) == (german.text, "fr", "de")
    assert result.model == "fr-en+t5"
    score = english.sentences[0].score + german.sentences[0].score
    assert result.sentences[0].score == pytest.approx(score, abs=1e-4)


def test_a_pivot_needs_both_halves_and_another_language(translator):
    assert ("fr", "de") in translator.pairs
    for fields in ({"source": "fr", "target": "fr"}, PIVOT | {"model": "t5"}):
        with pytest.raises(UnservedPairError):
            translator.translate(FRENCH, **fields)


def test_a_pivot_has_no_attention(translator):
    for ask in (
        lambda: translator.translate(FRENCH, target="de", attention=True),
        lambda: translator.translate("Oui.", **PIVOT, attention=True),
        lambda: translator.attention(FRENCH, target="de"),
        lambda: translator.align((FRENCH, GERMAN), **PIVOT),
    ):
        with pytest.raises(InvalidRequestError, match=r"through English \(fr-en\+t5\)"):
            ask()


@dataclass
class Found:
    score: float = 0
    truncated: bool = False
    log_probs: tuple = ()


def test_links_follow_both_halves(translator):
    """Each half is made to move every word one place on, so the whole must move it two."""
    inward, outward = legs(translator)
    words = "cat sleeps on warm mat"

    def rotating(leg):
        model = leg.model
        prompt = raw_prompt(Mapped.verbatim(words), model.source_vocabulary, [])
        written = model.target_vocabulary.encode(words)
        places = [match.span() for match in re.finditer(r"\w+", words)]
        rows, columns = (
            Side(words, places, each.spans).membership for each in (written, prompt.tokens)
        )
        attention = rows.T @ np.roll(columns, 1, axis=0)
        attention /= np.maximum(attention.sum(axis=1, keepdims=True), 1)
        output = ModelOutput(prompt, words, written.spans, attention, {})
        return Candidate(Found(), output, [])

    first, second = rotating(inward), rotating(outward)
    whole = pivot._composed(first.output.prompt, first, second).output
    assert whole.alignment.attention.argmax(axis=1).tolist() == [3, 4, 0, 1, 2]


def test_a_pivot_keeps_markup_and_placeholders(translator):
    text = '<p>Le <b>chat</b> de {name} dort <a href="/a">sur le tapis</a><br/>à%1$s.</p>'
    result = translator.translate(text, **PIVOT, format="xml", alignment=True)
    root = ElementTree.fromstring(result.text)
    assert {each.tag for each in root.iter()} == {"p", "b", "a", "br"}
    assert result.text.count("{name}") == result.text.count("%1$s") == 1
    linked = {(text[slice(*x.source)], result.text[slice(*x.target)]) for x in result.alignment}
    assert ("{name}", "{name}") in linked


def test_a_pivot_obeys_glossary_prefix_and_n_best(translator, places_unjudged):
    glossary = {"chat": "Katze", "tapis": "Matte"}
    result = translator.translate(FRENCH, **PIVOT, glossary=glossary)
    assert "Katze" in result.text and "Matte" in result.text
    assert "glossary_miss" not in codes(result)
    assert translator.translate("Oui {name}.", **PIVOT, prefix="Es {name}").text.startswith(
        "Es {name}"
    )
    # With a beam size, no second search puts a sounder result before a likelier one.
    [sentence] = translator.translate(FRENCH, **PIVOT, n_best=3, beam_size=4).sentences
    scores = [sentence.score, *(each.score for each in sentence.alternatives)]
    assert len(scores) == 3 and scores == sorted(scores, reverse=True)


def test_truncation_names_the_half_that_was_cut(translator, monkeypatch):
    outward = legs(translator)[1].model.target_vocabulary

    def messages(**fields):
        result = translator.translate("Le chat dort.", **PIVOT, **fields)
        return [each.message for each in result.warnings if each.code == "truncated"]

    [message] = messages(prefix="a b", max_tokens=len(outward.encode("a b").ids))
    assert "(max_tokens)" in message
    monkeypatch.setattr(pivot, "_into_english", lambda decoding: replace(decoding, max_tokens=1))
    [message] = messages(max_tokens=100)
    assert "English from fr-en" in message and "max_tokens" not in message


def test_english_too_long_for_the_second_model_is_reported(translator, monkeypatch):
    monkeypatch.setattr(SpecialTokens, "room", 5)
    result = translator.translate("a", **PIVOT, raw=True, max_tokens=100)
    assert "English from fr-en" in result.warnings[0].message


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(texts, search)
def test_a_pivot_takes_any_text(translator, text, fields):
    result = translator.translate(f"{{name}} {text}", **PIVOT, **fields, alignment=True)
    assert_links(result.alignment, f"{{name}} {text}", result.text)
    assert result.text.count("{name}") == text.count("{name}") + 1
