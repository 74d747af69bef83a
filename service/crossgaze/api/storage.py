"""The store, as the routes reach it: opened on first use, and never on a translation's thread."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from threading import Lock, Semaphore, Thread
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from crossgaze.api.settings import Settings
from crossgaze.errors import StoreUnavailableError
from crossgaze.store.location import default_file, is_there
from crossgaze.work import Work

if TYPE_CHECKING:
    from crossgaze.store.database import Database
    from crossgaze.store.job_queue import JobQueue
    from crossgaze.store.stored_glossaries import Glossaries
    from crossgaze.store.stored_jobs import Jobs

T = TypeVar("T")

_THREADS = 8
_RETRY_SECONDS = 0.02
_PATIENCE_SECONDS = 10


class Store(NamedTuple):
    database: "Database"
    glossaries: "Glossaries"
    jobs: "Jobs"
    queue: "JobQueue"


class Storage:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._opening = settings, Lock()
        self._store: Store | None = None
        self._free_threads = Semaphore(_THREADS)
        if settings.database:
            self.open()

    @property
    def is_in_use(self) -> bool:
        return self._store.database.may_hold_rows if self._store else is_there(default_file())

    def open(self) -> Store:
        """SQLAlchemy takes time and memory to import, which most services never need."""
        from crossgaze.store.database import Database
        from crossgaze.store.job_queue import JobQueue
        from crossgaze.store.stored_glossaries import Glossaries
        from crossgaze.store.stored_jobs import Jobs

        with self._opening:
            if not self._store:
                settings, database = self._settings, Database(self._settings.database)
                self._store = Store(
                    database,
                    Glossaries(database, settings.max_glossaries, settings.max_stored_bytes),
                    Jobs(database, settings.max_jobs, settings.max_stored_bytes),
                    JobQueue(database, settings.takeover_seconds, settings.keep_files_seconds),
                )
            return self._store

    async def ask(self, question: Callable[[Store], T]) -> T:
        """What is not answered in time is undone. A database that hangs takes up a few threads of
        its own, which do not keep the process from ending."""
        work, answer = Work(), Future[T]()
        answer.set_running_or_notify_cancel()  # from now on only `work` can cancel it

        def run() -> None:
            try:
                answer.set_result(work.run(lambda: question(self.open())))
            except Exception as error:
                answer.set_exception(error)
            finally:
                self._free_threads.release()

        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                while not self._free_threads.acquire(blocking=False):
                    await asyncio.sleep(_RETRY_SECONDS)
                Thread(target=run, name="crossgaze-store", daemon=True).start()
                return await asyncio.wrap_future(answer)
        except TimeoutError:
            cause = f"the database did not answer in {_PATIENCE_SECONDS} seconds; retry shortly"
            raise StoreUnavailableError(cause) from None
        finally:
            work.cancel()
