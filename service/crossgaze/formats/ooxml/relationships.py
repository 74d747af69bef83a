"""How the parts of an Office file name each other, and what type each has."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote

from crossgaze.formats.xml.elements import Node, root_name
from crossgaze.formats.zipped.archive import Archive
from crossgaze.formats.zipped.limits import LONGEST_PLACE
from crossgaze.formats.zipped.xml_parts import XmlParts

MOST_RELATIONSHIPS = 200_000  # between parts
_ROOT_WITHIN = 4096  # characters
_BY_ROOT = {
    "document": "a Word document; name it .docx",
    "presentation": "a PowerPoint presentation; name it .pptx",
    "workbook": "an Excel workbook; name it .xlsx",
}


@dataclass(frozen=True, slots=True)
class Relationship:
    """A link from one part of the package to another."""

    id: str
    kind: str  # the last word of its type, on which Transitional and Strict files agree
    part: str


class Package(XmlParts):
    """An Office file's XML parts, with the relationships between them."""

    def __init__(self, archive: Archive, most_elements: int | None = None) -> None:
        super().__init__(archive, most_elements)
        self._by_spelling = {_spelling(part): part for part in archive.parts}
        self._related: dict[str, list[Relationship]] = {}  # by the part that has them
        self._count = 0
        self._listings: set[str] = set()

    def main(self, expected: str) -> str:
        """The main part, whose root must be the one that the suffix promises."""
        archive = self.archive
        parts = [each.part for each in self.related("") if each.kind == "officeDocument"]
        if not parts and "mimetype" in archive:
            raise archive.refusal("is an OpenDocument file or an EPUB book; give it its own suffix")
        if not parts:
            raise archive.refusal("is damaged, or is a zip archive with no document")
        if parts[0].endswith(".bin"):
            raise archive.refusal("is a binary workbook; save a copy as .xlsx")
        # It is parsed now only to be refused, so that all parts are counted before any is built.
        is_expected = root_name(self.text(parts[0])[:_ROOT_WITHIN]) == expected
        if not is_expected and (found := self.root(parts[0]).name) != expected:
            other = _BY_ROOT.get(found, "not a Word, PowerPoint or Excel file")
            raise archive.refusal(f"is {other}")
        return parts[0]

    def related(self, part: str) -> list[Relationship]:
        """A part's relationships within the package, which is itself "". A target may be
        missing."""
        folder, name = posixpath.split(part)
        listing = self._by_spelling.get(_spelling(posixpath.join(folder, "_rels", f"{name}.rels")))
        if listing and part not in self._related:
            if listing in self._listings:  # parts whose names differ only in case share one
                self._add_up(self.root(listing), self.root(listing).descendant_count)
            self._listings.add(listing)
            self._related[part] = list(self._listed(listing, folder))
        return self._related.get(part, [])

    def _add_up(self, node: Node, count: int) -> None:
        self._count += count
        if self._count > MOST_RELATIONSHIPS:
            raise node.refusal(f"the parts have over {MOST_RELATIONSHIPS} relationships")

    def _listed(self, listing: str, folder: str) -> Iterator[Relationship]:
        for node in self.root(listing).children:
            if node.get("TargetMode") != "External":
                self._add_up(node, 1)
                target = posixpath.join("/", folder, node.get("Target").replace("\\", "/"))
                target = posixpath.normpath(target).lstrip("/")
                kind = node.get("Type").rpartition("/")[2]
                # The name of a part that is missing is only for a message.
                stored = self._by_spelling.get(_spelling(target), target[:LONGEST_PLACE])
                yield Relationship(node.get("Id"), kind, stored)


def relationship_id(node: Node) -> str:
    return next((node.get(each) for each in node.attributes() if each.endswith(":id")), "")


@lru_cache(maxsize=256)
def vocabulary(namespace: str) -> str:
    """A namespace's short name, such as "drawingml/main", in Transitional and Strict files
    alike."""
    return "/".join(namespace.replace("/2006", "").split("/")[-2:])


def _spelling(part: str) -> str:
    return unquote(part).replace("\\", "/").lstrip("/").lower()
