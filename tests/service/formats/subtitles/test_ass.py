import re

import pytest

from crossgaze_base.textfile import UnreadableFileError
from tests.service.formats.subtitles.test_srt import film
from tests.support.word_by_word import WordByWord, mirrored, same, saying, swapping, upper

HEAD = """\
[Script Info]
Title: The café

[V4+ Styles]
Format: Name, Fontname, Fontsize
Style: Default,Times New Roman,40

[Fonts]
fontname: serif_0.ttf
[&1,!!!%4=:

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,Check this line
"""
LONG = "This sentence is a good deal longer than forty-two columns"


def event(text, start=1, end=None, style="Default", name="", effect=""):
    times = f"0:00:{start:02}.00,0:00:{end or start + 2:02}.00"
    return f"Dialogue: 0,{times},{style},{name},0,0,0,{effect},{text}\n"


def script(*texts):
    return HEAD + "".join(event(text, 2 * at + 1) for at, text in enumerate(texts))


def translated(*texts, change=upper, **fields):
    written = WordByWord(change).text(script(*texts), "a.ass", **fields)
    own = [line.split(",", 9)[9] for line in written.removeprefix(HEAD).splitlines()]
    assert written == script(*own)
    return own


def sent(content):
    model = WordByWord()
    model.file(content, "a.ass")
    return model.shown


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            r"{\pos(320,50)}The train is late, as ever.",
            r"{\pos(320,50)}THE TRAIN IS LATE, AS EVER.",
        ),
        (r"We can walk.\NIt is not far.", r"WE CAN WALK.\NIT IS NOT FAR."),
        (r"We can walk \nto the station.", r"WE CAN WALK \nTO THE STATION."),
        (r"\h\hIt is 10\hkm away\h", r"\h\hIT IS 10\hKM AWAY\h"),
        (r"- Who?\N- Me.\N\NGo.", r"- WHO?\N- ME.\N\NGO."),
        ("{a note}Go {not  walk, run} home{ok?}", "{a note}GO {not  walk, run} HOME{ok?}"),
        (r"{\p1}m 0 0 l 9 9 b 1 2", r"{\p1}m 0 0 l 9 9 b 1 2"),
        (r"{\an7\p2}m 0 0 {\c&HFF&}l 9 9{\p0}Exit", r"{\an7\p2}m 0 0 {\c&HFF&}l 9 9{\p0}EXIT"),
        (r"Go {\p1}m 0 0 l 9 9{\p0} left", r"GO {\p1}m 0 0 l 9 9{\p0} LEFT"),
        (r"Go {\fnTimes New Roman}far {\r}now", r"GO {\fnTimes New Roman}FAR{\r} NOW"),
        (r"Type \{name\} here", r"TYPE \{name\} HERE"),
        (r"{\k10}And {\k5}now {\kf50}sun{\K20}set", r"{\k10}AND {\k5}NOW {\kf50}SUN{\K20}SET"),
    ],
)
def test_only_the_words_change(text, expected):
    assert translated(text) == [expected]
    assert translated(text, change=same) == [text]


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_however_it_is_saved(encoding, line_end):
    def saved(text):
        return script(text).rstrip().replace("\n", line_end)

    done = WordByWord().file(saved(r"We met\Nat the café.").encode(encoding), "a.ass")
    assert done.content.decode("utf-8-sig") == saved(r"WE MET\NAT THE CAFÉ.")


@pytest.mark.parametrize(
    "head",
    [
        "[Events]\nFormat: Start, End, Text\nDialogue: 0:00:01.00,0:00:02.00,",
        "[events]\nFormat: Marked,Start,End,Style,Name,Text\nDialogue: Marked=0,0:0:1,0:0:2,*a,bo,",
        "[Events]\nDialogue: 0,0:00:01.00,0:00:02.00,main,bo,0,0,0,,",
    ],
)
def test_the_format_line_says_where_the_text_is(head):
    assert WordByWord().text(f"{head}Well, yes, go.", "a.ssa") == f"{head}WELL, YES, GO."


def test_a_sentence_runs_over_lines_and_events():
    texts = r"When we came,\Nthe last train", "had left the station."
    assert sent(script(*texts)) == ["When we came, the last train had left the station."]
    assert translated(*texts) == [each.upper() for each in texts]


@pytest.mark.parametrize(
    "second",
    [
        event("the station", 2),
        event("the station", 3, name="Bo"),
        event("the station", 3, style="Radio"),
        event("the station", 3, effect="Banner;20"),
        event(r"{\pos(1,2)}the station", 3),
        event(r"{\an8}the station", 3),
        event(r"{\k10}the {\k20}station", 3),
    ],
)
def test_other_voices_and_signs_are_not_joined(second):
    assert sent(HEAD + event("We went to") + second) == ["We went to", "the station"]


@pytest.mark.parametrize(
    ("text", "texts"),
    [
        (r"{\pos(1,2)}Chapter One\NThe Storm", ["Chapter One", "The Storm"]),
        (r"{\pos(1,2)}Keep off the\NGreen Lawn", ["Keep off the Green Lawn"]),
        (r"Red Lion\N{\fs12}Open daily", ["Red Lion", "Open daily"]),
    ],
)
def test_a_signs_lines_are_joined_only_if_they_run_on(text, texts):
    assert sent(script(text)) == texts


def in_both(*texts, change, **fields):
    """The cues' texts in ASS, which SubRip must have too."""
    own = translated(*texts, change=change, **fields)
    assert WordByWord(change).text(film(*texts), "a.srt", **fields) == film(*own)
    return own


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"Take the {\i1}blue door{\i0} now", r"now {\i1}door blue{\i0} the Take"),
        (r"{\an8}{\b1}Blue{\b0} doors open", r"{\an8}open doors {\b1}Blue{\b0}"),
        (r"Doors are {\u1}blue{\r}", r"{\u1}blue{\r} are Doors"),
        (r"See {\c&HFF&}red{\c&HFFFFFF&} cars go", r"go cars {\c&HFF&}red{\c&HFFFFFF&} See"),
        (r"{\i1}Doors are blue{\i0}", r"{\i1}blue are Doors{\i0}"),
    ],
)
def test_a_pair_of_overrides_encloses_the_aligned_words(text, expected):
    assert [each.lower() for each in in_both(text, change=mirrored)] == [expected.lower()]


def test_a_pair_that_spans_two_cues_is_closed_and_opened_again():
    def shortened(words):
        return [(words[at], at) for at in (4, 5, 7)]

    own = in_both("We went to the", r"{\i1}old station{\i0} today.", change=shortened)
    assert [re.findall(r"\\i\d", each) for each in own] == [[r"\i1", r"\i0"]] * 2


def test_a_translation_that_starts_with_a_space_leaves_no_cue_empty():
    texts = "waraou waraou sa waraimashou", "konna jidai koso waraimashou", "waraou (soiya soiya)"
    assert all(in_both(*texts, change=mirrored, line_width=0))


def test_a_style_that_is_never_ended_stays_in_its_cue():
    assert sent(script(r"We {\i1}went to", "the station.")) == ["We went to", "the station."]


def test_karaoke_keeps_its_timing_in_order():
    text = r"{\k10}Sun {\k20}and {\kf30}ra{\k40\fnA B}in {\k50}go{\k0}"
    for change in (mirrored, saying("Sonne")):
        [own] = translated(text, change=change)
        assert re.findall("{.*?}", own) == re.findall("{.*?}", text)
    assert sent(script(text)) == ["Sun and rain go"]


def test_a_gradient_runs_through_the_translation():
    [own] = translated(r"E{*\c&H1&}x{*\c&H2&}i{*\c&H3&}t", change=saying("Ausgänge"))
    assert own == r"Au{*\c&H1&}sg{*\c&H2&}än{*\c&H3&}ge"


def test_pairs_within_words_are_no_gradient():
    text = r"{\b1}Pa{\b0}ris and Lon{\i1}do{\i0}n and B{\u1}on{\u0}n"
    [own] = translated(text, change=mirrored)
    assert own == r"B{\u1}on{\u0}n and Lon{\i1}do{\i0}n and {\b1}Pa{\b0}ris"


def test_the_syllables_of_an_effect_are_kept_with_one_warning():
    kept = event(r"{\an5}sun", effect="fx") + event(r"{\pos(1,2)}a")
    done = WordByWord().file(HEAD + kept + event("the sun sets", effect="fx"), "a.ass")
    assert done.content.decode() == HEAD + kept + event("THE SUN SETS", effect="fx")
    assert [(each.line, each.message[-8:]) for each in done.warnings] == [(15, "2 in all")]


def test_a_translations_commas_braces_and_backslashes_stay_text():
    change = swapping({"one": "a,{b", "two": r"c}\Nd"})
    assert translated("Say one or two", change=change) == ["Say a,｛b or c｝＼Nd"]


@pytest.mark.parametrize(
    ("text", "fields", "breaks"),
    [
        (LONG, {}, 0),
        (LONG, {"line_width": 42}, 1),
        (rf"{{\pos(1,2)}}{LONG}", {"line_width": 20}, 0),
        (rf"{{\q2}}{LONG}", {}, 1),
    ],
)
def test_a_line_is_wrapped_if_that_is_asked_for_or_the_player_will_not(text, fields, breaks):
    [own] = translated(text, change=swapping({"good": "very great"}), **fields)
    assert own.count(r"\N") == breaks


def test_only_speech_has_a_reading_speed():
    done = WordByWord().file(script(LONG, rf"{{\pos(1,2)}}{LONG}"), "a.ass")
    assert [(each.line, each.code) for each in done.warnings] == [(15, "reading_speed")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (film("Hello"), "no ASS or SSA file"),
        (f"{HEAD}Dialogue: 0,0:00:01.00,Hello", "line 15: the Dialogue has 3 fields"),
        ("[Events]\nFormat: Start, Text, End", "line 2: the last field .* must be Text"),
        (script("{" * 101), "line 15: over 100 braces"),
        (script("go " * 40_000), "line 15: a cue has over"),
    ],
    ids=range(5),
)
def test_a_faulty_file_is_refused_with_the_cause(content, cause):
    with pytest.raises(UnreadableFileError, match=cause):
        sent(content)
