"""Cut a text into as few parts as a model can read, of about one size and at sentence ends."""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.document import Document
from crossgaze.text.language.sentences import clause_spans, sentence_spans
from crossgaze.text.preprocess.vocabulary import Vocabulary
from crossgaze.text.spans import Span

_LONGEST_PIECE = 32  # characters


class Part(NamedTuple):
    """A span of a text that a model can read at once, and the sentences in it."""

    span: Span
    sentences: list[Span]


def parts_of(document: Document, language: str, vocabulary: Vocabulary, room: int) -> list[Part]:
    """Cut a text. A blank one has no parts, and one that fits is left whole."""
    text, sentences = document.source, list(_sentences(document, language))
    if len(text) <= room * _LONGEST_PIECE and len(vocabulary.ids(text)) <= room:
        return [Part((0, len(text)), sentences)] if sentences else []
    pieces = [each for span in sentences for each in _fitting(text, span, vocabulary, room)]
    left = sum(tokens for _, tokens in pieces)
    groups: list[list[Span]] = []
    size = wanted = 0.0
    for span, tokens in pieces:
        if not groups or size + tokens > room or size + tokens / 2 > wanted:
            groups.append([])
            size, wanted = 0, left / ceil(left / (0.95 * room))
        groups[-1].append(span)
        size, left = size + tokens, left - tokens
    return [part for group in groups for part in _checked(text, group, vocabulary, room)]


def _sentences(document: Document, language: str) -> Iterator[Span]:
    for section in document.read():
        for block in section.blocks:
            for span in sentence_spans(block.content.text, language):
                yield block.content.origin(*span)


def _fitting(
    text: str, span: Span, vocabulary: Vocabulary, room: int
) -> Iterator[tuple[Span, int]]:
    """A sentence, or its clauses if it is too long, each with its number of tokens."""
    checkpoint()
    start, sentence = span[0], text[slice(*span)]
    if (count := len(vocabulary.ids(f" {sentence}"))) <= room:
        yield span, max(count, 1)
        return
    starts = [first for first, _ in vocabulary.encode(sentence).spans]
    for first, last in clause_spans(sentence, starts, max(room // 4, 1)):
        yield (start + first, start + last), max(len(vocabulary.ids(sentence[first:last])), 1)


def _checked(text: str, group: list[Span], vocabulary: Vocabulary, room: int) -> Iterator[Part]:
    """Halve a group until it fits, since what lies between its sentences takes tokens too."""
    checkpoint()
    start, end = span = group[0][0], group[-1][1]
    if end - start <= 1 or len(vocabulary.ids(text[start:end])) <= room:
        yield Part(span, group)
        return
    if len(group) == 1:
        group = [(start, middle := (start + end) // 2), (middle, end)]
    for half in (group[: len(group) // 2], group[len(group) // 2 :]):
        yield from _checked(text, half, vocabulary, room)
