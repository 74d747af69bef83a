"""Read and write Fluent's patterns, which are the values of messages, attributes and variants.

A pattern stands in a file with an indent. A bare pattern is one without it, as a string has it.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.resources.limits import ENTRY_TOO_LONG, LONGEST_ENTRY
from crossgaze.text.spans import Span
from crossgaze_base.textfile import count_line_ends

NAME = r"[a-zA-Z][a-zA-Z0-9_-]*+"
NUMBER = r"-?[0-9]++(?:\.[0-9]++)?"
INDENT = "    "
MOST_DEPTH = 20
_BLANK = r"[ \r\n]*+"
_STRING = r'"(?:[^"\\\r\n]++|\\["\\]|\\u[0-9a-fA-F]{4}|\\U[0-9a-fA-F]{6})*+"'
_SKIP = re.compile(_BLANK)
_SPACES = re.compile(" *+")
_TEXT = re.compile(r"[^{}\r\n]++")
_ONLY_LINE = re.compile(rf"{_TEXT.pattern}(?<! )(?=\r?\n[A-Za-z#-])")  # the next entry follows
_BARE_BREAK = re.compile(r"[\r\n][ \r\n]*+")
# A pattern goes on in a line that starts with a placeable, or is indented and starts no syntax.
_BREAK = re.compile(rf"{_BARE_BREAK.pattern}(?:(?=\{{)|(?<= )(?=[^\[*.}}]))")
_OPERAND = re.compile(
    rf"{_STRING}|{NUMBER}|\${NAME}|-?{NAME}(?:\.{NAME})?(?P<call>{_BLANK}\({_BLANK})?"
)
_ARGUMENT_NAME = re.compile(rf"{NAME}{_BLANK}:{_BLANK}|")
_AFTER_ARGUMENT = re.compile(rf"{_BLANK}(?:,{_BLANK}|(?=\)))")
_VARIANT = re.compile(
    rf" *+[\r\n]{_BLANK}(?P<default>\*)?\[{_BLANK}(?P<key>{NUMBER}|{NAME}){_BLANK}\]"
)
_VARIABLE = re.compile(rf"(?:NUMBER *+\( *+)?\$(?P<name>{NAME})")
_LITERAL = re.compile(rf"\{{ *+({_STRING}) *+\}}")
_ESCAPE = re.compile(r"\\(?:u(.{4})|U(.{6})|(.))")
# As `bare` lays them out. No line of text starts with a bracket, and inner braces are indented.
_VARIANT_LINES = re.compile(r"(?s)->\n   [ *]\[.*?(?:\n\}|\Z)")
_SYNTAX_AT_LINE_START = re.compile(r"((?<!\r)\n *+)([\[*.])")


class PatternError(Exception):
    """A pattern breaks Fluent's grammar. Its arguments are the position and the cause."""


class Text(NamedTuple):
    """A line's text or a part of it, or else the line breaks between two lines."""

    text: str
    span: Span = (0, 0)


class Placeable(NamedTuple):
    """A variable, a reference, a function call or a literal."""

    text: str  # with its braces, on one line
    span: Span

    @property
    def variable(self) -> str | None:
        return _variable(self.text[1:].lstrip())

    @property
    def literal(self) -> str | None:
        """What it shows, if it is a string literal."""
        found = _LITERAL.fullmatch(self.text)
        return _ESCAPE.sub(_character, found[1][1:-1]) if found else None


class Variant(NamedTuple):
    key: str
    is_default: bool
    pattern: "Pattern"


class Select(NamedTuple):
    selector: str
    variants: Sequence[Variant]
    span: Span

    @property
    def variable(self) -> str | None:
        return _variable(self.selector)

    @property
    def default(self) -> Variant:
        return next(each for each in self.variants if each.is_default)


Element = Text | Placeable | Select
Pattern = Sequence[Element]


class PatternReader:
    """Reads the patterns of the entry that starts at `start`. It raises PatternError."""

    def __init__(self, text: str, start: int = 0) -> None:
        self._text, self._limit = text, start + LONGEST_ENTRY

    def pattern(self, at: int, depth: int = 0, *, is_bare: bool = False) -> tuple[Pattern, int]:
        """The pattern from here on, which may be empty, and where its last line ends."""
        text = self._text
        at = at if is_bare else _end(_SPACES, text, at)
        if not (is_bare or depth) and (words := _ONLY_LINE.match(text, at, self._limit)):
            return [Text(words[0], words.span())], words.end()
        found: list[Element | re.Match[str]] = []
        while at <= self._limit:
            checkpoint()
            if words := _TEXT.match(text, at, self._limit + 1):
                found.append(Text(words[0], words.span()))
                at = words.end()
            elif text.startswith("{", at):
                found.append(placeable := self._placeable(at, depth))
                at = placeable.span[1]
            elif text.startswith("}", at):
                raise PatternError(at, 'a } closes nothing; write it as {"}"}')
            elif line_break := (_BARE_BREAK if is_bare else _BREAK).match(text, at):
                found.append(line_break)
                at = line_break.end()
            else:
                return _without_indent(found, is_bare), at
        raise PatternError(self._limit - LONGEST_ENTRY, ENTRY_TOO_LONG)

    def _placeable(self, start: int, depth: int) -> Placeable | Select:
        text, first = self._text, _end(_SKIP, self._text, start + 1)
        inner, last = self._expression(first, depth + 1)
        at = _end(_SKIP, text, last)
        if not inner and text.startswith("->", at):
            variants, at = self._variants(at + 2, depth + 1)
            inner = Select(_on_one_line(text[first:last]), variants, (start, at))
        if not text.startswith("}", at):
            raise PatternError(last, 'expected a }; write a { that is text as {"{"}')
        span = start, at + 1
        if inner:
            return inner._replace(span=span)
        return Placeable(_on_one_line(text[slice(*span)]), span)

    def _expression(self, at: int, depth: int) -> tuple[Select | None, int]:
        """The select expression that stands here in braces of its own, if any, and the end."""
        text = self._text
        if depth > MOST_DEPTH:
            raise PatternError(at, f"placeables are nested more than {MOST_DEPTH} levels deep")
        if text.startswith("{", at):
            inner = self._placeable(at, depth)
            return inner if isinstance(inner, Select) else None, inner.span[1]
        if not (operand := _OPERAND.match(text, at, self._limit)):
            raise PatternError(at, "expected a variable, a reference, a function or a literal")
        at = operand.end()
        while operand["call"] and not text.startswith(")", at):
            checkpoint()
            select, at = self._expression(_end(_ARGUMENT_NAME, text, at), depth + 1)
            if select or not (after := _AFTER_ARGUMENT.match(text, at)):
                raise PatternError(at, "expected a comma or a ) after a simple argument")
            at = after.end()
        return None, at + bool(operand["call"])

    def _variants(self, start: int, depth: int) -> tuple[list[Variant], int]:
        variants, at = [], start
        while head := _VARIANT.match(self._text, at):
            pattern, at = self.pattern(head.end(), depth)
            if not pattern:
                raise PatternError(head.end(), 'a variant is empty; give it the text {""}')
            variants.append(Variant(head["key"], bool(head["default"]), pattern))
        if sum(each.is_default for each in variants) != 1:
            cause = "a select expression needs a line for each variant, and a * before one of them"
            raise PatternError(start, cause)
        return variants, _end(_SKIP, self._text, at)


def read_bare(text: str) -> Pattern:
    """Read a pattern that is known to be valid. No limit applies to its length."""
    return PatternReader(text, len(text)).pattern(0, is_bare=True)[0]


def bare(pattern: Pattern, before_variant: str = "\n") -> str:
    """The pattern's text in Fluent's usual layout. `before_variant` is the line end there."""
    parts = []
    for element in pattern:
        if not isinstance(element, Select):
            parts.append(element.text)
            continue
        parts.append(f"{{ {element.selector} ->")
        for key, is_default, own in element.variants:
            text = bare(own, before_variant)
            value = as_block(text, 2 * INDENT) if "\n" in text else f" {text}"
            parts.append(f"{before_variant}{'*' * is_default:>4}[{key}]{value}")
        parts.append("\n}")
    return "".join(parts)


def indented(text: str, indent: str) -> str:
    """Indent every line but the first."""
    return re.sub(r"\n(?![\r\n])", f"\n{indent}", text)


def can_start_inline(text: str) -> bool:
    """Whether a bare pattern keeps its own indents if it starts beside its key."""
    if "\n " not in _VARIANT_LINES.sub("", text):
        return not text.startswith(" ")
    own = "".join(each.text if isinstance(each, Text) else "{}" for each in read_bare(text))
    return not own.startswith(" ") and ("\n" not in own or bool(re.search(r"\n[^ \n]", own)))


def as_block(text: str, indent: str) -> str:
    """A bare pattern that starts on a new line."""
    first, line_end, rest = text.partition("\n")
    return indented(with_safe_line_starts(f"\n{first}") + line_end + rest, indent)


def with_safe_line_starts(text: str) -> str:
    """Quote each [, * or . that starts a line, except after CRLF, which marks a variant's line."""
    return _SYNTAX_AT_LINE_START.sub(r'\1{"\2"}', text)


def elements(pattern: Pattern) -> Iterator[Element]:
    """A pattern's elements, with those of all its variants."""
    for element in pattern:
        yield element
        for variant in element.variants if isinstance(element, Select) else ():
            yield from elements(variant.pattern)


def shown_variables(pattern: Pattern) -> set[str]:
    placeables = (each for each in elements(pattern) if isinstance(each, Placeable))
    return {name for each in placeables if (name := each.variable)}


def all_variables(pattern: Pattern) -> set[str]:
    """The variables that a pattern shows, selects by or passes to a function."""
    written = (
        each.selector if isinstance(each, Select) else each.text
        for each in elements(pattern)
        if not isinstance(each, Text)
    )
    return {name for each in written for name in re.findall(rf"\$({NAME})", each)}


def _without_indent(found: list[Element | re.Match[str]], is_bare: bool) -> Pattern:
    """Remove the indent that all lines share, and the white space at the pattern's ends."""
    breaks = [each[0] for each in found if isinstance(each, re.Match)]
    common = 0 if is_bare else min(map(_indent, breaks), default=0)
    pattern: list[Element] = []
    for each in found:
        if not isinstance(each, re.Match):
            pattern.append(each)
            continue
        cut = each.end() - _indent(each[0]) + common
        if pattern:
            count = count_line_ends(each.string, *each.span())
            pattern.append(Text("\n" * count, (each.start(), cut)))
        if cut < each.end():
            pattern.append(Text(each.string[cut : each.end()], (cut, each.end())))
    if pattern and isinstance(last := pattern[-1], Text) and last.text.endswith(" "):
        text = last.text.rstrip(" ")
        pattern[-1:] = [Text(text, (last.span[0], last.span[0] + len(text)))] * bool(text)
    return pattern


def _indent(line_break: str) -> int:
    return len(line_break) - len(line_break.rstrip(" "))


def _end(optional: re.Pattern[str], text: str, at: int) -> int:
    found = optional.match(text, at)
    assert found  # it may be empty
    return found.end()


def _on_one_line(expression: str) -> str:
    return _BARE_BREAK.sub(" ", expression)


def _variable(expression: str) -> str | None:
    """The variable that an expression shows, as it is or as a formatted number."""
    found = _VARIABLE.match(expression)
    return found["name"] if found else None


def _character(escape: re.Match[str]) -> str:
    code = int(escape[1] or escape[2] or "0", 16)
    return escape[3] or (chr(code) if code < 0x110000 else "\ufffd")
