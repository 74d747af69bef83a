"""A string that is an element's text, in formats whose strings hold no elements of their own."""

import re
from dataclasses import dataclass

from crossgaze.formats.resources.strings import Dialect, SourceString
from crossgaze.formats.resources.tree.members import Value
from crossgaze.formats.xml.elements import Node, escaped, unescaped
from crossgaze.text.markup.xml_parser import MARKUP
from crossgaze.text.spans import Edit

_LINE_END = re.compile(r"\r{1,2}\n|\r")
_REFERENCE = re.compile(r"&(?:#0*+(?P<decimal>\d{0,7}+)|#x0*+(?P<hex>\w{0,6}+)|\w++);")
_TO_SPELL = re.compile(r"\r\n?|\n")


@dataclass(slots=True, kw_only=True)
class ElementText(Value):
    """The text of an element, with its references and CDATA sections undone."""

    node: Node
    line_end: str

    def source_string(self, dialect: Dialect) -> SourceString:
        return SourceString(self.text, dialect, self.text)

    def edits(self, translation: str | None, source: Value) -> list[Edit]:
        if translation is None or translation == self.text:
            return []
        xml = as_xml(translation, self.line_end)
        if self.node.inner.startswith("<![CDATA[") and "\r" not in translation:
            xml = f"<![CDATA[{unescaped(xml).replace(']]>', ']]]]><![CDATA[>')}]]>"
        return [self.node.filling(xml)]


def text_of(xml: str) -> str:
    """The text that a parser reads from well-formed content, in which any line end is a \\n."""
    xml, parts, done = _LINE_END.sub("\n", xml), [], 0
    for markup in MARKUP.finditer(xml):
        parts += [_REFERENCE.sub(_meaning, xml[done : markup.start()]), markup["cdata"] or ""]
        done = markup.end()
    return "".join([*parts, _REFERENCE.sub(_meaning, xml[done:])])


def as_xml(text: str, line_end: str) -> str:
    """A parser would drop a literal carriage return, so that is written as a reference."""
    spellings = {"\n": line_end, "\r": "&#13;", "\r\n": "&#13;&#10;"}
    return _TO_SPELL.sub(lambda each: spellings[each[0]], escaped(text))


def _meaning(reference: re.Match[str]) -> str:
    """HTML's rules would read the numbers from 128 to 159 as characters of Windows-1252."""
    if reference["decimal"] or reference["hex"]:
        return chr(int(reference["decimal"]) if reference["decimal"] else int(reference["hex"], 16))
    return unescaped(reference[0])
