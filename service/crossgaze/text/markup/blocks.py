"""Gathers a stream of text, inline tags and breaks into blocks."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import regex

from crossgaze.text.document import OBJECT, Block, Mark
from crossgaze.text.markup.entities import Escape
from crossgaze.text.spans import Edit, Mapped, Span

_SPACES = re.compile(r"[ \t\r\n]+")
_WORDING = re.compile(rf"[^\s{OBJECT}]")
_FINISHED = regex.compile(r"""[\p{Sentence_Terminal}:;…][\p{Pe}\p{Pf}"']*$""")


@dataclass(frozen=True)
class Text:
    content: Mapped
    escape: Escape | None = None


@dataclass(frozen=True)
class Break:
    """A block always ends at a `wall`. It ends at a `line` unless the sentence runs on, and at
    a `seam` if that is all that parts a word from a capitalised one."""

    kind: Literal["wall", "line", "seam"]
    span: Span = (0, 0)


Inline = Text | Mark | Break
WALL = Break("wall")
SEAM = Break("seam")


def object_at(span: Span) -> Text:
    return Text(Mapped.standing_for(OBJECT, span))


def has_wording(text: str) -> bool:
    return _WORDING.search(text) is not None


def gather(pieces: list[Inline]) -> list[Block]:
    blocks: list[Block] = []
    texts: list[Text] = []
    marks: list[Mark] = []
    last_words = ""
    for piece, ahead in zip([*pieces, WALL], [*_text_ahead(pieces), ""], strict=True):
        if isinstance(piece, Mark):
            marks.append(piece)
        elif isinstance(piece, Text):
            texts.append(piece)
            last_words = piece.content.text.rstrip() or last_words
        elif piece.kind == "line" and _runs_on(last_words, ahead):
            texts.append(Text(Mapped.standing_for("\n", piece.span)))
        elif piece.kind != "seam" or (texts and _collide(texts[-1].content.text, ahead)):
            if any(has_wording(text.content.text) for text in texts):
                content = _fold_wraps(Mapped.join([text.content for text in texts]))
                escape = next((text.escape for text in texts if text.escape), None)
                blocks.append(Block(content, marks, escape))
            texts, marks, last_words = [], [], ""
    return blocks


def _text_ahead(pieces: list[Inline]) -> list[str]:
    """For each piece, the next visible character on its line, after a space if there is one."""
    found, ahead = [], ""
    for piece in reversed(pieces):
        found.append(ahead)
        if isinstance(piece, Text):
            text = piece.content.text
            ahead = " " * text[:1].isspace() + (text.lstrip()[:1] or ahead.lstrip())
        elif isinstance(piece, Break) and piece.kind != "seam":
            ahead = ""
    return found[::-1]


def _runs_on(before: str, ahead: str) -> bool:
    return bool(before) and ahead.islower() and not _FINISHED.search(before[-8:])


def _collide(before: str, ahead: str) -> bool:
    last, first = before[-1:], ahead[:1]
    return (last.isalnum() or last in ").:!?") and first.isalpha() and not first.islower()


def _fold_wraps(content: Mapped) -> Mapped:
    """Make each line end, with the spaces around it, a single line break."""
    edits = []
    for match in _SPACES.finditer(content.text):
        if match[0] == "\n" or not match[0].strip(" \t"):
            continue
        start, end = match.span()
        # A tag among the spaces must stay outside the folded span.
        tags = [at for at in range(start + 1, end) if content.ends[at - 1] < content.starts[at]]
        for first, last in pairwise([start, *tags, end]):
            if content.text[first:last].strip(" \t"):
                edits.append(Edit(first, last, "\n"))
    return content.edited(edits)
