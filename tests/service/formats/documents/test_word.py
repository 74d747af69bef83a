import random
import re
from collections import Counter

import pytest

from crossgaze.errors import InvalidRequestError
from crossgaze_base.textfile import UnreadableFileError
from tests.service.formats.documents.office_builder import (
    Translated,
    local,
    package,
    part,
    parts_of,
    sketch,
)
from tests.support.word_by_word import mirrored, same, swapping, upper

MAIN = "text/main.xml"
BOLD, ITALIC, RAISED = "<w:b/>", "<w:i/>", '<w:vertAlign w:val="superscript"/>'
NOTE = '<w:r><w:footnoteReference w:id="1"/></w:r>'
TAB, BREAK = "<w:r><w:tab/></w:r>", "<w:r><w:br/></w:r>"
PICTURE = "<w:r><w:drawing><wp:inline/></w:drawing></w:r>"
DELETED = '<w:del w:id="9"><w:r><w:delText>old</w:delText></w:r></w:del>'


def run(text, properties=""):
    properties = properties and f"<w:rPr>{properties}</w:rPr>"
    return f'<w:r>{properties}<w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*content):
    return f"<w:p>{''.join(x if x.startswith('<') else run(x) for x in content)}</w:p>"


def mark(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


def field_start(instruction):
    return f"{mark('begin')}<w:r><w:instrText>{instruction}</w:instrText></w:r>{mark('separate')}"


def field(instruction, result):
    return field_start(instruction) + run(result) + mark("end")


def edge(name, number=1):
    return f'<w:{name} w:id="{number}"/>'


def within(name, content):
    return f"<w:{name}>{content}</w:{name}>"


def control(content, properties=""):
    return within("sdt", within("sdtPr", properties) + within("sdtContent", content))


def document(body, others=None):
    main = part("w:document", within("body", body))
    return package({MAIN: ("", "officeDocument", main), **(others or {})})


def translated(body, change=upper, others=None, **fields):
    return Translated(document(body, others), "a.docx", change, **fields)


def sketches(done):
    return [sketch(each) for each in done.root(MAIN).iterfind(".//{*}p")]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (["I have ", run("read", BOLD), " the book."], "book the b[read] have I."),
        (["One", run(" two three ", BOLD), "four."], "four b[three two] One."),
        (
            ["Go and see ", run("big ", ITALIC), run("red", BOLD + ITALIC), run(" cars", ITALIC)],
            "i[cars ]b+i[red]i[ big] see and Go",
        ),
        (["See ", within("hyperlink", run("our page")), " now."], "now hyperlink[page our] See."),
        (["See ", within("smartTag", run("Paris")), " by night."], "night by smartTag[Paris] See."),
        (["See ", control(run("this")), " by night."], "night by sdt[sdtContent[this]] See."),
        (["Cats", NOTE, " eat fish."], "fish eat Cats<footnoteReference>."),
        (["Cats eat.", NOTE, " Dogs run."], "eat Cats.<footnoteReference> run Dogs."),
        (["See page ", field("PAGEREF a", "12"), " now."], "now {PAGEREF a|12} page See."),
        (["See ", field("HYPERLINK x", "our page"), " now."], "now {HYPERLINK x|page our} See."),
        (
            ["See page ", f'<w:fldSimple w:instr="PAGE">{run("7")}</w:fldSimple>', " now."],
            "now fldSimple[7] page See.",
        ),
        (["Press the ", PICTURE, " key."], "key drawing[<inline>] the Press."),
        ([PICTURE, "Cats eat fish."], "drawing[<inline>]fish eat Cats."),
        (["So ", "<m:oMath><m:r><m:t>x</m:t></m:r></m:oMath>", " is big."], "big is oMath[x] So."),
        (["Left side", TAB, "right side"], "side Left<tab>side right"),
        (["Cats eat", BREAK, "raw fish."], "fish raw<br>eat Cats."),
        (["Dear all,", BREAK, "Cats eat."], ", all Dear<br>eat Cats."),
        (["Take H", run("2", RAISED), "O daily."], "daily HvertAlign[2]O Take."),
        (["The 5", run("th", RAISED), " day."], "day 5vertAlign[th] The."),
        (
            ["The ", DELETED, within("ins", run("new")), " red car."],
            "car red del[old]ins[new] The.",
        ),
        (
            [edge("bookmarkStart"), "Red cars", edge("bookmarkEnd"), " go."],
            "go <bookmarkStart>cars Red<bookmarkEnd>.",
        ),
        (
            [
                edge("commentRangeStart"),
                "Red",
                edge("commentRangeEnd"),
                within("r", edge("commentReference")),
                " cars go.",
            ],
            "go cars <commentRangeStart>Red<commentRangeEnd><commentReference>.",
        ),
    ],
)
def test_what_is_in_a_sentence_follows_its_words(content, expected):
    done = translated(paragraph(*content), mirrored)
    assert sketches(done) == [expected]
    assert done.warnings == []


def test_runs_that_look_alike_are_one_even_inside_a_word():
    content = [
        run("I have re", '<w:lang w:val="en-GB"/>'),
        '<w:proofErr w:type="spellStart"/>',
        '<w:r w:rsidR="00A1"><w:lastRenderedPageBreak/><w:t>a</w:t><w:softHyphen/></w:r>',
        run("d ", '<w:rFonts w:hint="eastAsia"/><w:noProof/>'),
        run("th", BOLD),
        run("is", '<w:b w:val="true"/>'),
    ]
    done = translated(paragraph(*content))
    assert done.shown == ["I have read this"]
    assert done.texts(MAIN) == ["I HAVE READ ", "THIS"]


def test_a_word_in_two_styles_lends_neither_to_its_neighbours():
    content = ["They are all ", run("un", ITALIC), run("happy", BOLD), " today."]
    assert sketches(translated(paragraph(*content))) == ["THEY ARE ALL i[UN]b[HAPPY] TODAY."]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (["In 20", DELETED, within("ins", run("24 or so"))], "IN 20del[old]ins[24 OR SO]"),
        (["It was ", run("in 20", BOLD), "24 or so"], "IT WAS b[IN 20]24 OR SO"),
        (["In 202", DELETED, within("ins", run("4")), " too"], "IN 202del[old]ins[4] TOO"),
    ],
)
def test_codes_inside_a_number_stay_there(content, expected):
    assert sketches(translated(paragraph(*content))) == [expected]


def test_deep_nesting_is_warned_of():
    done = translated(paragraph("Top ", "<w:smartTag>" * 240 + run("deep") + "</w:smartTag>" * 240))
    assert (done.texts(MAIN), done.places()) == (["TOP ", "deep"], ["paragraph 1"])


def test_deleted_and_hidden_text_is_no_part_of_a_sentence():
    content = ["The ", DELETED, "car", run("secret", "<w:vanish/>"), field("XE a", ""), " goes."]
    done = translated(paragraph(*content))
    assert done.shown == ["The car goes."]
    assert sketches(done) == ["THE del[old]CARvanish[secret]{XE a|} GOES."]


def test_hyphens_that_do_not_break_return():
    hyphen = "<w:r><w:noBreakHyphen/></w:r>"
    number = [field("STYLEREF 1 \\s", "3"), hyphen, field("SEQ", "1")]
    done = translated(paragraph("An e", hyphen, "mail is well-known") + paragraph("See ", *number))
    assert done.shown[0] == "An e-mail is well-known"
    assert sketches(done) == [
        "AN E<noBreakHyphen>MAIL IS WELL-KNOWN",
        "SEE {STYLEREF 1 \\s|3}<noBreakHyphen>{SEQ|1}",
    ]


def test_blanks_keep_their_format_and_a_lone_letter_is_no_word():
    done = translated(paragraph("a)", run("\xa0" * 4, "<w:u/>"), "Your name"))
    assert sketches(done) == ["a)u[\xa0\xa0\xa0\xa0]YOUR NAME"]


def test_a_table_of_contents_is_translated_without_its_page_numbers():
    def entry(title):
        return within("hyperlink", run(title) + TAB + field("PAGEREF t", "iv"))

    body = paragraph(field_start("TOC"), entry("First steps")) + paragraph(entry("Last words"))
    assert sketches(translated(body + paragraph(mark("end"), "The end"), mirrored)) == [
        "{TOC|hyperlink[steps First<tab>{PAGEREF t|iv}]",
        "hyperlink[words Last<tab>{PAGEREF t|iv}]",
        "}end The",
    ]


def test_a_computed_field_is_kept_to_its_end_wherever_that_is():
    body = (
        paragraph("Sources: ", field_start("BIBLIOGRAPHY"), "The first book")
        + paragraph("The second book")
        + paragraph(within("ins", mark("end") + run("New")), " words")
    )
    done = translated(body)
    assert sketches(done) == [
        "SOURCES: {BIBLIOGRAPHY|The first book",
        "The second book",
        "ins[}NEW] WORDS",
    ]
    assert done.places() == ["paragraph 1", "paragraph 2"]


def test_a_field_in_an_instruction_is_not_translated():
    inner = field("REF a", "some words")
    body = paragraph("See ", mark("begin"), "<w:r><w:instrText>IF </w:instrText></w:r>", inner)
    done = translated(body + paragraph(mark("separate"), "yes", mark("end"), " here"))
    assert sketches(done) == ["SEE {IF {REF a|some words}", "|yes} HERE"]


def test_a_control_that_word_would_fill_again_is_kept_unless_its_source_is_translated():
    title = '<w:dataBinding w:xpath="/ns1:coreProperties[1]/ns0:title[1]"/>'
    stored = '<w:dataBinding w:xpath="/order/note"/>'
    body = paragraph(control(run("Our year"), title)) + control(paragraph("A note"), stored)
    done = translated(body + paragraph("For ", control(run("Acme"), stored)))
    assert done.texts(MAIN) == ["OUR YEAR", "A note", "FOR ", "Acme"]
    assert done.places() == ["paragraph 2", "paragraph 3"]


def test_text_boxes_and_labels_move_with_their_anchor():
    box = within("txbxContent", paragraph("In a box"))
    shape = (
        f'<w:r><mc:AlternateContent><mc:Choice><wp:anchor><wp:docPr name="Box" descr="A &amp; b"/>'
        f'{box}</wp:anchor></mc:Choice><mc:Fallback><v:shape alt="My box">{box}</v:shape>'
        "</mc:Fallback></mc:AlternateContent></w:r>"
    )
    link = f'<w:hyperlink w:anchor="top" w:tooltip="Go up">{run("here")}</w:hyperlink>'
    done = translated(paragraph("Click", shape, " ", link), mirrored)
    assert done.texts(MAIN) == ["here", " Click", "box a In", "box a In"]
    for label in ('name="Box" descr="b &amp; A"', 'alt="box My"', '"top" w:tooltip="up Go"'):
        assert label in done.parts[MAIN]


def test_every_part_that_is_read_is_translated_and_no_other():
    words = paragraph("Some words")
    chart = "<c:tx><c:f>Data!A1</c:f><c:strCache><c:v>Some words</c:v></c:strCache></c:tx>"
    read = {
        "h.xml": (MAIN, "header", part("w:hdr", words)),
        "f.xml": (MAIN, "footer", part("w:ftr", within("tbl", within("tc", words)))),
        "n.xml": (MAIN, "footnotes", part("w:footnotes", within("footnote", words))),
        "e.xml": (MAIN, "endnotes", part("w:endnotes", within("endnote", words))),
        "c.xml": (MAIN, "comments", part("w:comments", within("comment", words))),
        "l.xml": (MAIN, "numbering", part("w:numbering", '<w:lvlText w:val="Some words %1"/>')),
        "g.xml": ("h.xml", "chart", part("c:chartSpace", chart)),
        "d.xml": (MAIN, "diagramData", part("data", words.replace("w:", "a:"))),
        "p.xml": ("", "core-properties", part("core", "<dc:title>Some words</dc:title>")),
    }
    copied = {"s.xml": (MAIN, "styles", part("w:styles", words))}
    done = translated(words, others=read | copied)
    assert [name for name, xml in done.parts.items() if "SOME WORDS" in xml] == [MAIN, *read]
    assert done.parts["s.xml"] == copied["s.xml"][2]
    assert "SOME WORDS %1" in done.parts["l.xml"]
    assert "Data!A1" in done.parts["g.xml"]


def test_a_paragraph_that_does_not_change_keeps_its_bytes():
    kept = paragraph("Two  spa", edge("bookmarkStart"), edge("bookmarkEnd"), run("ces", BOLD))
    done = translated(kept + paragraph("Red"), swapping({"Red": "Rot"}))
    assert kept in done.parts[MAIN]
    assert done.texts(MAIN)[-1] == "Rot"


def test_the_language_stands_in_its_place_among_the_properties():
    properties = BOLD + '<w:lang w:val="en-US"/><w:specVanish/><w:rPrChange w:id="4"/>'
    done = translated(paragraph(run("One", properties), NOTE, run(" two", properties)), target="no")
    runs = done.root(MAIN).findall(".//{*}rPr")
    assert [[local(x.tag) for x in each] for each in runs] == 2 * [
        ["b", "lang", "specVanish", "rPrChange"]
    ]
    assert re.findall('lang w:val="(.*?)"', done.parts[MAIN]) == ["nb-NO", "nb-NO"]
    assert len(set(re.findall(r'rPrChange w:id="(\d+)"', done.parts[MAIN]))) == 2


def test_the_direction_becomes_the_target_s():
    layout = '<w:pPr><w:pStyle w:val="a"/><w:jc w:val="both"/></w:pPr>'
    body = paragraph(layout, run("Use Linux", BOLD))
    done = translated(body, swapping({"Use": "استخدم"}), target="ar")
    assert sketches(done) == ["b+bCs+rtl[استخدم ]b+bCs[Linux]"]
    assert '<w:pStyle w:val="a"/><w:bidi w:val="1"/><w:jc' in done.parts[MAIN]
    assert 'w:bidi="ar-EG"' in done.parts[MAIN]
    back = translated(paragraph(run("كتاب", "<w:rtl/>")), swapping({"كتاب": "Buch"}), source="ar")
    assert sketches(back) == ["Buch"]
    assert '<w:pPr><w:bidi w:val="0"/></w:pPr>' in back.parts[MAIN]


@pytest.mark.parametrize("prefix", ["", "ns0:"])
def test_any_prefix_and_the_strict_namespace(prefix):
    strict = "http://purl.oclc.org/ooxml/wordprocessingml/main"
    body = paragraph("Fish &amp; ", run("chips &lt;g 0&gt;", BOLD)).replace("w:", prefix)
    declaration = f"xmlns:{prefix}".rstrip(":")
    main = f'<{prefix}document {declaration}="{strict}">{body}</{prefix}document>'
    done = Translated(package({MAIN: ("", "officeDocument", main)}), "a.docx")
    assert sketches(done) == ["FISH & b[CHIPS <G 0>]"]
    assert done.root(MAIN).find(".//{*}lang").attrib == {f"{{{strict}}}val": "de-DE"}


def test_a_signature_and_files_within_the_file_are_warned_of():
    signature = {"sig/origin": ("", "digital-signature/origin", "")}
    done = translated(
        paragraph("Some words", within("r", within("object", '<v:OLEObject ProgID="Excel"/>')))
        + "<w:altChunk/>",
        others=signature,
    )
    assert (done.places("signature"), done.places()) == (
        ["document"],
        ["paragraph 1", "paragraph 2"],
    )


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"x.xml": ("", "officeDocument", part("workbook", ""))}, "Excel workbook; name it .xlsx"),
        ({"mimetype": ("", "other", "application/epub+zip")}, "give it its own suffix"),
        ({"x.txt": ("", "other", "")}, "no document"),
        ({MAIN: ("", "officeDocument", part("w:document", "<w:p>"))}, "main.xml.*malformed"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(parts, cause):
    with pytest.raises(UnreadableFileError, match=f"a.docx.*{cause}"):
        Translated(package(parts), "a.docx")


def test_options_for_text_are_refused():
    with pytest.raises(InvalidRequestError, match="Office file"):
        translated(paragraph("Some words"), format="xml")


def random_content(chance, numbers, depth=0):
    content = []
    for _ in range(chance.randint(1, 6)):
        words = " ".join(chance.choices(["red", "Car", "goes.", "a", "is", "7th", "&amp;"], k=3))
        choices = [NOTE, TAB, BREAK, PICTURE, DELETED, field("PAGE", "3"), field("REF a", words)]
        if depth < 2:
            inner = "".join(random_content(chance, numbers, depth + 1))
            choices += [within("hyperlink", inner), within("ins", inner), control(inner)]
        content += [
            run(chance.choice(["", " "]) + words, chance.choice(["", "", BOLD, ITALIC, RAISED])),
            chance.choice(choices),
        ]
    for _ in range(chance.randint(0, 3)):  # they may cross
        number, (start, end) = next(numbers), sorted(chance.choices(range(len(content)), k=2))
        content.insert(end, edge("bookmarkEnd", number))
        content.insert(start, edge("bookmarkStart", number))
    return content


@pytest.mark.parametrize("seed", range(25))
def test_any_paragraph_keeps_its_letters_and_its_structure(seed):
    chance, numbers = random.Random(seed), iter(range(10_000))
    content = document("".join(paragraph(*random_content(chance, numbers)) for _ in range(3)))
    before, after = Translated(content, "a.docx", same), Translated(content, "a.docx", mirrored)
    assert before.parts == parts_of(content)
    assert after.parts != before.parts
    assert after.places() == []

    def inventory(done):
        names = Counter(local(each.tag) for each in done.root(MAIN).iter())
        formatting = ("r", "t", "rPr", "b", "i", "vertAlign", "lang")
        # The word that now starts a sentence is given a capital.
        letters = Counter("".join(done.root(MAIN).itertext()).replace(" ", "").lower())
        return {name: count for name, count in names.items() if name not in formatting}, letters

    assert inventory(after) == inventory(before)
    edges = re.findall(r'bookmark(Start|End) w:id="(\d+)"', after.parts[MAIN])
    assert all(edges.index(("Start", n)) < edges.index(("End", n)) for _, n in edges)
    marks = "".join(re.findall("[{|}]", "".join(sketches(after))))
    assert not marks.replace("{|}", "").replace("{|}", "")


def test_a_form_field_s_choices_and_help_are_translated():
    data = (
        '<w:ffData><w:name w:val="Size"/><w:helpText w:type="text" w:val="Pick one"/>'
        '<w:ddList><w:listEntry w:val="Very small"/></w:ddList></w:ffData>'
    )
    start = f'<w:r><w:fldChar w:fldCharType="begin">{data}</w:fldChar></w:r>'
    body = paragraph(
        "Take ", start, "<w:r><w:instrText>FORMDROPDOWN</w:instrText></w:r>", mark("end")
    )
    content = package(
        {MAIN: ("", "officeDocument", part("w:document", f"<w:body>{body}</w:body>"))}
    )
    wanted = data.replace("Pick one", "PICK ONE").replace("Very small", "VERY SMALL")
    assert wanted in Translated(content, "a.docx").parts[MAIN]


def test_text_in_a_style_for_code_is_copied():
    code = run("make clean", '<w:rStyle w:val="HTMLCode"/>')
    done = translated(paragraph("run ", code, " now"))
    assert [each.text for each in done.root(MAIN).iterfind(".//{*}t")] == [
        "RUN ",
        "make clean",
        " NOW",
    ]
