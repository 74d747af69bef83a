"""More formats for `formatted_paragraphs`: those that hold HTML's tags, and Excel's rich text.

Each is read back by a parser that is not ours.
"""

import csv
import html
import io
import json
import plistlib
import re
from xml.etree import ElementTree

import polib
import yaml
from fluent.syntax import FluentParser, ast

from tests.service.formats.documents import test_epub as epub
from tests.service.formats.documents import test_workbook as workbook
from tests.service.formats.documents.office_builder import local, parts_of
from tests.service.formats.documents.test_archive import unzipped, zipped
from tests.service.formats.formatted_paragraphs import (
    Html,
    HtmlReader,
    address,
    html_element,
    nested,
    read_elements,
    runs,
)


class Tagged:
    """`write` makes a file of one string with tags in it, and `read` finds its translation."""

    def __init__(self, name, write, read, **fields):
        self.name, self._write, self._read, self.fields = name, write, read, fields

    def write(self, paragraphs):
        [nodes] = paragraphs
        return self._write(nested(nodes, "<br>", html_element))

    def read(self, content):
        return HtmlReader(f"<p>{self._read(content.decode())}</p>").paragraphs


class Spelt(Tagged):
    """Plain text whose pairs are spelt in another syntax. `spelling` has each pair's two codes."""

    def __init__(self, name, write, read, spelling):
        super().__init__(name, write, read)
        self._spelling = spelling

    def write(self, paragraphs):
        def wrap(name, inner):
            return inner.join(self._spelling[name])

        return self._write(html.unescape(nested(paragraphs[0], "\n", wrap)))

    def read(self, content):
        tags = {
            code: tag
            for name, codes in self._spelling.items()
            for code, tag in zip(codes, html_element(name, "\0").split("\0"), strict=True)
        }
        parts = re.split(f"({'|'.join(map(re.escape, tags))})", self._read(content.decode()))
        page = "".join(tags.get(each) or html.escape(each) for each in parts)
        return HtmlReader(f"<p>{page}</p>").paragraphs


class Epub(Html):
    name = "a.epub"

    def write(self, paragraphs):
        parts = epub.parts_of(super().write(paragraphs))
        items = re.compile(r'<item id="[ndix]".*|<itemref idref="d"/>|<guide>.*</guide>')
        package = items.sub("", parts["OPS/book.opf"]).replace("<spine", "</manifest><spine")
        kept = {name: parts[name] for name in ("mimetype", "META-INF/container.xml", epub.CHAPTER)}
        return zipped(kept | {"OPS/book.opf": package})

    def read(self, content):
        return super().read(re.search(b"<p>.*</p>", unzipped(content)[epub.CHAPTER], re.S)[0])


class Excel:
    """A cell has no links within it, so a colour stands for each."""

    name = "a.xlsx"

    def write(self, paragraphs):
        def run(text, formats):
            own = "<b/>" * ("bold" in formats) + "<i/>" * ("italic" in formats)
            own += f'<color rgb="{address(formats)}"/>' * bool(address(formats))
            return f'<r><rPr>{own}</rPr><t xml:space="preserve">{html.escape(text)}</t></r>'

        return workbook.workbook([["".join(run(*each) for each in runs(x))] for x in paragraphs])

    def read(self, content):
        def meaning(element, _):
            names = {"b": "bold", "i": "italic"}
            own = element.iterfind("{*}rPr/*")
            return {names.get(local(each.tag)) or each.get("rgb") for each in own}

        root = ElementTree.fromstring(parts_of(content)[workbook.STRINGS])
        return [read_elements(each, meaning) for each in root]


def inside(start, end):
    """A file's text around a string, as the pair of functions that write and find the string."""
    pattern = re.compile(f"{re.escape(start)}(.*){re.escape(end)}", re.S)
    return (lambda text: start + text + end), (lambda file: pattern.search(file)[1])


def quoted(text):
    return json.dumps(text, ensure_ascii=False)


def android_string(file):
    inner = re.search('<string name="a">(.*)</string>', file, re.S)[1]
    ElementTree.fromstring(file)
    return re.sub(r"\\(.)", r"\1", inner)


def in_android(text):
    escaped = re.sub(r"""(<[^>]*>)|['"]""", lambda match: match[1] or f"\\{match[0]}", text)
    return f'<resources><string name="a">{escaped}</string></resources>'


def po_string(file):
    """gettext shows the source of an entry that is left empty."""
    [entry] = polib.pofile(file)
    return entry.msgstr or entry.msgid


def in_table(text):
    csv.writer(rows := io.StringIO()).writerows([["id", "en"], ["a", text]])
    return rows.getvalue()


def in_xml(template, path):
    """A file with the string as an element's text, as the pair of functions that `inside` gives."""
    return (
        lambda text: template.format(html.escape(text, quote=False)),
        lambda file: ElementTree.fromstring(file).findtext(path),
    )


def in_stringsdict(text):
    plural = {"NSStringFormatSpecTypeKey": "NSStringPluralRuleType", "other": text}
    return plistlib.dumps({"a": {"NSStringLocalizedFormatKey": "%#@n@", "n": plural}})


def fluent_string(file):
    [message] = FluentParser().parse(file).body
    return "".join(
        each.value if isinstance(each, ast.TextElement) else each.expression.parse()["value"]
        for each in message.value.elements
    )


def xliff_2_target(file):
    def html_of(element):
        inner = html.escape(element.text or "") + "".join(map(html_of, element))
        own = html_element(element.get("id"), inner) if element.get("id") else inner
        return own + html.escape(element.tail or "")

    return html_of(ElementTree.fromstring(file).find(".//{*}target")).strip()


class Xliff2(Tagged):
    def write(self, paragraphs):
        return self._write(nested(paragraphs[0], "", '<pc id="{}">{}</pc>'.format))


NAMES = ("bold", "italic", "u1", "u2")
NUMBERED = {name: (f"<{at}>", f"</{at}>") for at, name in enumerate(NAMES)}
BBCODE = {name: (f"[{x}]", f"[/{x}]") for name, x in zip(NAMES, "bius", strict=True)}
SUBRIP = {name: (f"<{x}>", f"</{x}>") for name, x in zip(NAMES, "bius", strict=True)}
WEBVTT = SUBRIP | {"u2": ("<c.red>", "</c>")}
OVERRIDES = {name: (f"{{\\{x}1}}", f"{{\\{x}0}}") for name, x in zip(NAMES, "bius", strict=True)}
JSON = (lambda text: f'{{"a": {quoted(text)}}}'), (lambda file: json.loads(file)["a"])
TIMES = "00:00:01,000 --> 00:01:00,000\n"
XLIFF_2 = (
    '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"><file id="f">'
    '<unit id="a"><segment><source>{}</source></segment></unit></file></xliff>'
)
RESX = '<root><data name="a" xml:space="preserve"><value>{}</value></data></root>'
QT = "<TS><context><name>A</name><message><source>{}</source></message></context></TS>"
EVENT = (
    "[Script Info]\n[Events]\nFormat: Layer, Start, End, Style, Text\n"
    "Dialogue: 0,0:00:01.00,0:01:00.00,Default,"
)
MORE_FORMATS = [
    Epub(),
    Excel(),
    Xliff2("2.xlf", XLIFF_2.format, xliff_2_target),
    Tagged("a.xml", *inside("<doc><p>", "</p></doc>")),
    Tagged("a.json", *JSON),
    Tagged("a.yaml", lambda text: f"a: {quoted(text)}\n", lambda file: yaml.safe_load(file)["a"]),
    Tagged("android.xml", in_android, android_string),
    Tagged("a.strings", lambda x: f'"a" = {quoted(x)};', lambda file: json.loads(file[6:-1])),
    Tagged("a.properties", *inside("a=", "\n")),
    Tagged("a.resx", *in_xml(RESX, "data/value")),
    Tagged("a.ts", *in_xml(QT, ".//translation")),
    Tagged(
        "a.stringsdict", in_stringsdict, lambda x: plistlib.loads(x.encode())["a"]["n"]["other"]
    ),
    Tagged("a.ftl", "a = {}\n".format, fluent_string),
    Tagged("a.po", lambda text: f'msgid {quoted(text)}\nmsgstr ""\n', po_string),
    Tagged("a.csv", in_table, lambda x: [*csv.reader(io.StringIO(x))][1][-1], columns=["en"]),
    Spelt("a.txt", *inside("", "\n"), BBCODE),
    Spelt("numbered.json", *JSON, NUMBERED),
    Spelt("a.srt", *inside(f"1\n{TIMES}", "\n"), SUBRIP),
    Spelt("a.vtt", *inside(f"WEBVTT\n\n{TIMES.replace(',', '.')}", "\n"), WEBVTT),
    Spelt("a.ass", *inside(EVENT, "\n"), OVERRIDES),
]
