"""Search a stream of jobs with one model, and try again where the first result will not do."""

import itertools
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from typing import TypeVar

from crossgaze.catalog.loaded import LoadedLeg
from crossgaze.engine.scheduler import Scheduler
from crossgaze.engine.tasks import Hypothesis, SearchTask
from crossgaze.pipeline.job import Candidate, Job
from crossgaze.pipeline.plan import Decoding, Plan
from crossgaze.pipeline.search_tasks import SearchTasks
from crossgaze.text.source.prompt import Prompt, hinted
from crossgaze.text.target.mending import mended
from crossgaze.text.target.reading import Reader
from crossgaze.work import pause

Other = TypeVar("Other")

# The engine reads ahead by sentences. Where those are scarce, this bounds all that waits with them.
_MOST_WAITING = 4096
# Second tries are gathered from this many items, so that they too share batches.
_RETRY_WINDOW = 128
_STRAINED = 2.0  # nats


class Searcher:
    def __init__(
        self, scheduler: Scheduler, leg: LoadedLeg, plan: Plan, decoding: Decoding
    ) -> None:
        self.tasks = SearchTasks(leg, plan, decoding)
        self._scheduler, self._model, self._frame = scheduler, leg.model, leg.frame
        self._raw, self._n_best = plan.text_format.raw, decoding.n_best
        self._languages = leg.direction.source, leg.direction.target
        self._reader = Reader(
            leg.model.target_vocabulary, leg.direction.target, decoding.prefix, self._raw
        )

    def search(
        self, items: Iterable[Job | Other], in_order: bool
    ) -> Generator[Job | Other, None, None]:
        """The items in their order, each job with its candidates. `in_order` is the scheduler's."""
        with closing(self._first_tries(iter(items), in_order)) as tried:
            for item in tried:
                if isinstance(item, Job) and any(item.candidates[0].faults):
                    window = [item, *itertools.islice(tried, _RETRY_WINDOW)]
                    self._steer([each for each in window if isinstance(each, Job)])
                    yield from window
                else:
                    yield item

    def _first_tries(
        self, items: Iterator[Job | Other], in_order: bool
    ) -> Generator[Job | Other, None, None]:
        waiting: deque[Job | Other] = deque()

        def tasks(first: Job | Other) -> Iterator[SearchTask]:
            for item in itertools.chain([first], items):
                waiting.append(item)
                if isinstance(item, Job):
                    yield self.tasks.free(item.prompt)
                if len(waiting) > _MOST_WAITING:
                    return

        def all_before_a_job() -> Iterator[Job | Other]:
            while waiting and not isinstance(waiting[0], Job):
                yield waiting.popleft()

        engine, beam_size = self._model.engine, self.tasks.beam_size
        for first in items:
            results = self._scheduler.search(engine, beam_size, tasks(first), in_order=in_order)
            with closing(results):
                for hypotheses in results:
                    yield from all_before_a_job()
                    job = waiting.popleft()
                    assert isinstance(job, Job)
                    job.candidates = self._read(job.prompt, hypotheses)
                    yield job
                    yield from all_before_a_job()
            yield from all_before_a_job()

    def _steer(self, jobs: list[Job]) -> None:
        """Steer the faulty ones; where that is strained, show the model the terms as well."""
        self._retry([(job, job.prompt) for job in jobs if any(job.candidates[0].faults)])
        if self._raw:
            return
        hints = [
            (job, hinted(job.prompt, self._model.source_vocabulary))
            for job in jobs
            if job.candidates[0].faults[0] or job.candidates[0].hypothesis.strain > _STRAINED
        ]
        room = self._frame.room
        self._retry([(job, hint) for job, hint in hints if hint and len(hint.tokens.ids) <= room])

    def _retry(self, tries: list[tuple[Job, Prompt]]) -> None:
        """Each job keeps the better of its old candidates and its new ones."""
        tasks = [
            self.tasks.steered(prompt, len(job.candidates[0].hypothesis.ids))
            for job, prompt in tries
        ]
        found = self._scheduler.search(self._model.engine, self.tasks.steered_beam_size, tasks)
        for (job, prompt), hypotheses in zip(tries, list(found), strict=True):
            steered = self._read(prompt, hypotheses)
            job.candidates = min(job.candidates, steered, key=lambda each: each[0].demerits)

    def _read(self, prompt: Prompt, hypotheses: list[Hypothesis]) -> list[Candidate]:
        candidates: list[Candidate] = []
        for hypothesis in hypotheses:
            pause()
            ids = hypothesis.ids if hypothesis.truncated else hypothesis.ids[:-1]
            attention = hypothesis.attention
            if attention is not None:
                attention = self._frame.between_texts(attention, len(prompt.tokens.ids), len(ids))
            reading = self._reader.read(prompt, ids, attention)
            if not (self._raw or hypothesis.truncated):
                reading = mended(reading, self._languages, len(self._reader.prefix))
            candidate = Candidate(hypothesis, reading)
            repeats = any(each.reading.text == candidate.reading.text for each in candidates)
            worse = bool(candidates) and candidate.faults > candidates[0].faults
            if self._raw or not (repeats or worse):
                candidates.append(candidate)
        return candidates[: self._n_best]
