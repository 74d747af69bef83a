""".NET's .resx and .resw files."""

from html import escape
from xml.etree import ElementTree

import pytest

from crossgaze.formats.resources.limits import LONGEST_ENTRY, PART
from crossgaze_base.textfile import UnreadableFileError
from tests.service.formats.resources.translating import shown, translated
from tests.support.word_by_word import WordByWord, mirrored, same, swapping, upper

HEAD = """<?xml version="1.0" encoding="utf-8"?>
<root>
  <!-- <data name="Name1"><value>this is a sample</value></data> -->
  <xsd:schema id="root" xmlns:xsd="http://www.w3.org/2001/XMLSchema"><xsd:element/></xsd:schema>
  <resheader name="resmimetype"><value>text/microsoft-resx</value></resheader>
"""
DESIGNER = '<data name="&gt;&gt;go.Name" xml:space="preserve"><value>go</value></data>'


def resx(*rows):
    return HEAD + "".join(f"  {each}\n" for each in rows) + "</root>"


def data(name, text, comment=None):
    note = f"<comment>{escape(comment, quote=False)}</comment>" if comment else ""
    value = f"<value>{escape(text, quote=False)}</value>"
    return f'<data name="{name}" xml:space="preserve">{value}{note}</data>'


def value(text, change=upper, comment=None, **fields):
    done = translated(resx(data("a", text, comment)), "a.resx", change, **fields)
    return ElementTree.fromstring(done).findtext("data/value")


@pytest.mark.parametrize("name", ["a.resx", "a.resw"])
def test_only_strings_change(name):
    others = [
        '<assembly alias="Forms" name="System.Windows.Forms"/>',
        '<metadata name="tip.Place"><value>top left</value></metadata>',
        '<data name="go.Anchor" type="System.Windows.Forms.AnchorStyles"><value>Top</value></data>',
        '<data name="Logo" type="System.Resources.ResXFileRef"><value>a logo.png;x</value></data>',
        '<data name="Blob" mimetype="application/x-microsoft.net.object"><value>go</value></data>',
        '<data name="Empty"><value/></data>',
        DESIGNER,
    ]

    def file(case):
        return resx(
            data("Open", case("open it"), "a verb"),
            *others,
            f'<data name="Bare">{case("stay here")}</data>',
            f'<data name="Said" type="System.String, mscorlib"><value>{case("run")}</value></data>',
            f'<data name="Raw"><value><![CDATA[{case("cats & dogs")}]]></value></data>',
        )

    assert translated(file(str), name) == file(str.upper)


@pytest.mark.parametrize("padding", [0, 2 * PART])
@pytest.mark.parametrize(
    ("name", "key", "is_form", "is_text"),
    [
        ("a.resx", "go.Text", True, True),
        ("a.resx", "list.Items2", True, True),
        ("a.resx", "go.AccessibleName", True, True),
        ("a.resx", "go.ImageKey", False, False),
        ("a.resx", "go.Name", True, False),
        ("a.resx", "phone.Mask", True, False),
        ("a.resx", "Account.Name", False, True),
        ("a.resw", "Go.Visibility", False, False),
        ("a.resw", "Go.[using:Windows.UI.Xaml.Automation]AutomationProperties.Name", False, True),
        ("a.resw", "Name", False, True),
    ],
)
def test_a_controls_property_is_translated_if_it_is_text(name, key, is_form, is_text, padding):
    content = resx(data(key, "open it"), f"<!--{'x' * padding}-->", DESIGNER * is_form)
    assert ("OPEN IT" in translated(content, name)) == is_text


@pytest.mark.parametrize(
    ("comment", "wanted"),
    [
        ("{Locked}", "run wt on the growth"),
        ("{locked} It is a command.", "run wt on the growth"),
        ("{Invariant}", "run wt on the growth"),
        ("{Locked=fr,de-DE}", "run wt on the growth"),
        ("{Locked=!ja-JP}", "run wt on the growth"),
        ("{Locked=!de}", "RUN WT ON THE GROWTH"),
        ("{Locked=qps-ploc,ja}", "RUN WT ON THE GROWTH"),
        ("Shown when it is locked", "RUN WT ON THE GROWTH"),
        ('{Locked="wt"}', "RUN wt ON THE GROWTH"),
        ('{Locked="C:\\","wt"} and {Locked="the growth"}', "RUN wt ON the growth"),
    ],
)
def test_a_comment_locks_a_string_or_its_terms(comment, wanted):
    assert value("run wt on the growth", comment=comment) == wanted


def test_a_locked_term_may_have_quotes_and_arguments():
    comment = r'{Locked="\"icon\"","set {0}"}'
    assert value('the "icon" is an icon, set {0} now', comment=comment) == (
        'THE "icon" IS AN ICON, set {0} NOW'
    )


@pytest.mark.parametrize(
    ("text", "change", "wanted"),
    [
        ("pay {0:N2} by {1:d MMM yyyy}", upper, "PAY {0:N2} BY {1:d MMM yyyy}"),
        ("{0,-10:x} follows {1}", mirrored, "{1} follows {0,-10:x}"),
        ("type {{name}} for {0}", upper, "TYPE {{name}} FOR {0}"),
        ("the set {{{0}}} is empty", upper, "THE SET {{{0}}} IS EMPTY"),
        ("close {0} with }} now", upper, "CLOSE {0} WITH }} NOW"),
        ("open {0}", swapping({"open": "{auf"}), "{{auf {0}"),
        ("of {0}", swapping({"of": "l'"}), "l' {0}"),
        ("Save &as", upper, "SAVE &AS"),
        ("E&xit", swapping({"Exit": "Beenden"}), "&Beenden"),
        ("_Open file", swapping({"Open": "Los"}), "L_os file"),
        ("Find && replace", upper, "FIND && REPLACE"),
        ("  two\nlines ", upper, "  TWO\nLINES "),
        ("name (* is needed)|*very* good", upper, "NAME (* IS NEEDED)|*VERY* GOOD"),
        ("read <b>this</b> now", upper, "READ <b>THIS</b> NOW"),
        (
            "Text (*.txt)|*.txt;*.text|All files|*.*",
            upper,
            "TEXT (*.txt)|*.txt;*.text|ALL FILES|*.*",
        ),
    ],
)
def test_the_syntax_within_a_string_is_kept(text, change, wanted):
    assert value(text, change) == wanted


def test_a_number_format_is_shown_to_the_model_as_a_number():
    assert shown(resx(data("a", "pay {0:N2} now")), "a.resx") == ["pay 37 now"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_file_keeps_its_encoding_and_its_line_ends(encoding, end):
    def saved(text):
        return (
            resx(f'<data name="a"><value>{text}</value></data>').replace("\n", end).encode(encoding)
        )

    content = saved("a caf&#233;\nis open&#13;&#10;Go")
    assert WordByWord(same).file(content, "a.resx").content == content
    assert WordByWord().file(content, "a.resx").content == saved("A CAFÉ\nIS OPEN&#13;&#10;GO")


def test_a_declared_legacy_encoding_becomes_utf8():
    content = resx(data("a", "a café")).replace("utf-8", "windows-1252").encode("cp1252")
    assert translated(content, "a.resx") == resx(data("a", "A CAFÉ")).replace("utf-8", "UTF-8")


def test_a_picture_may_be_longer_than_a_string():
    picture = f'<data name="b" mimetype="x"><value>{"A" * LONGEST_ENTRY}</value></data>'
    assert translated(resx(picture, data("a", "go")), "a.resx") == resx(picture, data("a", "GO"))
    with pytest.raises(UnreadableFileError, match="line 6: an entry has over"):
        translated(resx(picture.replace(' mimetype="x"', "")), "a.resx")


@pytest.mark.parametrize(
    ("content", "cause"),
    [("<html/>", "root element is <html>"), (resx("<data/>"), "line 6: a <data> has no name")],
)
def test_a_faulty_file_is_refused(content, cause):
    with pytest.raises(UnreadableFileError, match=cause):
        translated(content, "a.resx")
