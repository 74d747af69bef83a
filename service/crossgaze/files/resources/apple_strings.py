"""Apple's .strings files."""

import re

from crossgaze.files.resources.members import Member, Value
from crossgaze.files.resources.resource import TextFile, with_joined_surrogates
from crossgaze.files.resources.trees import Tree
from crossgaze.files.resources.wordings import Numbering
from crossgaze.work import pause

_SPACE = r"(?:\s++|//[^\r\n]*+|/\*.*?\*/)*+"
_STRING = r"""(?:"(?:[^"\\]++|\\.)*+"|[\w.$:/-]++)"""
_PAIR = re.compile(
    rf"""{_SPACE} (?P<pair> (?P<key>{_STRING}) (?:{_SPACE}={_SPACE}(?P<value>{_STRING}))? {_SPACE} ;
    (?:[ \t]*+(?://[^\r\n]*+|/\*[^\r\n]*?\*/(?=[ \t]*+(?:[\r\n]|\Z))))? )?""",
    re.DOTALL | re.VERBOSE,
)
_ESCAPE = re.compile(
    r"\\(?:[Uu](?P<code>[0-9A-Fa-f]{1,4})|(?P<octal>[0-7]{1,3})|(?P<letter>.))", re.S
)
_MEANINGS = dict(zip('ntrabfv"\\', '\n\t\r\a\b\f\v"\\', strict=True))
_SPELLINGS = {ord(meaning): f"\\{letter}" for letter, meaning in _MEANINGS.items()} | {0: r"\U0000"}


class AppleStrings(Tree):
    dialect = Numbering()

    def _parse(self, file: TextFile) -> Member:
        members, at = [], 0
        while (match := _PAIR.match(file.text, at)) and match["pair"]:
            pause()
            key, at = _unquoted(match["key"]), match.end()
            if match["value"]:
                value = Value(match.span("value"), _unquoted(match["value"]), _quoted)
            else:  # the key is its own value
                value = Value((match.end("key"),) * 2, key, lambda text: f" = {_quoted(text)}")
            members.append(Member(key, *match.span("pair"), value))
        if match and match.end() < len(file.text):
            raise file.fault(match.end(), 'expected a comment, or "key" = "value";')
        return Member("", 0, len(file.text)).adopt(members, file, 0, file.line_end)


def _unquoted(string: str) -> str:
    inner = string[1:-1] if string.startswith('"') else string
    return with_joined_surrogates(_ESCAPE.sub(_meaning, inner))


def _meaning(escape: re.Match[str]) -> str:
    if letter := escape["letter"]:
        return _MEANINGS.get(letter, letter)
    return chr(int(escape["code"], 16) if escape["code"] else int(escape["octal"], 8))


def _quoted(text: str) -> str:
    return f'"{text.translate(_SPELLINGS)}"'
