import pytest

from crossgaze.text.language import likelihoods
from crossgaze.text.language.detection import (
    Detected,
    detect,
    identifier,
    probability_of,
    ranked_languages,
)
from tests.support.word_by_word import WordByWord

UNKNOWN_TO_THE_DETECTOR = ["tpi", "sm", "dv", "ti"]
SENTENCES = {
    "de": "Wir sind gestern mit dem letzten Zug nach Hause gefahren.",
    "es": "Los niños juegan en la casa porque hoy llueve mucho.",
    "fr": "Je ne sais pas où il habite.",
    "it": "Domani andiamo al mare con i bambini.",
    "ru": "Я не знаю, где он живёт.",
    "ar": "ذهبنا إلى السوق في الصباح.",
    "hi": "हम कल बाज़ार गए थे।",
    "ja": "今日は天気がいいですね。",
    "zh": "我们明天一起去图书馆学习。",
    "zh-Hant": "我們明天一起去圖書館學習。",
    "sr-Cyrl": "Ово је најлепши град који сам икада видео у свом животу.",
    "dv": "އަހަރެން މާދަމާ ދާނަން",
}
ENGLISH = "Nobody knows why the river is so low this year."
LABELS = ["cute cat video", "Sale alert", "Import data", "Manage account", "Data format error"]
LABELS += ["CSV document", "Verilog source code"]
NAMES = ["Giuseppe Verdi", "Władysław Kowalski", "Ludwig van Beethoven", "São Paulo"]


def every_source(but="ka"):
    known = [each for each in identifier().labels if each not in ("en", "zxx", "sr", "wuu", but)]
    return ["en", *known, "zh-Hant", "sr-Latn", "sr-Cyrl", *UNKNOWN_TO_THE_DETECTOR]


@pytest.mark.parametrize("text", LABELS + NAMES)
def test_a_label_or_a_name_stays_with_the_first_source(text):
    for sources in (["en", "de", "fr", "it", "pl", "pt", "ro"], every_source()):
        assert detect(text, sources, "ka") == Detected("en")


@pytest.mark.parametrize("text", LABELS + NAMES)
def test_little_text_gives_little_confidence(text):
    language, probability = ranked_languages(text, ["en", "de", "fr", "ro"])[0]
    assert language == "en" or probability < 0.5


@pytest.mark.parametrize("text", ["Premium service", "Restaurant reservation", "Hotel information"])
@pytest.mark.parametrize("first", ["de", "fr", "it", "ro", "nl"])
def test_english_words_are_not_claimed_by_a_language_that_has_borrowed_them(first, text):
    sources = [first, "es", "pt", "pl", "cs", "sv", "tr", "ru"]
    language, probability = ranked_languages(text, sources)[0]
    assert language == "en" or probability < 0.5
    assert probability_of(text, first) < 0.5


@pytest.mark.parametrize(("code", "text"), [("de", "Guten Morgen"), ("fr", "Merci beaucoup")])
def test_two_words_of_a_language_s_own_are_enough(code, text):
    language, probability = ranked_languages(text, ["de", "fr", "it"])[0]
    assert language == code and probability > 0.7


@pytest.mark.parametrize(("code", "text"), SENTENCES.items())
def test_a_sentence_is_found_among_any_number_of_sources(code, text):
    assert detect(text, every_source(), "ka") == Detected(code)


@pytest.mark.parametrize("code", ["de", "es", "ru", "ar", "zh", "zh-Hant"])
def test_a_sentence_gives_confidence(code):
    language, probability = ranked_languages(SENTENCES[code], ["en"])[0]
    assert language == code and probability > 0.5
    assert probability_of(SENTENCES[code], code) > 0.5 > probability_of(SENTENCES[code], "en")


@pytest.mark.parametrize("code", ["de", "es", "ru", "ar", "zh"])
def test_the_target_language_is_told_from_its_relatives(code):
    assert detect(SENTENCES[code], every_source(but=code), code).other == code


def test_a_script_is_converted_only_if_it_is_the_other_one():
    sources = ["en", "zh-Hant"]
    assert detect(SENTENCES["zh-Hant"], sources, "zh-Hans") == Detected("zh-Hant")
    assert detect(SENTENCES["zh"], sources, "zh-Hans").other == "zh-Hans"
    latin = "Ovo je najlepši grad koji sam ikada video u svom životu."
    assert detect(latin, ["en", "sr-Cyrl", "sr-Latn"], "de") == Detected("sr-Latn")


def test_a_first_source_that_the_detector_lacks_is_not_doubted():
    assert detect("Mi laik go long maket tumora.", ["tpi", "fr"], "en") == Detected("tpi")
    assert detect(SENTENCES["de"], ["tpi", "de"], "en") == Detected("de")


@pytest.mark.parametrize("between", [" ", "\n"])
@pytest.mark.parametrize(
    ("rest", "source"),
    [
        ([ENGLISH], "en"),
        (["Come here.", "Why not?", "I know.", "Thank you.", "Let's go.", "What now?"], "en"),
        ([SENTENCES["fr"], "Nous irons le voir demain."], "fr"),
    ],
)
def test_a_text_that_only_begins_in_the_target_language_is_translated(between, rest, source):
    german = [SENTENCES["de"], "Sie liest im Garten einen Brief von ihrem Bruder."] * 3
    for sources in (["en", "fr"], every_source(but="de")):
        assert detect(between.join(german + rest), sources, "de") == Detected(source)


def test_a_quotation_does_not_make_a_text_foreign():
    german = [
        SENTENCES["de"],
        "Sie liest im Garten einen Brief von ihrem Bruder, während es draußen langsam dunkel wird.",
        "Morgen früh müssen alle Kinder wieder pünktlich in die Schule gehen und fleißig lernen.",
        "Unsere Nachbarn haben sich im vergangenen Herbst ein neues Auto und zwei Räder gekauft.",
        "Niemand weiß genau, warum der Fluss in diesem Jahr so wenig Wasser führt wie noch nie.",
    ]
    assert detect(" ".join([*german, ENGLISH, *german]), ["en"], "de").other == "de"


def test_a_part_between_the_first_excerpts_is_found():
    cues = [SENTENCES["de"]] * 55 + [ENGLISH] * 40 + [SENTENCES["de"]] * 105
    film = "".join(f"1\n00:00:01,000 --> 00:00:02,000\n{cue}\n\n" for cue in cues)
    assert ENGLISH.upper() in WordByWord().text(film, "a.srt", source="auto", line_width=0)


def test_the_detector_is_the_same_with_no_writable_temporary_folder(monkeypatch, tmp_path):
    usual = likelihoods.identifier()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "none"))
    text = "Der Zug fährt um sieben."
    assert likelihoods._load_identifier.__wrapped__().rank(text) == usual.rank(text)


@pytest.mark.parametrize("row", ["Room {}: {} seats", "Page {} of {}", "Order A{} costs {}.50"])
def test_many_numbers_are_no_sign_of_another_language(row):
    table = "\n".join(row.format(37 * number, 900 - 7 * number) for number in range(50))
    assert detect(table, ["en"], "de") == Detected("en")
