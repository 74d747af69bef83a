"""The format of the lock and the archive: JSON with one self-contained row on each line.

Any mix of two versions' lines can be read, so a git merge that conflicts loses nothing.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from crossgaze.errors import CrossgazeError
from crossgaze.formats.output import write_file
from crossgaze.sync.stored.digests import digest_of_bytes
from crossgaze_base.textfile import read_text

Row = list[Any]
MALFORMED = (AttributeError, IndexError, KeyError, TypeError, ValueError, RecursionError)

CONFLICT = re.compile(r"^<{7,}(?: .*)?\r?\n(?=(?s:.*?)^>{7,}(?!\S))", re.MULTILINE)
_HUNK = re.compile(
    r"^<{7,}[^\n]*+\n(.*?)(?:^\|{7,}.*?)?^={7,}\r?\n(.*?)^>{7,}[^\n]*+\n?", re.MULTILINE | re.DOTALL
)
_MARKERS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")
_OPENING = re.compile(r'\{"version": (\d+), "rows": \[')


@contextmanager
def refusing_malformed(path: Path, cause: str) -> Iterator[None]:
    """Turn any error that unexpected content raises into a message about the file."""
    try:
        yield
    except MALFORMED as error:
        where = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise CrossgazeError(f"{path}{where}: {cause}") from None


def read_versions(path: Path, newest: int) -> tuple[list[Any], bool]:
    """The file's content, or that of each side of a merge conflict; and whether it has one."""
    text = read_text(path) if path.exists() else ""
    contents, has_conflict = _parsed(text) if text.strip() else ([], False)
    if (version := max((each["version"] for each in contents), default=0)) > newest:
        raise CrossgazeError(f"{path} is of version {version}; upgrade Crossgaze")
    return contents, has_conflict


def _parsed(text: str) -> tuple[list[Any], bool]:
    try:
        return [json.loads(text)], False
    except json.JSONDecodeError:
        if not any(line.startswith(_MARKERS) for line in text.split("\n")):
            raise
    if not (opening := _OPENING.search(text)):  # version 1 has nested objects instead of rows
        return [json.loads(_HUNK.sub(side, text)) for side in (r"\1", r"\2")], True
    # The other side of the conflict may be a lock of version 1.
    lines = [line.strip() for line in text.split("\n")]
    rows = [json.loads(each[:-1]) for each in lines if each.startswith('["')]
    contents = [{"version": int(opening[1]), "rows": rows}]
    for side in (r"\1", r"\2") if '"version": 1' in text else ():
        if not _OPENING.search(old := _HUNK.sub(side, text)):
            contents.append(json.loads(old))
    return contents, True


def line_of(row: Row) -> bytes:
    return json.dumps(row, ensure_ascii=False).encode(errors="backslashreplace")


def write_rows(path: Path, version: int, rows: Iterable[tuple[object, Row]]) -> None:
    """Write (identity, row) pairs, sorted by a digest of the identity.

    That scatters related changes, which helps since git cannot merge changes to adjacent lines.
    """
    lines = sorted({(digest_of_bytes(ascii(name).encode()), line_of(row)) for name, row in rows})
    body = b"".join(line + b",\n" for _, line in lines)
    content = f'{{"version": {version}, "rows": [\n'.encode() + body + b"[]]}\n"
    write_file(path, content, sole_writer=True)
