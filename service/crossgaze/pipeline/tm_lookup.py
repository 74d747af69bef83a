"""Look segments up in the translation memory, and have the model score and align each match."""

from collections.abc import Sequence

from crossgaze.catalog.loaded_model import LoadedLeg
from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.engine.interface import Hypothesis, Ranking, Scored, ScoreTask
from crossgaze.pipeline.plan import Plan
from crossgaze.pipeline.segment_state import Candidate, SegmentState
from crossgaze.pipeline.tm_guide import TmGuide
from crossgaze.text.postprocess.alignment import Floats
from crossgaze.text.postprocess.detokenize import ModelOutput
from crossgaze.text.preprocess.prompt import Prompt
from crossgaze.text.preprocess.vocabulary import Tokenized
from crossgaze.text.spans import object_places
from crossgaze.tm.fuzzy_repair import FuzzyRepair
from crossgaze.tm.match import TmMatch, TmMatcher
from crossgaze.tm.sentence_pairs import SentenceAligner


def tm_matcher_for(plan: Plan, legs: Sequence[LoadedLeg]) -> TmMatcher | None:
    first, last = legs[0], legs[-1]
    languages = first.direction.source, last.direction.target
    if plan.text_format.raw or not (memories := plan.memories.between(*languages)):
        return None
    vocabularies = first.model.source_vocabulary, last.model.target_vocabulary
    room = min(leg.special_tokens.room for leg in legs)
    return TmMatcher(
        memories,
        SentenceAligner(*languages, *vocabularies, room, plan.protection),
        plan.protection,
        most_tokens=(plan.decoding.max_tokens or last.special_tokens.target_room) - 1,
        may_reuse=not plan.decoding.prefix,
        may_guide=all(leg.model.has_attention for leg in legs),
    )


def score_matches(leg: LoadedLeg, ranking: Ranking, states: list[SegmentState]) -> None:
    """Force the model to write each match's translation, for its score and its attention.

    A segment with an exact match then gets its candidate, and one with a fuzzy match its guide.
    """
    special_tokens = leg.special_tokens
    due = [
        (state, found, source)
        for state in states
        if (found := state.tm_match)
        if 0 < len((source := _source(leg, state.prompt, found)).ids) <= special_tokens.room
    ]
    tasks = [
        special_tokens.score_task(
            source.ids,
            special_tokens.target(found.tokens.ids),
            ranking=ranking,
            kinds=(),
            aligned=leg.model.has_attention,
        )
        for _, found, source in due
    ]
    scores = list(leg.model.engine.score(leg.model.id, tasks))
    for (state, found, source), task, scored in zip(due, tasks, scores, strict=True):
        checkpoint()
        attention = scored.aligned
        if attention is not None:
            attention = special_tokens.between_texts(
                attention, len(source.ids), len(found.tokens.ids)
            )
        if found.is_exact:
            state.candidates = [_reused(state.prompt, found, task, scored, attention)]
        elif attention is not None:
            repair = FuzzyRepair(found, source, attention, state.prompt, leg.languages)
            state.guide = TmGuide(repair, found.tokens, scored.log_probs, state.prompt, leg)


def _source(leg: LoadedLeg, prompt: Prompt, found: TmMatch) -> Tokenized:
    if found.is_exact:
        return prompt.tokens
    return leg.model.source_vocabulary.encode(found.adapted.source)


def _reused(
    prompt: Prompt, found: TmMatch, task: ScoreTask, scored: Scored, attention: Floats | None
) -> Candidate:
    """The translator's text, letter for letter, whatever the model's tokens would lose."""
    adapted, own = found.adapted, {each.origin: each for each in prompt.stand_ins}
    places = object_places(adapted.target.text)
    output = ModelOutput(
        prompt,
        adapted.target.text,
        [found.shown.origin(*each) for each in found.tokens.spans],
        attention,
        {at: own[each.origin] for at, each in zip(places, adapted.objects, strict=True)},
        codes=found.codes,
        reworded=adapted.reworded,
    )
    hypothesis = Hypothesis(task.target, scored.log_probs, scored.score, False, scored.aligned)
    return Candidate(hypothesis, output, scored.log_probs, found)
