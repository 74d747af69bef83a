"""Write a command's result."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from crossgaze.errors import CrossgazeError
from crossgaze.formats.output import write_file
from crossgaze.results import LeftValue, LineWarning


def write_output(content: bytes, path: Path | None) -> None:
    """Write to standard output, or to a file that is replaced whole or not at all."""
    if path is not None:
        write_file(path, content)
    elif sys.stdout is None:
        raise CrossgazeError("cannot write to standard output: it is closed")
    else:
        with _writing():
            rest = memoryview(content)
            while rest:  # unbuffered, a write may take only a part
                rest = rest[sys.stdout.buffer.write(rest) :]
            sys.stdout.buffer.flush()


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_warnings(warnings: Iterable[LineWarning], subject: str = "") -> None:
    for line, code, message in warnings:
        parts = filter(None, ["warning", subject, line and f"line {line}", code, message])
        print(*parts, sep=": ", file=sys.stderr)


def print_left(values: Iterable[LeftValue], subject: str = "") -> None:
    for each in values:
        what = f"key {each.key!r} is left as it is ({each.reason}): {each.value!r}"
        print(
            *filter(None, ["note", subject, f"line {each.line}", what]), sep=": ", file=sys.stderr
        )


def flush_output() -> None:
    with _writing():
        if sys.stdout is not None:
            sys.stdout.flush()


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        # What is left in the buffer would fail once more as Python exits, with a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise
        raise CrossgazeError(f"cannot write to standard output: {error.strerror}") from error
