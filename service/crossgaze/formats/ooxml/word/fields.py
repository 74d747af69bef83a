"""Word's fields: an instruction, which is never translated, and a result, which may be text.

A complex field is three marks among the runs: its start, the start of its result, and its end.
They nest, and may lie in different paragraphs.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from crossgaze.formats.ooxml.run_properties import properties_of
from crossgaze.formats.runs.pieces import Piece, Role, text_of
from crossgaze.formats.xml.elements import Node
from crossgaze.formats.zipped.patches import Xml
from crossgaze.text.markup.blocks import has_prose

# Fields whose result is typed text, or repeats translated text. REF's switches ask for a number.
_TEXT = re.compile(
    r"\s*(?:HYPERLINK|TOC|FORMTEXT|TITLE|SUBJECT|(?:STYLE)?REF(?!.*\\[nprsw]))\b", re.I | re.S
)
_NO_WORD = re.compile(r"\s*(?:NOTEREF|XE|TC|TA|RD|SET|ASK|PRIVATE|ADVANCE)\b", re.I)
_BOX = re.compile(r"\s*(?:FORMCHECKBOX|SYMBOL|INCLUDEPICTURE|SHAPE|AUTONUM\w*|LISTNUM)\b", re.I)
_LONGEST_INSTRUCTION = 1000  # characters; the rest is not read
MOST_OPEN = 10_000


def is_text_field(instruction: str) -> bool:
    return _TEXT.match(instruction) is not None


@dataclass
class _Field:
    """A complex field whose end has not been reached."""

    name: str
    instruction: str = ""
    has_result: bool = False


class Fields:
    """The complex fields that are open, as a story is read."""

    def __init__(self, reasons: list[str]) -> None:
        self._opened: list[_Field] = []
        self._copied: _Field | None = None  # the outermost one that is being copied as it is
        self._reasons = reasons  # the story's list of reasons why text is left as it is

    def computed(self, instruction: str, result: str, xml: Xml) -> Piece:
        if has_prose(result):
            name = "".join(instruction.split(maxsplit=1)[:1])[:40]
            self._reasons.append(
                f"the result of the field {name} is computed, and is left as it is"
            )
        role: Role = "picture" if _BOX.match(instruction) else "word"
        return Piece("void" if _NO_WORD.match(instruction) else role, result, xml=xml)

    def gathered(self, children: Iterable[tuple[Piece, Node]]) -> Iterator[Piece]:
        """Make each computed field one piece. A text field's result stays between two walls that
        name each other. Part of a field that goes on in another paragraph is a wall too."""
        held: list[Piece] = []
        is_whole = False  # what is held began with its field's start
        for piece, node in children:
            mark = node.value("fldCharType") if node.name == "fldChar" else ""
            if piece.role == "group":  # its own children have been through here
                if held:
                    yield self._share(held)
                yield piece
                held, is_whole = [], False
                continue
            if mark == "begin":
                if len(self._opened) == MOST_OPEN:
                    raise node.refusal(f"over {MOST_OPEN} fields lie within each other")
                self._opened.append(_Field(f"field {node.start}"))
                if self._copied is None:
                    self._copied, is_whole = self._opened[-1], True
            if self._copied is None:
                ends = self._opened.pop().name if mark == "end" and self._opened else ""
                yield Piece("wall", xml=piece.xml, ends=ends) if mark else piece
                continue
            field = self._opened.pop() if mark == "end" else self._opened[-1]
            run = piece.style.run
            xml = in_own_run(run, node) if run else piece.xml
            held.append(Piece("void", piece.text if field.has_result else "", xml=xml))
            field.has_result |= mark == "separate"
            if node.name == "instrText" and len(field.instruction) < _LONGEST_INSTRUCTION:
                field.instruction += node.text[: 4 * _LONGEST_INSTRUCTION]
            if field is not self._copied:
                continue
            if mark == "separate" and is_text_field(field.instruction):
                name, is_link = field.name * is_whole, "HYPERLINK" in field.instruction.upper()
                yield Piece("wall", xml=_xml(held), starts=name, link=name * is_link)
            elif mark == "end" and is_whole:
                yield self.computed(field.instruction, text_of(held), _xml(held))
            elif mark == "end":
                yield self._share(held)
            else:
                continue
            held, self._copied, is_whole = [], None, False
        if held:
            yield self._share(held)

    def _share(self, held: list[Piece]) -> Piece:
        instruction = self._copied.instruction if self._copied else ""
        return Piece("wall", xml=self.computed(instruction, text_of(held), _xml(held)).xml)


def in_own_run(run: Node, child: Node) -> Xml:
    properties = properties_of(run)
    return [
        (run.start, properties.end if properties else run.inner_start),
        child.span,
        f"</{run.tag}>",
    ]


def _xml(pieces: list[Piece]) -> Xml:
    return [part for each in pieces for part in each.xml]
