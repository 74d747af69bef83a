import random
from collections import Counter
from html import escape
from xml.sax.saxutils import quoteattr

import pytest

from crossgaze.formats.ooxml.excel.dependencies import Dependencies
from crossgaze_base.textfile import UnreadableFileError
from tests.service.formats.documents.office_builder import (
    Translated,
    package,
    part,
    parts_of,
    sketch,
)
from tests.support.word_by_word import mirrored, same, swapping, upper

MAIN, SHEET, STRINGS = "book.xml", "sheets/a.xml", "texts.xml"
FRUIT = [["Apple", "Red fruit"], ["Pear", "Green fruit"], ["Plum", "Blue stone"]]


def workbook(rows, after="", others=None, names="", sheet_name="Sheet1"):
    """A cell is a text, a shared string's XML, a whole <c>, or a formula with its "="."""
    strings = []

    def cell(content):
        if content.startswith("<c"):
            return content
        if content.startswith("="):
            return f'<c t="str"><f>{escape(content[1:])}</f><v/></c>'
        strings.append(content if content.startswith("<") else f"<t>{content}</t>")
        return f'<c t="s"><v>{len(strings) - 1}</v></c>'

    data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
    sheets = f'<sheets><sheet name="{sheet_name}" r:id="{SHEET}"/></sheets>{names}<calcPr/>'
    return package(
        {
            MAIN: ("", "officeDocument", part("workbook", sheets)),
            SHEET: (MAIN, "worksheet", part("worksheet", f"<sheetData>{data}</sheetData>{after}")),
            STRINGS: (
                MAIN,
                "sharedStrings",
                part("sst", "".join(f"<si>{x}</si>" for x in strings)),
            ),
            **(others or {}),
        }
    )


def translated(rows, change=upper, **parts):
    return Translated(workbook(rows, **parts), "a.xlsx", change)


def kept(done):
    return [text for text in done.texts(STRINGS) if not text.isupper()]


def test_strings_change_and_numbers_and_formulas_do_not():
    inline = '<c t="inlineStr"><is><t>In line</t></is></c>'
    others = ["<c><v>1e3</v></c>", '<c t="e"><v>#NAME?</v></c>', "=sum(a1:b1)&A1"]
    done = translated([["Shared", inline, '<c t="str"><v>Bare</v></c>', *others]])
    assert done.texts(STRINGS) + done.texts(SHEET) == ["SHARED", "IN LINE"]
    assert done.texts(SHEET, "v") == ["0", "BARE", "1e3", "#NAME?", None]
    assert done.texts(SHEET, "f") == ["sum(a1:b1)&A1"]
    assert '<calcPr fullCalcOnLoad="1"/>' in done.parts[MAIN]
    assert done.warnings == []


def test_rich_text_follows_its_words_and_loses_its_phonetic_runs():
    rich = "<r><t>I have </t></r><r><rPr><b/></rPr><t>read</t></r><r><t> it.</t></r>"
    done = translated([[rich + '<rPh sb="0" eb="1"><t>ai</t></rPh><phoneticPr/>']], mirrored)
    assert done.shown == ["I have read it."]
    assert sketch(done.root(STRINGS)[0]) == "it b[read] have I."
    assert '<t xml:space="preserve">it </t>' in done.parts[STRINGS]
    assert "<phoneticPr/>" in done.parts[STRINGS]


def test_escapes_are_read_and_written():
    change = swapping({"One": "_x0041_", "Two": "=1+1"})
    done = translated([["One caf_x00E9_._x000D_\nTwo_x0007_ bells"], ["Two"]], change)
    assert done.shown == ["One café.", "Two bells", "Two", "Two bells."]  # it has lost its "Two"
    assert done.texts(STRINGS) == ["_x005F_x0041_ café._x000D_\n=1+1_x0007_ bells", "=1+1"]
    assert done.texts(SHEET, "f") == []


def test_a_translation_that_no_cell_can_hold_is_not_cut():
    done = translated([["Short"], ["Fine", "Huge"]], swapping({"Huge": "ab" * 16_384}))
    assert done.texts(STRINGS)[2] == "Huge"
    assert done.places() == ["cell Sheet1!B2"]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("=A1&B1", []),
        ("=SUM(A1:B3)+COUNTA(A:A)", []),
        ('=IF(A1="PEAR",1,0)', ["Pear"]),
        ('=COUNTIF(A:A,"<>Plum")', ["Plum"]),
        ('=COUNTIFS(B1:B3,"*fruit")', ["Red fruit", "Green fruit"]),
        ('=SEARCH("fruit",B2:B3)', ["Green fruit"]),
        ("=VLOOKUP(D9,'Sheet1'!$A$1:$B$2,2)", ["Apple", "Pear"]),
        ("=_xlfn.XLOOKUP(D9,A2:A3,B2:B3)", ["Pear", "Plum"]),
        ("=LEFT(TRIM(B3),2)", ["Blue stone"]),
        ("=MATCH(D9,Keys,0)", ["Apple"]),
        ("=LEN(Other!A1)", []),
        ('<c><f t="shared" ref="A4:A5">LEN(A1)</f></c>', ["Apple", "Pear"]),
    ],
)
def test_what_a_formula_depends_on_is_kept(formula, expected):
    names = '<definedName name="keys">Sheet1!$A$1</definedName>'
    done = translated([*FRUIT, [formula]], names=names)
    assert kept(done) == expected
    assert len(done.places()) == len(expected)


@pytest.mark.parametrize(
    ("after", "user"),
    [
        ('<autoFilter><filter val="pear"/></autoFilter>', "a filter"),
        ('<autoFilter><customFilter val="pe*"/></autoFilter>', "a filter"),
        (
            '<dataValidation type="list"><formula1>"Fig, Pear"</formula1></dataValidation>',
            "a valid",
        ),
        ('<dataValidation type="list"><formula1><f>A2</f></formula1></dataValidation>', "a valid"),
        (
            '<conditionalFormatting sqref="A1:A3"><formula>SEARCH("ea",A1)</formula>'
            "</conditionalFormatting>",
            "a conditional format",
        ),
    ],
)
def test_what_a_rule_depends_on_is_kept(after, user):
    done = translated(FRUIT, after=after)
    assert kept(done) == ["Pear"]
    assert done.warnings[0][1].startswith(f"cell Sheet1!A2: {user}")


def test_tables_and_pivot_tables_keep_their_names():
    columns = '<tableColumn name="Apple"/><tableColumn name="Red_x0020_fruit"/>'
    cache = '<cacheField name="Kind"><sharedItems><s v="Plum"/></sharedItems></cacheField>'
    chart = "<c:strCache><c:v>Plum</c:v><c:v>Pear</c:v></c:strCache>"
    others = {
        "t.xml": (SHEET, "table", part("table", columns, 'displayName="Fruit" ref="A1:B2"')),
        "p.xml": (MAIN, "pivotCacheDefinition", part("pivotCacheDefinition", cache)),
        "d.xml": (SHEET, "drawing", part("wsDr", "<a:p><a:r><a:t>Plum</a:t></a:r></a:p>")),
        "c.xml": ("d.xml", "chart", part("c:chartSpace", chart)),
    }
    done = translated([*FRUIT, ["=MATCH(D9,Fruit[Red fruit],0)"]], others=others)
    assert kept(done) == ["Apple", "Red fruit", "Green fruit", "Plum"]
    assert done.texts("d.xml") + done.texts("c.xml", "v") == ["PLUM", "Plum", "PEAR"]
    assert done.parts["t.xml"] == others["t.xml"][2]


def test_a_translation_does_not_become_what_a_formula_looks_for():
    done = translated([["Poison", '=IF(A1="Gift",1,0)']], swapping({"Poison": "Gift"}))
    assert (done.texts(STRINGS), done.places()) == (["Poison"], ["cell Sheet1!A1"])


def test_sheet_names_and_the_words_of_formulas_are_warned_of():
    formula = '<c r="C1" t="str"><f>IF(1,"Too much")</f><v>Too much</v></c>'
    done = translated([[formula]], sheet_name="Our costs")
    assert done.places() == ["workbook", "cell Our costs!C1"]


def test_headers_prompts_and_comments():
    header = escape('&LCats && dogs&C&"Arial,Bold"&12Page &P of &N&R&D')
    title = "a title that just fits the größe"
    after = (
        f'<dataValidation sqref="B2 C3" prompt="Pick one" promptTitle="{title}"/>'
        f"<headerFooter><oddHeader>{header}</oddHeader></headerFooter>"
    )
    note = "<r><rPr><b/></rPr><t>Ann:</t></r><r><t>\nLook here</t></r>"
    comments = f'<author>Ann</author><comment ref="A1"><text>{note}</text></comment>'
    threads = (
        '<threadedComment ref="A1"><text>Nice</text></threadedComment>'
        '<threadedComment ref="A2"><text>Ask @Bo</text><mentions/></threadedComment>'
    )
    others = {
        "c.xml": (SHEET, "comments", part("comments", comments)),
        "t.xml": (SHEET, "threadedComment", part("ThreadedComments", threads)),
    }
    done = translated([], after=after, others=others)
    assert done.texts(SHEET, "oddHeader") == ['&LCATS && DOGS&C&"Arial,Bold"&12PAGE &P OF &N&R&D']
    assert f'prompt="PICK ONE" promptTitle="{title}"' in done.parts[SHEET]
    assert done.texts("c.xml") == ["Ann:", "\nLOOK HERE"]
    assert done.texts("t.xml", "text") == ["NICE", "Ask @Bo"]
    assert done.places() == ["cell Sheet1!B2, promptTitle", "cell Sheet1!A2, comment"]


def test_a_cell_without_its_string_is_refused():
    with pytest.raises(UnreadableFileError, match="lacks the text of cell Sheet1!B1"):
        translated([["One", '<c t="s"><v>5</v></c>']])


@pytest.mark.parametrize("seed", range(15))
def test_any_workbook_keeps_its_cells_and_their_letters(seed):
    chance = random.Random(seed)

    def words():
        return " ".join(chance.choices(["red", "Car", "goes.", "\n", "7", "&amp;", "_x0001_"], k=4))

    def cell():
        looks = chance.choices(["", "<rPr><b/></rPr>", "<rPr><i/></rPr>"], k=3)
        rich = "".join(f"<r>{each}<t>{words()}</t></r>" for each in looks)
        return chance.choice([words(), rich, "=A1", "<c><v>2</v></c>"])

    content = workbook([["Some words", *(cell() for _ in range(4))] for _ in range(4)])
    before, after = Translated(content, "a.xlsx", same), Translated(content, "a.xlsx", mirrored)
    assert before.parts == parts_of(content) != after.parts
    assert after.parts[SHEET] == before.parts[SHEET]

    def letters(done):
        return [Counter("".join(each.itertext()).replace(" ", "")) for each in done.root(STRINGS)]

    assert letters(after) == letters(before)


@pytest.mark.parametrize("criterion", ["Item {} x", "Item {} *", "*m {} x*", "<>?tem {} x"])
def test_many_criteria_cost_in_proportion(criterion, monkeypatch):
    readings, compare = [], Dependencies._compare
    monkeypatch.setattr(Dependencies, "_compare", lambda *x: (readings.append(1), compare(*x)))

    def cost(count):
        readings.clear()
        formulas = (f'=COUNTIF(A$1:A{at + 9},"{criterion.format(at)}")' for at in range(count))
        rows = [[f"Item {at} x", each] for at, each in enumerate(formulas)]
        assert len(kept(translated([*rows, ["Free"]]))) == count
        return len(readings)

    assert cost(200) <= 15 * max(cost(20), 1)


def test_a_criterion_keeps_only_the_texts_in_its_own_rows():
    formulas = ['=COUNTIF(B1:B1,"*fruit")', '=COUNTIF(B2:B3,"*st?ne")']
    assert kept(translated([*FRUIT, formulas])) == ["Red fruit", "Blue stone"]


def with_format(code, change=upper):
    styles = part("styleSheet", f"<numFmts><numFmt formatCode={quoteattr(code)}/></numFmts>")
    done = translated([["Go"]], change, others={"styles.xml": (MAIN, "styles", styles)})
    return done.root("styles.xml")[0][0].get("formatCode"), done


@pytest.mark.parametrize(
    ("code", "wanted"),
    [
        ('0 "days"', '0" DAYS"'),
        ('"Yes";;"No"', '"YES";;"NO"'),
        ('[=1]0" day";[Red]#,##0.0" days"_);@', '[=1]0" DAY";[Red]#,##0.0" DAYS"_);@'),
        (r"0\ \d\a\y\s", '0" DAYS"'),
        ('"Due; by "d/m/yyyy', '"DUE; BY "d/m/yyyy'),
        ('0.0" kg";0" kWh";"USD "0', '0.0" kg";0" kWh";"USD "0'),
    ],
)
def test_the_words_of_a_number_format_are_translated(code, wanted):
    written, done = with_format(code)
    assert (written, done.warnings) == (wanted, [])


def test_a_number_format_s_words_move_around_its_value_and_stay_text():
    assert with_format('[Red]0.0" days left"', mirrored)[0] == '[Red]"left days "0.0'
    assert with_format('0" inches"', swapping({"inches": '"a;b"'}))[0] == r'0" "\""a;b"\"'


@pytest.mark.parametrize("code", ['[h]" hours and "m" minutes"', 'd" of "mmmm', 'd/m "at" h:mm'])
def test_words_between_the_parts_of_a_date_are_warned_of(code):
    written, done = with_format(code)
    assert (written, done.places()) == (code, [f"workbook, number format {code!r}"])


def with_control(caption, kind="Button"):
    box = f"<v:textbox><div><font>{caption}</font></div></v:textbox>"
    vml = part("xml", f'<v:shape>{box}<ClientData ObjectType="{kind}"/></v:shape>')
    return translated([["Go"]], others={"a.vml": (SHEET, "vmlDrawing", vml)})


@pytest.mark.parametrize("kind", ["Button", "Checkbox", "Radio", "GBox"])
def test_a_form_control_s_caption_is_translated(kind):
    done = with_control("Print the\n   list", kind)
    assert (done.texts("a.vml", "font")[0].split(), done.warnings) == (["PRINT", "THE", "LIST"], [])


@pytest.mark.parametrize("caption", ["Print<br>all", "Print<br/>all"])
def test_a_caption_that_cannot_be_written_is_warned_of(caption):
    done = with_control(caption)
    assert caption in done.parts["a.vml"]
    assert ["form control" in message for _, message in done.warnings] == [True]


def test_other_text_on_a_sheet_is_translated_or_warned_of():
    others = {
        "t.xml": (SHEET, "table", part("table", '<ext><table altText="Our sales"/></ext>')),
        "x.xml": (SHEET, "control", "<ocx/>"),
        "s.xml": (SHEET, "slicer", "<slicers/>"),
    }
    after = '<oleObjects><oleObject progId="Word.Document.12"/></oleObjects>'
    done = translated([["Go"]], others=others, after=after)
    assert 'altText="OUR SALES"' in done.parts["t.xml"]
    assert done.places() == ["sheet Sheet1"] * 3
