"""Delete expired files, and transfer to each tenant what was stored under its keys."""

import threading
from contextlib import suppress

from crossgaze.api.http.errors import logging_failures
from crossgaze.api.storage import Storage
from crossgaze.api.tenants.directory import TenantDirectory
from crossgaze.errors import StoreUnavailableError

_SWEEP_SECONDS = 5


class Housekeeping:
    """A thread that tidies the store. It is separate, since jobs may wait for it to free space."""

    def __init__(self, storage: Storage, directory: TenantDirectory) -> None:
        self._storage, self._directory = storage, directory
        self._stopped = threading.Event()
        self.thread = threading.Thread(target=self._serve, name="crossgaze-sweep", daemon=True)

    def stop(self, patience: float = 5) -> None:
        self._stopped.set()
        self.thread.join(patience)

    def adopt_rows_of_keys(self) -> None:
        if self._storage.is_in_use:
            from crossgaze.store.owners import adopt_rows_of_keys

            owners = [each.owner for each in self._directory.tenants]
            with suppress(StoreUnavailableError):  # already logged; the next sweep tries again
                adopt_rows_of_keys(self._storage.open().database, owners)

    def _serve(self) -> None:
        while True:
            with logging_failures():
                if self._storage.is_in_use:
                    with suppress(StoreUnavailableError):
                        self._storage.open().queue.delete_expired()
                self.adopt_rows_of_keys()
            if self._stopped.wait(_SWEEP_SECONDS):
                return
