"""Replace files and folders atomically, and lock them against other writers."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from crossgaze_base.errors import CrossgazeError


@contextmanager
def replacing(destination: Path, *, sole_writer: bool) -> Iterator[Path]:
    """Yield a hidden path beside `destination`, whose file or folder takes its place on success.

    A `sole_writer` holds a lock, so it uses a fixed name and clears what a killed writer left.
    """
    stem = f".{destination.name}" if sole_writer else f".{destination.name}.{os.urandom(4).hex()}"
    partial, replaced = (destination.with_name(f"{stem}.{end}") for end in ("partial", "replaced"))
    _remove(partial, replaced)
    try:
        yield partial
        for path in partial.iterdir() if partial.is_dir() else [partial]:
            with path.open("r+b") as file:
                os.fsync(file.fileno())
        if destination.is_dir() and partial.is_dir():
            destination.rename(replaced)  # a folder cannot be renamed over another
        elif destination.is_file():
            shutil.copymode(destination, partial)
        partial.replace(destination)
    finally:
        _remove(partial, replaced)


@contextmanager
def claimed(folder: Path, lock_file: Path) -> Iterator[None]:
    """Make and lock a run's output folder, and fail at once if another run has it."""
    try:
        lock_file.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(lock_file, timeout=0):
            yield
    except Timeout as error:
        raise CrossgazeError(f"another run is writing to {folder}") from error
    except OSError as error:
        raise CrossgazeError(f"cannot write to {folder}: {error}") from error


@contextmanager
def exclusive(lock_file: Path, timeout: float = -1) -> Iterator[None]:
    """Hold a file lock, waiting for it if need be, and delete the file afterwards."""
    with FileLock(lock_file, timeout=timeout):
        try:
            yield
        finally:
            with suppress(OSError):  # Windows refuses, and there filelock removes it itself
                lock_file.unlink()


def _remove(*paths: Path) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
