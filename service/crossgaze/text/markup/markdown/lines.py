"""Find the lines of a Markdown text that hold something to translate.

markdown-it finds the blocks, a window at a time. A window that starts inside a list, a table or a
long block is preceded by the lines that opened those, so that it parses as it would in its place.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any, Literal, NamedTuple

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text import sizes
from crossgaze.text.long_strings import matches, search
from crossgaze.text.markup.markdown import block_rules
from crossgaze.text.markup.markdown.embedded import CodeTags
from crossgaze.text.markup.tag_syntax import refusal
from crossgaze.text.markup.tree import MAX_DEPTH, TOO_DEEP

_LINE = re.compile(r"([^\r\n]*+)(?:\r\n?|\n|\Z)")
_FENCE_OF_MATTER = re.compile(r"(---|\+\+\+)[ \t]*+(?:\r\n?+|\n)")
_MATTER_ENDS = {
    "---": re.compile(r"[\r\n](?:---|\.\.\.)[ \t]*+(?![^\r\n])"),
    "+++": re.compile(r"[\r\n]\+\+\+[ \t]*+(?![^\r\n])"),
}
_EMPTY_CONTAINER = re.compile(r"(?:[-+*>]|\d{1,9}[.)]|\[\^[^ \]]++\]:)[ \t]*+")
_CELL = re.compile(r"[^|]++(?:(?<=\\)\|[^|]*+)*+")
_HTML_BLOCK_END = re.compile(r"</(?:script|pre|style|textarea)>|-->|\?>|\]\]>", re.IGNORECASE)
_LEAVES = {"paragraph_open", "heading_open", "html_block", "fence", "code_block", "definition"}
_LEAVES |= {"math_block", "foreign"}
_CONTAINERS = {"list_item_open", "footnote_reference_open", "dd_open"}
_KEPT = _LEAVES | _CONTAINERS | {"table_open", "tr_open", "dl_open", "dt_open", "section_open"}
_TANGLED = "Markdown quotes, lists or tables are too tangled to read in linear time"
# markdown-it rereads lines for each quote or list around them, and for each quote before them
# that they might continue. It may read the text this many times over.
_MAX_PASSES = 16
_LINE_COST = 20
MOST_LABELS = 500_000


class LeafLine(NamedTuple):
    """The part of one line that belongs to a block of text, without quote marks, bullets or
    indent."""

    kind: Literal[
        "paragraph",
        "underlined",
        "heading",
        "cell",
        "html",
        "title",
        "link title",
        "attribute",
        "kept",
        "grid",
    ]
    start: int
    end: int
    continues: bool = False  # it belongs to the same block as the line before


class BlockSpan(NamedTuple):
    """Where a paragraph, heading, table row or block of code or HTML lies in the source."""

    type: str  # of markdown-it's token
    line_start: int
    start: int  # after the quote marks, bullets and indent
    end: int  # of its last line


class _Block(NamedTuple):
    """The few fields that are needed of a token. Holding tokens would slow garbage collection."""

    type: str
    first: int
    end: int
    markup: str
    content: str
    meta: dict[str, Any]


def _blocks(tokens: list[Token]) -> Iterator[_Block]:
    for token, following in pairwise([*tokens, Token("", "", 0)]):
        if token.map and token.type in _KEPT:
            content = token.content if token.type == "html_block" else following.content
            # The plug-in starts some definitions at their terms.
            first = following.map[0] if token.type == "dd_open" and following.map else token.map[0]
            yield _Block(token.type, first, token.map[1], token.markup, content, token.meta)


def leaf_lines(source: str, *, is_mdx: bool) -> Iterator[LeafLine]:
    for window in _windows(source, is_mdx):
        yield from window.leaf_lines()


def block_spans(source: str, *, is_mdx: bool) -> Iterator[BlockSpan]:
    """Each paragraph, heading, table row and block of code or HTML, in order."""
    last = None
    for window in _windows(source, is_mdx):
        for block, is_continued in window.block_spans():
            if last and is_continued:
                last = last._replace(end=block.end)
            else:
                yield from [last] if last else ()
                last = block
    yield from [last] if last else ()


def link_labels(source: str, *, is_mdx: bool) -> set[str]:
    """The link labels that the text defines anywhere."""
    labels: set[str] = set()
    for window in _windows(source, is_mdx) if "]:" in source else ():
        labels.update(window.labels)
        if len(labels) > MOST_LABELS:
            raise refusal(source, window.following()[0], f"over {MOST_LABELS} links are defined")
    return labels


def _windows(source: str, is_mdx: bool) -> Iterator["_Window"]:
    start, lead_in = body_start(source), list[str]()
    code_tags = CodeTags(source)
    while start < len(source):
        checkpoint()
        window = _Window(source, start, lead_in, is_mdx, code_tags)
        yield window
        start, lead_in = window.following()


def body_start(source: str) -> int:
    """Where the text starts, after any byte order mark and front matter."""
    start = int(source.startswith("\ufeff"))
    fence = _FENCE_OF_MATTER.match(source, start)
    if not fence or (fence[1] == "---" and source.startswith(("\r", "\n"), fence.end())):
        return start
    end = search(_MATTER_ENDS[fence[1]], source, fence.end() - 1)
    return end.end() if end else start


class _Window:
    """Some parsed lines. Only those from `_first` up to `_last` are reported; the rest are
    context."""

    def __init__(
        self, source: str, start: int, lead_in: list[str], is_mdx: bool, code_tags: CodeTags
    ) -> None:
        self.is_mdx, self._code_tags = is_mdx, code_tags
        self.is_first = start == int(source.startswith("\ufeff"))
        self._source, self._first = source, len(lead_in)
        self._lines, self._spans = list(lead_in), [(start, start)] * len(lead_in)
        self._last = self._read_lines(start)
        self._text = "\n".join(self._lines)
        self._offsets = [0, *accumulate(len(line) + 1 for line in self._lines)]
        self._end = len(self._text.rstrip())
        self._block_columns: dict[int, int] = {}  # where a line's innermost block starts
        self._row_columns: dict[int, int] = {}  # where each table row starts
        self._allowance = _MAX_PASSES * (len(self._text) + _LINE_COST * len(self._lines)) + 10**6
        tokens: list[Token] = []
        references: dict[str, Any] = {}
        environment = {"window": self, "references": references}
        parser = _PARSERS[is_mdx]
        parser.block.parse(self._text, parser, environment, tokens)
        self._blocks = list(_blocks(tokens))
        for block in self._around(self._last):
            if block.type in _LEAVES and block.first > self._first:  # the next window has it whole
                self._last = block.first
        for term, definition in pairwise(self._blocks):  # the two stay in one window
            if term.type == "dt_open" and self._first < term.first < self._last <= definition.first:
                self._last = term.first
        self.labels = [label for label, each in references.items() if each["map"][0] < self._last]

    def _read_lines(self, start: int) -> int:
        """Read the window's lines. Returns the index of the first that is only context."""
        size, own = 0, None
        for line in _LINE.finditer(self._source, start):
            first, last = line.span(1)
            self._spans.append((first, last))
            self._lines.append(text := self._abridged(first, last))
            size += len(text) + _LINE_COST
            if own is None and size >= 2 * sizes.SECTION:
                size, own = 0, len(self._lines)
            elif own is not None and size >= sizes.MARGIN and len(self._lines) > own + 1:
                return own
        return len(self._lines)

    def _abridged(self, start: int, end: int) -> str:
        """A line. Of a very long one, only what shapes blocks: its ends, cells and closing HTML."""
        source, head, tail = self._source, start + sizes.PIECE, end - sizes.PIECE
        if end - start <= 2 * sizes.SECTION:
            return source[start:end]
        bars = source.count("|", head, tail) - source.count("\\|", head, tail)
        closing = {each[0].lower() for each in matches(_HTML_BLOCK_END, source, start, end)}
        middle = "".join(sorted(closing)) + "|x" * min(bars, sizes.PIECE)
        return source[start:head] + middle + source[tail:end]

    def following(self) -> tuple[int, list[str]]:
        """Where the next window starts, and the lines that lead it in."""
        if self._last == len(self._lines):
            return len(self._source), []
        lead_in: dict[float, str] = {}  # by the line that each stands for, or follows
        around = self._around(self._last)
        for block in around:
            first = block.first
            if block.type in _CONTAINERS:  # with an empty heading, which nothing continues
                lead_in[first] = self._marks(first) + "#"
            elif block.type == "dl_open":
                definitions = (x for x in around + self._blocks if x.type == "dd_open")
                at = next(x.first for x in definitions if x.first > first)  # at best, the open one
                # Without a blank line, a dash further down would underline the two as a heading.
                blank = re.split("[:~]", self._lines[at], maxsplit=1)[0]
                lead_in |= {first: self._marks(first) + "x", first + 0.5: blank}
                lead_in[at] = self._marks(at) + "#"
            elif "opener" in block.meta:  # the tag itself may take several lines
                lead_in[first] = self._marks(first) + block.meta["opener"]
            elif block.type == "table_open":
                lead_in |= {at: self._lines[at] for at in (first, first + 1) if at < self._last}
            elif block.type in _LEAVES or block.type == "section_open":
                lead_in[first] = self._lines[first]
        return self._spans[self._last][0], list(lead_in.values())

    def _marks(self, number: int) -> str:
        """The prefix that puts a line in its quotes, list items, footnotes and definitions."""
        line, column = self._lines[number], self._block_columns.get(number)
        if column is None or _EMPTY_CONTAINER.fullmatch(line, column):
            return line.rstrip() + " "
        return line[:column]

    def _around(self, line: int) -> list[_Block]:
        """The blocks that began before a line and go on in it."""
        return [block for block in self._blocks if block.first < line < block.end]

    def block_spans(self) -> Iterator[tuple[BlockSpan, bool]]:
        """Each block, and whether it began in an earlier window."""
        for block in self._blocks:
            first, end = max(block.first, self._first), min(block.end, self._last)
            if first < end and (block.type in _LEAVES or block.type == "tr_open"):
                column = self._row_columns.get(first, self._block_columns.get(first, 0))
                start = self._spans[first][0]
                span = BlockSpan(block.type, start, start + column, self._spans[end - 1][1])
                yield span, block.first < self._first

    def leaf_lines(self) -> Iterator[LeafLine]:
        for block in self._blocks:
            if (number := block.first) >= self._last:
                continue
            if block.type == "html_block":
                yield from self._own_lines("html", number, block.content.removesuffix("\n"))
            elif block.type in ("paragraph_open", "dt_open"):
                yield from self._own_lines("paragraph", number, block.content)
            elif block.type == "heading_open" and not block.markup.startswith("#"):
                yield from self._own_lines("underlined", number, block.content)
            elif number < self._first:
                continue
            elif block.type == "heading_open":
                line, content = self._lines[number], block.content
                column = line.find(content, line.find("#") + len(block.markup))
                yield LeafLine("heading", *self._span(number, column, len(content)))
            elif "spans" in block.meta:
                for start, end in block.meta["spans"]:
                    yield LeafLine(block.meta["kind"], self._position(start), self._position(end))
            elif block.type == "tr_open":
                start, end = self._spans[number]
                for cell in _CELL.finditer(self._source, start + self._row_columns[number], end):
                    checkpoint()
                    if not cell[0].isspace():
                        yield LeafLine("cell", *cell.span())

    def _own_lines(
        self, kind: Literal["paragraph", "underlined", "html"], first: int, content: str
    ) -> Iterator[LeafLine]:
        """Each line of a block's content ends a line of the source."""
        for number, line in enumerate(content.split("\n"), first):
            if self._first <= number < self._last:
                line = line.lstrip(" \t")
                span = self._span(number, self._lines[number].rfind(line), len(line))
                yield LeafLine(kind, *span, continues=number > first)

    def _span(self, number: int, column: int, length: int) -> tuple[int, int]:
        """A span of the source, counted from both ends of its line, whose middle may be
        abridged."""
        start, end = self._spans[number]
        return start + column, end - (len(self._lines[number]) - column - length)

    def _position(self, at: int) -> int:
        """The position in the source for a position in the parsed text."""
        number = bisect_right(self._offsets, at) - 1
        return self._spans[number][0] + at - self._offsets[number]

    def end_of_code(self, name: str, start: int, limit: int) -> int | None:
        """In the parsed text, where the code ends that a tag opens, up to `limit`."""
        is_lead_in = start < self._offsets[self._first]
        after = self._spans[0][0] if is_lead_in else self._position(start) + 1
        if (closing := self._code_tags.end(name, after)) is None:
            return None
        if closing >= self._spans[-1][1]:
            return limit if limit >= self._end else None
        line = bisect_right(self._spans, closing, key=lambda span: span[0]) - 1
        return self._offsets[line + 1] - 1 if self._offsets[line] < limit else None

    def note_block(self, state: StateBlock, line: int) -> None:
        self._block_columns[line] = state.bMarks[line] + state.tShift[line] - self._offsets[line]

    def charge(self, characters: int) -> None:
        self._allowance -= characters

    def guard(self, state: StateBlock, line: int) -> None:
        """Refuse deep nesting, where markdown-it would skip text, and input that makes it crawl."""
        checkpoint()
        self._allowance -= state.eMarks[line] - state.bMarks[line] + _LINE_COST
        too_deep = state.level > MAX_DEPTH
        # Short table rows are padded with empty cells, which can far outnumber the characters.
        if too_deep or self._allowance < 0 or len(state.tokens) > 3 * len(state.src) + 10_000:
            position = self._spans[line][0] + state.bMarks[line] - self._offsets[line]
            raise refusal(self._source, position, TOO_DEEP if too_deep else _TANGLED)

    def note_rows(self, state: StateBlock, first: int) -> None:
        for line in range(first, state.line):
            self._row_columns[line] = state.bMarks[line] + state.tShift[line] - self._offsets[line]


def _guard(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    state.env["window"].guard(state, line)
    if not silent:
        state.env["window"].note_block(state, line)
    return False


def _table(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    found = rules_block.table(state, first, end, silent)
    if found and not silent:
        state.env["window"].note_rows(state, first)
    return found


def _build_parser(*, is_mdx: bool) -> MarkdownIt:
    options = {"maxNesting": 2 * MAX_DEPTH, "inline_definitions": True}
    parser = MarkdownIt("commonmark", options).enable("table")
    parser.use(footnote_plugin).use(deflist_plugin)
    parser.use(dollarmath_plugin, allow_labels=False, allow_blank_lines=False)
    if is_mdx:
        parser.disable(["code", "html_block"])
    ruler, ends = parser.block.ruler, ["paragraph", "reference", "blockquote"]
    ruler.at("table", _table, {"alt": ["paragraph", "reference"]})
    ruler.at("reference", block_rules.definition)
    ruler.before("table", "guard", _guard, {"alt": ends})
    ruler.before("table", "header", block_rules.header)
    for rule in block_rules.INTERRUPTING:
        ruler.before("table", rule.__name__, rule, {"alt": ends})
    ruler.before("table", "elements", block_rules.elements, {"alt": ends if is_mdx else []})
    ruler.before("table", "statement", block_rules.statement)
    ruler.getRules("")  # Fills a cache that threads would otherwise race to fill.
    return parser


_PARSERS = {is_mdx: _build_parser(is_mdx=is_mdx) for is_mdx in (False, True)}
