"""The raw attention of one sentence."""

from collections.abc import Sequence

from crossgaze.catalog.loaded_model import LoadedModel
from crossgaze.catalog.pool import Pool
from crossgaze.errors import InvalidRequestError
from crossgaze.operations.single_sentence import SentenceFlow
from crossgaze.operations.source_language import direct_route
from crossgaze.operations.utf16_offsets import attention_to_utf16
from crossgaze.pipeline.attention_budget import CellBudget
from crossgaze.pipeline.plan import AttentionPlan
from crossgaze.pipeline.result_tokens import prompt_tokens
from crossgaze.results import AttentionResult
from crossgaze.text.preprocess.detection_sample import SAMPLE_CHARACTERS
from crossgaze.text.spans import Span


def inspect(
    pool: Pool, plan: AttentionPlan, text: str, given: str | None, sentence: Span | None
) -> AttentionResult:
    """`given` is a translation to show in the place of the best. `sentence` picks one of `text`."""
    budget = CellBudget(plan.search.max_cells)
    budget.admit(len(text) + len(given or ""))
    route = direct_route(plan.search.languages, text[:SAMPLE_CHARACTERS])
    with pool.holding(route.models):
        [leg] = pool.legs(route)
        model, special_tokens = leg.model, leg.special_tokens
        layers, heads = _selection(model, plan)
        if not sentence or plan.search.text_format.raw:
            special_tokens.refuse_endless(text, "text")
        special_tokens.refuse_endless(given or "", "translation")
        flow = SentenceFlow(pool, plan.search, route, text, sentence)
        tasks, source = flow.searcher.tasks, flow.state.prompt.tokens.ids

        def charge(rows: int) -> None:
            columns = len(special_tokens.source(source))
            cells = {"cross": rows * columns, "encoder": columns**2, "decoder": rows**2}
            budget.spend(len(layers) * len(heads) * sum(cells[kind] for kind in set(plan.kinds)))

        if given is None and not sentence:
            charge(tasks.length_limit(len(source)))
            version = flow.searched()[0]
        else:
            # A text that is tokenised anew may not get the tokens that the search wrote.
            found = flow.searched() if sentence else []
            same = next((each for each in found if given in (None, each.text)), None)
            version = same or flow.forced(given or "")
            charge(len(version.ids))
        is_whole = "cross" in plan.kinds and not (plan.layers or plan.heads)
        task = special_tokens.score_task(
            version.prompt.tokens.ids,
            version.ids,
            ranking=tasks.ranking,
            kinds=plan.kinds,
            aligned=is_whole,
            layers=layers,
            heads=heads,
        )
        [scored] = model.engine.score(model.id, [task])
    for token, log_prob in zip(version.tokens, scored.log_probs, strict=True):
        token.log_prob = log_prob
    result = AttentionResult(
        translation=version.text,
        score=scored.score,
        model=model.name,
        precision=model.manifest.precision,
        layers=layers,
        heads=heads,
        source_tokens=prompt_tokens(leg, version.prompt, text),
        target_tokens=version.tokens,
        warnings=version.warnings,
        cross=scored.attention.get("cross"),
        encoder=scored.attention.get("encoder"),
        decoder=scored.attention.get("decoder"),
        aligned=scored.aligned,
        source_span=sentence and flow.state.segment.span,
    )
    if plan.search.utf16:
        attention_to_utf16(result, text)
    return result


def _selection(model: LoadedModel, plan: AttentionPlan) -> tuple[list[int], list[int]]:
    """Check the layers and heads that the plan asks for, and list them."""
    model.require_attention("kinds")
    dimensions = model.manifest.dimensions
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
    layers = _chosen("layers", plan.layers, min(depths))
    return layers, _chosen("heads", plan.heads, dimensions.heads)


def _chosen(field: str, asked: Sequence[int] | None, count: int) -> list[int]:
    if asked and max(asked) >= count:
        raise InvalidRequestError(f"the model has {count}; use 0 to {count - 1}", field=field)
    if asked and len(set(asked)) < len(asked):
        raise InvalidRequestError("names one twice", field=field)
    return list(asked or range(count))
