"""Cut a page into paragraphs by its structure alone, so that a translation is cut like its source.

Code, tags and front matter fields count as paragraphs too. Only white space lies between two.
"""

import re
from collections.abc import Container, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from crossgaze.sync.stored.digests import digest
from crossgaze.text.markup import TextFormat
from crossgaze.text.markup.html import block_tags
from crossgaze.text.markup.markdown.lines import block_spans, body_start
from crossgaze.text.markup.plain import text_start

MATTER = "matter"  # the start of the `kind` of a front matter field

_KINDS = {
    "paragraph_open": "paragraph",
    "heading_open": "heading",
    "tr_open": "row",
    "html_block": "html",
    "foreign": "line",
    "definition": "definition",
}
_LINE = re.compile(r"[^\r\n]++")
_VISIBLE_LINE = re.compile(r"(?<![^\r\n])[ \t>]*+([^\r\n]++)")
_FIELD = re.compile(r"(?<![^\r\n])(?:(---|\+\+\+|\.\.\.)|(?![\s#]|- )([^\r\n:=]++))")
_HASHES = re.compile(r"#{1,6}[ \t]*+")
_GROUP = re.compile(r"(?:[^\S\r\n]*+\S[^\r\n]*+(?:\r\n?|\n|\Z))++")
_WRAP = re.compile(r"\s*\n[\s>]*+|\s++")
_IDS = re.compile(r'<a id="[^"<>]*+"></a>| ?\{#[^\s{}]++\}')
_LETTER = re.compile(r"[^\W\d_]")
_MOST_LINES = 80  # of a plain text paragraph that is looked up in the records


class Paragraph(NamedTuple):
    """The unit that a page is synced in: a paragraph, heading, list item, row or code block."""

    kind: str
    space: str  # the white space before it
    marker: str  # its first line's indent, quote marks, bullet or hashes
    body: str
    start: int  # of the body
    is_group: bool = False  # whether it is several paragraphs that the other language has as one

    @property
    def end(self) -> int:
        return self.start + len(self.body)

    @property
    def is_prose(self) -> bool:
        is_code = self.kind.startswith(("code", "definition", "<"))
        return not is_code and bool(_LETTER.search(self.body))

    @property
    def text(self) -> str:
        """The body in a form that does not depend on its wrapping or indent."""
        if self.kind == "code" or self.kind.startswith(MATTER):
            return self.body_under("").replace("\r\n", "\n")
        return _WRAP.sub(" ", self.body).strip()

    @property
    def digest(self) -> str:
        """Its digest as a translation, which ignores the ids that `sync` adds to headings."""
        return digest([_IDS.sub("", self.text) if self.kind == "heading" else self.text])

    def body_under(self, marker: str) -> str:
        """The body, with its later lines indented to suit another marker."""
        old, new = (re.sub(r"[^>\s]", " ", each) for each in (self.marker, marker))
        if old == new:
            return self.body
        return re.sub(rf"(?<=\n){re.escape(old)}(?=[^\r\n])", new, self.body)


class Page(NamedTuple):
    paragraphs: list[Paragraph]
    ending: str


class _Cut(NamedTuple):
    kind: str
    line_start: int
    start: int
    end: int


def cut(
    text: str, text_format: TextFormat, known: Container[str] = (), *, by_line: bool = True
) -> Page:
    """In plain text, which lines form a paragraph depends on their words. So runs of lines whose
    digest is `known` stay together, and without `by_line` only blank lines separate the rest."""
    if text_format.name == "html":
        cuts = _html(text)
    elif text_format.name == "text":
        cuts = _plain(text, text_format, known, by_line)
    else:
        cuts = _markdown(text, is_mdx=text_format.name == "mdx")
    paragraphs, done = [], 0
    for kind, line_start, start, end in cuts:
        if line_start >= done and (body := text[start:end].rstrip()):
            paragraphs.append(
                Paragraph(kind, text[done:line_start], text[line_start:start], body, start)
            )
            done = start + len(body)
    return Page(paragraphs, text[done:])


def has_blank_line(space: str) -> bool:
    return max(space.count("\n"), space.count("\r")) > 1


def _markdown(text: str, *, is_mdx: bool) -> Iterator[_Cut]:
    done = body_start(text)
    fields = list(_FIELD.finditer(text, 0, done))
    for field, following in pairwise([*fields, None]):
        assert field
        kind = MATTER if field[1] else f"{MATTER} {field[2].strip()}"
        yield _Cut(kind, field.start(), field.start(), following.start() if following else done)
    for type_, line_start, start, end in block_spans(text, is_mdx=is_mdx):
        yield from _lines(text, done, line_start)
        kind = _KINDS.get(type_, "code")
        if kind == "heading" and (hashes := _HASHES.match(text, start, end)) and hashes.end() < end:
            start = hashes.end()
        if kind == "definition":
            kind += text[start:end].partition("]")[0].casefold()
        yield _Cut(kind, line_start, start, done := end)
    yield from _lines(text, done, len(text))


def _lines(text: str, start: int, end: int) -> Iterator[_Cut]:
    """Lines outside any block, such as a rule or the title of an admonition."""
    for line in _VISIBLE_LINE.finditer(text, start, end):
        yield _Cut("line", line.start(), *line.span(1))


def _html(text: str) -> Iterator[_Cut]:
    """An element that holds only text and inline tags is one paragraph, including its own tags."""
    tags, done = list(block_tags(text)), 0
    for tag, following in pairwise([*tags, None]):
        assert tag
        start, end = tag.span
        if start < done:
            continue
        yield from _trimmed(text, done, start)
        kind = f"<{'/' * tag.closing}{tag.name}"
        if following and following.closing and kind == f"<{following.name}" and not tag.empty:
            kind, end = tag.name, following.span[1]
        elif tag.name in ("title", "meta"):
            kind = f"{tag.name} {tag.get('name') or tag.get('property')}"
        yield _Cut("code" if tag.name == "pre" else kind, start, start, done := end)
    yield from _trimmed(text, done, len(text))


def _trimmed(text: str, start: int, end: int) -> Iterator[_Cut]:
    start = end - len(text[start:end].lstrip())
    yield _Cut("text", start, start, end)


def _plain(
    text: str, text_format: TextFormat, known: Container[str], by_line: bool
) -> Iterator[_Cut]:
    for group in _GROUP.finditer(text):
        lines = [each.span() for each in _LINE.finditer(text, *group.span())]
        starts = (
            set(_block_starts(text, lines, text_format)) if by_line and len(lines) > 1 else set()
        )
        first = at = 0  # the lines between these two belong to no known paragraph
        while at < len(lines):
            ends = (
                range(min(len(lines), at + _MOST_LINES), at, -1) if known and len(lines) > 1 else ()
            )
            end = next((each for each in ends if _digest(text, lines[at:each]) in known), None)
            if first < at and (end or at in starts):
                yield _of_lines(text, lines[first:at])
                first = at
            if end:
                yield _of_lines(text, lines[at:end])
                first = end
            at = end or at + 1
        if first < at:
            yield _of_lines(text, lines[first:])


def _block_starts(
    text: str, lines: list[tuple[int, int]], text_format: TextFormat
) -> Iterable[int]:
    """The indices of the lines that do not continue a sentence from the line before."""
    offset, starts, at = lines[0][0], set(range(len(lines))), 0
    for section in text_format.parse(text[offset : lines[-1][1]], "").read():
        for content in (each.content for each in section.blocks if each.content.text):
            while at < len(lines) and lines[at][0] <= offset + content.starts[0]:
                at += 1
            while at < len(lines) and lines[at][0] < offset + content.ends[-1]:
                starts.discard(at)
                at += 1
    return starts


def _of_lines(text: str, lines: list[tuple[int, int]]) -> _Cut:
    start, end = lines[0]
    line = text[start:end]
    margin = text_start(line)
    margin = margin if line[margin:].strip() else len(line) - len(line.lstrip())
    return _Cut("paragraph", start, start + margin, lines[-1][1])


def _digest(text: str, lines: list[tuple[int, int]]) -> str:
    own = _of_lines(text, lines)
    return Paragraph(own.kind, "", "", text[own.start : own.end], 0).digest
