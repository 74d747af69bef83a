"""Read JSON into members. Comments and a comma after the last value pass, as editors allow them.

The json module gives no positions, and does not write back what it read.
"""

import json
import re
from functools import partial

from crossgaze.files.resources.members import MOST_DEPTH, TOO_DEEP, Member, Value
from crossgaze.files.resources.resource import TextFile
from crossgaze.work import pause

_SPACE = re.compile(r"(?:[ \t\r\n]++|//[^\r\n]*+|/\*.*?\*/)*+", re.DOTALL)
_STRING = re.compile(r'"(?:[^"\\\r\n]++|\\.)*+"')
_LITERAL = re.compile(r"-?\d++(?:\.\d++)?(?:[eE][-+]?\d++)?|true|false|null")
_ENDS = {"{": "}", "[": "]"}


def read_json(file: TextFile) -> Member:
    reader = _Reader(file)
    root = reader.value(Member("", 0, 0), 0)
    if reader.peek():
        raise reader.fault("the end of the file")
    root.end = len(file.text)
    return root


class _Reader:
    def __init__(self, file: TextFile) -> None:
        self._file, self._text, self._at = file, file.text, 0
        escapes_all = file.text.isascii() and "\\u" in file.text
        self._spell = partial(json.dumps, ensure_ascii=escapes_all)

    def peek(self) -> str:
        space = _SPACE.match(self._text, self._at)
        assert space  # it may be empty
        self._at = space.end()
        return self._text[self._at : self._at + 1]

    def fault(self, expected: str) -> Exception:
        return self._file.fault(self._at, f"malformed JSON: expected {expected}")

    def value(self, member: Member, depth: int) -> Member:
        pause()
        first, start = self.peek(), self._at
        if first in _ENDS:
            if depth == MOST_DEPTH:
                raise self._file.fault(start, TOO_DEEP)
            member.separator, member.is_list, self._at = ",", first == "[", start + 1
            member.adopt(self._children(_ENDS[first], depth), self._file, start + 1)
        elif first == '"':
            text = self._string()
            member.value = Value((start, self._at), text, self._spell)
        elif literal := _LITERAL.match(self._text, start):
            member.value, member.role = Value(literal.span(), literal[0]), "copied"
            self._at = literal.end()
        else:
            raise self.fault("a value")
        member.end = self._at
        return member

    def _children(self, closing: str, depth: int) -> list[Member]:
        children: list[Member] = []
        while self.peek() != closing:
            child = Member(str(len(children)), self._at, 0, is_item=closing == "]")
            if not child.is_item:
                child.key, child.key_end = self._string(), self._at
                self._take(":", "a colon")
            children.append(self.value(child, depth + 1))
            if self.peek() != closing:
                self._take(",", f"a comma or {closing}")
        self._at += 1
        return children

    def _take(self, sign: str, expected: str) -> None:
        if self.peek() != sign:
            raise self.fault(expected)
        self._at += 1

    def _string(self) -> str:
        if not (match := _STRING.match(self._text, self._at)):
            raise self.fault("a string in double quotes, on one line")
        try:
            text: str = json.loads(match[0], strict=False)
        except ValueError:
            raise self.fault("a valid escape after a backslash") from None
        self._at = match.end()
        return text
