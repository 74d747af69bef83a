"""An archive's XML parts. Each is counted when it is found, and parsed when it is first needed."""

from crossgaze.formats.xml.element_table import Indexer
from crossgaze.formats.xml.elements import Node
from crossgaze.formats.zipped.archive import Archive
from crossgaze.formats.zipped.limits import LONGEST_TEXT


class XmlParts:
    """The XML parts of one archive, whose elements count together towards its limit."""

    def __init__(
        self, archive: Archive, most_elements: int | None = None, *, strip: bool = False
    ) -> None:
        """With `strip`, white space may come before a part's XML declaration."""
        self.archive, self._strip = archive, strip
        self._indexer = Indexer(archive.name, most_elements, LONGEST_TEXT)
        self._texts: dict[str, str] = {}
        self._roots: dict[str, Node] = {}

    def text(self, part: str) -> str:
        if part not in self._texts:
            text = self.counted(self.archive.text(part))
            self._texts[part] = text.lstrip() if self._strip else text
        return self._texts[part]

    def counted(self, text: str) -> str:
        """Count a part that the caller holds in another form."""
        self._indexer.count(text)
        return text

    def root(self, part: str) -> Node:
        if part not in self._roots:
            table = self._indexer.table(self.text(part), self.archive.label(part))
            self._roots[part] = Node(table, 0)
        return self._roots[part]
