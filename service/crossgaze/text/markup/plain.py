"""Plain text: tell the text from its layout, and wrapped sentences from separate lines."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

import regex

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text import sizes
from crossgaze.text.document import Section
from crossgaze.text.language.by_language import CUES
from crossgaze.text.language.icu_choices import choices
from crossgaze.text.language.scripts import UNSPACED
from crossgaze.text.language.sentences import ends_with_stop
from crossgaze.text.long_strings import joined
from crossgaze.text.markup.blocks import WALL, Inline, Text, in_pieces, sections
from crossgaze.text.markup.code_lines import is_code
from crossgaze.text.markup.typed_tags import without_tags
from crossgaze.text.spans import Mapped, Span
from crossgaze.util.records import record

# Lines of this many columns may have been wrapped by a program; shorter ones need other evidence.
WRAP_WIDTHS = range(40, 133)

_ENDS = r"\n\r\v\f\x1c-\x1e\x85\u2028\u2029"
_LINE = re.compile(rf"([^{_ENDS}]*+)(\r\n|[{_ENDS}]|\Z)")
_PARAGRAPH_ENDS = frozenset("\v\f\x1c\x1d\x1e\u2029")
_MARGIN = regex.compile(
    r"""[\s\ufeff]*+ (?P<quotes>(?:(?!>>\w++<<|>[=\d])>\s*+)*+)
    (?: (?P<heading>\#{1,6}\s++)
      | (?P<bullet>
          (?: (?: [-*+–—·] | \d{1,3}(?:\.\d{1,3}){0,4}[.)] | \d{1,2}(?:\.\d{1,2}){1,4}(?=\s++\p{Lu})
                | \(?(?:[A-Za-z]|[ivx]{2,4}|\d{1,3})\) | (?:[a-z]|[ivx]{2,4}|[IVX]{2,4})\.(?!\s\w\.)
                | \[(?:[ xX]|\d{1,3})\] ) (?:\s++|\Z)
            | (?: [•◦▪▫‣⁃●○■□☐☑☒✓✗・①-⑳] | [\d一二三四五六七八九十]{1,3}[、）] | （\d{1,3}） ) \s*+
          ){1,3}+ ) )?""",
    regex.VERBOSE,
)
# Two spaces are a typist's habit; three are a column.
_BETWEEN_CELLS = regex.compile(r"\s{3,}+|[^\S\t]{0,2}+\t\s*+")
_WORD = regex.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]++")
_WIDE = regex.compile(r"[\p{East_Asian_Width=Wide}\p{East_Asian_Width=Fullwidth}]")
_LETTER_OR_DIGIT = regex.compile(r"[\p{L}\p{N}]")
_RULE = regex.compile(r"[-=_*~+|#\s]++")
_FIELD = regex.compile(r"\p{Lu}[\w-]*+:\s")
_FENCED = re.compile(
    r"""(?<![^\r\n]) [ \t]*+ ```[\w+\#-]*+ [ ]*+ [\r\n]++ (?: (?![ \t]*+```) [^\r\n]++ [\r\n]++ )*+
    [ \t]*+ ``` (?=[ ]*+(?![^\r\n]))""",
    re.VERBOSE,
)
_SPACE = re.compile(r"\s")
_COMMAS = (",", "，", "、", "،")
_DANGLING = regex.compile(CUES.dangling)
_OPENER = regex.compile(CUES.line_openers)
# A line this long is judged by its two ends.
_LONG_LINE = 2000

Newlines = Literal["auto", "break"]


@record
class _Line:
    """A line of plain text, with the evidence for whether a sentence runs on over its end."""

    span: Span  # from the first cell to the last
    text: str
    words: list[str]
    width: int  # in columns, with the margin
    quote_depth: int
    starts_item: bool
    may_have_cells: bool
    stands_alone: bool
    ends_paragraph: bool

    @property
    def initial(self) -> str:
        first = _LETTER_OR_DIGIT.search(self.words[0])
        return first[0] if first else ""

    @property
    def stops(self) -> bool:
        return ends_with_stop(self.text)

    @property
    def dangles(self) -> bool:
        return is_dangling(self.words[-1])

    @property
    def is_title(self) -> bool:
        long_words = [word for word in self.words if len(word) > 3]
        return bool(long_words) and all(word.istitle() for word in long_words)


def is_dangling(word: str) -> bool:
    """Whether a word needs another after it, as an article does."""
    return bool(_DANGLING.fullmatch(word))


def columns(text: str) -> int:
    return len(text) if text.isascii() else len(text) + len(_WIDE.findall(text))


def text_start(line: str) -> int:
    """Where a line's text starts, after its indent, quote marks and bullet."""
    margin = _MARGIN.match(line, 0, _LONG_LINE)
    return margin.end() if margin else 0


def _lines(source: str) -> Iterator[_Line]:
    for line in _LINE.finditer(source):
        checkpoint()
        start, end = line.span(1)
        margin = _MARGIN.match(source, start, min(end, start + _LONG_LINE))
        assert margin  # every part of it is optional
        first = margin.end()
        text = source[first : min(end, first + _LONG_LINE)]
        if is_long := len(text) < end - first:
            text += source[max(end - _LONG_LINE, first + _LONG_LINE) : end]
        last, text = end - min(len(text) - len(text.rstrip()), _LONG_LINE), text.rstrip()
        has_cells = bool(_BETWEEN_CELLS.search(text))
        width, text = columns(source[start:first] + text), without_tags(text).strip() or text
        yield _Line(
            span=(first, last),
            text=text,
            words=_WORD.findall(text),
            width=width,
            quote_depth=margin["quotes"].count(">"),
            starts_item=bool(margin["bullet"] or _FIELD.match(text)),
            may_have_cells=has_cells or is_long,
            stands_alone=has_cells
            or not text
            or bool(margin["heading"] or _RULE.fullmatch(text))
            or is_code(text),
            ends_paragraph=line[2] in _PARAGRAPH_ENDS,
        )


def _paragraphs(source: str) -> Iterator[list[_Line]]:
    """Runs of lines that no layout separates. An endless run is cut, if possible after a
    sentence."""
    paragraph: list[_Line] = []
    size = 0
    for line in _lines(source):
        if paragraph and (
            line.stands_alone
            or line.starts_item
            or line.quote_depth != paragraph[-1].quote_depth
            or paragraph[-1].stands_alone
            or paragraph[-1].ends_paragraph
            or size > 2 * sizes.LOOKAHEAD
            or (size > sizes.LOOKAHEAD and _ends_sentence(paragraph[-1], line))
        ):
            yield paragraph
            paragraph, size = [], 0
        paragraph.append(line)
        size += len(line.text) + sizes.TAG
    yield paragraph


def _ends_sentence(line: _Line, following: _Line) -> bool:
    return line.stops and not line.dangles and not following.initial.islower()


def _is_full(line: _Line, following: _Line, width: int) -> bool:
    """Whether the next word would hardly have fitted on the line."""
    return line.width + 1 + columns(following.words[0]) > 0.85 * width


def _may_run_on(line: _Line, following: _Line, width: int, *, continues: bool) -> bool:
    """Whether a sentence may run on into the next line. `continues` is that for the line before."""
    full = _is_full(line, following, width)
    wrapped = full and width in WRAP_WIDTHS
    lower = following.initial.islower()
    if line.dangles:
        return lower or not _OPENER.fullmatch(following.words[0])
    if line.stops or line.text.endswith((":", "：")):
        return wrapped or (full and lower and line.initial.isupper() and line.text.endswith("."))
    if line.text.endswith(_COMMAS) and not line.initial.islower() and not wrapped:
        is_greeting = len(line.words) <= 3 or (len(line.words) <= 5 and line.words[-1].istitle())
        if is_greeting:
            return False
    if lower:
        return True
    if _OPENER.fullmatch(following.words[0]) or (line.is_title and not line.text.endswith(_COMMAS)):
        return False
    mid_sentence = continues and line.initial.islower()
    return (full or mid_sentence) and len(line.words) >= 3 and width < WRAP_WIDTHS.stop


def _wraps(lines: list[_Line], width: int) -> list[bool]:
    """For each of these lines but the last, whether it is wrapped, or is an item of a list."""
    pairs = list(pairwise(lines))
    first, last = lines[0], lines[-1]
    wordy = sum(len(line.words) for line in lines[:-1]) >= 2.5 * len(pairs)
    finished = last.stops or last.text.endswith((":", "：", ";"))
    is_sentence = (
        wordy or (len(pairs) == 1 and first.initial.isupper())
        if finished
        else first.initial.isupper() and all(len(line.words) >= 3 for line in lines)
    )
    shows_a_wrap = any(line.dangles or after.initial.islower() for line, after in pairs)
    wraps = []
    for line, following in pairs:
        wrapped = width in WRAP_WIDTHS and _is_full(line, following, width)
        if line.dangles:
            wraps.append(following.initial.islower() or finished or wrapped)
        elif following.initial.islower():
            wraps.append(is_sentence or wrapped)
        elif following.initial.isupper() or following.initial.isdigit():
            wraps.append((finished and wrapped) or (shows_a_wrap and (finished or wrapped)))
        else:  # a script without capitals, or a symbol
            wraps.append((finished and wordy) or (wrapped and line.width >= 60))
    return wraps


def _joined(paragraph: list[_Line]) -> Iterator[list[_Line]]:
    """The lines of each block."""
    # A long address overshoots the width that the other lines were wrapped to.
    width = max((line.width for line in paragraph if len(line.words) > 1), default=0)
    runs = [[paragraph[0]]]
    for line, following in pairwise(paragraph):
        if _may_run_on(line, following, width, continues=len(runs[-1]) > 1):
            runs[-1].append(following)
        else:
            runs.append([following])
    for run in runs:
        block = [run[0]]
        for line, wraps in zip(run[1:], _wraps(run, width), strict=True):
            if not wraps:
                yield block
                block = []
            block.append(line)
        yield block


def _cells(whole: Mapped, line: _Line) -> Iterator[Inline]:
    """The line's text, with a wall between its cells."""
    start, end = line.span
    if not line.may_have_cells:
        yield from [Text(whole.cut(start, end))] if line.text else []
        return
    held = whole.cut(start, start)  # white space, which may go on in the next piece
    for piece in in_pieces(whole, start, end):
        piece, done = whole.cut(piece.starts[0] - len(held.text), piece.ends[-1]), 0
        length = len(piece.text.rstrip())
        for gap in _BETWEEN_CELLS.finditer(piece.text, 0, length):
            yield from (Text(piece.cut(done, gap.start())), WALL)
            done = gap.end()
        yield Text(piece.cut(done, length))
        held = piece.cut(max(length, len(piece.text) - sizes.PIECE))


def _without_fenced_code(source: str) -> str:
    """Blank out the code that stands between two lines of backticks, as in a chat."""
    return _FENCED.sub(lambda code: " " * len(code[0]), source) if "```" in source else source


def _with_unbroken_choices(source: str) -> str:
    """Hide the white space within ICU choices, which would otherwise be taken for layout."""

    def parts() -> Iterator[str]:
        done = 0
        for (start, end), *_ in choices(source):
            if _SPACE.search(source, start, end):
                yield from (source[done:start], _SPACE.sub("~", source[start:end]))
                done = end
        yield source[done:]

    return joined(parts())


def _inlines(source: str, newlines: Newlines) -> Iterator[Inline]:
    whole = Mapped.verbatim(source)
    for paragraph in _paragraphs(_with_unbroken_choices(_without_fenced_code(source))):
        may_wrap = newlines == "auto" and len(paragraph) > 1
        for block in _joined(paragraph) if may_wrap else ([line] for line in paragraph):
            yield from _cells(whole, block[0])
            for before, line in pairwise(block):
                yield Text(Mapped.standing_for("\n", (before.span[1], line.span[0])))
                yield from _cells(whole, line)
            yield WALL


def read_plain(source: str, newlines: Newlines) -> Iterator[Section]:
    """With "break", every line stands alone."""
    return sections(_inlines(source, newlines), len(source))


def read_unbroken(source: str) -> Iterator[Section]:
    """Read a text as one block, whatever its layout."""
    return sections(map(Text, in_pieces(Mapped.verbatim(source), 0, len(source))), len(source))
