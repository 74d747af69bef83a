"""Read text files as people really save them."""

import codecs
import re
from pathlib import Path

from crossgaze_models.errors import CrossgazeError

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


class UnreadableFileError(CrossgazeError):
    """A user's file cannot be read or understood."""


def read_text(path: Path) -> str:
    try:
        return decode_text(path.read_bytes(), str(path))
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


def decode_text(content: bytes, name: str) -> str:
    encoding = _guess_encoding(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content[: error.start].decode(encoding, "replace").count("\n") + 1
        raise UnreadableFileError(
            f"{name}, line {line}: not valid {encoding.removesuffix('-sig')}; save it as UTF-8"
        ) from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise UnreadableFileError(f"{name}, line {line}: holds a NUL byte, so it is not text")
    return text


def _guess_encoding(content: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            return encoding
    head = content[:4096]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 8 and min(even, odd) <= max(even, odd) / 8:
        return "utf-16-be" if even > odd else "utf-16-le"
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
