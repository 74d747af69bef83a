"""Cut a long XML file between its entries, into windows that can each be read as a file."""

import re
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.resources import limits
from crossgaze.formats.resources.resource import TextFile
from crossgaze.text import sizes
from crossgaze.text.markup.xml_parser import ATTRIBUTE, MARKUP, check_xml_file, scan
from crossgaze.text.spans import Span

_MOST_ATTRIBUTES = 1000
_MOST_ELEMENTS = 10_000  # in an entry


class Cuts(NamedTuple):
    """What a format needs besides its elements' names to tell where a file may be cut."""

    depth: int = sys.maxsize  # of the innermost container, counting the root
    not_after: str | None = None  # an element that belongs to the next one
    not_entries: re.Pattern[str] | None = None  # found in the start tag of one that holds no text


class _Open(NamedTuple):
    """An open container, which is an element between whose children a file may be cut."""

    span: Span  # of its start tag
    tag: str
    outer: "_Open | None"
    size: int  # of its start tag and those of the containers around it


class Window(NamedTuple):
    """A span of the file. With the tags of the containers around it, it is a file of its own."""

    span: Span
    at_start: _Open | None
    at_end: _Open | None
    siblings_before: int  # elements, in the innermost one that is open at its start

    def opening(self, text: str) -> str:
        return "".join(text[slice(*each.span)] for each in reversed([*_outwards(self.at_start)]))

    def closing(self) -> str:
        return "".join(f"</{each.tag}>" for each in _outwards(self.at_end))

    def inside(self, written: str) -> str:
        """The window's text without the opening and closing tags, which may have changed."""
        tags = zip(_outwards(self.at_start), MARKUP.finditer(written), strict=False)
        start = max((tag.end() for _, tag in tags), default=0)
        return written[start : len(written) - len(self.closing())]


@dataclass
class _Piece:
    """A container's tag, or a whole child of one."""

    start: int
    end: int
    name: str = ""
    elements: int = 0

    @property
    def excess(self) -> str | None:
        if self.elements > _MOST_ELEMENTS:
            return f"an entry has over {_MOST_ELEMENTS} elements"
        return limits.ENTRY_TOO_LONG if self.end - self.start > limits.LONGEST_ENTRY else None


def windows(
    file: TextFile,
    containers: Collection[str],
    entries: Collection[str],
    cuts: Cuts,
    *,
    keeps_entities: bool = False,
) -> list[Window]:
    """`containers` and `entries` name elements. Any other that is too long is in no window."""
    check_xml_file(file.text, file.name, keeps_entities=keeps_entities)
    found: list[Window] = []
    window, before, done, counts = None, None, 0, [0]
    may_cut = True
    for piece, after in _pieces(file, containers, entries, cuts):
        is_long = piece.excess is not None
        may_cut |= piece.name == cuts.not_after  # or else a run of these would never be cut
        if window and (is_long or (may_cut and piece.end - window.span[0] > limits.PART)):
            found.append(window._replace(span=(window.span[0], done), at_end=before))
            window = None
        if not (window or is_long) and (before or after or piece.elements):
            # With the space before it, from which new elements take their indent.
            start = done if before and piece.start - done < sizes.PIECE else piece.start
            window = Window((start, start), before, before, counts[-1])
        counts[-1] += piece.elements > 0
        if after is not before:
            counts = [*counts, 0] if after and after.outer is before else counts[:-1]
        before, done = after, piece.end
        may_cut = piece.name != cuts.not_after if piece.name else may_cut
    if window:
        found.append(window._replace(span=(window.span[0], done), at_end=before))
    return found


def _pieces(
    file: TextFile, containers: Collection[str], entries: Collection[str], cuts: Cuts
) -> Iterator[tuple[_Piece, _Open | None]]:
    """The pieces within the root, each with the containers that are open after it."""
    text, opened, piece, depth = file.text, None, _Piece(0, 0), 0
    levels, is_entry = 0, False  # the number of open containers, and what the piece is
    for match in scan(text):
        checkpoint()
        tag, (start, end) = match["tag"], match.span()
        if tag and end - start > _MOST_ATTRIBUTES:  # a shorter tag is within both limits
            if any(islice(ATTRIBUTE.finditer(text, start, end), _MOST_ATTRIBUTES, None)):
                raise file.fault(start, f"an element has over {_MOST_ATTRIBUTES} attributes")
            if len(tag) >= sizes.WHOLE:
                raise file.fault(start, f"an element's name has over {sizes.WHOLE} characters")
        is_start = tag is not None and not match["end"]
        step = -1 if match["end"] else is_start and text[end - 2] != "/"
        if not depth:
            piece = _Piece(start, end, (tag or "").rpartition(":")[2])
            is_entry = piece.name in entries
            is_entry &= not (cuts.not_entries and cuts.not_entries.search(text, start, end))
        piece.end, piece.elements = end, piece.elements + is_start
        if is_entry and (excess := piece.excess):
            raise file.fault(piece.start, excess)
        if not depth and step < 0:
            opened, levels = opened.outer if opened else None, levels - 1
        elif (
            not depth and step and (not opened or piece.name in containers) and levels < cuts.depth
        ):
            levels += 1
            opened = _Open((start, end), tag, opened, end - start + (opened.size if opened else 0))
            if opened.size > sizes.WHOLE:
                cause = f"the tags around an entry have over {sizes.WHOLE} characters"
                raise file.fault(start, cause)
        else:
            depth += step
        if not depth and (opened or tag):
            yield piece, opened


def _outwards(opened: _Open | None) -> Iterator[_Open]:
    while opened:
        yield opened
        opened = opened.outer
