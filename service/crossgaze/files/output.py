"""Write a result to a file."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from crossgaze.errors import CrossgazeError
from crossgaze_models.atomic import replacing


def check_writable(path: Path) -> None:
    """Fail before the work, and without touching the file."""
    try:
        if path.is_dir():
            raise CrossgazeError(f"cannot write {path}: it is a folder")
        if path.exists() and not os.access(path, os.W_OK):
            raise CrossgazeError(f"cannot write {path}: it is read-only")
        if path.is_file() or not path.exists():
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise CrossgazeError(f"cannot write {path}: {error.strerror}") from error


def check_report(path: Path, others: Iterable[object]) -> None:
    """`others` are what the same command reads or writes. Those that are paths count."""
    check_writable(path)
    for other in (Path(each) for each in others if isinstance(each, str | os.PathLike)):
        # A link, or a disk that ignores case, gives one file two names.
        is_linked = path.exists() and other.exists() and path.samefile(other)
        if is_linked or path.resolve() == other.resolve():
            raise CrossgazeError(f"the report would replace {other}; give it a name of its own")


def write_file(path: Path, content: bytes, *, sole_writer: bool = False) -> None:
    """It is replaced whole or not at all."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            path.write_bytes(content)
        else:
            with replacing(path.resolve(), sole_writer=sole_writer) as partial:
                partial.write_bytes(content)
    except OSError as error:
        raise CrossgazeError(f"cannot write {path}: {error.strerror}") from error
