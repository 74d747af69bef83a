"""Fluent's .ftl files. A message's value and each of its attributes is a string of its own."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.resources import limits
from crossgaze.formats.resources.fluent.dialect import FluentDialect, source_string
from crossgaze.formats.resources.fluent.patterns import (
    INDENT,
    NAME,
    Pattern,
    PatternError,
    PatternReader,
    Text,
    as_block,
    bare,
    can_start_inline,
    elements,
    indented,
)
from crossgaze.formats.resources.resource import (
    REPEAT,
    Changes,
    Entry,
    ExistingTranslation,
    Key,
    TextFile,
)
from crossgaze.formats.resources.strings import Dialect, SourceString
from crossgaze.formats.resources.tree.key_value import KeyValueResource
from crossgaze.formats.resources.tree.members import Member, Role, Value
from crossgaze.text.spans import Edit

_VALUE = ""  # the key of a message's value, beside those of its attributes
_BETWEEN_ENTRIES = re.compile(r"(?:[ \r\n]++|(?<![^\r\n])#[^\r\n]*+){0,9999}+")
_ENTRY = re.compile(rf"(?<![^\r\n])(?P<name>-?{NAME}) *+=")
_ATTRIBUTE = re.compile(rf"[ \r\n]*[\r\n](?P<indent> *+)\.(?P<name>{NAME}) *+=")
_OPENING = re.compile(r"(?P<space> *+)(?:[ \r\n]*[\r\n](?P<indent> *+))?")
_CONTINUED = re.compile(r"[\r\n]( ++)[^ \r\n\[*]")
_SPACE_IN_BRACES = re.compile(r"(?<=\{) ++|(?<! ) ++(?=\})")
# What the value of an attribute is, by the attribute's name.
_SETTINGS = re.compile(
    r"""(?P<keyboard_shortcut>.*(?:access|command|shortcut|hot)-?key.*|key(?:code|text)?|modifiers)
    | (?P<code>style) | (?P<path>href|src)""",
    re.IGNORECASE | re.VERBOSE,
)
_BRAND = re.compile(r"(?i)brand|vendor|trademark|(?:^-|[-_])(?:product|app|company)(?:[-_]?name)?$")


@dataclass(slots=True)
class _Pattern(Value):
    """A pattern, whose span starts right after its equals sign."""

    pattern: Pattern = ()
    file: TextFile | None = None
    languages: tuple[str, str] = ("", "")
    indent: str = INDENT  # for new lines, if the pattern has none to go by
    own_attributes: tuple[str, ...] = ()  # that a translator has given to a term

    def source_string(self, dialect: Dialect) -> SourceString:
        return source_string(self.pattern, self.text, *self.languages)

    @property
    def canonical(self) -> str:
        return _SPACE_IN_BRACES.sub("", self.text)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.own_attributes

    def as_translation(self, source: Value | None, dialect: Dialect) -> ExistingTranslation:
        return ExistingTranslation((self.text,), canonical=(self.canonical,))

    def edits(self, translation: str | None, source: Value) -> list[Edit]:
        if translation is None or translation == self.text:
            return []
        assert self.file
        written = self._laid_out(translation, self.file.text[slice(*self.span)])
        return [Edit(*self.span, written.replace("\n", self.file.line_end))]

    def _laid_out(self, text: str, written: str) -> str:
        """A new text that starts in the same line as the present one, and has the same indent."""
        opening = _OPENING.match(written)
        assert opening  # it may be empty
        indent = min(_CONTINUED.findall(written), default=self.indent)
        if opening["indent"] is None and can_start_inline(text):
            return (opening["space"] if written else " ") + indented(text, indent)
        return as_block(text, indent)


class Fluent(KeyValueResource):
    dialect = FluentDialect()
    syntax = "fluent"

    def _pairs(self, file: TextFile, start: int) -> Iterator[Member]:
        while (start := limits.end_of_all(_BETWEEN_ENTRIES, file.text, start)) < len(file.text):
            checkpoint()
            if not (entry := _ENTRY.match(file.text, start)):
                cause = "expected a comment or a Fluent message, such as: key = Some text"
                cause += "; indent with spaces, not tabs" * (file.text[start] == "\t")
                raise file.fault(start, cause)
            try:
                yield (member := self._entry(file, entry))
            except PatternError as error:
                raise file.fault(*error.args) from None
            start = member.end

    def why_left(self, key: Key, entry: Entry) -> str:
        name, attribute = (each.partition(REPEAT)[0] for each in key)
        if not entry.source_strings:
            return ""
        if name[0] == "-" and attribute:  # it is never shown, and other messages select by it
            return "identifier"
        is_letter = len(entry.source[0]) == 1  # a message of its own may hold a key, too
        if setting := _SETTINGS.fullmatch(attribute or name * is_letter):
            return str(setting.lastgroup).replace("_", " ")
        is_brand = name[0] == "-" and _BRAND.search(name)
        if is_brand and not self.file.has_given_translation(entry.source[0]):
            return "brand name"
        return super().why_left(key, entry)

    def _written(self, changes: Changes) -> str:
        # A comment cannot stand within a message, so it goes above it.
        comments = {key[:1]: each for key, each in changes.comments.items()}
        return super()._written(replace(changes, comments=comments))

    def _entry(self, file: TextFile, entry: re.Match[str]) -> Member:
        reader, name = PatternReader(file.text, entry.start()), entry["name"]
        languages = self.file.source or "en", self.file.target

        def child(key: str, start: int, at: int, indent: str) -> Member:
            pattern, end = reader.pattern(at)
            value = _Pattern((at, end), bare(pattern), str, pattern, file, languages, indent)
            role: Role = "text" if not pattern or _has_letters(pattern) else "copied"
            return Member(key, start, end, value, role)

        children = [child(_VALUE, entry.end(), entry.end(), INDENT)]
        while found := _ATTRIBUTE.match(file.text, children[-1].end):
            indent = found["indent"] + (found["indent"] or INDENT)
            children.append(child(found["name"], *found.span(), indent))
        span = entry.start(), children[-1].end
        if len(children) > 1:
            children = self._with_attributes(file, name, children)
        return Member(name, *span, children=children, inside=(entry.end(), span[1]))

    def _with_attributes(self, file: TextFile, name: str, children: list[Member]) -> list[Member]:
        value, *attributes = children
        assert isinstance(value.value, _Pattern)
        later = Counter[str]()
        for each in reversed(attributes):  # of a repeated attribute, programs use the last
            repeats, later[each.key] = later[each.key], later[each.key] + 1
            each.key += f"{REPEAT}{repeats}" if repeats else ""
        for each in attributes if name[0] == "-" and file is self.existing else ():
            # A translator's `.gender` is no translation of anything, and goes where its term goes.
            if (name, each.key) not in self.entries:
                each.role = "note"
                value.value.own_attributes += (file.text[each.start : each.end].strip(),)
        if value.value.text:
            return children
        if file is self.existing:
            return attributes
        # This empty member keeps a new attribute from being written before a translation's value.
        return [Member(_VALUE, value.start, value.end, role="note"), *attributes]


def _has_letters(pattern: Pattern) -> bool:
    texts = (each.text for each in elements(pattern) if isinstance(each, Text))
    return any(any(map(str.isalpha, each)) for each in texts)
