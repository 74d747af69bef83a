import random
from collections import Counter

import pytest

from crossgaze_base.textfile import UnreadableFileError
from tests.service.formats.documents.office_builder import (
    Translated,
    package,
    part,
    parts_of,
    sketch,
)
from tests.support.word_by_word import mirrored, same, swapping, upper

MAIN, SLIDE = "deck.xml", "pages/9.xml"
NUMBER = '<a:fld id="1" type="slidenum"><a:t>3</a:t></a:fld>'
LINK = '<a:hlinkClick r:id="x" tooltip="Go there"/>'


def run(text, attributes="", inner=""):
    return f'<a:r><a:rPr lang="en-US" {attributes}>{inner}</a:rPr><a:t>{text}</a:t></a:r>'


def shape(*content, placeholder=""):
    runs = "".join(each if each.startswith("<") else run(each) for each in content)
    return f"<p:sp><p:nvPr>{placeholder}</p:nvPr><p:txBody><a:p>{runs}</a:p></p:txBody></p:sp>"


def deck(shapes, others=None):
    listed = f'<p:sldId id="7" r:id="first.xml"/><p:sldId id="8" r:id="{SLIDE}"/>'
    return package(
        {
            MAIN: (
                "",
                "officeDocument",
                part("p:presentation", f"<p:sldIdLst>{listed}</p:sldIdLst>"),
            ),
            SLIDE: (MAIN, "slide", part("p:sld", shapes)),
            "first.xml": (MAIN, "slide", part("p:sld", "")),
            **(others or {}),
        }
    )


def translated(shapes, change=upper, others=None, **fields):
    return Translated(deck(shapes, others), "a.pptx", change, **fields)


def sketches(done):
    return [sketch(each) for each in done.root(SLIDE).iterfind(".//{*}p")]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            ["I ha", run("ve ", 'dirty="0" err="1"'), run("read", 'b="1"'), " it."],
            "it b[read] have I.",
        ),
        (["See ", run("our long page", inner=LINK), "."], "hlinkClick[page long our] See."),
        (["This is slide ", NUMBER, " now."], "now fld[3] slide is This."),
        (["Cats eat", "<a:br/>", "raw fish"], "fish raw<br>eat Cats"),
        (["Left side\tright side"], "side Left\tside right"),
    ],
)
def test_what_is_in_a_sentence_follows_its_words(content, expected):
    assert sketches(translated(shape(*content), mirrored)) == [expected]


def test_labels_and_the_language_change():
    picture = '<p:pic><p:cNvPr name="Picture" descr="A cat&#10;On a mat"/></p:pic>'
    done = translated(picture + shape(run("Here", inner=LINK), '<a:endParaRPr lang="en-US"/>'))
    assert 'name="Picture" descr="A CAT&#10;ON A MAT"' in done.parts[SLIDE]
    assert 'r:id="x" tooltip="GO THERE"' in done.parts[SLIDE]
    assert done.parts[SLIDE].count('lang="de-DE"') == done.parts[SLIDE].count("lang=") == 2


def test_a_right_to_left_target_turns_its_paragraphs():
    shapes = shape("Book") + shape('<a:pPr lvl="1"/>', "Book")
    done = translated(shapes, swapping({"Book": "كتاب"}), target="ar")
    paragraphs = done.root(SLIDE).iterfind(".//{*}p")
    assert [each[0].attrib for each in paragraphs] == [{"rtl": "1"}, {"lvl": "1", "rtl": "1"}]


def test_notes_comments_and_charts_are_translated_and_named_by_their_slide():
    chart = "<c:strCache><c:v>Sales</c:v></c:strCache><c:numCache><c:v>1e3</c:v></c:numCache>"
    others = {
        "n.xml": (SLIDE, "notesSlide", part("p:notes", shape("Speak up"))),
        "m.xml": (SLIDE, "comments", part("p:cmLst", "<p:cm><p:text>Nice</p:text></p:cm>")),
        "c.xml": (SLIDE, "chart", part("c:chartSpace", f"{chart}<c:externalData/>")),
        "d.xml": (SLIDE, "diagramDrawing", part("drawing", shape("First step"))),
    }
    done = translated("", others=others)
    assert done.texts("n.xml") + done.texts("d.xml") == ["SPEAK UP", "FIRST STEP"]
    assert done.texts("m.xml", "text") + done.texts("c.xml", "v") == ["NICE", "SALES", "1e3"]
    assert done.places() == ["slide 2"]


def test_of_a_template_only_what_shows_is_translated():
    shapes = (
        shape("Click to edit", placeholder='<p:ph type="title"/>')
        + shape("Our footer", placeholder='<p:ph type="ftr"/>')
        + shape("Our motto")
    )
    others = {
        "m.xml": (MAIN, "slideMaster", part("p:sldMaster", shapes)),
        "l.xml": ("m.xml", "slideLayout", part("p:sldLayout", shapes)),
    }
    done = translated("", others=others)
    assert (
        done.texts("m.xml") == done.texts("l.xml") == ["Click to edit", "OUR FOOTER", "OUR MOTTO"]
    )


def test_a_missing_slide_is_refused():
    parts = parts_of(deck(""))
    listing = parts["_rels/deck.xml.rels"]
    lacking = package(
        {
            MAIN: ("", "officeDocument", parts[MAIN]),
            "_rels/deck.xml.rels": ("", "other", listing),
        }
    )
    with pytest.raises(UnreadableFileError, match=r"lacks the part 'first\.xml'"):
        Translated(lacking, "a.pptx")


@pytest.mark.parametrize("seed", range(15))
def test_any_slide_keeps_its_letters_and_its_structure(seed):
    chance = random.Random(seed)

    def item():
        words = " ".join(chance.choices(["red", "Car", "goes.", "", "7", "&lt;", "\t"], k=4))
        look = chance.choice(["", 'b="1"', 'baseline="30000"'])
        return chance.choice(
            [run(words, look), run(words, inner=LINK), run(words), NUMBER, "<a:br/>"]
        )

    content = deck("".join(shape("Some words ", *(item() for _ in range(8))) for _ in range(4)))
    before, after = Translated(content, "a.pptx", same), Translated(content, "a.pptx", mirrored)
    assert before.parts == parts_of(content) != after.parts

    def inventory(done):
        counts = [done.parts[SLIDE].count(tag) for tag in ("<a:p>", "<a:br/>", NUMBER)]
        return counts, Counter("".join(done.root(SLIDE).itertext()).replace(" ", ""))

    assert inventory(after) == inventory(before)


def test_a_chart_s_number_formats_and_labels_from_cells_are_translated():
    chart = (
        '<c:formatCode>0" days"</c:formatCode><c:numFmt formatCode=\'0" days"\'/>'
        "<c:dlblRangeCache><c:pt><c:v>Best year</c:v></c:pt></c:dlblRangeCache>"
    )
    done = translated("", others={"c.xml": (SLIDE, "chart", part("c:chartSpace", chart))})
    assert done.texts("c.xml", "formatCode") == [done.root("c.xml")[1].get("formatCode")]
    assert [*done.root("c.xml").itertext()] == ['0" DAYS"', "BEST YEAR"]


def test_words_in_a_picture_or_an_equation_are_warned_of():
    equation = "<m:oMath><m:r><m:rPr><m:nor/></m:rPr><m:t>for all</m:t></m:r></m:oMath>"
    others = {
        "a.svg": (SLIDE, "image", "<svg><text>Sales</text></svg>"),
        "b.svg": ("first.xml", "image", "<svg><title>Icon</title><text>7</text></svg>"),
    }
    assert translated(shape("See ", equation), others=others).places() == ["slide 2"] * 2
