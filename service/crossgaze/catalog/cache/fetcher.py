"""Download and export a model in a child process.

There it takes neither the GIL nor memory from running translations, and it can be killed.
"""

import json
import logging
import os
import subprocess
import sys
import threading
from functools import partial
from logging.handlers import BufferingHandler
from pathlib import Path

from filelock import FileLock

from crossgaze.catalog.cache.bundles import locate
from crossgaze.catalog.cache.folders import TEMPORARY_VARIABLE, cache_folder, writable
from crossgaze.catalog.sources import ModelSource
from crossgaze.errors import CrossgazeError, ModelError
from crossgaze.util.logs import logs_are_json
from crossgaze_base.errors import one_line
from crossgaze_base.manifest import Precision

logger = logging.getLogger(__name__)

_ORDER = "_CROSSGAZE_FETCH"  # a variable, since other users could read a password in an argument
_AT_ONCE = 4
_NICENESS = 10


class Fetcher:
    """Runs the child processes that fetch models, a few at a time."""

    def __init__(self, offline: bool) -> None:
        self._offline, self._is_closed = offline, False
        self._turns, self._lock = threading.Semaphore(_AT_ONCE), threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()

    def fetch(self, source: ModelSource, precision: Precision) -> Path:
        """Fetch a model, and return its bundle's folder."""
        order = {"source": vars(source), "precision": precision, "offline": self._offline}
        shows_progress = bool(sys.stderr and sys.stderr.isatty()) and not logs_are_json()
        environment = os.environ | {
            _ORDER: json.dumps(order),
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        }
        if (folder := writable(cache_folder())) != cache_folder():
            environment[TEMPORARY_VARIABLE] = str(folder)
        with self._turns:
            with self._lock:
                if self._is_closed:
                    raise ModelError("the translator was closed")
                child = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=None if shows_progress else subprocess.DEVNULL,
                    env=environment,
                    start_new_session=True,  # so that Ctrl-C reaches only this process
                )
                self._running.add(child)
            with child:
                assert child.stdout
                said = child.stdout.read().strip().rpartition(b"\n")[2]
                status = child.wait()
            with self._lock:
                self._running.discard(child)
        if status or not said:
            ending = f"was killed by signal {-status}" if status < 0 else f"ended with {status}"
            raise ModelError(f"its download or export {ending}; is there enough memory?")
        outcome = json.loads(said)
        for warning in outcome["warnings"]:
            logger.warning("%s", warning)
        if "error" in outcome:
            raise ModelError(outcome["error"])
        return Path(outcome["folder"])

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for child in self._running:
                child.kill()


def _end_with_the_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def _main() -> None:
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    order = json.loads(os.environ[_ORDER])
    logging.getLogger("crossgaze").addHandler(warnings := BufferingHandler(sys.maxsize))
    try:
        # Downloads may overlap, but exports may not: each needs more memory than its model.
        one_at_a_time = partial(FileLock, writable(cache_folder()) / ".export.lock")
        source, offline = ModelSource(**order["source"]), order["offline"]
        folder = locate(source, order["precision"], offline=offline, exporting=one_at_a_time)
        outcome = {"folder": str(folder)}
    except Exception as error:  # the parent reports any cause in one line
        kind = "" if isinstance(error, CrossgazeError | OSError) else f"{type(error).__name__}: "
        outcome = {"error": kind + one_line(error)}
    logged = [each.getMessage() for each in warnings.buffer]
    print(json.dumps(outcome | {"warnings": logged}), flush=True)


if __name__ == "__main__":
    _main()
