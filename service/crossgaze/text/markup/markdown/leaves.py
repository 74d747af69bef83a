"""CommonMark with GitHub's extensions. markdown-it finds the blocks; this finds their spans."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from crossgaze.text.document import Document
from crossgaze.text.markup.html import HtmlTree
from crossgaze.text.markup.markdown.escape import MarkdownEscape, Place
from crossgaze.text.markup.markdown.inline import InlineReader
from crossgaze.text.markup.tag_syntax import refusal
from crossgaze.text.markup.tree import MAX_DEPTH, TOO_DEEP, Element
from crossgaze.text.spans import Mapped

_LINE_END = re.compile(r"\r\n?|\n")
_FRONT_MATTER = re.compile(
    r"---[ \t]*+\n(?!\n)(?:.*?\n)??(?:---|\.\.\.)[ \t]*+$|\+\+\+[ \t]*+\n.*?^\+\+\+[ \t]*+$",
    re.DOTALL | re.MULTILINE,
)
_FOOTNOTE = re.compile(r"\[\^[^\s\[\]]++\]:")
# A task's box, an alert's kind, a footnote's label, or a whole display formula.
_LEAD_IN = re.compile(
    rf"\[[ xX]\](?=\s)|\[![a-zA-Z]++\](?![(\[])|{_FOOTNOTE.pattern}|\$\$[^$]*+\$\$"
)
_HEADING_ID = re.compile(r"\{:? ?#[^{}]*+\}\Z")
_CELL = re.compile(r"(?:\\\||[^|])+")
_TANGLED = "Markdown quotes, lists or tables are too tangled to read in linear time"
# markdown-it rereads lines for each quote or list around them, and for each quote before them
# that they might continue. It may read the text this many times over.
_MAX_PASSES = 16
_LINE_COST = 20


def parse_markdown(source: str, target_language: str) -> Document:
    lines, tree = _Lines(source), HtmlTree(source)
    tokens: list[Token] = []
    references: dict[str, object] = {}
    _PARSER.block.parse(lines.text, _PARSER, {"lines": lines, "references": references}, tokens)
    for place, view in _leaves(lines, tokens):
        if place is None:
            tree.feed(view)
            continue
        depth, start = len(tree.stack), view.origin(0, 0)
        tree.open(Element("#leaf", "block", start))
        InlineReader(view, MarkdownEscape(place, references)).read_into(tree)
        tree.close(depth)
    return tree.document(target_language)


class _Lines:
    """The source as markdown-it reads it: no byte order mark, carriage return or front matter."""

    def __init__(self, source: str) -> None:
        first = int(source.startswith("\ufeff"))
        self.source = source
        self.starts = [first, *(match.end() for match in _LINE_END.finditer(source))]
        self.lines = _LINE_END.split(source[first:])
        if matter := _FRONT_MATTER.match("\n".join(self.lines)):
            count = matter[0].count("\n") + 1
            self.lines[:count] = [""] * count
        self.text = "\n".join(self.lines)
        self.offsets = [0, *accumulate(len(line) + 1 for line in self.lines)]
        # For each table row, the column at which it starts.
        self.rows: dict[int, int] = {}
        self.allowance = _MAX_PASSES * (len(source) + _LINE_COST * len(self.lines)) + 1_000_000

    def view(self, first: int, content: str) -> Mapped:
        """Map a block's content, each line of which ends a line of the source."""
        parts: list[Mapped] = []
        end = 0
        for number, line in enumerate(content.split("\n"), first):
            line = line.lstrip(" \t")
            start = self.starts[number] + self.lines[number].rfind(line)
            if parts:
                parts.append(Mapped.standing_for("\n", (end, start)))
            parts.append(Mapped.verbatim(line, start))
            end = start + len(line)
        return Mapped.join(parts)


def _leaves(lines: _Lines, tokens: list[Token]) -> Iterator[tuple[Place | None, Mapped]]:
    """Each stretch of inline Markdown, and with no place, each block of HTML."""
    for token, following in pairwise([*tokens, Token("", "", 0)]):
        if token.map is None:
            continue
        number = token.map[0]
        line, start = lines.lines[number], lines.starts[number]
        if token.type == "html_block":
            yield None, lines.view(number, token.content.removesuffix("\n"))
        elif token.type == "tr_open":
            for cell in _CELL.finditer(line, lines.rows[number]):
                if cell[0].strip():
                    yield "cell", Mapped.verbatim(cell[0], start + cell.start())
        elif token.type == "paragraph_open":
            view = lines.view(number, following.content)
            lead_in = _LEAD_IN.match(view.text)
            yield "paragraph", view.cut(lead_in.end()) if lead_in else view
        elif token.type == "heading_open":
            place: Place = "heading" if token.markup.startswith("#") else "paragraph"
            if place == "heading":
                column = line.find(following.content, line.find("#") + len(token.markup))
                view = Mapped.verbatim(following.content, start + column)
            else:
                view = lines.view(number, following.content)
            anchor = _HEADING_ID.search(view.text)
            yield place, view.cut(0, anchor.start()) if anchor else view


def _guard(state: StateBlock, line: int, _end: int, _silent: bool) -> bool:
    """Refuse deep nesting, where markdown-it would skip text, and input that makes it crawl."""
    lines: _Lines = state.env["lines"]
    lines.allowance -= state.eMarks[line] - state.bMarks[line] + _LINE_COST
    too_deep = state.level > MAX_DEPTH
    # Short table rows are padded with empty cells, which can far outnumber the characters.
    if too_deep or lines.allowance < 0 or len(state.tokens) > 3 * len(state.src) + 10_000:
        position = lines.starts[line] + state.bMarks[line] - lines.offsets[line]
        raise refusal(lines.source, position, TOO_DEEP if too_deep else _TANGLED)
    return False


def _table(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    found = rules_block.table(state, first, end, silent)
    if found and not silent:
        lines: _Lines = state.env["lines"]
        for line in range(first, state.line):
            lines.rows[line] = state.bMarks[line] + state.tShift[line] - lines.offsets[line]
    return found


def _footnote(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A footnote's definition starts a paragraph, though it may look like a link's."""
    if not _FOOTNOTE.match(state.src, state.bMarks[line] + state.tShift[line]):
        return False
    return silent or rules_block.paragraph(state, line, end, silent)


def _build_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": 2 * MAX_DEPTH}).enable("table")
    rules = parser.block.ruler
    rules.at("table", _table, {"alt": ["paragraph", "reference"]})
    rules.before("table", "guard", _guard, {"alt": ["paragraph", "reference", "blockquote"]})
    rules.before("reference", "footnote", _footnote, {"alt": ["paragraph", "reference"]})
    rules.getRules("")  # Fills a cache that threads would otherwise race to fill.
    return parser


_PARSER = _build_parser()
