"""Plain text: tell the text from its layout, and wrapped sentences from separate lines."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import regex

from crossgaze.text.document import Block, Document
from crossgaze.text.spans import Mapped, Span

# Lines of this many columns may have been wrapped by a program; shorter ones need other evidence.
WRAP_WIDTHS = range(40, 133)

_ENDS = r"\n\r\v\f\x1c-\x1e\x85\u2028\u2029"
_LINE = regex.compile(rf"([^{_ENDS}]*+)(\r\n|[{_ENDS}]|\Z)")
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
_CELL = regex.compile(r"\S++(?:[^\S\t]{1,2}+\S++)*+")
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{_UNSPACED}]{{1,2}}|[^\s{_UNSPACED}]++")
_WIDE = regex.compile(r"[\p{East_Asian_Width=Wide}\p{East_Asian_Width=Fullwidth}]")
_LETTER_OR_DIGIT = regex.compile(r"[\p{L}\p{N}]")
_RULE = regex.compile(r"[-=_*~+|#\s]++")
_FIELD = regex.compile(r"\p{Lu}[\w-]*+:\s")
_STOP = regex.compile(r"(?r)[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}\p{Pi}\"'\p{So}\ufe0f\s]{0,6}")
_COMMAS = (",", "，", "、", "،")
# Words that neither end a line of their own nor, capitalised, go on with a sentence.
_DANGLING = regex.compile(
    "the|an?|of|and|or|but|to|for|with|from|by|at|that|than|as|your|our|their|my|its|is|are|was"
    "|were|has|have|der|die|das|den|dem|des|eine[mnrs]?|und|oder|von|für|im|zu[mr]|le|la|les|de|du"
    "|une?|et|el|los|las|del|una|il|di|het|een|и|в|на|с|(?:Mrs?|Ms|Dr|Prof)\\."
)
_OPENER = regex.compile(
    "The|This|These|That|There|An?|We|You|He|She|It|They|Our|Your|My|Please|If|When|In|On|For|To"
    "|Do|How|What|Why|Thanks?|Der|Die|Das|Wir|Ich|Es|Bitte|Les?|La|Nous|Je|Il|El|Los"
)


@dataclass(frozen=True)
class _Line:
    cells: list[Span]
    text: str  # from the first cell to the last
    words: list[str]
    width: int  # in columns, with the margin
    quote_depth: int
    starts_item: bool
    stands_alone: bool
    ends_paragraph: bool

    @property
    def initial(self) -> str:
        first = _LETTER_OR_DIGIT.search(self.words[0])
        return first[0] if first else ""

    @property
    def stops(self) -> bool:
        return bool(_STOP.match(self.text))

    @property
    def dangles(self) -> bool:
        return bool(_DANGLING.fullmatch(self.words[-1]))

    @property
    def is_title(self) -> bool:
        long_words = [word for word in self.words if len(word) > 3]
        return bool(long_words) and all(word.istitle() for word in long_words)


def _columns(text: str) -> int:
    return len(text) if text.isascii() else len(text) + len(_WIDE.findall(text))


def _lines(source: str) -> Iterator[_Line]:
    for line in _LINE.finditer(source):
        start, end = line.span(1)
        margin = _MARGIN.match(source, start, end)
        assert margin  # every part of it is optional
        cells = [cell.span() for cell in _CELL.finditer(source, margin.end(), end)]
        text = source[cells[0][0] : cells[-1][1]] if cells else ""
        yield _Line(
            cells,
            text,
            words=_WORD.findall(text),
            width=_columns(line[1].rstrip()),
            quote_depth=margin["quotes"].count(">"),
            starts_item=bool(margin["bullet"] or _FIELD.match(text)),
            stands_alone=len(cells) != 1 or bool(margin["heading"] or _RULE.fullmatch(text)),
            ends_paragraph=line[2] in _PARAGRAPH_ENDS,
        )


def _paragraphs(source: str) -> Iterator[list[_Line]]:
    """Runs of lines that no layout parts."""
    paragraph: list[_Line] = []
    for line in _lines(source):
        if paragraph and (
            line.stands_alone
            or line.starts_item
            or line.quote_depth != paragraph[-1].quote_depth
            or paragraph[-1].stands_alone
            or paragraph[-1].ends_paragraph
        ):
            yield paragraph
            paragraph = []
        paragraph.append(line)
    yield paragraph


def _is_full(line: _Line, following: _Line, width: int) -> bool:
    """Whether the next word would hardly have fitted on the line."""
    return line.width + 1 + _columns(following.words[0]) > 0.85 * width


def _may_run_on(line: _Line, following: _Line, width: int, *, continues: bool) -> bool:
    """`continues`: the line before may run on into this one."""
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
    """For lines that may each run on into the next, which do. A list looks the same up close."""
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


def _joined(paragraph: list[_Line]) -> Iterator[list[Span]]:
    """The cells of each block."""
    # A long address overshoots the width that the other lines were wrapped to.
    width = max((line.width for line in paragraph if len(line.words) > 1), default=0)
    runs = [[paragraph[0]]]
    for line, following in pairwise(paragraph):
        if _may_run_on(line, following, width, continues=len(runs[-1]) > 1):
            runs[-1].append(following)
        else:
            runs.append([following])
    for run in runs:
        cells = [run[0].cells[0]]
        for line, wraps in zip(run[1:], _wraps(run, width), strict=True):
            if not wraps:
                yield cells
                cells = []
            cells.append(line.cells[0])
        yield cells


def _block(source: str, cells: list[Span]) -> Block:
    parts: list[Mapped] = []
    for start, end in cells:
        if parts:
            parts.append(Mapped.standing_for("\n", (parts[-1].ends[-1], start)))
        parts.append(Mapped.verbatim(source[start:end], start))
    return Block(Mapped.join(parts))


def parse_plain(source: str, newlines: Literal["auto", "break"]) -> Document:
    """With "break", every line stands alone."""
    blocks: list[Block] = []
    for paragraph in _paragraphs(source):
        if newlines == "auto" and len(paragraph) > 1:
            blocks.extend(_block(source, cells) for cells in _joined(paragraph))
        else:
            blocks.extend(_block(source, [cell]) for line in paragraph for cell in line.cells)
    return Document(source, blocks)
