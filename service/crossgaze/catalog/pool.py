"""The models on offer: fetched and loaded when they are needed, lent to requests, and evicted."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from crossgaze.catalog.cache.fetcher import Fetcher
from crossgaze.catalog.download import firefox_checkpoints
from crossgaze.catalog.entries import Entry
from crossgaze.catalog.eviction import MemoryBudget
from crossgaze.catalog.loaded_model import LoadedLeg, LoadedModel
from crossgaze.catalog.loading import load
from crossgaze.catalog.published import choices
from crossgaze.catalog.routing import Route, Router
from crossgaze.concurrency.cancellation import current_work
from crossgaze.engine.interface import Engine
from crossgaze.errors import CancelledError, CrossgazeError, ModelUnavailableError
from crossgaze.results import ModelInfo
from crossgaze.util.malloc import release_freed_memory
from crossgaze_base.errors import one_line

logger = logging.getLogger(__name__)

# Seconds. A request that has waited so long for room stops new work for the models in its way.
_PATIENCE = 3.0
_FIRST_RETRY, _LAST_RETRY = 5, 600  # seconds, between rounds of fetching in the background
# Threads of its own cost a model a second copy of its weights, so only a few models get them.
_MOST_THREADED, _MOST_THREADED_AT_START = 4, 1


class Pool:
    """Decides which models the engine has loaded, and makes requests wait for theirs.

    Nothing slow happens under its lock: threads of its own fetch and load the models.
    """

    def __init__(
        self,
        entries: Sequence[Entry],
        languages: Sequence[str],
        engine: Engine,
        offline: bool,
        megabytes: float | None,
    ) -> None:
        self._entries = {each.name: each for each in entries}
        self.router = Router(
            {each.name: each.languages for each in entries},
            [each.name for each in entries if each.manifest and each.manifest.model.summarizing],
            partial(choices.remedy, languages),
        )
        self.budget, self._fetcher = MemoryBudget(entries, megabytes), Fetcher(offline)
        self._changed = threading.Condition()
        self._line: list[list[Entry]] = []  # the models of each request that waits for memory
        self._threads: list[threading.Thread] = []
        self._offline, self._is_closed, self._process = offline, False, os.getpid()
        self.engine = engine
        self._load_named()
        release_freed_memory()

    def describe(self) -> list[ModelInfo]:
        return [each.describe() for each in self._entries.values()]

    def has_loaded(self, names: Iterable[str]) -> bool:
        return all(self._entries[name].model for name in names)

    def fetch_in_background(self) -> None:
        with self._changed:
            if not all(each.folder for each in self._entries.values()):
                self._start(self._fetch_all)

    @contextmanager
    def holding(self, names: Iterable[str]) -> Iterator[None]:
        """Wait until these models are loaded, and keep them so. They are taken all or none, so
        that two requests cannot each hold what the other waits for."""
        if os.getpid() != self._process:
            raise CrossgazeError(
                "this Translator was made before a fork, which its threads do not survive; "
                "make one in each process, or share one between threads"
            )
        wanted, work = [self._entries[name] for name in dict.fromkeys(names)], current_work()
        with work.on_cancel(self._wake), self._changed:
            self._wait(lambda: all([self._is_on_disk(each) for each in wanted]))  # noqa: C419
            since = self._claim(wanted)
        try:
            with work.on_cancel(self._wake), self._changed:
                self._wait(lambda: all(map(_is_loaded, wanted)))
            yield
        finally:
            with self._changed:
                for each in wanted:
                    each.held_since.remove(since)
                    each.last_used = time.monotonic()
                self._changed.notify_all()

    def model(self, name: str) -> LoadedModel:
        """The caller must be inside `holding` for this model."""
        if (model := self._entries[name].model) is None:
            raise CancelledError("the translator was closed")
        return model

    def legs(self, route: Route) -> list[LoadedLeg]:
        return [self.model(each.model).between(each.source, each.target) for each in route.legs]

    def close(self) -> None:
        if os.getpid() != self._process:  # its locks and threads are the parent's
            return
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        self._fetcher.close()
        for thread in self._threads:
            thread.join()
        self.engine.close()
        for each in self._entries.values():
            each.model, each.has_room, each.lease = None, False, None
        release_freed_memory()

    def _load_named(self) -> None:
        """Load as many of the named models as fit now, so that a faulty one stops the start."""
        entries = list(self._entries.values())
        for each in (each for each in entries if not each.listed):
            self.budget.refuse_too_large([each])
            if self.budget.to_evict([each]) == []:
                each.model, each.has_room = load(each, entries, self.engine), True
                self._allow_threads(each.model, _MOST_THREADED_AT_START)

    def _allow_threads(self, model: LoadedModel, most: int) -> None:
        loaded = filter(None, [each.model for each in self._entries.values()])
        if sum(each.has_threads for each in loaded) < most:
            model.has_threads = self.engine.allow_threads(model.id)

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def _wait(self, is_done: Callable[[], bool]) -> None:
        work = current_work()
        while not self._is_closed:
            if is_done():
                return
            work.check()
            work.before_blocking()
            self._changed.wait(_PATIENCE / 2)
        raise CancelledError("the translator was closed")

    def _start(self, job: Callable[..., None], *arguments: object) -> None:
        thread = threading.Thread(target=job, args=arguments, name="crossgaze-pool", daemon=True)
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        thread.start()

    def _is_on_disk(self, entry: Entry) -> bool:
        """If the model is not on disk, this also starts to fetch it."""
        if not entry.folder and not entry.is_busy:
            _refuse_lately_failed(entry)
            entry.is_busy = True
            self._start(self._fetch, entry)
        return entry.folder is not None

    def _claim(self, wanted: list[Entry]) -> float:
        """Wait for room, hold the models, and start to load those that are missing."""
        since = time.monotonic()

        def has_claimed() -> bool:
            missing = [each for each in wanted if not each.has_room]
            if not missing and not any(each.is_leaving for each in wanted):
                return True
            if self._line[0] is not wanted or not all(map(self._is_on_disk, missing)):
                return False
            for each in missing:
                _refuse_lately_failed(each)
            if (evicted := self.budget.to_evict(wanted)) is not None:
                self._replace(evicted, missing)
            elif time.monotonic() > since + _PATIENCE and not self._any_is_leaving():
                for each in self.budget.to_drain(wanted):
                    each.is_leaving = True
            return evicted is not None

        if not all(each.has_room for each in wanted):
            self.budget.refuse_too_large(wanted)
        self._line.append(wanted)
        try:
            self._wait(has_claimed)
        finally:
            for each in self._entries.values() if self._line[0] is wanted else ():
                each.is_leaving = False
            self._line = [each for each in self._line if each is not wanted]
            self._changed.notify_all()
        now = time.monotonic()
        for each in wanted:
            each.held_since.append(now)
        return now

    def _any_is_leaving(self) -> bool:
        return any(each.is_leaving for each in self._entries.values())

    def _replace(self, evicted: list[Entry], missing: list[Entry]) -> None:
        models = [each.model for each in evicted]
        for each in evicted:
            each.model, each.has_room = None, False
        for each in missing:
            each.is_busy = each.has_room = True
        self._start(self._load, models, missing)

    def _load(self, evicted: list[LoadedModel], missing: list[Entry]) -> None:
        while evicted:
            logger.info("%s leaves memory to make room", evicted[-1].name)
            self.engine.unload(evicted.pop().id)
            release_freed_memory()
        for entry in missing:
            with self._attempt(entry):
                try:
                    entry.model = load(entry, list(self._entries.values()), self.engine)
                except BaseException:
                    entry.has_room = False
                    if entry.listed and entry.folder and not entry.folder.exists():
                        entry.folder = None  # the cache was cleared, so fetch it again
                    raise
        for model in filter(None, [each.model for each in missing]):
            self._allow_threads(model, _MOST_THREADED)

    def _fetch(self, entry: Entry) -> None:
        source = entry.source
        is_here = source.kind == "firefox" and firefox_checkpoints.cached_hash(source)
        if not (self._offline or entry.failure or is_here):
            logger.info("Fetching %s from %s", source, source.origin)
        with self._attempt(entry):
            entry.found_at(self._fetcher.fetch(source, entry.precision))

    @contextmanager
    def _attempt(self, entry: Entry) -> Iterator[None]:
        failure = None
        try:
            yield
        except Exception as error:  # whatever it is, those who wait must hear it
            failure = one_line(error)
            if entry.source.location not in failure:
                failure = f"{entry.source} cannot be had: {failure}"
        with self._changed:
            entry.note_outcome(failure)
            self._changed.notify_all()

    def _fetch_all(self) -> None:
        delay = _FIRST_RETRY
        while missing := [each for each in self._entries.values() if not each.folder]:
            for entry in missing:
                with self._changed:
                    if entry.folder or entry.is_busy or self._is_closed:
                        continue
                    entry.is_busy = True
                known = entry.failure
                self._fetch(entry)
                if entry.failure not in (None, known) and not self._is_closed:
                    logger.error("%s", entry.failure)  # a request would have been told
            with self._changed:
                if self._offline or self._changed.wait_for(lambda: self._is_closed, delay):
                    return
            delay = min(2 * delay, _LAST_RETRY)


def _refuse_lately_failed(entry: Entry) -> None:
    if entry.failure and time.monotonic() < entry.retry_at:
        raise ModelUnavailableError(entry.failure)


def _is_loaded(entry: Entry) -> bool:
    if not (entry.model or entry.is_busy):
        raise ModelUnavailableError(entry.failure)
    return entry.model is not None
