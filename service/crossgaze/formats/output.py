"""Write a result to a file."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from crossgaze.errors import CrossgazeError
from crossgaze_base.atomic import replacing


def check_writable(path: Path) -> None:
    """Fail before any work is done if the file cannot be written. It is not touched."""
    try:
        if path.is_dir():
            raise CrossgazeError(f"cannot write {path}: it is a folder")
        if path.exists() and not os.access(path, os.W_OK):
            raise CrossgazeError(f"cannot write {path}: it is read-only")
        if path.is_file() or not path.exists():
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise CrossgazeError(f"cannot write {path}: {error.strerror}") from error


def check_output(path: Path | None, others: Iterable[object], what: str = "the output") -> None:
    """Refuse a path that is not writable, or that is among the command's `others` files."""
    if path is None:
        return
    check_writable(path)
    for other in (Path(each) for each in others if isinstance(each, str | os.PathLike)):
        if identity(path) == identity(other) and (path.is_file() or not path.exists()):
            raise CrossgazeError(f"{what} would replace {other}; give it a name of its own")


def identity(path: Path) -> object:
    """A value that is equal for all names of one file, such as links to it."""
    try:
        status = path.stat()
    except OSError:
        return path.resolve()
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()


def write_file(path: Path, content: bytes, *, sole_writer: bool = False) -> None:
    """Replace the file whole or not at all."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            path.write_bytes(content)
        else:
            with replacing(path.resolve(), sole_writer=sole_writer) as partial:
                partial.write_bytes(content)
    except OSError as error:
        raise CrossgazeError(f"cannot write {path}: {error.strerror}") from error
