"""The filter for PowerPoint presentations."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from crossgaze.formats.filter import Report
from crossgaze.formats.ooxml.drawings import DRAWN, drawn
from crossgaze.formats.ooxml.filter import OfficeFile, Part, content_unit
from crossgaze.formats.ooxml.relationships import relationship_id
from crossgaze.formats.ooxml.slide_fitting import FITTED, Fitting
from crossgaze.formats.runs.pieces import Piece
from crossgaze.formats.xml.elements import Node
from crossgaze.formats.zipped.filter import Found, TextUnit
from crossgaze.formats.zipped.patches import Patch, Patches

_TEMPLATES = {
    "slideLayout": "layout",
    "slideMaster": "slide master",
    "notesMaster": "notes master",
    "handoutMaster": "handout master",
}
# A template's other placeholders hold prompts, which no audience sees.
_REPEATED = ("ftr", "hdr", "dt", "sldNum")


class SlideDeck(OfficeFile):
    """The filter for a presentation: its slides, notes, comments, layouts and masters."""

    root_name = "presentation"

    def _gather(self, main: Part) -> None:
        self._fitting = Fitting(main)
        related = {each.id: each.part for each in self._package.related(main.name)}
        seen: set[str] = set()
        listed = main.root.child("sldIdLst")
        for number, slide in enumerate(listed.children if listed else (), 1):
            if (name := related.get(relationship_id(slide))) and name not in seen:
                seen.add(name)
                self._add(name, "slide", f"slide {number}")
                self._add_related(name, f"slide {number}", DRAWN)
                self._add_related(name, f"slide {number}, notes", ["notesSlide", *DRAWN])
                self._add_related(name, f"slide {number}, comments", ["comments"])
        self._add_related(main.name, "", [*_TEMPLATES, *DRAWN])
        self._fitting.check(self._parts.values())

    def _texts_in(self, part: Part) -> Iterator[Found]:
        where, after = part.where or _template_name(part), 0
        for node in chain([part.root], part.root.descendants()):
            if node.index < after:
                continue
            if part.kind == "comments" and node.name == "text":
                yield content_unit(node, where)
            elif part.kind not in _TEMPLATES or not _is_prompt(node):
                for found in drawn(node, where, self._proofing):
                    if node.name == "p" and part.kind in FITTED and isinstance(found, TextUnit):
                        found = replace(found, rewrite=partial(self._noted, part, node, found))
                    yield found
                continue
            after = node.index + node.descendant_count + 1

    def _noted(self, part: Part, node: Node, unit: TextUnit, new: list[Piece]) -> Iterable[Patch]:
        self._fitting.note(part, node, new)
        return unit.rewrite(new)

    def _finish(self, patches: Patches, report: Report) -> None:
        super()._finish(patches, report)
        for part in self._parts.values():
            where = part.where or _template_name(part)
            patches.add(part.name, self._fitting.patches(part, where, report))


def _template_name(part: Part) -> str:
    content, kind = part.root.child("cSld"), _TEMPLATES.get(part.kind, "slide master")
    return f"{kind} {content.get('name')[:80]!r}" if content and content.get("name") else kind


def _is_prompt(node: Node) -> bool:
    placeholder = next(node.descendants("ph"), None) if node.name == "sp" else None
    return placeholder is not None and placeholder.get("type") not in _REPEATED
