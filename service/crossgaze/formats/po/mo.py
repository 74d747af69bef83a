"""The entries of a compiled gettext catalog.

Python's gettext passes over system-dependent strings, such as those with %<PRIu64>.
"""

import struct
from collections.abc import Iterator
from pathlib import Path

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats import charsets
from crossgaze.formats.po.parser import Entry
from crossgaze.text import sizes
from crossgaze_base.textfile import find_codec, read_bytes, unreadable

_BYTE_ORDERS = {b"\xde\x12\x04\x95": "<", b"\x95\x04\x12\xde": ">"}
_LAST_SEGMENT = 0xFFFFFFFF
_LONGEST_STRING = 30 * sizes.WHOLE  # bytes, with all plural forms


def compiled_entries(path: Path) -> Iterator[Entry]:
    codec = "utf-8"
    for number, (original, translation) in enumerate(_Compiled(path).messages(), 1):
        checkpoint()
        if not original:  # the header, which sorts first
            match = charsets.PO.match('"' + translation.decode("latin-1").replace("\n", "\\n"))
            codec = find_codec(b"", str(path), named=(match and match["po"]) or codec)
        try:
            sources = original.decode(codec)
            forms = translation.decode(codec, "strict" if original else "replace").split("\0")
        except UnicodeDecodeError as error:
            raise unreadable(path, 0, f"message {number} is not valid {codec}") from error
        context, has_context, sources = sources.rpartition("\x04")
        singular, has_plural, plural = sources.partition("\0")
        strings = {"msgid": singular} | ({"msgctxt": context} if has_context else {})
        if has_plural:
            strings["msgid_plural"] = plural
            strings |= {f"msgstr[{at}]": form for at, form in enumerate(forms)}
        else:
            strings["msgstr"] = forms[0]
        yield Entry(strings=strings)


class _Compiled:
    """The layout is in the gettext manual, under "The Format of GNU MO Files", and in gmo.h."""

    def __init__(self, path: Path) -> None:
        self._path, self._content = path, read_bytes(path)
        if not (order := _BYTE_ORDERS.get(self._content[:4])):
            raise unreadable(path, 0, "is not a compiled gettext catalog")
        self._order = order

    def messages(self) -> Iterator[tuple[bytes, bytes]]:
        revision, count, originals, translations = self._numbers(4, 4)
        if revision >> 16 > 1:
            raise unreadable(self._path, 0, f"has the unknown revision {revision >> 16} of MO")
        for at in range(0, 8 * count, 8):
            yield self._string(originals + at), self._string(translations + at)
        if revision & 0xFFFF:
            name_count, names, count, originals, translations = self._numbers(28, 5)
            for at in range(0, 4 * count, 4):
                yield (
                    self._system_string(originals + at, names, name_count),
                    self._system_string(translations + at, names, name_count),
                )

    def _string(self, described_at: int) -> bytes:
        length, start = self._numbers(described_at, 2)
        return self._terminated(self._bytes(start, length + 1))

    def _system_string(self, pointer: int, names: int, name_count: int) -> bytes:
        """A string that is stored in pieces between names such as PRIu64, in PO's spelling."""
        (at,) = self._numbers(pointer, 1)
        (start,) = self._numbers(at, 1)
        string = bytearray()
        while len(string) <= _LONGEST_STRING:
            length, index = self._numbers(at + 4, 2)
            string += self._bytes(start, length)
            if index == _LAST_SEGMENT:
                return self._terminated(bytes(string))
            self._require(index < name_count)
            name_length, name_start = self._numbers(names + 8 * index, 2)
            name = self._terminated(self._bytes(name_start, name_length))
            string += name if name == b"I" else b"<%b>" % name
            at, start = at + 8, start + length
        raise unreadable(self._path, 0, f"a message has over {_LONGEST_STRING} bytes")

    def _terminated(self, string: bytes) -> bytes:
        self._require(string.endswith(b"\0"))
        return string[:-1]

    def _numbers(self, start: int, count: int) -> tuple[int, ...]:
        return struct.unpack(f"{self._order}{count}I", self._bytes(start, 4 * count))

    def _bytes(self, start: int, length: int) -> bytes:
        self._require(start + length <= len(self._content))
        return self._content[start : start + length]

    def _require(self, is_sound: bool) -> None:
        if not is_sound:
            raise unreadable(self._path, 0, "is cut short or damaged; compile it again")
