"""Gather what a part of a long JSON or YAML file must know about the other parts.

A convention such as plural keys depends on all of an object's children, and a part has only some.
"""

from array import array
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.resources.dedup import repeated
from crossgaze.formats.resources.json_yaml.conventions import DESCRIPTORS, describes, plural_form
from crossgaze.formats.resources.resource import TextFile
from crossgaze.formats.resources.tree.builder import Container
from crossgaze.formats.resources.tree.list_items import ID_NAMES, IDENTIFIER, text_of
from crossgaze.formats.resources.tree.members import Member

_KEYS_KEPT = 16  # more than any convention allows side by side
_MOST_FORMS = 100_000
_MOST_FORM_CHARACTERS = 8_000_000


@dataclass
class ContainerStats:
    """Facts about all the children of an object or a list that is too long to be held."""

    count: int = 0
    texts: int = 0
    keys: set[str] = field(default_factory=set)  # enough of them to recognize a convention
    descriptors: list[str] = field(default_factory=lambda: [*DESCRIPTORS])  # that all children fit
    forms: dict[str, dict[str, Member]] = field(default_factory=dict)  # by family and category
    own_ids: dict[str, int | None] = field(default_factory=dict)
    item_ids: "dict[str, array[int]]" = field(
        default_factory=lambda: {name: array("q") for name in ID_NAMES}
    )
    id_name: str | None = None
    only_long_child: Member | None = None  # if it has no other child


class StatsCollector:
    def __init__(self, file: TextFile, is_note: Callable[[str], bool]) -> None:
        self._file, self._is_note = file, is_note
        self._all_stats: dict[Member, ContainerStats] = {}
        self._forms = self._form_characters = 0

    def add(self, container: Container, children: Sequence[Member]) -> None:
        parent = container.member
        stats = self._all_stats.setdefault(parent, ContainerStats())
        stats.count += len(children)
        for child in children:
            checkpoint()
            stats.texts += child.role == "text"
            if len(stats.keys) < _KEYS_KEPT or child.key == "defaultMessage":
                stats.keys.add(child.key[:100])
            own = self._all_stats.get(child)
            stats.only_long_child = child if own and stats.count == 1 else None
            if stats.descriptors and not self._is_note(child.key):
                keys = own.keys if own else {each.key for each in child.children}
                stats.descriptors = [each for each in stats.descriptors if describes(each, keys)]
            if parent.is_list:
                _note_ids(stats, child, own)
            elif child.key in ID_NAMES:
                stats.own_ids[child.key] = _id_hash(child.value.text if child.value else "")
            else:
                self._note_form(stats, child)

    def finish(self) -> Mapping[Member, ContainerStats]:
        for stats in self._all_stats.values():
            checkpoint()
            distinct = (name for name, ids in stats.item_ids.items() if ids and not repeated(ids))
            stats.id_name, stats.item_ids = next(distinct, None), {}
        return self._all_stats

    def _note_form(self, stats: ContainerStats, child: Member) -> None:
        """A plural's forms may stand anywhere among their siblings, so all are held."""
        if not (form := plural_form(child, self._file)):
            return
        child.form = form
        stats.forms.setdefault(form.family, {})[form.category] = child
        self._forms += 1
        self._form_characters += child.end - child.start + len(child.lead + (child.after or ""))
        if self._forms > _MOST_FORMS or self._form_characters > _MOST_FORM_CHARACTERS:
            raise self._file.fault(
                child.start,
                f"plural keys such as _one number over {_MOST_FORMS}, or have over "
                f"{_MOST_FORM_CHARACTERS} characters; split the file",
            )


def _note_ids(stats: ContainerStats, item: Member, own: ContainerStats | None) -> None:
    for name in list(stats.item_ids):
        found = own.own_ids.get(name) if own else _id_hash(text_of(item, name))
        if found is None:
            del stats.item_ids[name]
        else:
            stats.item_ids[name].append(found)


def _id_hash(text: str) -> int | None:
    return hash(text) if IDENTIFIER.fullmatch(text) else None
