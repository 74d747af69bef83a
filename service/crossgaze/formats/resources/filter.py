"""The filter for all resource files. A string that is repeated is translated once."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import ClassVar, NamedTuple

from crossgaze.chunks import TranslatedChunk, whole_units
from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.arguments import check_argument_count
from crossgaze.formats.filter import Filter, Report, SourceFile
from crossgaze.formats.resources.dedup import Recent, repeated
from crossgaze.formats.resources.not_prose.rule import remark_on
from crossgaze.formats.resources.resource import (
    Entry,
    Key,
    Part,
    PartReader,
    Resource,
    Texts,
    dotted,
    label,
)
from crossgaze.formats.resources.strings import SourceString, TargetString
from crossgaze.review.qa_notes import QaNotes
from crossgaze.review.report import Where
from crossgaze.text.document import Document, Unit
from crossgaze.text.long_strings import slices

_FORMS_COMPARED = 100  # an entry of a string catalog may have thousands
# A longer string is parsed again when it is read, since a thousand may wait for the model at once.
_LONGEST_HELD = 1000
_MOST_SAMPLED = 200_000  # strings


class _Place(NamedTuple):
    source_string: SourceString
    share: float  # of the file's strings, before it


class ResourceFilter(Filter[_Place]):
    """A filter that holds one part of a resource at a time. `of` makes one for each format."""

    resource: ClassVar[type[Resource]]
    refuses = dict.fromkeys(("raw", "prefix", "ignore_tags"), "does not apply to an app's strings")

    def __init__(self, file: SourceFile) -> None:
        self._resource = resource = self.resource(file, in_parts=True)
        self._readers: list[PartReader] = []
        self._hashes, self._count, self.is_markup = array("q"), 0, False
        for _ in resource.source.bounded(map(self._note_part, resource.parts())):
            checkpoint()
        self._repeated, self._hashes = repeated(self._hashes), array("q")
        self.language, self.encoding = resource.language, resource.source.encoding

    @staticmethod
    def of(kind: type[Resource]) -> type["ResourceFilter"]:
        return type(
            f"{kind.__name__}Filter", (ResourceFilter,), {"resource": kind, "takes": kind.takes}
        )

    def units(self) -> Iterator[Unit[_Place]]:
        entries = self._prose(each for read in self._readers for each in _open_entries(read()))
        recent = Recent[object](self._repeated)
        strings = (each for entry in entries for each in entry.source_strings)
        for at, source_string in enumerate(strings):
            checkpoint()
            is_new = source_string not in recent
            recent.get(source_string, bool)
            if is_new:
                yield Unit(_Place(source_string, at / self._count), self._document(source_string))

    def sample(self) -> Iterator[Document]:
        """This includes the strings that have a translation, since a few new ones tell little."""
        entries = self._prose(each for read in self._readers for each in read().entries.items())
        source_strings = (entry.source_strings[0] for entry in entries if entry.source_strings)
        return map(self._document, islice(source_strings, _MOST_SAMPLED))

    def share_before(self, place: _Place, position: int) -> float:
        return place.share

    def write(self, chunks: Iterable[TranslatedChunk[_Place]], report: Report) -> bytes:
        source, target = self._resource.source, self._resource.file.target
        translated, recent = whole_units(chunks), Recent[TargetString](self._repeated)
        is_changed = False

        def target_string(source_string: SourceString) -> TargetString:
            return source_string.target_string(next(translated), target)

        def texts() -> Iterator[str]:
            nonlocal is_changed
            done = 0
            for part in (read() for read in self._readers):
                values, remarks = dict[Key, Texts](), {}
                for key, entry in _open_entries(part):
                    if reason := self._resource.why_left(key, entry):
                        values[key] = (entry.source_strings[0].unchanged,)
                        remarks[key] = report_left(report, key, entry, reason)
                        continue
                    forms = [recent.get(each, target_string) for each in entry.source_strings]
                    values[key] = tuple(each.text for each in forms)
                    remarks[key] = report_entry(report, key, entry, forms)
                text = part.write(values, remarks)
                is_changed |= text != source.text[slice(*part.span)]
                yield from slices(source.text, done, part.span[0])
                yield text
                done = part.span[1]
            yield from slices(source.text, done, len(source.text))

        content = self._resource.encoded(source, texts())
        return content if is_changed else source.content

    def _prose(self, entries: Iterable[tuple[Key, Entry]]) -> Iterator[Entry]:
        for key, entry in entries:
            checkpoint()
            if not self._resource.why_left(key, entry):
                yield entry

    def _note_part(self, read: PartReader) -> str:
        """Check and count a part's strings. Returns it with them copied, to estimate its size."""
        part, values, counts = read(), {}, Counter[SourceString]()
        for key, entry in _open_entries(part):
            checkpoint()
            values[key] = tuple(each.original or each.text for each in entry.source_strings)
            for each in () if self._resource.why_left(key, entry) else entry.source_strings:
                counts[each] += 1
                if counts[each] == 1:
                    self._note_source_string(each, entry.line)
        self._count += counts.total()
        self._hashes.extend(
            hash(each) for each, count in counts.items() for _ in range(min(count, 2))
        )
        text = part.write(values, {})
        has_words = any(entry.source_strings for entry in part.entries.values())
        if has_words or text != self._resource.source.text[slice(*part.span)]:
            self._readers.append(read)
        return text

    def _note_source_string(self, source_string: SourceString, line: int) -> None:
        checkpoint()
        text, dialect = source_string.text, source_string.dialect
        check_argument_count(text, dialect.flags(text), self._resource.file.name, line)
        self.is_markup = self.is_markup or dialect.has_markup(text)

    def _document(self, source_string: SourceString) -> Document:
        checkpoint()
        file = self._resource.file
        parse = partial(source_string.unit, file.text_format, file.target)
        if len(source_string.text) <= _LONGEST_HELD:
            return parse().document
        return replace(parse().document, read=lambda: parse().document.read())


def _open_entries(part: Part) -> Iterator[tuple[Key, Entry]]:
    for key, entry in part.entries.items():
        if entry.source_strings and entry.translation is None:
            yield key, entry


def report_left(report: Report, key: Key, entry: Entry, reason: str) -> list[str]:
    """Report an entry that is no prose. Returns the remarks that go into the file."""
    checkpoint()
    report.leave(dotted(key), entry.line, entry.source_strings[0].text, reason)
    return [remark_on(reason)]


def report_entry(
    report: Report, key: Key, entry: Entry, forms: Sequence[TargetString]
) -> list[str]:
    """Report the warnings about an entry's forms. Returns the remarks that go into the file."""
    checkpoint()
    distinct: list[TargetString] = []
    for form in forms:
        if form not in distinct[-_FORMS_COMPARED:]:
            distinct.append(form)
    qa_notes = QaNotes.joined(form.qa_notes for form in distinct)
    where = Where(f"key {label(key)}", entry.line)
    report.take_entry(where, qa_notes, is_named=key != entry.source[:1])
    return qa_notes.remarks
