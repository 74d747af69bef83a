"""Carry out what was decided for a file of strings, and check the result before it is saved."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from crossgaze.chunks import whole_units
from crossgaze.errors import InvalidRequestError
from crossgaze.formats.filter import Report, SourceUnits
from crossgaze.formats.resources.filter import report_entry, report_left
from crossgaze.formats.resources.not_prose.rule import remark_on
from crossgaze.formats.resources.not_prose.shapes import DATE_PATTERN
from crossgaze.formats.resources.resource import (
    Changes,
    Entry,
    ExistingTranslation,
    Key,
    Resource,
    Texts,
    label,
)
from crossgaze.formats.resources.strings import SourceString, TargetString
from crossgaze.review.report import Where
from crossgaze.sync.file_plan import FilePair, FilePlan, Services, WriteResult
from crossgaze.sync.matching.edit_detection import with_earlier
from crossgaze.sync.outcomes import REUSED
from crossgaze.sync.stored.archive import Displaced
from crossgaze.sync.stored.digests import digest
from crossgaze.sync.stored.journal import Journal
from crossgaze.sync.stored.records import LockRecord, Owner, pointer
from crossgaze.sync.validation import own_plural_fault, string_fault
from crossgaze.text.document import Document, Unit
from crossgaze_base.textfile import UnreadableFileError

# Remarks for a translator, in the formats that have a place for them.
_FOR_ANOTHER = "translated from an earlier source"
_FROM_ELSEWHERE = "taken from another place"
_NOT_PROSE = "a model translated it, but it is no prose ({}); delete it to have the source copied"


class NewValue(NamedTuple):
    """A translation that is to be written under a key, and where it came from."""

    texts: Texts
    record: LockRecord  # its `translation` digest is filled in after the file is read back
    way: str  # translated, copied, reused, followed or accepted
    code: str = ""  # why it was needed: missing or changed
    origin: Displaced | None = None


@dataclass
class Decisions:
    """What a `StringsPlan` has decided for each key, as input to `preview` and `write`."""

    resource: Resource
    sources: dict[Key, str]  # digests
    not_prose: dict[Key, str]  # the values that are copied, each with the reason
    old: dict[Key, LockRecord] = field(default_factory=dict)  # the records in the lock
    kept: dict[Key, LockRecord] = field(default_factory=dict)  # the translations that stay
    shapes: dict[Key, LockRecord] = field(default_factory=dict)  # kept, in another plural shape
    left: dict[Key, LockRecord] = field(default_factory=dict)  # excluded, or dormant
    omitted: set[Key] = field(default_factory=set)  # excluded, and not to be added
    values: dict[Key, NewValue] = field(default_factory=dict)
    due: dict[Key, str] = field(default_factory=dict)  # for the model: missing or changed
    begun: dict[Key, Texts] = field(default_factory=dict)  # plurals that lack some forms
    drafts: dict[Key, Texts] = field(default_factory=dict)  # fuzzy texts, to be kept as comments
    gone: dict[Key, Displaced] = field(default_factory=dict)
    replaceable: set[Key] = field(default_factory=set)  # present, but not real translations

    def leave(self, key: Key, entry: Entry | None, old: LockRecord | None) -> None:
        """Leave an excluded key alone. A list item or a cell cannot be omitted, so it is copied."""
        if old:
            self.left[key] = old
        if entry is None or key in self.resource.held:
            return
        if entry.is_item or "columns" in self.resource.takes:
            record = LockRecord(self.sources[key], "", "machine", entry.source)
            self.values[key] = NewValue(entry.source[:1], record, "copied", "missing")
        else:
            self.omitted.add(key)


def preview(plan: FilePlan, decided: Decisions) -> None:
    _count_changes(plan, decided)
    records = decided.kept | {key: each.record for key, each in decided.values.items()}
    held = {key: ExistingTranslation(each.texts) for key, each in decided.values.items()}
    _count_results(plan, decided, records, decided.resource.held | held)


def write(plan: FilePlan, decided: Decisions, services: Services) -> WriteResult:
    pair, resource = plan.pair, decided.resource
    _count_changes(plan, decided)
    changes = Changes(gone=set(decided.gone), omitted=decided.omitted)
    _translate(plan, decided, services, changes)
    for key, value in decided.values.items():
        changes.values[key] = value.texts
        changes.remarks.setdefault(key, [])
        if value.record.owner == "person" and not value.record.outdated:
            changes.approved.add(key)
        elif value.origin or value.way == "reused":
            changes.remarks[key] = [_FOR_ANOTHER if value.record.outdated else _FROM_ELSEWHERE]
        elif value.way == "copied" and key in decided.not_prose:
            changes.remarks[key] = [remark_on(decided.not_prose[key])]
        if value.origin and value.origin.comments:
            changes.comments[key] = value.origin.comments
    _keep_drafts(plan, decided, changes)
    if not (changes.values or resource.held):
        return WriteResult(pair.existing, {})
    content, written = resource.synced(changes), resource
    if content != pair.existing:
        written = _read_back(pair, decided, content)
    records = _records(pair, decided, written)
    _count_results(plan, decided, records, written.held)
    if pair.review and pair.is_resumed:
        _review_resumed(plan, decided, services.journal)
    by_pointer = {
        pointer(resource.written_key(key)): each
        for key, each in (decided.left | records | decided.shapes).items()
    }
    dropped = list(_dropped(pair, decided, written)) if written is not resource else []
    return WriteResult(content, by_pointer, list(_placed(decided, written)), dropped)


def _where(resource: Resource, key: Key) -> Where:
    entry = resource.entries.get(key)
    return Where(f"key {label(key)}", entry.line if entry else 0)


def _count_changes(plan: FilePlan, decided: Decisions) -> None:
    outcome, resource = plan.outcome, decided.resource
    for key, code in decided.due.items():
        outcome.note_due(code, _where(resource, key))
    for key, value in decided.values.items():
        outcome.note_due(value.code or value.way, _where(resource, key))
        outcome.counts["copied"] += value.way == "copied"
        if value.way == "reused":
            source, text = resource.entries[key].source[0], value.texts[0]
            outcome.list_for_review("reused", _where(resource, key), REUSED, source, text)
            outcome.has_news = True
    report = Report(outcome.review)
    for key, reason in decided.not_prose.items():
        if key in decided.values and decided.values[key].way == "copied":
            report_left(report, key, resource.entries[key], reason)
    outcome.left, outcome.counts["left"] = report.left, report.left_count
    outcome.has_news |= bool(report.left)
    followed = {each.origin for each in decided.values.values()}
    for key, entry in decided.gone.items():
        if entry not in followed:
            outcome.note_due("removed", _where(resource, key))
    if resource.is_reordered:
        outcome.note_due("moved", Where("the items of a list"))


def _count_results(
    plan: FilePlan,
    decided: Decisions,
    records: dict[Key, LockRecord],
    held: dict[Key, ExistingTranslation],
) -> None:
    outcome, resource, language = plan.outcome, decided.resource, plan.pair.file.target
    for key, record in decided.shapes.items():
        outcome.note_record(record, record, _where(resource, key), "", "")
        outcome.counts["kept"] += not record.outdated
        entry, parts = resource.entries.get(key), resource.clashes[key].held
        if entry and entry.source_strings and not record.outdated and key not in parts:
            forms = {each[-1]: (held[each].unescaped or held[each].texts)[0] for each in parts}
            if fault := own_plural_fault(entry.source_strings[0], forms, language):
                outcome.warn("broken", _where(resource, key), fault)
    for key, record in records.items():
        entry = resource.entries.get(key)
        if not entry or not (entry.source_strings or record.outdated):
            continue
        where, own, value = _where(resource, key), held[key], decided.values.get(key)
        source, text = " | ".join(dict.fromkeys(entry.source)), " | ".join(own.texts)
        old = record._replace(outdated="") if value and value.origin else decided.old.get(key)
        outcome.note_record(record, old, where, source, text)
        outcome.counts["kept"] += not (value or record.outdated)
        reason = decided.not_prose.get(key, "")
        is_earlier = record.owner == "machine" and (not value or value.way == "followed")
        outcome.unlisted += is_earlier and not reason
        if is_earlier and reason not in ("", "acronym", "unit") and own.texts != entry.source:
            outcome.warn("not_prose", where, _NOT_PROSE.format(reason), source, text)
        if reason == DATE_PATTERN:  # each language has its own fields, in its own order
            continue
        if not record.outdated and (fault := _fault(resource, key, entry, own, language)):
            outcome.warn("broken", where, fault, source, text)


def _fault(
    resource: Resource, key: Key, entry: Entry, held: ExistingTranslation, language: str
) -> str | None:
    if fault := next(filter(None, map(resource.syntax_fault, held.texts)), None):
        return fault
    texts, forms = held.unescaped or held.texts, entry.forms
    if held.categories and len(entry.source_strings) == 1:
        own = dict(zip(held.categories, texts, strict=True))
        return own_plural_fault(entry.source_strings[0], own, language)
    if len(texts) != len(entry.source_strings):  # a string catalog may have other variations
        fault = f"it has {len(texts)} plural forms, and should have {len(entry.source_strings)}"
        return fault if resource.has_fixed_forms else None
    # Before version 21, i18next had `_plural` beside the singular.
    if plural := resource.entries.get((*key[:-1], f"{key[-1]}_plural") if key else key):
        forms = entry.source + plural.source
    pairs = zip(entry.source_strings, texts, strict=True)
    faults = (string_fault(string, forms, text, language) for string, text in pairs if text)
    return next(filter(None, faults), None)


def _translate(plan: FilePlan, decided: Decisions, services: Services, changes: Changes) -> None:
    pair, resource, journal = plan.pair, decided.resource, services.journal
    source_strings = (each for key in decided.due for each in resource.entries[key].source_strings)
    if missing := [each for each in source_strings if not _noted(pair, journal, each)]:
        _translate_into_journal(pair, resource, missing, services)
    report = Report(pair.review)
    for key, code in decided.due.items():
        entry, begun = resource.entries[key], decided.begun.get(key)
        forms = [_noted(pair, journal, each) or TargetString("") for each in entry.source_strings]
        if begun:
            forms = [TargetString(a) if a else b for a, b in zip(begun, forms, strict=True)]
        record = LockRecord(decided.sources[key], "", "draft" if begun else "machine", entry.source)
        texts = tuple(each.text for each in forms)
        decided.values[key] = NewValue(texts, record, "translated", code)
        changes.remarks[key] = report_entry(report, key, entry, forms)
    plan.outcome.warnings += report.warnings


def _noted(pair: FilePair, journal: Journal, string: SourceString) -> TargetString | None:
    """The string's translation in the journal, from this run or an interrupted one."""
    return journal.target_string(string, pair.file.target, pair.terms_digest([string.text]))


def _keep_drafts(plan: FilePlan, decided: Decisions, changes: Changes) -> None:
    """Keep replaced fuzzy texts as translator comments, which msgmerge preserves."""
    for key, texts in decided.drafts.items():
        if texts != changes.values[key]:
            lines = (line for text in texts for line in text.splitlines() if line.strip())
            # gettext would join the next line to a comment that ends in a backslash.
            own = tuple(f"# draft: {line.strip()}" + "." * line.endswith("\\") for line in lines)
            changes.comments[key] = changes.comments.get(key, ()) + own
            message = f"its fuzzy text stays as a comment: {' | '.join(texts)!r}"
            plan.outcome.warn("draft", _where(decided.resource, key), message)


def _review_resumed(plan: FilePlan, decided: Decisions, journal: Journal) -> None:
    """List for review what an interrupted run wrote into this file, since it made no report."""
    pair, report = plan.pair, Report(plan.pair.review)
    for key, record in decided.kept.items():
        if key not in decided.resource.entries:
            continue
        plan.outcome.has_news |= bool(record.outdated)
        entry = decided.resource.entries[key]
        forms = [_noted(pair, journal, each) or TargetString("") for each in entry.source_strings]
        is_ours = record.owner == "machine" and any(each.qa_notes.excerpts for each in forms)
        if is_ours and decided.resource.held[key].texts == tuple(each.text for each in forms):
            report_entry(report, key, entry, forms)
            plan.outcome.unlisted -= 1
            plan.outcome.has_news = True


def _read_back(pair: FilePair, decided: Decisions, content: bytes) -> Resource:
    """Parse the new content as the next run will, and refuse it if a translation was lost."""
    old, written = decided.resource, replace(pair.translated(content), encoding=None)
    refusal = f"{written.name}: its layout is too unlike the source's to merge; mend it by hand"
    try:
        new = old.read_back(written)
    except UnreadableFileError as error:
        raise UnreadableFileError(f"{refusal} (the result would be: {error})") from None
    for key in {*decided.values, *old.held} - decided.gone.keys():
        was, now = old.held.get(key), new.held.get(key)
        is_text = was and any(was.texts) and was.texts[0] not in ("null", "~")
        must_stay = is_text and key not in decided.values and key not in decided.replaceable
        if (key in decided.values and not now) or (
            was and must_stay and (now and now.texts[0]) != was.texts[0]
        ):
            raise UnreadableFileError(f"{refusal}, at the key {label(key)}")
    return new


def _records(pair: FilePair, decided: Decisions, written: Resource) -> dict[Key, LockRecord]:
    records = {}
    copied = {each for entry in written.entries.values() for each in entry.comments}
    for key, held in written.held.items():
        old, value = decided.old.get(key), decided.values.get(key)
        if not (record := value.record if value else decided.kept.get(key)):
            continue
        if value or written is not decided.resource:
            record = record._replace(translation=digest(held.canonical or held.texts))
        if value and value.way != "copied":
            terms = pair.terms_digest(record.texts) if record.owner == "machine" else ""
            record = with_earlier(old, record._replace(terms=terms))
        if held.needs_review and record.owner != "machine":
            record = record._replace(owner="draft")
        elif held.is_approved and record.owner != "machine":
            record = record._replace(owner="person")
        if held.comments or record.layout:
            layout = digest(held.comments)[:8]
            are_copied = copied.issuperset(held.comments) or (old and old.layout == layout)
            record = record._replace(layout=layout if held.comments and are_copied else "")
        records[key] = record
    return records


def _placed(decided: Decisions, written: Resource) -> Iterator[tuple[Displaced, Texts]]:
    """The archive entries that the written file has again, each with the comments it lacks."""
    text = written.existing.text if written.existing else ""
    for entry in filter(None, (each.origin for each in decided.values.values())):
        yield entry, tuple(each for each in entry.comments if each not in text)
    # A section's comments are attached to its first key, but stay if that key is removed.
    for entry in decided.gone.values():
        if entry.owner == "machine" and all(each in text for each in entry.comments):
            yield entry, ()


def _dropped(pair: FilePair, decided: Decisions, written: Resource) -> Iterator[Displaced]:
    """What the format had to drop: an obsolete duplicate of an entry, or a plural's forms."""
    old = decided.resource
    peoples = (key for key, record in decided.kept.items() if record.owner != "machine")
    for key, was in [*old.discarded.items(), *((key, old.held[key]) for key in peoples)]:
        now = written.held.get(key) or ExistingTranslation(())
        if not {*was.texts, *was.comments} <= {"", *now.texts, *now.comments} and (
            key in old.discarded or was.texts != now.texts
        ):
            source = was.source or old.entries[key].source
            owner: Owner = "draft" if was.needs_review else "person"
            place = pair.target, pointer(key), old.syntax
            yield Displaced(*place, digest(source), source, was.texts, owner, was.comments)


def _translate_into_journal(
    pair: FilePair, resource: Resource, due: list[SourceString], services: Services
) -> None:
    """Each translation is noted as soon as it is made, so a killed run need not make it again."""
    file, places = resource.file, {each: at for at, each in enumerate(dict.fromkeys(due))}

    def units(strings: Iterable[SourceString]) -> Iterator[Unit[SourceString]]:
        return (each.unit(file.text_format, file.target) for each in strings)

    def sample() -> Iterator[Document]:
        """All of the file's strings, since a few new ones tell little about its language."""
        prose = (each for key, each in resource.entries.items() if not resource.why_left(key, each))
        strings = (each for entry in prose for each in entry.source_strings[:1])
        return (unit.document for unit in units(strings))

    source = SourceUnits[SourceString](
        partial(units, places),
        sample,
        any(each.dialect.has_markup(each.text) for each in places),
        resource.language,
        lambda place, _: places[place] / len(places),
    )
    with services.translate(source, ()) as translated:
        language = translated.language
        if language.detected:  # a wrong guess at the language would be locked in
            seems = f"seems to be in {language.detected}{' already' * language.is_target}"
            raise InvalidRequestError(f"{file.name}: the file {seems}; give --from")
        for whole in whole_units(translated.chunks):
            own, terms = whole.unit.place, pair.terms_digest([whole.unit.place.text])
            target_string = own.target_string(whole, file.target)
            services.journal.note_target_string(own, file.target, terms, target_string)
    if pair.review:
        pair.review.languages = language.code, language.route.target
