"""The plan for a page of Markdown, MDX, HTML or plain text, paragraph by paragraph."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache, partial

from crossgaze.formats import charsets
from crossgaze.formats.filter import SourceFile, first_line_end, in_utf8
from crossgaze.formats.whole_text import LineCounter
from crossgaze.review.report import Where
from crossgaze.sync.file_plan import FilePair, FilePlan, Services, TextPair, WriteResult
from crossgaze.sync.matching.alignment import Alignable, Alignment, align
from crossgaze.sync.matching.edit_detection import Observed, owner_of_parts, with_earlier
from crossgaze.sync.matching.moved_translations import Need, Offer, OfferPool, Rule, Vanished
from crossgaze.sync.matching.similarity import has_same_words, likeness
from crossgaze.sync.outcomes import OUTDATED
from crossgaze.sync.pages.addresses import carried_over, leads_astray, without_addresses
from crossgaze.sync.pages.heading_ids import keep_ids
from crossgaze.sync.pages.memory_pairs import pairs_of
from crossgaze.sync.pages.paragraphs import MATTER, Page, Paragraph, cut, has_blank_line
from crossgaze.sync.pages.split_and_joined import (
    MOST_PARTS,
    joined,
    likely_joins,
    with_known_groups,
)
from crossgaze.sync.pages.translate import DueParagraphs
from crossgaze.sync.pages.untranslated import left_untranslated
from crossgaze.sync.pages.writer import JOINED, MOVED, PageWriter, Slot, layout_of, note_moves
from crossgaze.sync.stored.archive import Displaced
from crossgaze.sync.stored.paragraph_records import (
    ParagraphKeys,
    as_recorded,
    kind_code,
    old_records,
)
from crossgaze.sync.stored.records import (
    IN_MEMORY,
    NO_SOURCE,
    LockRecord,
    Owner,
    Records,
    digest,
    digest_of_file,
    record_for,
)
from crossgaze.sync.validation import paragraph_fault

_NO_PAGE = Page([], "")
_REPLACED = "its source has changed, so it is translated again; the old translation is archived"
_BROKE_LAYOUT = "its translation would change the page's structure, so the source is kept"
_cut_source = lru_cache(maxsize=1024)(cut)  # each language has the same sources


class PagePlan(FilePlan):
    def __init__(self, pair: FilePair) -> None:
        super().__init__(pair)
        self._format = pair.file.text_format
        self._declaration = charsets.BY_FORMAT.get(self._format.name)
        self._text, self._is_marked = self._decoded(pair.file)
        records = [each for own in pair.history.values() for each in own]
        groups = {each.outdated or each.source for each in records if JOINED in each.layout}
        page = _cut_source(self._text, self._format)
        self._take_source(with_known_groups(page, self._text, groups))
        self._by_line = not all(has_blank_line(each.space) for each in self._wanted[1:])
        self._unrecorded: Owner = pair.ownership.unrecorded
        self._whole: LockRecord | None = None
        self._held_text, self._held = "", _NO_PAGE
        if pair.existing and self._is_translation(pair.existing):
            self._held_text, self._is_marked = self._decoded(pair.translated(pair.existing))
            self._held = self._cut(self._held_text, {each.translation for each in records})
        self._translations = [each.digest for each in self._held.paragraphs]
        present = set(self._translations)
        self._olds = old_records(pair.history, present)
        self.vanished = [each for each in self._olds if each[1].translation not in present]
        self._slots: list[Slot] = []
        self._left_out: list[Displaced] = []
        self._own_pairs: list[TextPair] = []

    @property
    def source_digests(self) -> set[str]:
        own = {each for at, each in enumerate(self._digests) if self._wanted[at].is_prose}
        return own | {digest_of_file(self.pair.file.content, is_zipped=False)}

    @property
    def translation_digests(self) -> set[str]:
        own = {each.digest for each in self._held.paragraphs if each.is_prose}
        return own | {digest_of_file(self.pair.existing or b"", is_zipped=False)}

    @property
    def is_due(self) -> bool:
        return any(slot.paragraph is None for slot in self._slots)

    def offer_all(self) -> None:
        records = self._aligned().records.items()
        self.offers = [Offer(self._displaced(at, self._olds[old][1])) for at, old in records]

    def decide(self, vanished: Vanished) -> None:
        found = self._aligned_in_groups()
        by_source = {source: at for at, source in found.sources.items()}
        olds = {source: self._olds[at][1] for at, source in found.successors.items()}
        slots = [Slot(at, by_source.get(at), olds.get(at)) for at in range(len(self._wanted))]
        adopted = slots if self._unrecorded != "machine" else []
        for slot in list(left_untranslated(adopted, self._wanted, self._held.paragraphs)):
            slot.code = "missing"
        for slot in slots:
            if slot.held is not None and not slot.code:
                self._decide_slot(slot, vanished)
            slot.code = "missing" if slot.held is None else slot.code
        self._note_new_labels(slots)
        note_moves(slots, found)
        following = self._following(slots, found)
        matter = [slot for slot in slots if self._wanted[slot.source or 0].kind.startswith(MATTER)]
        for each in [*matter, None, *slots[len(matter) :]]:
            self._slots += [each] if each and not each.is_moved else []
            self._slots += following[each]

    def follow(self, pool: OfferPool, rule: Rule) -> None:
        for slot in self._slots:
            if slot.source is None or slot.paragraph:
                continue
            wanted, source = self._wanted[slot.source], self._digests[slot.source]
            if slot.old and (slot.old.outdated or slot.old.source) == source:
                continue  # a person has deleted it, or the glossary calls for a new one
            key = ParagraphKeys().of(kind_code(wanted.kind), source)
            need = Need(self.pair.target, key, self._format.name, source, (wanted.text,))
            if offer := pool.claim(need, rule):
                self._take(slot, wanted, offer)

    def pairs(self) -> Iterator[TextPair]:
        for slot in self._slots:
            record, paragraph = slot.record, slot.paragraph
            if record and paragraph and record.owner in IN_MEMORY and record.texts:
                yield from pairs_of(record.texts[0], paragraph)

    def preview(self) -> None:
        self._repair_links()
        self._count()
        is_settled = self.outcome.is_current and not self.is_due
        if is_settled and self._layout().text(self._slots) != self._held_text:
            self.outcome.note_due("moved", Where("the layout"))

    def write(self, services: Services) -> WriteResult:
        self._translate([slot for slot in self._slots if not slot.paragraph], services)
        self._repair_links()
        text = self._checked_text()
        self._count()
        content = self.pair.existing
        if text != self._held_text or (not self._held.paragraphs and text):
            content = in_utf8([text], marked=self._is_marked)
            if self.outcome.is_current:
                self.outcome.note_due("moved", Where("the layout"))
        placed = [(slot.origin, ()) for slot in self._slots if slot.origin]
        return WriteResult(content, self._records(content or b""), placed, self._left_out)

    def _decoded(self, file: SourceFile) -> tuple[str, bool]:
        """It is written in UTF-8, so it says so already when it is cut."""
        text, _, is_marked = file.decode(self._declaration)
        return in_utf8([text], marked=False, declaration=self._declaration).decode(), is_marked

    def _is_translation(self, existing: bytes) -> bool:
        """A lock of version 1 has one record for the whole page."""
        pair = self.pair
        source, translation = (
            digest_of_file(each, is_zipped=False) for each in (pair.file.content, existing)
        )
        old = record_for(pair.history.get("", ()), source, translation)
        if old is None:
            return bool(pair.history) or source != translation
        record = pair.ownership.judge(old, Observed(source, translation, ()))
        if record and record.outdated:
            # Which of its paragraphs are outdated is not known, so all are until it is seen to.
            self._whole = record._replace(outdated="?")
        if len(pair.history) == 1 and record:
            self._unrecorded = owner_of_parts(old, record)
        return record is not None or len(pair.history) > 1

    def _take_source(self, page: Page) -> None:
        self._source, self._wanted = page, page.paragraphs
        self._digests = [digest([each.text]) for each in self._wanted]

    def _cut(self, text: str, known: set[str]) -> Page:
        return with_known_groups(cut(text, self._format, known, by_line=self._by_line), text, known)

    def _aligned_in_groups(self) -> Alignment:
        """Only what is new or edited can have been split or joined."""
        for _ in range(MOST_PARTS):
            found, held = self._aligned(), self._held.paragraphs
            recorded = {at: self._olds[old][1].translation for at, old in found.records.items()}
            fresh = {
                at: source
                for at, source in found.sources.items()
                if recorded.get(at) != self._translations[at]
            }
            added = set(range(len(held))) - found.sources.keys() - recorded.keys()
            splits = set(likely_joins(held, self._wanted, fresh, added))
            missing = set(range(len(self._wanted))) - set(found.sources.values())
            by_source = {source: at for at, source in fresh.items()}
            joins = set(likely_joins(self._wanted, held, by_source, missing))
            if not (splits or joins):
                return found
            self._held = joined(self._held, self._held_text, splits)
            self._translations = [each.digest for each in self._held.paragraphs]
            self._take_source(joined(self._source, self._text, joins))
        return self._aligned()

    def _note_new_labels(self, slots: list[Slot]) -> None:
        """Words in brackets become a link once they are defined, and then need their label."""
        due = (self._wanted[slot.source or 0].kind for slot in slots if slot.held is None)
        labels = [
            f"{each.removeprefix('definition')}]" for each in due if each.startswith("definition")
        ]
        for slot in slots if labels else ():
            source = self._wanted[slot.source or 0]
            is_machines = slot.record and slot.record.owner == "machine" and source.is_prose
            if is_machines and any(each in source.text.casefold() for each in labels):
                slot.paragraph, slot.record, slot.code = None, None, "changed"

    def _aligned(self) -> Alignment:
        sources = [_part(each, self._digests[at]) for at, each in enumerate(self._wanted)]
        held = [
            _part(each, self._translations[at]) for at, each in enumerate(self._held.paragraphs)
        ]
        recorded = [as_recorded(*each) for each in self._olds]
        if self._unrecorded == "machine" and len(sources) == len(held):
            return Alignment({}, {at: at for at in range(len(held))}, {})
        return align(recorded, sources, held, self.pair.gloss)

    def _decide_slot(self, slot: Slot, vanished: Vanished) -> None:
        assert slot.source is not None and slot.held is not None
        wanted, held = self._wanted[slot.source], self._held.paragraphs[slot.held]
        source, translation = self._digests[slot.source], self._translations[slot.held]
        texts = (wanted.text,) if wanted.is_prose else ()
        old = slot.old = slot.old or vanished.find("", source, (wanted.text,), translation)
        if old and wanted.is_group and old.texts and old.texts[0] in wanted.text:
            old = slot.old = old._replace(source=source, texts=texts)  # the source has not changed
        is_copy = held.text == wanted.text
        if (old is None and (is_copy or self._unrecorded == "machine")) or (is_copy and not texts):
            slot.paragraph, slot.record = held, LockRecord(source, translation, "machine", texts)
            return
        terms = self.pair.terms_digest(texts)
        now = Observed(source, translation, texts, terms, is_untranslated=is_copy)
        record = self.pair.ownership.judge(old or LockRecord(NO_SOURCE, "", self._unrecorded), now)
        if record is None or self.pair.needs_new_terms(record, terms, texts, (held.text,)):
            slot.code = "changed"
            self.offers += [] if record else [Offer(self._displaced(slot.held, old))]
            return
        slot.paragraph, slot.record = held, record._replace(terms=terms or record.terms)
        if record.outdated and old and old.outdated != source:
            self._update(slot, wanted, is_edited=translation != old.translation)
        is_for_old_source = old and old.source != source and old.outdated != source
        if slot.record and (slot.record.outdated or (is_for_old_source and not slot.code)):
            entry = self._displaced(slot.held, old)
            self.offers.append(Offer(entry, on_claim=partial(self._vacate, slot, entry)))

    def _vacate(self, slot: Slot, entry: Displaced, _: Need) -> None:
        """Its old source is now elsewhere. It stays here too, if this one rewords that."""
        old, new = "".join(entry.source_texts), self._wanted[slot.source or 0].text
        if likeness(old, new) < 0.5:
            slot.paragraph, slot.record, slot.code = None, None, "changed"
            self.displaced.append(entry)

    def _update(self, slot: Slot, wanted: Paragraph, *, is_edited: bool) -> None:
        """A person's paragraph whose source has changed stays, if its words are the same. So does
        one that has been edited meanwhile, which may have been for the new source."""
        assert slot.held is not None and slot.paragraph and slot.record
        entry, held = self._displaced(slot.held, slot.old), slot.paragraph
        slot.paragraph, slot.record = self._adapted(held, slot.record, wanted)
        if slot.paragraph is None and is_edited:
            slot.paragraph = held
        elif slot.paragraph is None:
            slot.code, slot.record = "changed", None
            self._displace(entry)
            self._own_pairs += (
                pair for text in entry.source_texts for pair in pairs_of(text, held)
            )
            self.outcome.warn("replaced", self._where(slot), _REPLACED, wanted.text, held.text)
        elif slot.paragraph != held:
            slot.code = "linked"
            self.displaced.append(entry)

    def _adapted(
        self, held: Paragraph, record: LockRecord, wanted: Paragraph
    ) -> tuple[Paragraph | None, LockRecord]:
        """With the new source's addresses. None, if that has other words."""
        if not record.texts:
            return None, record
        respelt = partial(self.pair.site.address, output=self.pair.output)
        old, body = carried_over(record.texts[0], wanted.text, held.body, respelt)
        if old == wanted.text:
            return held._replace(body=body), LockRecord(record.outdated, "", record.owner, (old,))
        is_alike = has_same_words(without_addresses(old), without_addresses(wanted.text))
        is_astray = leads_astray(body, old, wanted.text, respelt)
        may_stay = is_alike and not is_astray and wanted.kind != "row"
        return held._replace(body=body) if may_stay else None, record

    def _take(self, slot: Slot, wanted: Paragraph, offer: Offer) -> None:
        found, source = offer.entry, self._digests[slot.source or 0]
        paragraph: Paragraph | None = wanted._replace(marker="", body=found.texts[0])
        record = LockRecord(found.source, "", found.owner, found.source_texts)
        if paragraph and found.source != source:
            paragraph, record = self._adapted(paragraph, record._replace(outdated=source), wanted)
        is_elsewhere = (
            found.target.name.rpartition("/")[0] != self.pair.target.name.rpartition("/")[0]
        )
        if paragraph is None or (found.owner == "machine" and (is_elsewhere or self.pair.glossary)):
            offer.is_claimed = False
            return
        slot.paragraph, slot.record, slot.code = paragraph, record, "followed"
        slot.origin = found if paragraph.body == found.texts[0] else None
        self.claims.append(offer)

    def _following(self, slots: list[Slot], found: Alignment) -> dict[Slot | None, list[Slot]]:
        """People's own and moved paragraphs, by the one that they follow. The others go."""
        following: dict[Slot | None, list[Slot]] = defaultdict(list)
        last, has_fence = None, True
        for at, held in enumerate(self._held.paragraphs):
            old = self._olds[found.records[at]][1] if at in found.records else None
            is_stray = held.kind.startswith(MATTER) and not has_fence
            if at in found.sources:
                slot = slots[found.sources[at]]
                following[last] += [slot] if slot.is_moved else []
                last = last if slot.is_moved else slot
            elif (
                (old and old.source) or is_stray or (old is None and self._unrecorded == "machine")
            ):
                has_fence &= held.kind != MATTER
                self._displace(self._displaced(at, old))
                self.outcome.note_due("removed", Where(repr(held.text[:40])))
            else:
                record = LockRecord(NO_SOURCE, "", old.owner if old else self._unrecorded)
                following[last].append(Slot(None, at, old, record, held))
        return following

    def _displaced(self, at: int, old: LockRecord | None) -> Displaced:
        held, translation = self._held.paragraphs[at], self._translations[at]
        source, _, owner, texts = self.pair.ownership.leaving(old, translation)[:4]
        key, body = ParagraphKeys().of(kind_code(held.kind), source), held.body_under("")
        return Displaced(self.pair.target, key, self._format.name, source, texts, (body,), owner)

    def _translate(self, due: list[Slot], services: Services) -> None:
        due = sorted(due, key=lambda slot: slot.source or 0)
        pair, wanted = self.pair, [self._wanted[slot.source or 0] for slot in due]
        if not wanted:
            return
        units = DueParagraphs(pair.file, self._text, wanted)
        if units.needs_model:
            self.outcome.warnings += services.translate(
                units, self._own_pairs, pair.review
            ).warnings
        for slot, source in zip(due, wanted, strict=True):
            texts = (source.text,) if source.is_prose else ()
            record = LockRecord(self._digests[slot.source or 0], "", "machine", texts)
            slot.paragraph = source._replace(body=units.bodies[source.start])
            slot.record = record._replace(terms=pair.terms_digest(texts))

    def _layout(self) -> PageWriter:
        line_end = first_line_end(self._held_text or self._text)
        return PageWriter(self._source, self._held, line_end, self._format)

    def _repair_links(self) -> None:
        for slot in self._slots:
            if slot.source is None or not (slot.paragraph and slot.record):
                continue
            source, body = self._wanted[slot.source], slot.paragraph.body
            is_machines = slot.record.owner == "machine"
            # An adopted page's links may work in ways of its site's own.
            if source.kind != "code" and (is_machines or slot.old or slot.code):
                new = self.pair.site.relinked(body, source.body, self.pair.output, is_machines)
                slot.paragraph = slot.paragraph._replace(body=new)
                slot.code = slot.code or "linked" * (new != body)
        keep_ids(self._slots, self._source, self._held, self._text, self.pair)

    def _checked_text(self) -> str:
        def read(text: str, known: set[str]) -> Page:
            return self._held if text == self._held_text else self._cut(text, known)

        text, untranslated, left_out = self._layout().checked_text(self._slots, read)
        for slot in untranslated:
            self.outcome.warn("untranslated", self._where(slot), _BROKE_LAYOUT)
        for slot in left_out:
            self._slots.remove(slot)
            self._left_out.append(self._displaced(slot.held or 0, slot.old))
            self.outcome.note_due("removed", Where())
        return text

    def _where(self, slot: Slot) -> Where:
        return LineCounter(self._text).where(self._wanted[slot.source or 0].start)

    def _count(self) -> None:
        outcome, lines = self.outcome, LineCounter(self._text)
        if self._whole:
            outcome.warn("outdated", Where(), OUTDATED)
        for slot in self._slots:
            if slot.source is None:
                is_field = slot.paragraph and slot.paragraph.kind.startswith(MATTER)
                outcome.counts["own"] += slot.old is None and not is_field
                continue
            wanted, record = self._wanted[slot.source], slot.record
            where = lines.where(wanted.start)
            if slot.code:
                outcome.note_due(slot.code, where)
            if record and slot.paragraph and (wanted.is_prose or record.outdated):
                text = slot.paragraph.text
                outcome.note_record(record, slot.old, where, wanted.text, text)
                outcome.counts["kept"] += not (slot.code or record.outdated)
                outcome.unlisted += record.owner == "machine" and not slot.code
                if not record.outdated and (fault := paragraph_fault(wanted.text, text)):
                    outcome.warn("broken", where, fault, wanted.text, text)
            elif slot.code in ("missing", "changed") and not wanted.is_prose:
                outcome.counts["copied"] += 1

    def _records(self, content: bytes) -> Records:
        keys, records = ParagraphKeys(), {}
        for slot in self._slots:
            assert slot.paragraph and slot.record
            record = slot.record._replace(translation=slot.paragraph.digest)
            if slot.source is None:
                # Front matter is known by its keys, which the source may come to have too.
                if not slot.paragraph.kind.startswith(MATTER):
                    records[keys.of("", record.translation)] = record
                continue
            wanted, source = self._wanted[slot.source], self._digests[slot.source]
            marks = JOINED * wanted.is_group + MOVED * slot.is_moved
            record = record._replace(layout=layout_of(wanted) + marks)
            if slot.code and wanted.is_prose:
                record = with_earlier(slot.old, record)
            records[keys.of(kind_code(wanted.kind), source)] = record
        if self._whole:
            records[""] = self._whole._replace(translation=digest_of_file(content, is_zipped=False))
        return records


def _part(paragraph: Paragraph, own_digest: str) -> Alignable:
    shape = re.sub(r"\d+[.)]", "1", re.sub("[*+]", "-", "".join(paragraph.marker.split())))
    return Alignable(
        own_digest, paragraph.text, kind_code(paragraph.kind), shape, paragraph.is_prose
    )
