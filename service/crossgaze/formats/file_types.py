"""The table from suffix to type of file."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from crossgaze.errors import InvalidRequestError
from crossgaze.formats.epub.filter import Book
from crossgaze.formats.filter import Filter
from crossgaze.formats.odf.filter import OpenDocument
from crossgaze.formats.ooxml.excel.filter import Workbook
from crossgaze.formats.ooxml.powerpoint import SlideDeck
from crossgaze.formats.ooxml.word.filter import WordDocument
from crossgaze.formats.po.filter import PoFilter
from crossgaze.formats.po.resource import PoResource
from crossgaze.formats.resources.android import AndroidStrings
from crossgaze.formats.resources.apple.dot_strings import AppleStrings
from crossgaze.formats.resources.apple.stringsdict import StringsDict
from crossgaze.formats.resources.apple.xcstrings import StringCatalog
from crossgaze.formats.resources.dotnet.resx import Resx
from crossgaze.formats.resources.filter import ResourceFilter
from crossgaze.formats.resources.fluent.freemarker import is_freemarker
from crossgaze.formats.resources.fluent.resource import Fluent
from crossgaze.formats.resources.java.properties import Properties
from crossgaze.formats.resources.json_yaml.flutter import Arb
from crossgaze.formats.resources.json_yaml.resource import Json, Yaml
from crossgaze.formats.resources.qt.resource import QtTranslations
from crossgaze.formats.resources.resource import Resource
from crossgaze.formats.subtitles.ass import Ass
from crossgaze.formats.subtitles.srt import Subtitles
from crossgaze.formats.subtitles.webvtt import WebVtt
from crossgaze.formats.tables.resource import Table
from crossgaze.formats.whole_text import WholeText
from crossgaze.formats.xliff.resource import Xliff
from crossgaze.formats.xml.elements import root_name
from crossgaze.text.markup import Format


@dataclass(frozen=True)
class FileKind:
    """A type of file, with the filter that translates it."""

    media_type: str
    filter: type[Filter[Any]] = WholeText
    format: Format = "text"
    is_zipped: bool = False
    resource: type[Resource] | None = None  # if its strings have keys

    @property
    def is_one_text(self) -> bool:
        return self.filter is WholeText


def _resource(media_type: str, resource: type[Resource]) -> FileKind:
    return FileKind(media_type, ResourceFilter.of(resource), resource=resource)


_TEXT = FileKind("text/plain")
_MARKDOWN = FileKind("text/markdown", format="markdown")
_HTML = FileKind("text/html", format="html")
_PO = FileKind("text/x-gettext-translation", PoFilter, resource=PoResource)
_SRT = FileKind("application/x-subrip", Subtitles)
_ASS = FileKind("text/x-ssa", Ass)
_JSON = _resource("application/json", Json)
_YAML = _resource("application/yaml", Yaml)
_XLIFF = _resource("application/xliff+xml", Xliff)
_RESX = _resource("application/xml", Resx)
_OFFICE = "application/vnd.openxmlformats-officedocument"
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument"
KINDS = {
    ".txt": _TEXT,
    ".md": _MARKDOWN,
    ".markdown": _MARKDOWN,
    ".mdx": FileKind("text/mdx", format="mdx"),
    ".html": _HTML,
    ".htm": _HTML,
    ".xml": FileKind("application/xml", format="xml"),
    ".srt": _SRT,
    ".vtt": FileKind("text/vtt", WebVtt),
    ".ass": _ASS,
    ".ssa": _ASS,
    ".po": _PO,
    ".pot": _PO,
    ".json": _JSON,
    ".arb": _resource("application/json", Arb),
    ".yaml": _YAML,
    ".yml": _YAML,
    ".strings": _resource("text/plain", AppleStrings),
    ".stringsdict": _resource("application/xml", StringsDict),
    ".xcstrings": _resource("application/json", StringCatalog),
    ".properties": _resource("text/plain", Properties),
    ".ftl": _resource("text/plain", Fluent),
    ".resx": _RESX,
    ".resw": _RESX,
    ".ts": _resource("application/xml", QtTranslations),
    ".xlf": _XLIFF,
    ".xliff": _XLIFF,
    ".sdlxliff": _XLIFF,
    ".mqxliff": _XLIFF,
    ".csv": _resource("text/csv", Table),
    ".tsv": _resource("text/tab-separated-values", Table),
    ".docx": FileKind(f"{_OFFICE}.wordprocessingml.document", WordDocument, is_zipped=True),
    ".pptx": FileKind(f"{_OFFICE}.presentationml.presentation", SlideDeck, is_zipped=True),
    ".xlsx": FileKind(f"{_OFFICE}.spreadsheetml.sheet", Workbook, is_zipped=True),
    ".odt": FileKind(f"{_OPEN_DOCUMENT}.text", OpenDocument, is_zipped=True),
    ".odp": FileKind(f"{_OPEN_DOCUMENT}.presentation", OpenDocument, is_zipped=True),
    ".epub": FileKind("application/epub+zip", Book, is_zipped=True),
}
# The options that only some filters take, each with the reason that the others give.
FOR_SOME_FILES = {
    "line_width": "is for subtitles",
    "reading_speed": "is for subtitles",
    "columns": "is for tables",
}
_BY_FORMAT: dict[str, FileKind] = {kind.format: kind for kind in KINDS.values() if kind.is_one_text}
_BY_ROOT = {"resources": _resource("application/xml", AndroidStrings), "xliff": _XLIFF}
_SAVE_AS = {
    ".docx": ".doc .docm .dot .dotx .rtf .pages .wpd",
    ".pptx": ".ppt .pptm .pps .ppsx .potx .key",
    ".xlsx": ".xls .xlsb .xlsm .xltx .ods .numbers",
    ".epub": ".mobi .azw .azw3",
}
_REMEDIES = {
    **{old: f"save it as {new}" for new, olds in _SAVE_AS.items() for old in olds.split()},
    ".pdf": "translate the document that it was made from, or convert it to .docx first",
    ".mo": "translate its .po file, which msgunfmt can make",
}
# For these suffixes the error suggests giving a format, since they are text or markup.
_PROSE = ".text .log .rst .adoc .asciidoc .mdown .mkd .rmd .qmd .xhtml .shtml .svg .dita .docbook"
# Other types of file have these suffixes too. Each is given with the files that are meant here.
SHARED_SUFFIXES = {".ts": "Qt Linguist's, which are XML with the root <TS>", ".ftl": "Fluent's"}
_PDF = b"%PDF-"
ROOT_WITHIN = 65536  # bytes
_BLANK = "\xef\xbb\xbf\xfe\xff \t\r\n"  # with any byte order mark
_VIDEO_PACKET = 188  # bytes, of which the first is a G


def kind_of(name: str, text_format: object = None, content: bytes | None = None) -> FileKind:
    """A file's type. A format overrides the suffix, except for SubRip, ASS, gettext and ZIP.

    Android's and XLIFF's .xml files are recognized only if the `content` is given.
    """
    suffix = PurePosixPath(name).suffix.lower()
    if content and content.startswith(_PDF):
        raise InvalidRequestError(f"{name}: cannot translate a PDF; {_REMEDIES['.pdf']}")
    kind = KINDS.get(suffix or ".txt")
    if text_format and not (kind and (kind.is_zipped or kind in (_SRT, _ASS, _PO))):
        return _BY_FORMAT.get(str(text_format), _TEXT)  # a wrong one is refused with the fields
    if kind is None:
        remedy = _REMEDIES.get(suffix, f"use one of {', '.join(KINDS)}")
        remedy += ", or give the format if it is text or markup" * (suffix in _PROSE.split())
        raise InvalidRequestError(f"{name}: cannot translate a {suffix} file; {remedy}")
    if kind.format == "xml" and content:
        return _BY_ROOT.get(root_name(_start(content)), kind)
    if content and (other := other_type(name, content)):
        if not _start(content).strip(_BLANK):
            return kind  # whose reader says that it is empty
        only = f"the only {suffix} files that can be translated are {SHARED_SUFFIXES[suffix]}"
        raise InvalidRequestError(f"{name}: seems to be {other}; {only}")
    return kind


def other_type(name: str, content: bytes) -> str | None:
    """What a file is, if it only shares our suffix. Its first ROOT_WITHIN bytes tell that."""
    if (suffix := PurePosixPath(name).suffix.lower()) not in SHARED_SUFFIXES:
        return None
    start = _start(content).lstrip(_BLANK)
    if suffix == ".ftl":
        return "a FreeMarker template" if is_freemarker(start) else None
    if start.startswith("<"):
        return None if root_name(start) == "TS" else "some other XML"
    return "an MPEG video" if content[::_VIDEO_PACKET].startswith(b"GG") else "TypeScript"


def _start(content: bytes) -> str:
    """Markup is ASCII, so without their NULs the bytes of any encoding show it."""
    return content[:ROOT_WITHIN].replace(b"\0", b"").decode("latin-1")


def overridden_kind(name: str, text_format: object, content: bytes) -> bool:
    """Whether the given format makes a structured file be read as plain text or markup."""
    if not text_format or PurePosixPath(name).suffix.lower() not in KINDS:
        return False
    if other_type(name, content):
        return False
    return kind_of(name, text_format).is_one_text and not kind_of(name, None, content).is_one_text
