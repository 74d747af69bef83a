"""Translate texts: parse each, send all their sentences through the engine, and reassemble."""

import itertools
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from crossgaze.engine.scheduler import Scheduler
from crossgaze.errors import InvalidRequestError
from crossgaze.options import TranslateRequest
from crossgaze.pipeline.assembly import Assembly
from crossgaze.pipeline.routes import Route
from crossgaze.pipeline.sentences import SentenceTranslator
from crossgaze.results import Translation
from crossgaze.text.document import OBJECT, Block, Document
from crossgaze.text.formats import parse
from crossgaze.text.glossary import Glossary
from crossgaze.text.mapped import Mapped
from crossgaze.text.offsets import translation_to_utf16
from crossgaze.text.prompt import with_stand_ins
from crossgaze.text.segments import Segment, Segmenter, raw_segment


class _Job(NamedTuple):
    assembly: Assembly
    segment: Segment
    in_attribute: bool


def translate(scheduler: Scheduler, route: Route, request: TranslateRequest) -> list[Translation]:
    if OBJECT in "".join([request.prefix or "", *(request.glossary or {}).values()]):
        field = "prefix" if OBJECT in (request.prefix or "") else "glossary"
        raise InvalidRequestError(f"{field}: holds U+FFFC, the mark of a lost object; remove it")
    translator = SentenceTranslator(scheduler, route, request)
    documents = [_document(text, route, request) for text in request.texts]
    assemblies = [Assembly(route, request, document) for document in documents]
    jobs = _jobs(route, request, documents, assemblies)
    if request.prefix:
        only = list(itertools.islice(jobs, 2))
        if len(only) != 1:
            raise InvalidRequestError("prefix: needs exactly one sentence; see split_sentences")
        segment = replace(only[0].segment, prefix=request.prefix)
        jobs = iter([only[0]._replace(segment=segment)])
        prefix = with_stand_ins(request.prefix, documents[0].source, translator.prompt(segment))
        translator = SentenceTranslator(
            scheduler, route, request.model_copy(update={"prefix": prefix.text})
        )
    ahead, behind = itertools.tee(jobs)
    with closing(translator.translate(translator.prompt(job.segment) for job in ahead)) as results:
        for candidates, job in zip(results, behind, strict=True):
            add = job.assembly.add_attribute if job.in_attribute else job.assembly.add
            add(job.segment, candidates)
    translations = [assembly.finish() for assembly in assemblies]
    if request.offsets == "utf16":
        for translation, text in zip(translations, request.texts, strict=True):
            translation_to_utf16(translation, text)
    return translations


def _document(text: str, route: Route, request: TranslateRequest) -> Document:
    one_sentence = not request.split_sentences and request.newlines == "auto"
    if request.raw or (request.format == "text" and one_sentence):
        return Document(text, [Block(Mapped.verbatim(text))])
    return parse(text, request.format, route.direction.target, request.newlines)


def _jobs(
    route: Route, request: TranslateRequest, documents: list[Document], assemblies: list[Assembly]
) -> Iterator[_Job]:
    glossary = Glossary(request.glossary or {})
    segmenter = Segmenter(
        route.direction.source,
        route.model.source_vocabulary,
        route.room,
        glossary,
        request.split_sentences,
    )
    for document, assembly in zip(documents, assemblies, strict=True):
        if request.raw:
            yield _Job(assembly, raw_segment(document.blocks[0], glossary), in_attribute=False)
            continue
        for blocks, in_attribute in ((document.attributes, True), (document.blocks, False)):
            for block in blocks:
                for segment in segmenter.segments(document.source, block):
                    if segment.has_words:
                        yield _Job(assembly, segment, in_attribute)
                    else:
                        assembly.pass_over(segment)
