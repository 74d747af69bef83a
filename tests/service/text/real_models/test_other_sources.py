"""Text in other languages than English, through the real flan-t5-small. It is a weak translator."""

import json
from pathlib import Path

import pytest

from crossgaze import Translator
from crossgaze.catalog.cache.bundles import export
from crossgaze.catalog.sources import resolve
from crossgaze.text.language.casing import sentence_case
from crossgaze.text.spans import Mapped
from tests.service.text.real_models.test_cases import unmet

_LINES = Path(__file__).with_name("other_sources.jsonl").read_bytes().splitlines()


@pytest.fixture(scope="module")
def translator(real_bundle, t5_small_bundle):
    into_english = real_bundle("google/flan-t5-small", [("de", "en"), ("fr", "en")])
    with Translator(into_english, t5_small_bundle, device="cpu", threads=1) as loaded:
        yield loaded


@pytest.mark.parametrize(
    ("text", "source", "sentences", "once"),
    [
        (
            "Am 3. Mai fahren wir nach Berlin. Das Wetter ist schön.",
            "de",
            2,
            ["3", "May", "weather"],
        ),
        ("Wir haben Äpfel bzw. Birnen gekauft. Sie sind gut.", "de", 2, ["good"]),
        ("Die Datei {name} wurde gestern gelöscht.", "de", 1, ["file", "{name}", "yesterday"]),
        ("Wir wohnen in einem\nHaus in Hamburg.", "de", 1, ["house", "\n", "Hamburg"]),
        ("Écrivez à info@example.org avant le 12 mars.", "fr", 1, ["info@example.org", "March"]),
    ],
)
def test_it_is_detected_split_and_kept_intact(translator, text, source, sentences, once):
    result = translator.translate(text, target="en")
    assert (result.source, len(result.sentences)) == (source, sentences)
    assert [result.text.count(each) for each in once] == [1] * len(once), result.text


@pytest.mark.parametrize(
    "case", [*map(json.loads, _LINES)], ids=lambda case: case["kind"].replace(" ", "-") + "-"
)
def test_case(translator, case):
    result = translator.translate(**case["request"])
    assert not list(unmet(case, result)), repr(result.text)
    assert "<unk>" not in result.text


def test_a_tag_follows_a_french_adjective_to_its_english_place(translator):
    page = "Elle a acheté une voiture <b>rouge</b> pour son fils."
    assert "<b>red</b> car" in translator.translate(page, target="en", format="html").text


def test_french_reaches_german_through_english(translator):
    result = translator.translate(
        "Elle a acheté une <b>voiture</b> pour {name}.", target="de", format="html"
    )
    assert (result.source, result.model) == ("fr", "flan-t5-small+t5-small")
    assert "<b>Auto</b> für {name}" in result.text


@pytest.mark.parametrize(
    ("language", "shouted", "calm"),
    [
        ("en", "SO I THINK I'M LATE", "So I think I'm late"),
        ("it", "TUTTI I BAMBINI", "Tutti i bambini"),
    ],
)
def test_a_rule_of_english_is_english_alone(language, shouted, calm):
    assert sentence_case(Mapped.verbatim(shouted), language).text == calm


@pytest.fixture(scope="module")
def turkish(zoo, tmp_path_factory):
    """A tiny model that translates at random, said to read and write Turkish."""
    bundle = tmp_path_factory.mktemp("turkish") / "both"
    export(resolve(zoo.checkpoint("t5")), bundle, "float32", [("tr", "en"), ("en", "tr")])
    with Translator(bundle, device="cpu", threads=1) as loaded:
        yield loaded


@pytest.mark.parametrize(
    ("source", "target", "is_masked"), [("tr", "en", False), ("en", "tr", True)]
)
def test_the_source_s_rules_reach_the_model(turkish, source, target, is_masked):
    text = "Fiyatlar %5 oldu."
    result = turkish.translate(text, source=source, target=target, attention=True, max_tokens=4)
    spans = [each.span for each in result.sentences[0].source_tokens if each.span]
    assert any(text[slice(*span)].strip() == "%5" for span in spans) is is_masked
