"""Cut a document into the sentences that go to the model, each with its tags and line breaks."""

import re
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text import sizes
from crossgaze.text.document import Document, Kept
from crossgaze.text.inline.block import Block, Syntax
from crossgaze.text.inline.codes import InlineCode, packed
from crossgaze.text.inline.list_labels_and_menus import is_lone_letter, menu_items
from crossgaze.text.inline.sub_superscripts import with_whole_figures
from crossgaze.text.language.icu_choices import CHOICE
from crossgaze.text.language.sentences import clause_spans, ends_with_stop, sentence_spans
from crossgaze.text.markup.code_lines import is_code_block
from crossgaze.text.preprocess.glossary import Glossary, TermMatch
from crossgaze.text.preprocess.icu_branches import (
    MOST_CASES,
    Brancher,
    MessageSyntax,
    Turn,
    unquoted,
)
from crossgaze.text.preprocess.layout import Gap, Layout
from crossgaze.text.preprocess.placeholders import Masked, Placeholder, masked
from crossgaze.text.preprocess.plain_markup import with_typed_markup
from crossgaze.text.preprocess.separate_texts import separate_texts
from crossgaze.text.preprocess.user_patterns import Protection
from crossgaze.text.preprocess.vocabulary import Vocabulary
from crossgaze.text.spans import OBJECT, Edit, Mapped, Span, object_places, starting_in
from crossgaze.util.records import record

# Models learn from sentences, and start to drop clauses well before their hard limit.
_LONGEST_SENTENCE = 128
_CLAUSE_TOKENS = 48
_STAND_IN_TOKENS = 4
_MOST_MARKUP = 8  # times the length of a sentence with choices, since each case repeats it
_OBJECTS = re.compile(OBJECT)
_BRACKETED = re.compile(r"[(\[]\w[^()\[\]]*(?<! )[)\]]")
_UNBRANCHED = (
    "this ICU choice is not translated by branch: it is malformed, is in an attribute, "
    f"or has over {MOST_CASES} cases or a # that cannot move"
)


@record
class Segment:
    """What a model translates at one go: a sentence, or a part of an overlong one."""

    span: Span  # what the translation replaces: the sentence, and tags that open or close in it
    content: Mapped  # normalised, with an OBJECT for each placeholder
    terms: list[TermMatch]
    placeholders: list[Placeholder] = field(default_factory=list)
    codes: Sequence[InlineCode] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    syntax: Syntax | None = None
    cut_from: Span | None = None  # the overlong sentence that this is the first part of
    in_attribute: bool = False
    hidden_marks: Mapping[int, str] | None = None  # as in `Masked`
    keeps_order: bool = False  # its codes and placeholders must not change places

    @property
    def has_words(self) -> bool:
        return any(map(str.isalpha, self.content.text))


class Reached(NamedTuple):
    """A notice that no later segment or edit of the document lies before this position."""

    position: int


Step = Segment | Edit | Kept | Turn


@dataclass(frozen=True)
class Segmenter:
    """Cuts documents in one language into segments that one model can read."""

    language: str
    target_language: str
    vocabulary: Vocabulary
    room: int  # the number of tokens that the model can read
    glossary: Glossary
    protection: Protection
    split_sentences: bool = True
    longest: int = _LONGEST_SENTENCE  # tokens
    is_one: Callable[[str], bool] | None = None  # whether several sentences must stay together

    def walk(self, document: Document) -> Iterator[Step | Reached]:
        """Give a document's steps in order. In each section, text inside tags comes first, since
        the sentences copy those tags."""
        held: Block | None = None  # the end of an unfinished block
        reached = 0
        for section in document.read():
            if reached:
                yield Reached(reached)
            yield from section.edits
            yield from section.kept
            for block in section.attributes:
                yield from self.segments(document, block, in_attribute=True)
            for block in section.blocks:
                held = yield from self.segments(document, _joined(held, block) if held else block)
            reached = min([section.end, *_starts(held)]) if held else section.end

    def whole(self, document: Document) -> Segment:
        """A plain text as one segment, whatever its length, without the white space at its ends."""
        text = document.source
        start = len(text) - len(text.lstrip())
        block = Block(Mapped.verbatim(text.strip(), start))
        whole = self._masked(document, block)
        segment = _segment(whole, Layout(document, block), (0, len(whole.content.text)))
        return replace(segment, span=(start, len(text.rstrip())), gaps=[])

    def segments(
        self, document: Document, block: Block, *, in_attribute: bool = False
    ) -> Generator[Step, None, Block | None]:
        """Cut a block into segments. Returns an unfinished block's end, which must wait for
        more."""
        if document.is_literal and not document.is_rich_text:
            return (yield from self._segments(document, block, in_attribute))
        if is_code_block(block, document.source):
            return None
        parts, edits = with_typed_markup(document, block, self.language, self.protection)
        yield from edits
        if self.split_sentences:
            parts = [x for part in parts for x in separate_texts(document, part, self.language)]
        held = None
        for part in parts:
            if len(parts) > 1 and is_code_block(part, document.source):
                continue
            for item in menu_items(part) if part.codes else [part]:
                held = yield from self._segments(document, item, in_attribute)
        return held

    def _segments(
        self, document: Document, block: Block, in_attribute: bool
    ) -> Generator[Step, None, Block | None]:
        checkpoint()
        if document.is_rich_text and is_lone_letter(block):
            return None
        if block.codes:
            block = with_whole_figures(block)
        written = block
        has_choice = not document.is_literal and CHOICE.search(block.content.text)
        may_branch = has_choice and not in_attribute
        if may_branch or (document.doubles_apostrophes and not document.is_literal):
            doubles = (
                document.doubles_apostrophes or bool(block.codes) or "''" in block.content.text
            )
            syntax = MessageSyntax(block.syntax, doubles)
            block = replace(block, content=unquoted(block.content), syntax=syntax)
        whole, layout = self._masked(document, block), Layout(document, block)
        content = whole.content
        text = _OBJECTS.sub(partial(_as_word, whole), content.text)
        sentences = self._sentences(whole, text)
        ready = _settled(sentences, len(text), block) if block.unfinished else len(sentences)
        for index, sentence in enumerate(sentences[:ready]):
            if has_choice and CHOICE.search(_cut(written, edges := content.origin(*sentence)).text):
                if may_branch and (cases := self._cases(document, written, block, layout, edges)):
                    yield from cases
                    continue
                yield Kept(edges, _UNBRANCHED)
            is_cut_short = block.unfinished and index == len(sentences) - 1
            for start, end, cut_from in self._parts(whole, text, sentence, is_cut_short):
                yield _segment(whole, layout, (start, end), block.syntax, cut_from, in_attribute)
        if ready == len(sentences):
            return None
        start = content.starts[sentences[ready][0]]
        rest = written.content.cut(written.content.position(start))
        standalone = {at: each for at, each in block.standalone.items() if at >= start}
        return Block(rest, layout.unclaimed, written.syntax, standalone=standalone)

    def _cases(
        self, document: Document, written: Block, block: Block, layout: Layout, edges: Span
    ) -> list[Step]:
        """The steps for each case of a sentence's choices. `written` still has ICU's quoting."""
        span, codes = layout.claim(*edges, peek=True)
        sentence = replace(block, content=_cut(written, edges), codes=codes, unfinished=False)
        if span[1] - span[0] > _MOST_MARKUP * len(sentence.content.text) + sizes.PIECE:
            return []
        languages = self.language, self.target_language
        found = Brancher(sentence, span, languages, document.is_flutter).cases()
        if not found:
            return []
        layout.claim(*edges)
        steps: list[Step] = []
        for turn, case, counts in found[0]:
            steps.append(turn)
            steps += self.segments(replace(document, counts=counts, is_literal=True), case)
        return [*steps, found[1]]

    def _masked(self, document: Document, block: Block) -> Masked:
        return masked(
            document, block, self.language, self.vocabulary, self.glossary, self.protection
        )

    def _sentences(self, whole: Masked, text: str) -> list[Span]:
        if not self.split_sentences:
            return [(0, len(text))] if text else []
        # No sentence ends within a term such as "Yahoo! Mail".
        joined: list[Span] = []
        for start, end in sentence_spans(text, self.language):
            if joined and joined[-1][1] in whole.term_ends:
                start = joined.pop()[0]
            joined.append((start, end))
        if len(joined) > 1 and self.is_one and self.is_one(whole.content.text):
            return [(joined[0][0], joined[-1][1])]
        return joined

    def _parts(
        self, whole: Masked, text: str, sentence: Span, is_cut_short: bool
    ) -> Iterator[tuple[int, int, Span | None]]:
        """A sentence or its clauses. The first of several clauses has the whole sentence's span."""
        start, end = sentence
        parts = self._clauses(text[start:end], whole.content.text[start:end])
        is_divided = len(parts) > 1 or (is_cut_short and not ends_with_stop(text[start:end]))
        cut_from = whole.content.origin(start, end) if is_divided else None
        done = 0
        for first, last in parts:
            # A cut that falls within a term moves to the term's end.
            first, last = max(first, done), whole.term_ends.get(start + last, start + last) - start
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
        limit = min(self.longest, self.room * 2 // 3)
        if len(sentence) + 1 + _STAND_IN_TOKENS * with_objects.count(OBJECT) <= limit:
            return [(0, len(sentence))]
        objects = object_places(with_objects)
        shown = sentence.replace(OBJECT, "X")
        if len(self.vocabulary.ids(shown)) + len(objects) * _STAND_IN_TOKENS <= limit:
            return [(0, len(sentence))]
        tokens = self.vocabulary.encode(shown).spans
        starts = sorted([start for start, _ in tokens] + objects * _STAND_IN_TOKENS)
        return clause_spans(sentence, starts, min(limit, _CLAUSE_TOKENS))


def _segment(
    whole: Masked,
    layout: Layout,
    part: Span,
    syntax: Syntax | None = None,
    cut_from: Span | None = None,
    in_attribute: bool = False,
) -> Segment:
    """A part of a block, with the terms, placeholders, tags and line breaks that fall in it."""
    checkpoint()
    own = whole.content.cut(*part)
    first, last = own.origin(0, len(own.text))
    span, codes = layout.claim(first, last)
    terms = [term for term in starting_in(whole.terms, (first, last)) if term.span[1] <= last]
    placeholders = [whole.placeholders[own.starts[at]] for at in object_places(own.text)]
    gaps = layout.gaps(own)
    return Segment(
        span,
        own,
        terms,
        placeholders,
        packed(codes),
        gaps,
        syntax,
        cut_from,
        in_attribute,
        whole.hidden_marks,
        layout.keeps_order(span),
    )


def _cut(block: Block, span: Span) -> Mapped:
    return block.content.cut(*block.content.locate(*span))


def _as_word(whole: Masked, match: re.Match[str]) -> str:
    """For finding sentences, a placeholder is a capitalised word, unless it only decorates.
    Before a period it is a number, since a lone capital there would be an initial."""
    placeholder = whole.placeholders[whole.content.starts[match.start()]]
    if placeholder.kind == "decoration":
        return OBJECT
    return "9" if match.string.startswith(". ", match.end()) else "X"


def _settled(sentences: list[Span], length: int, block: Block) -> int:
    """How many of an unfinished block's sentences need not wait for the rest of it."""
    clear_of_the_end = sum(start <= length - sizes.MARGIN for start, _ in sentences[1:])
    if clear_of_the_end or block.size < sizes.LOOKAHEAD:
        return clear_of_the_end
    return len(sentences) - 1 if len(sentences) > 1 else len(sentences)  # too much to go on holding


def _joined(held: Block, block: Block) -> Block:
    return Block(
        Mapped.join([held.content, block.content]),
        held.codes + block.codes,
        held.syntax or block.syntax,
        block.unfinished,
        {**held.standalone, **block.standalone},
    )


def _starts(block: Block) -> list[int]:
    return [*block.content.starts[:1], *(code.span[0] for code in block.codes[:1])]


def raw_segment(text: str, glossary: Glossary) -> Segment:
    """A whole text as one segment, with nothing normalised or protected."""
    return Segment((0, len(text)), Mapped.verbatim(text), glossary.matches(text))
