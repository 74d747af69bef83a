import io

import pytest

from crossgaze_base.textfile import UnreadableFileError
from tests.support.word_by_word import SAMPLES, WordByWord, mirrored, saying


def film(*cues, step=2):
    return "\n".join(
        f"{at + 1}\n00:00:{at * step:02},000 --> 00:00:{at * step + 1:02},900\n{cue}\n"
        for at, cue in enumerate(cues)
    )


def sent(content, **fields):
    fake = WordByWord()
    fake.file(content, "a.srt", **fields)
    return fake.shown


def test_numbers_times_dashes_and_styles_stay():
    source, fake = (SAMPLES / "film.srt").read_text(encoding="utf-8"), WordByWord()
    assert fake.text(source, "a.srt") == source.upper().replace("I>", "i>").replace("AN8", "an8")
    assert fake.shown == [
        "When we arrived at the café, the last train had already left the station.",
        "Where is Mr. Müller?",
        "He is at home.",
        "The doors are closing.",
        "I never said that Tom & Jerry were the very best of friends.",
        "door slams",
    ]


@pytest.mark.parametrize(
    ("cues", "texts"),
    [
        (["I met Mr.", "Smith today."], ["I met Mr. Smith today."]),
        (["I wanted...", "...to go."], ["I wanted to go."]),
        (["<i>We went</i>", "<i>to Paris.</i>"], ["We went to Paris."]),
        (["我们明天", "去北京。"], ["我们明天去北京。"]),
        (["PARIS, 1942", "It was cold."], ["Paris, 1942", "It was cold."]),
        (["- I think", "- No."], ["I think", "No."]),
        (["♪ La la ♪", "♪ Oh oh ♪"], ["La la", "Oh oh"]),
        (["It is open", "Nobody is here"], ["It is open", "Nobody is here"]),
        (["I went to see", "Jerry today."], ["I went to see Jerry today."]),
        (["It is late", "We must go."], ["It is late", "We must go."]),
        (["It was in\n1942"], ["It was in 1942"]),
    ],
)
def test_what_makes_one_text(cues, texts):
    assert sent(film(*cues)) == texts


def test_a_tag_around_part_of_a_line_follows_its_word():
    assert WordByWord(mirrored).text(film("<i>Titanic</i> sank."), "a.srt") == film(
        "sank <i>Titanic</i>."
    )


def test_silence_or_the_newlines_option_parts_cues():
    assert sent(film("we went", "to Paris", step=20)) == ["we went", "to Paris"]
    assert sent(film("we went", "to Paris"), newlines="break") == ["we went", "to Paris"]


@pytest.mark.parametrize(
    ("translation", "cues"),
    [
        ("Ja.", ["Ja.", "Ja.", "<i>Ja.</i>"]),
        ("Wir gehen heim ?", ["Wir", "gehen", "<i>heim ?</i>"]),
        ("我们回家。", ["我们", "回", "<i>家。</i>"]),
    ],
)
def test_no_cue_is_left_empty(translation, cues):
    source = film("we are", "going", "<i>to go back home\nright now.</i>")
    assert WordByWord(saying(translation)).text(source, "a.srt") == film(*cues)


def test_a_tag_is_closed_in_each_cue_that_it_reaches():
    order = [0, 1, 3, 2, 4, 5]  # "it" moves into the tag, which then runs over the cut
    fake = WordByWord(lambda words: [(words[at], at) for at in order])
    source = film('He <font color="red">said well</font>', "it so.")
    assert fake.text(source, "a.srt") == film(
        'He <font color="red">said</font>', '<font color="red">it well</font> so.'
    )


def test_an_empty_translation_keeps_the_source_and_warns():
    done = WordByWord(saying("")).file(film("Hello."), "a.srt")
    assert done.content.decode() == film("Hello.")
    assert [each[:2] for each in done.warnings] == [(3, "omission"), (3, "untranslated")]


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("Just text\n", 1),
        (film("Hi.", "Bye.").replace("00:00:02,000", "00:0x:02"), 6),
        (film("Hi.") + "\n2\nBye.\n", 6),
    ],
)
def test_a_broken_file_names_its_line(content, line):
    with pytest.raises(UnreadableFileError, match=f"^a.srt, line {line}: expected a cue's times"):
        WordByWord().file(content, "a.srt")


def test_long_lines_are_wrapped_and_a_fast_cue_is_warned_of():
    fake, source = (
        WordByWord(saying("eins zwei drei vier fünf sechs")),
        film("one two three four five six").replace("\n", "\r\n"),
    )
    done = fake.file(source, "a.srt", line_width=16, reading_speed=10)
    assert done.content.decode() == film("eins zwei drei\nvier fünf sechs").replace("\n", "\r\n")
    assert [each[:2] for each in done.warnings] == [(3, "reading_speed")]
    assert not fake.file(source, "a.srt", line_width=0, reading_speed=0).warnings


def test_a_cue_keeps_the_words_of_its_clause(t5_small):
    source = film("He took off his coat and sat down", "at the table by the window.")
    file = io.BytesIO(source.encode())
    done = t5_small.translate_file(file, name="a.srt", source="en", target="fr")
    assert "assis\n\n2\n" in done.content.decode()
