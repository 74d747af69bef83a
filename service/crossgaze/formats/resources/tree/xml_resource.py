"""The base of the resources that are written in XML: Android's strings and XLIFF."""

import re
from collections.abc import Collection, Iterator
from functools import partial
from typing import ClassVar

from crossgaze.formats import charsets
from crossgaze.formats.resources.resource import Changes, Part, PartReader, TextFile
from crossgaze.formats.resources.tree.members import Member, Role, Value
from crossgaze.formats.resources.tree.resource import TreeResource
from crossgaze.formats.resources.tree.xml_windows import Window, windows
from crossgaze.formats.xml.elements import Node, read_root
from crossgaze.text.spans import with_edits
from crossgaze_base.textfile import Decoded

_COMMENT_AFTER = re.compile(r"[ \t]*+<!--(?:(?!--)[^\r\n])*+-->(?=[ \t]*+[\r\n])")


class XmlResource(TreeResource):
    declaration = charsets.XML
    # The elements between whose children a file may be cut, and those that are translated.
    _containers: ClassVar[Collection[str]]
    _entries: ClassVar[Collection[str]]
    _items_before = 0  # in the root's first child, where a window starts within that

    def _in_parts(self) -> Iterator[PartReader]:
        found = windows(self.source, self._containers, self._entries)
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
        root = read_root(file.text, file.name)
        if root.name != name:
            raise file.fault(root.start, f"its root element is <{root.tag[:40]}>, not <{name}>")
        if file is self.source and not self._is_in_parts:
            self._namespaces = {
                each: root.get(each) for each in root.attributes() if "xmlns:" in each
            }
        return root

    def _written(self, changes: Changes) -> str:
        """What comes from the source may use a prefix that only the source declares."""
        text = super()._written(changes)
        missing = {
            name: address
            for name, address in self._namespaces.items()
            if re.search(rf"[<\s]{re.escape(name[len('xmlns:') :])}:\w", text)
        }
        if not (self.existing and missing and text != self.existing.text):
            return text
        root = read_root(text, self.existing.name)
        return with_edits(
            text, [root.setting(*each) for each in missing.items() if not root.get(each[0])]
        )


def member_of(node: Node, key: str, role: Role = "text", value: Value | None = None) -> Member:
    """The member for an element, together with any comment that follows it on its line."""
    comment = _COMMENT_AFTER.match(node.source, node.end)
    return Member(key, node.start, comment.end() if comment else node.end, value, role)
