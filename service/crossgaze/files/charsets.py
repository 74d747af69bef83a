"""Find and update the character set that a file declares."""

import re
from collections.abc import Iterator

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
# Only the first is the header's. A template has the word CHARSET in the place of one.
PO = re.compile(
    r"""\A.*?(?:"|\\n)Content-Type:[^"]{0,60}?charset=(?:CHARSET|(?P<po>[\w.:-]++))""",
    re.ASCII | re.DOTALL | re.IGNORECASE,
)


def declared_charset(content: bytes, pattern: re.Pattern[str] | None) -> str | None:
    head = content[:_HEAD].decode("latin-1")
    return next((head[start:end] for start, end in _labels(head, pattern)), None)


def declaring_utf8(text: str, pattern: re.Pattern[str] | None) -> str:
    for start, end in reversed(list(_labels(text[:_HEAD], pattern))[:8]):
        if text[start:end].lower() != "utf-8":
            text = f"{text[:start]}UTF-8{text[end:]}"
    return text


def _labels(head: str, pattern: re.Pattern[str] | None) -> Iterator[tuple[int, int]]:
    for match in pattern.finditer(head) if pattern else ():
        if match.lastgroup:
            yield match.span(match.lastgroup)
