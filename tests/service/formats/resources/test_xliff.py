"""XLIFF 1.2 and 2.x as files to translate."""

import pytest

from crossgaze.errors import InvalidRequestError
from tests.service.formats.resources.translating import translated
from tests.support.word_by_word import WordByWord, mirrored


def xliff(units, target=' target-language="de"'):
    return f'<xliff><file source-language="en"{target}><body>{units}</body></file></xliff>'


NEW = '<target state="needs-review-translation">{}</target>'


@pytest.mark.parametrize(
    ("inside", "wanted"),
    [
        (
            "\n <source>go on</source>\n <note>a b</note>",
            "\n <source>go on</source>\n {}\n <note>a b</note>",
        ),
        ('<source>go on</source><target state="new"/>', "<source>go on</source>{}"),
        ('<source>go on</source><target state="new">go on</target>', "<source>go on</source>{}"),
        ("<source><![CDATA[go on]]></source>", "<source><![CDATA[go on]]></source>{}"),
        ('<source>go on</source><target state="new">los</target>', None),
        ('<source>go on</source><target state="final">go on</target>', None),
    ],
)
def test_xliff_1_fills_only_unfinished_targets(inside, wanted):
    content = xliff(f'<trans-unit id="1">{inside}</trans-unit>')
    filled = (wanted or inside).replace("{}", NEW.format("on go"))
    assert translated(content, "a.xml", mirrored) == content.replace(inside, filled)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (
            'read <g id="1">the book</g> to <x id="2"/> now',
            'now <x id="2"/> to <g id="1">book the</g> read',
        ),
        ("read &lt;b&gt;the book&lt;/b&gt; &amp; go", "go &amp; &lt;b&gt;book the&lt;/b&gt; read"),
        (
            'see <x id="START_LINK"/>the book<x id="CLOSE_LINK"/> here now',
            'now here <x id="START_LINK"/>book the<x id="CLOSE_LINK"/> see',
        ),
        ("move %@ to %@", "%2$@ to %1$@ move"),
        ("{n, plural, other {# files}}", "{n, plural, one {files #} other {files #}}"),
    ],
)
def test_xliff_s_inline_codes_move_with_their_words(source, target):
    content = xliff(f'<trans-unit id="1"><source>{source}</source></trans-unit>', "")
    wanted = f'<trans-unit id="1"><source>{source}</source>{NEW.format(target)}</trans-unit>'
    assert translated(content, "a.xlf", mirrored) == xliff(wanted)


def test_xliff_2():
    fixed = (
        '<group translate="no"><unit id="2"><segment><source>a b</source></segment></unit></group>'
    )
    source = '<source>go <pc id="1">home</pc></source>'
    content = '<xliff srcLang="en"{}><file><unit><segment{}>{}</segment></unit>{}</file></xliff>'
    target = '<target><pc id="1">home</pc> go</target>'
    assert translated(content.format("", "", source, fixed), "a.xlf", mirrored) == content.format(
        ' trgLang="de"', ' state="translated"', source + target, fixed
    )


def test_xliff_in_another_language_is_refused_unless_its_targets_are_the_source():
    units = '<trans-unit id="1"><source>a.b</source><target>go on</target></trans-unit>'
    with pytest.raises(InvalidRequestError, match="line 1: is translated into fr, not de"):
        translated(xliff(units, ' target-language="fr"'), "a.xlf")
    wanted = xliff(units.replace("<target>go on</target>", NEW.format("GO ON")))
    assert translated(xliff(units, ' target-language="en"'), "a.xlf") == wanted


@pytest.mark.parametrize("name", ["a.docx.sdlxliff", "a.mqxliff"])
def test_the_suffixes_of_translators_tools_are_xliff(name):
    unit = '<trans-unit id="1"><source>one</source></trans-unit>'
    assert NEW.format("ONE") in WordByWord().text(xliff(unit), name)
