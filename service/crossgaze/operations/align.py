"""Score and align translations that the caller already has."""

from collections.abc import Sequence
from contextlib import closing

from crossgaze.catalog.loaded_model import LoadedLeg
from crossgaze.catalog.pool import Pool
from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.engine.interface import Scored, ScoreTask
from crossgaze.errors import InvalidRequestError, OverlongPairsError
from crossgaze.operations.source_language import direct_route
from crossgaze.operations.utf16_offsets import alignment_to_utf16
from crossgaze.pipeline.plan import AlignPlan
from crossgaze.results import AlignResult, Link, TranslationWarning
from crossgaze.text.language.words import spaced_spans, word_spans
from crossgaze.text.postprocess.alignment import LINK_THRESHOLD, Side, WordAlignment
from crossgaze.text.postprocess.confidence import confidence, doubts, signals, tempered
from crossgaze.text.postprocess.qa_checks import findings
from crossgaze.text.preprocess.normalize import normalized
from crossgaze.text.preprocess.vocabulary import Vocabulary
from crossgaze.text.spans import Mapped

_SAMPLE_PAIRS, _SAMPLE_CHARACTERS = 10, 100


def align_pairs(pool: Pool, plan: AlignPlan, pairs: Sequence[tuple[str, str]]) -> list[AlignResult]:
    sample = " ".join(text[:_SAMPLE_CHARACTERS] for text, _ in pairs[:_SAMPLE_PAIRS])
    route = direct_route(plan.languages, sample)
    with pool.holding(route.models):
        [leg] = pool.legs(route)
        model = leg.model
        model.require_attention("pairs")
        layers, heads = model.manifest.dimensions.layers, model.manifest.dimensions.heads
        if any(each.layer >= layers or each.head >= heads for each in plan.heads or ()):
            cause = f"{model.name} has {layers} layers of {heads} heads, from 0"
            raise InvalidRequestError(cause, field="heads")
        tasks = _tasks(leg, plan, pairs)
        with closing(model.engine.score(model.id, tasks)) as scores:
            return [
                _result(leg, plan, *pair, scored)
                for pair, scored in zip(pairs, scores, strict=True)
            ]


def _tasks(leg: LoadedLeg, plan: AlignPlan, pairs: Sequence[tuple[str, str]]) -> list[ScoreTask]:
    """All overlong pairs are refused together, so that the caller learns of each."""
    model, special_tokens = leg.model, leg.special_tokens
    tasks, overlong = [], {}
    for index, (text, translation) in enumerate(pairs):
        checkpoint()
        try:
            special_tokens.refuse_endless(text, "text")
            special_tokens.refuse_endless(translation, "translation")
            # Checked here too, so that a pair with two overlong sides is refused for its source.
            special_tokens.source(source := _ids(text, model.source_vocabulary))
            task = special_tokens.score_task(
                source,
                special_tokens.target(_ids(translation, model.target_vocabulary)),
                ranking=model.ranking,
                kinds=(),
                aligned=True,
                alignment_heads=plan.heads or (),
            )
            tasks.append(task)
        except InvalidRequestError as error:
            overlong[index] = error.with_traceback(None)
    if overlong:
        raise OverlongPairsError.of(overlong)
    return tasks


def _ids(text: str, vocabulary: Vocabulary) -> list[int]:
    return vocabulary.encode(normalized(Mapped.verbatim(text)).text).ids


def _side(text: str, vocabulary: Vocabulary, tokenized: bool) -> Side:
    """Tokenise the text again, since to keep a whole request's token spans takes much memory."""
    plain = normalized(Mapped.verbatim(text))
    tokens = vocabulary.encode(plain.text).spans
    if tokenized:
        words = spaced_spans(text)
    else:
        words = [plain.origin(*each) for each in word_spans(plain.text, tokens)]
    return Side(text, words, [plain.origin(*each) for each in tokens])


def _result(
    leg: LoadedLeg, plan: AlignPlan, text: str, translation: str, scored: Scored
) -> AlignResult:
    checkpoint()
    source = _side(text, leg.model.source_vocabulary, plan.tokenized)
    target = _side(translation, leg.model.target_vocabulary, plan.tokenized)
    assert scored.aligned is not None
    attention = leg.special_tokens.between_texts(
        scored.aligned, len(source.tokens), len(target.tokens)
    )
    alignment = WordAlignment(attention, source, target)
    links = list(alignment.links(LINK_THRESHOLD if plan.threshold is None else plan.threshold))
    found = list(findings(alignment, leg.languages, attends=True))
    log_probs = tempered(scored.log_probs, leg.model.card.architecture)
    evidence = log_probs, [each.code for each in found], alignment
    result = AlignResult(
        score=scored.score,
        alignment=[Link(source.words[i], target.words[j], weight) for i, j, weight in links],
        warnings=[TranslationWarning(*each) for each in found],
        pharaoh=" ".join(f"{i}-{j}" for i, j, _ in links) if plan.tokenized else None,
        confidence=confidence(signals(translation, *evidence)),
        doubts=doubts(translation, target.tokens, *evidence),
    )
    if plan.utf16:
        alignment_to_utf16(result, text, translation)
    return result
