"""The habits of Firefox's real models, which differ from T5's.

Each line of firefox_cases.jsonl is read as those of test_cases.py are, and gets no warning unless
it names one.
"""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

from tests.service.text.real_models.test_cases import CASES, unmet

_LINES = Path(__file__).with_name("firefox_cases.jsonl").read_bytes().splitlines()
INTO_PORTUGUESE = {"source": "en", "target": "pt"}
SENTENCE = "The children are playing in the garden."


def named(case):
    return case["kind"].replace(" ", "-") + "-"


@pytest.mark.parametrize("case", [*map(json.loads, _LINES)], ids=named)
def test_case(firefox, case):
    result = firefox.translate(**case["request"])
    assert not list(unmet(case, result)), repr(result.text)
    assert {each.code for each in result.warnings} <= {case.get("warning")}, repr(result.text)


@pytest.mark.parametrize(
    "case", [each for each in CASES if "prefix" not in each["request"]], ids=named
)
def test_what_is_kept_for_t5_is_kept_in_portuguese(firefox, case):
    """Of each case, the demands that name no word of German, French or Romanian."""
    request = case["request"] | INTO_PORTUGUESE
    text, result = request["text"], firefox.translate(**request)
    kept = [each for each in case.get("once", ()) if each in text and not each.isalpha()]
    assert [result.text.count(each) for each in kept] == [1] * len(kept), repr(result.text)
    assert len(result.sentences) == case.get("sentences", len(result.sentences))
    assert result.text == text or case.get("equals") != text
    assert Counter(re.findall(r"</\w+>", result.text)) >= Counter(re.findall(r"</\w+>", text))
    assert [result.text.count(each) for each in ("<unk>", "\ufffd", "X1")] == [
        text.count(each) for each in ("<unk>", "\ufffd", "X1")
    ]


@pytest.mark.parametrize("text", [SENTENCE, "India", "Open the {file} now."])
@pytest.mark.parametrize("n_best", [2, 4, 7])
def test_alternatives_need_no_beam_size_and_change_no_translation(firefox, text, n_best):
    result = firefox.translate(text, n_best=n_best, **INTO_PORTUGUESE)
    assert result.text == firefox.translate(text, **INTO_PORTUGUESE).text
    others = [each.text for each in result.sentences[0].alternatives]
    least = n_best - 2 if text == SENTENCE else 1  # a label's padded forms are mended into one
    assert max(least, 1) <= len(others) == len(set(others) - {result.text, ""}) < n_best


def test_a_sound_sentence_is_searched_once_and_greedily(firefox, monkeypatch):
    search, sizes = firefox.engine.search, []

    def noted(model, beam_size, tasks, **options):
        sizes.append(beam_size)
        return search(model, beam_size, tasks, **options)

    monkeypatch.setattr(firefox.engine, "search", noted)
    firefox.translate(SENTENCE, **INTO_PORTUGUESE)
    firefox.translate("Index", beam_size=1, **INTO_PORTUGUESE)
    assert sizes == [1, 1]


def test_a_second_search_does_not_depend_on_the_batch(firefox):
    texts = ["Index", SENTENCE, "January", "Hello", "Thank you.", "Backend", "Index"]
    alone = [firefox.translate(each, **INTO_PORTUGUESE).text for each in texts]
    assert [each.text for each in firefox.translate(texts, **INTO_PORTUGUESE)] == alone


@pytest.mark.parametrize(
    ("route", "remembered", "text", "wanted"),
    [
        (
            ("en", "pt"),
            ("Anna has shared 3 folders with you.", "A Anna partilhou 3 pastas contigo."),
            "Anna has shared 12 photos with you.",
            "A Anna partilhou 12 fotos contigo.",
        ),
        (
            ("en", "pt"),
            ("Open the last index of the folder.", "Abra o Último Índice da pasta."),
            "Open the last index of the page.",
            "Abra o Último Índice da página.",
        ),
        (("en", "pt"), ("Index 1", "índice — «1» ü"), "Index 1", "índice — «1» ü"),
        (
            ("pt", "en"),
            ("Às vezes a pasta está vazia.", "Now and then the folder is empty."),
            "Às vezes a caixa está vazia.",
            "Now and then the box is empty.",
        ),
        (
            ("pt", "de"),
            ("O carro é vermelho.", "Der Wagen ist rot."),
            "O carro é azul.",
            "Der Wagen ist blau.",
        ),
    ],
)
def test_a_memory_is_followed_with_no_beam_size(firefox, route, remembered, text, wanted):
    result = firefox.translate(text, source=route[0], target=route[1], memory=[remembered])
    assert (result.text, result.warnings) == (wanted, [])
    assert result.sentences[0].match


def test_given_translations_are_ranked_and_their_damage_is_named(firefox):
    text = "The doctor bought 250 books in India, and the children played in the garden."
    good = "O médico comprou 250 livros na Índia, e as crianças brincaram no jardim."
    given = [good, good.replace("250", "350"), "O médico comprou 250 livros na Índia.", text]
    results = firefox.align([(text, each) for each in given], **INTO_PORTUGUESE)
    codes = [[warning.code for warning in each.warnings] for each in results]
    assert codes == [[], ["number_mismatch"], ["omission"], ["untranslated"]]
    assert results[0].confidence > 0.7 > max(each.confidence for each in results[1:])
    links = {(text[slice(*x.source)], good[slice(*x.target)]) for x in results[0].alignment}
    assert {("India", "Índia"), ("garden", "jardim")} <= links


def test_confidence_is_on_the_scale_of_t5_s(firefox):
    texts = [SENTENCE, "The government published a report on Monday.", "We sell fresh bread."]
    means = [
        sum(each.sentences[0].confidence for each in firefox.translate(texts, **route)) / len(texts)
        for route in (INTO_PORTUGUESE, {"source": "en", "target": "de"})
    ]
    assert means[0] == pytest.approx(means[1], abs=0.04)


@pytest.mark.parametrize("label", ["Save all files", "Print preview", "Bookmarks toolbar"])
@pytest.mark.parametrize("most", [1, 2])
def test_a_label_that_is_cut_short_says_so(firefox, label, most):
    result = firefox.translate(label, source="en", target="pt", max_tokens=most)
    assert "truncated" in [each.code for each in result.warnings]


@pytest.mark.parametrize("name", ["2a", "2(a)", "2 (a)"])
def test_a_figures_letter_does_not_become_an_ordinal_sign(firefox, name):
    result = firefox.translate(f"The result is shown in Figure {name}.", source="en", target="pt")
    assert "ª" not in result.text and re.search(r"2 ?\(?a", result.text)
