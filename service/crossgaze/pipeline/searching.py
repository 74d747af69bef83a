"""Translate a stream of sentences, and try again where the first result will not do."""

import itertools
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass

from crossgaze.catalog.loaded import Route
from crossgaze.engine.scheduler import Scheduler
from crossgaze.engine.tasks import Hypothesis
from crossgaze.pipeline.search_tasks import SearchPlan
from crossgaze.requests import TranslateRequest
from crossgaze.text.source.prompt import Prompt, hinted, prompt_for, raw_prompt
from crossgaze.text.source.segments import Segment
from crossgaze.text.target.reading import Reader, Reading

# Second tries are gathered from this many sentences, so that they too share batches.
_RETRY_WINDOW = 64
_STRAINED = 2.0  # nats


@dataclass(frozen=True)
class Candidate:
    hypothesis: Hypothesis
    reading: Reading

    @property
    def faults(self) -> tuple[int, int]:
        """What steering can mend, the graver first."""
        reading = self.reading
        return reading.lost_stand_ins + len(reading.missed_terms), reading.inexact_terms

    @property
    def demerits(self) -> tuple[bool, tuple[int, int], float]:
        return self.hypothesis.truncated, self.faults, self.hypothesis.strain


class SentenceTranslator:
    def __init__(self, scheduler: Scheduler, route: Route, request: TranslateRequest) -> None:
        self._scheduler, self._route, self._request = scheduler, route, request
        self.plan = SearchPlan(route, request)
        self._reader = Reader(
            route.model.target_vocabulary, route.direction.target, request.prefix or "", request.raw
        )

    def prompt(self, segment: Segment) -> Prompt:
        vocabulary = self._route.model.source_vocabulary
        if self._request.raw:
            self._route.refuse_endless("text", segment.content.text)
            return raw_prompt(segment.content, vocabulary, list(segment.terms))
        return prompt_for(segment, vocabulary)

    def translate(
        self, prompts: Iterable[Prompt], *, in_order: bool = False
    ) -> Generator[list[Candidate], None, None]:
        """For each prompt in order, its translations, the best first."""
        ahead, behind = itertools.tee(prompts)
        tasks = (self.plan.task(prompt.tokens.ids) for prompt in ahead)
        engine = self._route.model.engine
        with closing(
            self._scheduler.search(engine, self.plan.beam_size, tasks, in_order=in_order)
        ) as found:
            results = (self._read(prompt, each) for each, prompt in zip(found, behind, strict=True))
            for first in results:
                if any(first[0].faults):
                    yield from self._steer([first, *itertools.islice(results, _RETRY_WINDOW)])
                else:
                    yield first

    def _steer(self, window: list[list[Candidate]]) -> list[list[Candidate]]:
        """Steer the faulty ones; where that is strained, show the model the terms as well."""
        self._retry(
            window,
            {at: each[0].reading.prompt for at, each in enumerate(window) if any(each[0].faults)},
        )
        if not self._request.raw:
            hints = {
                at: hinted(best.reading.prompt, self._route.model.source_vocabulary)
                for at, (best, *_) in enumerate(window)
                if best.faults[0] or best.hypothesis.strain > _STRAINED
            }
            room = self._route.room
            self._retry(
                window,
                {at: hint for at, hint in hints.items() if hint and len(hint.tokens.ids) <= room},
            )
        return window

    def _retry(self, window: list[list[Candidate]], prompts: dict[int, Prompt]) -> None:
        tasks = [
            self.plan.steered(each, len(window[at][0].hypothesis.ids))
            for at, each in prompts.items()
        ]
        found = self._scheduler.search(self._route.model.engine, self.plan.steered_beam_size, tasks)
        for (at, prompt), hypotheses in zip(prompts.items(), list(found), strict=True):
            window[at] = min(
                window[at], self._read(prompt, hypotheses), key=lambda each: each[0].demerits
            )

    def _read(self, prompt: Prompt, hypotheses: list[Hypothesis]) -> list[Candidate]:
        candidates: list[Candidate] = []
        for hypothesis in hypotheses:
            ids = hypothesis.ids if hypothesis.truncated else hypothesis.ids[:-1]
            attention = hypothesis.attention
            if attention is not None:
                attention = self._route.between_texts(attention, len(prompt.tokens.ids), len(ids))
            candidate = Candidate(hypothesis, self._reader.read(prompt, ids, attention))
            repeats = any(each.reading.text == candidate.reading.text for each in candidates)
            worse = bool(candidates) and candidate.faults > candidates[0].faults
            if self._request.raw or not (repeats or worse):
                candidates.append(candidate)
        return candidates[: self._request.n_best]
