"""Copy sentences and their translations out of a text, so that the text need not be kept."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.results import Match, Sentence, TranslationWarning
from crossgaze.text.spans import Span

Warnings = tuple[tuple[str, str], ...]  # codes and messages
Readable = Callable[[str, Span], str]  # gives what a reader sees of a span of a source or a chunk

_LONGEST = 2000  # characters; a sentence may hold a whole picture in a tag
_MOST_NESTED = 64  # how far back to look for the sentence whose tags hold other sentences


class Excerpt(NamedTuple):
    """A sentence with its translation or, if `confidence` is None, just the text warned about."""

    source: str = ""
    pieces: tuple[str, ...] = ()  # the translation, cut so that every second piece is doubtful
    confidence: float | None = None
    match: Match | None = None
    warnings: Warnings = ()


def as_written(text: str, span: Span) -> str:
    return text[slice(*span)]


def excerpts(
    source: str,
    translation: str,
    sentences: Sequence[Sentence],
    warnings: Sequence[TranslationWarning],
    offset: int = 0,
    readable: Readable = as_written,
) -> Iterator[tuple[int, Excerpt]]:
    """Yield each excerpt with its start in `source`. `translation` begins at target `offset`."""
    by_sentence: dict[int | None, list[TranslationWarning]] = {}
    for warning in warnings:
        by_sentence.setdefault(_holder(sentences, warning.source_span[0]), []).append(warning)
    for index, sentence in enumerate(sentences):
        checkpoint()
        cuts = _cuts(sentence.target_span, sentence.doubts)
        excerpt = Excerpt(
            shortened(readable(source, sentence.source_span)),
            _shortened([readable(translation, (a - offset, b - offset)) for a, b in cuts]),
            sentence.confidence,
            sentence.match,
            tuple((each.code, each.message) for each in by_sentence.get(index, ())),
        )
        yield sentence.source_span[0], excerpt
    for warning in by_sentence.get(None, ()):
        subject = shortened(readable(source, warning.source_span))
        yield warning.source_span[0], Excerpt(subject, warnings=((warning.code, warning.message),))


def shortened(text: str) -> str:
    return "".join(_shortened([text]))


def _shortened(pieces: list[str]) -> tuple[str, ...]:
    room, excess = _LONGEST, sum(map(len, pieces)) - _LONGEST
    if excess <= 0:
        return tuple(pieces)
    kept = []
    for piece in pieces:
        kept.append(piece[:room])
        if (room := room - len(piece)) <= 0:
            break
    return (*kept, *[""] * (len(kept) % 2), f" [… {excess:,} more characters]")


def _holder(sentences: Sequence[Sentence], position: int) -> int | None:
    """The index of the innermost sentence that contains this position of the source."""
    after = bisect_right(sentences, position, key=lambda each: each.source_span[0])
    earlier = reversed(range(max(after - _MOST_NESTED, 0), after))
    return next((at for at in earlier if position < sentences[at].source_span[1]), None)


def _cuts(whole: Span, doubts: Sequence[Span]) -> Iterator[Span]:
    bounds = [whole[0]]
    for bound in (each for doubt in sorted(doubts) for each in doubt):
        bounds.append(min(max(bound, bounds[-1]), whole[1]))
    return pairwise([*bounds, whole[1]])
