"""Decide, for each key of a translated file, whether it stays, is translated or goes."""

from collections import defaultdict
from dataclasses import dataclass, field

from crossgaze.files.resources.resource import Clash, Entry, Held, Key, Resource, Texts, label
from crossgaze.files.resources.wordings import Wording
from crossgaze.sync.lock import Owner, Record, digest, pointer
from crossgaze.sync.ownership import Past

Standing = dict[tuple[Wording, ...], Texts]  # translations that stand under other keys

_BOTH_CHANGED = "it and its source have both changed, so it is taken to be up to date"


@dataclass
class Settlement:
    kept: dict[Key, Record] = field(default_factory=dict)
    overrides: dict[Key, Record] = field(default_factory=dict)  # kept, in a shape of their own
    values: dict[Key, tuple[Texts, Owner]] = field(default_factory=dict)  # that need no model
    due: list[Key] = field(default_factory=list)
    begun: dict[Key, Texts] = field(default_factory=dict)  # due, but for the forms that they have
    gone: set[Key] = field(default_factory=set)
    notes: list[tuple[str, str]] = field(default_factory=list)  # codes and messages

    @property
    def outdated(self) -> list[Key]:
        records = (self.kept | self.overrides).items()
        return [key for key, record in records if record.owner == "outdated"]


def settle(resource: Resource, past: Past, standing: Standing) -> Settlement:
    """`standing` gains the translations that stay."""
    return _Settler(resource, past, standing).settlement()


class _Settler:
    def __init__(self, resource: Resource, past: Past, standing: Standing) -> None:
        self._entries, self._past, self._standing_texts = dict(resource.entries), past, standing
        self._result = Settlement()
        self._sources = {key: digest(entry.source) for key, entry in self._entries.items()}
        self._held = {key: each for key, each in resource.held.items() if self._counts(key, each)}
        if not past.locked and self._is_mere_copy():
            self._held = {}
        self._old = {key: self._record_of(key, each) for key, each in self._held.items()}
        self._follow_shifted_items()
        overriding = {key for each in resource.clashes.items() for key in self._override(*each)}
        self._parents = {key[:-1] for key in self._entries}
        self._result.gone = {
            key
            for key, each in resource.held.items()
            if key not in overriding and self._is_gone(key, each)
        }

    def settlement(self) -> Settlement:
        result, moves = self._result, self._moves()
        vacated = set(moves.values())
        for key, entry in self._entries.items():
            if key in moves:
                owner: Owner = "person" if self._is_persons(moves[key]) else "machine"
                result.values[key] = self._held[moves[key]].texts, owner
            elif key in vacated or not self._stays(key, entry):
                result.due.append(key)
        result.due = [key for key in result.due if key in result.begun or not self._reuse(key)]
        safe = {*result.kept, *result.begun, *vacated}
        for key, held in self._held.items():
            is_lost = key not in safe and (key in result.gone or key in self._entries)
            if is_lost and not held.is_copied and self._is_persons(key):
                cause = (
                    "the source lacks its key" if key in result.gone else "its source is another"
                )
                message = f"{cause}, so this translation is removed: {' | '.join(held.texts)!r}"
                result.notes.append(("removed", f"key {label(key)}: {message}"))
        return result

    def _counts(self, key: Key, held: Held) -> bool:
        """Tools leave an empty value, or null, where a translation is missing."""
        if key in self._entries and not self._entries[key].wordings:
            return True
        return any(held.texts) and not (held.is_copied and held.texts[0] in ("null", "~"))

    def _is_mere_copy(self) -> bool:
        """A new language is often begun with a copy of the source."""
        own = [key for key in self._held if key in self._entries and self._entries[key].wordings]
        texts = [(self._entries[key].source[0], self._held[key].texts[0]) for key in own]
        return all(a == b for a, b in texts) and any(len(a.split()) > 2 for a, _ in texts)

    def _record_of(self, key: Key, held: Held) -> Record | None:
        """Without the lock, a bilingual file may still tell what was translated."""
        translation = digest(held.texts)
        told = Record(digest(held.source), translation, "person") if held.source else None
        return self._past.record(pointer(key), translation) or told

    def _follow_shifted_items(self) -> None:
        """A person may have added or removed an item in the translation as in the source."""
        by_content = {each[:2]: each for each in self._past.locked.values()}
        items = [key for key in self._held if key in self._entries and self._entries[key].is_item]
        found = {
            key: by_content.get((self._sources[key], digest(self._held[key].texts)))
            for key in items
        }
        shifted = {record for key, record in found.items() if record != self._old[key]}
        for key, record in found.items():
            old = self._old[key]
            is_new = old and old in shifted and old.translation != digest(self._held[key].texts)
            if (record and self._has_changed(key)) or is_new:
                self._old[key] = record

    def _override(self, key: Key, clash: Clash) -> list[Key]:
        """A person may write a plural where the source has none, or the reverse. Gives its keys."""
        own = [each for each in clash.held if each in self._held]
        if not any(self._is_persons(each) and not self._held[each].is_copied for each in own):
            return []
        source = digest(self._sources[each] for each in clash.entries)
        translation = digest(self._held[each].texts[0] for each in own)
        old = self._past.record(pointer(key), translation)
        if any(self._old[each] for each in own if each != key):  # the source has changed its shape
            old = Record("-", translation, "person")
        record = self._past.standing(
            old if clash.entries else None, source, translation, is_approved=True
        )
        assert record
        self._result.overrides[key] = record
        for each in clash.entries:
            del self._entries[each]
        return clash.held

    def _is_gone(self, key: Key, held: Held) -> bool:
        """What a person has added, and the source never had, is not."""
        if key in self._entries or (held.is_form and self._is_persons(key)):
            return False
        if self._old.get(key) or not any(held.texts):
            return True
        return not (self._past.locked or (held.is_copied and key[:-1] in self._parents))

    def _is_persons(self, key: Key) -> bool:
        if key not in self._held:
            return False
        held, old = self._held[key], self._old[key]
        is_machines = old and old.owner == "machine" and old.translation == digest(held.texts)
        return held.is_approved or not is_machines

    def _moves(self) -> dict[Key, Key]:
        """From where a translation comes, if its key was renamed or its item changed places."""
        loose: dict[str, list[Key]] = defaultdict(list)
        for key, old in reversed(self._old.items()):
            is_shifted = (
                key in self._entries and self._entries[key].is_item and self._has_changed(key)
            )
            if old and (is_shifted or key in self._result.gone) and not self._held[key].is_copied:
                loose[old.source].append(key)
        moves = {}
        for key, entry in self._entries.items():
            may_change = self._has_changed(key) and (entry.is_item or not self._is_persons(key))
            origins = loose[self._sources[key]] if may_change or key not in self._held else []
            if origins and len(self._held[origins[-1]].texts) == len(entry.wordings):
                moves[key] = origins.pop()
        return moves

    def _has_changed(self, key: Key) -> bool:
        old = self._old.get(key)
        return old is not None and old.source != self._sources[key]

    def _stays(self, key: Key, entry: Entry) -> bool:
        held, old = self._held.get(key), self._old.get(key)
        # msgmerge took it from another message. Our own are fuzzy too, but those have a record.
        if held is None or (held.is_fuzzy and old is None):
            return False
        source, translation = self._sources[key], digest(held.texts)
        record = self._past.standing(old, source, translation, is_approved=held.is_approved)
        if record is None:
            return False
        if not entry.wordings and held.texts == entry.source:
            record = Record(source, translation, "machine")
        if record.owner != "outdated" and len(held.texts) == len(entry.wordings):
            if any(
                each.text and not text
                for each, text in zip(entry.wordings, held.texts, strict=True)
            ):
                self._result.begun[key] = held.texts
                return False
            if not held.is_copied and (
                record.owner == "machine" or held.texts[0] != entry.source[0]
            ):
                self._standing_texts.setdefault(entry.wordings, held.texts)
        self._result.kept[key] = record
        is_unasked = self._has_changed(key) and not self._past.accepts
        if old and old.owner == record.owner == "person" and is_unasked:
            self._result.notes.append(("edited", f"key {label(key)}: {_BOTH_CHANGED}"))
        return True

    def _reuse(self, key: Key) -> bool:
        entry = self._entries[key]
        if not entry.wordings:
            self._result.values[key] = entry.source[:1], "machine"
        elif entry.translation and key not in self._held:
            self._result.values[key] = entry.translation, "person"
        elif texts := self._standing_texts.get(entry.wordings):
            self._result.values[key] = texts, "machine"
        return key in self._result.values
