"""Refuse XML that is malformed, or that would take a parser too much time or memory."""

import re
from itertools import islice
from xml.parsers import expat

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.long_strings import matches, search
from crossgaze.text.markup.tag_syntax import MOST_ATTRIBUTES, TOO_MANY_ATTRIBUTES, refusal
from crossgaze.text.markup.tree import MAX_DEPTH, TOO_DEEP

# Expat reads an unfinished token again with each new piece of input. The limit is libxml2's.
LONGEST_TOKEN = 10_000_000
# It compares each attribute that is declared with all before it.
LONGEST_DOCTYPE = 250_000
# It keeps every name that it has seen.
MOST_IN_NAMES = 1_000_000
TOO_MANY_NAMES = f"the distinct names in the XML have over {MOST_IN_NAMES} characters"
_TOO_LONG = f"a tag, comment, CDATA section or reference has over {LONGEST_TOKEN} characters"

ASIDE = r"<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)"
_ASIDE_START = re.compile(r"<!--|<\?|<!\[CDATA\[")
_ASIDE_ENDS = {"<!--": "-->", "<?": "?>", "<![CDATA[": "]]>"}
_PROLOG_PART = re.compile(r"[ \t\r\n]*+(<!--|<\?|<!DOCTYPE)")
_DOCTYPE_PART = re.compile(rf"""{ASIDE}|"[^"]*+"|'[^']*+'|<!ENTITY|[<>]""", re.DOTALL)
_TAG_START = re.compile(
    rf"""<(?![!?])(?:[^<>"']*+(?:"[^"]*+"?|'[^']*+'?)){{0,{MOST_ATTRIBUTES}}}+[^<>"']*+"""
)
_LONG_REFERENCE = re.compile(rf"&[^&;\s]{{1000,{LONGEST_TOKEN}}}+")
# A root for fragments. Under a DTD that is never read, an unknown entity is no error.
_HEAD, _TAIL = b'<!DOCTYPE fragment SYSTEM ""><fragment>', b"</fragment>"
_CHECKED_AT_A_TIME = 1 << 19  # characters


def check_xml(source: str) -> None:
    _check_asides(source)
    _check_tags(source)
    start = prolog_end(source)
    _check(source, 0, start, b"", b"<fragment/>")
    _check(source, start, len(source), _HEAD, _TAIL)


def prolog_end(source: str) -> int:
    at = int(source.startswith("\ufeff"))
    while match := _PROLOG_PART.match(source, at):
        checkpoint()
        if match[1] == "<!DOCTYPE":
            at = _doctype_end(source, match.end())
        else:
            at = _aside_end(source, match[1], match.end())
    return at


def _doctype_end(source: str, start: int) -> int:
    depth, limit = 1, start + LONGEST_DOCTYPE
    for match in _DOCTYPE_PART.finditer(source, start, limit):
        checkpoint()
        if match[0] == "<!ENTITY":
            raise refusal(source, match.start(), "XML entity definitions are not accepted")
        depth += (match[0] == "<") - (match[0] == ">")
        if depth == 0:
            return match.end()
    if limit < len(source):
        raise refusal(source, start, f"the DOCTYPE has over {LONGEST_DOCTYPE} characters")
    return len(source)


def _aside_end(source: str, opening: str, at: int) -> int:
    found = source.find(_ASIDE_ENDS[opening], at)
    return len(source) if found < 0 else found + len(_ASIDE_ENDS[opening])


def _check_asides(source: str) -> None:
    at = 0
    while len(source) - at > LONGEST_TOKEN and (match := search(_ASIDE_START, source, at)):
        checkpoint()
        at = _aside_end(source, match[0], match.end())
        if at - match.start() > LONGEST_TOKEN:
            raise refusal(source, match.start(), _TOO_LONG)


def _check_tags(source: str) -> None:
    """No tag holds a <, so only where there is none for long can one be too large."""
    step, at = 2 * MOST_ATTRIBUTES, 0
    while at + step < len(source):
        checkpoint()
        if source.find("<", at, at + step) >= 0:
            at += step
            continue
        start, end = source.rfind("<", 0, at), source.find("<", at)
        at = end if end >= 0 else len(source)
        for found in matches(_LONG_REFERENCE, source, start + 1, at):
            if found.end() - found.start() > LONGEST_TOKEN:
                raise refusal(source, found.start(), _TOO_LONG)
        limit = min(at, start + LONGEST_TOKEN + 1)
        if start >= 0 and (tag := _TAG_START.match(source, start, limit)):
            if tag.end() - start > LONGEST_TOKEN:
                raise refusal(source, start, _TOO_LONG)
            if source.startswith(("'", '"'), tag.end(), limit):
                raise refusal(source, start, TOO_MANY_ATTRIBUTES)


def _check(source: str, start: int, end: int, head: bytes, tail: bytes) -> None:
    """Refuse source[start:end] unless it is well formed between head and tail."""
    names: dict[str, str] = {}
    parser = expat.ParserCreate("utf-8", intern=names)
    counted = in_names = 0
    opened: list[tuple[str, int]] = []

    def position(index: int) -> int:
        left = max(0, index - len(head))
        for at in range(start, end, _CHECKED_AT_A_TIME):
            data = source[at : min(at + _CHECKED_AT_A_TIME, end)].encode(errors="surrogatepass")
            if left <= len(data):
                return at + len(data[:left].decode(errors="ignore"))
            left -= len(data)
        return end

    def enter(name: str, _attributes: object) -> None:
        if len(opened) > MAX_DEPTH:
            raise refusal(source, position(parser.CurrentByteIndex), TOO_DEEP)
        opened.append((name, parser.CurrentByteIndex))

    parser.StartElementHandler = enter
    parser.EndElementHandler = lambda _name: opened.pop()
    try:
        parser.Parse(head, False)
        for at in range(start, end, _CHECKED_AT_A_TIME):
            checkpoint()
            part = source[at : min(at + _CHECKED_AT_A_TIME, end)]
            parser.Parse(part.encode(errors="surrogatepass"), False)
            in_names += sum(map(len, islice(reversed(names), len(names) - counted)))
            counted = len(names)
            if in_names > MOST_IN_NAMES:
                raise refusal(source, at, TOO_MANY_NAMES)
        parser.Parse(tail, True)
    except expat.ExpatError as error:
        problem, index = expat.ErrorString(error.code), parser.ErrorByteIndex
        if problem == expat.errors.XML_ERROR_INVALID_TOKEN:
            problem = "a character is not allowed here"
        elif problem == expat.errors.XML_ERROR_TAG_MISMATCH:
            problem = "an end tag has no start tag"
            if len(opened) > 1:
                name, index = opened[-1]
                problem = f"<{name[:40]}> is not closed"
        raise refusal(source, position(index), f"malformed XML: {problem}") from None
    finally:
        parser.StartElementHandler = None  # a cycle, which would keep its buffers and the source
