"""Java's .properties files, with MessageFormat's apostrophes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.arguments import MESSAGE_FORMAT
from crossgaze.formats.filter import SourceFile
from crossgaze.formats.quoting import (
    unquoted_in_java,
    with_quotations_blanked,
    with_quotations_intact,
)
from crossgaze.formats.resources.java.choice_format import as_choice_format, as_plural, has_choice
from crossgaze.formats.resources.limits import ENTRY_TOO_LONG, LONGEST_ENTRY, end_of_all
from crossgaze.formats.resources.resource import TextFile, with_joined_surrogates
from crossgaze.formats.resources.strings import Dialect, Numbering, SourceString
from crossgaze.formats.resources.tree.key_value import KeyValueResource
from crossgaze.formats.resources.tree.members import Member, Value
from crossgaze.text.document import Document, Kept
from crossgaze.text.markup import TextFormat
from crossgaze_base.textfile import Decoded, decode_text

_BREAK = r"\\(?:\r*\n|\r)[ \t\f]*+"
_SPACE = rf"(?:[ \t\f]|{_BREAK})*+"
_BETWEEN_PAIRS = re.compile(r"(?:[ \t\f\r\n]++|[#!][^\r\n]*+){0,9999}+")
_PAIR = re.compile(
    rf"""(?P<key>(?:[^\\=:\ \t\f\r\n]++|{_BREAK}|\\.)*+)
    (?P<between>{_SPACE}[=:]?{_SPACE}) (?P<value>(?:[^\\\r\n]++|{_BREAK}|\\.?)*+)""",
    re.VERBOSE,
)
_ESCAPE = re.compile(rf"{_BREAK}|\\(?:u(?P<code>[0-9A-Fa-f]{{4}})|(?P<letter>.?))")
_MEANINGS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
_SPELLINGS = {ord("\\"): "\\\\"} | {
    ord(meaning): f"\\{name}" for name, meaning in _MEANINGS.items()
}
_ARGUMENT = re.compile(r"(?<![{$])\{\d++\s*+[,}]")
_LONE_APOSTROPHE = re.compile(r"(?<!')'(?![{}'])(?<![{}]')|'\{\d++\}'(?<!''\{\d\}')")
_INNER_APOSTROPHE = re.compile(r"(?<=\w)'(?=[\w{<])")
_SINGLE_APOSTROPHE = re.compile("(?<!')'(?!')")
_CHOICE_KEPT = "the words in this choice format are left as they are"


@dataclass(frozen=True)
class _Java(Numbering):
    """The dialect of Java, where a string with numbered arguments is a MessageFormat pattern.

    A pattern doubles its apostrophes. If a source does not, it is no pattern or is faulty, and its
    translation gets typographic apostrophes, which are right in either case.
    """

    def flags(self, text: str) -> tuple[str, ...]:
        is_pattern = _ARGUMENT.search(text) and not _LONE_APOSTROPHE.search(text)
        return (MESSAGE_FORMAT,) if is_pattern else super().flags(text)

    def parse(self, text: str, text_format: TextFormat, target: str) -> Document:
        document = super().parse(with_quotations_blanked(text), text_format, target)
        return replace(document, doubles_apostrophes="''" in text)

    def written(self, translation: str, source: str) -> str:
        may_be_pattern = _ARGUMENT.search(source) or with_quotations_blanked(source) != source
        if not may_be_pattern or MESSAGE_FORMAT in self.flags(source):
            return translation
        text = with_quotations_intact(translation, source, partial(_INNER_APOSTROPHE.sub, "’"))
        given, used = (_ARGUMENT.findall(unquoted_in_java(each)) for each in (source, text))
        if set(given) <= set(used):
            return text
        # The model has left a quotation mark unpaired, which would hide an argument from Java.
        return with_quotations_intact(translation, source, partial(_SINGLE_APOSTROPHE.sub, "’"))


@dataclass(frozen=True)
class _WithChoice(_Java):
    """A pattern whose choice is shown as ICU's plural, so that each branch is a sentence."""

    limits: tuple[str, ...] = ()

    def flags(self, text: str) -> tuple[str, ...]:
        return ()

    def parse(self, text: str, text_format: TextFormat, target: str) -> Document:
        return replace(super().parse(text, text_format, target), doubles_apostrophes=True)

    def written(self, translation: str, source: str) -> str:
        return as_choice_format(translation, self.limits)


@dataclass(frozen=True)
class _WithKeptChoice(_Java):
    def parse(self, text: str, text_format: TextFormat, target: str) -> Document:
        document, kept = super().parse(text, text_format, target), [Kept((0, 0), _CHOICE_KEPT)]
        return replace(
            document, read=lambda: [replace(each, kept=kept) for each in document.read()]
        )


class _Property(Value):
    def source_string(self, dialect: Dialect) -> SourceString:
        if not has_choice(self.text):
            return SourceString(self.text, dialect, self.text)
        if plural := as_plural(self.text):
            return SourceString(plural[0], _WithChoice(plural[1]), self.text)
        return SourceString(self.text, _WithKeptChoice(), self.text)


class Properties(KeyValueResource):
    dialect = _Java()

    def _pairs(self, file: TextFile, start: int) -> Iterator[Member]:
        while (start := end_of_all(_BETWEEN_PAIRS, file.text, start)) < len(file.text):
            checkpoint()
            line = _PAIR.match(file.text, start, start + LONGEST_ENTRY + 1)
            assert line  # each of its parts may be empty
            if line.end() - start > LONGEST_ENTRY:
                raise file.fault(start, ENTRY_TOO_LONG)
            key, text = _unescaped(line["key"], file, start), _unescaped(line["value"], file, start)
            spell = _spelt if line["between"] else lambda new: f"={_spelt(new)}"
            yield Member(key, *line.span(), _Property(line.span("value"), text, spell))
            start = line.end()

    def _decoded(self, file: SourceFile) -> Decoded:
        return decode_text(file.content, file.name, named=file.encoding, declared="iso-8859-1")

    def encoded(self, base: TextFile, texts: Iterable[str]) -> bytes:
        """Java 8 reads Latin-1 and later ones UTF-8, so only escapes are right for both."""
        if base.encoding.startswith("utf") and not base.content.isascii():
            return super().encoded(base, texts)
        beyond = "[^\0-\xff]" if base.encoding == "windows-1252" else "[^\0-\x7f]"
        return base.in_codec((re.sub(beyond, _as_escapes, each) for each in texts), "latin-1")


def _unescaped(written: str, file: TextFile, position: int) -> str:
    def meaning(escape: re.Match[str]) -> str:
        if escape["letter"] == "u":
            raise file.fault(position, "\\u needs four hexadecimal digits after it")
        letter = escape["letter"] or ""
        return chr(int(escape["code"], 16)) if escape["code"] else _MEANINGS.get(letter, letter)

    return with_joined_surrogates(_ESCAPE.sub(meaning, written)) if "\\" in written else written


def _spelt(text: str) -> str:
    return "\\" * text.startswith((" ", "=", ":")) + text.translate(_SPELLINGS)


def _as_escapes(character: re.Match[str]) -> str:
    return "".join(f"\\u{unit}" for unit in character[0].encode("utf-16-be").hex(" ", 2).split())
