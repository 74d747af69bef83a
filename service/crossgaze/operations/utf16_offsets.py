"""Recount a result's spans in UTF-16 units, as JavaScript, Java and C# index strings."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable

from crossgaze.results import (
    AlignResult,
    AttentionResult,
    Link,
    SourceToken,
    Summary,
    TargetToken,
    Translation,
)
from crossgaze.text.spans import Span

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
Recount = Callable[[Span], Span]


def translation_to_utf16(result: Translation, text: str) -> None:
    source, target = utf16_recounter(text), utf16_recounter(result.text)
    for warning in result.warnings:
        warning.source_span = source(warning.source_span)
    _recount_links(result.alignment, source, target)
    for sentence in result.sentences:
        sentence.source_span = source(sentence.source_span)
        sentence.target_span = target(sentence.target_span)
        sentence.doubts = list(map(target, sentence.doubts))
        _recount_tokens(sentence.source_tokens, source)
        _recount_tokens(sentence.target_tokens, target)
        for alternative in sentence.alternatives:
            _recount_tokens(alternative.target_tokens, utf16_recounter(alternative.text))


def attention_to_utf16(result: AttentionResult, text: str) -> None:
    source = utf16_recounter(text)
    for warning in result.warnings:
        warning.source_span = source(warning.source_span)
    result.source_span = result.source_span and source(result.source_span)
    _recount_tokens(result.source_tokens, source)
    _recount_tokens(result.target_tokens, utf16_recounter(result.translation))


def alignment_to_utf16(result: AlignResult, text: str, translation: str) -> None:
    source = utf16_recounter(text)
    for warning in result.warnings:
        warning.source_span = source(warning.source_span)
    target = utf16_recounter(translation)
    _recount_links(result.alignment, source, target)
    result.doubts = list(map(target, result.doubts))


def summary_to_utf16(result: Summary, text: str) -> None:
    source, target = utf16_recounter(text), utf16_recounter(result.text)
    for warning in result.warnings:
        warning.source_span = source(warning.source_span)
    for sentence in result.sentences:
        sentence.target_span = target(sentence.target_span)
        for each in sentence.sources:
            each.span = source(each.span)
        _recount_tokens(sentence.source_tokens, source)
        _recount_tokens(sentence.target_tokens, target)


def _recount_links(links: Iterable[Link] | None, source: Recount, target: Recount) -> None:
    for link in links or ():
        link.source, link.target = source(link.source), target(link.target)


def utf16_recounter(text: str) -> Recount:
    doubled = [match.start() for match in _ASTRAL.finditer(text)]

    def recount(span: Span) -> Span:
        return span[0] + bisect_left(doubled, span[0]), span[1] + bisect_left(doubled, span[1])

    return recount


def _recount_tokens(tokens: Iterable[SourceToken | TargetToken] | None, recount: Recount) -> None:
    for token in tokens or ():
        token.span = token.span and recount(token.span)
