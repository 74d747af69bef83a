"""A paragraph as a list of pieces, which each format's reader gives and its writer takes."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.xml.elements import Node
from crossgaze.formats.zipped.patches import Xml

Role = Literal[
    "text",
    "word",  # takes a word's place, and is copied: a page number, a formula
    "picture",  # is a word if it stands within a sentence, and otherwise a wall
    "void",  # takes no room, and follows its word: a footnote's mark, a deletion
    "line",  # a line break, which a sentence may run on over
    "tab",  # is a line break after prose, and a wall after a mere label
    "wall",  # no sentence runs over it, and nothing moves past it
    "group",  # holds other pieces: a link, a bookmark, a tracked insertion
]

_DEEPEST = 24  # ranges within each other, beyond which their ends move separately
_LAYOUT = re.compile(
    r"(?P<line>\r\n|[\r\n\v])|(?P<tab>\t|[ \xa0\u2000-\u200a\u3000]{3,})"
    r"|(?P<void>[\0-\x1f\ud800-\udfff\ufffe\uffff])"
)
_LAYOUT_ROLES: dict[str | None, Role] = {"line": "line", "tab": "tab", "void": "void"}
_JOINERS = frozenset(".:-–—\u2011")


@dataclass(frozen=True, slots=True)
class Style:
    """A run's formatting. Two are equal if they look alike."""

    properties: frozenset[str] = frozenset()
    is_raised: bool = False  # or lowered
    is_emphatic: bool = False  # bold, italic, underlined, struck through or highlighted
    # What a writer needs: in Office a run with this style, and in OpenDocument its spans' tags.
    run: Node | None = field(default=None, compare=False)
    tags: tuple[str, str] = field(default=("", ""), compare=False)


PLAIN = Style()


@dataclass(frozen=True, eq=False, slots=True)
class Piece:
    """A run of text, or something else that stands in a paragraph.

    It is written as its `xml` if it has any, and otherwise as its text in its style. A group's
    `xml` is its start, which its children and then its `closing` follow.
    """

    role: Role
    text: str = ""  # what a reader sees
    style: Style = PLAIN
    xml: Xml = ()
    children: "list[Piece] | tuple[()]" = ()
    closing: "Piece | None" = None
    starts: str = ""  # the name of a range that it starts or ends
    ends: str = ""
    link: str = ""  # identifies the link that it starts or, in OpenDocument, lies in
    is_drop_capital: bool = False  # of a group


def tidied(pieces: list[Piece]) -> list[Piece]:
    """Join what an editor has cut: texts of one style, and the parts of one link. Tabs and line
    breaks that are written as characters become pieces of their own."""
    joined: list[Piece] = []
    for key, own in groupby(pieces, _joining_key):
        checkpoint()
        if isinstance(key, Style):
            joined += _with_layout(text_of(own), key)
        elif (parts := list(own))[0].children:
            children = [child for each in parts for child in each.children]
            joined.append(replace(parts[0], children=tidied(children)))
        else:
            joined += parts
    for at in range(1, len(joined) - 1):  # "3-1", of two fields, is one number
        before, piece, after = joined[at - 1 : at + 2]
        if before.role == after.role == "word" and piece.role == "text" and piece.text in _JOINERS:
            joined[at] = replace(piece, role="word")
    return joined


def _joining_key(piece: Piece) -> Style | str | Piece:
    return piece.style if piece.role == "text" else (piece.children and piece.link) or piece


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
                row[at:] = [replace(row[at], role="group", children=row[at + 1 :], closing=piece)]
                continue
            inside = depth + len(opened)
            if piece.children:
                piece = replace(piece, children=with_ranges(piece.children, role, inside + 1))
            elif piece.role == role and piece.starts and inside < _DEEPEST:
                opened.setdefault(piece.starts, len(row))
            row.append(piece)
    return row


def leaves(pieces: Iterable[Piece], *, in_links: bool = True) -> Iterator[Piece]:
    for piece in pieces:
        if piece.role != "group":
            yield piece
        elif in_links or not piece.link:
            yield from leaves(piece.children, in_links=in_links)


def has_letters(pieces: Iterable[Piece]) -> bool:
    return any(each.role == "text" and any(map(str.isalpha, each.text)) for each in leaves(pieces))


def layout_count(pieces: list[Piece]) -> int:
    """The number of tabs, line breaks and the like that `tidied` will take out of their text."""
    return sum(len(_LAYOUT.findall(each.text)) for each in leaves(pieces) if each.role == "text")


def text_of(pieces: Iterable[Piece]) -> str:
    return "".join(each.text for each in pieces)


def main_style(pieces: Collection[Piece]) -> Style | None:
    """The style for words that a translation adds, or None if there is no text.

    Words that stand in no run or span have it. Otherwise it is the style of most of the text
    outside links, or a plainer one that has a fair share.
    """
    bare = (x for x in leaves(pieces, in_links=False) if not (x.style.run or x.style.properties))
    if has_letters(bare):
        return PLAIN
    sizes = _sizes(leaves(pieces, in_links=False)) or _sizes(leaves(pieces))
    if not sizes:
        return None
    most = max(sizes, key=lambda each: (not each.is_raised, sizes[each]))
    plainer = [each for each in sizes if _is_plainer(each, most) and 8 * sizes[each] > sizes[most]]
    return max(plainer, key=sizes.__getitem__, default=most)


def _is_plainer(one: Style, other: Style) -> bool:
    stands_out_less = other.is_emphatic and not (one.is_emphatic or one.is_raised)
    return stands_out_less or one.properties < other.properties


def _sizes(pieces: Iterable[Piece]) -> Counter[Style]:
    sizes: Counter[Style] = Counter()
    for piece in pieces:
        if piece.role == "text":
            sizes[piece.style] += len(piece.text.strip())
    return sizes
