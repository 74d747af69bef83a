"""One journey's share of a request: its texts' sentences, through the engine, into results."""

import itertools
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from crossgaze.catalog.routing import Journey, require_one_model
from crossgaze.engine.scheduler import Scheduler
from crossgaze.errors import InvalidRequestError
from crossgaze.pipeline.assembly import Assembly
from crossgaze.pipeline.budget import CellBudget
from crossgaze.pipeline.pivot import PivotTranslator
from crossgaze.pipeline.search_tasks import SearchPlan
from crossgaze.pipeline.searching import SentenceTranslator
from crossgaze.requests import TranslateRequest
from crossgaze.results import StreamedSentence, Translation
from crossgaze.text.document import Document
from crossgaze.text.source.glossary import Glossary
from crossgaze.text.source.prompt import Prompt, with_stand_ins
from crossgaze.text.source.segments import Segment, Segmenter, raw_segment

Listener = Callable[[StreamedSentence], None]


class _Job(NamedTuple):
    text: int  # its index in the request
    segment: Segment
    prompt: Prompt
    in_attribute: bool


class Jobs:
    """Whatever can be refused is refused on construction, before the engine has any work."""

    def __init__(
        self,
        scheduler: Scheduler,
        journey: Journey,
        request: TranslateRequest,
        documents: dict[int, Document],
        budget: CellBudget,
    ) -> None:
        self._scheduler, self._journey, self._request = scheduler, journey, request
        self._documents = documents
        self._translator = self._translator_for(request)
        self._assemblies = {at: Assembly(journey, request, each) for at, each in documents.items()}
        self._jobs = self._find_jobs()
        if request.prefix:
            self._apply_prefix(request.prefix)
        if request.attention:
            require_one_model(journey, "attention")
            self._jobs = iter(list(self._within(budget, self._jobs)))

    def translations(self, listener: Listener | None) -> Generator[Translation, None, None]:
        """One for each document, in order. The engine works ahead of the reader."""
        ahead, behind = itertools.tee(self._jobs)
        prompts = (job.prompt for job in ahead)
        with closing(self._translator.translate(prompts, in_order=listener is not None)) as results:
            job = next(behind, None)
            for index, assembly in self._assemblies.items():
                while job and job.text == index:
                    add = assembly.add_attribute if job.in_attribute else assembly.add
                    text, score = add(job.segment, next(results))
                    if listener:
                        listener(StreamedSentence(index, job.segment.span, text, score))
                    job = next(behind, None)
                yield assembly.finish()

    def _translator_for(self, request: TranslateRequest) -> SentenceTranslator | PivotTranslator:
        if len(self._journey.legs) > 1:
            return PivotTranslator(self._scheduler, self._journey, request)
        return SentenceTranslator(self._scheduler, self._journey.legs[0], request)

    def _find_jobs(self) -> Iterator[_Job]:
        request, route = self._request, self._journey.legs[0]
        glossary = Glossary(request.glossary or {})
        vocabulary, room = (
            route.model.source_vocabulary,
            min(leg.room for leg in self._journey.legs),
        )
        segmenter = Segmenter(
            self._journey.source, vocabulary, room, glossary, request.split_sentences
        )
        for index, document in self._documents.items():
            for blocks, in_attribute in ((document.attributes, True), (document.blocks, False)):
                for block in blocks:
                    found = (
                        [raw_segment(block, glossary)]
                        if request.raw
                        else segmenter.segments(document.source, block)
                    )
                    for segment in found:
                        if request.raw or segment.has_words:
                            yield _Job(
                                index, segment, self._translator.prompt(segment), in_attribute
                            )
                        else:
                            self._assemblies[index].pass_over(segment)

    def _apply_prefix(self, prefix: str) -> None:
        only = list(itertools.islice(self._jobs, 2))
        if len(only) != 1:
            raise InvalidRequestError("prefix: needs exactly one sentence; see split_sentences")
        segment = replace(only[0].segment, prefix=prefix)
        job = only[0]._replace(segment=segment, prompt=self._translator.prompt(segment))
        shown = with_stand_ins(prefix, self._documents[job.text].source, job.prompt)
        self._translator = self._translator_for(
            self._request.model_copy(update={"prefix": shown.text})
        )
        self._jobs = iter([job])

    def _within(self, budget: CellBudget, jobs: Iterator[_Job]) -> Iterator[_Job]:
        plan = SearchPlan(self._journey.legs[0], self._request)
        for job in jobs:
            task = plan.task(job.prompt.tokens.ids)
            budget.spend(len(task.source) * task.max_tokens * self._request.n_best)
            yield job
