"""Read JSON into members. Comments and trailing commas are accepted, as editors accept them.

The json module gives no positions, and does not write back what it read.
"""

import json
import re
from functools import partial

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.resources.limits import ENTRY_TOO_LONG, LONGEST_ENTRY, end_of_all
from crossgaze.formats.resources.resource import TextFile
from crossgaze.formats.resources.tree.builder import TreeBuilder
from crossgaze.formats.resources.tree.members import MOST_DEPTH, Member, Value, too_deep

_SPACE = re.compile(r"(?:[ \t\r\n]++|//[^\r\n]*+|/\*.*?\*/){0,9999}+", re.DOTALL)
_STRING = re.compile(r'"(?:[^"\\\r\n]++|\\.)*+(")?')
_LITERAL = re.compile(r"-?\d++(?:\.\d++)?(?:[eE][-+]?\d++)?|true|false|null")
_DECODER = json.JSONDecoder(strict=False)
_ENDS = {"{": "}", "[": "]"}
# Items that hold no word, of which a file of data has millions: literals, or lists of them.
_GAP = r"[ \t\r\n]*+"
_LITERALS = rf"(?:{_LITERAL.pattern})(?:{_GAP},{_GAP}(?:{_LITERAL.pattern}))*+"
_FLAT = rf"(?:\[{_GAP}(?:{_LITERALS})?+{_GAP}\]|\{{{_GAP}\}})"
_WORDLESS = re.compile(
    rf"(?P<literals>{_LITERALS})(?={_GAP}[],])|{_FLAT}(?:{_GAP},{_GAP}{_FLAT})*+"
)
_WORDLESS_AT_A_TIME = 4096  # characters


def read_json(
    file: TextFile, builder: TreeBuilder | None = None, most_depth: int = MOST_DEPTH
) -> Member:
    """Returns the root. A `builder` is given the file as the outermost container, around it."""
    builder = builder or TreeBuilder(file)
    reader = _Reader(file, builder, most_depth)
    builder.open(Member("", 0, len(file.text)), 0)
    reader.peek()
    root = reader.value(Member("", reader.at, 0), 0)
    if reader.peek():
        raise reader.fault("the end of the file")
    builder.add(root)
    builder.close(root.start, len(file.text))
    return root


class _Reader:
    def __init__(self, file: TextFile, builder: TreeBuilder, most_depth: int) -> None:
        self._file, self._text, self.at = file, file.text, 0
        self._builder, self._most_depth = builder, most_depth
        escapes_all = file.text.isascii() and "\\u" in file.text
        self._spell = partial(json.dumps, ensure_ascii=escapes_all)

    def peek(self) -> str:
        if (sign := self._text[self.at : self.at + 1]) in " \t\r\n/":
            self.at = end_of_all(_SPACE, self._text, self.at)
            return self._text[self.at : self.at + 1]
        return sign

    def fault(self, expected: str) -> Exception:
        return self._file.fault(self.at, f"malformed JSON: expected {expected}")

    def value(self, member: Member, depth: int) -> Member:
        checkpoint()
        first, start = self.peek(), self.at
        if first in _ENDS:
            if depth == self._most_depth:
                raise self._file.fault(start, too_deep(depth))
            member.separator, member.is_list, self.at = ",", first == "[", start + 1
            self._builder.open(member, start)
            self._add_children(_ENDS[first], depth)
            self._builder.close(start + 1, self.at)
        elif first == '"':
            text = self._string()
            member.value = Value((start, self.at), text, self._spell)
        elif literal := _LITERAL.match(self._text, start, start + LONGEST_ENTRY + 1):
            member.value, member.role = Value(literal.span(), literal[0]), "copied"
            self.at = literal.end()
        else:
            raise self.fault("a value")
        member.end = self.at
        return member

    def _add_children(self, closing: str, depth: int) -> None:
        count, may_skip = 0, not self._builder.keeps_all and depth + 1 < self._most_depth
        while (first := self.peek()) != closing:
            child = Member(str(count), self.at, 0, is_item=closing == "]")
            if not child.is_item:
                child.key, child.key_end = self._string(), self.at
                self._take(":", "a colon")
            skipped = may_skip and child.is_item and first != '"' and self._skip_wordless(child)
            self._builder.add(child if skipped else self.value(child, depth + 1))
            count += skipped or 1
            if self.peek() != closing:
                self._take(",", f"a comma or {closing}")
        self.at += 1

    def _skip_wordless(self, member: Member) -> int:
        """Make one member stand for a series of wordless items, and return their number."""
        checkpoint()
        text, start = self._text, self.at
        # Up to a comma, so that no number is cut.
        end = text.rfind(",", start, start + _WORDLESS_AT_A_TIME)
        if not (match := _WORDLESS.match(text, start, end + 1)):
            return 0
        member.value, member.role = Value(match.span(), ""), "copied"
        member.end = self.at = match.end()
        if match["literals"]:
            return match[0].count(",") + 1
        return match[0].count("[") + match[0].count("{")

    def _take(self, sign: str, expected: str) -> None:
        if self.peek() != sign:
            raise self.fault(expected)
        self.at += 1

    def _string(self) -> str:
        match = _STRING.match(self._text, self.at, self.at + LONGEST_ENTRY + 2)
        if match and match.end() - self.at > LONGEST_ENTRY:
            raise self._file.fault(self.at, ENTRY_TOO_LONG)
        if not (match and match[1]):
            raise self.fault("a string in double quotes, on one line")
        try:
            text: str = _DECODER.raw_decode(match[0])[0]
        except ValueError:
            raise self.fault("a valid escape after a backslash") from None
        self.at = match.end()
        return text
