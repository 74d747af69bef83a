"""Each language's sentence ends. A bar marks each boundary."""

import pytest

from crossgaze.text.language.by_language import listed_languages
from crossgaze.text.language.periods import UNDETERMINED
from crossgaze.text.language.sentences import sentence_spans

WITH_PERIODS = [each for each in listed_languages() if each != "hy"]  # its period is a colon


def assert_split(language, marked):
    text = marked.replace("|", "")
    found = [text[start:end] for start, end in sentence_spans(text, language)]
    assert found == [sentence.strip() for sentence in marked.split("|")]


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("tr", "Bu 2. Dünya Savaşı sırasında oldu."),
        ("tr", "Takım 3. Lig'e düştü.| Sonra II. Mehmet anıldı."),
        ("tr", "Okul 100. Yıl Caddesi'nde."),
        ("tr", "Sonuç 25.| Ama yetmedi."),
        ("en", "We sold the farm.| [sighs] It was too big."),
        ("en", "Enter your address.| (optional)"),
        ("en", "Delete the folder?| (cannot be undone)"),
        ("en", "It is 5 km. (roughly) from here."),
        ("en", "Bring pens, paper, etc. (not provided) and a lamp."),
        ("en", "Ask Dr. (retired) Miller about it."),
        ("en", "Overwrite the file? (y/n)"),
        ("cs", "Hraje za 1. FC Slovácko.| Byl to 3. Mezinárodní festival."),
        ("cs", "Narodil se 3. 5. 1990.| Bylo jich 25.| Potom odešli."),
        ("cs", "Karel IV. Lucemburský vládl dlouho."),
        ("hu", "A 2. Magyar Hadsereg visszavonult.| XIV. Lajos sokáig uralkodott."),
        ("hu", "Az eredmény 3:1.| Péter örült."),
        ("fi", "Hän palveli 2. Divisioonassa.| Heitä oli 12.| Sitten he lähtivät."),
        ("de", "Er wurde 3.| Danach kam der 100. Geburtstag von Ludwig XIV. in Paris."),
        ("de", "Das war 1990.| Berlin feierte."),
        ("pl", "Służył w 2. Korpusie Polskim.| Potem wrócił."),
        ("da", "Det skete under 2. Verdenskrig."),
        ("nb", "Han spiller i 1. Divisjon."),
        ("sk", "Hrá za 1. FC Tatran."),
        ("sl", "Igra v 1. Slovenski ligi."),
        ("hr", "Igra u 1. Hrvatskoj ligi."),
        ("sr-Cyrl", "Био је у 2. Армији."),
        ("et", "Ta õppis 21. Keskkoolis."),
        ("lv", "Viņš mācījās 1. Ģimnāzijā."),
        ("is", "Hann spilar í 1. Deild."),
        ("en", "She came in at 2.| World records fell."),
        ("it", "Ne voglio 2.| Marco ne vuole tre."),
    ],
)
def test_an_ordinal_ends_no_sentence_where_it_has_a_period(language, marked):
    assert_split(language, marked)


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("it", "Ha preso la vitamina C.| Poi è uscito."),
        ("it", "Lo ha scritto G. Verdi con A. Di Maria."),
        ("en", "She takes vitamin D.| Anna does not."),
        ("en", "He got an A.| Then the author J. Smith spoke."),
        ("es", "Tenemos un plan B.| Nadie lo conoce."),
        ("fr", "Il habite au bâtiment B.| Ensuite vient J. Le Goff."),
        ("de", "Wir brauchen Plan B.| Herr K. Müller kennt ihn."),
        ("pt", "Tomou vitamina C.| Depois saiu com J. Silva."),
        ("nl", "Hij woont in blok C.| Daar woont ook L. Van Dam."),
        ("sv", "Hon fick betyget A.| Sedan åkte hon hem."),
        ("pl", "Wybrał odpowiedź B.| Potem czytał A. Mickiewicza."),
        ("ru", "Он принял витамин С.| Потом читал А. С. Пушкина и В. И. Даля."),
        ("el", "Πήρε βιταμίνη Α.| Μετά ήρθε ο Γ. Παπαδόπουλος."),
        ("id", "Dia mendapat nilai A.| Kemudian dia pulang."),
    ],
)
def test_a_letter_is_a_label_or_an_initial(language, marked):
    assert_split(language, marked)


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("en", "Jeopardy! is big."),
        ("en", "Wham! and Queen sold out.| She won Jeopardy! in 1984."),
        ("en", "We saw Mamma Mia! twice, and Panic! at the Disco."),
        ("en", "Guess Who? is a game.| Airplane! (1980) is a film."),
        ("de", "Die Sendung Wer wird Millionär? lief lange.| Yahoo! ist groß."),
        ("fr", "Yahoo! est grand."),
        ("en", "Thanks! |looks good"),
        ("en", "Great! |it works"),
        ("en", "We love Paris!| Anna does too."),
    ],
)
def test_a_name_keeps_its_mark(language, marked):
    assert_split(language, marked)


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("cs", "Přišel např. Ing. Novák s tzv. Pražskou skupinou."),
        ("de", "Es kostet ca. 5 Mio. Euro.| Das war 70 n. Chr. in Rom."),
        ("es", "La Sra. Ruiz vive en EE. UU. con el Dr. Gil."),
        ("fi", "Siellä oli mm. Virtanen.| Lunta satoi 5 mm.| Pekka lähti."),
        ("fr", "Il part le 3 janv. 2020 avec Mme. Roux."),
        ("hi", "डॉ. ए. पी. जे. कलाम आए।"),
        ("hr", "To je izjava UN-a.| Talat se slaže."),
        ("hu", "Ott volt pl. Kovács és kb. 20 diák."),
        ("it", "C'era il dott. Rossi, ai sensi dell'art. 5."),
        ("nl", "Daar was o.a. Jan, met dhr. Smit."),
        ("pl", "W 1956 r. Nowak mieszkał przy ul. Długiej."),
        ("ru", "Он жил в г. Москве, т. е. В столице."),
        ("sv", "Vi ses kl. 10 i t.ex. Lund."),
        ("tr", "Doç. Dr. Kaya geldi."),
        ("uk", "Він живе на вул. Франка (мал. 8)."),
        ("ar", "جاء د. أحمد.| ثم ذهب."),
        ("ko", "2024. 5. 3. 회의가 열렸다.| 모두 왔다."),
        # The same letters are a whole word in another language.
        ("de", "Das ist seine Art.| Anna kennt sie."),
        ("en", "Turn it on.| Anna is waiting."),
        ("sv", "Han är en man.| Anna vet det."),
        ("tr", "Bunu yapan Sen.| Ali değil."),
        (UNDETERMINED, "Äpfel bzw. Birnen kauft Mr. Smith."),
    ],
)
def test_an_abbreviation_is_its_own_language_s(language, marked):
    assert_split(language, marked)


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("el", "Πού είσαι;| Έχεις Windows;| Ήρθε το 2020;| Ναι· ήρθε."),
        ("en", "I have Windows; Anna does not."),
        ("hy", "Ուշ է։| Գնանք տուն:| Ինչո՞ւ ոչ։"),
        ("ur", "دیر ہو گئی۔| کیا آپ آئیں گے؟| جی ہاں۔"),
        ("hi", "देर हो गई।|हम घर गए॥| ठीक है।"),
        ("am", "ዘግይቷል።|እንሂድ።"),
        ("ka", "გვიანია.| სახლში წავედით."),
        ("ko", '"가자!" 하고 그가 말했다.| 우리는 갔다.'),
        ("th", "สวัสดีครับ| วันนี้อากาศดีมาก"),
        ("th", "ดร. สมชายเกิดเมื่อ พ.ศ. 2500 ที่จังหวัดเชียงใหม่| เขาเป็นแพทย์"),
        ("th", "เมื่อวานนี้ เขาไปตลาด"),
    ],
)
def test_each_script_has_its_stops(language, marked):
    assert_split(language, marked)


def test_a_bar_may_be_typed_for_a_danda():
    assert len(sentence_spans("देर हो गई| हम घर गए|", "hi")) == 2
    assert len(sentence_spans("Home | About us", "hi")) == 1


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("de", "„Komm!“| „Warum?“, fragte er.| »Es ist spät.«| »Und kalt.«"),
        ("da", "»Kom nu.«| Han gik."),
        ("sv", "”Kom nu.”| ”Varför?” frågade han."),
        ("fi", "»Tule jo.»| Hän lähti."),
        ("pl", "„Chodź.”| Poszedł."),
        ("ru", "«Почему?» — спросил он.| «Поздно».| Он ушёл."),
        ("nl", ",,Het is laat. ''| ,,Kom mee.''"),
        ("ja", "「遅い。」|『帰ろう！』|雨だった。"),
        ("zh", '他走了。|“《红楼梦》很好。”|她说："好。"|我们走了。|"再见。"'),
    ],
)
def test_a_closing_quotation_mark_stays_with_its_sentence(language, marked):
    assert_split(language, marked)


@pytest.mark.parametrize("language", [*WITH_PERIODS, UNDETERMINED, "tlh", "roa"])
def test_every_language_splits_plain_sentences(language):
    assert_split(language, "Zorblat quenched.| Mivvo too.")
