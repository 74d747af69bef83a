"""Read a PO file's entries, with the lines that each stands on.

polib reads the grammar. Its writer rewraps every entry and drops some comments, so changes go
into the file's own lines instead.
"""

import re
from dataclasses import dataclass
from typing import Any

import polib

from crossgaze_models.textfile import UnreadableFileError

_STATEMENT = re.compile(
    r'(?P<keyword>msgctxt|msgid|msgid_plural|msgstr(?:\[\d\])?|)\s*+(?P<string>"(?:[^"\\]++|\\.)*+")'
)
# polib knows neither \a nor bytes in octal or hexadecimal.
_BYTE = r"\\(?:([0-3]?[0-7]{1,2})|x([0-9A-Fa-f]{1,2}))"
_ESCAPE = re.compile(rf"(?P<bytes>(?:{_BYTE})++)|\\.")


@dataclass(frozen=True)
class Entry:
    message: polib.POEntry
    flags: list[str]
    flags_at: range  # the line of flags, or the empty range where one belongs
    line: int  # of msgid, from 1
    strings_at: range  # the lines of msgstr

    @property
    def is_header(self) -> bool:
        return not self.message.msgid and self.message.msgctxt is None

    @property
    def is_translated(self) -> bool:
        return bool(self.message.msgstr) or any(self.message.msgstr_plural.values())


class _Lines(str):
    """Empty as a string, because polib opens any string that names a file."""

    lines: list[str]

    def splitlines(self, keepends: bool = False) -> list[str]:
        return self.lines


class _WithHeader(polib.POFile):
    def find(self, *args: Any, **kwargs: Any) -> None:
        """The parser takes out the header if it finds it."""


def read_entries(lines: list[str], name: str) -> list[Entry]:
    stripped = [line.strip() for line in lines]
    statements = {}
    for at, line in enumerate(stripped):
        if match := _STATEMENT.fullmatch(line):
            statements[at] = match["keyword"], _ESCAPE.sub(_plain_escape, match["string"])
        elif line and not line.startswith("#"):
            raise _unreadable(name, at + 1, "expected a comment, or a keyword and a quoted string")
    places: list[list[int]] = []  # for each entry: its first line, msgid, msgstr and end
    for at, (keyword, _) in statements.items():
        if not places or (keyword in ("msgctxt", "msgid") and places[-1][2] >= 0):
            places.append([at, at, -1, at])
        if keyword == "msgid":
            places[-1][1] = at
        elif keyword.startswith("msgstr") and places[-1][2] < 0:
            places[-1][2] = at
        places[-1][3] = at + 1
    messages = _parse([" ".join(statements.get(at, ())) for at in range(len(lines))], name)
    entries, done = [], 0
    for message, (first, msgid, msgstr, end) in zip(messages, places, strict=True):
        if msgstr < 0 or bool(message.msgid_plural) != bool(message.msgstr_plural):
            cause = "needs a msgstr, or a msgid_plural with msgstr[0] and so on"
            raise _unreadable(name, msgid + 1, cause)
        flags, flags_at = _flags(stripped, done, first)
        entries.append(Entry(message, flags, flags_at, msgid + 1, range(msgstr, end)))
        done = end
    return entries


def string_lines(keyword: str, value: str) -> list[str]:
    parts = [f'"{polib.escape(each)}"' for each in re.findall(r"[^\n]*+\n|[^\n]++", value)]
    return [f"{keyword} {parts[0]}"] if len(parts) == 1 else [f'{keyword} ""', *parts]


def _parse(lines: list[str], name: str) -> list[polib.POEntry]:
    source = _Lines()
    source.lines = [line for line in lines if line]
    if not source.lines:
        return []
    numbers = [number for number, line in enumerate(lines, 1) if line]
    try:
        return list(polib.pofile(source, encoding="utf-8", klass=_WithHeader))
    except OSError as error:
        line = numbers[int(re.findall(r"line (\d+)", str(error))[-1]) - 1]
        cause = "out of place; an entry is msgctxt, msgid, msgid_plural and msgstr, in that order"
        raise _unreadable(name, line, cause) from error


def _flags(lines: list[str], start: int, end: int) -> tuple[list[str], range]:
    """From the comments in lines[start:end], of which those above `#~` are an obsolete entry's."""
    start = max((at + 1 for at in range(start, end) if lines[at].startswith("#~")), default=start)
    own = [at for at in range(start, end) if lines[at].startswith("#,")]
    flags = [flag for at in own for flag in lines[at][2:].replace(",", " ").split()]
    if own:
        return flags, range(own[-1], own[-1] + 1)
    before = next((at for at in range(start, end) if lines[at].startswith("#|")), end)
    return flags, range(before, before)


def _plain_escape(match: re.Match[str]) -> str:
    if not match["bytes"]:
        return "\a" if match[0] == r"\a" else match[0]
    values = re.findall(_BYTE, match[0])
    data = bytes(int(octal, 8) if octal else int(digits, 16) for octal, digits in values)
    return polib.escape(data.decode(errors="replace"))


def _unreadable(name: str, line: int, cause: str) -> UnreadableFileError:
    return UnreadableFileError(f"{name}, line {line}: {cause}")
