"""Decide, for each key of a translated file, whether it stays, is translated or goes."""

from dataclasses import dataclass, field

from crossgaze.files.resources.resource import Entry, Held, Key, Resource, Texts, label
from crossgaze.files.resources.wordings import Wording
from crossgaze.sync.lock import Owner, Record, Records, digest, pointer

Memory = dict[tuple[Wording, ...], Texts]  # translations that stand under other keys

OUTDATED = "its source has changed since a person translated it; update it, or pass --accept"
_BOTH_CHANGED = "it and its source have both changed, so it is taken to be up to date"


@dataclass(frozen=True)
class Past:
    """What is known of a translated file."""

    locked: Records
    journaled: Records  # of a run that may have been killed before it wrote the file
    accepts: bool  # a person has looked at all that is outdated

    def record(self, key: str, translation: str) -> Record | None:
        newer = self.journaled.get(key)
        return newer if newer and newer.translation == translation else self.locked.get(key)

    def standing(
        self, key: str, source: str, translation: str, *, is_approved: bool = False
    ) -> Record | None:
        """The record of a translation that stays. None, if it is the machine's and is stale."""
        old = self.record(key, translation)
        if old is None:
            return Record(source, translation, "person")
        is_edited = translation != old.translation
        if old.owner == "machine" and not (is_edited or is_approved):
            return old if old.source == source else None
        # The first edit of a machine's translation may have been made for either source.
        if old.source == source or self.accepts or (is_edited and old.owner != "machine"):
            return Record(source, translation, "person")
        return Record(old.source, translation, "outdated")


@dataclass
class Settlement:
    kept: dict[Key, Record] = field(default_factory=dict)
    values: dict[Key, tuple[Texts, Owner]] = field(default_factory=dict)  # that need no model
    due: list[Key] = field(default_factory=list)
    gone: set[Key] = field(default_factory=set)
    notes: list[tuple[str, str]] = field(default_factory=list)  # codes and messages

    @property
    def outdated(self) -> list[Key]:
        return [key for key, record in self.kept.items() if record.owner == "outdated"]


def settle(resource: Resource, past: Past, memory: Memory) -> Settlement:
    """`memory` gains the translations that stay."""
    return _Settler(resource, past, memory).settlement()


class _Settler:
    def __init__(self, resource: Resource, past: Past, memory: Memory) -> None:
        self._entries, self._past, self._memory = resource.entries, past, memory
        self._sources = {key: digest(entry.source) for key, entry in self._entries.items()}
        self._held = {key: each for key, each in resource.held.items() if self._counts(key, each)}
        if not past.locked and self._is_mere_copy():
            self._held = {}
        self._old = {
            key: past.record(pointer(key), digest(each.texts)) for key, each in self._held.items()
        }
        self._parents = {key[:-1] for key in self._entries}
        self._result = Settlement()
        self._result.gone = {key for key, each in resource.held.items() if self._is_gone(key, each)}

    def settlement(self) -> Settlement:
        result, moves = self._result, self._moves()
        vacated = set(moves.values())
        for key, entry in self._entries.items():
            if key in moves:
                owner: Owner = "person" if self._is_persons(moves[key]) else "machine"
                result.values[key] = self._held[moves[key]].texts, owner
            elif key in vacated or not self._stays(key, entry):
                result.due.append(key)
        result.due = [key for key in result.due if not self._reuse(key, self._entries[key])]
        for key, held in self._held.items():
            is_lost = key not in result.kept and key not in vacated and self._is_persons(key)
            if is_lost and not held.is_copied and (key in result.gone or key in self._entries):
                cause = "its key is gone" if key in result.gone else "its source has changed"
                message = f"{cause}, so this translation is removed: {' | '.join(held.texts)!r}"
                result.notes.append(("removed", f"key {label(key)}: {message}"))
        return result

    def _counts(self, key: Key, held: Held) -> bool:
        """Tools leave an empty value, or null, where a translation is missing."""
        is_wanted = key not in self._entries or self._entries[key].wordings
        is_null = held.is_copied and held.texts[0] in ("null", "~")
        return not is_wanted or (any(held.texts) and not is_null)

    def _is_mere_copy(self) -> bool:
        """A new language is often begun with a copy of the source."""
        own = [
            (self._entries[key], each) for key, each in self._held.items() if key in self._entries
        ]
        texts = [(entry.source[0], held.texts[0]) for entry, held in own if entry.wordings]
        return all(a == b for a, b in texts) and any(len(a.split()) > 2 for a, _ in texts)

    def _is_gone(self, key: Key, held: Held) -> bool:
        """What a person has added, and the source never had, is not."""
        if key in self._entries:
            return False
        if held.is_form and self._is_persons(key):
            return False
        if self._old.get(key) or not any(held.texts):
            return True
        return not (self._past.locked or (held.is_copied and key[:-1] in self._parents))

    def _is_persons(self, key: Key) -> bool:
        if key not in self._held:
            return False
        held, old = self._held[key], self._old[key]
        return (
            not old
            or old.owner != "machine"
            or held.is_approved
            or old.translation != digest(held.texts)
        )

    def _moves(self) -> dict[Key, Key]:
        """From where a translation comes, if its key was renamed or its item changed places."""
        loose: dict[str, list[Key]] = {}
        for key, old in self._old.items():
            has_left = key in self._result.gone or (
                key in self._entries and self._entries[key].is_item and self._has_changed(key)
            )
            if old and has_left:
                loose.setdefault(old.source, []).append(key)
        moves = {}
        for key, entry in self._entries.items():
            is_free = key not in self._held or (
                self._has_changed(key) and (entry.is_item or not self._is_persons(key))
            )
            if is_free and entry.wordings and (origins := loose.get(self._sources[key])):
                origin = origins.pop(0)
                if (
                    len(self._held[origin].texts) == len(entry.wordings)
                    and not self._held[origin].is_copied
                ):
                    moves[key] = origin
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
        record = self._past.standing(
            pointer(key), source, translation, is_approved=held.is_approved
        )
        if record is None:
            return False
        if not entry.wordings and held.texts == entry.source:
            record = Record(source, translation, "machine")
        self._result.kept[key] = record
        if (
            old
            and old.owner == record.owner == "person"
            and self._has_changed(key)
            and not self._past.accepts
        ):
            self._result.notes.append(("edited", f"key {label(key)}: {_BOTH_CHANGED}"))
        is_fit = record.owner != "outdated" and len(held.texts) == len(entry.wordings)
        if (
            is_fit
            and not held.is_copied
            and (record.owner == "machine" or held.texts[0] != entry.source[0])
        ):
            self._memory.setdefault(entry.wordings, held.texts)
        return True

    def _reuse(self, key: Key, entry: Entry) -> bool:
        if not entry.wordings:
            self._result.values[key] = entry.source[:1], "machine"
        elif entry.translation and key not in self._held:
            self._result.values[key] = entry.translation, "person"
        elif texts := self._memory.get(entry.wordings):
            self._result.values[key] = texts, "machine"
        return key in self._result.values
