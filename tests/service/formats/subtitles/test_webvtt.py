import random
import re

import pytest

from crossgaze_base.textfile import UnreadableFileError
from tests.support.word_by_word import WordByWord, mirrored, same, swapping, upper

_TIMESTAMP = r"<\d[\d:.]+>"


def track(*payloads, seconds=2, header="WEBVTT"):
    def time(at):
        return f"{at * seconds // 60:02}:{at * seconds % 60:02}.000"

    cues = [f"{time(at)} --> {time(at + 1)}\n{text}" for at, text in enumerate(payloads)]
    return "\n\n".join([header, *cues]) + "\n"


def translated(text, change=upper, **fields):
    return WordByWord(change).text(text, "film.vtt", **fields)


def shown(text):
    model = WordByWord()
    model.file(text, "film.vtt")
    return model.shown


def payloads(text):
    return re.findall(r"-->.*\n((?:.+\n)*)", text)


def warnings(text, **fields):
    return [each[:2] for each in WordByWord().file(text, "film.vtt", **fields).warnings]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("blank", ["", " "])
def test_only_cue_text_and_the_language_change(line_end, blank):
    def file(language, first, second):
        lines = [
            *("\ufeffWEBVTT - a film", "Kind: captions", f"Language: {language}", blank),
            *("REGION", "id:low width:40%", blank, "STYLE", "::cue(v) { color: red }", blank),
            *("NOTE a comment", "Language: en", blank),
            *("the first cue", "00:01.000 --> 00:03.000 region:low align:start", first, blank),
            *("NOTE", "another one", blank, "2", "100:00:04.000 --> 100:00:06.000", second),
        ]
        return line_end.join(lines)

    source = file("en-GB", "<v.loud Anna Lee>Come in.", "<c.red.big>Sit down.</c>")
    assert translated(source) == file("de", "<v.loud Anna Lee>COME IN.", "<c.red.big>SIT DOWN.</c>")


def test_a_sentence_runs_over_the_cues_of_one_voice():
    source = track("<v Anna>We went to", "<v Anna>the old", "market", "<v Ben>and then home")
    assert shown(source) == ["We went to the old market", "and then home"]


@pytest.mark.parametrize(
    "cue", ["<v A>{}</v> <v B>{}</v>", "<v A>{} <v B>{}", "<v A>{}\n<v B>{}", "<v A>{}</v> {}"]
)
def test_a_change_of_voice_inside_a_cue_parts_sentences(cue):
    source = track(cue.format("we go", "not now"))
    assert translated(source, mirrored) == track(cue.format("go we", "now not"))


def test_tags_follow_their_words():
    source = track("one <c.a>two</c> <lang fr>three</lang> <u>four</u>.")
    expected = track("<u>four</u> <lang fr>three</lang> <c.a>two</c> one.")
    assert translated(source, mirrored) == expected


def test_nested_classes_are_closed_at_a_cut_and_opened_again():
    source = track("go <c.a>far <c.b>away</c></c>", "now and then")
    longer = swapping({"away": "aaa bbb ccc ddd eee fff"})
    first = payloads(translated(source, longer, line_width=16))[0].splitlines()
    assert first[0].endswith("</c></c>")
    assert first[1].startswith("<c.a><c.b>")


@pytest.mark.parametrize("end", ["</rt>", ""])
def test_ruby_text_stays_with_its_base_and_out_of_the_sentence(end):
    source = track(f"we saw <ruby>Tokyo<rt>toh kyoh{end}</ruby>")
    assert shown(source) == ["we saw Tokyo"]
    assert translated(source, mirrored) == track(f"<ruby>Tokyo<rt>toh kyoh{end}</ruby> saw we")
    assert warnings(source) == [(4, "untranslated")]


def test_entities_are_read_and_markup_is_escaped():
    source = track("&gt;&gt; Salt &amp; pepper to taste")
    assert shown(source) == ["Salt & pepper to taste"]
    changed = translated(source, swapping({"to": "-->", "taste": "<b"}))
    assert changed == track("&gt;&gt; Salt &amp; pepper --&gt; &lt;b")


def test_a_cue_that_does_not_change_keeps_its_spelling():
    source = track("Salt & pepper > sugar,  they <00:01.000>say.")
    assert translated(source, same) == source


def test_an_entity_is_one_character_wide():
    source = track("a &amp; b &amp; c")
    assert translated(source, line_width=9) == track("A &amp; B &amp; C")
    assert warnings(source, reading_speed=5) == []
    assert warnings(source, reading_speed=4) == [(4, "reading_speed")]


def test_timestamps_keep_their_order_and_their_cue():
    cues = "{} <00:00.500>{} <00:01.000>{}", "<00:02.100>{} <00:03.000>{}."
    source = track(*cues).format("aa", "bb", "cc", "dd", "ee")
    assert shown(source) == ["aa bb cc dd ee."]
    result = payloads(translated(source, mirrored))
    assert [re.findall(_TIMESTAMP, each) for each in result] == [
        re.findall(_TIMESTAMP, each) for each in cues
    ]
    assert re.sub(_TIMESTAMP, "", "".join(result)).split() == ["ee", "dd", "cc", "bb", "aa."]


def test_rolling_captions_are_translated_once():
    rolling = track(
        " \n{0}<00:00.500><c> {1}</c><00:01.000><c> {2}</c>",
        "{0} {1} {2}\n ",
        "{0} {1} {2}\n{3}<00:05.000><c> {4}</c>",
        "{3} {4}\n ",
    )
    words = ["today", "we", "look", "at", "rivers"]
    assert shown(rolling.format(*words)) == ["today we look at rivers"]
    assert translated(rolling.format(*words)) == rolling.format(*map(str.upper, words))


def test_a_moving_highlight_is_not_more_of_the_sentence():
    assert set(shown(track("<u>we</u> go", "we <u>go</u>"))) == {"we go"}


@pytest.mark.parametrize(("seconds", "header"), [(60, "WEBVTT"), (2, "WEBVTT\nKind: chapters")])
def test_chapters_are_neither_joined_nor_wrapped(seconds, header):
    titles = [
        "What it is for",
        "2 ways in",
        "iPhones and other telephones of the last twenty years",
    ]
    source = track(*titles, seconds=seconds, header=header)
    assert shown(source) == titles
    assert payloads(translated(source)) == [f"{title.upper()}\n" for title in titles]


@pytest.mark.parametrize("data", ['{\n "title": "A dog"\n}', '["a b", 2]', "a.jpg#xywh=0,0,16,9"])
def test_metadata_is_kept_with_a_warning(data):
    assert translated(track(data, "[soft music]")) == track(data, "[SOFT MUSIC]")
    assert warnings(track(data, data)) == [(4, "untranslated")]


def test_a_track_of_metadata_is_kept():
    source = track("pause here", header="WEBVTT\nKind: metadata")
    assert (translated(source), warnings(source)) == (source, [(5, "untranslated")])


def test_text_without_times_is_kept_with_a_warning():
    source = track("Hello.\n\nLeft over.")
    assert translated(source) == track("HELLO.\n\nLeft over.")
    assert warnings(source) == [(6, "untranslated")]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("", "is empty"),
        ("1\n00:00:01,000 --> 00:00:02,000\nHello.\n", "line 1: expected WEBVTT"),
        ("WEBVTT\n\n00:01.000 --> soon\nHello.\n", "line 3: expected a cue's times"),
        (track("word " * 30_000), "line 4: a cue has over"),
    ],
    ids=["empty", "subrip", "times", "long"],
)
def test_a_faulty_file_is_refused(source, cause):
    with pytest.raises(UnreadableFileError, match=cause):
        translated(source)


def random_payload(chance, start):
    times = iter(range(1, 1000))

    def words(depth):
        parts = []
        for _ in range(chance.randint(1, 3)):
            word = chance.choice(["the", "river", "Anna", "runs.", "far,", "&amp;", "&lt;", "why?"])
            if depth < 2 and chance.random() < 0.3:
                name, rest = chance.choice([("i", ""), ("b", ""), ("c", ".a"), ("lang", " fr")])
                word = f"<{name}{rest}>{words(depth + 1)}</{name}>"
            elif chance.random() < 0.1:
                word = f"<ruby>{word}<rt>note</rt></ruby>"
            elif chance.random() < 0.2:
                word = f"<00:{start:02}.{next(times):03}>" + chance.choice([word, f"<c>{word}</c>"])
            parts += [word, chance.choice("     \n")]
        return "".join(parts[:-1])

    voiced = chance.choice(["{}", "{}", "<v A>{}", "<v A>{}</v> <v B>{}</v>", "- {}\n- {}"])
    return voiced.format(words(0), words(0))


def is_well_nested(payload):
    opened = []
    for closes, name in re.findall(r"<(/?)([a-z]+)", payload):
        if closes and opened[-1:] != [name]:
            return False
        if name == "rt" and "ruby" not in opened:
            return False
        opened = opened[:-1] if closes else [*opened, name]
    return opened in ([], ["v"])


def first_word(words):
    return same(words)[:1]


@pytest.mark.parametrize("change", [upper, mirrored, first_word])
@pytest.mark.parametrize("seed", range(24))
def test_any_track_keeps_its_structure(seed, change):
    chance = random.Random(seed)
    source = track(*(random_payload(chance, 2 * at) for at in range(8)))
    result = translated(source, change, line_width=chance.choice([0, 12, 42]))
    assert re.findall(".*-->.*", result) == re.findall(".*-->.*", source)
    assert result.count("\n\n") == source.count("\n\n")
    for old, new in zip(payloads(source), payloads(result), strict=True):
        assert is_well_nested(new), (old, new)
        fixed = rf"{_TIMESTAMP}|</?v[^>]*>"
        assert re.findall(fixed, new) == re.findall(fixed, old)
        assert not re.search(r"[<>]|&(?!\w+;)", re.sub(r"<[/\w][^<>]*>", "", new))
