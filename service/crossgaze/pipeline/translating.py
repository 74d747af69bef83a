"""Translate a request's texts: parse each, choose its models, and gather the results."""

from collections import defaultdict
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache

from crossgaze.catalog.routing import Catalog, Journey, detect_source, language_field
from crossgaze.engine.scheduler import Scheduler
from crossgaze.errors import InvalidRequestError
from crossgaze.pipeline.budget import CellBudget
from crossgaze.pipeline.jobs import Jobs, Listener
from crossgaze.pipeline.offsets import translation_to_utf16, utf16_recounter
from crossgaze.requests import TranslateRequest
from crossgaze.results import Translation, TranslationWarning
from crossgaze.text.document import OBJECT, Block, Document
from crossgaze.text.language.detection import Detected, sample_of
from crossgaze.text.markup import parse
from crossgaze.text.spans import Mapped


def translate(
    scheduler: Scheduler,
    catalog: Catalog,
    request: TranslateRequest,
    budget: CellBudget,
    listener: Listener | None = None,
) -> list[Translation]:
    if OBJECT in "".join([request.prefix or "", *(request.glossary or {}).values()]):
        field = "prefix" if OBJECT in (request.prefix or "") else "glossary"
        raise InvalidRequestError(f"{field}: holds U+FFFC, the mark of a lost object; remove it")
    journeys, target = catalog.journeys(request), language_field("target", request.target)
    if request.attention:
        budget.admit(sum(map(len, request.texts)))
    documents = [_document(text, request, target) for text in request.texts]
    languages = [_language(document, request, journeys, target) for document in documents]
    by_source: dict[str, dict[int, Document]] = defaultdict(dict)
    for index, (document, language) in enumerate(zip(documents, languages, strict=True)):
        own = by_source[language.source]  # made even if it stays empty, so the fields are checked
        if language.other != target:
            own[index] = document
    if listener and request.offsets == "utf16":
        listener = _in_utf16(listener, request.texts)
    with ExitStack() as stack:
        results = {
            source: stack.enter_context(
                closing(
                    Jobs(scheduler, journeys[source], request, own, budget).translations(listener)
                )
            )
            for source, own in by_source.items()
        }
        translations = [
            _unchanged(document.source, journeys[language.source], request)
            if language.other == target
            else _with_language_warning(next(results[language.source]), document, language)
            for document, language in zip(documents, languages, strict=True)
        ]
    if request.offsets == "utf16":
        for translation, text in zip(translations, request.texts, strict=True):
            translation_to_utf16(translation, text)
    return translations


def _document(text: str, request: TranslateRequest, target: str) -> Document:
    one_sentence = not request.split_sentences and request.newlines == "auto"
    if request.raw or (request.format == "text" and one_sentence):
        return Document(text, [Block(Mapped.verbatim(text))])
    return parse(text, request.format, target, request.newlines, request.ignore_tags)


def _language(
    document: Document, request: TranslateRequest, journeys: dict[str, Journey], target: str
) -> Detected:
    must_translate = request.raw or bool(request.prefix)
    if request.source.lower() != "auto" or (must_translate and len(journeys) == 1):
        return Detected(next(iter(journeys)))
    detected = detect_source(sample_of(document), journeys, target, one_model=request.attention)
    return Detected(detected.source) if must_translate else detected


def _unchanged(text: str, journey: Journey, request: TranslateRequest) -> Translation:
    target = journey.target
    return Translation(
        text, target, target, journey.name, [], [], [] if request.alignment else None
    )


def _with_language_warning(
    result: Translation, document: Document, language: Detected
) -> Translation:
    if language.other:
        message = (
            f"the text seems to be in {language.other}, which no model here translates to "
            f"{result.target}; it was read as {result.source}"
        )
        warning = TranslationWarning("wrong_language", message, (0, len(document.source)))
        result.warnings = sorted([warning, *result.warnings], key=lambda each: each.source_span)
    return result


def _in_utf16(listener: Listener, texts: list[str]) -> Listener:
    recounter = cache(lambda index: utf16_recounter(texts[index]))
    return lambda each: listener(replace(each, source_span=recounter(each.index)(each.source_span)))
