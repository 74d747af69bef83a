"""JSON with one self-contained row on each line, for the files that go into git.

Any mix of two versions' lines can be read, so a merge that conflicts loses nothing.
"""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from crossgaze.formats.output import write_file
from crossgaze.sync.stored.records import digest_of_bytes

Row = list[Any]

CONFLICT = re.compile(r"^<{7,}(?: .*)?\r?\n(?=(?s:.*?)^>{7,}(?!\S))", re.MULTILINE)
_HUNK = re.compile(
    r"^<{7,}[^\n]*+\n(.*?)(?:^\|{7,}.*?)?^={7,}\r?\n(.*?)^>{7,}[^\n]*+\n?", re.MULTILINE | re.DOTALL
)
_MARKERS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")
_OPENING = re.compile(r'\{"version": (\d+), "rows": \[')
_CLOSING = "[]]}"


def read_versions(text: str) -> tuple[list[Any], bool]:
    """The file's content, or that of each side of a conflict; and whether it has one."""
    try:
        return [json.loads(text)], False
    except json.JSONDecodeError:
        if not any(line.startswith(_MARKERS) for line in text.split("\n")):
            raise
    if not (opening := _OPENING.search(text)):  # version 1 nested its lines
        return [json.loads(_HUNK.sub(side, text)) for side in (r"\1", r"\2")], True
    # A lock of version 1 may be the other side.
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
    """Each row comes after what identifies it.

    They are sorted by a digest of that. Related changes are thus far apart, and git, which cannot
    merge changes to neighbouring lines, seldom finds any.
    """
    lines = sorted({(digest_of_bytes(ascii(name).encode()), line_of(row)) for name, row in rows})
    body = b"".join(line + b",\n" for _, line in lines)
    content = f'{{"version": {version}, "rows": [\n'.encode() + body + f"{_CLOSING}\n".encode()
    write_file(path, content, sole_writer=True)
