"""An index of where each element of an XML file starts and ends, at 20 bytes an element."""

import sys
from array import array
from collections.abc import Collection

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.markup.xml_parser import (
    ATTRIBUTE,
    MOST_IN_NAMES,
    TOO_MANY_NAMES,
    check_xml_file,
    scan,
)
from crossgaze_base.textfile import UnreadableFileError

MOST_ELEMENTS = 2_000_000
MOST_DECLARATIONS = 10_000  # of namespaces that are in force at once
LONGEST_NAME = 1000  # of an element, together with its namespace


class ElementTable:
    """The elements of one file in parallel arrays, with a row for each in the file's order.

    An element's kind is a number for its tag and namespace. It indexes the lists of those.
    """

    def __init__(self, source: str, label: str, indexer: "Indexer") -> None:
        self.source, self.label, self.longest_text = source, label, indexer.longest_text
        self.starts, self.inner_starts, self.ends = array("I"), array("I"), array("I")
        self.afters = array("I")  # the first row after the element's descendants
        self.kinds = array("I")
        self.tags, self.names, self.namespaces = indexer.tags, indexer.names, indexer.namespaces
        self.far_children: dict[tuple[int, str], int] = {}  # a cache for `Node.child`
        self._by_name = indexer.by_name

    def kinds_named(self, names: Collection[str]) -> list[int]:
        return [kind for name in names for kind in self._by_name.get(name, ())]


class Indexer:
    """The builder of the tables of one file, or of all parts of an archive, which share limits."""

    def __init__(self, name: str, most: int | None = None, longest_text: int = sys.maxsize) -> None:
        self._name, self._most, self.longest_text = name, most or MOST_ELEMENTS, longest_text
        self._count = self._in_names = 0
        self._kinds: dict[tuple[str, str], int] = {}
        self.tags, self.names, self.namespaces = list[str](), list[str](), list[str]()  # by kind
        self.by_name: dict[str, list[int]] = {}

    def count(self, source: str) -> None:
        """Refuse too many elements before any is parsed. Comments are as slow, so they count."""
        self._count += source.count("<")
        checkpoint()
        self._count -= source.count("</")
        if self._count > self._most:
            raise UnreadableFileError(f"{self._name} has over {self._most} elements; split it")

    def table(self, source: str, label: str, *, keeps_entities: bool = False) -> ElementTable:
        """`source` has been through `count`. `label` names it in an error."""
        check_xml_file(source, label, keeps_entities=keeps_entities)
        table = ElementTable(source, label, self)
        ends, afters, scope = table.ends, table.afters, _Scope(label)
        opened: list[int] = []
        count = 0
        for step, match in enumerate(scan(source)):
            if not step & 255:
                checkpoint()
            closes, tag = match.group("end", "tag")
            start, end = match.span()
            if closes:
                row = opened.pop()
                ends[row], afters[row] = end, count
            elif tag:
                if source.find("xmlns", start, end) >= 0:
                    scope.enter(count, source, start, end)
                if (kind := scope.kinds.get(tag)) is None:
                    kind = scope.kinds[tag] = self._kind(tag, scope.namespace(tag), label)
                row, count = count, count + 1
                table.starts.append(start)
                table.inner_starts.append(end)
                table.kinds.append(kind)
                ends.append(end)
                afters.append(count)
                if source[end - 2] != "/":
                    opened.append(row)
                    continue
            else:
                continue
            if row == scope.row:
                scope.leave()
        return table

    def _kind(self, tag: str, namespace: str, label: str) -> int:
        if (tag, namespace) not in self._kinds:
            self._in_names += (length := len(tag) + len(namespace))
            if length > LONGEST_NAME:
                problem = f"an element's name and namespace have over {LONGEST_NAME} characters"
                raise UnreadableFileError(f"{label}: {problem}")
            if self._in_names > MOST_IN_NAMES:
                raise UnreadableFileError(f"{label}: {TOO_MANY_NAMES}")
            self._kinds[tag, namespace] = len(self.tags)
            self.by_name.setdefault(name := tag.rpartition(":")[2], []).append(len(self.tags))
            self.tags.append(tag)
            self.names.append(name)
            self.namespaces.append(namespace)
        return self._kinds[tag, namespace]


class _Scope:
    """The namespaces in force. An element's declarations are undone when it ends."""

    def __init__(self, label: str) -> None:
        self.row = -1  # of the innermost open element that declares any
        self.kinds: dict[str, int] = {}  # by tag; a cache that each declaration empties
        self._label = label
        self._namespaces: dict[str, str] = {}  # by prefix
        self._hidden: list[tuple[str, str]] = []  # what each declared prefix stood for before
        self._outer: list[tuple[int, int]] = []  # earlier values of `row` and len(`_hidden`)

    def namespace(self, tag: str) -> str:
        return self._namespaces.get(tag.rpartition(":")[0], "")

    def enter(self, row: int, source: str, start: int, end: int) -> None:
        checkpoint()
        self._outer.append((self.row, len(self._hidden)))
        self.row, self.kinds = row, {}
        for each in ATTRIBUTE.finditer(source, start, end):
            name, _, prefix = each[1].partition(":")
            if name == "xmlns":
                first, last = each.span(each.lastindex or 0)
                self._hidden.append((prefix, self._namespaces.get(prefix, "")))
                self._namespaces[prefix] = source[first : min(last, first + LONGEST_NAME)]
        if len(self._hidden) > MOST_DECLARATIONS:
            problem = f"over {MOST_DECLARATIONS} namespaces are declared around one element"
            raise UnreadableFileError(f"{self._label}: {problem}")

    def leave(self) -> None:
        (self.row, length), self.kinds = self._outer.pop(), {}
        while len(self._hidden) > length:
            prefix, namespace = self._hidden.pop()
            self._namespaces[prefix] = namespace
