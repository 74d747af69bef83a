"""The raw attention of one sentence."""

import numpy as np

from crossgaze.engine.scheduler import Scheduler
from crossgaze.engine.tasks import ScoreTask
from crossgaze.errors import InvalidRequestError
from crossgaze.options import AttentionRequest, TranslateRequest
from crossgaze.pipeline.planning import SearchPlan, default_ranking
from crossgaze.pipeline.routes import Route
from crossgaze.pipeline.tokens import source_tokens, target_tokens
from crossgaze.results import AttentionResult, TranslationWarning
from crossgaze.text.offsets import attention_to_utf16


def inspect(scheduler: Scheduler, route: Route, request: AttentionRequest) -> AttentionResult:
    model, engine = route.model, route.model.engine
    layers, heads = selection(route, request)
    source = model.source_vocabulary.encode(request.text)
    if not source.ids and not request.raw:
        raise InvalidRequestError("text: has nothing to translate")
    warnings = []
    if request.translation is None:
        search = TranslateRequest(text="", target=request.target, beam_size=request.beam_size)
        plan = SearchPlan(route, search)
        [[best]] = scheduler.search(engine, plan.beam_size, [plan.task(source.ids)])
        ids = best.ids
        target = model.target_vocabulary.decode(ids if best.truncated else ids[:-1])
        if best.truncated:
            message = f"the translation stops at the limit of {len(ids)} tokens"
            warnings.append(TranslationWarning("truncated", message, (0, len(request.text))))
    else:
        target = model.target_vocabulary.encode(request.translation)
        ids = route.ended(target.ids)
    task = ScoreTask(route.framed(source.ids), ids, default_ranking(route), tuple(request.kinds))
    [scored] = scheduler.score(engine, [task])
    result = AttentionResult(
        translation=target.text,
        score=scored.score,
        model=model.name,
        precision=engine.bundle.manifest.precision,
        layers=layers,
        heads=heads,
        source_tokens=source_tokens(route, source.ids, source.spans),
        target_tokens=target_tokens(route, ids, target.spans, scored.log_probs),
        warnings=warnings,
    )
    for kind, weights in scored.attention.items():
        setattr(result, kind, weights[np.ix_(layers, heads)])
    if request.offsets == "utf16":
        attention_to_utf16(result, request.text)
    return result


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
