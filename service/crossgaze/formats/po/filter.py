"""Translate a gettext catalog an entry at a time. Only its header and empty entries change."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import merge
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from crossgaze.chunks import NONE_SOUND, TranslatedChunk, whole_units
from crossgaze.formats import charsets
from crossgaze.formats.arguments import MISPLACED, check_argument_count
from crossgaze.formats.filter import Filter, Report, SourceFile, in_utf8
from crossgaze.formats.po.header import header_lines, language_and_plurals
from crossgaze.formats.po.parser import (
    Entry,
    comment_changes,
    read_entries,
    translation_lines,
    with_gettext_line_ends,
)
from crossgaze.formats.po.strings import source_strings
from crossgaze.formats.resources.not_prose.rule import remark_on, why_not_prose
from crossgaze.formats.resources.resource import dotted
from crossgaze.formats.resources.strings import SourceString
from crossgaze.formats.size_limit import bounded
from crossgaze.review.qa_notes import QaNotes
from crossgaze.review.report import Where
from crossgaze.text.document import Unit
from crossgaze.text.long_strings import slices
from crossgaze.text.spans import Span
from crossgaze_base.textfile import UnreadableFileError

_LEFT_EMPTY = "the translation is unusable or lacks a format argument, so the entry is left empty"


# A span of the file, and the lines that replace it.
_NewLines = tuple[Span, list[str]]


class _Place(NamedTuple):
    entry: Entry
    source_string: SourceString
    forms: tuple[int, ...]  # the plural forms that the unit's translation fills


class PoFilter(Filter[_Place]):
    refuses = dict.fromkeys(("raw", "prefix"), "does not apply to a message catalog")

    def __init__(self, file: SourceFile) -> None:
        text, self.encoding, _ = file.decode(charsets.PO)
        if not text or text.isspace():
            raise UnreadableFileError(f"{file.name} is empty")
        self._file, self._text = file, with_gettext_line_ends(text)
        self.is_markup = file.text_format.name != "text"
        self._header: Entry | None = None
        self._has_left = False
        translated: dict[int, int] = {}  # by its number of plural forms, the first such line
        for entry in read_entries(self._text, file.name):
            if entry.is_header:
                self._header = self._header or entry
            elif entry.translation:
                translated.setdefault(len(entry.plural_forms), entry.line)
            elif self._why_left(entry):
                self._has_left = True
            else:
                for source in entry.sources:
                    check_argument_count(source, entry.flags, file.name, entry.line)
        self._fields = self._header.strings.get("msgstr", "") if self._header else ""
        self._locale, self._plurals = language_and_plurals(
            self._fields, translated, file.name, file.target
        )

    def units(self) -> Iterator[Unit[_Place]]:
        file = self._file
        for entry in read_entries(self._text, file.name):
            if entry.is_header or entry.translation or self._why_left(entry):
                continue
            strings = source_strings(entry, self._plurals)
            for string in dict.fromkeys(strings):
                forms = tuple(at for at, each in enumerate(strings) if each == string)
                document = string.unit(file.text_format, file.target).document
                yield Unit(_Place(entry, string, forms), document)

    def write(self, chunks: Iterable[TranslatedChunk[_Place]], report: Report) -> bytes:
        by_entry = groupby(whole_units(chunks), lambda each: each.unit.place.entry.line)
        entries = (new for _, own in by_entry for new in self._entry_lines([*own], report))
        changes = merge(
            [self._header_lines()], entries, self._left_lines(report), key=itemgetter(0)
        )
        written = bounded(self._changed(changes), self._file, is_resource=True)
        # gettext accepts no byte order mark.
        return in_utf8(written, marked=False, declaration=charsets.PO)

    def share_before(self, place: _Place, position: int) -> float:
        return place.entry.translation_at[1] / len(self._text)

    def _header_lines(self) -> _NewLines:
        lines = header_lines(self._fields, self._locale, self._plurals)
        if self._header:
            return self._header.translation_at, lines
        return (0, 0), ['msgid ""', *lines, ""]

    def _why_left(self, entry: Entry) -> str:
        if entry.is_header or entry.translation or len(entry.sources) > 1:
            return ""
        return why_not_prose(entry.sources[0], entry.key, self._file)

    def _left_lines(self, report: Report) -> Iterator[_NewLines]:
        """Copy each message that is no prose. A reviewer may still adapt a date pattern."""
        for entry in read_entries(self._text, self._file.name) if self._has_left else ():
            if reason := self._why_left(entry):
                report.leave(dotted(entry.key), entry.line, entry.sources[0], reason)
                yield from self._filled(entry, entry.sources, [remark_on(reason)])

    def _entry_lines(self, own: list[TranslatedChunk[_Place]], report: Report) -> list[_NewLines]:
        entry = own[0].unit.place.entry
        strings, qa_notes = _restored(own)
        report.take_entry(Where(line=entry.line), qa_notes)
        forms = {
            at: text
            for each, text in zip(own, strings, strict=True)
            for at in each.unit.place.forms
        }
        return self._filled(entry, [forms[at] for at in sorted(forms)], qa_notes.remarks)

    def _filled(self, entry: Entry, texts: Sequence[str], remarks: list[str]) -> list[_NewLines]:
        changes = comment_changes(entry, remarks)
        if entry.flags_at and any(texts) and "fuzzy" not in entry.flags:
            others = self._text[slice(*entry.flags_at)].strip()[2:].strip()
            changes.append((entry.flags_at, [", ".join(filter(None, ["#, fuzzy", others]))]))
        lines = translation_lines(texts, is_plural=len(entry.sources) > 1)
        return sorted([*changes, (entry.translation_at, lines)], key=itemgetter(0))

    def _changed(self, changes: Iterable[_NewLines]) -> Iterator[str]:
        text, done = self._text, 0
        line_end = "\r\n" if text.endswith("\r\n", 0, text.find("\n") + 1) else "\n"
        for (start, end), lines in changes:
            yield from slices(text, done, start)
            yield "".join(line + line_end for line in lines)
            done = end
        yield from slices(text, done, len(text))


def _restored(own: list[TranslatedChunk[_Place]]) -> tuple[list[str], QaNotes]:
    """An entry's translations with their arguments restored. If one fails, all are left empty."""
    strings: list[str] = []
    forms: list[QaNotes] = []
    for chunk in own:
        message = chunk.unit.place.source_string.message
        # An entry that holds its source would count as translated.
        is_kept = not chunk.sentences and any(x.message == NONE_SOUND for x in chunk.warnings)
        if is_kept or (string := message.restored(chunk.text, chunk.anchors)) is None:
            forms.append(QaNotes.of(chunk, (("untranslated", _LEFT_EMPTY),), is_unused=True))
            return [""] * len(own), QaNotes.joined(forms)
        is_misplaced = message.misplaces(chunk.anchors)
        forms.append(QaNotes.of(chunk, (("argument_order", MISPLACED),) * is_misplaced))
        strings.append(string)
    return strings, QaNotes.joined(forms)
