"""Delete obsolete exports from the cache, except those that a running process may read again.

A process marks a bundle as in use with a shared lock on its folder, which ends with the process.
"""

import os
import shutil
import sys
import weakref
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl


class Lease:
    """Keeps a folder from being pruned, for as long as this object lives."""

    def __init__(self, folder: Path) -> None:
        weakref.finalize(self, _close, _locked(folder, exclusive=False))


def prune(folders: Iterable[Path]) -> None:
    for folder in folders:
        if (descriptor := _locked(folder, exclusive=True)) is not None:
            with suppress(OSError):  # rename it first, so that nobody finds half a bundle
                shutil.rmtree(folder.rename(folder.with_name(f".{folder.name}.replaced")))
            os.close(descriptor)


def _locked(folder: Path, exclusive: bool) -> int | None:
    """A descriptor that holds the lock. None if it is taken, or the system has no such locks."""
    if sys.platform == "win32":
        return None
    descriptor = None
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        fcntl.flock(descriptor, (fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH) | fcntl.LOCK_NB)
    except OSError:
        _close(descriptor)
        return None
    return descriptor


def _close(descriptor: int | None) -> None:
    if descriptor is not None:
        os.close(descriptor)
