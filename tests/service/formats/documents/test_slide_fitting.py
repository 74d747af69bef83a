"""Text that outgrows its box on a slide is shrunk, or warned of."""

import re

import pytest

from tests.service.formats.documents.office_builder import Translated, part
from tests.service.formats.documents.test_open_document import TYPE, zipped
from tests.service.formats.documents.test_open_document import part as odf_part
from tests.service.formats.documents.test_slides import MAIN, SLIDE, run, translated
from tests.support.word_by_word import swapping

# In Arial at 20 points, the source takes 109 points and its translation 164.
SOURCE = "Speed limits"
LONGER = swapping({"Speed": "Neue Tempo"})
ENDLESS = swapping({"Speed": "Hoechstgeschwindigkeitsbeschraenkungs"})
TITLE = '<p:ph type="title"/>'


def size(width, height):
    return f'<a:xfrm><a:ext cx="{width * 12700}" cy="{height * 12700}"/></a:xfrm>'


def shape(geometry="", body="<a:bodyPr/>", look='sz="2000"', placeholder=""):
    return (
        f"<p:sp><p:nvSpPr><p:nvPr>{placeholder}</p:nvPr></p:nvSpPr><p:spPr>{geometry}</p:spPr>"
        f"<p:txBody>{body}<a:p>{run(SOURCE, look)}</a:p></p:txBody></p:sp>"
    )


def on_a_slide(shapes):
    """The slide has 720 by 540 points."""
    listed = f'<p:sldIdLst><p:sldId r:id="first.xml"/><p:sldId r:id="{SLIDE}"/></p:sldIdLst>'
    main = part("p:presentation", f'{listed}<p:sldSz cx="9144000" cy="6858000"/>')
    return translated(shapes, LONGER, {MAIN: ("", "officeDocument", main)})


def scales(done):
    return [int(each.get("fontScale")) for each in done.root(SLIDE).iterfind(".//{*}normAutofit")]


@pytest.mark.parametrize(
    "body",
    [
        "<a:bodyPr/>",
        "<a:bodyPr><a:noAutofit/></a:bodyPr>",
        "<a:bodyPr><a:spAutoFit/><a:flatTx/></a:bodyPr>",
        '<a:bodyPr><a:normAutofit fontScale="90%"/></a:bodyPr>',
        '<a:bodyPr wrap="none"/>',
    ],
)
def test_text_that_outgrows_its_shape_is_shrunk(body):
    done = translated(shape(size(140, 32), body), LONGER)
    [scale] = scales(done)
    assert 68_000 <= scale <= 76_000  # 125.6 points are free, and the text takes 164
    assert not re.search('noAutofit|spAutoFit|wrap="none"', done.parts[SLIDE])
    assert done.warnings == []


@pytest.mark.parametrize("geometry", [size(190, 32), size(140, 60), size(190, 5), ""])
def test_text_that_fits_as_well_as_its_source_is_left(geometry):
    done = translated(shape(geometry), LONGER)
    assert ("<a:bodyPr/>" in done.parts[SLIDE], done.warnings) == (True, [])


def test_text_that_cannot_fit_is_warned_of():
    done = translated(shape(size(140, 32)), ENDLESS)
    assert (scales(done), done.places("overflow")) == ([60_000], [f"slide 2, {SOURCE!r}"])


@pytest.mark.parametrize(
    ("on_layout", "points", "wanted"), [("", 20, [70_000]), ("", 12, []), (size(200, 32), 20, [])]
)
def test_sizes_come_from_the_layout_and_the_master(on_layout, points, wanted):
    level = f'<a:lvl1pPr><a:defRPr sz="{points}00"/></a:lvl1pPr>'
    styles = f"<p:txStyles><p:titleStyle>{level}</p:titleStyle></p:txStyles>"
    master = part("p:sldMaster", shape(size(140, 32), placeholder=TITLE) + styles)
    others = {
        "l.xml": (SLIDE, "slideLayout", part("p:sldLayout", shape(on_layout, placeholder=TITLE))),
        "m.xml": ("l.xml", "slideMaster", master),
    }
    own = shape(look="", placeholder='<p:ph type="ctrTitle"/>')
    assert scales(translated(own, LONGER, others)) == wanted


def test_a_group_stretches_its_shapes():
    sizes = '<a:xfrm><a:ext cx="10" cy="10"/><a:chExt cx="20" cy="10"/></a:xfrm>'
    group = f"<p:grpSp><p:grpSpPr>{sizes}</p:grpSpPr>{shape(size(280, 32))}</p:grpSp>"
    assert scales(translated(group, LONGER)) == [70_000]


@pytest.mark.parametrize(("top", "wanted"), [(100, []), (500, ["slide 2"])])
def test_a_table_that_runs_off_the_slide_is_warned_of(top, wanted):
    cell = f"<a:tc><a:txBody><a:p>{run(SOURCE)}</a:p></a:txBody></a:tc>"
    table = f'<a:tbl><a:tblGrid><a:gridCol w="1600000"/></a:tblGrid><a:tr>{cell}</a:tr></a:tbl>'
    frame = (
        f'<p:graphicFrame><p:xfrm><a:off y="{top * 12700}"/></p:xfrm>'
        f"<a:graphic><a:graphicData>{table}</a:graphicData></a:graphic></p:graphicFrame>"
    )
    assert on_a_slide(frame).places("overflow") == wanted


@pytest.mark.parametrize(
    ("wrap", "own", "other", "is_shrunk"),
    [
        ("none", (10, 10), (10, 45), False),
        ("none", (10, 10), (160, 20), True),
        ("none", (570, 10), (10, 45), True),
        ("square", (10, 10), (160, 20), False),
        ("square", (10, 10), (10, 45), True),
        ("square", (10, 500), (10, 45), True),
    ],
)
def test_a_box_that_nobody_sees_grows_into_free_room(wrap, own, other, is_shrunk):
    def at(x, y):
        return size(140, 32).replace("<a:ext", f'<a:off x="{x * 12700}" y="{y * 12700}"/><a:ext')

    box = shape(at(*own) + "<a:noFill/>", f'<a:bodyPr wrap="{wrap}"/>')
    assert (
        bool(scales(on_a_slide(f"{box}<p:pic><p:spPr>{at(*other)}</p:spPr></p:pic>"))) == is_shrunk
    )


def presentation(widths, change, style="own", automatic=None):
    common = (
        '<office:styles><style:style style:name="title" style:family="presentation">'
        '<style:text-properties fo:font-size="20pt"/></style:style></office:styles>'
    )
    own = (
        '<style:style style:name="own" style:family="presentation" style:parent-style-name="title">'
        '<style:graphic-properties draw:fill="none" draw:auto-grow-height="true"/></style:style>'
    )
    frames = "".join(
        f'<draw:frame presentation:style-name="{style}" svg:width="{each}pt" svg:height="1cm">'
        f"<draw:text-box><text:p>{SOURCE}</text:p></draw:text-box></draw:frame>"
        for each in widths
    )
    content = (automatic or f"<office:automatic-styles>{own}</office:automatic-styles>") + (
        f"<office:body><office:presentation><draw:page>{frames}</draw:page>"
        "</office:presentation></office:body>"
    )
    parts = {"content.xml": odf_part(content), "styles.xml": odf_part(common, "document-styles")}
    return Translated(zipped({"mimetype": f"{TYPE}.presentation", **parts}), "a.odp", change)


def styles_of_frames(done):
    """For each frame, the attributes of its automatic style and of that style's properties."""

    def attributes(element):
        own = (each for node in element.iter() for each in node.attrib.items())
        return {name.rpartition("}")[2]: value for name, value in own}

    root = done.root("content.xml")
    styles = {each["name"]: each for each in map(attributes, root.iterfind(".//{*}style"))}
    return [styles[attributes(each)["style-name"]] for each in root.iterfind(".//{*}frame")]


def test_only_the_frame_that_is_outgrown_gets_a_style_that_shrinks():
    done = presentation([130, 200], LONGER)
    tight, wide = styles_of_frames(done)
    assert (tight["shrink-to-fit"], tight["auto-grow-height"]) == ("true", "false")
    assert (tight["fill"], tight["parent-style-name"]) == ("none", "title")
    assert (wide["name"], "shrink-to-fit" in wide, done.warnings) == ("own", False, [])


def test_a_frame_with_a_common_style_inherits_from_it():
    done = presentation([130], ENDLESS, "title", "<office:automatic-styles/>")
    [style] = styles_of_frames(done)
    assert (style["shrink-to-fit"], style["parent-style-name"]) == ("true", "title")
    assert done.places("overflow") == [f"slide 1, {SOURCE!r}"]
