import random
import re
from collections import Counter
from xml.etree import ElementTree

import pytest

from crossgaze.errors import InvalidRequestError
from crossgaze_base.textfile import UnreadableFileError
from tests.service.formats.documents.test_archive import unzipped, zipped
from tests.support.word_by_word import WordByWord, mirrored, same, swapping, upper

OASIS = "urn:oasis:names:tc:opendocument:xmlns"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="{address}"'
    for prefix, address in {
        **{
            each: f"{OASIS}:{each}:1.0"
            for each in ("office", "text", "style", "table", "presentation", "chart", "manifest")
        },
        "draw": f"{OASIS}:drawing:1.0",
        "svg": f"{OASIS}:svg-compatible:1.0",
        "fo": f"{OASIS}:xsl-fo-compatible:1.0",
        "dc": "http://purl.org/dc/elements/1.1/",
        "xlink": "http://www.w3.org/1999/xlink",
        "officeooo": "http://openoffice.org/2009/office",
    }.items()
)
STYLES = "".join(
    f'<style:style style:name="{name}" style:family="text"><style:text-properties {properties}/>'
    "</style:style>"
    for name, properties in {
        "B": 'fo:font-weight="bold"',
        "B2": 'fo:font-weight="bold" officeooo:rsid="0a"',
        "I": 'fo:font-style="italic"',
        "U": 'style:text-underline-style="solid"',
        "Font": 'fo:font-size="14pt"',
        "Up": 'style:text-position="super 58%"',
        "Rsid": 'officeooo:rsid="0b"',
        "British": 'fo:language="en" fo:country="GB"',
        "Unproofed": 'fo:language="zxx" fo:country="none"',
    }.items()
)
NOTE = (
    "<text:note><text:note-citation>1</text:note-citation>"
    "<text:note-body><text:p>{}</text:p></text:note-body></text:note>"
)
TYPE = "application/vnd.oasis.opendocument"


def part(inner, root="document-content"):
    return f'<?xml version="1.0"?><office:{root} {NAMESPACES}>{inner}</office:{root}>'


def content(body, kind="text"):
    styles = f"<office:automatic-styles>{STYLES}</office:automatic-styles>"
    return part(f"{styles}<office:body><office:{kind}>{body}</office:{kind}></office:body>")


def manifest(entries):
    return {
        "META-INF/manifest.xml": f"<manifest:manifest {NAMESPACES}>{entries}</manifest:manifest>"
    }


def document(body, kind="text", others=None):
    return zipped(
        {"mimetype": f"{TYPE}.{kind}", "content.xml": content(body, kind), **(others or {})}
    )


def translated(file, change=upper, name="a.odt", **fields):
    done = WordByWord(change).file(file, name, **fields)
    return {name: each.decode() for name, each in unzipped(done.content).items()}


def body_of(body, change=upper):
    written = translated(document(body), change)["content.xml"]
    ElementTree.fromstring(written)
    return re.search("<office:text>(.*)</office:text>", written, re.DOTALL)[1]


def paragraph(inner, change=mirrored):
    return body_of(p(inner), change).removeprefix("<text:p>").removesuffix("</text:p>")


def shown(body):
    model = WordByWord()
    model.file(document(body), "a.odt")
    return model.shown


def p(inner):
    return f"<text:p>{inner}</text:p>"


def span(style, inner):
    return f'<text:span text:style-name="{style}">{inner}</text:span>'


def link(inner, address="https://example.org/"):
    return f'<text:a xlink:href="{address}">{inner}</text:a>'


def bookmark(end, name):
    return f'<text:bookmark-{end} text:name="{name}"/>'


def test_a_sentence_is_whole_across_the_cuts_of_an_editor():
    inner = (
        f"the {span('B', 'r')}{span('B2', 'ed')} c{span('Rsid', 'a')}{span('British', 'r')} stops."
    )
    assert shown(p(inner)) == ["the red car stops."]
    assert paragraph(inner) == f"stops car {span('B', 'red')} the."


def test_added_words_have_the_format_of_the_ordinary_text():
    def adding(words):
        return [*same(words[:2]), (" new", 2), *same(words)[2:]]

    inner = span("Font", "a ") + span("B", "considerably") + span("Font", " big car")
    assert paragraph(inner, adding) == inner.replace(" big", " new big")


def test_formats_inside_a_name_stay_where_they_are():
    name = f"{span('B', 'Open')}{span('U', 'Doc')}ument"
    assert paragraph(inner := f"{name} files") == f"files {name}"
    assert paragraph(inner, same) == inner


def test_spaces_keep_their_format():
    blank = span("U", '<text:s text:c="4"/>')
    inner = f"see {span('U', 'one ')}{span('B', 'two')}{span('U', ' three')} and {blank}now"
    change = swapping({"see": "sieh"})
    assert paragraph(inner, change) == inner.replace("see", "sieh")


def test_a_figure_keeps_its_raised_digits():
    figure = f"10{span('Up', '3')}"
    assert paragraph(f"about {figure} cars") == f"cars {figure} about"


def test_code_is_kept():
    code = span("Source_20_Text", "make all")
    assert paragraph(f"run {code} now", upper) == f"RUN {code} NOW"


def test_a_link_is_whole_and_keeps_its_nesting():
    assert (
        paragraph(f"see {link('the fi')}{link('ne page')} now")
        == f"now {link('page fine the')} see"
    )
    on_a_slide = span("B", link("here"))
    assert paragraph(f"go {on_a_slide} right now") == f"now right {on_a_slide} go"


def test_a_note_follows_its_word_and_is_translated():
    assert paragraph(f"one{NOTE.format('a note')} two three.") == (
        f"three two one{NOTE.format('note a')}."
    )


def test_a_comment_stays_on_its_words():
    comment = (
        '<office:annotation office:name="c"><dc:creator>Ann Lee</dc:creator>{}</office:annotation>'
    )
    end = '<office:annotation-end office:name="c"/>'
    assert paragraph(f"one {comment.format(p('is it'))}two three{end} four five") == (
        f"five four {comment.format(p('it is'))}three two{end} one"
    )


def test_ranges_that_cross_still_start_before_they_end():
    marks = [bookmark(end, name) for end in ("start", "end") for name in "ab"]
    written = paragraph("one {}two {}three{} four{} five".format(*marks))
    assert re.search(f"{marks[0]}(<[^>]*>)?three two{marks[2]}", written)
    assert written.index(marks[1]) < written.index(marks[3])


def test_a_field_moves_as_a_word():
    field = "<text:page-number>1</text:page-number>"
    assert paragraph(f"this is page {field} here") == f"here {field} page is this"


def test_white_space_is_read_and_written_by_the_rules():
    assert shown(p(f"\n  one\n  {span('B', ' two')}<text:s/>three")) == ["one two three"]
    inner = '<text:s text:c="2"/>one <text:s text:c="3"/>two\xa0three. <text:s/>Four'
    assert paragraph(inner, upper) == re.sub("one|two|three|Four", lambda x: x[0].upper(), inner)


def test_a_tab_parts_columns_and_a_line_break_parts_no_sentence():
    assert shown(p("name<text:tab/>value")) == ["name", "value"]
    inner = "one two<text:line-break/>three <text:soft-page-break/>four"
    assert shown(p(inner)) == ["one two three four"]
    assert paragraph(inner, upper) == "ONE TWO<text:line-break/>THREE <text:soft-page-break/>FOUR"


def test_text_stays_text():
    assert paragraph("a &lt;0/&gt; &amp;amp; b", swapping({"a": "x"})) == "x &lt;0/&gt; &amp;amp; b"


@pytest.mark.parametrize(
    "body",
    [
        "<text:h>{}</text:h>",
        "<text:list><text:list-item><text:p>{}</text:p></text:list-item></text:list>",
        '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>',
        p("<draw:frame><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame>{}"),
        p("<draw:frame><svg:title>{}</svg:title><svg:desc>{}</svg:desc></draw:frame>"),
        "<text:index-title-template>{}</text:index-title-template>",
        p('{}<text:alphabetical-index-mark text:string-value="{}"/>'),
        p('<text:bookmark-ref text:reference-format="text">{}</text:bookmark-ref>'),
        p('<text:a office:title="{}">{}</text:a>'),
    ],
)
def test_what_a_reader_sees_is_translated(body):
    assert body_of(body.replace("{}", "some words")) == body.replace("{}", "SOME WORDS")


@pytest.mark.parametrize(
    "kept",
    [
        '<table:table-cell office:value-type="date"><text:p>3 May</text:p></table:table-cell>',
        "<text:tracked-changes><text:deletion><text:p>gone</text:p></text:deletion>"
        "</text:tracked-changes>",
    ],
)
def test_values_and_deletions_are_kept(kept):
    assert body_of(kept + p("one")) == kept + p("ONE")


def test_the_other_parts_and_the_language():
    default = (
        '<style:default-style style:family="paragraph"><style:paragraph-properties/>'
        '<style:text-properties fo:language="en" fo:country="US"/></style:default-style>'
    )
    styles = (
        f"<office:styles>{default}</office:styles><office:master-styles><style:master-page>"
        f"<style:footer>{p('the footer')}</style:footer></style:master-page></office:master-styles>"
    )
    meta = "<dc:title>a title</dc:title><dc:creator>Ann</dc:creator><dc:language>en</dc:language>"
    cells = "<draw:g><svg:desc>Table1.a1</svg:desc></draw:g>"
    others = {
        "styles.xml": part(styles, "document-styles"),
        "meta.xml": part(f"<office:meta>{meta}</office:meta>", "document-meta"),
        "Object 1/content.xml": content(p("sales") + cells, "chart"),
        "settings.xml": part(p("no text")),
        **manifest(
            f'<manifest:file-entry manifest:full-path="Object 1/" '
            f'manifest:media-type="{TYPE}.chart"/>'
        ),
    }
    file = document(p("one"), others=others)
    parts = translated(file, target="pt-BR")
    assert "THE FOOTER" in parts["styles.xml"]
    assert 'fo:language="pt" fo:country="BR"/>' in parts["styles.xml"]
    assert re.findall('fo:language="(.*?)"', parts["content.xml"]) == ["pt", "zxx"]
    assert meta.replace("a title", "A TITLE").replace(">en<", ">pt-BR<") in parts["meta.xml"]
    assert p("SALES") + cells in parts["Object 1/content.xml"]
    assert parts["settings.xml"] == others["settings.xml"]
    arabic = translated(file, target="ar")["styles.xml"]
    assert 'style:language-complex="ar"' in arabic
    assert 'style:writing-mode="rl-tb" fo:text-align="right"' in arabic
    back = translated(document(p("one"), others={"styles.xml": arabic}))["styles.xml"]
    assert 'style:writing-mode="lr-tb" fo:text-align="left"' in back


def test_an_embedded_text_s_old_picture_is_warned_of():
    entry = f'<manifest:file-entry manifest:full-path="A/" manifest:media-type="{TYPE}.text"/>'
    file = document("", others={"A/content.xml": content(p("one")), **manifest(entry)})
    done = WordByWord().file(file, "a.odt")
    assert b"ONE" in unzipped(done.content)["A/content.xml"]
    assert [each.message.partition(":")[0] for each in done.warnings] == ["embedded text 'A'"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("#the end|outline", "#THE END|outline"),
        ("#2.1.the%20end%7Coutline", "#2.1.THE END|outline"),
        ("other.odt#the end|outline", "other.odt#the end|outline"),
    ],
)
def test_a_link_to_a_heading_still_arrives(old, new):
    written = body_of(p(link("see", old)) + f"<text:h>the {span('B', 'end')}</text:h>")
    assert link("SEE", new) in written


def test_warnings_name_the_paragraph_or_the_slide():
    field = p("<text:user-field-get>Paris</text:user-field-get>")
    [warning] = WordByWord().file(document(p("one") + p(NOTE.format(field))), "a.odt").warnings
    assert (warning.code, warning.message.partition(":")[0]) == (
        "untranslated",
        "paragraph 2, note",
    )
    slides = (
        f"<draw:page><draw:frame>{p('one')}</draw:frame></draw:page><draw:page>"
        f"<presentation:notes><draw:frame>{field}{p('say it')}</draw:frame></presentation:notes>"
        "</draw:page>"
    )
    done = WordByWord().file(document(slides, "presentation"), "a.odp")
    assert [each.message.partition(":")[0] for each in done.warnings] == ["slide 2, notes"]
    assert b"SAY IT" in unzipped(done.content)["content.xml"]


def test_prefixes_are_the_file_s_own():
    xml = content(p("One. <text:s/>Two")).replace("xmlns:text=", "xmlns:t=")
    parts = translated(zipped({"content.xml": re.sub(r"(?<=[</ ])text:", "t:", xml)}))
    assert "<t:p>ONE. <t:s/>TWO</t:p>" in parts["content.xml"]


def test_progress_only_grows():
    shares = []
    body = p(f"One{NOTE.format('A note.')} two. Three.") + p("Four.")
    WordByWord().file(document(body), "a.odt", on_progress=shares.append)
    assert len(shares) > 3
    assert shares == sorted(shares)


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (zipped({"encrypted-package": b"\xff"}), "is encrypted"),
        (
            zipped(
                {"content.xml": b"\xff"}
                | manifest("<manifest:file-entry><manifest:encryption-data/></manifest:file-entry>")
            ),
            "is encrypted",
        ),
        (document("", "spreadsheet"), "is an OpenDocument spreadsheet"),
        (zipped({"word/document.xml": "<a/>"}), "not an OpenDocument file"),
        (document("<text:p>"), "content.xml.*malformed XML"),
    ],
    ids=["wholly encrypted", "encrypted", "spreadsheet", "another format", "malformed"],
)
def test_a_faulty_file_is_refused_with_the_cause(file, cause):
    with pytest.raises(UnreadableFileError, match=f"a.odt.*{cause}"):
        translated(file)


def test_a_format_is_refused():
    with pytest.raises(InvalidRequestError, match="does not apply"):
        translated(document(p("one")), format="html")


def random_inner(chance, names, depth=0, in_link=False):
    parts = []
    for _ in range(chance.randint(1, 6)):
        roll = chance.random() if depth < 3 else 1
        if roll < 0.2:
            style = chance.choice(["B", "B2", "U", "Font", "Rsid", "Up"])
            parts.append(span(style, random_inner(chance, names, depth + 1, in_link)))
        elif roll < 0.26 and not in_link:
            address = f"#{chance.random()}"
            parts.append(link(random_inner(chance, names, depth + 1, True), address))
        elif roll < 0.3:
            parts.append(NOTE.format(random_inner(chance, [], depth + 1)))
        elif roll < 0.38:
            names.append(str(chance.random()))
            parts.append(bookmark("start", names[-1]))
        elif roll < 0.5 and names:
            parts.append(bookmark("end", names.pop(chance.randrange(len(names)))))
        elif roll < 0.6:
            empty = ["<text:s/>", "<text:tab/>", "<text:line-break/>", "<text:page-count/>"]
            parts.append(chance.choice([*empty, '<draw:frame text:anchor-type="as-char"/>']))
        else:
            words = ["red ", " car", "stop. ", " It ", "é", " &amp; ", "  ", "\xa0", " go, ", "7"]
            parts += chance.choices(words, k=chance.randint(1, 3))
    return "".join(parts)


def structure(body):
    root = ElementTree.fromstring(part(body))
    elements = Counter(
        (each.tag, *each.attrib.values())
        for each in root.iter()
        if not each.tag.endswith(("}span", "}s"))
    )
    return elements, Counter(re.sub(r"\s", "", "".join(root.itertext())).lower())


@pytest.mark.parametrize("change", [upper, mirrored])
@pytest.mark.parametrize("seed", range(3))
def test_any_document_keeps_its_elements_and_its_letters(seed, change):
    chance, names = random.Random(seed), []
    body = "".join(p(random_inner(chance, names)) for _ in range(60))
    written = body_of(body, change)
    assert written != body
    assert structure(written) == structure(body)
    for name in re.findall('bookmark-end text:name="(.*?)"', written):
        assert written.index(bookmark("start", name)) < written.index(bookmark("end", name))


def test_an_object_is_reported_as_left_only_if_the_rest_is_translated():
    text = "Wir haben heute den ganzen Tag im Garten gearbeitet, und morgen wird es regnen."
    file = document(f"<text:p>{text}<draw:frame><draw:object-ole/></draw:frame></text:p>")
    translated, unchanged = (WordByWord().file(file, "a.odt", source=x) for x in ("en", "auto"))
    assert "untranslated" in [each.code for each in translated.warnings]
    assert [each.code for each in unchanged.warnings] == ["wrong_language"]


def test_words_in_a_picture_and_in_a_number_format_are_warned_of():
    texts = "".join(f"<n:text>{each}</n:text>" for each in (" days", " kWh"))
    styles = f'<n:number-style xmlns:n="{OASIS}:datastyle:1.0">{texts}</n:number-style>'
    others = {
        "styles.xml": part(f"<office:styles>{styles}</office:styles>", "document-styles"),
        "Pictures/a.svg": "<svg><text>Sales</text></svg>",
    }
    done = WordByWord().file(document("<text:p>go</text:p>", others=others), "a.odt")
    assert [each.message for each in done.warnings] == [
        "styles: 'days' in a number format is left as it is",
        "picture 'Pictures/a.svg': the text in an SVG picture is left as it is",
    ]
