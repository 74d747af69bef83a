"""The base of the resources that are written in XML, such as Android's strings and XLIFF."""

import re
from collections.abc import Collection, Iterator
from functools import partial
from typing import ClassVar

from crossgaze.formats import charsets
from crossgaze.formats.resources.resource import Changes, Part, PartReader, TextFile
from crossgaze.formats.resources.tree.members import Member, Role, Value
from crossgaze.formats.resources.tree.resource import TreeResource
from crossgaze.formats.resources.tree.xml_windows import Cuts, Window, windows
from crossgaze.formats.xml.elements import Node, read_root, root_name
from crossgaze.text.markup.internal_entities import REFERENCE
from crossgaze.text.markup.xml_parser import declared_entities, prolog_end
from crossgaze.text.spans import Edit, with_edits
from crossgaze_base.textfile import Decoded

_COMMENT_AFTER = re.compile(r"[ \t]*+<!--(?:(?!--)[^\r\n])*+-->(?=[ \t]*+[\r\n])")
_DOCTYPE_END = re.compile(
    r"""<!--.*?--> | <!DOCTYPE(?:[^\[>"']++|"[^"]*+"|'[^']*+')*+
    (?: \[(?:<!--.*?-->|[^\]"']|"[^"]*+"|'[^']*+')*+ )? (?P<end>[\]>])""",
    re.DOTALL | re.VERBOSE,
)


class XmlResource(TreeResource):
    declaration = charsets.XML
    # The elements between whose children a file may be cut, and those that are translated.
    _containers: ClassVar[Collection[str]]
    _entries: ClassVar[Collection[str]]
    _cuts: ClassVar[Cuts] = Cuts()
    _keeps_entities: ClassVar[bool] = False  # its values are XML, with references as they stand
    _items_before = 0  # in the root's first child, where a window starts within that

    def _in_parts(self) -> Iterator[PartReader]:
        found = windows(
            self.source,
            self._containers,
            self._entries,
            self._cuts,
            keeps_entities=self._keeps_entities,
        )
        return (partial(self._part_in, each) for each in found)

    def _part_in(self, window: Window) -> Part:
        own, opening = self._for_a_part(), window.opening(self.source.text)
        text = opening + self.source.text[slice(*window.span)] + window.closing()
        own.source = TextFile(self.file, Decoded(text, self.source.encoding, False))
        first_line = self.source.line_at(window.span[0])
        own.source.lines_before = first_line - own.source.line_at(len(opening))
        if window.at_start and window.at_start.outer:
            own._items_before = window.siblings_before
        part = own._whole()
        self.language = own.language
        return Part(window.span, part.entries, lambda *given: window.inside(part.write(*given)))

    def _root_element(self, file: TextFile, name: str) -> Node:
        root = read_root(file.text, file.name, keeps_entities=self._keeps_entities)
        if root.name != name:
            raise file.fault(root.start, f"its root element is <{root.tag[:40]}>, not <{name}>")
        if file is self.source and not self._is_in_parts:
            self._namespaces = {
                each: root.get(each) for each in root.attributes() if "xmlns:" in each
            }
        return root

    def _written(self, changes: Changes) -> str:
        """New text may use a prefix or an entity that only the source declares."""
        text = super()._written(changes)
        if self._keeps_entities and self.existing and text != self.existing.text:
            text = _with_entities(text, self.source.text, self.existing.line_end)
        missing = {
            name: address
            for name, address in self._namespaces.items()
            if re.search(rf"[<\s]{re.escape(name[len('xmlns:') :])}:\w", text)
        }
        if not (self.existing and missing and text != self.existing.text):
            return text
        root = read_root(text, self.existing.name, keeps_entities=self._keeps_entities)
        return with_edits(
            text, [root.setting(*each) for each in missing.items() if not root.get(each[0])]
        )


def member_of(node: Node, key: str, role: Role = "text", value: Value | None = None) -> Member:
    """The member for an element, together with any comment that follows it on its line."""
    comment = _COMMENT_AFTER.match(node.source, node.end)
    return Member(key, node.start, comment.end() if comment else node.end, value, role)


def _with_entities(text: str, source: str, line_end: str) -> str:
    """A translated file with the source's declarations that it lacks, if it uses any of them."""
    own = declared_entities(text)
    missing = {name: each for name, each in declared_entities(source).items() if name not in own}
    if not missing or missing.keys().isdisjoint(REFERENCE.findall(text)):
        return text
    lines = "".join(f"{line_end}  {source[slice(*each.span)]}" for each in missing.values())
    body = prolog_end(text)
    doctype = next((each for each in _DOCTYPE_END.finditer(text, 0, body) if each["end"]), None)
    if doctype is None:
        at, added = (
            text.index("<", body),
            f"<!DOCTYPE {root_name(text)} [{lines}{line_end}]>{line_end}",
        )
    elif doctype["end"] == "]":
        at, added = len(text[: doctype.start("end")].rstrip()), lines
    else:
        at, added = doctype.start("end"), f" [{lines}{line_end}]"
    return with_edits(text, [Edit(at, at, added)])
