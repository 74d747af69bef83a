"""Access to the database from the routes. It is opened on first use, and queried on threads."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from threading import Lock, Thread
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from crossgaze.api.settings import Settings
from crossgaze.concurrency.cancellation import Work
from crossgaze.errors import StoreUnavailableError
from crossgaze.store.location import default_file, is_there
from crossgaze.store.records import Owner

if TYPE_CHECKING:
    from crossgaze.store.database import Database
    from crossgaze.store.glossaries import Glossaries
    from crossgaze.store.job_queue import JobQueue
    from crossgaze.store.jobs import Jobs
    from crossgaze.store.usage import Usage

T = TypeVar("T")

_THREADS, _THREADS_OF_AN_OWNER = 8, 4
_PATIENCE_SECONDS = 10


class Store(NamedTuple):
    """The open database, with an accessor for each kind of row in it."""

    database: "Database"
    glossaries: "Glossaries"
    jobs: "Jobs"
    queue: "JobQueue"
    usage: "Usage"


class Storage:
    """Opens the `Store` when it is first needed, and runs queries off the event loop."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._opening = settings, Lock()
        self._store: Store | None = None
        self._threads = asyncio.Semaphore(_THREADS)
        self._threads_of = defaultdict[Owner | None, asyncio.Semaphore](
            lambda: asyncio.Semaphore(_THREADS_OF_AN_OWNER)
        )
        if settings.database:
            self.open()

    @property
    def is_in_use(self) -> bool:
        return self._store.database.may_hold_rows if self._store else is_there(default_file())

    def open(self) -> Store:
        """The imports are here because SQLAlchemy is heavy, and most services never need it."""
        from crossgaze.store.database import Database
        from crossgaze.store.glossaries import Glossaries
        from crossgaze.store.job_queue import JobQueue
        from crossgaze.store.jobs import Jobs
        from crossgaze.store.usage import Usage

        with self._opening:
            if not self._store:
                settings, database = self._settings, Database(self._settings.database)
                self._store = Store(
                    database,
                    Glossaries(database, settings.max_glossaries, settings.max_stored_bytes),
                    Jobs(database, settings.max_jobs, settings.max_stored_bytes),
                    JobQueue(database, settings.takeover_seconds, settings.keep_files_seconds),
                    Usage(database),
                )
            return self._store

    async def ask(self, owner: Owner | None, question: Callable[[Store], T]) -> T:
        """Run `question` on a thread, and roll its transaction back if it takes too long.

        The threads are daemons, so a hung database cannot block the exit. No owner gets them all.
        """
        loop, work, answer = asyncio.get_running_loop(), Work(), Future[T]()
        answer.set_running_or_notify_cancel()  # from now on only `work` can cancel it

        def run() -> None:
            try:
                answer.set_result(work.run(lambda: question(self.open())))
            except Exception as error:
                answer.set_exception(error)
            finally:
                with suppress(RuntimeError):  # the server has stopped
                    loop.call_soon_threadsafe(self._threads.release)

        try:
            async with asyncio.timeout(_PATIENCE_SECONDS), self._threads_of[owner]:
                await self._threads.acquire()
                Thread(target=run, name="crossgaze-store", daemon=True).start()
                return await asyncio.wrap_future(answer)
        except TimeoutError:
            cause = f"the database did not answer in {_PATIENCE_SECONDS} seconds; retry shortly"
            raise StoreUnavailableError(cause) from None
        finally:
            work.cancel()
