"""For each format, a writer that git can merge, and a reader that is not ours.

A file is a list of keys with their texts. A format that has no keys reads None for them.
"""

import csv
import io
import json
import re
import zipfile
from collections.abc import Callable
from typing import NamedTuple
from xml.etree import ElementTree

import polib
import yaml
from markdown_it import MarkdownIt

from tests.service.formats.resources.generated import FORMATS, RESX, STRINGSDICT


class Layout(NamedTuple):
    suffix: str
    write: Callable
    read: Callable
    flags: tuple = ()
    is_whole: bool = False  # only a real model's memory puts corrections back in place
    is_zipped: bool = False

    def rows(self, content):
        return [tuple(each) for each in self.read(content if self.is_zipped else content.decode())]


def _lines(line, before="", after="", between="\n\n\n"):
    def write(rows):
        lines = (line.format(key=key, text=text, at=at + 1) for at, (key, text) in enumerate(rows))
        return (before + between.join(lines) + after).encode()

    return write


def _keyed(suffix):
    return lambda content: FORMATS[suffix][1](content).items()


def _unkeyed(read):
    return lambda content: [(None, each) for each in read(content)]


def _markdown(content):
    return [each.content for each in MarkdownIt().parse(content) if each.type == "inline"]


def _elements(name):
    return lambda content: [each.text for each in ElementTree.fromstring(content).iter(name)]


def _xliff(content):
    units = ElementTree.fromstring(content).iter("trans-unit")
    return [(each.get("id"), each.findtext("target") or each.findtext("source")) for each in units]


def _catalog(content):
    for key, entry in json.loads(content)["strings"].items():
        own = entry["localizations"]
        yield key, own.get("de", own["en"])["stringUnit"]["value"]


_OFFICE = "http://schemas.openxmlformats.org"
_ODF = "urn:oasis:names:tc:opendocument:xmlns"


def _zipped(suffix, line, name, parts):
    """The paragraphs stand at the {} of the first part, in elements of this name."""
    main = next(iter(parts))

    def write(rows):
        body = "".join(line.format(text=text, at=at) for at, (_, text) in enumerate(rows, 1))
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            for own, text in reversed(parts.items()):
                archive.writestr(zipfile.ZipInfo(own), text.replace("{}", body))
        return file.getvalue()

    def read(content):
        root = ElementTree.fromstring(zipfile.ZipFile(io.BytesIO(content)).read(main))
        return ["".join(each.itertext()) for each in root.iterfind(f".//{{*}}{name}")]

    return Layout(suffix, write, _unkeyed(read), is_whole=True, is_zipped=True)


def _relation(kind, target):
    own = f'Id="a" Type="{_OFFICE}/officeDocument/2006/relationships/{kind}" Target="{target}"'
    namespace = f"{_OFFICE}/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}"><Relationship {own}/></Relationships>'


def _office(main):
    types = f'<Types xmlns="{_OFFICE}/package/2006/content-types"/>'
    return {"[Content_Types].xml": types, "_rels/.rels": _relation("officeDocument", main)}


def _open_document(kind, body):
    names = " ".join(f'xmlns:{each}="{_ODF}:{each}:1.0"' for each in ("office", "text"))
    content = (
        f'<office:document-content {names} xmlns:draw="{_ODF}:drawing:1.0"><office:body>'
        f"<office:{kind}>{body}</office:{kind}></office:body></office:document-content>"
    )
    return {"content.xml": content, "mimetype": f"application/vnd.oasis.opendocument.{kind}"}


_WORD = f'xmlns:w="{_OFFICE}/wordprocessingml/2006/main"'
_IDS = f'xmlns:r="{_OFFICE}/officeDocument/2006/relationships"'
_SLIDES = f'xmlns:p="{_OFFICE}/presentationml/2006/main" xmlns:a="{_OFFICE}/drawingml/2006/main"'
_SHEETS = f'xmlns="{_OFFICE}/spreadsheetml/2006/main"'
_DOCX = {"d.xml": f"<w:document {_WORD}><w:body>{{}}</w:body></w:document>"} | _office("d.xml")
_PPTX = {
    "s.xml": f"<p:sld {_SLIDES}><p:cSld><p:spTree><p:sp><p:txBody>{{}}"
    "</p:txBody></p:sp></p:spTree></p:cSld></p:sld>",
    "d.xml": f'<p:presentation {_SLIDES} {_IDS}><p:sldIdLst><p:sldId id="256" r:id="a"/>'
    "</p:sldIdLst></p:presentation>",
    "_rels/d.xml.rels": _relation("slide", "s.xml"),
} | _office("d.xml")
_XLSX = {
    "s.xml": f"<worksheet {_SHEETS}><sheetData>{{}}</sheetData></worksheet>",
    "d.xml": f'<workbook {_SHEETS} {_IDS}><sheets><sheet name="1" sheetId="1" r:id="a"/>'
    "</sheets></workbook>",
    "_rels/d.xml.rels": _relation("worksheet", "s.xml"),
} | _office("d.xml")
_EPUB = {
    "a.xhtml": '<html xmlns="http://www.w3.org/1999/xhtml"><head/><body>{}</body></html>',
    "b.opf": '<package xmlns="http://www.idpf.org/2007/opf" version="3.0"><metadata/><manifest>'
    '<item id="a" href="a.xhtml" media-type="application/xhtml+xml"/></manifest>'
    '<spine><itemref idref="a"/></spine></package>',
    "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">'
    '<rootfiles><rootfile full-path="b.opf" media-type="application/oebps-package+xml"/>'
    "</rootfiles></container>",
    "mimetype": "application/epub+zip",
}
_FRAME = "<draw:page><draw:frame><draw:text-box>{}</draw:text-box></draw:frame></draw:page>"
_CELL = '<row r="{at}"><c r="A{at}" t="inlineStr"><is><t>{text}</t></is></c></row>'


def _cues(content):
    return re.findall(r"(?m)--> .*\n(.+)$", content)


_UNIT = '"localizations": {{\n"en": {{"stringUnit": {{"state": "new", "value": "{text}"}}}}\n}}'
_XLIFF = '<xliff><file original="a" source-language="en"><body>\n', "\n</body></file></xliff>\n"
_EVENT = "Dialogue: 0:{at:02}:00.00,0:{at:02}:09.00,{text}"
_COMMAS = {"between": ",\n\n"}
_ONE_LINE = ("--line-width", "0", "--reading-speed", "0")
LAYOUTS = {
    "json": Layout(
        ".json", _lines('"{key}": "{text}"', "{\n", "\n}\n", **_COMMAS), _keyed(".json")
    ),
    "json list": Layout(
        ".json", _lines('"{text}"', "[\n", "\n]\n", **_COMMAS), _unkeyed(json.loads)
    ),
    "json list with ids": Layout(
        ".json",
        _lines('{{"id": "{key}", "title": "{text}"}}', "[\n", "\n]\n", **_COMMAS),
        lambda content: [(each["id"], each["title"]) for each in json.loads(content)],
    ),
    "arb": Layout(".arb", _lines('"{key}": "{text}"', "{\n", "\n}\n", **_COMMAS), _keyed(".json")),
    "yaml": Layout(".yml", _lines("{key}: {text}", after="\n"), _keyed(".yml")),
    "yaml list": Layout(".yml", _lines("- {text}", after="\n"), _unkeyed(yaml.safe_load)),
    "android": Layout(
        ".xml",
        _lines('<string name="{key}">{text}</string>', "<resources>\n", "\n</resources>\n"),
        _keyed(".xml"),
    ),
    "strings": Layout(".strings", _lines('"{key}" = "{text}";', after="\n"), _keyed(".strings")),
    "properties": Layout(".properties", _lines("{key}={text}", after="\n"), _keyed(".properties")),
    "fluent": Layout(
        ".ftl",
        _lines("{key} = {text}", after="\n"),
        lambda content: re.findall(r"(?m)^(\S+) = (.*)$", content),
    ),
    "resx": Layout(
        ".resx", _lines(RESX.format("{key}", "{text}"), "<root>\n", "\n</root>\n"), _keyed(".resx")
    ),
    "stringsdict": Layout(
        ".stringsdict",
        _lines(STRINGSDICT.format("{key}", "{text}"), "<plist><dict>\n", "\n</dict></plist>\n"),
        _keyed(".stringsdict"),
    ),
    "qt": Layout(
        ".ts",
        _lines(
            "<message>\n<source>{text}</source>\n<comment>{key}</comment>\n</message>",
            "<TS>\n<context>\n<name>A</name>\n",
            "\n</context>\n</TS>\n",
        ),
        _keyed(".ts"),
    ),
    "xliff": Layout(
        ".xlf",
        _lines('<trans-unit id="{key}">\n<source>{text}</source>\n</trans-unit>', *_XLIFF),
        _xliff,
    ),
    "xcstrings": Layout(
        ".xcstrings",
        _lines(
            '"{key}": {{\n' + _UNIT + "\n}}",
            '{"sourceLanguage": "en", "strings": {\n',
            "\n}}\n",
            **_COMMAS,
        ),
        _catalog,
    ),
    "csv": Layout(
        ".csv",
        _lines("home,{key},{text}", "page,name,text\n", "\n", "\n"),
        lambda content: [row[1:] for row in list(csv.reader(io.StringIO(content)))[1:] if row],
        ("--columns", "text"),
    ),
    "po": Layout(
        ".po",
        _lines('msgctxt "{key}"\nmsgid "{text}"\nmsgstr ""', after="\n", between="\n\n"),
        lambda content: [
            (each.msgctxt, each.msgstr or each.msgid) for each in polib.pofile(content)
        ],
    ),
    "markdown": Layout(".md", _lines("{text}", after="\n"), _unkeyed(_markdown)),
    "markdown list": Layout(
        ".md", _lines("- {text}", after="\n", between="\n"), _unkeyed(_markdown)
    ),
    "mdx": Layout(".mdx", _lines("> {text}", after="\n"), _unkeyed(_markdown)),
    "html": Layout(
        ".html", _lines("<li>{text}</li>", "<ul>\n", "\n</ul>\n"), _unkeyed(_elements("li"))
    ),
    "text": Layout(
        ".txt", _lines("{text}", after="\n"), _unkeyed(lambda text: re.findall(".+", text))
    ),
    "xml": Layout(
        ".xml", _lines("<p>{text}</p>", "<a>\n", "\n</a>\n"), _unkeyed(_elements("p")), (), True
    ),
    "srt": Layout(
        ".srt",
        _lines("{at}\n00:{at:02}:00,000 --> 00:{at:02}:09,000\n{text}\n", between="\n"),
        _unkeyed(_cues),
        _ONE_LINE,
        True,
    ),
    "vtt": Layout(
        ".vtt",
        _lines("00:{at:02}:00.000 --> 00:{at:02}:09.000\n{text}\n", "WEBVTT\n\n", between="\n"),
        _unkeyed(_cues),
        _ONE_LINE,
        True,
    ),
    "ass": Layout(
        ".ass",
        _lines(_EVENT, "[Events]\nFormat: Start, End, Text\n", "\n"),
        _unkeyed(lambda content: re.findall(r"(?m)^Dialogue: .*?,.*?,(.+)$", content)),
        ("--reading-speed", "0"),
        True,
    ),
    "tsv": Layout(
        ".tsv",
        _lines("{key}\t{text}", "id\ttext\n", "\n", "\n"),
        lambda content: [each.split("\t") for each in content.splitlines()[1:]],
        ("--columns", "text"),
    ),
    "docx": _zipped(".docx", "<w:p><w:r><w:t>{text}</w:t></w:r></w:p>", "p", _DOCX),
    "pptx": _zipped(".pptx", "<a:p><a:r><a:t>{text}</a:t></a:r></a:p>", "p", _PPTX),
    "xlsx": _zipped(".xlsx", _CELL, "is", _XLSX),
    "odt": _zipped(".odt", "<text:p>{text}</text:p>", "p", _open_document("text", "{}")),
    "odp": _zipped(".odp", "<text:p>{text}</text:p>", "p", _open_document("presentation", _FRAME)),
    "epub": _zipped(".epub", "<p>{text}</p>", "p", _EPUB),
}
