"""Cut a block into the sentences that go to the model, each with its tags and line breaks."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from crossgaze.text.document import OBJECT, Block, Mark
from crossgaze.text.language.sentences import clause_spans, sentence_spans
from crossgaze.text.source.glossary import Glossary, TermMatch
from crossgaze.text.source.normalize import normalized
from crossgaze.text.source.placeholders import Masked, Placeholder, masked
from crossgaze.text.source.vocabulary import Vocabulary
from crossgaze.text.spans import Mapped, Span

# Models learn from sentences, and start to drop clauses well before their hard limit.
_LONGEST_SENTENCE = 128
_CLAUSE_TOKENS = 48
_STAND_IN_TOKENS = 4
_BRACKETED = re.compile(r"[(\[]\w[^()\[\]]*(?<! )[)\]]")
_SPACES = re.compile(r"\s+")


class Gap(NamedTuple):
    """White space that must come back as it was written: a line break or an entity."""

    span: Span
    wraps: bool


@dataclass(frozen=True)
class Segment:
    block: Block
    span: Span  # what the translation replaces: the sentence, and tags that open or close in it
    content: Mapped  # normalised, with an OBJECT for each piece
    pieces: list[Placeholder]
    terms: list[TermMatch]
    marks: list[Mark]
    gaps: list[Gap]
    cut_from: Span | None  # the overlong sentence that this is the first part of
    prefix: str = ""  # the caller's start of the translation

    @property
    def has_words(self) -> bool:
        return any(map(str.isalpha, self.content.text))


@dataclass(frozen=True)
class Segmenter:
    language: str
    vocabulary: Vocabulary
    room: int  # the tokens that the model can read
    glossary: Glossary
    split_sentences: bool = True

    def segments(self, source: str, block: Block) -> Iterator[Segment]:
        whole = masked(source, normalized(block.content), self.vocabulary.can_spell, self.glossary)
        content, layout = whole.content, _Layout(source, block)
        term_starts = [term.span[0] for term in whole.terms]
        for start, end, cut_from in self._spans(whole):
            own = content.cut(start, end)
            first, last = own.origin(0, end - start)
            span, marks = layout.claim(first, last)
            terms = whole.terms[bisect_left(term_starts, first) : bisect_left(term_starts, last)]
            objects = [own.origin(*each.span()) for each in re.finditer(OBJECT, own.text)]
            yield Segment(
                block=block,
                span=span,
                content=own,
                pieces=[whole.pieces[at] for at, _ in objects],
                terms=[term for term in terms if term.span[1] <= last],
                marks=marks,
                gaps=layout.gaps(own),
                cut_from=cut_from,
            )

    def _spans(self, whole: Masked) -> Iterator[tuple[int, int, Span | None]]:
        content = whole.content

        def as_word(match: re.Match[str]) -> str:
            return (
                OBJECT if whole.pieces[content.starts[match.start()]].kind == "decoration" else "X"
            )

        text = re.sub(OBJECT, as_word, content.text)
        found = sentence_spans(text, self.language) if self.split_sentences else [(0, len(text))]
        terms = [content.locate(*term.span) for term in whole.terms]
        term_ends = {at: end for start, end in terms for at in range(start + 1, end)}
        for start, end in _joined_within_terms(found, term_ends):
            parts = self._clauses(text[start:end], content.text[start:end])
            cut_from = content.origin(start, end) if len(parts) > 1 else None
            done = 0
            for first, last in parts:
                # A cut that falls within a term moves to the term's end.
                first, last = max(first, done), term_ends.get(start + last, start + last) - start
                done = last
                part = text[start + first : start + last]
                # Decorations at either end stay where they are, outside the sentence.
                first += len(part) - len(part.lstrip(f" {OBJECT}"))
                last -= len(part) - len(part.rstrip(f" {OBJECT}"))
                # So do brackets around all of it, which models tend to drop.
                if _BRACKETED.fullmatch(text, start + first, start + last):
                    first, last = first + 1, last - 1
                if first < last:
                    yield start + first, start + last, cut_from
                    cut_from = None

    def _clauses(self, sentence: str, with_objects: str) -> list[Span]:
        limit = min(_LONGEST_SENTENCE, self.room * 2 // 3)
        objects = [each.start() for each in re.finditer(OBJECT, with_objects)]
        if len(sentence) + 1 + _STAND_IN_TOKENS * len(objects) <= limit:
            return [(0, len(sentence))]
        tokens = self.vocabulary.encode(sentence.replace(OBJECT, "X")).spans
        starts = sorted([start for start, _ in tokens] + objects * _STAND_IN_TOKENS)
        if len(starts) <= limit:
            return [(0, len(sentence))]
        return clause_spans(sentence, starts, min(limit, _CLAUSE_TOKENS))


def _joined_within_terms(sentences: list[Span], inside_terms: Container[int]) -> list[Span]:
    """No sentence ends within a term such as "Yahoo! Mail"."""
    joined: list[Span] = []
    for start, end in sentences:
        if joined and joined[-1][1] in inside_terms:
            start = joined.pop()[0]
        joined.append((start, end))
    return joined


class _Layout:
    """A block's tags and gaps, handed out sentence by sentence."""

    def __init__(self, source: str, block: Block) -> None:
        self._marks = block.marks
        self._mark_starts = [mark.span[0] for mark in block.marks]
        self._partners: dict[int, int] = {}
        opened: list[int] = []
        for index, mark in enumerate(block.marks):
            if mark.kind == "open":
                opened.append(index)
            elif mark.kind == "close" and opened:
                self._partners |= {index: opened[-1], opened.pop(): index}
        self._claimed = 0
        self._gaps = list(_gaps(source, block.content))
        self._gap_starts = [gap.span[0] for gap in self._gaps]

    def claim(self, start: int, end: int) -> tuple[Span, list[Mark]]:
        """The tags within a span, and those that touch it and pair with one within."""
        marks, partners = self._marks, self._partners
        inner = range(bisect_left(self._mark_starts, start), bisect_left(self._mark_starts, end))
        first, last = inner.start, inner.stop
        index, edge = first - 1, start
        while index >= self._claimed and marks[index].span[1] == edge:
            edge = marks[index].span[0]
            if partners.get(index, -1) in inner:
                first, start = index, edge
            index -= 1
        index, edge = last, end
        while index < len(marks) and marks[index].span[0] == edge:
            edge = marks[index].span[1]
            if partners.get(index, -1) in inner:
                last, end = index + 1, edge
            index += 1
        self._claimed = last
        return (start, end), marks[first:last]

    def gaps(self, sentence: Mapped) -> list[Gap]:
        """Those inside a protected piece are copied with it, and are not listed."""
        start, end = sentence.origin(0, len(sentence.text))
        within = self._gaps[
            bisect_left(self._gap_starts, start) : bisect_left(self._gap_starts, end)
        ]
        return [
            gap for gap in within if OBJECT not in sentence.text[slice(*sentence.locate(*gap.span))]
        ]


def _gaps(source: str, content: Mapped) -> Iterator[Gap]:
    for match in _SPACES.finditer(content.text):
        start, end = match.span()
        if match[0] == " " == source[content.starts[start]]:
            continue
        # A tag may stand in the middle of white space.
        cuts = [at for at in range(start + 1, end) if content.starts[at] > content.ends[at - 1]]
        for first, last in zip([start, *cuts], [*cuts, end], strict=True):
            span = content.origin(first, last)
            if re.search(r"[\n\r\x0b\x0c\x85\u2028\u2029]", content.text[first:last]):
                yield Gap(span, wraps=True)
            elif "&" in source[slice(*span)]:
                yield Gap(span, wraps=False)


def raw_segment(block: Block, glossary: Glossary) -> Segment:
    """A whole block of plain text, untouched."""
    content = block.content
    return Segment(
        block, (0, len(content.text)), content, [], glossary.matches(content.text), [], [], None
    )
