"""Translate a request's texts, each from its own language, or a file's units, all from one."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import cache, partial

from crossgaze.catalog.pool import Pool
from crossgaze.catalog.routing import Route
from crossgaze.chunks import TranslatedChunk, spooled, whole_units
from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.filter import Filter, Report, unchanged_warning
from crossgaze.limits import Quota
from crossgaze.operations.source_language import Choice, choose
from crossgaze.operations.utf16_offsets import translation_to_utf16, utf16_recounter
from crossgaze.pipeline.attention_budget import CellBudget
from crossgaze.pipeline.flow import Flow, Listener
from crossgaze.pipeline.plan import Plan
from crossgaze.results import (
    Sentence,
    StreamedSentence,
    TranslatedFile,
    Translation,
    TranslationWarning,
)
from crossgaze.review.report import Review
from crossgaze.text import sizes
from crossgaze.text.document import Document, Place, Unit


def translate_texts(
    pool: Pool,
    plan: Plan,
    texts: Sequence[str],
    on_sentence: Callable[[StreamedSentence], None] | None,
) -> list[Translation]:
    """All that can be refused is refused before the engine has work, but for far-off faults."""
    budget, is_markup = CellBudget(plan.max_cells), plan.text_format.name != "text"
    characters = sum(map(len, texts))
    if plan.attention:
        budget.admit(characters)
    documents = (plan.text_format.parse(text, plan.languages.target) for text in texts)
    if is_markup and characters <= sizes.OPENING:  # `choose` reads that much first in any case
        documents = (each.held() for each in documents)
    units = [Unit(index, document) for index, document in enumerate(documents)]
    choices = [choose(plan, partial(list, [unit.document]), is_markup=is_markup) for unit in units]
    listener = on_sentence and _streaming(on_sentence, texts, plan.utf16)
    if pool.is_bounded and len({choice.route for choice in choices}) > 1:
        return _route_by_route(pool, plan, units, choices, budget, listener)
    return _together(pool, plan, units, choices, budget, listener)


def _route_by_route(
    pool: Pool,
    plan: Plan,
    units: list[Unit[int]],
    choices: list[Choice],
    budget: CellBudget,
    listener: Listener | None,
) -> list[Translation]:
    """The models of many languages need not fit in memory together."""
    results: dict[int, Translation] = {}
    heard: list[tuple[Unit[int], Sentence, str]] = []
    for route in dict.fromkeys(choice.route for choice in choices):
        own = [unit for unit in units if choices[unit.place].route == route]
        keeping = listener and (lambda *sentence: heard.append(sentence))
        done = _together(pool, plan, own, choices, budget, keeping)
        results |= {unit.place: result for unit, result in zip(own, done, strict=True)}
    if listener:
        for sentence in sorted(heard, key=lambda each: each[0].place):
            listener(*sentence)
    return [results[unit.place] for unit in units]


def _together(
    pool: Pool,
    plan: Plan,
    units: list[Unit[int]],
    choices: list[Choice],
    budget: CellBudget,
    listener: Listener | None,
) -> list[Translation]:
    """`choices` are by a unit's place."""
    is_markup = plan.text_format.name != "text"
    by_route: dict[Route, list[Unit[int]]] = defaultdict(list)
    for unit in units:
        if not (choice := choices[unit.place]).is_in_target:
            by_route[choice.route].append(unit)
        elif pool.has_loaded(choice.route.models):  # then the options are checked all the same
            by_route.setdefault(choice.route, [])
    with pool.holding(name for route in by_route for name in route.models), ExitStack() as stack:
        flows: dict[Route, Iterator[TranslatedChunk[int]]] = {}
        for route, own in by_route.items():
            flow = Flow(plan, route, pool.legs(route), own, is_markup=is_markup)
            for unit in own if plan.text_format.raw else ():
                _refuse_overlong(flow, unit.document.source)
            if plan.attention:
                flow.charge(budget)
            chunks = stack.enter_context(closing(flow.chunks(listener)))
            unread = (unit.document for unit in own if choices[unit.place].may_have_faults)
            flows[route] = _reading_ahead(chunks, unread)
        in_order = spooled(_in_order(units, choices, flows))
        return [
            _translation(plan, choices[each.unit.place], each) for each in whole_units(in_order)
        ]


def translate_file(
    pool: Pool,
    plan: Plan,
    file: Filter[Place],
    on_progress: Callable[[float], None] | None,
    review: Review | None = None,
    quota: Quota | None = None,
) -> TranslatedFile:
    def open_units() -> Iterator[Unit[Place]]:
        return (unit for unit in file.units() if unit.translation is None)

    choice = choose(plan, file.sample, is_markup=file.is_markup, declared=file.language)
    route, report, characters = choice.route, Report(review), 0
    if review:
        review.languages = choice.source, route.target

    def counted(chunks: Iterable[TranslatedChunk[Place]]) -> Iterator[TranslatedChunk[Place]]:
        nonlocal characters
        for chunk in chunks:
            characters += sum(each.source_span[1] - each.source_span[0] for each in chunk.sentences)
            if quota:
                quota.check(characters)
            yield chunk

    is_needed = not choice.is_in_target or pool.has_loaded(route.models)
    with pool.holding(route.models if is_needed else ()):
        flow = (
            Flow(plan, route, pool.legs(route), open_units(), is_markup=file.is_markup)
            if is_needed
            else None
        )
        if choice.is_in_target or not flow:
            report.warn(*unchanged_warning(plan.languages.target))
            content = file.write(map(TranslatedChunk.unchanged, open_units()), report)
        else:
            for unit in open_units() if plan.text_format.raw else ():
                _refuse_overlong(flow, unit.document.source)
            if doubt := choice.doubt(file.subject):
                report.warn(1, "wrong_language", doubt)
            listener = on_progress and _reporting(on_progress, file)
            with closing(flow.chunks(listener)) as chunks:
                unread = file.sample() if choice.may_have_faults else ()
                content = file.write(counted(_reading_ahead(chunks, unread)), report)
    if quota:  # only now, so that a job whose server dies midway is not counted twice
        quota.spend(characters)
    if on_progress:
        on_progress(1)
    return TranslatedFile(
        content=content,
        source=choice.source,
        target=route.target,
        model=route.name,
        encoding=file.encoding,
        warnings=report.warnings,
        warning_count=report.count,
        characters=characters,
    )


def _in_order(
    units: list[Unit[int]],
    choices: list[Choice],
    flows: dict[Route, Iterator[TranslatedChunk[int]]],
) -> Iterator[TranslatedChunk[int]]:
    """Each unit's stretches, from the flow of its route."""
    for unit in units:
        choice = choices[unit.place]
        for chunk in (
            [TranslatedChunk.unchanged(unit)] if choice.is_in_target else flows[choice.route]
        ):
            yield chunk
            if chunk.is_last:
                break


def _reading_ahead(
    chunks: Iterable[TranslatedChunk[Place]], unread: Iterable[Document]
) -> Iterator[TranslatedChunk[Place]]:
    """Reads ever further ahead of the translation, so that a fault near the end of a long document
    shows in minutes and not in hours, though its first sentences have not waited."""
    sections, count = (section for each in unread for section in each.read()), 1
    for chunk in chunks:
        yield chunk
        count = 2 * sum(1 for _ in itertools.islice(sections, count))


def _refuse_overlong(flow: Flow, raw_text: str) -> None:
    checkpoint()
    leg = flow.legs[0]
    leg.special_tokens.refuse_endless(raw_text, "text")
    if (
        len(raw_text) >= leg.special_tokens.room or not raw_text.isascii()
    ):  # else each letter may be a token
        leg.special_tokens.source(leg.model.source_vocabulary.ids(raw_text))


def _translation(plan: Plan, choice: Choice, whole: TranslatedChunk[int]) -> Translation:
    route, text, warnings = choice.route, whole.unit.document.source, whole.warnings
    if doubt := choice.doubt("text"):
        warning = TranslationWarning("wrong_language", doubt, (0, len(text)))
        warnings = sorted([warning, *warnings], key=lambda each: each.source_span)
    result = Translation(
        text=whole.text,
        source=choice.source,
        target=route.target,
        model=route.name,
        warnings=warnings,
        sentences=whole.sentences,
        alignment=whole.links if plan.alignment else None,
    )
    if plan.utf16:
        translation_to_utf16(result, text)
    return result


def _streaming(
    on_sentence: Callable[[StreamedSentence], None], texts: Sequence[str], utf16: bool
) -> Listener:
    recounter = cache(lambda index: utf16_recounter(texts[index]))

    def listen(unit: Unit[int], sentence: Sentence, text: str) -> None:
        span = recounter(unit.place)(sentence.source_span) if utf16 else sentence.source_span
        rating = sentence.score, sentence.confidence, sentence.match
        on_sentence(StreamedSentence(unit.place, span, text, *rating))

    return listen


def _reporting(on_progress: Callable[[float], None], file: Filter[Place]) -> Listener:
    return lambda unit, sentence, _: on_progress(
        file.share_before(unit.place, sentence.source_span[1])
    )
