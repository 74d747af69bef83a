"""The filter for gettext catalogs. Only the header and the untranslated entries change."""

from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import groupby
from types import MappingProxyType
from typing import NamedTuple

from crossgaze.errors import InvalidRequestError
from crossgaze.files import charsets
from crossgaze.files.filter import Filter, Report, SourceFile, in_utf8
from crossgaze.files.po.arguments import Message
from crossgaze.files.po.grammar import Entry, read_entries, string_lines
from crossgaze.files.po.header import header_field, locale_name, updated_header
from crossgaze.stretches import Stretch, whole_units
from crossgaze.text.document import Document, Unit
from crossgaze.text.language.plurals import Plurals, parse_plurals, usual_plurals
from crossgaze.text.spans import Span
from crossgaze_export.languages import fit, standard_code
from crossgaze_models.textfile import UnreadableFileError

_LEFT_EMPTY = "the translation is empty or lacks a format argument, so the entry is left empty"
_MISPLACED = "unnamed arguments cannot be reordered, so they keep the source's order; check them"


class _Place(NamedTuple):
    entry: Entry
    message: Message  # its singular or its plural


class _NewLines(NamedTuple):
    span: Span
    lines: list[str]


class Messages(Filter[_Place]):
    refuses = MappingProxyType(
        dict.fromkeys(("raw", "prefix"), "does not apply to a message catalog")
    )

    def __init__(self, file: SourceFile) -> None:
        text, self.encoding, _ = file.decode(charsets.PO)
        if not text or text.isspace():
            raise UnreadableFileError(f"{file.name} is empty")
        self._file, self._text = file, _with_gettext_line_ends(text)
        self.is_markup = file.text_format.name != "text"
        self._header: Entry | None = None
        translated: dict[int, int] = {}  # by its number of plural forms, the first such line
        for entry in read_entries(self._text, file.name):
            if entry.is_header:
                self._header = self._header or entry
            elif entry.translation:
                translated.setdefault(len(entry.plural_forms), entry.line)
        self._fields = self._header.strings.get("msgstr", "") if self._header else ""
        self._locale, self._plurals = _language(self._fields, translated, file)

    def units(self) -> Iterator[Unit[_Place]]:
        file = self._file
        for entry in read_entries(self._text, file.name):
            for source in () if entry.is_header else entry.sources:
                message = Message(source, entry.flags)
                if entry.translation:  # it stays as it is, whatever its markup
                    document = Document.verbatim(source)
                else:
                    document = message.document(file.text_format, file.target)
                yield Unit(_Place(entry, message), document, entry.translation)

    def write(self, stretches: Iterable[Stretch[_Place]], report: Report) -> bytes:
        by_entry = groupby(whole_units(stretches), lambda each: each.unit.place.entry.line)
        entries = (new for _, own in by_entry for new in self._entry_lines(list(own), report))
        changes = merge([self._header_lines()], entries, key=lambda change: change.span[0])
        # gettext accepts no byte order mark.
        return in_utf8(self._changed(changes), marked=False, declaration=charsets.PO)

    def share_before(self, place: _Place, position: int) -> float:
        return place.entry.translation_at[1] / len(self._text)

    def _header_lines(self) -> _NewLines:
        lines = string_lines("msgstr", updated_header(self._fields, self._locale, self._plurals))
        if self._header:
            return _NewLines(self._header.translation_at, lines)
        return _NewLines((0, 0), ['msgid ""', *lines, ""])

    def _entry_lines(self, own: list[Stretch[_Place]], report: Report) -> Iterator[_NewLines]:
        entry, messages = own[0].unit.place.entry, [each.unit.place.message for each in own]
        strings, notes = _restored(own)
        for note in dict.fromkeys(notes):
            report.warn(entry.line, *note)
        if entry.flags_at and any(strings) and "fuzzy" not in entry.flags:
            others = self._text[slice(*entry.flags_at)].strip()[2:].strip()
            yield _NewLines(entry.flags_at, [", ".join(filter(None, ["#, fuzzy", others]))])
        if len(strings) == 1:
            yield _NewLines(entry.translation_at, string_lines("msgstr", strings[0]))
            return
        plurals, forms = self._plurals, [strings[1]] * self._plurals.count
        # "One file" will not do for a form that also serves 0 or 21.
        if plurals.count > 1 and messages[0].can_replace(messages[1], may_omit=plurals.one_alone):
            forms[plurals.form_of_one] = strings[0]
        lines = [string_lines(f"msgstr[{at}]", form) for at, form in enumerate(forms)]
        yield _NewLines(entry.translation_at, [line for form in lines for line in form])

    def _changed(self, changes: Iterable[_NewLines]) -> Iterator[str]:
        text, done = self._text, 0
        line_end = "\r\n" if text.endswith("\r\n", 0, text.find("\n") + 1) else "\n"
        for (start, end), lines in changes:
            yield text[done:start] + "".join(line + line_end for line in lines)
            done = end
        yield text[done:]


def _with_gettext_line_ends(text: str) -> str:
    """It takes no carriage return but the one of CRLF. No text holds a NUL."""
    text = text.replace("\r\r\n", "\0").replace("\r\n", "\0")
    return text.replace("\r", "\n").replace("\0", "\r\n")


def _restored(own: list[Stretch[_Place]]) -> tuple[list[str], list[tuple[str, str]]]:
    """An entry's translated strings, and the codes and messages of its warnings."""
    strings: list[str] = []
    notes: list[tuple[str, str]] = []
    for stretch in own:
        message = stretch.unit.place.message
        notes += [(each.code, each.message) for each in stretch.warnings]
        if (string := message.restored(stretch.text, stretch.arguments)) is None:
            return [""] * len(own), [*notes, ("untranslated", _LEFT_EMPTY)]
        if message.misplaces(stretch.arguments):
            notes.append(("argument_order", _MISPLACED))
        strings.append(string)
    return strings, notes


def _language(header: str, translated: dict[int, int], file: SourceFile) -> tuple[str, Plurals]:
    """The locale and the plural forms: the file's own, if it is in the target language already."""
    target, stated = file.target, header_field(header, "Language")
    own = standard_code(stated.partition("@")[0].partition(".")[0]) if stated else None
    is_target = bool(own and fit(target, own))
    if own and translated and not is_target:
        raise InvalidRequestError(
            f"{file.name}, line {min(translated.values())}: is translated into {own}, "
            f"not {target}; start from the template, or correct the Language header"
        )
    kept = parse_plurals(header_field(header, "Plural-Forms")) if is_target or translated else None
    plurals = kept or usual_plurals(locale_name(target))
    for count, line in translated.items():
        if count not in (0, plurals.count):
            raise UnreadableFileError(
                f"{file.name}, line {line}: has {count} plural forms where {plurals.count} are "
                "needed; correct the entry or the Plural-Forms header"
            )
    keeps_locale = is_target and (translated or "-" not in target)
    return stated if keeps_locale else locale_name(target), plurals
