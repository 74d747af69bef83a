"""Build the tree of a JSON or YAML file. A long file's members are packed away in groups."""

import io
import pickle
import sys
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from operator import attrgetter
from typing import Any, NamedTuple

from crossgaze.formats.resources import limits
from crossgaze.formats.resources.resource import TextFile
from crossgaze.formats.resources.tree.members import Member, Value

_MOST_INDENT = 1000
# It is called with a long container and each group of its children, or one child that is long too.
Listener = Callable[["Container", Sequence[Member]], None]


@dataclass(eq=False, slots=True)
class Container:
    """An object or a list that is being built."""

    member: Member
    parent: "Container | None"
    waiting: list[Member] = field(default_factory=list)  # children that are in no group yet

    def path(self) -> list[Member]:
        """The members of the containers from the outermost to this one."""
        return [*(self.parent.path() if self.parent else ()), self.member]


class PackedSiblings(NamedTuple):
    """A group of adjacent children of a long container, pickled and compressed."""

    container: Container
    packed: bytes

    def unpacked(self) -> Member:
        """A copy of the container that spans these children alone."""
        children: list[Member] = pickle.loads(zlib.decompress(self.packed))
        start, end = children[0].start, children[-1].end
        own = self.container.member
        return replace(own, start=start, end=end, inside=(start, end), children=children, edits=())


class TreeBuilder:
    """The tree so far. A parser opens and closes each container, and adds each complete child.

    A container of over `longest` characters keeps no children. They are in `groups`, in the file's
    order, except for the groups that `is_wanted` turns down.
    """

    def __init__(
        self,
        file: TextFile,
        longest: int = sys.maxsize,
        listener: Listener = lambda *_: None,
        is_wanted: Callable[[Member], bool] = bool,
    ) -> None:
        self._file, self._longest = file, longest
        self._listener, self._is_wanted = listener, is_wanted
        self.groups: list[PackedSiblings] = []
        self.keeps_all = longest == sys.maxsize
        self._open: list[Container] = []
        self._long = 0  # how many of the open containers, from the outermost, are long
        self._closed_long: Member | None = None

    def open(self, member: Member, opening: int) -> None:
        if opening - member.start > limits.LONGEST_ENTRY and member.key_end:
            raise self._file.fault(member.start, limits.ENTRY_TOO_LONG)
        self._open.append(Container(member, self._open[-1] if self._open else None))

    def add(self, child: Member) -> None:
        if child is self._closed_long:
            self._listener(self._open[-1], [child])
            return
        if child.end - child.start > limits.LONGEST_ENTRY and not child.children:
            raise self._file.fault(child.start, limits.ENTRY_TOO_LONG)
        self._reach(child.end)
        self._open[-1].waiting.append(child)

    def close(self, opening: int | None, end: int) -> None:
        """The first child's comments may start at `opening`. A block of YAML has none."""
        self._reach(end)
        if self._long == len(self._open):
            self._pack(self._open[-1])
            self._long, self._closed_long = self._long - 1, self._open.pop().member
        else:
            container = self._open.pop()
            self._adopt(container.member, container.waiting, opening)

    def _reach(self, position: int) -> None:
        oldest, opened = position - self._longest, self._open
        while self._long < len(opened) and opened[self._long].member.start < oldest:
            if self._long:
                self._pack(opened[self._long - 1])
            self._long += 1
        waiting = opened[self._long - 1].waiting if self._long else ()
        if waiting and position - waiting[0].start > limits.PART:
            self._pack(opened[self._long - 1])

    def _adopt(self, member: Member, children: list[Member], opening: int | None) -> None:
        if opening is not None or not children:
            member.adopt(children, self._file, opening or 0)
            return
        start = children[0].start
        if (indent := self._file.column_at(start)) > _MOST_INDENT:
            raise self._file.fault(start, f"it is indented by over {_MOST_INDENT} spaces")
        member.adopt(children, self._file, start, self._file.line_end + " " * indent)

    def _pack(self, container: Container) -> None:
        children, container.waiting = container.waiting, []
        if not children:
            return
        own = replace(container.member)
        is_block = container.parent is not None and not own.separator
        self._adopt(own, children, None if is_block else children[0].start)
        self._listener(container, children)
        if self._is_wanted(own):
            pickler = pickle.Pickler(packed := io.BytesIO())
            pickler.dispatch_table = _AS_ARGUMENTS
            pickler.dump(children)
            self.groups.append(PackedSiblings(container, zlib.compress(packed.getbuffer(), 1)))


def _as_arguments(kind: type) -> Callable[[Any], Any]:
    """A reducer for pickle, several times as fast as its own for a class with slots."""
    values = attrgetter(*(each.name for each in fields(kind)))
    return lambda instance: (kind, values(instance))


_AS_ARGUMENTS: dict[type, Callable[[Any], Any]] = {
    kind: _as_arguments(kind) for kind in (Member, Value)
}
