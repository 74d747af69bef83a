import random
import re
from collections import Counter
from xml.etree import ElementTree

import pytest

from crossgaze_base.textfile import UnreadableFileError
from tests.service.formats.documents.test_archive import unzipped, zipped
from tests.support.word_by_word import WordByWord, mirrored, same, upper

CONTAINER = (
    '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles><rootfile '
    'full-path="OPS/book.opf" media-type="application/oebps-package+xml"/></rootfiles></container>'
)
PACKAGE = """<?xml version="1.0"?>
<package xmlns="http://www.idpf.org/2007/opf" version="3.0" xml:lang="en">
<metadata xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:identifier>some name</dc:identifier><dc:creator>Ann Lee</dc:creator>
<dc:title>war &amp; peace</dc:title><dc:subject>history</dc:subject><dc:language>en</dc:language>
<dc:description>&lt;p&gt;a &lt;b&gt;long&lt;/b&gt; book&lt;/p&gt;</dc:description></metadata>
<manifest><item id="c" href="../Text/one%20caf%C3%A9.xhtml" media-type="application/xhtml+xml"/>
<item id="n" href="toc.ncx" media-type="application/x-dtbncx+xml"/>
<item id="d" href="page.svg" media-type="image/svg+xml"/>
<item id="i" href="picture.svg" media-type="image/svg+xml"/>
<item id="x" href="stale.xhtml" media-type="application/xhtml+xml"/></manifest>
<spine toc="n"><itemref idref="c"/><itemref idref="d"/></spine>
<guide><reference type="text" title="the start" href="page.svg"/></guide></package>"""
NCX = """<ncx xmlns="http://www.daisy.org/z3986/2005/ncx/" xml:lang="en">
<docTitle><text>war</text></docTitle><docAuthor><text>Ann Lee</text></docAuthor>
<navMap><navPoint><navLabel><text>first part</text></navLabel></navPoint></navMap>
<pageList><pageTarget><navLabel><text>iv</text></navLabel></pageTarget></pageList></ncx>"""
DRAWING = """<!DOCTYPE svg [<!ENTITY style "fill: red">]>
<svg xmlns="http://www.w3.org/2000/svg"><style>text {}</style><text>a label</text>
<text><tspan y="1">one two</tspan>
<tspan y="2">six ten</tspan></text></svg>"""
CHAPTER = "Text/one café.xhtml"


def chapter(body):
    return (
        '<?xml version="1.0"?>\n<!DOCTYPE html>\n<html xmlns="http://www.w3.org/1999/xhtml" '
        'xmlns:epub="http://www.idpf.org/2007/ops" xml:lang="en">\n'
        f'<head><title/><script src="a.js"/></head><body>{body}</body></html>'
    )


def parts_of(body="<p>one</p>"):
    return {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": CONTAINER,
        "OPS/book.opf": PACKAGE,
        "OPS/toc.ncx": NCX,
        "OPS/page.svg": DRAWING,
        "OPS/picture.svg": DRAWING,
        "OPS/a.css": "p::before { content: 'some words' }",
        CHAPTER: chapter(body),
    }


def translated(parts, change=upper, **fields):
    done = WordByWord(change).file(zipped(parts), "a.epub", **fields)
    return {name: each.decode() for name, each in unzipped(done.content).items()}


def body_of(body, change=mirrored):
    written = translated(parts_of(body), change)[CHAPTER]
    return re.search("<body>(.*)</body>", written, re.DOTALL)[1]


def encryption(algorithm):
    method = f'<EncryptedData><EncryptionMethod Algorithm="{algorithm}"/></EncryptedData>'
    return {"META-INF/encryption.xml": f"<encryption>{method}</encryption>"}


def capitals(text, *phrases):
    return re.sub("|".join(phrases), lambda match: match[0].upper(), text)


def test_wording_and_language_change_and_nothing_else():
    parts = parts_of()
    package = capitals(PACKAGE, "war", "peace", "history", "the start", "long", "(?<=;)a ", " book")
    assert translated(parts) == parts | {
        CHAPTER: chapter("<p>ONE</p>").replace('"en"', '"de"'),
        "OPS/book.opf": package.replace('"en"', '"de"').replace(">en<", ">de<"),
        "OPS/toc.ncx": capitals(NCX, "war", "first part").replace('"en"', '"de"'),
        "OPS/page.svg": capitals(DRAWING, "a label", "one two", "six ten"),
    }


def test_a_drawing_s_sentence_runs_over_its_lines():
    written = translated(parts_of(), mirrored)["OPS/page.svg"]
    assert '<tspan y="1">ten six</tspan>\n<tspan y="2">two one</tspan>' in written


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("the <em>red</em> car stops.", "stops car <em>red</em> the."),
        ("one <![CDATA[two & three]]> four", "four three &amp; two one"),
        ("one caf&eacute; two", "two caf&eacute; one"),
        ("one two<br></br>six ten", "ten six<br/>two one"),
        (
            "add <m:math><m:mi>sin</m:mi></m:math> to it",
            "it to <m:math><m:mi>sin</m:mi></m:math> add",
        ),
        ('<span class="dropcap">O</span>ne two', '<span class="dropcap">t</span>wo One'),
    ],
)
def test_inline_markup_lands_on_its_words(source, expected):
    assert body_of(f"<p>{source}</p>") == f"<p>{expected}</p>"


@pytest.mark.parametrize(
    "mark",
    [
        '<a epub:type="noteref" href="#n">a</a>',
        '<a href="#n">[12]</a>',
        '<a href="#n"><sup>1</sup></a>',
        '<span epub:type="pagebreak" title="iv"/>',
        '<span role="doc-pagebreak">page iv</span>',
    ],
)
def test_a_mark_follows_its_word_and_is_no_part_of_the_sentence(mark):
    model = WordByWord(mirrored)
    done = model.file(zipped(parts_of(f"<p>one{mark} two three.</p>")), "a.epub")
    assert model.shown[0] == "one two three."
    assert f"<p>three two one{mark}.</p>" in unzipped(done.content)[CHAPTER].decode()


def test_navigation_is_translated_but_for_page_numbers():
    body = (
        '<nav epub:type="toc"><ol><li><a href="a">first part</a></li></ol></nav>'
        '<nav epub:type="page-list"><h2>pages</h2><ol><li><a href="a">iv</a></li></ol></nav>'
    )
    assert body_of(body, upper) == capitals(body, "first part", "pages")


def test_a_drawing_in_a_chapter_and_alt_text_are_translated():
    body = '<svg><desc>a map</desc><text>north</text></svg><p><img alt="a cat" src="cat"/></p>'
    assert body_of(body, upper) == capitals(body, "a map", "north", "a cat")


def test_a_chapter_that_is_not_well_formed_is_read_as_html():
    assert body_of("<p>one<br>two & six<p>ten", upper) == "<p>ONE<br>TWO &amp; SIX<p>TEN"


def test_pages_turn_the_way_of_the_target():
    arabic = translated(parts_of(), target="ar")
    assert '<html dir="rtl"' in arabic[CHAPTER]
    assert 'page-progression-direction="rtl"' in arabic["OPS/book.opf"]
    back = translated(arabic)
    assert "rtl" not in back[CHAPTER] + back["OPS/book.opf"]
    old = parts_of() | {"OPS/book.opf": PACKAGE.replace('"3.0"', '"2.0"')}
    assert "page-progression" not in translated(old, target="ar")["OPS/book.opf"]


def test_a_warning_names_the_chapter_and_the_line():
    file = zipped(parts_of("<p>one</p>\n<pre>a tale of a tail</pre>"))
    [warning] = WordByWord().file(file, "a.epub").warnings
    assert warning.code == "untranslated"
    assert warning.message.startswith(f"chapter {CHAPTER}, line 5: ")


def test_obfuscated_fonts_are_no_obstacle():
    parts = parts_of() | encryption("http://www.idpf.org/2008/embedding")
    assert "ONE" in translated(parts)[CHAPTER]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (encryption("http://www.w3.org/2001/04/xmlenc#aes128-cbc") | {CHAPTER: b"\xff"}, "DRM"),
        ({"rights.xml": "<kdrm/>", CHAPTER: b"\xff"}, "DRM"),
        ({"META-INF/container.xml": None}, "not an EPUB"),
        ({CHAPTER: None}, "lacks the part 'Text/one café.xhtml'"),
        ({"OPS/book.opf": PACKAGE[:-3]}, "book.opf.*malformed XML"),
        ({CHAPTER: chapter("<div>" * 300)}, "café.xhtml.*nested"),
    ],
)
def test_a_faulty_book_is_refused_with_the_cause(changes, cause):
    parts = {name: each for name, each in (parts_of() | changes).items() if each is not None}
    with pytest.raises(UnreadableFileError, match=f"a.epub.*{cause}"):
        translated(parts)


def random_markup(chance, depth=0):
    parts = []
    for _ in range(chance.randint(1, 6)):
        roll = chance.random() if depth < 3 else 1
        if roll < 0.3:
            name = chance.choice(["em", "a", "span", "b", "sup", "p", "div", "li", "code", "rt"])
            parts.append(f"<{name}>{random_markup(chance, depth + 1)}</{name}>")
        elif roll < 0.45:
            marks = ['<a epub:type="noteref">1</a>', '<span epub:type="pagebreak"/>', "<!-- a -->"]
            empty = ["<br/>", "<br></br>", '<img alt="a cat"></img>', "<p/>", "<hr></hr>", "<a/>"]
            parts.append(chance.choice([*marks, *empty]))
        else:
            words = [
                "red ",
                " car",
                "stop. ",
                " It ",
                "T",
                " &amp; ",
                "&#160;",
                "<![CDATA[ a<b ]]>",
            ]
            parts += chance.choices(words, k=chance.randint(1, 3))
    return "".join(parts)


def structure(body):
    root = ElementTree.fromstring(chapter(body))
    moving = ("}code", "}br", "}a", "}img", "}span", "}rt")
    # Code, line breaks and marks go with their words, into and out of inline elements.
    nesting = Counter(
        (child.tag, None if child.tag.endswith(moving) else parent.tag)
        for parent in root.iter()
        for child in parent
    )
    return nesting, Counter(re.sub(r"\s", "", "".join(root.itertext())).lower())


@pytest.mark.parametrize("change", [same, upper, mirrored])
@pytest.mark.parametrize("seed", range(3))
def test_any_chapter_stays_well_formed_with_its_elements_and_its_letters(seed, change):
    chance = random.Random(seed)
    body = "".join(f"<p>{random_markup(chance)}</p>" for _ in range(50))
    assert structure(body_of(body, change)) == structure(body)


@pytest.mark.parametrize(
    "tag", ['<img src="{}"/>', "<object data='{}'></object>", '<iframe src="{}#top"></iframe>']
)
def test_a_picture_that_a_chapter_shows_is_translated(tag):
    done = WordByWord().file(zipped(parts_of(tag.format("../OPS/picture.svg"))), "a.epub")
    written = unzipped(done.content)["OPS/picture.svg"].decode()
    assert (written, done.warnings) == (capitals(DRAWING, "a label", "one two", "six ten"), [])


def test_a_typeset_picture_and_a_style_sheet_s_words_are_warned_of():
    parts = parts_of('<p>one</p><img src="../OPS/picture.svg"/>')
    parts["OPS/picture.svg"] = DRAWING.replace("<text>a", '<text x="1 5 9">a')
    sheet = '<item id="s" href="a.css" media-type="text/css"/></manifest>'
    parts["OPS/book.opf"] = PACKAGE.replace("</manifest>", sheet)
    done = WordByWord().file(zipped(parts), "a.epub")
    assert unzipped(done.content)["OPS/picture.svg"].decode() == parts["OPS/picture.svg"]
    assert [each.message.split(":")[0] for each in done.warnings] == [
        "OPS/a.css",
        "OPS/picture.svg",
    ]


def test_a_page_within_an_iframe_s_attribute_is_warned_of():
    book = zipped(parts_of('<p>one</p><iframe srcdoc="&lt;p>some words&lt;/p>"></iframe>'))
    warnings = WordByWord().file(book, "a.epub").warnings
    assert [each.code for each in warnings if "srcdoc" in each.message] == ["untranslated"]
