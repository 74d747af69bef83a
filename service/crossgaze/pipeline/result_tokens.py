"""The token lists of a result."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from crossgaze.catalog.loaded_model import LoadedLeg
from crossgaze.results import SourceToken, TargetToken
from crossgaze.text.postprocess.detokenize import ModelOutput
from crossgaze.text.preprocess.prompt import Prompt
from crossgaze.text.spans import Span


def source_tokens(leg: LoadedLeg, ids: list[int], spans: Sequence[Span]) -> list[SourceToken]:
    piece = leg.model.source_vocabulary.piece
    placed = zip_longest(
        leg.special_tokens.source(ids), [*[None] * len(leg.special_tokens.before), *spans]
    )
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


def prompt_tokens(leg: LoadedLeg, prompt: Prompt, source: str) -> list[SourceToken]:
    """List the tokens with spans into `source`. Stand-ins and hints say what they replace."""
    origin = prompt.shown.origin
    tokens = source_tokens(leg, prompt.tokens.ids, [origin(*each) for each in prompt.tokens.spans])
    pieces = [(each.span, each.original) for each in prompt.stand_ins if each.text != each.original]
    for span, term in prompt.terms:
        if prompt.shown.text[slice(*span)] == term != (own := source[slice(*origin(*span))]):
            pieces.append((span, own))
    label(tokens[len(leg.special_tokens.before) :], prompt.tokens.spans, pieces)
    return tokens


def written_pieces(output: ModelOutput) -> Iterator[tuple[Span, str]]:
    """Give the span of each stand-in in a model's output, and the text that it stands for."""
    for at, stand_in in output.objects.items():
        if stand_in.text != stand_in.original:
            yield (at, at + 1), stand_in.original


def label(
    tokens: Sequence[SourceToken | TargetToken],
    spans: Sequence[Span],
    pieces: Iterable[tuple[Span, str]],
) -> None:
    """Set `stands_for` on the tokens that overlap each piece. `spans` are the tokens'."""
    for (start, end), piece in pieces:
        for token, (first, last) in zip(tokens, spans, strict=False):
            if first < end and start < last:
                token.stands_for = piece
