"""Read an XML file as a stream of small trees, one for each unit, such as a <tu> of TMX."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats import charsets
from crossgaze.formats.streaming import read_chunks
from crossgaze.text import sizes
from crossgaze.text.markup.xml_parser import Parser, errors_of_file

_LARGEST_UNIT = 30 * sizes.WHOLE  # in bytes, with all its languages and notes


@dataclass(slots=True)
class Element:
    """An element with its decoded content. Unlike a `Node`, it has no span in the file."""

    name: str  # without its prefix
    attributes: dict[str, str]
    line: int
    content: "list[str | Element]"

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute, "")

    def children(self, name: str) -> "list[Element]":
        return [each for each in self.content if isinstance(each, Element) and each.name == name]

    def child(self, name: str) -> "Element | None":
        for each in self.content:
            if isinstance(each, Element) and each.name == name:
                return each
        return None

    def outermost(self, *names: str) -> "Iterator[Element]":
        """The descendants with one of these names that lie in no other such descendant."""
        pending = self.content[::-1]
        while pending:
            checkpoint()
            if isinstance(each := pending.pop(), str):
                continue
            if each.name in names:
                yield each
            else:
                pending += reversed(each.content)

    def text(self) -> str:
        return "".join([each if isinstance(each, str) else each.text() for each in self.content])


# A unit's element, and its ancestors from the root on. The ancestors come without their content.
Unit = tuple[Element, list[Element]]


def read_units(path: Path, root: str, names: Collection[str]) -> Iterator[Unit]:
    chunks = read_chunks(path, charsets.XML)
    if first := next(filter(str.strip, chunks), ""):
        start = len(first) - len(first.lstrip())  # expat allows nothing before the declaration
        with errors_of_file(str(path)):
            yield from UnitParser(first, start, names, root).units(chain([first[start:]], chunks))


class UnitParser(Parser):
    """A parser that builds a tree for each outermost element with one of the `names`."""

    def __init__(self, source: str, start: int, names: Collection[str], root: str = "") -> None:
        super().__init__(source, start)
        self._unit_names, self._root = names, root
        self._ancestors: list[Element] = []
        self._inside: list[Element] = []  # the open unit, and the elements that are open in it
        self._done: list[Unit] = []
        self._unit_start = 0  # in bytes
        self._expat.buffer_text, self._expat.CharacterDataHandler = True, self._text
        # Under a DTD that is never read, expat would silently drop an unknown entity.
        self._expat.SkippedEntityHandler = lambda name, _: self._refuse(
            f"unknown entity &{name[:40]};"
        )

    def units(self, pieces: Iterable[str]) -> Iterator[Unit]:
        fed = 0
        with closing(self):
            for piece in pieces:
                fed += self.feed(piece)
                held_from = self._unit_start if self._inside else self._expat.CurrentByteIndex
                if fed - held_from > _LARGEST_UNIT:
                    place = self._open[len(self._ancestors)][1:] if self._inside else None
                    self._refuse(f"an entry has over {_LARGEST_UNIT} bytes", place)
                yield from self._done
                self._done.clear()
            self.feed("", is_last=True)
            yield from self._done

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        Parser._start(self, name, attributes)
        line = self._open[-1][1] + self._lines_before
        element = Element(name.rpartition(":")[2], attributes, line, [])
        if self._inside:
            self._inside[-1].content.append(element)
            self._inside.append(element)
        elif not self._ancestors and self._root not in ("", element.name):
            self._refuse(f"is not {self._root.upper()}: it begins with <{name[:40]}>")
        elif element.name in self._unit_names:
            self._inside.append(element)
            self._unit_start = self._expat.CurrentByteIndex
        else:  # a new list, since the finished units share the old one
            self._ancestors = [*self._ancestors, element]

    def _end(self, name: str) -> None:
        self._open.pop()
        if not self._inside:
            self._ancestors = self._ancestors[:-1]
            return
        element = self._inside.pop()
        if not self._inside:
            self._done.append((element, self._ancestors))

    def _text(self, text: str) -> None:
        if self._inside:
            self._inside[-1].content.append(text)
