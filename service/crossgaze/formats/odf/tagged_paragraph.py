"""A paragraph as the pipeline sees it: text with numbered tags, each of which stands for a piece.

Text in the paragraph's ordinary format has no tag, so that a word which the translation adds has
that format too.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

import regex

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.odf.paragraph_pieces import Piece
from crossgaze.formats.odf.span_styles import Format
from crossgaze.formats.xml.elements import escaped, unescaped
from crossgaze.formats.zipped.inline_spans import InlineSpans
from crossgaze.text.document import Document
from crossgaze.text.inline.codes import CodeKind
from crossgaze.text.language.scripts import UNSPACED
from crossgaze.text.markup.blocks import (
    WALL,
    has_prose,
    sections,
)
from crossgaze.text.spans import OBJECT, Span

TAG = re.compile(r"<(?P<closes>/)?(?:sup )?(?P<number>\d+)(?P<empty>/)?>")
_LETTER = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]"
_EDGE_WORDS = regex.compile(rf"(\A{_LETTER}++|(?<!{_LETTER}){_LETTER}++\Z)", regex.VERSION1)
_WORD = regex.compile(rf"{_LETTER}+", regex.VERSION1)
# The pipeline puts white space back only if it is written as an entity.
_UNUSUAL_SPACE = re.compile(r"(?<= ) |[^\S ]")
_LONE_SPACE_BEFORE = re.compile(r" \S")
_SEEN = {"object": "[…]", "picture": "[…]", "tab": " ", "line": " "}
_NEAR = 200  # characters
_KINDS: dict[str, CodeKind] = {"enter": "open", "start": "open", "leave": "close", "end": "close"}


class TaggedParagraph:
    def __init__(self, pieces: list[Piece]) -> None:
        self.ordinary = _ordinary_formats(pieces)
        self.tagged: list[Piece] = []  # by their tags' numbers
        # Tags go around words. These runs had a space at an edge, and their writer gives it back.
        self.spaced_before: set[Piece] = set()
        self.spaced_after: set[Piece] = set()
        self._holds_space = False  # until it is known whether the run ends with it
        self._parts: list[str] = []
        self._length = 0
        self._inlines = inlines = InlineSpans()
        self._run: Piece | None = None  # whose format's tag is open
        self._since_break = ""
        self._lay_out(_joined(self._in_whole_words(_joined(pieces))))
        source = "".join(self._parts)
        self.has_codes = inlines.has_codes
        self.document = Document(
            source,
            lambda: sections(inlines.read(source), len(source)),
            is_markup=True,
            is_literal=True,
        )

    def wording(self, tagged: str) -> list[str]:
        """The words of the source or of its translation."""

        def shown(tag: re.Match[str]) -> str:
            role = self.tagged[int(tag["number"])].role
            return {"object": OBJECT, "tab": " ", "line": " "}.get(role, "")

        return unescaped(TAG.sub(shown, tagged)).split()

    def shown(self, tagged: str) -> str:
        """A part of the source or of its translation, as a reader sees it."""

        def seen(tag: re.Match[str]) -> str:
            return _SEEN.get(self.tagged[int(tag["number"])].role, "")

        return unescaped(TAG.sub(seen, tagged))

    def _in_whole_words(self, pieces: list[Piece]) -> Iterator[Piece]:
        """A translation has no place for a format that ends inside a word, so the word takes it."""
        parts = (
            part
            for each in pieces
            for part in (
                [replace(each, text=text) for text in _EDGE_WORDS.split(each.text) if text]
                if each.role == "text"
                else [each]
            )
        )
        for is_word, group in groupby(parts, _is_word):
            checkpoint()
            word = list(group)
            if is_word:
                ordinary = self.ordinary[word[0].holder]
                spans = max(word, key=lambda each: (each.spans != ordinary, len(each.text))).spans
                word = [replace(each, spans=spans) for each in word]
            yield from word

    def _lay_out(self, pieces: list[Piece]) -> None:
        worded = [at for at, each in enumerate(pieces) if each.text.strip()]
        waiting: list[Piece] = []  # points do not cut a run, but stand outside its ends
        for at, piece in enumerate(pieces):
            checkpoint()
            if piece.role == "picture":
                piece.role = "object" if _is_in_sentence(pieces, at, worded) else "point"
            if piece.role == "point":
                waiting.append(piece)
                continue
            if self._run and (piece.role in _KINDS or piece.spans != self._run.spans):
                self._end_run()
            self._add_held_space()
            for point in waiting:
                self._code("void", point)
            waiting = []
            self._add(piece)
        self._end_run()
        self._add_held_space()
        for point in waiting:
            self._code("void", point)

    def _add(self, piece: Piece) -> None:
        if piece.role in _KINDS:
            self._code(_KINDS[piece.role], piece)
        elif piece.role == "object":
            self._inlines.add("object", self._tag("<{}/>", piece))
        elif piece.role == "text":
            self._add_text(piece)
        else:
            # A tab after a word or two parts columns.
            may_run_on = piece.role == "line" or has_prose(self._since_break)
            span = self._tag("<{}/>", piece)
            self._inlines.add("line" if may_run_on else "wall", span if may_run_on else WALL.span)
            self._since_break = ""

    def _add_text(self, piece: Piece) -> None:
        text = piece.text
        self._since_break = (self._since_break + text)[-_NEAR:]
        if not self._run and piece.spans != self.ordinary[piece.holder]:
            if text.isspace():
                self._add_blank(piece)
                return
            if _LONE_SPACE_BEFORE.match(text):
                self._inlines.add("long text", self._write(" "))
                self.spaced_before.add(piece)
                text = text[1:]
            self._run = piece
            # The pipeline knows a figure's raised digits by HTML's tag.
            pattern = "<sup {}>" if _is_raised(piece) else "<{}>"
            self._inlines.add("open", self._tag(pattern, piece))
        if self._run and text.endswith(" ") and not text[-2:-1].isspace():
            text, self._holds_space = text[:-1], True
        text = _UNUSUAL_SPACE.sub(lambda space: _entity(space[0]), escaped(text))
        self._inlines.add("long text", self._write(text))

    def _add_blank(self, piece: Piece) -> None:
        """Spaces with a format of their own, such as an underline, move together with it."""
        start, _ = self._tag("<{}>", piece)
        self._write("".join(map(_entity, piece.text)))
        _, end = self._tag("</{}>", piece)
        self._inlines.add("blank", (start, end))

    def _add_held_space(self) -> None:
        if self._holds_space:
            self._inlines.add("long text", self._write(" "))
            self._holds_space = False

    def _end_run(self) -> None:
        if self._run:
            self._inlines.add("close", self._tag("</{}>", self._run))
            if self._holds_space:
                self.spaced_after.add(self._run)
            self._run = None

    def _code(self, kind: CodeKind, piece: Piece) -> None:
        self._inlines.add(kind, self._tag("<{}/>", piece))

    def _tag(self, pattern: str, piece: Piece) -> Span:
        self.tagged.append(piece)
        return self._write(pattern.format(len(self.tagged) - 1))

    def _write(self, text: str) -> Span:
        self._parts.append(text)
        self._length += len(text)
        return self._length - len(text), self._length


def _ordinary_formats(pieces: list[Piece]) -> dict[Piece | None, Format]:
    """For the paragraph and each link in it: the plainest format that has words."""
    letters: defaultdict[Piece | None, Counter[Format]] = defaultdict(Counter)
    for each in pieces:
        if any(map(str.isalpha, each.text)):
            letters[each.holder][each.spans] += len(each.text)

    def plainest(counts: Counter[Format]) -> Format:
        def plainness(spans: Format) -> tuple[bool, bool, int]:
            stands_out = any(look.is_emphatic or look.is_raised for look in spans)
            return not spans, not stands_out, counts[spans]

        return max(counts, key=plainness)

    return defaultdict(tuple, {holder: plainest(counts) for holder, counts in letters.items()})


def _joined(pieces: Iterable[Piece]) -> list[Piece]:
    """With one piece for each run of text that looks alike."""
    joined = []
    for _, group in groupby(pieces, lambda each: each.spans if each.role == "text" else each):
        first, *rest = group
        text = "".join([first.text, *(each.text for each in rest)])
        joined.append(replace(first, text=text) if rest else first)
    return joined


def _is_word(piece: Piece) -> bool:
    return bool(_WORD.fullmatch(piece.text)) and not _is_raised(piece)


def _is_raised(piece: Piece) -> bool:
    return any(look.is_raised for look in piece.spans)


def _is_in_sentence(pieces: list[Piece], at: int, worded: list[int]) -> bool:
    """Whether a picture stands for a word, as a formula or a key's icon does."""
    if not worded or at > worded[-1]:
        return False
    return at > worded[0] or pieces[worded[0]].text.lstrip()[0].islower()


def _entity(character: str) -> str:
    # HTML's rules, by which entities are read, have another character at U+0085.
    return character if character == "\x85" else f"&#{ord(character)};"
