"""Score and align translations that the caller already has."""

from contextlib import closing

from crossgaze.catalog.loaded import Route
from crossgaze.engine.scheduler import Scheduler
from crossgaze.engine.tasks import Scored, ScoreTask
from crossgaze.errors import InvalidRequestError
from crossgaze.pipeline.offsets import alignment_to_utf16
from crossgaze.pipeline.search_tasks import default_ranking
from crossgaze.requests import AlignRequest
from crossgaze.results import AlignResult, Link, TranslationWarning
from crossgaze.text.language.words import spaced_spans, word_spans
from crossgaze.text.source.normalize import normalized
from crossgaze.text.source.vocabulary import Vocabulary
from crossgaze.text.spans import Mapped, Span
from crossgaze.text.target.alignment import LINK_THRESHOLD, Side, WordAlignment
from crossgaze.text.target.checks import findings


class _Text:
    """One side of a pair. The model reads it normalised; words are spans of the caller's text."""

    def __init__(self, text: str, vocabulary: Vocabulary, tokenized: bool) -> None:
        plain = normalized(Mapped.verbatim(text))
        tokens = vocabulary.encode(plain.text)
        self.ids = tokens.ids
        if tokenized:
            words = spaced_spans(text)
        else:
            words = [plain.origin(*each) for each in word_spans(plain.text, tokens.spans)]
        self.side = Side(text, words, [plain.origin(*each) for each in tokens.spans])

    def word(self, index: int) -> Span:
        return self.side.words[index]


def align(scheduler: Scheduler, route: Route, request: AlignRequest) -> list[AlignResult]:
    model, engine = route.model, route.model.engine
    model.require_attention("pairs")
    layers, heads = engine.dimensions.layers, engine.dimensions.heads
    if any(each.layer >= layers or each.head >= heads for each in request.heads or ()):
        raise InvalidRequestError(
            f"heads: {model.name} has {layers} layers of {heads} heads, from 0"
        )
    mixes = engine.mixes_for(request.heads) if request.heads else engine.head_mixes
    texts, tasks = [], []
    for index, pair in enumerate(request.pairs):
        for field, text in pair:
            route.refuse_endless(f"pairs.{index}.{field}", text)
        source = _Text(pair.text, model.source_vocabulary, request.tokenized)
        target = _Text(pair.translation, model.target_vocabulary, request.tokenized)
        try:
            ids = route.framed(source.ids), route.ended(target.ids)
        except InvalidRequestError as error:
            raise InvalidRequestError(f"pairs.{index}.{error}") from None
        texts.append((source, target))
        tasks.append(ScoreTask(*ids, default_ranking(route), kinds=(), head_mixes=mixes))
    with closing(scheduler.score(engine, tasks)) as scores:
        return [
            _result(route, request, *pair, scored)
            for pair, scored in zip(texts, scores, strict=True)
        ]


def _result(
    route: Route, request: AlignRequest, source: _Text, target: _Text, scored: Scored
) -> AlignResult:
    assert scored.aligned is not None
    attention = route.between_texts(scored.aligned, len(source.ids), len(target.ids))
    alignment = WordAlignment(attention, source.side, target.side)
    links = list(
        alignment.links(LINK_THRESHOLD if request.threshold is None else request.threshold)
    )
    result = AlignResult(
        score=scored.score,
        alignment=[Link(source.word(i), target.word(j), weight) for i, j, weight in links],
        warnings=[TranslationWarning(*each) for each in findings(alignment, attends=True)],
        pharaoh=" ".join(f"{i}-{j}" for i, j, _ in links) if request.tokenized else None,
    )
    if request.offsets == "utf16":
        alignment_to_utf16(result, source.side.text, target.side.text)
    return result
