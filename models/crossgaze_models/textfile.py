"""Read text files as people really save them."""

import codecs
import re
from pathlib import Path

from crossgaze_models.base_errors import CrossgazeError

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# Python has other codecs, such as punycode and zlib, that no text file is in.
_CHARACTER_SETS = re.compile(r"cp\d|iso\d|mac-|koi8|euc_|gb|big5|shift_jis|tis-")
_ALIASES = {"windows-874": "cp874", "windows-31j": "cp932", "x-sjis": "cp932"}
# Files with these labels are commonly in the larger set, and browsers read them so.
_SUPERSETS = {
    "iso8859-1": "windows-1252",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}
# CR CR LF is CRLF that was written in text mode on Windows.
LINE_END = re.compile(r"\r{0,2}\n|\r")


class UnreadableFileError(CrossgazeError):
    """A user's file cannot be read or understood."""


def read_text(path: Path) -> str:
    return decode_text(read_bytes(path), str(path))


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
    """Two files whose lines belong together. Blank lines that pad either end are let go."""
    left, right = read_lines(first), read_lines(second)
    shorter = min(len(left), len(right))
    if any(line.strip() for line in left[shorter:] + right[shorter:]):
        raise UnreadableFileError(
            f"{first} has {len(left)} lines but {second} has {len(right)}; they must match"
        )
    return list(zip(left, right, strict=False))


def has_byte_order_mark(content: bytes) -> bool:
    return content.startswith(tuple(_MARKS))


def decode_text(content: bytes, name: str, declared: str | None = None) -> str:
    """`declared` is the character set that the file names, as HTML, XML and PO files can."""
    encoding = _evident_encoding(content) or _honoured(declared, content, name) or _guess(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = _last_line(error.object[: error.start].decode(encoding, "replace"))
        raise UnreadableFileError(
            f"{name}, line {line}: not valid {encoding.removesuffix('-sig')}; save it as UTF-8"
        ) from error
    if "\0" in text:
        line = _last_line(text[: text.index("\0")])
        raise UnreadableFileError(f"{name}, line {line}: holds a NUL byte, so it is not text")
    return text


def _last_line(text: str) -> int:
    return len(LINE_END.findall(text)) + 1


def _evident_encoding(content: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            return encoding
    head = content[:4096]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 8 and min(even, odd) <= max(even, odd) / 8:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _honoured(declared: str | None, content: bytes, name: str) -> str | None:
    """An editor saves a file in another encoding without changing what the file declares."""
    if declared is None or (not content.isascii() and _is_utf8(content)):
        return None
    try:
        encoding = codecs.lookup(_ALIASES.get(declared.lower(), declared)).name
    except LookupError:
        encoding = ""
    if encoding.startswith(("utf-8", "utf-16", "utf-32", "ascii")):
        return None
    if not _CHARACTER_SETS.match(encoding):
        line = _last_line(content.partition(declared.encode())[0].decode("latin-1"))
        raise UnreadableFileError(
            f"{name}, line {line}: unknown character set {declared[:40]}; save it as UTF-8"
        )
    return _SUPERSETS.get(encoding, encoding)


def _is_utf8(content: bytes) -> bool:
    try:
        content.decode()
    except UnicodeDecodeError:
        return False
    return True


def _guess(content: bytes) -> str:
    lenient = content.decode("utf-8", "replace")
    faults = lenient.count("\ufffd") - content.count("\ufffd".encode())
    # Valid multi-byte sequences mean damaged UTF-8, and long runs of high bytes another script:
    # to read either as Windows-1252 would garble it silently.
    if (
        not faults
        or re.search(r"[^\x00-\x7f\ufffd]", lenient)
        or re.search(rb"[\xc0-\xff]{4}", content)
    ):
        return "utf-8"
    return "windows-1252"
