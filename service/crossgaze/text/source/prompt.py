"""What the model is shown of a sentence: stand-ins for its pieces, and no shouting."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from crossgaze.text.document import OBJECT
from crossgaze.text.language.words import is_unspaced
from crossgaze.text.source.segments import Segment
from crossgaze.text.source.vocabulary import Tokenized, Vocabulary
from crossgaze.text.spans import Edit, Mapped, Span


@dataclass(frozen=True)
class StandIn:
    text: str
    span: Span  # in the prompt
    origin: Span  # the piece in the source
    invented: bool  # false: the piece's own text
    glued: tuple[bool, bool]  # whether a space was put before it, and after, for the model alone


@dataclass(frozen=True)
class Prompt:
    shown: Mapped
    tokens: Tokenized
    stand_ins: list[StandIn]
    terms: list[tuple[Span, str]]  # a span of the prompt, and its translation
    capitals: bool

    def tokens_in(self, span: Span) -> list[int]:
        start, end = span
        return [
            at for at, (a, b) in enumerate(self.tokens.spans) if a < end and max(b, a + 1) > start
        ]


def raw_prompt(text: Mapped, vocabulary: Vocabulary, terms: list[tuple[Span, str]]) -> Prompt:
    return Prompt(text, vocabulary.encode(text.text), [], terms, capitals=False)


def prompt_for(segment: Segment, vocabulary: Vocabulary) -> Prompt:
    content = segment.content
    capitals = is_shouted(content.text)
    if capitals:
        content = sentence_case(content)
    stand_ins: list[StandIn] = []
    edits, growth = [], 0
    # Short strings that models copy, and that fit where a name or a count would.
    taken = "\n".join([content.text, segment.prefix, *(term.target for term in segment.terms)])
    names = _unused(map("X{}".format, itertools.count(1)), taken)
    numbers = _unused(map(str, itertools.count(37, 6)), taken)
    for piece, match in zip(segment.pieces, re.finditer(OBJECT, content.text), strict=True):
        at, invented = match.start(), piece.kind != "symbol"
        text = next(numbers if piece.kind == "number" else names) if invented else piece.text
        before, after = (
            invented and edge.isalnum() and not is_unspaced(edge)
            for edge in (content.text[at - 1 : at], content.text[at + 1 : at + 2])
        )
        start = at + growth + before
        span = (start, start + len(text))
        stand_ins.append(StandIn(text, span, content.origin(at, at + 1), invented, (before, after)))
        edits.append(Edit(at, at + 1, " " * before + text + " " * after))
        growth += len(edits[-1].text) - 1
    shown = content.edited(edits)
    terms = [(shown.locate(*term.span), term.target) for term in segment.terms]
    return Prompt(shown, vocabulary.encode(shown.text), stand_ins, terms, capitals)


def with_stand_ins(translation: str, source: str, prompt: Prompt) -> Mapped:
    """A caller's translation, or its start, as the model would write it for this prompt."""
    free, edits = translation, []
    # The longest first, since $user is also the start of $username.
    for stand_in in sorted(prompt.stand_ins, key=lambda each: each.origin[0] - each.origin[1]):
        piece = source[slice(*stand_in.origin)]
        if (start := free.find(piece)) >= 0:
            end = start + len(piece)
            free = free[:start] + "\ud800" * len(piece) + free[end:]  # valid text holds none
            before = stand_in.glued[0] and translation[start - 1 : start].isalnum()
            after = stand_in.glued[1] and translation[end : end + 1].isalnum()
            edits.append(Edit(start, end, " " * before + stand_in.text + " " * after))
    return Mapped.verbatim(translation).edited(sorted(edits))


def _unused(candidates: Iterator[str], text: str) -> Iterator[str]:
    present = {*re.findall(r"X\d+", text.upper().replace("X ", "X")), *re.findall(r"\d+", text)}
    return (each for each in candidates if each not in present)


def is_shouted(text: str) -> bool:
    return text.isupper() and sum(map(str.isupper, text)) > 1


def sentence_case(content: Mapped) -> Mapped:
    first = next(at for at, each in enumerate(content.text) if each.isupper())
    # Letter by letter, since İ would grow; the pronoun I keeps its capital.
    rest = "".join(each.lower()[0] for each in content.text[first + 1 :])
    text = content.text[: first + 1] + re.sub(r"(?<= )i(?=[ '’])", "I", rest)
    return Mapped(text, content.starts, content.ends)


def hinted(prompt: Prompt, vocabulary: Vocabulary) -> Prompt | None:
    """The prompt with each term's translation in its place, which a model tends to copy.

    None if there is no term that the source vocabulary can mostly spell.
    """
    edits = [
        Edit(*span, term)
        for span, term in prompt.terms
        if 2 * sum(map(vocabulary.can_spell, term)) > len(term)
    ]
    if not edits:
        return None

    def moved(span: Span) -> Span:
        start, end = (
            at + sum(len(text) - (last - first) for first, last, text in edits if last <= at)
            for at in span
        )
        return start, end

    shown = prompt.shown.edited(edits)
    return Prompt(
        shown=shown,
        tokens=vocabulary.encode(shown.text),
        stand_ins=[replace(each, span=moved(each.span)) for each in prompt.stand_ins],
        terms=[(moved(span), term) for span, term in prompt.terms],
        capitals=prompt.capitals,
    )
