"""The token lists of a result."""

from collections.abc import Sequence
from itertools import zip_longest

from crossgaze.catalog.loaded import LoadedLeg
from crossgaze.results import SourceToken, TargetToken
from crossgaze.text.spans import Span


def source_tokens(leg: LoadedLeg, ids: list[int], spans: Sequence[Span]) -> list[SourceToken]:
    piece = leg.model.source_vocabulary.piece
    placed = zip_longest(leg.frame.source(ids), [*[None] * len(leg.frame.before), *spans])
    return [SourceToken(piece(token_id), span) for token_id, span in placed]


def target_tokens(
    leg: LoadedLeg, ids: list[int], spans: Sequence[Span], log_probs: list[float]
) -> list[TargetToken]:
    """`spans` has none for the end mark."""
    piece = leg.model.target_vocabulary.piece
    return [
        TargetToken(piece(token_id), span, log_prob)
        for token_id, span, log_prob in zip(ids, [*spans, None], log_probs, strict=False)
    ]
