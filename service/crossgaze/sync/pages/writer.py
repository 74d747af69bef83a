"""Write a translated page from its paragraphs, keeping the spacing that it already has."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from crossgaze.formats.filter import first_line_end
from crossgaze.sync.matching.alignment import Alignment, in_order
from crossgaze.sync.pages.paragraphs import MATTER, Paragraph, has_blank_line
from crossgaze.sync.pages.reader import PagePair
from crossgaze.sync.stored.archive import Displaced
from crossgaze.sync.stored.digests import digest
from crossgaze.sync.stored.paragraph_records import MOVED
from crossgaze.sync.stored.records import LockRecord
from crossgaze_base.textfile import UnreadableFileError

_MARKER, _SPACE = slice(3), slice(3, 6)  # the two digests in a record's `layout`
_LINE_END = re.compile(r"\r*\n|\r")


@dataclass(eq=False)
class Slot:
    """One paragraph of the page to be written, and what has been decided about it."""

    source: int | None  # its index in the source page; None for a person's own paragraph
    existing: int | None = None  # its index in the existing translation
    old: LockRecord | None = None  # its record in the lock
    record: LockRecord | None = None  # its new record
    paragraph: Paragraph | None = None  # None until it has been translated
    code: str = ""  # why it changes, such as "missing" or "followed"
    origin: Displaced | None = None  # the translation that it has taken from elsewhere
    is_moved: bool = False


def layout_of(source: Paragraph) -> str:
    """Digests of the source's marker and spacing, to tell their changes from a translator's."""
    return digest([source.marker])[:3] + digest([f"{source.space}."])[:3]


def note_moves(slots: list[Slot], found: Alignment) -> None:
    """Mark the paragraphs that a person has moved. All others follow the source's order."""
    unmoved_by_source = {found.successors[at] for at in in_order(found.successors)}
    places = {}
    for slot in slots:
        if slot.existing is not None:
            slot.is_moved = bool(slot.old and slot.old.layout.endswith(MOVED))
            if not slot.is_moved and slot.source in unmoved_by_source:
                places[slot.source] = slot.existing
    for at in places.keys() - set(in_order(places)):
        slots[at].is_moved = True


class PageWriter:
    """Joins paragraphs into a page, with markers and spacing from the translation or the source."""

    def __init__(self, pages: PagePair) -> None:
        self._pages, self._source, self._existing = pages, pages.source, pages.existing
        self._line_end = first_line_end(pages.existing_text or pages.text)
        self._follows_source = False  # whether to nest as the source does, not the translation
        self.untranslated: list[Slot] = []  # their translations would change the page's structure
        self.left_out: list[Slot] = []  # people's own paragraphs, for which the page has no place

    def checked_text(self, slots: list[Slot]) -> str:
        """Write the page, and check that the next run will read the same paragraphs from it.

        That can fail if an old translation is nested differently from its current source.
        """
        slots = list(slots)
        while True:
            text = self.text(slots)
            wanted = [slot.paragraph.digest for slot in slots if slot.paragraph]
            is_same = text == self._pages.existing_text
            page = self._existing if is_same else self._pages.cut(text, set(wanted))
            found = [each.digest for each in page.paragraphs]
            if found == wanted:
                return text
            differs = (at for at, each in enumerate(wanted) if [each] != found[at : at + 1])
            slot = slots[at := next(differs, len(slots) - 1)]
            source, neighbours = self._wanted(slot), slots[max(at - 1, 0) : at + 2]
            own = next((each for each in neighbours if each.source is None), None)
            if self._existing.paragraphs and not self._follows_source:
                self._follows_source = True
            elif source and slot.code in ("missing", "changed") and slot not in self.untranslated:
                slot.paragraph = source
                self.untranslated.append(slot)
            elif own:
                slots.remove(own)
                self.left_out.append(own)
            else:
                near = slot.paragraph.text[:60] if slot.paragraph else ""
                cause = "its layout is too unlike the source's to merge"
                raise UnreadableFileError(f"{cause}; mend it by hand, near {near!r}")

    def text(self, slots: Sequence[Slot]) -> str:
        if not slots:
            return self._source.ending
        page = self._existing if self._existing.paragraphs else self._source
        parts = []
        for before, slot, marker in zip([None, *slots], slots, self._markers(slots), strict=False):
            assert slot.paragraph
            was, body = self._was(slot), slot.paragraph.body_under(marker)
            wanted = self._wanted(slot)
            if wanted and wanted.kind == "heading" != slot.paragraph.kind and "#" in marker:
                body = slot.paragraph.text  # a heading has one line
            if not (was and body == was.body):
                body = _LINE_END.sub(self._line_end, body)
            slot.paragraph = slot.paragraph._replace(marker=marker, body=body)
            space = self._space(before, slot) if before else page.paragraphs[0].space
            parts += [space, marker, body]
        return "".join([*parts, page.ending])

    def _was(self, slot: Slot) -> Paragraph | None:
        return None if slot.existing is None else self._existing.paragraphs[slot.existing]

    def _wanted(self, slot: Slot) -> Paragraph | None:
        return None if slot.source is None else self._source.paragraphs[slot.source]

    def _has_changed(self, slot: Slot, part: slice) -> bool:
        wanted, old = self._wanted(slot), slot.old.layout if slot.old else ""
        return bool(wanted and old and old[part] != layout_of(wanted)[part])

    def _markers(self, slots: Sequence[Slot]) -> list[str]:
        """Work from the end, since a person's own paragraph may need the next one's indent."""
        markers, indent = [], ""
        for slot in reversed(slots):
            was, wanted = self._was(slot), self._wanted(slot)
            if was and wanted and self._follows_source:
                is_kept = _nesting(was) == _nesting(wanted)
            else:
                is_kept = not self._has_changed(slot, _MARKER)
            own = was if was and is_kept else wanted
            assert own
            rest = own.marker.lstrip(" \t>")
            if wanted:
                indent = own.marker.removesuffix(rest)
            markers.append(indent + rest if self._follows_source else own.marker)
        return markers[::-1]

    def _space(self, before: Slot, slot: Slot) -> str:
        was, wanted = self._was(slot), self._wanted(slot)
        assert before.paragraph and slot.paragraph
        follows_in_source = bool(slot.source and before.source == slot.source - 1)
        is_renewed = self._follows_source or self._has_changed(slot, _SPACE)
        followed_already = before.existing == (slot.existing or 0) - 1
        if was and followed_already and not (follows_in_source and is_renewed):
            return was.space
        space = _LINE_END.sub(self._line_end, (wanted or slot.paragraph).space)
        is_like_source = (
            wanted and follows_in_source and _nesting(wanted) == _nesting(slot.paragraph)
        )
        if is_like_source or self._pages.format.name == "html":
            return space
        return _seam(before.paragraph, slot.paragraph, space, self._line_end)


def _nesting(paragraph: Paragraph) -> tuple[str, bool]:
    """The paragraph's indent and quote marks, and whether it starts a list item."""
    rest = paragraph.marker.lstrip(" \t>")
    return paragraph.marker.removesuffix(rest), bool(rest) and paragraph.kind != "heading"


def _seam(before: Paragraph, paragraph: Paragraph, space: str, line_end: str) -> str:
    """The space that keeps apart two paragraphs that were neighbours in neither file."""
    are_fields = before.kind.startswith(MATTER) and paragraph.kind.startswith(MATTER)
    if are_fields or before.kind == paragraph.kind == "row":
        return line_end
    is_apart = _nesting(paragraph)[1] or paragraph.kind in ("row", "line")
    return space if has_blank_line(space) or (is_apart and space) else line_end * 2
