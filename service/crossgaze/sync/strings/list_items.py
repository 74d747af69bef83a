"""Pair the items of a translated list or table with the source's, and carry their records over."""

import re
from collections.abc import Container, Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from crossgaze.formats.resources.resource import ADDED, REMOVED, Item, ItemKeys, ItemLists, Key
from crossgaze.sync.matching.alignment import (
    Alignable,
    Alignment,
    Gloss,
    Recorded,
    align,
    in_order,
    unique_pairs,
)
from crossgaze.sync.matching.similarity import likeness
from crossgaze.sync.stored.digests import digest
from crossgaze.sync.stored.records import History, LockRecord, key_of

_LEAST_ALIKE = 0.5  # below this similarity, an item was replaced and not reworded


@dataclass
class _Node:
    records: list[LockRecord] = field(default_factory=list)
    children: dict[str, "_Node"] = field(default_factory=dict)

    def leaves(self, key: Key = ()) -> Iterator[tuple[Key, list[LockRecord]]]:
        yield from [(key, self.records)] if self.records else ()
        for name, child in self.children.items():
            yield from child.leaves((*key, name))


class ItemPairing:
    """Pairs the items of each list, from the outermost inwards, and renumbers their records."""

    def __init__(self, history: History, gloss: Gloss | None) -> None:
        self._records = {key_of(key): records for key, records in history.items()}
        self._gloss = gloss
        self._root: _Node | None = None

    @property
    def records(self) -> dict[Key, list[LockRecord]]:
        """The records, under the keys that their items have after pairing."""
        return dict(self._root.leaves()) if self._root else self._records

    def __call__(self, lists: ItemLists) -> ItemKeys | None:
        node = self._node(lists.key)
        if not (lists.sources or node.children):  # a person added the whole list
            return None
        olds = _old_items(node, lists.held)
        is_mixed = any(len(own) > 1 or own[0].is_intent for _, own in node.leaves())
        found = self._aligned(lists, olds, is_mixed=is_mixed)
        by_source = {source: record for record, source in found.successors.items()}
        children = {lists.sources[at].key: olds[old] for at, old in by_source.items()}
        keys, last = [], "-1"
        for at in range(len(lists.held)):
            record = found.records.get(at)
            if at in found.sources:
                key = last = lists.sources[found.sources[at]].key
            else:
                is_own = record is None or not _has_source(olds[record])
                key = f"{last}{ADDED if is_own else REMOVED}{at}"
            if record is not None:
                children[key] = olds[record]
            keys.append(key)
        # The remaining items are gone from both files, perhaps to another list.
        used = set(map(id, children.values()))
        spare = (each for each in olds if id(each) not in used)
        node.children = children | {f"{REMOVED}-{at}": each for at, each in enumerate(spare)}
        # With ids, a translator may sort a list differently. A table's records have no order.
        has_moved = len(in_order(found.successors)) < len(found.successors)
        is_table = bool(lists.sources) and not lists.sources[0].key.isdigit()
        return ItemKeys(keys, not lists.id_keys or (has_moved and not is_table))

    def _node(self, key: Key) -> _Node:
        if self._root is None:
            self._root = _Node()
            for own, records in self._records.items():
                self._node(own).records = records
        node = self._root
        for part in key:
            node = node.children.setdefault(part, _Node())
        return node

    def _aligned(self, lists: ItemLists, olds: list[_Node], *, is_mixed: bool) -> Alignment:
        """`is_mixed` says that the records are from two versions, so their order is unreliable."""
        sources = [_part(each, each.texts, lists) for each in lists.sources]
        # A key that a person has added to an item does not count as a change to the item.
        keys = {key for each in olds for key, _ in each.leaves()}
        keys.update(key for each in lists.sources for key in each.texts)
        held = [_part(each, keys, lists) for each in lists.held]
        recorded = list(map(_recorded, olds))
        olds_sources = [each.source and each.source.digest for each in recorded]
        is_unchanged = not is_mixed and olds_sources == [each.digest for each in sources]
        is_alone = len(sources) == 1 and len(olds) < 2
        if not lists.id_keys and len(held) == len(sources) and (is_unchanged or is_alone):
            same = {at: at for at in range(len(held))}
            return Alignment(same if olds else {}, same, same if olds else {})
        known = _by_ids(lists, olds, recorded)
        found = align(recorded, sources, held, self._gloss, known)
        for at, record in found.records.items():
            old, source = recorded[record], found.sources.get(at)
            if source is None or at in known.sources or old.translation != held[at].digest:
                continue
            was, now = old.source, sources[source]
            is_changed = was and was.text and was.digest != now.digest
            if was and is_changed and likeness(was.text, now.text) < _LEAST_ALIKE:
                del found.sources[at], found.successors[record]
        return found


def _old_items(node: _Node, held: Sequence[Item]) -> list[_Node]:
    """The recorded items, in order. After a merge, one index can have two items' records."""
    present = {digest(texts) for item in held for texts in item.texts.values()}
    olds: list[_Node] = []
    seen: set[tuple[str, str]] = set()
    for key in sorted(node.children, key=_place):
        child = node.children[key]
        standing = [each for each in child.records if each.translation in present]
        if len(child.records) < 2:
            olds.append(child)
            continue
        groups: dict[tuple[str, str], list[LockRecord]] = {}
        for record in standing or [each for each in child.records if not each.is_intent][:1]:
            groups.setdefault(record[:2], []).append(record)
        olds += [_Node(records) for pair, records in groups.items() if pair not in seen]
        seen.update(groups)
    return olds


def _place(key: str) -> tuple[int, int]:
    own, _, added = key.partition(ADDED)
    number = re.search(r"-?\d{1,9}$", own)
    return int(number[0]) if number else 0, int(added) + 1 if added.isdigit() else 0


def _has_source(node: _Node) -> bool:
    return any(each.source for _, records in node.leaves() for each in records)


def _part(item: Item, keys: Container[Key], lists: ItemLists) -> Alignable:
    """Its ids are its kind, since items with different ids cannot translate each other."""
    own = sorted(each for each in item.texts.items() if each[0] in keys)
    signature = frozenset((key, digest(texts)) for key, texts in own)
    ids = "\n".join(item.texts.get(key, ("",))[0].strip('"') for key in lists.id_keys)
    return Alignable(signature, " ".join(texts[0] for _, texts in own), ids)


def _recorded(node: _Node) -> Recorded:
    leaves = sorted((key, records[0]) for key, records in node.leaves())
    translation = frozenset((key, record.translation) for key, record in leaves)
    if not _has_source(node):
        return Recorded(None, translation)
    # An outdated record is aligned by the source that it was last seen with.
    source = frozenset((key, each.outdated or each.source) for key, each in leaves if each.source)
    text = " ".join(record.texts[0] for _, record in leaves if record.texts)
    return Recorded(Alignable(source, text), translation)


def _by_ids(lists: ItemLists, olds: list[_Node], recorded: list[Recorded]) -> Alignment:
    if not lists.id_keys:
        return Alignment({}, {}, {})

    def of_items(items: list[Item]) -> list[Hashable]:
        return [tuple(digest(each.texts.get(key, ())) for key in lists.id_keys) for each in items]

    def of_records(side: int) -> list[Hashable]:
        found = ({key: records[0][side] for key, records in each.leaves()} for each in olds)
        return [tuple(each.get(key) for key in lists.id_keys) for each in found]

    successors = unique_pairs(of_records(0), of_items(lists.sources))
    records = unique_pairs(of_items(lists.held), of_records(1))
    by_source = {source: record for record, source in successors.items()}
    taken = set(records.values())
    for at, source in lists.known.items():
        if at in records and source not in by_source and recorded[records[at]].source:
            successors.setdefault(records[at], source)
        elif at not in records and source in by_source and by_source[source] not in taken:
            records[at] = by_source[source]
    return Alignment(records, dict(lists.known), successors)
