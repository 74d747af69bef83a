"""Translate texts sentence by sentence."""

from collections.abc import Iterator
from contextlib import closing

from crossgaze.engine.scheduler import Scheduler
from crossgaze.engine.tasks import Hypothesis
from crossgaze.errors import InvalidRequestError
from crossgaze.options import TranslateRequest
from crossgaze.pipeline.planning import SearchPlan
from crossgaze.pipeline.routes import Route
from crossgaze.pipeline.tokens import source_tokens, target_tokens
from crossgaze.results import Alternative, Sentence, Span, Translation, TranslationWarning
from crossgaze.text.offsets import translation_to_utf16
from crossgaze.text.sentences import sentence_spans, trimmed
from crossgaze.text.vocabulary import Tokenized


def translate(scheduler: Scheduler, route: Route, request: TranslateRequest) -> list[Translation]:
    plan = SearchPlan(route, request)
    encode = route.model.source_vocabulary.encode
    documents = [
        {span: encode(text[slice(*span)]) for span in _spans(text, route, request)}
        for text in request.texts
    ]
    if request.prefix and any(len(each) > 1 for each in documents):
        raise InvalidRequestError("prefix: needs one sentence; or set split_sentences to false")
    tasks = [plan.task(each.ids) for sentences in documents for each in sentences.values()]
    with closing(scheduler.search(route.model.engine, plan.beam_size, tasks)) as found:
        return [
            _assemble(route, request, text, sentences, found)
            for text, sentences in zip(request.texts, documents, strict=True)
        ]


def _spans(text: str, route: Route, request: TranslateRequest) -> list[Span]:
    if request.raw:
        return [(0, len(text))]
    if request.split_sentences:
        return sentence_spans(text, route.direction.source)
    return [trimmed(text, 0, len(text))] if text.strip() else []


def _assemble(
    route: Route,
    request: TranslateRequest,
    text: str,
    sentences: dict[Span, Tokenized],
    found: Iterator[list[Hypothesis]],
) -> Translation:
    result = Translation(
        "", route.direction.source, route.direction.target, route.model.name, [], []
    )
    done = 0
    for (start, end), source in sentences.items():
        best, *others = next(found)
        result.text += text[done:start]
        done, offset = end, len(result.text)
        output = _written(route, request, best, offset)
        result.text += output.text
        alternatives = [_written(route, request, each, 0) for each in others]
        sentence = Sentence((start, end), (offset, len(result.text)), best.score, alternatives)
        if request.attention:
            spans = [(start + first, start + last) for first, last in source.spans]
            sentence.source_tokens = source_tokens(route, source.ids, spans)
            sentence.target_tokens, sentence.attention = output.target_tokens, output.attention
        if best.truncated:
            message = f"the translation stops at the limit of {len(best.ids)} tokens (max_tokens)"
            result.warnings.append(TranslationWarning("truncated", message, (start, end)))
        result.sentences.append(sentence)
    result.text += text[done:]
    if request.offsets == "utf16":
        translation_to_utf16(result, text)
    return result


def _written(
    route: Route, request: TranslateRequest, found: Hypothesis, offset: int
) -> Alternative:
    decoded = route.model.target_vocabulary.decode(found.ids if found.truncated else found.ids[:-1])
    written = Alternative(decoded.text, found.score)
    if request.attention:
        spans = [(offset + start, offset + end) for start, end in decoded.spans]
        written.target_tokens = target_tokens(route, found.ids, spans, found.log_probs)
        written.attention = found.attention
    return written
