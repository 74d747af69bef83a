"""Write a formatted paragraph in each of six formats, and read it back.

A paragraph here is a list of nodes: a string, or a pair of a format and more nodes. What comes
back is read by parsers that are not ours, as a list of characters, each with its formats.
"""

import html
import re
from html.parser import HTMLParser
from itertools import groupby
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.service.formats.documents import test_open_document as odf
from tests.service.formats.documents import test_slides as slides
from tests.service.formats.documents import test_word as word
from tests.service.formats.documents.office_builder import local, parts_of
from tests.support.word_by_word import WordByWord

# A link's format is its address, such as "u7".
TAGS = {"bold": "b", "italic": "i", "raised": "sup"}


def characters(nodes, formats=frozenset()):
    found = []
    for node in nodes:
        if isinstance(node, str):
            found += [(each, formats) for each in node]
        else:
            found += characters(node[1], formats | {node[0]})
    return found


def runs(nodes):
    for formats, own in groupby(characters(nodes), lambda each: each[1]):
        for text in filter(None, re.split("(\n)", "".join(each for each, _ in own))):
            yield text, formats


def address(formats):
    return min(formats - TAGS.keys(), default="")


def with_links(nodes, write_run, write_link):
    groups = groupby(runs(nodes), lambda each: address(each[1]))
    inners = ((link, "".join(write_run(*each) for each in own)) for link, own in groups)
    return "".join(write_link(link, inner) if link else inner for link, inner in inners)


def nested(nodes, line_break, wrap):
    return "".join(
        html.escape(node, quote=False).replace("\n", line_break)
        if isinstance(node, str)
        else wrap(node[0], nested(node[1], line_break, wrap))
        for node in nodes
    )


def read_elements(paragraph, meaning, formats=frozenset()):
    """`meaning` gives an element's formats, or the text that it stands for."""
    found = [(each, formats) for each in paragraph.text or ""]
    for child in paragraph:
        own = meaning(child, {local(name): value for name, value in child.attrib.items()})
        if isinstance(own, str):
            found += [(each, formats) for each in own]
        else:
            found += read_elements(child, meaning, formats | own)
        found += [(each, formats) for each in child.tail or ""]
    return found


class Word:
    name = "a.docx"
    properties = {"bold": word.BOLD, "italic": word.ITALIC, "raised": word.RAISED}  # noqa: RUF012

    def write(self, paragraphs):
        def run(text, formats):
            own = "".join(xml for name, xml in self.properties.items() if name in formats)
            return word.BREAK if text == "\n" else word.run(html.escape(text), own)

        link = '<w:hyperlink w:anchor="{}">{}</w:hyperlink>'.format
        return word.document("".join(f"<w:p>{with_links(x, run, link)}</w:p>" for x in paragraphs))

    def read(self, content):
        def meaning(element, attributes):
            names = {"b": "bold", "i": "italic", "vertAlign": "raised"}
            own = {names.get(local(each.tag)) for each in element.iterfind("{*}rPr/*")}
            return "\n" if local(element.tag) == "br" else {*own, attributes.get("anchor")} - {None}

        root = ElementTree.fromstring(parts_of(content)[word.MAIN])
        return [read_elements(each, meaning) for each in root.iterfind(".//{*}p")]


class PowerPoint:
    name = "a.pptx"

    def write(self, paragraphs):
        def run(text, formats):
            names = {"bold": 'b="1"', "italic": 'i="1"', "raised": 'baseline="30000"'}
            own = " ".join(xml for name, xml in names.items() if name in formats)
            link = f'<a:hlinkClick r:id="{address(formats)}"/>' * bool(address(formats))
            line_break = f"<a:br><a:rPr>{link}</a:rPr></a:br>"
            return line_break if text == "\n" else slides.run(html.escape(text), own, link)

        shapes = (slides.shape(*(run(*each) for each in runs(x))) for x in paragraphs)
        return slides.deck("".join(shapes))

    def read(self, content):
        def meaning(element, _):
            names = {"b": "bold", "i": "italic", "baseline": "raised"}
            own = {names.get(name) for each in element.iterfind("{*}rPr") for name in each.attrib}
            links = element.iterfind("{*}rPr/{*}hlinkClick")
            own |= {value for each in links for value in each.attrib.values()}
            return "\n" if local(element.tag) == "br" else own - {None}

        root = ElementTree.fromstring(parts_of(content)[slides.SLIDE])
        return [read_elements(each, meaning) for each in root.iterfind(".//{*}p")]


class OpenDocument:
    name = "a.odt"
    styles = {"bold": "B", "italic": "I", "raised": "Up"}  # noqa: RUF012

    def write(self, paragraphs):
        def run(text, formats):
            xml = "<text:line-break/>" if text == "\n" else html.escape(text)
            for name in sorted(formats & TAGS.keys()):
                xml = odf.span(self.styles[name], xml)
            return xml

        inners = (with_links(x, run, lambda to, inner: odf.link(inner, to)) for x in paragraphs)
        return odf.document("".join(map(odf.p, inners)))

    def read(self, content):
        def meaning(element, attributes):
            own = {name for name, it in self.styles.items() if it == attributes.get("style-name")}
            spaces = {"line-break": "\n", "s": " " * int(attributes.get("c", 1))}
            return spaces.get(local(element.tag), {*own, attributes.get("href")} - {None})

        root = ElementTree.fromstring(parts_of(content)["content.xml"])
        return [read_elements(each, meaning) for each in root.iterfind(".//{*}p")]


class HtmlReader(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.paragraphs, self._open = [], []
        self.feed(page)
        assert not self._open

    def handle_starttag(self, tag, attributes):
        names = {"strong": "bold", "em": "italic"} | {it: name for name, it in TAGS.items()}
        if tag == "br":
            self.paragraphs[-1].append(("\n", frozenset()))
            return
        self.paragraphs += [[]] * (tag == "p")
        self._open.append((tag, names.get(tag) or dict(attributes).get("href")))

    def handle_endtag(self, tag):
        assert tag == "br" or self._open.pop()[0] == tag

    def handle_data(self, data):
        formats = frozenset(name for _, name in self._open if name)
        for each in data.replace("\n", ""):
            self.paragraphs[-1].append((each, formats))


def html_element(name, inner):
    tag = TAGS.get(name)
    return f"<{tag}>{inner}</{tag}>" if tag else f'<a href="{name}">{inner}</a>'


class Html:
    name = "a.html"

    def write(self, paragraphs):
        return "\n".join(f"<p>{nested(each, '<br>', html_element)}</p>" for each in paragraphs)

    def read(self, content):
        return HtmlReader(content.decode()).paragraphs


class Markdown:
    name = "a.md"

    def write(self, paragraphs):
        return "\n\n".join(map(self._paragraph, paragraphs))

    def _paragraph(self, nodes):
        """With HTML for emphasis only if Markdown's own would not be read where it stands."""
        for forms in ({"bold": "**{}**", "italic": "*{}*"}, {}):

            def wrap(name, inner, forms=forms):
                if name not in TAGS:
                    return f"[{inner}]({name})"
                return forms[name].format(inner) if name in forms else html_element(name, inner)

            text = nested(nodes, "\\\n", wrap)
            if list(map(seen, self.read(text.encode()))) == [seen(characters(nodes))]:
                return text
        raise AssertionError(nodes)

    def read(self, content):
        return HtmlReader(MarkdownIt().render(content.decode())).paragraphs


class Xliff:
    name = "a.xlf"
    types = {"bold": "bold", "italic": "italic", "raised": "x-html-sup"}  # noqa: RUF012

    def write(self, paragraphs):
        def wrap(name, inner):
            return f'<g id="{name}" ctype="{self.types.get(name, "link")}">{inner}</g>'

        sources = (nested(each, '<x id="0" ctype="lb"/>', wrap) for each in paragraphs)
        unit = '<trans-unit id="{}"><source>{}</source></trans-unit>\n'
        units = "".join(unit.format(*each) for each in enumerate(sources))
        return (
            f'<xliff version="1.2"><file source-language="en"><body>{units}</body></file></xliff>'
        )

    def read(self, content):
        def meaning(element, attributes):
            return "\n" if element.tag == "x" else {attributes["id"]}

        targets = ElementTree.fromstring(content).iter("target")
        return [read_elements(each, meaning) for each in targets]


FORMATS = [Word(), PowerPoint(), OpenDocument(), Html(), Markdown(), Xliff()]
every_format = pytest.mark.parametrize("format", FORMATS, ids=lambda each: each.name)


def seen(paragraph):
    """As runs of text. Bold or a link cannot be seen on a space."""
    plain = ((text, frozenset() if text.isspace() else own) for text, own in paragraph)
    return [
        ("".join(text for text, _ in run), *sorted(own))
        for own, run in groupby(plain, lambda each: each[1])
    ]


def translated(format, paragraphs, change):
    """What the model is shown, the paragraphs that come back, and the number of warnings."""
    model = WordByWord(change)
    done = model.file(format.write(paragraphs), format.name, target="ja")  # it writes 1,250.5 too
    return model.shown, format.read(done.content), len(done.warnings)


def one(format, nodes, change):
    shown, [paragraph], warnings = translated(format, [nodes], change)
    assert not warnings
    return shown, seen(paragraph)
