"""The zip archive around a document: checked on the way in, and copied on the way out."""

import io
import re
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping

from crossgaze.concurrency.cancellation import checkpoint, current_work
from crossgaze.formats import charsets
from crossgaze_base.textfile import UnreadableFileError

_MEBIBYTE = 1 << 20
MOST_UNPACKED = 512 * _MEBIBYTE
MOST_TEXT = 64 * _MEBIBYTE  # of the parts that are read; the others only pass through
# One emoji makes Python hold every character of its part in four bytes.
MOST_HELD = 128 * _MEBIBYTE
MOST_PARTS = 20_000
LONGEST_NAME = 1024
MOST_ADDED = 64 * _MEBIBYTE  # to the archive by its translation
_ENTRY = b"PK\x01\x02"
# In UTF-8, the bytes that start no character, and those that start none beyond U+FFFF.
_CONTINUING, _NARROW = bytes(range(0x80, 0xC0)), bytes(range(0xF0))
_WRITTEN_AT_A_TIME = 1 << 17  # characters, more than a declaration is looked for in
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_OLE = bytes.fromhex("d0cf11e0a1b11ae1")
_LONGEST_SOUGHT = 1000  # bytes


class Archive:
    """A document's zip archive, whose size and structure have been checked."""

    def __init__(self, content: bytes, name: str) -> None:
        self.name = name
        if not content:
            raise self.refusal("is empty")
        if content.startswith(_OLE):
            raise self.refusal(
                "is encrypted, or is in an old binary format under a new suffix; "
                "open it, and save a copy in the current format with no password"
            )
        # zipfile builds an object for each entry. Archives within this one have entries too.
        if content.count(_ENTRY) > 3 * MOST_PARTS:
            raise self._too_large(f"{MOST_PARTS} parts")
        self._size = len(content)
        try:
            # Documents' names are in UTF-8, though many tools do not set the flag that says so.
            self._zip = zipfile.ZipFile(io.BytesIO(content), metadata_encoding="utf-8")
            self._parts = {each.filename: each for each in self._zip.infolist()}
            self._check(_stated_count(content))
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
            cause = f"is damaged, or is not the zip archive that its suffix promises ({error})"
            raise self.refusal(cause) from None
        self._read: set[str] = set()
        self._text_size = self._held = 0

    @property
    def parts(self) -> list[str]:
        return list(self._parts)

    def __contains__(self, part: str) -> bool:
        return part in self._parts

    def label(self, part: str) -> str:
        """A part's name as an error message gives it."""
        return f"{self.name}, part {part[:200]!r}"

    def refusal(self, problem: str) -> UnreadableFileError:
        """The error whose message is the file's name followed by `problem`."""
        return UnreadableFileError(f"{self.name} {problem}")

    def text(self, part: str) -> str:
        if part not in self._parts:
            raise self.refusal(f"is damaged: it lacks the part {part[:200]!r}")
        entry, is_new = self._parts[part], part not in self._read
        self._read.add(part)
        self._text_size += entry.file_size * is_new
        if self._text_size > MOST_TEXT:
            raise self._too_large(f"{MOST_TEXT // _MEBIBYTE} MiB of text and markup")
        current_work().on_unpacked(self._text_size)
        content, characters, is_wide = io.BytesIO(), 0, False
        for chunk in self._chunks(entry):  # `read` would unpack more than the stated size
            content.write(chunk)
            characters += len(chunk if chunk.isascii() else chunk.translate(None, _CONTINUING))
            is_wide = is_wide or (not chunk.isascii() and bool(chunk.translate(None, _NARROW)))
        if is_new and is_wide and _declares_utf8(content.getvalue()):
            self._check_held(4 * characters)
        text = charsets.decode_part(content.getvalue(), self.label(part))
        if is_new:
            self.hold(sys.getsizeof(text))
        return text

    def holds(self, part: str, pattern: bytes) -> bool:
        """Whether a short pattern occurs in a part. The part is neither decoded nor held."""
        before = b""
        for chunk in self._chunks(self._parts[part]) if part in self._parts else ():
            if re.search(pattern, before + chunk):
                return True
            before = chunk[-_LONGEST_SOUGHT:]
        return False

    def hold(self, size: int) -> None:
        """Count so many more bytes of text in memory."""
        self._check_held(size)
        self._held += size

    def with_parts(self, texts: Mapping[str, Iterable[str]]) -> bytes:
        """The archive, with new texts for some parts, each in pieces. OpenDocument and EPUB demand
        that `mimetype` comes first, and is not compressed."""
        written = io.BytesIO()
        with zipfile.ZipFile(written, "w") as archive:
            for name in sorted(self._parts, key=lambda name: name != "mimetype"):
                old = self._parts[name]
                new = zipfile.ZipInfo(name, old.date_time)
                new.compress_type = zipfile.ZIP_STORED if name == "mimetype" else old.compress_type
                new.external_attr, new.create_system = old.external_attr, old.create_system
                with archive.open(new, "w") as part:
                    for chunk in _encoded(texts[name]) if name in texts else self._chunks(old):
                        part.write(chunk)
                        if written.tell() > self._size + MOST_ADDED:
                            cause = f"would add over {MOST_ADDED // _MEBIBYTE} MiB to it; split it"
                            raise UnreadableFileError(f"{self.name}: the translation {cause}")
        return written.getvalue()

    def _check_held(self, size: int) -> None:
        if self._held + size > MOST_HELD:
            raise self._too_large(
                f"{MOST_HELD // _MEBIBYTE} MiB of text and markup, at four bytes for each "
                "character of a part that has an emoji or another character beyond U+FFFF"
            )

    def _check(self, stated_count: int) -> None:
        """zipfile reads no more of a part than its stated size, so the sum of those is a bound."""
        parts = self._zip.infolist()
        if len(parts) > MOST_PARTS:
            raise self._too_large(f"{MOST_PARTS} parts")
        if sum(each.file_size for each in parts) > MOST_UNPACKED:
            raise self._too_large(f"{MOST_UNPACKED // _MEBIBYTE} MiB")
        if any(len(each.filename) > LONGEST_NAME for each in parts):
            raise self.refusal(f"has a part whose name has over {LONGEST_NAME} characters")
        if sum(each.compress_size for each in parts) > self._size:
            raise self.refusal("is damaged: its parts overlap")
        if any(each.flag_bits & 1 for each in parts):
            raise self.refusal("is encrypted; save a copy with no password")
        if any(each.compress_type not in _METHODS for each in parts):
            raise self.refusal(
                "is compressed by a method that documents may not use; open it and save it again"
            )
        if len(parts) > len(self._parts):
            raise self.refusal("is damaged: two of its parts have one name")
        if len(parts) < stated_count:
            raise self.refusal("is damaged: its list of parts is cut short")
        for part in parts:  # so that a wrong checksum shows before the translation, and not after
            checkpoint()
            for _ in self._chunks(part):
                pass

    def _chunks(self, part: zipfile.ZipInfo) -> Iterator[bytes]:
        with self._zip.open(part) as file:
            while chunk := file.read(_MEBIBYTE):
                checkpoint()
                yield chunk

    def _too_large(self, limit: str) -> UnreadableFileError:
        return self.refusal(f"unpacks to over {limit}; split the document")


def _declares_utf8(content: bytes) -> bool:
    """Whether a part starts as UTF-8. A text in another encoding is measured once it is decoded."""
    declared = charsets.declared_charset(content, charsets.XML) or "utf-8"
    return "utf" in declared.lower() and b"\0" not in content[:_WRITTEN_AT_A_TIME]


def _encoded(texts: Iterable[str]) -> Iterator[bytes]:
    """A part's text as UTF-8, with an XML declaration that says so."""
    for index, text in enumerate(_gathered(texts)):
        checkpoint()
        declaration = None if index else charsets.HTML
        yield charsets.declaring_utf8(text.encode(), declaration)


def _gathered(texts: Iterable[str]) -> Iterator[str]:
    held, size = [], 0
    for text in texts:
        held.append(text)
        if (size := size + len(text)) >= _WRITTEN_AT_A_TIME:
            yield "".join(held)
            held, size = [], 0
    yield "".join(held)


def _stated_count(content: bytes) -> int:
    """The number of parts that the archive states, or 0 if ZIP64 states it. It is checked because
    zipfile overlooks the parts after a damaged entry."""
    end_record = content.rfind(b"PK\x05\x06")
    count = int.from_bytes(content[end_record + 10 : end_record + 12], "little")
    return 0 if count == 0xFFFF else count
