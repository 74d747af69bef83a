"""Decide for each paragraph of a page whether its translation stays, moves, is made or goes."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from crossgaze.formats.filter import in_utf8
from crossgaze.formats.whole_text import LineCounter
from crossgaze.review.report import Where
from crossgaze.sync.file_plan import FilePair, FilePlan, Services, TextPair, WriteResult
from crossgaze.sync.matching.alignment import Alignment
from crossgaze.sync.matching.edit_detection import Observed, with_earlier
from crossgaze.sync.matching.moved_translations import Need, Offer, OfferPool, Rule, Vanished
from crossgaze.sync.matching.similarity import has_same_words, likeness
from crossgaze.sync.outcomes import OUTDATED
from crossgaze.sync.pages.addresses import carried_over, leads_astray, without_addresses
from crossgaze.sync.pages.heading_ids import keep_ids
from crossgaze.sync.pages.memory_pairs import pairs_of
from crossgaze.sync.pages.paragraphs import MATTER, Paragraph
from crossgaze.sync.pages.reader import PagePair
from crossgaze.sync.pages.translate import DueParagraphs
from crossgaze.sync.pages.untranslated import left_untranslated
from crossgaze.sync.pages.writer import PageWriter, Slot, layout_of, note_moves
from crossgaze.sync.stored.archive import Displaced
from crossgaze.sync.stored.digests import digest, digest_of_file
from crossgaze.sync.stored.paragraph_records import JOINED, MOVED, ParagraphKeys, kind_code
from crossgaze.sync.stored.records import IN_MEMORY, NO_SOURCE, LockRecord, Records
from crossgaze.sync.validation import paragraph_fault

_REPLACED = "its source has changed, so it is translated again; the old translation is archived"
_BROKE_LAYOUT = "its translation would change the page's structure, so the source is kept"


class PagePlan(FilePlan):
    """The `FilePlan` for Markdown, MDX, HTML and plain text, with a `Slot` for each paragraph."""

    def __init__(self, pair: FilePair) -> None:
        super().__init__(pair)
        self._pages = pages = PagePair(pair)
        present = set(pages.translations)
        self.vanished = [each for each in pages.olds if each[1].translation not in present]
        self._slots: list[Slot] = []
        self._left_out: list[Displaced] = []
        self._own_pairs: list[TextPair] = []

    @property
    def source_digests(self) -> set[str]:
        own = {digest([each.text]) for each in self._pages.source.paragraphs if each.is_prose}
        return own | {digest_of_file(self.pair.file.content)}

    @property
    def translation_digests(self) -> set[str]:
        own = {each.digest for each in self._pages.existing.paragraphs if each.is_prose}
        return own | {digest_of_file(self.pair.existing or b"")}

    @property
    def is_due(self) -> bool:
        return any(slot.paragraph is None for slot in self._slots)

    def offer_all(self) -> None:
        records, olds = self._pages.aligned().records, self._pages.olds
        self.offers = [Offer(self._displaced(at, olds[old][1])) for at, old in records.items()]

    def decide(self, vanished: Vanished) -> None:
        pages = self._pages
        found, sources = pages.aligned_in_groups(), pages.source.paragraphs
        by_source = {source: at for at, source in found.sources.items()}
        olds = {source: pages.olds[at][1] for at, source in found.successors.items()}
        slots = [Slot(at, by_source.get(at), olds.get(at)) for at in range(len(sources))]
        adopted = slots if pages.unrecorded != "machine" else []
        for slot in list(left_untranslated(adopted, pages)):
            slot.code = "missing"
        for slot in slots:
            if slot.existing is not None and not slot.code:
                self._decide_slot(slot, vanished)
            slot.code = "missing" if slot.existing is None else slot.code
        self._note_new_labels(slots)
        note_moves(slots, found)
        following = self._following(slots, found)
        matter = [slot for slot in slots if self._source(slot).kind.startswith(MATTER)]
        for each in [*matter, None, *slots[len(matter) :]]:
            self._slots += [each] if each and not each.is_moved else []
            self._slots += following[each]

    def follow(self, pool: OfferPool, rule: Rule) -> None:
        for slot in self._slots:
            if slot.source is None or slot.paragraph:
                continue
            wanted, source = self._source(slot), self._pages.digests[slot.source]
            if slot.old and (slot.old.outdated or slot.old.source) == source:
                continue  # a person has deleted it, or the glossary requires a new one
            key = ParagraphKeys().of(kind_code(wanted.kind), source)
            need = Need(self.pair.target, key, self._pages.format.name, source, (wanted.text,))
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
        if is_settled and PageWriter(self._pages).text(self._slots) != self._pages.existing_text:
            self.outcome.note_due("moved", Where("the layout"))

    def write(self, services: Services) -> WriteResult:
        self._translate([slot for slot in self._slots if not slot.paragraph], services)
        self._repair_links()
        text = self._checked_text()
        self._count()
        content = self.pair.existing
        if text != self._pages.existing_text or (not self._pages.existing.paragraphs and text):
            content = in_utf8([text], marked=self._pages.has_bom)
            if self.outcome.is_current:
                self.outcome.note_due("moved", Where("the layout"))
        placed = [(slot.origin, ()) for slot in self._slots if slot.origin]
        return WriteResult(content, self._records(content or b""), placed, self._left_out)

    def _source(self, slot: Slot) -> Paragraph:
        return self._pages.source.paragraphs[slot.source or 0]

    def _note_new_labels(self, slots: list[Slot]) -> None:
        """A new definition makes [label] a link, so redo the machine translations that use it."""
        due = (self._source(slot).kind for slot in slots if slot.existing is None)
        kinds = [each for each in due if each.startswith("definition")]
        labels = [f"{each.removeprefix('definition')}]" for each in kinds]
        for slot in slots if labels else ():
            source = self._source(slot)
            is_machines = slot.record and slot.record.owner == "machine" and source.is_prose
            if is_machines and any(each in source.text.casefold() for each in labels):
                slot.paragraph, slot.record, slot.code = None, None, "changed"

    def _decide_slot(self, slot: Slot, vanished: Vanished) -> None:
        assert slot.source is not None and slot.existing is not None
        pages, at = self._pages, slot.existing
        wanted, existing = self._source(slot), pages.existing.paragraphs[at]
        source, translation = pages.digests[slot.source], pages.translations[at]
        texts = (wanted.text,) if wanted.is_prose else ()
        old = slot.old = slot.old or vanished.find("", source, (wanted.text,), translation)
        if old and wanted.is_group and old.texts and old.texts[0] in wanted.text:
            old = slot.old = old._replace(source=source, texts=texts)  # the source has not changed
        is_copy = existing.text == wanted.text
        if (old is None and (is_copy or pages.unrecorded == "machine")) or (is_copy and not texts):
            slot.paragraph = existing
            slot.record = LockRecord(source, translation, "machine", texts)
            return
        terms = self.pair.terms_digest(texts)
        now = Observed(source, translation, texts, terms, is_untranslated=is_copy)
        record = self.pair.ownership.judge(old or LockRecord(NO_SOURCE, "", pages.unrecorded), now)
        if record is None or self.pair.needs_new_terms(record, terms, texts, (existing.text,)):
            slot.code = "changed"
            self.offers += [] if record else [Offer(self._displaced(slot.existing, old))]
            return
        slot.paragraph, slot.record = existing, record._replace(terms=terms or record.terms)
        if record.outdated and old and old.outdated != source:
            self._update(slot, wanted, is_edited=translation != old.translation)
        is_for_old_source = old and old.source != source and old.outdated != source
        if slot.record and (slot.record.outdated or (is_for_old_source and not slot.code)):
            entry = self._displaced(slot.existing, old)
            self.offers.append(Offer(entry, on_claim=partial(self._vacate, slot, entry)))

    def _vacate(self, slot: Slot, entry: Displaced) -> None:
        """Another slot has claimed this translation. Keep it here too if this source is similar."""
        old, new = "".join(entry.source_texts), self._source(slot).text
        if likeness(old, new) < 0.5:
            slot.paragraph, slot.record, slot.code = None, None, "changed"
            self.displaced.append(entry)

    def _update(self, slot: Slot, wanted: Paragraph, *, is_edited: bool) -> None:
        """Decide on a person's paragraph whose source has changed. It stays if the source has the
        same words, or if it has been edited too, since that may have been for the new source."""
        assert slot.existing is not None and slot.paragraph and slot.record
        entry, existing = self._displaced(slot.existing, slot.old), slot.paragraph
        slot.paragraph, slot.record = self._adapted(existing, slot.record, wanted)
        if slot.paragraph is None and is_edited:
            slot.paragraph = existing
        elif slot.paragraph is None:
            slot.code, slot.record = "changed", None
            self._displace(entry)
            for text in entry.source_texts:
                self._own_pairs += pairs_of(text, existing)
            self.outcome.warn("replaced", self._where(slot), _REPLACED, wanted.text, existing.text)
        elif slot.paragraph != existing:
            slot.code = "linked"
            self.displaced.append(entry)

    def _adapted(
        self, existing: Paragraph, record: LockRecord, wanted: Paragraph
    ) -> tuple[Paragraph | None, LockRecord]:
        """The paragraph with the new source's addresses, or None if the source's words changed."""
        if not record.texts:
            return None, record
        respelt = partial(self.pair.site.address, output=self.pair.output)
        old, body = carried_over(record.texts[0], wanted.text, existing.body, respelt)
        adapted = existing._replace(body=body)
        if old == wanted.text:
            return adapted, LockRecord(record.outdated, "", record.owner, (old,))
        is_alike = has_same_words(without_addresses(old), without_addresses(wanted.text))
        is_astray = leads_astray(body, old, wanted.text, respelt)
        return adapted if is_alike and not is_astray and wanted.kind != "row" else None, record

    def _take(self, slot: Slot, wanted: Paragraph, offer: Offer) -> None:
        found, source = offer.entry, self._pages.digests[slot.source or 0]
        paragraph: Paragraph | None = wanted._replace(marker="", body=found.texts[0])
        record = LockRecord(found.source, "", found.owner, found.source_texts)
        if paragraph and found.source != source:
            paragraph, record = self._adapted(paragraph, record._replace(outdated=source), wanted)
        is_elsewhere = found.target.folder != self.pair.target.folder
        if paragraph is None or (found.owner == "machine" and (is_elsewhere or self.pair.glossary)):
            offer.is_claimed = False
            return
        slot.paragraph, slot.record, slot.code = paragraph, record, "followed"
        slot.origin = found if paragraph.body == found.texts[0] else None
        self.claims.append(offer)

    def _following(self, slots: list[Slot], found: Alignment) -> dict[Slot | None, list[Slot]]:
        """Map each slot to the added or moved paragraphs after it; drop those of lost sources."""
        following: dict[Slot | None, list[Slot]] = defaultdict(list)
        pages, last, has_fence = self._pages, None, True
        for at, existing in enumerate(pages.existing.paragraphs):
            old = pages.olds[found.records[at]][1] if at in found.records else None
            is_stray = existing.kind.startswith(MATTER) and not has_fence
            if at in found.sources:
                slot = slots[found.sources[at]]
                following[last] += [slot] if slot.is_moved else []
                last = last if slot.is_moved else slot
            elif is_stray or (old.source if old else pages.unrecorded == "machine"):
                has_fence &= existing.kind != MATTER
                self._displace(self._displaced(at, old))
                self.outcome.note_due("removed", Where(repr(existing.text[:40])))
            else:
                record = LockRecord(NO_SOURCE, "", old.owner if old else pages.unrecorded)
                following[last].append(Slot(None, at, old, record, existing))
        return following

    def _displaced(self, at: int, old: LockRecord | None) -> Displaced:
        pages, existing = self._pages, self._pages.existing.paragraphs[at]
        source, _, owner, texts = self.pair.ownership.leaving(old, pages.translations[at])[:4]
        key, body = ParagraphKeys().of(kind_code(existing.kind), source), existing.body_under("")
        return Displaced(self.pair.target, key, pages.format.name, source, texts, (body,), owner)

    def _translate(self, due: list[Slot], services: Services) -> None:
        due = sorted(due, key=lambda slot: slot.source or 0)
        pair, wanted = self.pair, [self._source(slot) for slot in due]
        if not wanted:
            return
        paragraphs = DueParagraphs(pair.file, self._pages.text, wanted)
        bodies, warnings = paragraphs.translate(services, self._own_pairs, pair.review)
        self.outcome.warnings += warnings
        for slot, source in zip(due, wanted, strict=True):
            texts = (source.text,) if source.is_prose else ()
            record = LockRecord(self._pages.digests[slot.source or 0], "", "machine", texts)
            slot.paragraph = source._replace(body=bodies[source.start])
            slot.record = record._replace(terms=pair.terms_digest(texts))

    def _repair_links(self) -> None:
        for slot in self._slots:
            if slot.source is None or not (slot.paragraph and slot.record):
                continue
            source, body = self._source(slot), slot.paragraph.body
            is_machines = slot.record.owner == "machine"
            # Leave an adopted page's links alone, as its site may resolve them in its own way.
            if source.kind != "code" and (is_machines or slot.old or slot.code):
                new = self.pair.site.relinked(body, source.body, self.pair.output, is_machines)
                slot.paragraph = slot.paragraph._replace(body=new)
                slot.code = slot.code or "linked" * (new != body)
        keep_ids(self._slots, self._pages, self.pair)

    def _checked_text(self) -> str:
        writer = PageWriter(self._pages)
        text = writer.checked_text(self._slots)
        for slot in writer.untranslated:
            self.outcome.warn("untranslated", self._where(slot), _BROKE_LAYOUT)
        for slot in writer.left_out:
            self._slots.remove(slot)
            self._left_out.append(self._displaced(slot.existing or 0, slot.old))
            self.outcome.note_due("removed", Where())
        return text

    def _where(self, slot: Slot) -> Where:
        return LineCounter(self._pages.text).where(self._source(slot).start)

    def _count(self) -> None:
        outcome, lines = self.outcome, LineCounter(self._pages.text)
        if self._pages.whole:
            outcome.warn("outdated", Where(), OUTDATED)
        for slot in self._slots:
            if slot.source is None:
                is_field = slot.paragraph and slot.paragraph.kind.startswith(MATTER)
                outcome.counts["own"] += slot.old is None and not is_field
                continue
            wanted, record = self._source(slot), slot.record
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
                # A front matter field gets no record, since the source may gain its key too.
                if not slot.paragraph.kind.startswith(MATTER):
                    records[keys.of("", record.translation)] = record
                continue
            wanted, source = self._source(slot), self._pages.digests[slot.source]
            marks = JOINED * wanted.is_group + MOVED * slot.is_moved
            record = record._replace(layout=layout_of(wanted) + marks)
            if slot.code and wanted.is_prose:
                record = with_earlier(slot.old, record)
            records[keys.of(kind_code(wanted.kind), source)] = record
        if whole := self._pages.whole:
            records[""] = whole._replace(translation=digest_of_file(content))
        return records
