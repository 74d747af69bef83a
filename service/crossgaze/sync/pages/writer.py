"""Put a translated page together from its paragraphs, with its own spacing where it has any."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from crossgaze.sync.matching.alignment import Alignment, in_order
from crossgaze.sync.pages.paragraphs import MATTER, Page, Paragraph, has_blank_line
from crossgaze.sync.stored.archive import Displaced
from crossgaze.sync.stored.records import LockRecord, digest
from crossgaze.text.markup import TextFormat
from crossgaze_base.textfile import UnreadableFileError

# After a layout's digits, for a source's paragraphs that a person has joined, and for a moved one.
JOINED, MOVED = "j", "m"

_MARKER, _SPACE = slice(3), slice(3, 6)  # of a layout
_LINE_END = re.compile(r"\r*\n|\r")


@dataclass(eq=False)
class Slot:
    """A paragraph of the page that is to be written. The numbers are its places in the others."""

    source: int | None
    held: int | None = None
    old: LockRecord | None = None
    record: LockRecord | None = None
    paragraph: Paragraph | None = None  # None, while it is due
    code: str = ""  # why it is not as it was
    origin: Displaced | None = None
    is_moved: bool = False


class VerifiedPage(NamedTuple):
    text: str
    untranslated: list[Slot]  # whose machine translations would have changed the page's structure
    left_out: list[Slot]  # people's own, which the page has no place for any more


def layout_of(source: Paragraph) -> str:
    """By which a change to the source's marker or spacing is told from a translator's own."""
    return digest([source.marker])[:3] + digest([f"{source.space}."])[:3]


def note_moves(slots: list[Slot], found: Alignment) -> None:
    """What a person has moved stays where it is. All else follows the source's order."""
    unmoved_by_source = {found.successors[at] for at in in_order(found.successors)}
    for slot in slots:
        slot.is_moved = slot.held is not None and bool(slot.old and slot.old.layout.endswith(MOVED))
    places = {
        slot.source or 0: slot.held
        for slot in slots
        if slot.held is not None and not slot.is_moved
        if slot.source in unmoved_by_source
    }
    for at in places.keys() - set(in_order(places)):
        slots[at].is_moved = True


class PageWriter:
    def __init__(self, source: Page, held: Page, line_end: str, text_format: TextFormat) -> None:
        self._source, self._held, self._line_end, self._format = source, held, line_end, text_format
        self._follows_source = False  # in its nesting, whatever the translated page's is

    def checked_text(
        self, slots: list[Slot], read: Callable[[str, set[str]], Page]
    ) -> VerifiedPage:
        """With a last look at the page as the next run will `read` it.

        A page that was translated long ago may be nested in another way than its source now is.
        """
        untranslated: list[Slot] = []
        left_out: list[Slot] = []
        slots = list(slots)
        while True:
            text = self.text(slots)
            wanted = [slot.paragraph.digest for slot in slots if slot.paragraph]
            found = [each.digest for each in read(text, set(wanted)).paragraphs]
            if found == wanted:
                return VerifiedPage(text, untranslated, left_out)
            differs = (at for at, each in enumerate(wanted) if [each] != found[at : at + 1])
            slot = slots[at := next(differs, len(slots) - 1)]
            source = None if slot.source is None else self._source.paragraphs[slot.source]
            own = next(
                (each for each in slots[max(at - 1, 0) : at + 2] if each.source is None), None
            )
            if self._held.paragraphs and not self._follows_source:
                self._follows_source = True
            elif source and slot.code in ("missing", "changed") and slot not in untranslated:
                slot.paragraph = source
                untranslated.append(slot)
            elif own:
                slots.remove(own)
                left_out.append(own)
            else:
                near = slot.paragraph.text[:60] if slot.paragraph else ""
                cause = "its layout is too unlike the source's to merge"
                raise UnreadableFileError(f"{cause}; mend it by hand, near {near!r}")

    def text(self, slots: Sequence[Slot]) -> str:
        if not slots:
            return self._source.ending
        page = self._held if self._held.paragraphs else self._source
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
            parts += [
                self._space(before, slot) if before else page.paragraphs[0].space,
                marker,
                body,
            ]
        return "".join([*parts, page.ending])

    def _was(self, slot: Slot) -> Paragraph | None:
        return None if slot.held is None else self._held.paragraphs[slot.held]

    def _wanted(self, slot: Slot) -> Paragraph | None:
        return None if slot.source is None else self._source.paragraphs[slot.source]

    def _has_changed(self, slot: Slot, part: slice) -> bool:
        wanted, old = self._wanted(slot), slot.old.layout if slot.old else ""
        return bool(wanted and old and old[part] != layout_of(wanted)[part])

    def _markers(self, slots: Sequence[Slot]) -> list[str]:
        """From the end, since a person's own paragraph may have to stand as deep as the next."""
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
        if was and before.held == (slot.held or 0) - 1 and not (follows_in_source and is_renewed):
            return was.space
        space = _LINE_END.sub(self._line_end, (wanted or slot.paragraph).space)
        if self._format.name == "html" or (
            wanted and follows_in_source and _nesting(wanted) == _nesting(slot.paragraph)
        ):
            return space
        return _seam(before.paragraph, slot.paragraph, space, self._line_end)


def _nesting(paragraph: Paragraph) -> tuple[str, bool]:
    """Its indent and quote marks, and whether it starts an item."""
    rest = paragraph.marker.lstrip(" \t>")
    return paragraph.marker.removesuffix(rest), bool(rest) and paragraph.kind != "heading"


def _seam(before: Paragraph, paragraph: Paragraph, space: str, line_end: str) -> str:
    """Between two that were not neighbours in either file, and must not run into each other."""
    are_fields = before.kind.startswith(MATTER) and paragraph.kind.startswith(MATTER)
    if are_fields or before.kind == paragraph.kind == "row":
        return line_end
    is_apart = _nesting(paragraph)[1] or paragraph.kind in ("row", "line")
    return space if has_blank_line(space) or (is_apart and space) else line_end * 2
