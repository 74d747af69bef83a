"""Find the sentences of a text."""

import sentencex

from crossgaze.results import Span


def trimmed(text: str, start: int, end: int) -> Span:
    part = text[start:end]
    start += len(part) - len(part.lstrip())
    return start, start + len(part.strip())


def sentence_spans(text: str, language: str) -> list[Span]:
    """Only white space lies between the spans."""
    boundaries = sentencex.get_sentence_boundaries(language.partition("-")[0], text)
    spans = (trimmed(text, each["start_index"], each["end_index"]) for each in boundaries)
    return [(start, end) for start, end in spans if start < end]
