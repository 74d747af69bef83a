"""Read text files in whatever encoding, and with whatever line ends, they were saved."""

import codecs
import logging
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from crossgaze_base.errors import CrossgazeError

logger = logging.getLogger(__name__)

_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
# Python has other codecs, such as punycode and zlib, that no text file is in.
_CHARACTER_SETS = re.compile(r"utf-[813]|ascii|cp\d|iso\d|mac-|koi8|euc_|gb|big5|shift_jis|tis-")
# What labels mean on the web and in Windows, where Python lacks them or means a smaller set. The
# table in webencodings would not do: it lacks UTF-32, the DOS code pages and names such as cp932.
_LABELS = {
    "windows-874": "cp874",
    "windows-31j": "cp932",
    "x-sjis": "cp932",
    "shift_jis": "cp932",
    "iso8859-1": "cp1252",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "euc_kr": "cp949",
}
# In Thai and East Asian text, many pairs of bytes are valid UTF-8 by chance.
_LIKE_UTF8 = re.compile("cp874|cp9|euc_|gb|big5|tis-")
# CR CR LF is CRLF that was written in text mode on Windows.
_LINE = re.compile(r"([^\r\n]*+)(?:\r{0,2}\n|\r|\Z)")


class UnreadableFileError(CrossgazeError):
    """A user's file cannot be read or understood."""


def unreadable(file: str | Path, line: int, cause: str) -> UnreadableFileError:
    """The error for a fault on a line of a file. Line 0 stands for the whole file."""
    return UnreadableFileError(f"{file}, line {line}: {cause}" if line else f"{file}: {cause}")


class Decoded(NamedTuple):
    text: str
    encoding: str
    marked: bool  # it began with a byte order mark


class Line(NamedTuple):
    number: int  # from 1
    text: str
    start: int
    end: int  # where the next line starts


def read_text(path: Path) -> str:
    decoded = decode_text(read_bytes(path), str(path))
    note_encoding(str(path), decoded.encoding, "save it as UTF-8")
    return decoded.text


def note_encoding(name: str, encoding: str, remedy: str) -> None:
    """A few words are too few to tell one legacy encoding from another, so say which was taken."""
    if not encoding.startswith("utf"):
        logger.warning("note: %s was read as %s; if that is wrong, %s", name, encoding, remedy)


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UnreadableFileError(f"cannot read {path}: {error.strerror}") from error


def read_lines(path: Path) -> list[str]:
    """Lines end at LF or CRLF; at CR only in a file that has no LF. Nothing else ends one."""
    text = read_text(path)
    lines = re.split(r"\r*\n" if "\n" in text else "\r", text)
    return lines[:-1] if lines[-1] == "" else lines


def read_parallel(first: Path, second: Path) -> list[tuple[str, str]]:
    """Two files whose lines belong together. Extra blank lines at the end are ignored."""
    left, right = read_lines(first), read_lines(second)
    shorter = min(len(left), len(right))
    if any(line.strip() for line in left[shorter:] + right[shorter:]):
        raise UnreadableFileError(
            f"{first} has {len(left)} lines but {second} has {len(right)}; they must match"
        )
    return list(zip(left, right, strict=False))


def lines_of(text: str) -> Iterator[Line]:
    """The lines, made one at a time. They end at LF, CRLF or CR."""
    for number, line in enumerate(_LINE.finditer(text), 1):
        yield Line(number, line[1], *line.span())


def count_line_ends(text: str, start: int = 0, end: int | None = None) -> int:
    lf, cr, crlf, crcrlf = (text.count(each, start, end) for each in ("\n", "\r", "\r\n", "\r\r\n"))
    return lf + cr - crlf - crcrlf


def find_codec(
    content: bytes, name: str, *, named: str | None = None, declared: str | None = None
) -> str:
    """`named` is the encoding that the user gave, and `declared` the one that the file states."""
    found = named or ("utf-8" if content.startswith(codecs.BOM_UTF8) else _detected(content))
    label = found or "utf-8"  # the detector names none for text with control characters
    # An editor saves a file as Unicode, or from it, without changing what the file declares.
    if declared and not named and not any(map(_is_unicode, (found or "", declared))):
        label = declared
    if (codec := _codec(label)) is None:
        before = content.partition(label.encode())[0].decode("latin-1")
        line = 0 if named else 1 + count_line_ends(before)
        raise unreadable(name, line, f"unknown character set {label[:40]}")
    return codec


def decode_text(
    content: bytes, name: str, *, named: str | None = None, declared: str | None = None
) -> Decoded:
    codec = find_codec(content, name, named=named, declared=declared)
    text = checked_text(lambda: content.decode(codec), codec, name).removeprefix("\ufeff")
    is_ascii = text.isascii() and len(text) == len(content)
    encoding = "utf-8" if is_ascii else re.sub("^cp(?=125)", "windows-", codec.removesuffix("-sig"))
    return Decoded(text, encoding, content.startswith(_MARKS))


def checked_text(decode: Callable[[], str], codec: str, name: str, first_line: int = 1) -> str:
    """Run `decode` on a file or a piece of it, and refuse bytes that are not text."""
    try:
        text = decode()
    except UnicodeDecodeError as error:
        line = first_line + count_line_ends(error.object[: error.start].decode(codec, "replace"))
        cause = f"not valid {codec.removesuffix('-sig')}; save it as UTF-8"
        raise unreadable(name, line, cause) from error
    if "\0" in text:
        line = first_line + count_line_ends(text, 0, text.index("\0"))
        raise unreadable(name, line, "holds a NUL byte, so it is not text")
    return text


def _detected(content: bytes) -> str | None:
    import chardet  # slow to import, and a service that is sent no files never needs it

    found = chardet.detect(
        content,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        max_bytes=max(len(content), 1),
    )
    label = found["encoding"]
    return "utf-8" if label and _is_damaged_utf8(content, label) else label


def _is_damaged_utf8(content: bytes, guess: str) -> bool:
    """Whether its valid characters beyond ASCII outweigh its invalid bytes."""
    if _is_unicode(guess):
        return False
    weight = 4 if _LIKE_UTF8.match(_codec(guess) or "") else 1
    valid = content.decode("utf-8", "ignore")
    invalid = len(content) - len(valid.encode())
    return 0 < weight * invalid <= len(valid) - len(valid.encode("ascii", "ignore"))


def _is_unicode(label: str) -> bool:
    return (_codec(label) or "").startswith(("utf", "ascii"))


def _codec(label: str) -> str | None:
    try:
        codec = codecs.lookup(_LABELS.get(label.lower(), label)).name
    except (LookupError, ValueError):
        return None
    return _LABELS.get(codec, codec) if _CHARACTER_SETS.match(codec) else None
