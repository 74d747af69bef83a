"""Write a command's result."""

import sys
from pathlib import Path

from crossgaze.errors import CrossgazeError
from crossgaze_models.atomic import replacing


def write_output(content: bytes, path: Path | None) -> None:
    """To standard output, or to a file that is replaced whole or not at all."""
    if path is None:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
        return
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            path.write_bytes(content)
        else:
            with replacing(path.resolve(), sole_writer=False) as partial:
                partial.write_bytes(content)
    except OSError as error:
        raise CrossgazeError(f"cannot write {path}: {error.strerror}") from error
