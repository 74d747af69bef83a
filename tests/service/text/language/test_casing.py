import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossgaze.text.language.casing import in_capitals, is_shouted, sentence_case
from crossgaze.text.spans import Mapped


@pytest.mark.parametrize(
    ("language", "calm", "shouted"),
    [
        ("tr", "Kapı açık", "KAPI AÇIK"),
        ("tr", "İyi bir ışık", "İYİ BİR IŞIK"),
        ("tr-TR", "Ilık içecek", "ILIK İÇECEK"),
        ("az", "Qapı bağlıdır, gedin", "QAPI BAĞLIDIR, GEDİN"),
        ("el", "Ο δρόμος είναι κλειστός.", "Ο ΔΡΟΜΟΣ ΕΙΝΑΙ ΚΛΕΙΣΤΟΣ."),
        ("el", "Έξοδος ή είσοδος", "ΕΞΟΔΟΣ Ή ΕΙΣΟΔΟΣ"),
        ("en", "So do I. I'm in, i.e. I agree", "SO DO I. I'M IN, I.E. I AGREE"),
        ("it", "Vedo i gatti e i cani", "VEDO I GATTI E I CANI"),
        ("pl", "Ty i ja", "TY I JA"),
        ("sv", "Vi bor i stan", "VI BOR I STAN"),
        ("nl", "IJs is koud", "IJS IS KOUD"),
        ("fr", "Été fermé", "ÉTÉ FERMÉ"),
    ],
)
def test_case_changes_by_the_language_s_own_rules(language, calm, shouted):
    assert sentence_case(Mapped.verbatim(shouted), language).text == calm
    assert in_capitals(Mapped.verbatim(calm), 0, language).text == shouted


def test_greek_capitals_keep_two_vowels_apart():
    assert in_capitals(Mapped.verbatim("τσάι, ταΐζω"), 0, "el").text == "ΤΣΑΪ, ΤΑΪΖΩ"


def test_a_prefix_keeps_its_case():
    assert in_capitals(Mapped.verbatim("bir iki"), 4, "tr").text == "bir İKİ"


@pytest.mark.parametrize("text", ["我在NASA工作。", "BBC 뉴스입니다", "قالت CNN ذلك", "יש לי DVD"])
def test_an_acronym_among_letters_without_case_is_no_shouting(text):
    assert not is_shouted(text)


@settings(derandomize=True, deadline=None)
@given(st.text("İIΣΑΗΪẞǄJ '.", min_size=2), st.sampled_from(["en", "tr", "el", "nl"]))
def test_every_letter_keeps_its_place(text, language):
    assert len(sentence_case(Mapped.verbatim(f"{text}A"), language).text) == len(text) + 1
