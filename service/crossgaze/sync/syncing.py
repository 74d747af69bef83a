"""Bring each translated file up to date, or say what it lacks."""

import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from crossgaze.errors import InvalidRequestError, RequestError
from crossgaze.files.filter import Report, SourceFile
from crossgaze.files.kinds import FileKind, kind_of
from crossgaze.files.output import write_file
from crossgaze.files.resources.keyed import Strings, report_entry
from crossgaze.files.resources.resource import Key, Remarks, Resource, label
from crossgaze.files.resources.wordings import Rendering, Wording, renderings
from crossgaze.review.shortlist import Review
from crossgaze.stretches import Stretch
from crossgaze.sync.journal import Journal
from crossgaze.sync.lock import Lock, Record, Records, digest, digest_of_bytes, pointer
from crossgaze.sync.outcomes import Outcome, kept_document, lacks, outcome_of
from crossgaze.sync.outputs import Output, is_in_place
from crossgaze.sync.ownership import Past
from crossgaze.sync.reviewed import reviewed_pairs
from crossgaze.sync.settling import Settlement, Standing, settle
from crossgaze.text.reuse.index import Memory
from crossgaze.translator import Translator, source_file
from crossgaze_models.textfile import UnreadableFileError, read_bytes

Progress = Callable[[str], AbstractContextManager[Callable[[float], None]]]


@dataclass
class Run:
    """With no `load`, it only checks, and an outcome says what would be done."""

    lock: Lock
    load: Callable[[], Translator] | None
    fields: Mapping[str, Mapping[str, Any]]  # of `translate_file`, by language
    progress: Progress
    accepts: bool = False
    reviews: bool = False  # each outcome has its review
    outputs: Sequence[Output] = ()  # all of them, whose reviewed translations are the memory

    def __post_init__(self) -> None:
        self._journal = Journal(self.lock.path)
        self._standing: dict[str, Standing] = {}  # by language
        self._translators: dict[str, Translator] = {}

    def sync(self, output: Output) -> Outcome:
        while True:
            content, existing = read_bytes(output.source), _content(output.path)
            if not (content.strip() or existing):  # projects keep such files for later
                return Outcome()
            kind = kind_of(str(output.source), None, content)
            if is_in_place(output) and not (kind.resource and kind.resource.is_bilingual):
                raise InvalidRequestError(
                    f"{output.source} would be its own translation; see --output"
                )
            file = source_file(kind, str(output.source), content, self._fields(output, kind))
            attempt = self._resource if kind.resource else self._document
            # Translating takes a while, in which a person may save the file. Then it is read again.
            if outcome := attempt(output, kind, file, existing):
                return outcome

    def save(self, *, is_complete: bool) -> None:
        if self.load:
            self.lock.save()
            if is_complete:
                self._journal.clear()

    def _resource(
        self, output: Output, kind: FileKind, file: SourceFile, existing: bytes | None
    ) -> Outcome | None:
        assert kind.resource
        other = _translated_file(output, file, existing)
        resource = kind.resource(file, other if existing else None)
        if not (resource.entries or resource.held):
            return Outcome()
        standing = self._standing.setdefault(file.target, {})
        past, review = self._past(output, file), self._review(output, file, resource.language)
        settled = settle(resource, past, standing)
        outcome = outcome_of(resource, settled, past, review)
        if not self.load:
            outcome.warnings += lacks(resource, settled)
            return outcome
        due = (each for key in settled.due for each in resource.entries[key].wordings)
        if missing := [each for each in due if not self._journal.rendering(each, file.target)]:
            with self.progress(f"Translating {output.path}") as on_progress:
                translator, fields = self._translator(output.language), self._fields(output, kind)
                done = translator.translate_units(
                    _Due(resource, missing, self._journal), fields, on_progress
                )
            outcome.warnings += done.warnings
            if review:
                review.languages = done.source, done.target
            if (file.content, existing) != (read_bytes(output.source), _content(output.path)):
                return None
        report = Report(review)
        remarks = self._fill(resource, settled, report)
        outcome.warnings += report.warnings
        if review:
            outcome.resumed = self._review_resumed(resource, settled, past, Report(review))
            outcome.unlisted -= outcome.resumed
        values = {key: texts for key, (texts, _) in settled.values.items()}
        content, written = resource.synced(values, settled.gone, remarks), resource
        if content != existing:
            written = _read_back(resource, replace(other, content=content, encoding=None), settled)
        self._commit(output, file, existing, content, _records(written, settled))
        return outcome

    def _translator(self, language: str) -> Translator:
        assert self.load
        if language not in self._translators:
            own = (each for each in self.outputs if each.language == language)
            memory = Memory.of(pair for output in own for pair in self._reviewed(output))
            self._translators[language] = self.load().remembering(memory)
        return self._translators[language]

    def _reviewed(self, output: Output) -> list[tuple[str, str]]:
        """A faulty file is reported in its own turn."""
        with suppress(UnreadableFileError, RequestError):
            if not (existing := _content(output.path)):
                return []
            content = read_bytes(output.source)
            kind = kind_of(str(output.source), None, content)
            if kind.resource:
                file = source_file(kind, str(output.source), content, self._fields(output, kind))
                resource = kind.resource(file, _translated_file(output, file, existing))
                return list(
                    reviewed_pairs(resource, settle(resource, self._past(output, file), {}))
                )
        return []

    def _fill(self, resource: Resource, settled: Settlement, report: Report) -> Remarks:
        """Move what was due from the journal to the values."""
        remarks: dict[Key, list[str]] = {key: [] for key in settled.values}
        for key in settled.due:
            forms, begun = self._journaled(resource, key), settled.begun.get(key)
            if begun:
                forms = [Rendering(a) if a else b for a, b in zip(begun, forms, strict=True)]
            settled.values[key] = (
                tuple(each.text for each in forms),
                "person" if begun else "machine",
            )
            remarks[key] = report_entry(report, key, resource.entries[key], forms)
        return remarks

    def _review_resumed(
        self, resource: Resource, settled: Settlement, past: Past, report: Report
    ) -> int:
        """A run that was stopped wrote this file, but no report. Gives how many strings it made."""
        count = 0
        for key, record in settled.kept.items():
            if record.owner == "machine" and pointer(key) in past.journaled:
                forms = self._journaled(resource, key)
                if any(form.appraisal.excerpts for form in forms) and record.translation == digest(
                    form.text for form in forms
                ):
                    report_entry(report, key, resource.entries[key], forms)
                    count += 1
        return count

    def _journaled(self, resource: Resource, key: Key) -> list[Rendering]:
        wordings, target = resource.entries[key].wordings, resource.file.target
        return [self._journal.rendering(each, target) or Rendering("") for each in wordings]

    def _document(
        self, output: Output, kind: FileKind, file: SourceFile, existing: bytes | None
    ) -> Outcome | None:
        source, past = _digest(file.content, kind), self._past(output, file)
        review = self._review(output, file, None)
        is_copy = existing == file.content and not past.locked
        translation = _digest(existing, kind) if existing and not is_copy else None
        if translation and (
            record := past.standing(past.record("", translation), source, translation)
        ):
            self.lock.update(output.path, file.target, output.source, {"": record})
            return kept_document(record, past, review)
        if not self.load:
            return Outcome(translated=1)
        with self.progress(f"Translating {output.path}") as on_progress:
            fields = self._fields(output, kind)
            done = self._translator(output.language).translate_file(
                io.BytesIO(file.content),
                name=file.name,
                report=review,
                on_progress=on_progress,
                **fields,
            )
        if _content(output.path) != existing:
            return None
        record = Record(source, _digest(done.content, kind), "machine")
        self._commit(output, file, existing, done.content, {"": record})
        return Outcome(translated=1, warnings=done.warnings, review=review)

    def _commit(
        self,
        output: Output,
        file: SourceFile,
        existing: bytes | None,
        content: bytes,
        records: Records,
    ) -> None:
        if content != existing:
            self._journal.note_records(self.lock.name_of(output.path), file.target, records)
            output.path.parent.mkdir(parents=True, exist_ok=True)
            write_file(output.path, content, sole_writer=True)
        self.lock.update(output.path, file.target, output.source, records)

    def _review(self, output: Output, file: SourceFile, declared: str | None) -> Review | None:
        """Each attempt has its own, since a failed one's translations are in no file."""
        languages = file.source or declared or "", file.target
        return Review(str(output.path), languages) if self.reviews else None

    def _past(self, output: Output, file: SourceFile) -> Past:
        journaled = self._journal.records(self.lock.name_of(output.path), file.target)
        return Past(self.lock.records(output.path, file.target), journaled, self.accepts)

    def _fields(self, output: Output, kind: FileKind) -> dict[str, Any]:
        """A folder holds several types, so an option goes to those that it is for."""
        fields = dict(self.fields[output.language])
        if "columns" not in kind.filter.takes:
            fields.pop("columns", None)
        if kind.format not in ("markdown", "mdx"):
            fields.pop("front_matter", None)
        return fields


class _Due(Strings):
    """Each translation goes to the journal as soon as it is made."""

    def __init__(self, resource: Resource, wordings: list[Wording], journal: Journal) -> None:
        self._take(resource, wordings)
        self._journal = journal

    def write(self, stretches: Iterable[Stretch[Wording]], report: Report) -> bytes:
        file = self._resource.file
        # The language was guessed, and a wrong guess would be locked in.
        if doubt := next((each for each in report.warnings if each.code == "wrong_language"), None):
            raise InvalidRequestError(
                f"{file.name}: {doubt.message.partition(', ')[0]}; give --from"
            )
        for wording, rendering in renderings(stretches, file.target):
            self._journal.note_rendering(wording, file.target, rendering)
        return b""


def _translated_file(output: Output, source: SourceFile, content: bytes | None) -> SourceFile:
    """Our own output is UTF-8, whatever the source's encoding is."""
    encoding = source.encoding if is_in_place(output) else None
    return replace(source, name=str(output.path), content=content or b"", encoding=encoding)


def _content(path: Path) -> bytes | None:
    return read_bytes(path) if path.exists() else None


def _digest(content: bytes, kind: FileKind) -> str:
    """git may check a text file out with either line end."""
    return digest_of_bytes(content if kind.is_zipped else content.replace(b"\r\n", b"\n"))


def _read_back(old: Resource, written: SourceFile, settled: Settlement) -> Resource:
    """A last look at the file as the next run will read it, before it replaces a person's."""
    refusal = f"{written.name}: its layout is too unlike the source's to merge; mend it by hand"
    try:
        new = type(old)(old.file, written)
    except UnreadableFileError as error:
        raise UnreadableFileError(f"{refusal} (the result would be: {error})") from None
    for key in {*settled.values, *old.held} - settled.gone:
        was, now = old.held.get(key), new.held.get(key)
        must_stay = key not in settled.values and was and any(was.texts) and not was.is_copied
        if (key in settled.values and not now) or (
            was and must_stay and (now and now.texts[0]) != was.texts[0]
        ):
            raise UnreadableFileError(f"{refusal}, at the key {label(key)}")
    return new


def _records(written: Resource, settled: Settlement) -> Records:
    records = dict(settled.overrides)
    for key, held in written.held.items():
        translation = digest(held.texts)
        if key in settled.kept:
            records[key] = settled.kept[key]._replace(translation=translation)
        elif key in settled.values:
            records[key] = Record(
                digest(written.entries[key].source), translation, settled.values[key][1]
            )
        elif held.is_form:  # so that one which a person has added goes with its plural
            records[key] = Record("-", translation, "person")
    return {pointer(key): record for key, record in records.items()}
