"""Match the items of a list, or the rows of a table, between two files by their ids."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from crossgaze.formats.resources.resource import Item, ItemLists, Key
from crossgaze.formats.resources.tree.members import Member

ID_NAMES = ("id", "_id", "key", "slug", "uuid")
IDENTIFIER = re.compile(r"[\w.:/#@-]++", re.ASCII)
_ID_HEADING = re.compile(r"(?i)(?:.*[\W_])?(?:id|key|name|identifier|code|sku)")
_CONTEXT = re.compile(r"[a-z][\w.-]*+", re.ASCII)


class Identities(NamedTuple):
    keys: tuple[Key, ...]  # within an item, of the values that identify it
    known: dict[int, int]  # from a translated item's index to its source's


def item_lists(
    key: Key, sources: Sequence[Member], held: Sequence[Member], identities: Identities
) -> ItemLists:
    return ItemLists(
        key,
        [Item(each.key, dict(_texts(each, (), is_source=True))) for each in sources],
        [Item(each.key, dict(_texts(each, (), is_source=False))) for each in held],
        *identities,
    )


def id_name(items: Sequence[Member]) -> str | None:
    """The key under which each object of a list has an id of its own."""
    for name in ID_NAMES if items and items[0].children else ():
        ids = [text_of(each, name) for each in items]
        if all(map(IDENTIFIER.fullmatch, ids)) and len(set(ids)) == len(ids):
            return name
    return None


def objects_by_id(sources: Sequence[Member], held: Sequence[Member]) -> Identities:
    if not (name := id_name(sources)):
        return Identities((), {})
    known = _pairs(sources, held, lambda item: text_of(item, name))
    # With as many items and no id in common, the ids have been translated too.
    return Identities(((name,),) if known or len(sources) != len(held) else (), known)


def rows_by_cells(sources: Sequence[Member], held: Sequence[Member]) -> Identities:
    """Match rows by all their untranslated cells, or by the first if the rest are only remarks."""
    if not sources:
        return Identities((), {})
    translated = {cell.key for row in sources for cell in row.children if cell.role == "text"}
    theirs = {cell.key for row in held for cell in row.children}
    columns = [cell.key for cell in sources[-1].children if cell.key in theirs - translated]

    def cells(row: Member) -> tuple[str, ...]:
        texts = {cell.key: cell.value.text for cell in row.children if cell.value}
        return tuple(texts.get(each, "").strip().strip('"') for each in columns)

    if not columns:
        return Identities((), {})
    known = _pairs(sources, held, cells)
    for at, source in _pairs(sources, held, lambda row: cells(row)[0]).items():
        pairs = zip(cells(sources[source]), cells(held[at]), strict=True)
        is_another = any(a != b and all(map(_CONTEXT.fullmatch, (a, b))) for a, b in pairs)
        if at not in known and (_ID_HEADING.fullmatch(columns[0]) or not is_another):
            known[at] = source
    return Identities(tuple((each,) for each in columns), known)


def _pairs(
    sources: Sequence[Member], held: Sequence[Member], identity: Callable[[Member], Hashable]
) -> dict[int, int]:
    """Only what occurs once on each side identifies an item."""
    ours, theirs = list(map(identity, sources)), list(map(identity, held))
    in_source, in_translation = Counter(ours), Counter(theirs)
    places = {each: at for at, each in enumerate(ours) if in_source[each] == 1}
    return {
        at: places[each]
        for at, each in enumerate(theirs)
        if each in places and in_translation[each] == 1
    }


def text_of(item: Member, key: str) -> str:
    child = item.child(key)
    return child.value.text if child and child.value else ""


def _texts(member: Member, key: Key, *, is_source: bool) -> Iterator[tuple[Key, tuple[str, ...]]]:
    if member.role in ("note", "private"):
        return
    if member.value:
        yield key, (member.source if is_source else (member.value.canonical,))
    for child in member.children:
        yield from _texts(child, (*key, child.key), is_source=is_source)
