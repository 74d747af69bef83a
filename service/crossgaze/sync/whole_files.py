"""Sync an office document, a book, subtitles or XML, which is translated again as a whole.

Its paragraphs are still recorded, so that a person's corrections become its translation memory.
It claims no translations from other files, since moved paragraphs come back through that memory.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from crossgaze.formats.filter import SourceFile
from crossgaze.review.report import Where
from crossgaze.sync.file_plan import FilePair, FilePlan, Services, TextPair, WriteResult
from crossgaze.sync.matching.alignment import Alignable, align
from crossgaze.sync.matching.edit_detection import Observed, owner_of_parts, with_earlier
from crossgaze.sync.matching.moved_translations import Vanished
from crossgaze.sync.repeated_paragraphs import translate_variants, with_variants
from crossgaze.sync.stored.archive import Displaced
from crossgaze.sync.stored.digests import digest, digest_of_file
from crossgaze.sync.stored.paragraph_records import ParagraphKeys, as_recorded, old_records
from crossgaze.sync.stored.records import (
    IN_MEMORY,
    NO_SOURCE,
    LockRecord,
    Owner,
    Records,
    record_for,
)
from crossgaze.text.spans import OBJECT

_SYNTAX = "paragraph"


class _Paragraph(NamedTuple):
    text: str
    record: LockRecord


class WholeFilePlan(FilePlan):
    """The `FilePlan` for a file that is either kept or replaced, never edited in place."""

    def __init__(self, pair: FilePair) -> None:
        super().__init__(pair)
        self._source = self._digest(pair.file.content)
        is_copy = pair.existing == pair.file.content and not pair.history
        self._existing = None if is_copy else pair.existing or None
        self._translation = self._digest(self._existing or b"")
        self._old = record_for(pair.history.get("", ()), self._source, self._translation)
        self._record: LockRecord | None = None  # None if the file must be translated
        self._sources = self._parts(pair.file)
        self._targets = self._translated_parts(self._existing) if self._existing else []
        self._paragraphs: list[_Paragraph] = []
        self._terms = pair.terms_digest(each.text for each in self._sources)

    @property
    def source_digests(self) -> set[str]:
        return {self._source, *(str(each.digest) for each in self._sources)}

    @property
    def translation_digests(self) -> set[str]:
        return {self._translation, *(str(each.digest) for each in self._targets)}

    @property
    def is_due(self) -> bool:
        return self._record is None

    def decide(self, vanished: Vanished) -> None:
        if not self._existing:
            return
        old, now = self._old, Observed(self._source, self._translation, (), self._terms)
        record = self.pair.ownership.judge(old, now)
        has_paragraphs = len(self.pair.history) > 1
        if record and record.outdated and not has_paragraphs:
            # Without the old source's text, there is no telling which corrections still apply.
            self._record = record
            return
        if has_paragraphs or record:
            unrecorded: Owner = "unknown" if old else self.pair.ownership.unrecorded
            if old and not has_paragraphs and record:
                unrecorded = owner_of_parts(old, record)
            self._paragraphs = list(self._judged(unrecorded))
        if not record or record.outdated:
            return
        # A person or a merge may have changed both files to match.
        sources = [each.record.source for each in self._paragraphs if each.record.source]
        is_complete = sources == [each.digest for each in self._sources]
        is_stale = (
            old and old.source != self._source and not (is_complete or self.pair.ownership.accepts)
        )
        machines = (each for each in self._paragraphs if each.record.owner == "machine")
        lacks_term = (
            old
            and self._terms not in ("", old.terms)
            and not all(self.pair.has_terms(each.record.texts, [each.text]) for each in machines)
        )
        if not (is_stale or lacks_term):
            self._record = record._replace(terms=self._terms or (old.terms if old else ""))

    def pairs(self) -> Iterator[TextPair]:
        return self._pairs(IN_MEMORY)

    def preview(self) -> None:
        if self._record:
            self.outcome.note_record(self._record, self._old, Where(), "", "")
            self.outcome.counts["kept"] += not self._record.outdated
            self.outcome.unlisted += self._record.owner == "machine"
        else:
            self.outcome.note_due("changed" if self._existing else "missing", Where())

    def write(self, services: Services) -> WriteResult:
        pair, old = self.pair, self._old
        self.preview()
        if self._record:
            records = [each.record for each in self._paragraphs]
            return WriteResult(pair.existing, {"": self._record} | _keyed(records))
        own = list(self._pairs((*IN_MEMORY, "unknown")))
        file = pair.kind.filter(pair.file)
        source = file.source_units()
        variants = translate_variants(source, self._variants(), services)
        with services.translate(source, own) as translated:
            chunks = with_variants(translated.chunks, variants) if variants else translated.chunks
            report = translated.new_report(pair.review, file.subject)
            content = file.write(chunks, report)
        self.outcome.warnings += report.warnings
        self.outcome.counts["machine"] += 1
        peoples = [
            self._displaced(each) for each in self._paragraphs if each.record.owner != "machine"
        ]
        archived = (each for each in services.archive.entries if each.target == pair.target)
        known = {
            (each.source, digest(each.texts)): each
            for each in [*archived, *peoples]
            if each.syntax == _SYNTAX
        }
        records = list(self._machines(content, known))
        placed = {known[each[:2]] for each in records if each[:2] in known}
        is_machines = old and old.owner == "machine" and old.translation == self._translation
        if self._existing and not is_machines:
            old_source = old.source if old else NO_SOURCE
            copy = services.archive.add_file(pair.target, old_source, self._existing)
            carried = f"{len(placed.intersection(peoples))} of {len(peoples)}"
            message = f"it is translated again, with {carried} paragraphs by people"
            message += f"; the old file is now {copy}"
            self.outcome.warn("replaced", Where(), message)
        whole = LockRecord(self._source, self._digest(content), "machine", terms=self._terms)
        return WriteResult(
            content,
            {"": with_earlier(old, whole)} | _keyed(records),
            [(each, ()) for each in placed],
            [each for each in peoples if each not in placed],
        )

    def _digest(self, content: bytes) -> str:
        return digest_of_file(content, is_zipped=self.pair.kind.is_zipped)

    def _parts(self, file: SourceFile) -> list[Alignable]:
        sections = (
            each for unit in self.pair.kind.filter(file).units() for each in unit.document.read()
        )
        blocks = (block for each in sections for block in (*each.attributes, *each.blocks))
        texts = (" ".join(block.content.text.split()) for block in blocks)
        return [Alignable(digest([text]), text) for text in texts if any(map(str.isalpha, text))]

    def _translated_parts(self, content: bytes) -> list[Alignable]:
        file = self.pair.translated(content)
        return self._parts(replace(file, source=file.target))

    def _judged(self, unrecorded: Owner) -> Iterator[_Paragraph]:
        olds = old_records(self.pair.history, {str(each.digest) for each in self._targets})
        recorded = [as_recorded(*each) for each in olds]
        found = align(recorded, self._sources, self._targets, None)
        for at, part in enumerate(self._targets):
            old = olds[found.records[at]][1] if at in found.records else None
            wanted = self._sources[found.sources[at]] if at in found.sources else None
            owner = self.pair.ownership.leaving(old, str(part.digest)).owner if old else unrecorded
            if self.pair.ownership.adopts and owner in ("adopted", "unknown"):
                owner = "person"
            record = LockRecord(NO_SOURCE, str(part.digest), owner)
            is_edited = not old or old.translation != part.digest
            if old and old.source:
                record = record._replace(source=old.source, texts=old.texts)
            # If the source changed too, a run on another branch may have made this edit.
            if old and is_edited and not (self._old and self._old.source == self._source):
                record = record._replace(owner="unknown")
            if wanted and not (old and old.source and (not is_edited or old.owner == "machine")):
                record = record._replace(source=str(wanted.digest), texts=(wanted.text,))
            yield _Paragraph(part.text, record)

    def _machines(
        self, content: bytes, known: dict[tuple[str, str], Displaced]
    ) -> Iterator[LockRecord]:
        """The new file's records. A paragraph that the memory reproduced is still a person's."""
        parts = self._translated_parts(content)
        sources = {at: at for at in range(len(parts))}
        if len(parts) != len(self._sources):
            sources = align([], self._sources, parts, None).sources
        for at, part in enumerate(parts):
            wanted = self._sources[sources[at]] if at in sources else None
            digests = str(wanted.digest) if wanted else NO_SOURCE, str(part.digest)
            owner = known[digests].owner if digests in known else "machine"
            yield LockRecord(*digests, owner, (wanted.text,) if wanted else ())

    def _pairs(self, owners: tuple[str, ...]) -> Iterator[TextPair]:
        """A paragraph with two fields or pictures is left out, as they cannot be told apart."""
        for text, record in self._paragraphs:
            source = record.texts[0] if record.texts and record.owner in owners else text
            if source != text and source.count(OBJECT) == text.count(OBJECT) < 2:
                yield source.replace(OBJECT, "{x}"), text.replace(OBJECT, "{x}")

    def _variants(self) -> dict[str, list[str]]:
        """For each source that people have translated in several ways, those ways in order."""
        texts: dict[str, list[str]] = defaultdict(list)
        for text, record in self._paragraphs:
            texts[record.texts[0] if record.texts else ""].append(text)
        corrected = {source for source, _ in self._pairs((*IN_MEMORY, "unknown"))}
        return {each: own for each, own in texts.items() if each in corrected and len(set(own)) > 1}

    def _displaced(self, paragraph: _Paragraph) -> Displaced:
        source, _, owner, texts = paragraph.record[:4]
        key = ParagraphKeys().of("", source)
        return Displaced(self.pair.target, key, _SYNTAX, source, texts, (paragraph.text,), owner)


def _keyed(records: list[LockRecord]) -> Records:
    keys = ParagraphKeys()
    return {keys.of("", each.source or each.translation): each for each in records}
