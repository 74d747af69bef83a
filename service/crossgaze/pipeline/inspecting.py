"""The raw attention of one sentence."""

import itertools

import numpy as np

from crossgaze.catalog.loaded import Route
from crossgaze.catalog.routing import Journey
from crossgaze.engine.scheduler import Scheduler
from crossgaze.engine.tasks import ScoreTask
from crossgaze.errors import InvalidRequestError
from crossgaze.pipeline.assembly import Assembly
from crossgaze.pipeline.budget import CellBudget
from crossgaze.pipeline.offsets import attention_to_utf16
from crossgaze.pipeline.search_tasks import default_ranking
from crossgaze.pipeline.searching import SentenceTranslator
from crossgaze.pipeline.tokens import source_tokens, target_tokens
from crossgaze.requests import AttentionRequest, TranslateRequest
from crossgaze.results import AttentionResult
from crossgaze.text.document import Block, Document
from crossgaze.text.source.glossary import Glossary
from crossgaze.text.source.normalize import normalized
from crossgaze.text.source.prompt import Prompt, is_shouted, sentence_case, with_stand_ins
from crossgaze.text.source.segments import Segment, Segmenter, raw_segment
from crossgaze.text.spans import Mapped, Span


def inspect(
    scheduler: Scheduler, route: Route, request: AttentionRequest, budget: CellBudget
) -> AttentionResult:
    model, engine = route.model, route.model.engine
    layers, heads = selection(route, request)
    route.refuse_endless("text", request.text)
    route.refuse_endless("translation", request.translation or "")
    search = TranslateRequest(
        text=request.text,
        target=request.target,
        raw=request.raw,
        beam_size=request.beam_size,
        attention=True,
    )
    translator = SentenceTranslator(scheduler, route, search)
    block = Block(Mapped.verbatim(request.text))
    segment = raw_segment(block, Glossary({})) if request.raw else _only_sentence(route, block)
    prompt = translator.prompt(segment)
    source = route.framed(prompt.tokens.ids)

    def check_size(rows: int) -> None:
        cells = {"cross": rows * len(source), "encoder": len(source) ** 2, "decoder": rows**2}
        budget.spend(len(layers) * len(heads) * sum(cells[kind] for kind in set(request.kinds)))

    if request.translation is None:
        check_size(translator.plan.length_limit(len(prompt.tokens.ids)))
        [candidates] = translator.translate([prompt])
        assembly = Assembly(Journey((route,)), search, Document(request.text, [block]))
        assembly.add(segment, candidates)
        searched, ids = assembly.finish(), candidates[0].hypothesis.ids
        translation, warnings = searched.text, searched.warnings
        spans = [each.span for each in searched.sentences[0].target_tokens or () if each.span]
    else:
        translation, warnings = request.translation, []
        ids, spans = _forced(route, request, translation, prompt)
        check_size(len(ids))
    whole = "cross" in request.kinds and not (request.layers or request.heads)
    mixes = engine.head_mixes if whole else None
    task = ScoreTask(source, ids, default_ranking(route), tuple(request.kinds), mixes)
    [scored] = scheduler.score(engine, [task])
    source_spans = [prompt.shown.origin(*each) for each in prompt.tokens.spans]
    result = AttentionResult(
        translation=translation,
        score=scored.score,
        model=model.name,
        precision=engine.bundle.manifest.precision,
        layers=layers,
        heads=heads,
        source_tokens=source_tokens(route, prompt.tokens.ids, source_spans),
        target_tokens=target_tokens(route, ids, spans, scored.log_probs),
        warnings=warnings,
        aligned=scored.aligned,
    )
    for kind, weights in scored.attention.items():
        setattr(result, kind, weights[np.ix_(layers, heads)])
    if request.offsets == "utf16":
        attention_to_utf16(result, request.text)
    return result


def _only_sentence(route: Route, block: Block) -> Segment:
    segmenter = Segmenter(
        route.direction.source,
        route.model.source_vocabulary,
        route.room,
        Glossary({}),
        split_sentences=False,
    )
    segments = list(itertools.islice(segmenter.segments(block.content.text, block), 2))
    if len(segments) > 1:
        raise InvalidRequestError("text: is too long for one sentence; shorten it, or set raw")
    if not segments or not segments[0].has_words:
        raise InvalidRequestError("text: has nothing to translate; set raw to give it to the model")
    return segments[0]


def _forced(
    route: Route, request: AttentionRequest, translation: str, prompt: Prompt
) -> tuple[list[int], list[Span]]:
    """A given translation as the model would have written it, with the source's stand-ins."""
    shown = Mapped.verbatim(translation)
    if not request.raw:
        shown = normalized(with_stand_ins(translation, request.text, prompt))
        if prompt.capitals and is_shouted(shown.text):
            shown = sentence_case(shown)
    tokens = route.model.target_vocabulary.encode(shown.text)
    return route.ended(tokens.ids), [shown.origin(*each) for each in tokens.spans]


def selection(route: Route, request: AttentionRequest) -> tuple[list[int], list[int]]:
    """The layers and heads that the request means."""
    model, dimensions = route.model, route.model.engine.dimensions
    model.require_attention("kinds")
    if missing := [kind for kind in request.kinds if kind not in dimensions.attention]:
        offered = ", ".join(dimensions.attention)
        raise InvalidRequestError(
            f"kinds: {model.name} has no {missing[0]} attention, only {offered}"
        )
    depths = {
        dimensions.encoder_layers if kind == "encoder" else dimensions.layers
        for kind in request.kinds
    }
    if len(depths) > 1 and request.layers is None:
        raise InvalidRequestError(
            f"layers: the encoder and decoder of {model.name} differ in depth; "
            "name the layers, or ask for each side separately"
        )
    return (
        _chosen("layers", request.layers, min(depths)),
        _chosen("heads", request.heads, dimensions.heads),
    )


def _chosen(field: str, asked: list[int] | None, count: int) -> list[int]:
    if asked and max(asked) >= count:
        raise InvalidRequestError(f"{field}: the model has {count}; use 0 to {count - 1}")
    if asked and len(set(asked)) < len(asked):
        raise InvalidRequestError(f"{field}: names one twice")
    return asked or list(range(count))
