"""The zip archive around a document: checked on the way in, and copied on the way out."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from crossgaze.files import charsets
from crossgaze.files.filter import in_utf8
from crossgaze.work import pause
from crossgaze_models.textfile import UnreadableFileError

_MEBIBYTE = 1 << 20
MOST_UNPACKED = 512 * _MEBIBYTE
MOST_TEXT = 64 * _MEBIBYTE  # of the parts that are read; the others only pass through
MOST_PARTS = 20_000
_OLE = bytes.fromhex("d0cf11e0a1b11ae1")


class Archive:
    def __init__(self, content: bytes, name: str) -> None:
        self.name = name
        if not content:
            raise UnreadableFileError(f"{name} is empty")
        if content.startswith(_OLE):
            raise UnreadableFileError(
                f"{name} is encrypted, or is in an old binary format under a new suffix; "
                "open it, and save a copy in the current format with no password"
            )
        with self._reading():
            # Documents' names are in UTF-8, though many tools do not set the flag that says so.
            self._zip = zipfile.ZipFile(io.BytesIO(content), metadata_encoding="utf-8")
            self._parts = {each.filename: each for each in self._zip.infolist()}
            self._check(_stated_count(content))
        self._read: dict[str, int] = {}  # each part's size

    @property
    def parts(self) -> list[str]:
        return list(self._parts)

    def __contains__(self, part: str) -> bool:
        return part in self._parts

    def label(self, part: str) -> str:
        """For a message."""
        return f"{self.name}, part {part[:200]!r}"

    def text(self, part: str) -> str:
        if part not in self._parts:
            raise UnreadableFileError(f"{self.name} is damaged: it lacks the part {part[:200]!r}")
        if part not in self._read:
            self._read[part] = self._parts[part].file_size
            if sum(self._read.values()) > MOST_TEXT:
                raise self._too_large(f"{MOST_TEXT // _MEBIBYTE} MiB of text and markup")
        content = self._zip.read(self._parts[part])
        return charsets.decode_part(content, self.label(part))

    def with_parts(self, texts: Mapping[str, str]) -> bytes:
        """The archive, with new texts for some parts. OpenDocument and EPUB demand that
        `mimetype` comes first, and is not compressed."""
        written = io.BytesIO()
        with zipfile.ZipFile(written, "w") as archive:
            for name in sorted(self._parts, key=lambda name: name != "mimetype"):
                old = self._parts[name]
                new = zipfile.ZipInfo(name, old.date_time)
                new.compress_type = zipfile.ZIP_STORED if name == "mimetype" else old.compress_type
                new.external_attr, new.create_system = old.external_attr, old.create_system
                with archive.open(new, "w") as part:
                    if name in texts:
                        part.write(in_utf8([texts[name]], marked=False, declaration=charsets.HTML))
                    else:
                        part.writelines(self._chunks(old))
        return written.getvalue()

    def _check(self, stated_count: int) -> None:
        """zipfile reads no more of a part than its stated size, so the sum of those is a bound."""
        parts = self._zip.infolist()
        if len(parts) > MOST_PARTS:
            raise self._too_large(f"{MOST_PARTS} parts")
        if sum(each.file_size for each in parts) > MOST_UNPACKED:
            raise self._too_large(f"{MOST_UNPACKED // _MEBIBYTE} MiB")
        if any(each.flag_bits & 1 for each in parts):
            raise UnreadableFileError(f"{self.name} is encrypted; save a copy with no password")
        if any(
            each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in parts
        ):
            cause = (
                "is compressed by a method that documents may not use; open it and save it again"
            )
            raise UnreadableFileError(f"{self.name} {cause}")
        if len(parts) > len(self._parts):
            raise UnreadableFileError(f"{self.name} is damaged: two of its parts have one name")
        if len(parts) < stated_count:
            raise UnreadableFileError(f"{self.name} is damaged: its list of parts is cut short")
        for part in parts:  # so that a wrong checksum shows before the translation, and not after
            for _ in self._chunks(part):
                pass

    def _chunks(self, part: zipfile.ZipInfo) -> Iterator[bytes]:
        with self._zip.open(part) as file:
            while chunk := file.read(_MEBIBYTE):
                pause()
                yield chunk

    def _too_large(self, limit: str) -> UnreadableFileError:
        return UnreadableFileError(f"{self.name} unpacks to over {limit}; split the document")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
            cause = f"is damaged, or is not the zip archive that its suffix promises ({error})"
            raise UnreadableFileError(f"{self.name} {cause}") from None


def _stated_count(content: bytes) -> int:
    """Of the parts, or 0 if ZIP64 states it. zipfile overlooks those after a damaged entry."""
    end_record = content.rfind(b"PK\x05\x06")
    count = int.from_bytes(content[end_record + 10 : end_record + 12], "little")
    return 0 if count == 0xFFFF else count
