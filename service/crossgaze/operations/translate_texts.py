"""Translate a request's texts, each from its own language."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from crossgaze.catalog.pool import Pool
from crossgaze.chunks import TranslatedChunk, spooled, whole_units
from crossgaze.formats.filter import SourceUnits
from crossgaze.operations.source_language import SourceLanguage, source_language
from crossgaze.operations.translate_units import translating
from crossgaze.operations.utf16_offsets import translation_to_utf16, utf16_recounter
from crossgaze.pipeline.attention_budget import CellBudget
from crossgaze.pipeline.flow import Listener
from crossgaze.pipeline.plan import Plan
from crossgaze.results import Sentence, StreamedSentence, Translation, TranslationWarning
from crossgaze.text import sizes
from crossgaze.text.document import Unit


def translate_texts(
    pool: Pool,
    plan: Plan,
    texts: Sequence[str],
    on_sentence: Callable[[StreamedSentence], None] | None,
) -> list[Translation]:
    budget, is_markup = CellBudget(plan.max_cells), plan.text_format.name != "text"
    characters = sum(map(len, texts))
    if plan.attention:
        budget.admit(characters)
    documents = (plan.text_format.parse(text, plan.languages.target) for text in texts)
    if is_markup and characters <= sizes.OPENING:  # `source_language` parses that much in any case
        documents = (each.held() for each in documents)
    units = [Unit(index, document) for index, document in enumerate(documents)]
    languages = [
        source_language(plan, partial(list, [unit.document]), is_markup=is_markup) for unit in units
    ]

    def translated(own: list[Unit[int]], listener: Listener | None) -> dict[int, Translation]:
        groups = _grouped(own, languages, is_markup)
        with translating(pool, plan, groups, listener, budget) as streams:
            pairs = zip(groups, streams, strict=True)
            by_text = {unit.place: each for (group, _), each in pairs for unit in group.units()}
            chunks = (each for unit in own for each in _next_unit(by_text[unit.place]))
            return {
                each.unit.place: _translation(plan, languages[each.unit.place], each)
                for each in whole_units(spooled(chunks))
            }

    listener = on_sentence and _streaming(on_sentence, texts, plan.utf16)
    routes = dict.fromkeys(each.route for each in languages)
    if len(routes) == 1 or not pool.budget.is_bounded:
        return list(translated(units, listener).values())
    # The models of many languages may not fit in memory together, so the routes take turns.
    results: dict[int, Translation] = {}
    heard: list[tuple[Unit[int], Sentence, str]] = []
    for route in routes:
        own = [unit for unit in units if languages[unit.place].route == route]
        results |= translated(own, listener and (lambda *sentence: heard.append(sentence)))
    if listener:
        for sentence in sorted(heard, key=lambda each: each[0].place):
            listener(*sentence)
    return [results[unit.place] for unit in units]


def _grouped(
    units: list[Unit[int]], languages: list[SourceLanguage], is_markup: bool
) -> list[tuple[SourceUnits[int], SourceLanguage]]:
    """Texts that take the same route go together, so that they share batches and searches."""
    groups = defaultdict(list)
    for unit in units:
        groups[languages[unit.place].route, languages[unit.place].is_target].append(unit)
    found = []
    for (route, is_target), own in groups.items():
        unparsed = [each.document for each in own if languages[each.place].is_partly_parsed]
        source = SourceUnits(own.__iter__, unparsed.__iter__, is_markup)
        found.append((source, SourceLanguage(route, is_target, is_partly_parsed=bool(unparsed))))
    return found


def _next_unit(chunks: Iterator[TranslatedChunk[int]]) -> Iterator[TranslatedChunk[int]]:
    for chunk in chunks:
        yield chunk
        if chunk.is_last:
            return


def _translation(plan: Plan, language: SourceLanguage, whole: TranslatedChunk[int]) -> Translation:
    text, warnings = whole.unit.document.source, whole.warnings
    if message := language.warning("text"):
        warning = TranslationWarning("wrong_language", message, (0, len(text)))
        warnings = sorted([warning, *warnings], key=lambda each: each.source_span)
    result = Translation(
        text=whole.text,
        source=language.code,
        target=language.route.target,
        model=language.route.name,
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
