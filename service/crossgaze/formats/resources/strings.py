"""One string to translate, with what its platform demands of the translation."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, NamedTuple

from crossgaze.chunks import TranslatedChunk
from crossgaze.formats.arguments import (
    MISPLACED,
    NUMBERED_PRINTF,
    ORDERED_PRINTF,
    Message,
    printf_flags,
)
from crossgaze.formats.quoting import with_quotations_blanked, with_quotations_intact
from crossgaze.formats.resources.plural_forms import forms_of
from crossgaze.review.qa_notes import QaNotes
from crossgaze.text.document import Document, Unit
from crossgaze.text.language.cldr import plural_rule
from crossgaze.text.language.icu_choices import CHOICE
from crossgaze.text.language.plurals import Plurals, counts_by_category
from crossgaze.text.markup import TextFormat
from crossgaze.text.markup.markup_in_strings import has_markup, read_string
from crossgaze.text.spans import OBJECT

_DOUBLED_APOSTROPHE = re.compile(r"\w''\w|''\{")
# ICU would take it for the start of a quotation, and lose the argument or tag after it.
_QUOTING_APOSTROPHE = re.compile(r"(?<=\w)'(?=\{(?!\{)|<)")
_SOURCE_KEPT = "the translation is empty, is broken or lacks an argument, so the source is kept"


@dataclass(frozen=True)
class Dialect:
    """How a platform writes arguments and markup in strings. This base is for an unknown one.

    A `sync` journal hashes the name and the fields of each dialect's class. If one is renamed, an
    interrupted run translates its strings again.
    """

    printf: ClassVar[str] = ORDERED_PRINTF

    def flags(self, text: str) -> tuple[str, ...]:
        """The flags that declare a text's arguments. An ICU choice repeats them, so it has none."""
        return () if CHOICE.search(text) else printf_flags(text, self.printf)

    def has_markup(self, text: str) -> bool:
        return has_markup(text)

    def parse(self, text: str, text_format: TextFormat, target: str) -> Document:
        doubles = bool(_DOUBLED_APOSTROPHE.search(text))
        document = read_string(with_quotations_blanked(text), text_format, target)
        return replace(document, doubles_apostrophes=doubles)

    def written(self, translation: str, source: str) -> str:
        """A translation as the file's value must have it."""
        if _QUOTING_APOSTROPHE.search(with_quotations_blanked(source)):
            return translation
        return with_quotations_intact(translation, source, partial(_QUOTING_APOSTROPHE.sub, "’"))


@dataclass(frozen=True)
class Numbering(Dialect):
    """The dialect of platforms that can number arguments, and where apostrophes quote nothing."""

    printf = NUMBERED_PRINTF

    def parse(self, text: str, text_format: TextFormat, target: str) -> Document:
        return read_string(text, text_format, target)

    def written(self, translation: str, source: str) -> str:
        return translation


class TargetString(NamedTuple):
    """The translation of a SourceString, as it is written to the file."""

    text: str
    qa_notes: QaNotes = QaNotes()


@dataclass(frozen=True)
class SourceString:
    """A string to translate. Equal strings are translated once, and share the translation."""

    text: str
    dialect: Dialect
    original: str | None = None  # the value that `text` was read from, if they differ
    number: tuple[int, float] | None = None  # where a plural's count stands, and what it shows

    @property
    def message(self) -> Message:
        return Message(self.text, self.dialect.flags(self.text))

    @property
    def unchanged(self) -> str:
        """The value for the translated file, with its own spacing and escapes, byte for byte."""
        is_as_read = self.original is None
        return self.dialect.written(self.text, self.text) if is_as_read else self.original or ""

    def unit(self, text_format: TextFormat, target: str) -> "Unit[SourceString]":
        document = self.message.document(lambda text: self.dialect.parse(text, text_format, target))
        if self.number:
            at, number = self.number
            document = replace(document, counts={_piece_start(document, at): str(number)})
        return Unit(self, document)

    def target_string(self, chunk: TranslatedChunk[Any], target: str) -> TargetString:
        message = self.message
        is_cut = any(each.code == "truncated" for each in chunk.warnings)
        text = message.restored(chunk.text, chunk.anchors)
        if is_cut or _is_gibberish(text or "", self.text):
            text = None
        if text is None:
            qa_notes = QaNotes.of(chunk, (("untranslated", _SOURCE_KEPT),), is_unused=True)
        else:
            is_misplaced = message.misplaces(chunk.anchors)
            qa_notes = QaNotes.of(chunk, (("argument_order", MISPLACED),) * is_misplaced)
        if text is not None and (chunk.has_new_words or _needs_other_forms(self.text, target)):
            text = self.dialect.written(text, self.text)
        else:
            text = self.unchanged
        return TargetString(text, qa_notes)


def source_strings_for_forms(
    singular: SourceString, plural: SourceString, plurals: Plurals
) -> list[SourceString]:
    """The string to translate for each plural form of the target language."""
    source_strings, flags = [], plural.dialect.flags(plural.text)
    for text, number in forms_of(singular.text, plural.text, flags, plurals):
        own = plural if text == plural.text else singular
        original = own.original if text == own.text else None
        source_strings.append(SourceString(text, own.dialect, original, number))
    return source_strings


def source_strings_by_category(
    given: Mapping[str, SourceString], source: str, target: str, *, ordinal: bool = False
) -> dict[str, SourceString]:
    """The string to translate for each CLDR category of the target. `given` includes `other`.

    `zero` stays in any language, since most platforms take it for exactly none.
    """
    counts = counts_by_category(target, ordinal=ordinal)
    of_one = plural_rule(target, ordinal=ordinal)(1)
    samples = dict(enumerate(numbers[0] for numbers in counts.values()))
    plurals = Plurals("", len(counts), list(counts).index(of_one), counts[of_one] == [1], samples)
    singular, source_rule = given.get("one", given["other"]), plural_rule(source, ordinal=ordinal)
    has_own_zero = "zero" in given and counts.get("zero", [0]) == [0]
    source_strings = {"zero": given["zero"]} if has_own_zero else {}
    forms: dict[SourceString, list[SourceString]] = {}
    for index, category in enumerate(counts):
        own = source_rule(samples[index])
        plural = given[own if own in given and (ordinal or own != "one") else "other"]
        if plural not in forms:
            forms[plural] = source_strings_for_forms(singular, plural, plurals)
        source_strings.setdefault(category, forms[plural][index])
    return source_strings


def _is_gibberish(translation: str, source: str) -> bool:
    """A model may answer a bare label with signs that it cannot spell. An app would ship them."""
    return "\ufffd" in translation.split() and "\ufffd" not in source


def _needs_other_forms(text: str, target: str) -> bool:
    kinds = {each["kind"] for each in CHOICE.finditer(text)} - {"select"}
    return any(
        kind != "plural" or list(counts_by_category(target, ordinal=False)) != ["one", "other"]
        for kind in kinds
    )


def _piece_start(document: Document, position: int) -> int:
    """A count may lie inside a larger placeholder, such as Android's <xliff:g>."""
    for block in (each for section in document.read() for each in section.blocks):
        content = block.content
        first, last = content.locate(position, position + 1)
        if content.text[first:last] == OBJECT:
            return content.starts[first]
    return position
