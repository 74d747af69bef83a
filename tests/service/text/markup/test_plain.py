import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.service.text.pictures import parse_plain

PARAGRAPH = (
    "The report on the harbour was handed over on Monday to Mayor Anna Keller, who had asked for "
    "it in March 2021. It says that the old cranes cannot be mended, and that Northern Steel "
    "should build 12 new ones before the winter."
)


def blocks(source, newlines="auto"):
    return [block.content.text for block in parse_plain(source, newlines).blocks]


@pytest.mark.parametrize(
    "source",
    [
        "We have sent the new\nkeyboard to your office\nthis morning.",
        "We have sent the new\nkeyboard to your office",
        "The report was handed over on Monday to Chancellor\nKeller in Berlin.",
        "Please give the keys to\nAnna.",
        "Wir haben die neue\nTastatur an Ihr Büro\ngeschickt.",
        "We sent it on Monday morning,\nand it arrived two days later at the office in the north.",
        "我们今天早上已经把新的\n键盘寄到了您的办公室。",
        "لقد أرسلنا لوحة المفاتيح\nالجديدة إلى مكتبك.",
    ],
)
def test_a_wrapped_sentence_is_one_block(source):
    assert blocks(source) == [source]
    assert blocks(source, "break") == source.split("\n")


@pytest.mark.parametrize("width", [45, 60, 72, 80, 100])
def test_a_wrapped_paragraph_is_one_block(width):
    source = textwrap.fill(PARAGRAPH, width)
    assert blocks(source) == [source]


@pytest.mark.parametrize(
    "source",
    [
        "milk\neggs\nfresh bread",
        "Things to buy today\nmilk\neggs",
        "two large red onions\none bag of flour\nsome fresh green beans",
        "Dear Anna,\nthank you for the letter.\nBest regards,\nTom Keller",
        "Anna Keller\n12 Green Street\nLondon N1 4AB\nUnited Kingdom",
        "Opening hours\nThe shop opens at eight.",
        "Quarterly results for the northern region and beyond\nThe sales rose.",
        "Could not open the file because it is locked\nTry again later",
        "From: Anna\nSubject: the keys to the house in the north of town\nDate: today.",
        "Results\n=======\nsales rose in every region.",
        "牛奶\n鸡蛋\n新鲜面包",
        "会议通知\n我们明天上午九点在三楼开会。",
    ],
)
def test_separate_lines_stay_apart(source):
    assert blocks(source) == source.split("\n")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("", []),
        (" \t\n> \n", []),
        ("  One.\r\n\r\n\tTwo. \n", ["One.", "Two."]),
        ("- [x] one\n* two\n3. three\n(a) four\n•five", ["one", "two", "three", "four", "five"]),
        ("- Read all of the\n  manual.\n- Start.", ["Read all of the\nmanual.", "Start."]),
        ("> We sent the\n> > new keys.", ["We sent the", "new keys."]),
        ("Name\tPrice\nred tea    two  euros", ["Name", "Price", "red tea", "two  euros"]),
        ("# All of the\nnews is good.", ["All of the", "news is good."]),
        ("We sent the\fnew\u2029keys.", ["We sent the", "new", "keys."]),
        ("-5 is cold.\n\n3.5 is not.", ["-5 is cold.", "3.5 is not."]),
        (">>deu<< is a token.", [">>deu<< is a token."]),
    ],
)
def test_layout_is_outside_the_blocks(source, expected):
    assert blocks(source) == expected


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\x85", "\u2028"])
def test_a_wrap_stands_for_all_between_two_lines(end):
    source = f"> > We sent the  {end}> >  new keys."
    [block] = parse_plain(source, "auto").blocks
    assert block.content.text == "We sent the\nnew keys."
    assert source[slice(*block.content.origin(11, 12))] == f"  {end}> >  "


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"\n\r\t >-.\x1f", "We sent the", "keys"]) | st.text(max_size=3)))
def test_blocks_are_ordered_and_point_at_their_characters(parts):
    source, done = "".join(parts), 0
    for block in parse_plain(source, "auto").blocks:
        content = block.content
        for character, start, end in zip(content.text, content.starts, content.ends, strict=True):
            assert done <= start < end
            assert character in ("\n", source[start:end])
            done = end
