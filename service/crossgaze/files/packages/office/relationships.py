"""How the parts of an Office file name each other, and what type each has."""

import posixpath
from dataclasses import dataclass
from urllib.parse import unquote

from crossgaze.files.elements import Node, read_root
from crossgaze.files.packages.archive import Archive
from crossgaze_models.textfile import UnreadableFileError

_BY_ROOT = {
    "document": "a Word document; name it .docx",
    "presentation": "a PowerPoint presentation; name it .pptx",
    "workbook": "an Excel workbook; name it .xlsx",
}


@dataclass(frozen=True)
class Relationship:
    id: str
    kind: str  # the last word of its type, on which Transitional and Strict files agree
    part: str


class Package:
    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self._by_spelling = {_spelling(part): part for part in archive.parts}

    def root(self, part: str) -> Node:
        return read_root(self.archive.text(part), self.archive.label(part))

    def main(self, root_name: str) -> tuple[str, Node]:
        """The main part, which must be of the type that the suffix promises."""
        name = self.archive.name
        parts = [each.part for each in self.related("") if each.kind == "officeDocument"]
        if not parts and "mimetype" in self.archive:
            raise UnreadableFileError(
                f"{name} is an OpenDocument file or an EPUB book; give it its own suffix"
            )
        if not parts:
            raise UnreadableFileError(f"{name} is damaged, or is a zip archive with no document")
        if parts[0].endswith(".bin"):
            raise UnreadableFileError(f"{name} is a binary workbook; save a copy as .xlsx")
        root = self.root(parts[0])
        if root.name != root_name:
            found = _BY_ROOT.get(root.name, "not a Word, PowerPoint or Excel file")
            raise UnreadableFileError(f"{name} is {found}")
        return parts[0], root

    def related(self, part: str) -> list[Relationship]:
        """Those that lead into the package, which is itself "". A target may be missing."""
        folder, name = posixpath.split(part)
        listing = self._by_spelling.get(_spelling(posixpath.join(folder, "_rels", f"{name}.rels")))
        found = []
        for node in self.root(listing).children if listing else ():
            if node.get("TargetMode") != "External":
                target = posixpath.join("/", folder, node.get("Target").replace("\\", "/"))
                target = posixpath.normpath(target).lstrip("/")
                kind = node.get("Type").rpartition("/")[2]
                stored = self._by_spelling.get(_spelling(target), target)
                found.append(Relationship(node.get("Id"), kind, stored))
        return found


def attribute(node: Node | None, name: str) -> str:
    """Whatever its prefix. An element that is absent has none."""
    if node is None:
        return ""
    spelt = next((each for each in node.attributes() if each.rpartition(":")[2] == name), name)
    return node.get(spelt)


def relationship_id(node: Node) -> str:
    return next((node.get(each) for each in node.attributes() if each.endswith(":id")), "")


def vocabulary(node: Node) -> str:
    """Such as "drawingml/main", for the Transitional namespace and for the Strict one."""
    return "/".join(node.namespace.replace("/2006", "").split("/")[-2:])


def _spelling(part: str) -> str:
    return unquote(part).replace("\\", "/").lstrip("/").lower()
