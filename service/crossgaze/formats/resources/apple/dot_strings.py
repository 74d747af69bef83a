"""Apple's .strings files."""

import re
from collections.abc import Iterator

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.resources.limits import ENTRY_TOO_LONG, LONGEST_ENTRY, end_of_all
from crossgaze.formats.resources.resource import TextFile, with_joined_surrogates
from crossgaze.formats.resources.strings import Numbering
from crossgaze.formats.resources.tree.key_value import KeyValueResource
from crossgaze.formats.resources.tree.members import Member, Value

_ASIDE = r"(?:\s++|//[^\r\n]*+|/\*.*?\*/)"
_SPACE = f"{_ASIDE}*+"
_BETWEEN_PAIRS = re.compile(f"{_ASIDE}{{0,9999}}+", re.DOTALL)
_STRING = r"""(?:"(?:[^"\\]++|\\.)*+"|[\w.$:/-]++)"""
_PAIR = re.compile(
    rf"""(?P<key>{_STRING}) (?:{_SPACE}={_SPACE}(?P<value>{_STRING}))? {_SPACE} ;
    (?:[ \t]*+(?://[^\r\n]*+|/\*(?>[^\r\n]{{0,1000}}?\*/)(?=[ \t]*+(?:[\r\n]|\Z))))?""",
    re.DOTALL | re.VERBOSE,
)
_ESCAPE = re.compile(
    r"\\(?:[Uu](?P<code>[0-9A-Fa-f]{1,4})|(?P<octal>[0-7]{1,3})|(?P<letter>.))", re.S
)
_MEANINGS = dict(zip('ntrabfv"\\', '\n\t\r\a\b\f\v"\\', strict=True))
_SPELLINGS = {ord(meaning): f"\\{letter}" for letter, meaning in _MEANINGS.items()} | {0: r"\U0000"}


class AppleStrings(KeyValueResource):
    dialect = Numbering()

    def _pairs(self, file: TextFile, start: int) -> Iterator[Member]:
        while (start := end_of_all(_BETWEEN_PAIRS, file.text, start)) < len(file.text):
            checkpoint()
            if not (match := _PAIR.match(file.text, start, start + LONGEST_ENTRY + 1)):
                cause = 'expected a comment, or "key" = "value";'
                if len(file.text) - start > LONGEST_ENTRY:
                    cause += f" of at most {LONGEST_ENTRY} characters"
                raise file.fault(start, cause)
            if match.end() - start > LONGEST_ENTRY:
                raise file.fault(start, ENTRY_TOO_LONG)
            key, start = _unquoted(match["key"]), match.end()
            if match["value"]:
                value = Value(match.span("value"), _unquoted(match["value"]), _quoted)
            else:  # the key is its own value
                value = Value((match.end("key"),) * 2, key, lambda text: f" = {_quoted(text)}")
            yield Member(key, *match.span(), value)


def _unquoted(string: str) -> str:
    inner = string[1:-1] if string.startswith('"') else string
    return with_joined_surrogates(_ESCAPE.sub(_meaning, inner)) if "\\" in inner else inner


def _meaning(escape: re.Match[str]) -> str:
    if letter := escape["letter"]:
        return _MEANINGS.get(letter, letter)
    return chr(int(escape["code"], 16) if escape["code"] else int(escape["octal"], 8))


def _quoted(text: str) -> str:
    return f'"{text.translate(_SPELLINGS)}"'
