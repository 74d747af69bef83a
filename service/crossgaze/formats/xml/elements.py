"""An XML file as a tree of spans, for filters that change a few places and copy the rest."""

import re
from array import array
from collections.abc import Collection, Iterator, Sequence
from html import escape
from typing import Any

import numpy as np

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.xml.element_table import ElementTable, Indexer
from crossgaze.text.markup.entities import decoded
from crossgaze.text.markup.internal_entities import DECLARATION
from crossgaze.text.markup.xml_parser import ATTRIBUTE, MARKUP
from crossgaze.text.spans import Edit, Span
from crossgaze_base.textfile import UnreadableFileError

# XML 1.0 has no way to write these characters.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FEW = 64  # up to this many elements, a loop is faster than NumPy
_AT_A_TIME = 16_384  # elements


class Node:
    """An element of an XML file. Its content is source[inner_start:inner_end].

    It is a view of a table's row, made when it is asked for, so compare two with == and not `is`.
    """

    __slots__ = ("_table", "index", "name")

    def __init__(self, table: ElementTable, index: int) -> None:
        self._table, self.index = table, index  # in the file's order
        self.name = table.names[table.kinds[index]]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and (self._table, self.index) == (other._table, other.index)

    def __hash__(self) -> int:
        return self.index

    @property
    def source(self) -> str:
        return self._table.source

    @property
    def tag(self) -> str:
        """The name with its prefix."""
        return self._table.tags[self._table.kinds[self.index]]

    @property
    def namespace(self) -> str:
        return self._table.namespaces[self._table.kinds[self.index]]

    @property
    def start(self) -> int:
        return self._table.starts[self.index]

    @property
    def inner_start(self) -> int:
        return self._table.inner_starts[self.index]

    @property
    def inner_end(self) -> int:
        start, end = self.inner_start, self.end
        return end if start == end else self._table.source.rfind("<", start, end)

    @property
    def end(self) -> int:
        return self._table.ends[self.index]

    @property
    def descendant_count(self) -> int:
        return self._table.afters[self.index] - self.index - 1

    @property
    def children(self) -> "Sequence[Node]":
        table, at = self._table, self.index + 1
        afters, found = table.afters, array("I")
        last = afters[self.index]
        if at == last:
            return ()
        while at < last:
            found.append(at)
            at = afters[at]
        return [Node(table, at) for at in found] if len(found) <= _FEW else _Nodes(table, found)

    @property
    def prefix(self) -> str:
        """The prefix with its colon, for writing a new element in the same namespace."""
        return self.tag[: self.tag.rfind(":") + 1]

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def inner(self) -> str:
        """The content as it is written, with its tags and entities."""
        return self.source[self.inner_start : self.inner_end]

    @property
    def text(self) -> str:
        """The content without tags, and with its entities decoded."""
        return self.text_between(self.inner_start, self.inner_end)

    def text_between(self, start: int, end: int) -> str:
        """The `text` of a span of the content. The span must not cut a tag."""
        if end - start <= self._table.longest_text and self.source.find("<", start, end) < 0:
            return unescaped(self.source[start:end])
        parts, size = [], 0
        for first, last, is_literal in self._texts(start, end):
            self._check_length(size := size + last - first)
            written = self.source[first:last]
            parts.append(written if is_literal else unescaped(written))
        return "".join(parts)

    @property
    def has_text(self) -> bool:
        return any(self._texts(self.inner_start, self.inner_end))

    def at(self, index: int) -> "Node":
        """The element of this file with that index. An index is cheaper to hold than a node."""
        return Node(self._table, index)

    def child(self, name: str) -> "Node | None":
        table, at = self._table, self.index + 1
        last, steps = table.afters[self.index], 0
        while at < last and table.names[table.kinds[at]] != name:
            at, steps = table.afters[at], steps + 1
            if steps == _FEW:  # each of many children may ask its parent for the same sibling
                at = table.far_children.get((self.index, name), at)
        if steps > _FEW:
            table.far_children[self.index, name] = at
        return Node(table, at) if at < last else None

    def descendants(self, *names: str) -> Iterator["Node"]:
        """The descendants with these names, or all if none is given, in the file's order."""
        for at in self._named(names):
            checkpoint()
            yield Node(self._table, at)

    def outermost(self, *names: str) -> "Sequence[Node]":
        """The descendants with one of these names that lie in no other such descendant."""
        found, after = array("I"), 0
        for at in self._named(names):
            if at >= after:
                found.append(at)
                after = self._table.afters[at]
        return _Nodes(self._table, found)

    def attributes(self) -> dict[str, Span]:
        """The span of each attribute's value, by the attribute's name with its prefix."""
        found = ATTRIBUTE.finditer(self.source, self.start, self.inner_start)
        return {each[1]: each.span(each.lastindex or 0) for each in found}

    def get(self, attribute: str) -> str:
        for each in ATTRIBUTE.finditer(self.source, self.start, self.inner_start):
            if each[1] == attribute:
                return self.value_at(each.span(each.lastindex or 0))
        return ""

    def value(self, name: str) -> str:
        """As `get`, but for the last attribute of this name with any prefix."""
        for spelt, span in reversed(self.attributes().items()):
            if spelt.rpartition(":")[2] == name:
                return self.value_at(span)
        return ""

    def value_at(self, span: Span) -> str:
        """The decoded value at a span that `attributes` gave."""
        self._check_length(span[1] - span[0])
        return unescaped(self.source[span[0] : span[1]])

    def refusal(self, problem: str) -> UnreadableFileError:
        return UnreadableFileError(f"{self._table.label}: {problem}")

    def setting(self, attribute: str, value: str) -> Edit:
        """The edit that gives an attribute this value, and adds the attribute if need be."""
        spans = self.attributes()
        if attribute in spans:
            return Edit(*spans[attribute], escape(value))
        at = max((end + 1 for _, end in spans.values()), default=self.start + 1 + len(self.tag))
        return Edit(at, at, f' {attribute}="{escape(value)}"')

    def removing(self, attribute: str) -> list[Edit]:
        """The edit that removes an attribute, if the element has it."""
        found = ATTRIBUTE.finditer(self.source, self.start, self.inner_start)
        return [Edit(*each.span(), "") for each in found if each[1] == attribute]

    def filling(self, inner: str) -> Edit:
        """The edit that replaces the content with `inner`, which is XML."""
        if self.inner_start == self.end:
            return Edit(self.end - 2, self.end, f">{inner}</{self.tag}>")
        return Edit(self.inner_start, self.inner_end, inner)

    def _check_length(self, length: int) -> None:
        if length > (most := self._table.longest_text):
            raise self.refusal(f"a text or a value in <{self.tag[:40]}> has over {most} characters")

    def _texts(self, done: int, end: int) -> Iterator[tuple[int, int, bool]]:
        """The spans between tags that are not empty, each with whether it is CDATA."""
        for match in MARKUP.finditer(self.source, done, end):
            checkpoint()
            if done < match.start():
                yield done, match.start(), False
            if match.start("cdata") < match.end("cdata"):
                yield *match.span("cdata"), True
            done = match.end()
        if done < end:
            yield done, end, False

    def _named(self, names: Collection[str]) -> Iterator[int]:
        table = self._table
        within = range(self.index + 1, table.afters[self.index])
        if not names:
            yield from within
        elif len(within) <= _FEW:
            yield from (at for at in within if table.names[table.kinds[at]] in names)
        else:
            wanted, kinds = table.kinds_named(names), np.frombuffer(table.kinds, np.uintc)
            for first in within[::_AT_A_TIME]:
                checkpoint()
                own = kinds[first : min(first + _AT_A_TIME, within.stop)]
                yield from (np.flatnonzero(np.isin(own, wanted)) + first).tolist()


class _Nodes(Sequence[Node]):
    """A long sequence of nodes, each of which is made only when it is asked for."""

    def __init__(self, table: ElementTable, indexes: "array[int]") -> None:
        self._table, self._indexes = table, indexes

    def __len__(self) -> int:
        return len(self._indexes)

    def __getitem__(self, at: Any) -> Any:
        kind = _Nodes if isinstance(at, slice) else Node
        return kind(self._table, self._indexes[at])

    def __iter__(self) -> Iterator[Node]:
        for index in self._indexes:
            checkpoint()
            yield Node(self._table, index)


def read_root(source: str, name: str, *, keeps_entities: bool = False) -> Node:
    """Parse a file's text. `name` names the file in an error."""
    indexer = Indexer(name)
    indexer.count(source)
    return Node(indexer.table(source, name, keeps_entities=keeps_entities), 0)


def root_name(source: str) -> str:
    """The root's name without its prefix. `source` may be malformed, or only a file's start."""
    tags = DECLARATION.sub("", re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", source))
    match = re.search(r"<(?:[\w.-]++:)?([\w.-]++)", tags)
    return match[1] if match else ""


def unescaped(xml: str) -> str:
    return decoded(xml) if "&" in xml else xml


def escaped(text: str) -> str:
    return escape(_FORBIDDEN.sub("\ufffd", text), quote=False)
