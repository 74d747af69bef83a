"""The raw attention of one sentence."""

import itertools
from collections.abc import Sequence

from crossgaze.catalog.loaded import LoadedLeg, LoadedModel
from crossgaze.catalog.pool import Pool
from crossgaze.catalog.routing import Route
from crossgaze.engine.tasks import ScoreTask
from crossgaze.errors import InvalidRequestError
from crossgaze.pipeline.budget import CellBudget
from crossgaze.pipeline.detecting import direct_route
from crossgaze.pipeline.flow import Flow
from crossgaze.pipeline.job import Job
from crossgaze.pipeline.offsets import attention_to_utf16
from crossgaze.pipeline.plan import AttentionPlan
from crossgaze.pipeline.tokens import source_tokens, target_tokens
from crossgaze.results import AttentionResult
from crossgaze.stretches import whole_units
from crossgaze.text.document import Document, Unit
from crossgaze.text.language.casing import is_shouted, sentence_case
from crossgaze.text.source.normalize import normalized
from crossgaze.text.source.prompt import Prompt, with_stand_ins
from crossgaze.text.source.sample import SAMPLE_CHARACTERS
from crossgaze.text.spans import Mapped, Span


def inspect(pool: Pool, plan: AttentionPlan, text: str, given: str | None) -> AttentionResult:
    """`given` is a translation to force, in the place of a search."""
    budget = CellBudget(plan.search.max_cells)
    budget.admit(len(text) + len(given or ""))
    route = direct_route(plan.search.languages, text[:SAMPLE_CHARACTERS])
    with pool.holding(route.models):
        return _inspected(pool, plan, route, budget, text, given)


def _inspected(
    pool: Pool, plan: AttentionPlan, route: Route, budget: CellBudget, text: str, given: str | None
) -> AttentionResult:
    leg = pool.lend(route.legs[0])
    model, frame = leg.model, leg.frame
    layers, heads = _selection(model, plan)
    frame.refuse_endless(text, "text")
    frame.refuse_endless(given or "", "translation")
    flow = Flow(pool, plan.search, route, [Unit(0, Document.verbatim(text))], is_markup=False)
    job = _only_job(flow)
    source = frame.source(job.prompt.tokens.ids)

    def charge(rows: int) -> None:
        cells = {"cross": rows * len(source), "encoder": len(source) ** 2, "decoder": rows**2}
        budget.spend(len(layers) * len(heads) * sum(cells[kind] for kind in set(plan.kinds)))

    if given is None:
        charge(flow.length_limit(job))
        [searched] = whole_units(flow.stretches())
        translation, warnings, ids = (
            searched.text,
            searched.warnings,
            job.candidates[0].hypothesis.ids,
        )
        spans = [each.span for each in searched.sentences[0].target_tokens or () if each.span]
    else:
        translation, warnings = given, []
        ids, spans = _forced(leg, given, job.prompt, plan.search.text_format.raw)
        charge(len(ids))
    is_whole = "cross" in plan.kinds and not (plan.layers or plan.heads)
    task = ScoreTask(
        source,
        ids,
        model.ranking,
        plan.kinds,
        head_mixes=model.engine.head_mixes if is_whole else None,
        layers=layers,
        heads=heads,
        start=frame.start,
        forced=frame.forced,
    )
    [scored] = pool.scheduler.score(model.engine, [task])
    source_spans = [job.prompt.shown.origin(*each) for each in job.prompt.tokens.spans]
    result = AttentionResult(
        translation=translation,
        score=scored.score,
        model=model.name,
        precision=model.engine.bundle.manifest.precision,
        layers=layers,
        heads=heads,
        source_tokens=source_tokens(leg, job.prompt.tokens.ids, source_spans),
        target_tokens=target_tokens(leg, ids, spans, scored.log_probs),
        warnings=warnings,
        cross=scored.attention.get("cross"),
        encoder=scored.attention.get("encoder"),
        decoder=scored.attention.get("decoder"),
        aligned=scored.aligned,
    )
    if plan.search.utf16:
        attention_to_utf16(result, text)
    return result


def _only_job(flow: Flow) -> Job:
    jobs = list(itertools.islice(flow.jobs(), 2))
    if not jobs:
        cause = "has nothing to translate; set raw to give it to the model"
        raise InvalidRequestError(cause, field="text")
    if len(jobs) > 1 or jobs[0].segment.cut_from:
        cause = "is too long for one sentence; shorten it, or set raw"
        raise InvalidRequestError(cause, field="text")
    return jobs[0]


def _forced(
    leg: LoadedLeg, translation: str, prompt: Prompt, raw: bool
) -> tuple[list[int], list[Span]]:
    """A given translation as the model would have written it, with the source's stand-ins."""
    shown = Mapped.verbatim(translation)
    if not raw:
        shown = normalized(with_stand_ins(translation, prompt))
        if prompt.capitals and is_shouted(shown.text):
            shown = sentence_case(shown, leg.direction.target)
    tokens = leg.model.target_vocabulary.encode(shown.text)
    return leg.frame.target(tokens.ids), [shown.origin(*each) for each in tokens.spans]


def _selection(model: LoadedModel, plan: AttentionPlan) -> tuple[list[int], list[int]]:
    """The layers and heads that the plan means."""
    model.require_attention("kinds")
    dimensions = model.engine.dimensions
    if missing := [kind for kind in plan.kinds if kind not in dimensions.attention]:
        cause = (
            f"{model.name} has no {missing[0]} attention, only {', '.join(dimensions.attention)}"
        )
        raise InvalidRequestError(cause, field="kinds")
    depths = {
        dimensions.encoder_layers if kind == "encoder" else dimensions.layers for kind in plan.kinds
    }
    if len(depths) > 1 and plan.layers is None:
        raise InvalidRequestError(
            f"the encoder and decoder of {model.name} differ in depth; "
            "name the layers, or ask for each side separately",
            field="layers",
        )
    return _chosen("layers", plan.layers, min(depths)), _chosen(
        "heads", plan.heads, dimensions.heads
    )


def _chosen(field: str, asked: Sequence[int] | None, count: int) -> list[int]:
    if asked and max(asked) >= count:
        raise InvalidRequestError(f"the model has {count}; use 0 to {count - 1}", field=field)
    if asked and len(set(asked)) < len(asked):
        raise InvalidRequestError("names one twice", field=field)
    return list(asked or range(count))
