"""Decide for each key of a resource file whether its translation stays, moves, is made or goes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from crossgaze.formats.resources.not_prose.shapes import DATE_PATTERN
from crossgaze.formats.resources.resource import (
    ADDED,
    REMOVED,
    REPEAT,
    Clash,
    Entry,
    ExistingTranslation,
    Key,
    Texts,
)
from crossgaze.formats.resources.strings import SourceString
from crossgaze.sync.file_plan import FilePair, FilePlan, Reusable, Services, TextPair, WriteResult
from crossgaze.sync.matching.edit_detection import Observed
from crossgaze.sync.matching.moved_translations import Need, Offer, OfferPool, Rule, Vanished
from crossgaze.sync.matching.similarity import likeness
from crossgaze.sync.stored.archive import Displaced
from crossgaze.sync.stored.digests import digest
from crossgaze.sync.stored.records import (
    ANY_SOURCE,
    IN_MEMORY,
    NO_SOURCE,
    LockRecord,
    key_of,
    pointer,
    record_for,
)
from crossgaze.sync.strings.list_items import ItemPairing
from crossgaze.sync.strings.writer import Decisions, NewValue, preview, write
from crossgaze.sync.validation import string_fault
from crossgaze.text.language.plurals import CATEGORIES, USUAL_COUNT
from crossgaze.util.lazy import cached_property

_OWN_SHAPE = "shape"  # marks the record of a plural that translates a string, or the reverse
_WORDS = re.compile(r"[^\W\d_]{2}")
# A format that can mark a string for review can afford a bolder guess, as in msgmerge.
_LEAST_ALIKE, _LEAST_ALIKE_IF_MARKED = 0.8, 0.6


class StringsPlan(FilePlan):
    """The `FilePlan` for strings under keys. It fills in `Decisions`, which the writer executes."""

    def __init__(self, pair: FilePair) -> None:
        super().__init__(pair)
        assert pair.kind.resource
        pairing = ItemPairing(pair.history, pair.gloss)
        existing = pair.translated(pair.existing) if pair.existing else None
        file = replace(pair.file, has_given_translation=pair.glossary.covers)
        self._resource = pair.kind.resource(file, existing, pairing)
        self._entries, self._history = dict(self._resource.entries), pairing.records
        self._sources = {key: digest(entry.source) for key, entry in self._entries.items()}
        self._held = {
            key: each for key, each in self._resource.held.items() if self._counts(key, each)
        }
        reasons = ((key, self._resource.why_left(key, each)) for key, each in self._entries.items())
        self._not_prose = {key: reason for key, reason in reasons if reason}
        self._decided = Decisions(self._resource, self._sources, self._not_prose)
        if not pair.history and self._is_mere_copy():
            self._decided.replaceable = self._held.keys() & self._entries.keys()
            self._held = {key: each for key, each in self._held.items() if key not in self._entries}
        self._translations = {
            key: digest(each.canonical or each.texts) for key, each in self._held.items()
        }
        for key, held in self._held.items():
            if held.canonical not in ((), held.texts) and key in self._history:
                self._respell(key, digest(held.texts))
        self._due = self._decided.due
        self._wants_new: set[Key] = set()  # the due keys that may claim no moved translation
        self._outdated: set[Key] = set()
        self.vanished = [
            (pointer(key), record)
            for key, records in self._history.items()
            for record in records
            if record.translation != self._translations.get(key)
        ]
        if pair.review and not pair.file.source:
            pair.review.languages = self._resource.language or "", pair.file.target

    @property
    def source_digests(self) -> set[str]:
        return {self._sources[key] for key, entry in self._entries.items() if entry.source_strings}

    @property
    def translation_digests(self) -> set[str]:
        return {self._translations[key] for key, each in self._held.items() if not each.is_copied}

    @property
    def is_due(self) -> bool:
        return bool(self._due or self._outdated)

    @property
    def lacks_android_keys(self) -> bool:
        return self._resource.syntax == "android" and not self._entries.keys() <= self._held.keys()

    def offer_all(self) -> None:
        for key, translation in self._translations.items():
            if record := record_for(self._history.get(key, ()), "", translation):
                self._decided.old[key] = record
                self.offers.append(Offer(self._displaced(key, comments=self._held[key].comments)))

    def decide(self, vanished: Vanished) -> None:
        self._decided.old = {
            key: record for key in self._held if (record := self._record_of(key, vanished))
        }
        standing = {key for each in self._resource.clashes.items() for key in self._clash(*each)}
        for key, entry in self._entries.items():
            self._decide_entry(key, entry)
        for key, held in self._resource.held.items():
            if key not in self._entries and key not in standing:
                self._decide_extra_key(key, held)

    def follow(self, pool: OfferPool, rule: Rule) -> None:
        for key in [*self._due, *sorted(self._outdated)]:
            entry, due = self._entries[key], self._due.get(key)
            if not entry.source_strings or key in self._decided.begun:
                continue
            is_android = self._resource.syntax == "android" and rule == "same key"
            if due and key in self._wants_new and not is_android:
                continue
            if rule == "similar source" and (not due or self._written(key)):
                continue
            need = self._need(key, entry.source, len(entry.source_strings), peoples_only=not due)
            if offer := pool.claim(need, rule):
                self._take(key, need, offer)
                if entry.forms and len(entry.source) == 2:
                    self._follow_added_forms(key, entry, pool)

    def reusable(self) -> Iterator[tuple[tuple[SourceString, ...], Texts, bool]]:
        decided = self._decided
        kept = ((key, self._held[key].texts, each) for key, each in decided.kept.items())
        followed = ((key, each.texts, each.record) for key, each in decided.values.items())
        for key, texts, record in [*kept, *followed]:
            entry = self._entries.get(key)
            is_usable = all(texts) and not record.outdated and record.owner != "draft"
            if reason := self._not_prose.get(key):  # only a person's date pattern fits elsewhere
                is_usable &= reason == DATE_PATTERN and record.owner != "machine"
            if entry and is_usable and len(texts) == len(entry.source_strings):
                yield entry.source_strings, texts, record.owner == "machine"

    def reuse(self, reusable: Reusable) -> None:
        for key in [each for each in self._due if each not in self._decided.begun]:
            entry, code = self._entries[key], self._due[key]
            record = LockRecord(self._sources[key], "", "machine", entry.source)
            texts = reusable.get(entry.source_strings)
            if not entry.source_strings:
                value = NewValue(entry.source[:1], record, "copied", code)
            elif entry.translation and key not in self._held:
                value = NewValue(entry.translation, record._replace(owner="adopted"), "followed")
            elif (reason := self._not_prose.get(key)) and not (texts and reason == DATE_PATTERN):
                value = NewValue((entry.source_strings[0].unchanged,), record, "copied", code)
            elif texts and self.pair.has_terms(entry.source, texts):
                value = NewValue(texts, record, "reused")
            else:
                continue
            self._decided.values[key] = value
            del self._due[key]

    def pairs(self) -> Iterator[TextPair]:
        for key, record in self._decided.kept.items():
            entry, held = self._entries.get(key), self._held[key]
            is_usable = record.owner in IN_MEMORY and not (record.outdated or held.is_copied)
            is_usable &= key not in self._not_prose
            if not (entry and is_usable and len(held.texts) == len(entry.source_strings)):
                continue
            language = self.pair.file.target
            for string, text in zip(
                entry.source_strings, held.unescaped or held.texts, strict=True
            ):
                # A memory assumes that a plural is the form for the usual count.
                is_usual = string.number is None or string.number[1] in (1, USUAL_COUNT)
                is_own = text.strip() and text not in (string.text, *entry.source)
                if is_usual and is_own and not string_fault(string, entry.forms, text, language):
                    yield string.text, text

    def preview(self) -> None:
        preview(self, self._decided)

    def write(self, services: Services) -> WriteResult:
        return write(self, self._decided, services)

    def _written(self, key: Key) -> list[LockRecord]:
        return [each for each in self._history.get(key, ()) if not each.is_intent]

    def _respell(self, key: Key, as_written: str) -> None:
        """A version 1 lock has the digest of a text as it was spelt, not of its canonical form."""
        now = self._translations[key]
        self._history[key] = [
            each._replace(translation=now) if each.translation == as_written else each
            for each in self._history[key]
        ]

    def _counts(self, key: Key, held: ExistingTranslation) -> bool:
        """Whether it is a translation. Tools leave an empty value or null where one is missing."""
        if key in self._entries and not self._entries[key].source_strings:
            return True
        return any(held.texts) and not (held.is_copied and held.texts[0] in ("null", "~"))

    def _is_mere_copy(self) -> bool:
        """Whether the file is only a copy of the source, as a new language often starts out."""
        own = (
            key for key in self._held.keys() & self._entries if self._entries[key].source_strings
        )
        texts = [(self._entries[key].source[0], self._held[key].texts[0]) for key in own]
        return all(a == b for a, b in texts) and any(len(a.split()) > 2 for a, _ in texts)

    def _record_of(self, key: Key, vanished: Vanished) -> LockRecord | None:
        held, source, translation = self._held[key], self._sources.get(key), self._translations[key]
        old = record_for(self._history.get(key, ()), source or "", translation)
        if old and source and old.source != source and old.texts:
            texts, canonical = self._entries[key].source, self._resource.canonical
            if [*map(canonical, old.texts)] == [*map(canonical, texts)]:
                old = old._replace(source=source, texts=texts)
        if source and not (old and (old.translation == translation or old.source == source)):
            old = vanished.find(pointer(key), source, self._entries[key].source, translation) or old
        if old is None and held.source:  # a bilingual file states the source that was translated
            owner = self.pair.ownership.unrecorded
            return LockRecord(digest(held.source), translation, owner, held.source)
        return old

    def _decide_entry(self, key: Key, entry: Entry) -> None:
        decided, settings = self._decided, self.pair.output.settings
        held, old = self._held.get(key), decided.old.get(key)
        if settings.excludes_key(key):
            decided.leave(key, entry, old)
        elif held is None:
            empty = self._resource.held.get(key)
            if empty and not any(empty.texts) and (empty.is_approved or settings.leaves_empty(key)):
                return
            self._due[key] = "missing"
            if any(each.source == self._sources[key] for each in self._written(key)):
                self._wants_new.add(key)  # a person who deletes a translation wants a new one
        elif held.is_guess and old is None:
            self._due[key], decided.drafts[key] = "missing", held.texts
        elif record := self._judged(key, entry, held, old):
            self._keep(key, entry, held, record)
        else:
            self._due[key] = "changed"
            if old and old.source != self._sources[key]:
                self.offers.append(Offer(self._displaced(key, comments=())))
            else:
                self._wants_new.add(key)

    def _judged(
        self, key: Key, entry: Entry, held: ExistingTranslation, old: LockRecord | None
    ) -> LockRecord | None:
        source, translation = self._sources[key], self._translations[key]
        is_prose = bool(entry.source_strings) and key not in self._not_prose
        is_approved = held.is_approved and key in self._not_prose
        if not (is_prose or is_approved) and held.texts == entry.source:
            return LockRecord(source, translation, "machine", entry.source)
        terms = self.pair.terms_digest(entry.source) if is_prose else ""
        is_untranslated = held.texts[0] == entry.source[0] and bool(_WORDS.search(held.texts[0]))
        marks = held.is_approved, held.needs_review, is_untranslated and not is_approved
        now = Observed(source, translation, entry.source, terms, *marks)
        record = self.pair.ownership.judge(old, now)
        if record is None or (record.owner == "machine" and not entry.source_strings):
            return None
        if self.pair.needs_new_terms(record, terms, entry.source, held.texts):
            return None
        was_untranslated = old and old.owner == "draft" and held.texts[:1] == old.texts[:1]
        if record.outdated and was_untranslated:
            self._displace(self._displaced(key))
            return None
        return record._replace(terms=terms or record.terms) if record.owner == "machine" else record

    def _keep(self, key: Key, entry: Entry, held: ExistingTranslation, record: LockRecord) -> None:
        forms = zip(entry.source_strings, held.texts, strict=False)
        lacks_form = any(source_string.text and not text for source_string, text in forms)
        if lacks_form and not record.outdated and len(held.texts) == len(entry.source_strings):
            self._due[key], self._decided.begun[key] = "missing", held.texts
            return
        if held.is_partial and not record.outdated:
            self._due[key], self._decided.begun[key] = "missing", ("",)
            return
        old = self._decided.old.get(key)
        is_accepted = self.pair.ownership.accepts and old and old.source not in ("", record.source)
        if is_accepted and held.needs_review and self._resource.has_fixed_forms:
            # Programs ignore a translation for as long as it is marked fuzzy.
            record = record._replace(owner="person")
            self._decided.values[key] = NewValue(held.texts, record, "accepted")
            return
        self._decided.kept[key] = record
        if record.outdated and entry.source_strings:
            self._outdated.add(key)
            self.offers.append(Offer(self._displaced(key), on_claim=partial(self._vacate, key)))

    def _vacate(self, key: Key) -> None:
        """Another key has claimed this translation. Keep it here too if this source is similar."""
        if key not in self._outdated:
            return
        old, entry = self._decided.kept[key].texts, self._entries[key]
        if entry.is_item or not old or likeness(old[0], entry.source[0]) < 0.5:
            self._give_up(key)
            self._due[key] = "changed"

    def _give_up(self, key: Key) -> None:
        self.displaced.append(self._displaced(key))
        self._outdated.remove(key)
        del self._decided.kept[key]

    def _take(self, key: Key, need: Need, offer: Offer) -> None:
        found = offer.entry
        if key in self._outdated:
            self._give_up(key)
        if found.owner == "machine" and not self.pair.has_terms(need.texts, found.texts):
            return
        if found.owner == "machine" and self._is_ever_left(key, key_of(found.key)):
            return
        record = LockRecord(need.source, "", found.owner, need.texts)
        if found.source and not need.has_source_of(found):
            record = LockRecord(found.source, "", found.owner, found.source_texts, need.source)
        self._decided.values[key] = NewValue(found.texts, record, "followed", origin=found)
        self._due.pop(key, None)
        self.claims.append(offer)

    def _is_ever_left(self, *keys: Key) -> bool:
        """Whether the first key's value is no prose under any of these keys."""
        entry = self._entries.get(keys[0])
        return bool(entry and any(self._resource.why_left(each, entry) for each in keys))

    def _follow_added_forms(self, key: Key, entry: Entry, pool: OfferPool) -> None:
        """When a plural's `other` has moved, bring along the forms that a person added to it."""
        stem = key[-1].removesuffix("other")
        for category in CATEGORIES if stem != key[-1] else ():
            own = (*key[:-1], stem + category)
            if own not in self._entries and own not in self._resource.held:
                need = self._need(own, (entry.source[0], own[-1]), 1, peoples_only=True)
                offer = pool.claim(need, "same source")
                if offer and self._resource.add_form(key, category):
                    self._take(own, need, offer)

    def _need(self, key: Key, texts: Texts, forms: int, *, peoples_only: bool) -> Need:
        least = _LEAST_ALIKE_IF_MARKED if self._resource.is_bilingual else _LEAST_ALIKE
        place = self.pair.target, pointer(key), self._resource.syntax
        return Need(*place, digest(texts), texts, forms, least, peoples_only)

    def _clash(self, key: Key, clash: Clash) -> list[Key]:
        """Decide on a plural that translates a string, or the reverse. Returns the keys kept."""
        decided, own = self._decided, [each for each in clash.held if each in self._held]
        peoples = [each for each in own if self._displaced(each).owner != "machine"]
        if not clash.entries:  # the source's value is not to be translated
            return [each for each in clash.held if each in peoples or each not in own]
        if all(self._held[each].is_copied for each in peoples):
            decided.replaceable.update(clash.held)
            return []
        sources = [self._sources[each] for each in clash.entries]
        source, translation = digest(sources), digest(self._held[each].texts[0] for each in own)
        old = record_for(self._history.get(key, ()), source, translation)
        if old and [old.source] == sources:  # a person has just changed the translation's shape
            old = old._replace(source=source)
        earlier = (record for each in own if each != key for record in self._written(each))
        if any(each.source not in sources for each in earlier):  # the source has changed its shape
            old = LockRecord(ANY_SOURCE, translation, self._displaced(peoples[0]).owner)
        record = self.pair.ownership.judge(old, Observed(source, translation, ()))
        assert record
        decided.shapes[key] = record._replace(layout=_OWN_SHAPE)
        for each in clash.entries:
            del self._entries[each]
        return clash.held

    def _decide_extra_key(self, key: Key, held: ExistingTranslation) -> None:
        """Decide on a key that the translated file has and the source does not."""
        decided = self._decided
        old = decided.old.get(key) or next(iter(self._history.get(key, ())), None)
        was_ours = bool(old and old.source and old.layout != _OWN_SHAPE)
        # If a key is repeated, removing the last one would bring an earlier one into force.
        last = (*key[:-1], key[-1].partition(REPEAT)[0]) if key else key
        if last != key and ADDED not in key[-1] and last not in self._entries:
            was_ours |= any(each.source for each in self._written(last))
        entry = self._displaced(key)
        if self.pair.output.settings.excludes_key(key) and not held.is_misplaced:
            decided.leave(key, None, old)
        elif held.is_dormant:
            decided.leave(key, None, old)
            self.offers.append(Offer(entry))
        elif held.is_form and key in self._held and entry.owner != "machine":
            # Record an added form with the plural's source, so that it goes and returns with that.
            other = self._entries.get((*key[:-1], re.sub("[a-z]+$", "other", key[-1])))
            texts = (other.source[0], key[-1]) if other else (key[-1],)
            translation = self._translations[key]
            decided.kept[key] = LockRecord(digest(texts), translation, entry.owner, texts)
        elif was_ours or held.is_misplaced or key in decided.replaceable:
            decided.gone[key] = entry
            self._displace(entry)
        elif any(ADDED in part for part in key) and key in self._held:
            decided.kept[key] = LockRecord(NO_SOURCE, self._translations[key], entry.owner)
        elif self._resource.syntax == "android" and not any(REMOVED in part for part in key):
            self.offers.append(Offer(entry, on_claim=partial(self._hand_over, key, entry)))

    def _hand_over(self, key: Key, entry: Displaced) -> None:
        self._decided.gone[key] = entry
        self.displaced.append(entry)

    def _displaced(self, key: Key, comments: Texts | None = None) -> Displaced:
        held, old = self._resource.held[key], self._decided.old.get(key)
        record = self.pair.ownership.leaving(
            old, self._translations.get(key, ""), is_approved=held.is_approved
        )
        source, _, owner, texts = record[:4]
        if key not in self._held:
            owner = "machine"  # nobody wrote it
        elif held.needs_review and owner != "machine":
            owner = "draft"
        if comments is None:
            were_copied = old and old.layout == digest(held.comments)[:8]
            own = (each for each in held.comments if each not in self._source_comments)
            comments = () if were_copied else tuple(own)
        place = self.pair.target, pointer(key), self._resource.syntax
        return Displaced(*place, source, texts, held.texts, owner, comments)

    @cached_property
    def _source_comments(self) -> set[str]:
        return {each for entry in self._resource.entries.values() for each in entry.comments}
