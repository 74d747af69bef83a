import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossgaze.text.language.numbers import changed_number
from crossgaze.text.preprocess.protected import protected_spans


def changed(source, target, language):
    span = changed_number(source, target, ("en", language))
    return span and source[slice(*span)]


@pytest.mark.parametrize(
    ("english", "language", "right", "wrong"),
    [
        ("250", "zh", "一共有二百五十本书", "一共有很多书"),
        ("250", "zh", "两百五本", "三百五十本"),
        ("45", "zh", "四十五个人", "十分多的人"),
        ("2024", "zh", "二〇二四年", "这一年"),
        ("25,000", "zh", "2万5千", "2万"),
        ("25,000", "zh", "2.5万", "25万"),
        ("25,000", "zh", "两万五", "千万"),
        ("105", "zh", "一百零五", "一百五十"),
        ("2.5 million", "zh", "250万", "25万"),
        ("3 billion", "zh", "30亿", "3亿"),
        ("120 million", "ja", "1億2000万人", "1億人"),
        ("300", "ja", "三百人", "一緒に来た"),
        ("25,000", "ko", "2만 5천 명", "많지만 적다"),
        ("250", "ko", "이백오십 권", "책만 있다"),
        ("30", "ko", "서른 명", "마흔 명"),
        ("250", "ar", "٢٥٠ كتابا", "٣٥٠ كتابا"),
        ("1,250", "ar", "١٬٢٥٠", "١٬٣٥٠"),
        ("250", "fa", "۲۵۰ کتاب", "۲۵ کتاب"),
        ("125,000", "hi", "१,२५,०००", "१,३५,०००"),
        ("2.5 million", "hi", "25 लाख", "35 लाख"),
        ("12,500,000", "hi", "1,25,00,000", "1,25,000"),
        ("2,500,000", "de", "2,5 Millionen", "2,6 Millionen"),
        ("40,000", "ru", "40 тысяч", "50 тысяч"),
    ],
)
def test_a_number_is_known_in_any_script(english, language, right, wrong):
    assert changed(f"We have {english} here", right, language) is None
    assert changed(right, f"We have {english} here", language) is None
    assert changed(f"We have {english} here", wrong, language) in english


@pytest.mark.parametrize(
    ("english", "chinese"),
    [
        ("at 6:30", "六点半"),
        ("20% off", "打八折"),
        ("30% of them", "三成"),
        ("2 to 3 million", "200万至300万"),
        ("thirty thousand people", "3万人"),
        ("a million people", "100万人"),
        ("in the 1990s", "九十年代"),
        ("5 kilograms", "5千克"),
        ("be very careful in room 12", "在12号房间千万要十分小心"),
    ],
)
def test_another_way_to_say_a_number_is_no_fault(english, chinese):
    assert changed(english, chinese, "zh") is None
    assert changed(chinese, english, "zh") is None


def test_a_number_in_chinese_words_is_checked_too():
    assert changed("有二百五十本书", "There are 350 books", "zh") == "二百五十"


@settings(derandomize=True, deadline=None)
@given(st.text("019٢.,  a万千二折兆만ſK") | st.sampled_from(["9" * 5000, "万" * 5000]))
def test_any_text_has_its_own_numbers(text):
    assert changed(f"{text} 万 7", f"{text} 万 7", "zh") is None


def pieces(text, language):
    return [text[start:end] for start, end, _ in protected_spans(text, language)]


@pytest.mark.parametrize("language", ["tr", "tr-TR", "eu", "ku"])
def test_a_percentage_is_no_placeholder_where_its_sign_comes_first(language):
    assert pieces("Fiyatlar %5 arttı, %7'si ve %20si %2,5 oldu.", language) == []
    arguments = ["%s", "%1$s", "%5d", "%02d", "%5.2f"]
    assert pieces(" ve ".join(arguments), language) == arguments


@pytest.mark.parametrize("language", ["en", "de", "tlh"])
def test_it_is_one_elsewhere(language):
    assert pieces("Copy %1 to %5.", language) == ["%1", "%5"]
