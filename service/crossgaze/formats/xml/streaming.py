"""Read an XML file as a row of small trees, one for each of its units."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

from crossgaze.formats import charsets
from crossgaze.formats.streaming import read_chunks
from crossgaze.formats.translation_memory.pair import fault
from crossgaze.text import sizes
from crossgaze_base.textfile import count_line_ends

_MOST_DEPTH = 100
_LARGEST_UNIT = 30 * sizes.WHOLE  # bytes, with all its languages and notes
_PROBLEMS = {
    expat.errors.XML_ERROR_INVALID_TOKEN: "a character is not allowed here",
    expat.errors.XML_ERROR_BAD_CHAR_REF: "a character's number is not allowed in XML",
}


@dataclass(slots=True)
class Element:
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

    def text(self) -> str:
        return "".join(each if isinstance(each, str) else each.text() for each in self.content)


# The elements around a unit, from the root, come without their content.
Unit = tuple[Element, list[Element]]


def read_units(path: Path, root: str, names: Collection[str]) -> Iterator[Unit]:
    builder = _Builder(path, root, names)
    for chunk in read_chunks(path, charsets.XML):
        yield from builder.feed(chunk)
    yield from builder.feed("", is_last=True)


class _Builder:
    def __init__(self, path: Path, root: str, names: Collection[str]) -> None:
        self._path, self._root, self._names = path, root, names
        self._around: list[Element] = []
        self._inside: list[Element] = []  # the open unit, and what is open in it
        self._done: list[Unit] = []
        self._fed = self._unit_start = self._blank_lines = 0
        self._parser = parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        parser.EntityDeclHandler = lambda *_: self._refuse("entity declarations are not allowed")
        # Under a DTD that is never read, expat would drop an unknown entity.
        parser.SkippedEntityHandler = lambda name, _: self._refuse(f"unknown entity &{name[:40]};")

    def feed(self, text: str, *, is_last: bool = False) -> list[Unit]:
        if not self._fed:  # expat allows nothing before the declaration
            self._blank_lines += count_line_ends(text, 0, len(text) - len(text.lstrip()))
            if not (text := text.lstrip()):
                return []
        content = text.encode()
        try:
            self._parser.Parse(content, is_last)
        except expat.ExpatError as error:
            self._refuse(f"malformed XML: {self._problem(error, is_last=is_last)}")
        self._fed += len(content)
        held_from = self._unit_start if self._inside else self._parser.CurrentByteIndex
        if self._fed - held_from > _LARGEST_UNIT:
            line = self._inside[0].line if self._inside else self._line
            raise fault(self._path, line, f"an entry has over {_LARGEST_UNIT} bytes")
        done, self._done = self._done, []
        return done

    @property
    def _line(self) -> int:
        return self._parser.CurrentLineNumber + self._blank_lines

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        element = Element(name.rpartition(":")[2], attributes, self._line, [])
        if len(self._inside) + len(self._around) == _MOST_DEPTH:
            self._refuse(f"elements are nested over {_MOST_DEPTH} deep")
        if self._inside:
            self._inside[-1].content.append(element)
            self._inside.append(element)
        elif not self._around and element.name != self._root:
            self._refuse(f"is not {self._root.upper()}: it begins with <{name[:40]}>")
        elif element.name in self._names:
            self._inside.append(element)
            self._unit_start = self._parser.CurrentByteIndex
        else:
            self._around = [*self._around, element]

    def _end(self, _name: str) -> None:
        if not self._inside:
            self._around = self._around[:-1]
            return
        element = self._inside.pop()
        if not self._inside:
            self._done.append((element, self._around))

    def _text(self, text: str) -> None:
        if self._inside:
            self._inside[-1].content.append(text)

    def _problem(self, error: expat.ExpatError, *, is_last: bool) -> str:
        problem = expat.ErrorString(error.code)
        if opened := self._inside or self._around:
            if is_last:
                return "the file ends too early"
            if problem == expat.errors.XML_ERROR_TAG_MISMATCH:
                return f"<{opened[-1].name[:40]}> of line {opened[-1].line} is not closed"
        return _PROBLEMS.get(problem, problem)

    def _refuse(self, cause: str) -> NoReturn:
        raise fault(self._path, self._line, cause) from None
