"""The one way through the pipeline, which texts, files and `sync` all take."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any, Generic

from crossgaze.catalog.pool import Pool
from crossgaze.chunks import TranslatedChunk
from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.filter import Report, SourceUnits, unchanged_warning
from crossgaze.operations.source_language import SourceLanguage, source_language
from crossgaze.pipeline.attention_budget import CellBudget
from crossgaze.pipeline.flow import Flow, Listener
from crossgaze.pipeline.plan import Plan
from crossgaze.review.report import Review
from crossgaze.text.document import Document, Place


@dataclass(frozen=True)
class TranslatedUnits(Generic[Place]):
    """The translation of some units. It is made while `chunks` is read."""

    language: SourceLanguage
    chunks: Iterable[TranslatedChunk[Place]]

    def new_report(self, review: Review | None, subject: str) -> Report:
        """Start a file's report. `subject` is what a warning about its language calls it."""
        language, report = self.language, Report(review)
        if review:
            review.languages = language.code, language.route.target
        if language.is_target and language.detected:
            report.warn(*unchanged_warning(language.detected))
        elif message := language.warning(subject):
            report.warn(1, "wrong_language", message)
        return report


@contextmanager
def translate_units(
    pool: Pool, plan: Plan, source: SourceUnits[Place], on_progress: Callable[[float], None] | None
) -> Iterator[TranslatedUnits[Place]]:
    """Translate the units of one file, which are all in one language."""
    language = source_language(
        plan, source.sample, is_markup=source.is_markup, declared=source.language
    )
    listener: Listener | None = on_progress and (
        lambda unit, sentence, _: on_progress(
            source.share_before(unit.place, sentence.source_span[1])
        )
    )
    with translating(pool, plan, [(source, language)], listener, CellBudget(None)) as [chunks]:
        yield TranslatedUnits(language, chunks)
    if on_progress:
        on_progress(1)


@contextmanager
def translating(
    pool: Pool,
    plan: Plan,
    groups: Sequence[tuple[SourceUnits[Place], SourceLanguage]],
    listener: Listener | None,
    budget: CellBudget,
) -> Iterator[list[Iterator[TranslatedChunk[Place]]]]:
    """Hold the groups' models, and give each group's chunks. Leaving drops the work in flight.

    Bad options and oversized sentences are refused here, before the engine is given any work.
    """
    # Units in the target language need no model. If theirs is loaded, it checks the options.
    routes = [
        language.route
        for _, language in groups
        if not language.is_target or pool.has_loaded(language.route.models)
    ]
    with pool.holding(name for route in routes for name in route.models), ExitStack() as stack:
        streams: list[Iterator[TranslatedChunk[Place]]] = []
        for source, language in groups:
            if language.route in routes:
                flow = _checked_flow(pool, plan, source, language, budget)
            if language.is_target:
                streams.append(map(TranslatedChunk.unchanged, source.units()))
            else:
                chunks = stack.enter_context(closing(flow.chunks(listener)))
                unparsed = source.sample() if language.is_partly_parsed else ()
                streams.append(_parsing_ahead(chunks, unparsed))
        yield streams


def _checked_flow(
    pool: Pool, plan: Plan, source: SourceUnits[Any], language: SourceLanguage, budget: CellBudget
) -> Flow:
    route, units = language.route, tuple if language.is_target else source.units
    flow = Flow(plan, route, pool.legs(route), units(), is_markup=source.is_markup)
    special_tokens, vocabulary = flow.legs[0].special_tokens, flow.legs[0].model.source_vocabulary
    for unit in units() if plan.text_format.raw else ():
        checkpoint()
        special_tokens.refuse_endless(text := unit.document.source, "text")
        if len(text) >= special_tokens.room or not text.isascii():  # else it fits in any case
            special_tokens.source(vocabulary.ids(text))
    if plan.attention:
        flow.charge(budget)
    return flow


def _parsing_ahead(
    chunks: Iterable[TranslatedChunk[Place]], documents: Iterable[Document]
) -> Iterator[TranslatedChunk[Place]]:
    """Parse the documents ever further ahead of their translation. A syntax error near the end of
    a long one then shows in minutes and not in hours, and its first sentences do not wait."""
    sections, count = (section for each in documents for section in each.read()), 1
    for chunk in chunks:
        yield chunk
        count = 2 * sum(1 for _ in itertools.islice(sections, count))
