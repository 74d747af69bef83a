"""A paragraph as a row of pieces, in terms that Word, PowerPoint and Excel share."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal

import regex

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.xml.elements import Node
from crossgaze.formats.zipped.limits import check_formatting
from crossgaze.formats.zipped.patches import Xml
from crossgaze.text.language.scripts import JOINING

Role = Literal[
    "text",
    "word",  # takes a word's place, and is copied: a page number, a formula
    "picture",  # the same within a sentence, but it is no part of one that it merely stands by
    "void",  # takes no room, and follows its word: a note mark, a deletion
    "line",  # a sentence may run on over it
    "tab",  # the same, unless it follows a mere label
    "wall",  # no sentence runs over it, and nothing moves past it
    "group",  # holds other pieces: a link, a bookmark, an insertion
]

_NO_LOOKS = frozenset[str]()
_LONGEST_WORD = 200  # letters, beyond which a word keeps its styles
_DEEPEST = 24  # of ranges within each other, beyond which their ends move separately
_LAYOUT = re.compile(
    r"(?P<line>\r\n|[\r\n\v])|(?P<tab>\t|[ \xa0\u2000-\u200a\u3000]{3,})"
    r"|(?P<void>[\0-\x1f\ud800-\udfff\ufffe\uffff])"
)
_LAYOUT_ROLES: dict[str | None, Role] = {"line": "line", "tab": "tab", "void": "void"}
_ORDINAL_ENDING = re.compile("(?:st|nd|rd|th|er|re|ème|[eoaºª]) ?")
_LINKS = frozenset(".:-–—\u2011")
_LETTER = rf"[[\p{{L}}\p{{M}}]--[{JOINING}]]"
_WORD_START = regex.compile(f"{_LETTER}*", regex.VERSION1)
_WORD_END = regex.compile(f"(?r){_LETTER}*", regex.VERSION1)


@dataclass(frozen=True, slots=True)
class Style:
    """A run's formatting. Two are equal if they look alike."""

    properties: frozenset[str] = frozenset()
    run: Node | None = field(default=None, compare=False)  # one that has it
    is_raised: bool = False  # or lowered
    is_link: bool = False


PLAIN = Style()


@dataclass(frozen=True, eq=False, slots=True)
class Piece:
    """It is written as its `xml` if it has any, and otherwise as its text in its style."""

    role: Role
    text: str = ""
    style: Style = PLAIN
    xml: Xml = ()
    children: "list[Piece] | tuple[()]" = ()
    closing: Xml = ()  # of a group
    starts: str = ""  # the name of a range that it starts or ends
    ends: str = ""


def properties_of(run: Node) -> Node | None:
    """They and the run's start tag are written again for each piece of it."""
    properties = run.child("rPr")
    check_formatting(run, run.inner_start)
    if properties:
        check_formatting(properties, properties.end)
    return properties


def looks(properties: Node | None, ignored: Collection[str]) -> frozenset[str]:
    """Each attribute and child, whatever their order, without those of the ignored names."""
    if properties is None:
        return _NO_LOOKS
    found = {
        f"{name}={properties.source[start:end]}"
        for spelt, (start, end) in properties.attributes().items()
        if (name := spelt.rpartition(":")[2]) not in ignored and not spelt.startswith("xmlns")
    }
    for child in properties.children:
        if child.name not in ignored:
            inner = looks(child, ignored) - {"val=1", "val=true", "val=on"}
            # Without its hint, a font says nothing.
            if inner or child.name != "rFonts":
                found.add(f"{child.name}({' '.join(sorted(inner))})")
    return frozenset(found)


def tidied(pieces: list[Piece]) -> list[Piece]:
    """Texts of one style are joined, and the layout that is written in them is taken out."""
    joined: list[Piece] = []
    for style, own in groupby(pieces, lambda each: each.style if each.role == "text" else None):
        checkpoint()
        if style is None:
            joined += (
                replace(each, children=tidied(each.children)) if each.children else each
                for each in own
            )
            continue
        text, before = "".join(each.text for each in own), joined[-1] if joined else None
        # The aligned word would be raised whole, number and all.
        is_ordinal = style.is_raised and _ORDINAL_ENDING.fullmatch(text)
        if is_ordinal and before and before.role == "text" and before.text[-1].isdigit():
            text, style = joined.pop().text + text, before.style
        joined += _with_layout(text, style)
    for at in range(1, len(joined) - 1):  # "3-1", of two fields, is one number
        before, piece, after = joined[at - 1 : at + 2]
        if before.role == after.role == "word" and piece.role == "text" and piece.text in _LINKS:
            joined[at] = replace(piece, role="word")
    return joined


def _with_layout(text: str, style: Style) -> Iterator[Piece]:
    done = 0
    for match in _LAYOUT.finditer(text):
        checkpoint()
        if done < match.start():
            yield Piece("text", text[done : match.start()], style)
        yield Piece(_LAYOUT_ROLES[match.lastgroup], match[0], style)
        done = match.end()
    if done < len(text):
        yield Piece("text", text[done:], style)


def with_ranges(pieces: list[Piece], role: Role, depth: int = 0) -> list[Piece]:
    """Each range whose ends have this role becomes a group, unless it crosses another."""
    row: list[Piece] = []
    opened: dict[str, int] = {}  # where each start is in the row
    for are_ends, own in groupby(pieces, lambda each: each.role == role and bool(each.ends)):
        # Ends that stand together are put in the order in which they nest.
        for piece in sorted(own, key=lambda each: -opened.get(each.ends, -1)) if are_ends else own:
            checkpoint()
            if are_ends and piece.ends in opened:
                at = opened[piece.ends]
                while opened.popitem()[0] != piece.ends:
                    pass
                row[at:] = [
                    Piece("group", xml=row[at].xml, children=row[at + 1 :], closing=piece.xml)
                ]
                continue
            inside = depth + len(opened)
            if piece.children:
                piece = replace(piece, children=with_ranges(piece.children, role, inside + 1))
            elif piece.role == role and piece.starts and inside < _DEEPEST:
                opened.setdefault(piece.starts, len(row))
            row.append(piece)
    return row


def leaves(pieces: Collection[Piece]) -> Iterator[Piece]:
    for piece in pieces:
        yield from leaves(piece.children) if piece.role == "group" else [piece]


def has_letters(pieces: list[Piece]) -> bool:
    return any(each.role == "text" and any(map(str.isalpha, each.text)) for each in leaves(pieces))


def layout_count(pieces: list[Piece]) -> int:
    """Of the tabs, line breaks and the like in their text, each of which becomes a piece."""
    return sum(len(_LAYOUT.findall(each.text)) for each in leaves(pieces) if each.role == "text")


def text_of(pieces: Iterable[Piece]) -> str:
    return "".join(each.text for each in pieces)


def main_style(pieces: Collection[Piece]) -> Style | None:
    """The one for words that answer to none of the source: that of most of the text, or a plainer
    one that has a fair share. None, if there is no text."""
    sizes: Counter[Style] = Counter()
    for piece in leaves(pieces):
        if piece.role == "text":
            sizes[piece.style] += len(piece.text.strip())
    if not sizes:
        return None
    most = max(sizes, key=lambda each: (not (each.is_link or each.is_raised), sizes[each]))
    plainer = [
        each
        for each in sizes
        if each.properties < most.properties and 8 * sizes[each] > sizes[most]
    ]
    return max(plainer, key=sizes.__getitem__, default=most)


def with_whole_words(pieces: Collection[Piece], main: Style) -> list[Piece]:
    """A word in two styles, neither the main one, takes that of its longer part. The other would
    land on a word that has nothing to do with it."""
    row: list[Piece] = []
    for piece in pieces:
        checkpoint()
        before = row[-1] if row else None
        if before and all(_may_yield(each, main) for each in (before, piece)):
            head, tail = (
                _WORD_END.match(before.text[-_LONGEST_WORD:]),
                _WORD_START.match(piece.text),
            )
            assert head and tail  # they may be empty
            if 0 < len(head[0]) < _LONGEST_WORD and tail[0]:
                cut = len(before.text) + (
                    len(tail[0]) if len(head[0]) >= len(tail[0]) else -len(head[0])
                )
                whole = before.text + piece.text
                both = replace(before, text=whole[:cut]), replace(piece, text=whole[cut:])
                row[-1:] = [each for each in both if each.text]
                continue
        row.append(piece)
    return row


def _may_yield(piece: Piece, main: Style) -> bool:
    style = piece.style
    return piece.role == "text" and style != main and not (style.is_raised or style.is_link)
