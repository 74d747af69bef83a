"""Translate a stream of sentences, and try again where the first result will not do."""

import itertools
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass

from crossgaze.engine.scheduler import Scheduler
from crossgaze.engine.tasks import Hypothesis
from crossgaze.options import TranslateRequest
from crossgaze.pipeline.planning import SearchPlan
from crossgaze.pipeline.routes import Route
from crossgaze.text.prompt import Prompt, prompt_for, raw_prompt
from crossgaze.text.reading import Reader, Reading
from crossgaze.text.segments import Segment

# Second tries are gathered from this many sentences, so that they too share batches.
_RETRY_WINDOW = 64


@dataclass(frozen=True)
class Candidate:
    hypothesis: Hypothesis
    reading: Reading

    @property
    def faults(self) -> tuple[int, int]:
        """What steering can mend, the graver first."""
        reading = self.reading
        return reading.lost_stand_ins + len(reading.missed_terms), reading.inexact_terms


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
            return raw_prompt(segment.content, vocabulary, list(segment.terms))
        return prompt_for(segment, vocabulary)

    def translate(self, prompts: Iterable[Prompt]) -> Generator[list[Candidate], None, None]:
        """For each prompt in order, its translations, the best first."""
        ahead, behind = itertools.tee(prompts)
        tasks = (self.plan.task(prompt.tokens.ids) for prompt in ahead)
        engine = self._route.model.engine
        with closing(self._scheduler.search(engine, self.plan.beam_size, tasks)) as found:
            results = (self._read(prompt, each) for each, prompt in zip(found, behind, strict=True))
            for first in results:
                if any(first[0].faults):
                    yield from self._steer([first, *itertools.islice(results, _RETRY_WINDOW)])
                else:
                    yield first

    def _steer(self, window: list[list[Candidate]]) -> Iterator[list[Candidate]]:
        faulty = [each[0] for each in window if any(each[0].faults)]
        tasks = [
            self.plan.steered(each.reading.prompt, len(each.hypothesis.ids)) for each in faulty
        ]
        engine = self._route.model.engine
        steered = iter(list(self._scheduler.search(engine, self.plan.steered_beam_size, tasks)))
        for candidates in window:
            best = candidates[0]
            if any(best.faults):
                second = self._read(best.reading.prompt, next(steered))
                cut_short = second[0].hypothesis.truncated > best.hypothesis.truncated
                if second[0].faults < best.faults and not cut_short:
                    candidates = second
            yield candidates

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
