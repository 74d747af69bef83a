"""A book's XHTML or SVG document, read by the HTML reader with what XML and EPUB add to it."""

import re
from collections.abc import Collection, Iterator

import regex

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.errors import InvalidRequestError
from crossgaze.formats.xml.elements import escaped, unescaped
from crossgaze.text import sizes
from crossgaze.text.document import Document, Kept, Section
from crossgaze.text.markup.blocks import Break, has_prose
from crossgaze.text.markup.html import HtmlTree
from crossgaze.text.markup.html_attributes import PREFORMATTED
from crossgaze.text.markup.tag_syntax import Tag
from crossgaze.text.markup.tree import Building, Element
from crossgaze.text.markup.xml_parser import check_xml
from crossgaze.text.spans import Mapped
from crossgaze_base.textfile import UnreadableFileError

# Reading a chapter copies it twice, and one search may pass over all of it.
LONGEST_CHAPTER = 12_000_000  # characters
_PROLOG = re.compile(
    r"(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*+)?>)*+", re.DOTALL | re.IGNORECASE
)
_XML_ONLY = re.compile(
    r"""<(?: !--.*?(?:-->|\Z) | (?P<raw>script|style)\b[^<>]*+(?<!/)>.*?(?:</(?P=raw)|\Z)
    | !\[CDATA\[(?P<cdata>.*?)(?:\]\]>|\Z)
    | (?P<void>(?P<name>br|img|wbr|input)\b[^<>]*+(?<!/))>(?P<space>\s*+)</(?P=name)> )""",
    re.DOTALL | re.VERBOSE,
)
_TAGS = re.compile("<[^<>]*+>")
_NOTE_SIGN = re.compile(r"\s*+[\[(]?(?:\d{1,4}|[*†‡§]{1,3})[\])]?\s*+")
_WORDS = regex.compile(r"(?![ivxlc]++\b)\b\p{L}{3}", regex.IGNORECASE)
_NOTE_LINKS = {"noteref", "backlink", "referrer"}
_DRAWN_TEXT = re.compile(r"<(?:\w++:)?(?:text|title|desc)[\s>]")
_DRAWING_END = re.compile(r"</(?:\w++:)?svg")
_NEXT_LINE = re.compile(r"\s*+<(?:\w++:)?tspan\b[^<>]*?\sd?y\s*+=[^<>]*+(?<!/)>")
_BLOCKS = {
    *("switch", "case", "default"),
    *("g", "text", "title", "desc", "textpath", "foreignobject", "flowpara"),
}
_OPAQUE = {"math", "metadata", "script", "style"}


class ContentDocument:
    """One chapter or other XHTML or SVG page of a book, as a document to translate."""

    def __init__(self, text: str, label: str, target: str, ignore_tags: Collection[str]) -> None:
        """`label` names the part in an error message."""
        self._label, self._target, self._ignore_tags = label, target, ignore_tags
        self._length = 0
        self._lengthen(len(text))
        source = _XML_ONLY.sub(self._as_html, text)
        prolog = _PROLOG.match(source)
        self._start = prolog.end() if prolog else 0
        self._is_well_formed = _is_well_formed(source[self._start :])
        self.document = Document(source, self._read, is_markup=True, is_literal=True)

    def _as_html(self, match: re.Match[str]) -> str:
        """Respell syntax that only XML has, so that the HTML reader reads it alike."""
        checkpoint()
        if match["cdata"] is not None:
            self._lengthen(len("amp;") * sum(map(match["cdata"].count, "&<>")))
            return escaped(match["cdata"])
        return f"<{match['void']}{match['space']}/>" if match["void"] else match[0]

    def _lengthen(self, characters: int) -> None:
        self._length += characters
        if self._length > LONGEST_CHAPTER:
            cause = f"has over {LONGEST_CHAPTER} characters; split it"
            raise UnreadableFileError(f"{self._label} {cause}")

    def _read(self) -> Iterator[Section]:
        source = self.document.source
        tree = _BookTree(source, self._target, self._ignore_tags, self._is_well_formed)
        try:
            building = tree.feed(Mapped.verbatim(source[self._start :], self._start))
            yield from tree.sections(building, self._target)
        except InvalidRequestError as error:
            problem = str(error).removeprefix("text: ")
            raise UnreadableFileError(f"{self._label}: {problem}") from None


class _BookTree(HtmlTree):
    """An HTML tree that also knows SVG text, page breaks and the marks of footnotes."""

    def __init__(
        self, source: str, language: str, ignore_tags: Collection[str], is_well_formed: bool
    ) -> None:
        super().__init__(source, language, ignore_tags)
        self._is_well_formed = is_well_formed
        self._line_start: int | None = None  # while between two lines of a drawing's text
        self._found: dict[re.Pattern[str], int] = {}  # where each pattern next matches

    def add_tag(self, tag: Tag, view: Mapped) -> None:
        """In a drawing, one line's end tag and the next one's start tag are a line break."""
        if self._line_start is not None:
            self.add(Break("line", (self._line_start, tag.span[1])))
            self._line_start = None
        elif (
            tag.closing
            and tag.name == self.stack[-1].name
            and _is_line(self.stack[-1])
            and _NEXT_LINE.match(self.source, tag.span[1])
        ):
            self._line_start = tag.span[0]
        else:
            super().add_tag(tag, view)

    def add_text(self, view: Mapped, start: int, end: int) -> Building:
        if self._line_start is None:
            yield from super().add_text(view, start, end)

    def add_empty(self, element: Element) -> None:
        """Every element comes here first, empty or not."""
        name = element.name.rpartition(":")[2]
        types = _types(element)
        if name in _BLOCKS or _is_line(element):
            element.role = "block"
        elif name in _OPAQUE:
            element.opaque = True
        elif name == "svg" and self._has_drawn_text(element):
            is_ignored = element.translate is False
            element.role, element.opaque, element.edits = "block", is_ignored, ()
        elif name == "pre" and has_prose(content := self._content(element)):
            if "<code" not in content and element.translate is None:
                element.kept = [Kept(element.opening, PREFORMATTED)]
        elif "pagebreak" in types:
            element.translate = False
            element.role = "block" if element.role == "block" else "void"
        elif name == "a" and self._is_note_mark(element, types):
            element.role = "void"
        elif name == "ol" and "page-list" in _types(self.stack[-1]):
            element.translate = False
        super().add_empty(element)

    def _imply_ends(self, names: tuple[str, ...], barriers: tuple[str, ...]) -> None:
        """In XML an element ends at its end tag, whatever it holds."""
        if not self._is_well_formed:
            super()._imply_ends(names, barriers)

    def _is_note_mark(self, link: Element, types: set[str]) -> bool:
        """Whether a link is a note's mark. In EPUB 2 that is a sign in brackets or right after a
        word."""
        label = unescaped(_TAGS.sub("", self._content(link)))
        if types & _NOTE_LINKS:
            return not _WORDS.search(label)
        before = self.source[link.opening[0] - 1]
        follows_word = before.isalpha() or before in ".,;:!?”’"
        return bool(_NOTE_SIGN.fullmatch(label)) and (follows_word or "[" in label)

    def _has_drawn_text(self, drawing: Element) -> bool:
        start = drawing.opening[1]
        end = min(self._next(_DRAWING_END, start), start + 16 * sizes.LOOKAHEAD)
        return not self.source.endswith("/>", 0, start) and self._next(_DRAWN_TEXT, start) < end

    def _next(self, pattern: re.Pattern[str], start: int) -> int:
        """The next match. No text is searched twice, however many drawings lack an end."""
        if self._found.get(pattern, -1) < start:
            match = pattern.search(self.source, start)
            self._found[pattern] = match.start() if match else len(self.source)
        return self._found[pattern]

    def _content(self, element: Element) -> str:
        """The start of an element's content, as it is written."""
        start, most = element.opening[1], sizes.PIECE
        if self.source.endswith("/>", 0, start):
            return ""
        end = self.source.find(f"</{element.name}", start, start + most)
        return self.source[start : end if end >= 0 else start + most]


def _types(element: Element) -> set[str]:
    return {
        each.removeprefix("doc-")
        for name, value, _ in element.attributes
        if name == "role" or name.endswith(":type")
        for each in value.text.split()
    }


def _is_line(element: Element) -> bool:
    is_span = element.name.rpartition(":")[2] == "tspan"
    return is_span and any(each.name in ("y", "dy") for each in element.attributes)


def _is_well_formed(source: str) -> bool:
    """Many books are not well formed, and reading systems show them all the same."""
    try:
        check_xml(source)
    except InvalidRequestError:
        return False
    return True
