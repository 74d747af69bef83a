"""Delete exports that newer ones have replaced, but none that a running process may read again.

A process marks a bundle as its own with a shared lock on the folder, which ends with the process.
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
            with suppress(OSError):  # it is renamed first, so that nobody finds half a bundle
                shutil.rmtree(folder.rename(folder.with_name(f".{folder.name}.replaced")))
            os.close(descriptor)


def _locked(folder: Path, exclusive: bool) -> int | None:
    """None also where the file system has no such locks, so that nothing is pruned there."""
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
