"""Find and update the character set that a file declares."""

import codecs
import re
from collections.abc import Iterator

from crossgaze_base.textfile import Decoded, decode_text

_HEAD = 65536
_XML = r"""\A\s*+<\?xml\s[^<>]{0,200}?\bencoding\s*+=\s*+["'](?P<xml>[\w.:-]++)"""
XML = re.compile(_XML, re.ASCII)
# Comments and scripts match too, so that a tag inside one is passed over.
HTML = re.compile(
    rf"""{_XML}|<!--.*?(?:-->|\Z)|<script\b.*?(?:</script|\Z)
    | <meta\s(?:[^<>"']|"[^"<>]*+"|'[^'<>]*+')*?
      (?:\bcontent\s*+=\s*+["']?\s*+[\w+]++/[\w+]++\s*+;\s*+)?
      \bcharset\s*+=\s*+["']?\s*+(?P<html>[\w.:-]++)""",
    re.ASCII | re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
# Only the first Content-Type is the header's. A template has the word CHARSET for a name.
PO = re.compile(
    r"""\A.*?(?:"|\\n)Content-Type:[^"]{0,60}?charset=(?:CHARSET|(?P<po>[\w.:-]++))""",
    re.ASCII | re.DOTALL | re.IGNORECASE,
)
BY_FORMAT = {"html": HTML, "xml": XML}


def declared_charset(content: bytes, pattern: re.Pattern[str] | None) -> str | None:
    """The character set that a file's start declares. `pattern` is one of those above."""
    head = content[:_HEAD].decode("latin-1")
    return next((head[start:end] for start, end in _labels(head, pattern)), None)


def decode_file(
    content: bytes, name: str, encoding: str | None, pattern: re.Pattern[str] | None
) -> Decoded:
    return decode_text(content, name, named=encoding, declared=declared_charset(content, pattern))


def decode_part(content: bytes, name: str) -> str:
    """Decode a part of a zipped document, which is in UTF-8 unless it says otherwise."""
    declared = declared_charset(content, XML) or "utf-8"
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return decode_text(content, name, named="utf-16" if is_wide else declared).text


def declaring_utf8(content: bytes, pattern: re.Pattern[str] | None) -> bytes:
    """The content with its declarations changed to UTF-8. It is copied only if one changes."""
    mark = codecs.BOM_UTF8 * content.startswith(codecs.BOM_UTF8)
    head = original = content[len(mark) : _HEAD].decode("latin-1")
    for start, end in reversed(list(_labels(head, pattern))[:8]):
        if head[start:end].lower() != "utf-8":
            head = f"{head[:start]}UTF-8{head[end:]}"
    rest = memoryview(content)[_HEAD:]
    return content if head == original else b"".join([mark, head.encode("latin-1"), rest])


def _labels(head: str, pattern: re.Pattern[str] | None) -> Iterator[tuple[int, int]]:
    for match in pattern.finditer(head) if pattern else ():
        if match.lastgroup:
            yield match.span(match.lastgroup)
