"""What the XLIFF specifications demand of a target."""

import re

import pytest

from crossgaze.errors import CrossgazeError
from tests.service.formats.resources.translating import shown, translated
from tests.support.word_by_word import mirrored, upper

NO, END = '<sm id="m" translate="no"/>', '<em startRef="m"/>'
FIXED = 'canCopy="no" canDelete="no" canReorder'


def version_1(inside, attributes=""):
    unit = f'<trans-unit id="1"{attributes}>{inside}</trans-unit>'
    return f'<xliff><file source-language="en"><body>{unit}</body></file></xliff>'


def version_2(inside, attributes="", of_file=""):
    unit = f'<unit id="u"{attributes}>{inside}</unit>'
    return f'<xliff srcLang="en"><file id="f"{of_file}>{unit}</file></xliff>'


def segments(*sources):
    return "".join(f"<segment><source>{each}</source></segment>" for each in sources)


def marks(*texts):
    return " ".join(f'<mrk mtype="seg" mid="{at}">{x}</mrk>' for at, x in enumerate(texts))


def targets(content, change=mirrored):
    return re.findall("(?s)<target[^>]*>(.*?)</target>", translated(content, "a.xlf", change))


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (f"buy {NO}red cloud{END} here now", f"now here {NO}red cloud{END} buy"),
        (
            f'buy {NO}red <pc id="1">big</pc> cloud{END} now',
            f'now {NO}red <pc id="1">big</pc> cloud{END} buy',
        ),
        (
            'buy <mrk id="m" translate="no">red cloud</mrk> now',
            'now <mrk id="m" translate="no">red cloud</mrk> buy',
        ),
        (
            'buy <mrk id="m" translate="no">a b <mrk id="n" translate="yes">go on</mrk></mrk> now',
            'now <mrk id="m" translate="no">a b <mrk id="n" translate="yes">on go</mrk></mrk> buy',
        ),
        (
            f'buy {NO}a b <sm id="n" translate="yes"/>go on<em startRef="n"/> c d{END} now',
            f'now {NO}a b <sm id="n" translate="yes"/>on go<em startRef="n"/> c d{END} buy',
        ),
        (
            f'go on <pc id="1">buy it {NO}red cloud</pc> soft drinks{END} right now',
            f'on go <pc id="1">it buy {NO}red cloud</pc> soft drinks{END} now right',
        ),
    ],
)
def test_a_marker_keeps_its_text(source, target):
    assert targets(version_2(segments(source))) == [target]


def test_a_marker_runs_over_segments_and_what_lies_between_them():
    between = f"<ignorable><source> {END}</source></ignorable>"
    unit = segments(f"go on {NO}red cloud", "soft drinks") + between + segments("soft drinks")
    assert targets(version_2(unit)) == [
        f"on go {NO}red cloud",
        "soft drinks",
        f" {END}",
        "drinks soft",
    ]


@pytest.mark.parametrize("place", ["attributes", "of_file"])
@pytest.mark.parametrize(
    ("sources", "wanted"),
    [
        (["keep this"], []),
        (
            ['keep this <mrk id="m" translate="yes">go on</mrk> and this'],
            ['keep this <mrk id="m" translate="yes">on go</mrk> and this'],
        ),
        (
            ['a b <sm id="m" translate="yes"/>go on', f"come in{END} c d"],
            ['a b <sm id="m" translate="yes"/>on go', f"in come{END} c d"],
        ),
    ],
)
def test_yes_inside_no(place, sources, wanted):
    assert targets(version_2(segments(*sources), **{place: ' translate="no"'})) == wanted


def test_too_many_open_markers_are_refused():
    source = "".join(f'<sm id="{at}" translate="no"/>' for at in range(300))
    with pytest.raises(CrossgazeError, match=r"a\.xlf: over 256 markers"):
        targets(version_2(segments(source)))


@pytest.mark.parametrize(
    "pattern",
    [
        '{} <ph id="1">&lt;img alt="<sub>{}</sub>"/&gt;</ph> {}',
        '{} <bpt id="1">&lt;a title="<sub>{}</sub>"&gt;</bpt>it<ept id="1">&lt;/a&gt;</ept> {}',
        '{} <ph id="1">[a b <sub>{}<ph id="2">c <sub>word</sub></ph></sub>]</ph> {}',
        '{} <ph id="1"><sub><g id="2">{}</g></sub></ph> {}',
    ],
)
def test_a_sub_flow_is_translated_alone_and_moves_with_its_code(pattern):
    content = version_1(f"<source>{pattern.format('see', 'red house', 'now')}</source>")
    assert targets(content) == [pattern.format("now", "house red", "see")]


def test_a_sub_flow_follows_the_flag_around_it():
    kept = '<mrk mtype="protected">a <ph id="1"><sub>red house</sub></ph></mrk>'
    assert targets(version_1(f"<source>see {kept} now</source>"), upper) == [f"SEE {kept} NOW"]
    nested = '<ph id="1"><sub>{}<ph id="2">a <sub>{}</sub></ph></sub></ph>'
    content = version_1(f"<source>{nested.format('red', 'big')}</source>")
    assert targets(content, upper) == [nested.format("RED", "BIG")]


def test_a_picture_may_hold_units():
    unit = '<trans-unit id="2"><source>go on</source></trans-unit>'
    picture = f'<bin-unit id="1"><bin-source/>{unit}</bin-unit>'
    assert targets(f"<xliff><file><body>{picture}</body></file></xliff>") == ["on go"]


@pytest.mark.parametrize(
    ("target", "wanted"),
    [
        ("", ("on go", "in come")),
        (f"<target>{marks('', '')}</target>", ("on go", "in come")),
        ('<target><g id="1"><mrk mtype="seg" mid="0"/></g></target>', ("on go", "in come")),
        (f"<target>{marks('Los', '')}</target>", ("Los", "in come")),
        (f'<target state="new">{marks("go on", "Herein")}</target>', ("on go", "Herein")),
        (f'<target state="final">{marks("Los, herein", "")}</target>', ("Los, herein", "")),
    ],
)
def test_each_segment_that_lacks_a_translation_gets_its_own(target, wanted):
    sources = f"<source>go on come in</source><seg-source>{marks('go on', 'come in')}</seg-source>"
    assert targets(version_1(sources + target)) == [marks(*wanted)]


@pytest.mark.parametrize(
    ("inside", "wanted"),
    [
        (
            '<segment state="initial" subState="my:queued"><source>go</source></segment>',
            '<segment state="translated"><source>go</source><target>GO</target></segment>',
        ),
        (
            '<segment state="final" subState="my:paid"><source>go</source><target>Los</target>',
            '<segment state="final" subState="my:paid"><source>go</source><target>Los</target>',
        ),
        ('<source xml:space="preserve">go</source>', '<target xml:space="preserve">GO</target>'),
        (
            '<source xml:space="preserve">go</source><target/>',
            '<target xml:space="preserve">GO</target>',
        ),
        (
            '<source>go</source><target order="2"/></segment><segment><source>on</source>',
            '<target order="2">GO</target></segment>'
            '<segment state="translated"><source>on</source><target order="1">ON</target>',
        ),
        (
            "<source>go</source></segment><ignorable><source> </source></ignorable>"
            "<segment><source>on</source>",
            "<ignorable><source> </source></ignorable>",
        ),
    ],
)
def test_the_attributes_of_a_segment_and_its_target(inside, wanted):
    inside = "<segment>" * inside.startswith("<source") + inside.removesuffix("</segment>")
    assert wanted in translated(version_2(f"{inside}</segment>"), "a.xlf")


def test_a_qualifier_goes_with_the_state_that_it_qualifies():
    content = version_1('<source>go</source><target state="new" state-qualifier="id-match"/>')
    assert '<target state="needs-review-translation">GO<' in translated(content, "a.xlf")


def test_a_target_does_not_inherit_the_sources_language():
    content = version_2(segments("go"), ' xml:lang="en"').replace(">", ' trgLang="de-AT">', 1)
    assert '<target xml:lang="de-AT">GO<' in translated(content, "a.xlf")


def test_preserved_lines_are_translated_one_by_one():
    unit = segments('  <pc id="1">Your name</pc>\n\tYour street\n')
    kept = version_2(unit, of_file=' xml:space="preserve"')
    assert targets(kept) == ['  <pc id="1">name Your</pc>\n\tstreet Your\n']
    assert len(shown(version_2(unit), "a.xlf")) == 1


@pytest.mark.parametrize("pattern", ["{}", '<pc id="1">{}</pc>'])
@pytest.mark.parametrize(
    "text", ["open the  File menu", "name\tstreet", "done.   next  one\n  now"]
)
def test_preserved_spaces_and_tabs_come_back(pattern, text):
    content = version_2(segments(pattern.format(text)), ' xml:space="preserve"')
    assert targets(content, upper) == [pattern.format(text.upper())]


def test_a_control_character_may_part_two_lines():
    source = 'Your name<cp hex="000B"/>Your street'
    assert targets(version_2(segments(source))) == ['name Your<cp hex="000B"/>street Your']


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ('<sc id="1" isolated="yes"/>', '<ec id="2" isolated="yes"/>'),
        ('<bx id="1"/>', '<ex id="2"/>'),
        ('<it id="1" pos="open">[</it>', '<it id="2" pos="close">]</it>'),
    ],
)
def test_half_a_pair_keeps_its_side_of_its_words(start, end):
    content = version_2(segments(f"press {start}the button", f"the button{end} helps"))
    assert targets(content, upper) == [f"PRESS {start}THE BUTTON", f"THE BUTTON{end} HELPS"]


@pytest.mark.parametrize(
    "source",
    [
        f'the <pc id="1" {FIXED}="firstNo">red</pc> <pc id="2" {FIXED}="no">house</pc> is big',
        f'move <ph id="1" {FIXED}="firstNo"/> to <ph id="2" {FIXED}="no"/> now',
        f'a <pc id="1" {FIXED}="firstNo">big <ph id="2" {FIXED}="no"/></pc> or <ph id="3"/> one',
        f'move <ph id="1"/> to <ph id="2" {FIXED}="firstNo"/> now',
        'one <sc id="1"/>two <pc id="2">three<ec startRef="1"/> four</pc> five',
        'one <sc id="1"/>two <sm id="2"/>three<ec startRef="1"/> four<em startRef="2"/> five',
        'one <bx id="1"/>two <g id="2">three<ex id="1"/> four</g> five',
    ],
)
def test_codes_that_may_not_be_reordered_keep_their_order(source):
    [target] = targets(
        version_2(segments(source)), lambda words: mirrored([x.upper() for x in words])
    )
    assert re.findall("<[^>]+>", target) == re.findall("<[^>]+>", source)
    assert re.sub("<[^>]+>", "", target).isupper()


def test_other_codes_follow_their_words():
    one, two = '<sc id="1"/>red<ec startRef="1"/>', '<sc id="2"/>house<ec startRef="2"/>'
    assert targets(version_2(segments(f"the {one} {two} burns"))) == [f"burns {two} {one} the"]
