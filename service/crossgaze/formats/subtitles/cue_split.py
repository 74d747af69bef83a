"""Cut a translation into as many parts as its source had."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import regex

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.subtitles.overrides import MOST_REOPENED
from crossgaze.formats.subtitles.styling import Styling
from crossgaze.results import Link
from crossgaze.text.language.scripts import UNSPACED
from crossgaze.text.markup.plain import columns

_PAUSE = regex.compile(r"[\p{Terminal_Punctuation}…](?<!&\w{2,4};)(?:</\w++>)*+ *+$")
_PAUSE_PULL = 8  # how many characters a cut moves to fall after a comma or a stop
_LINK_PULL = 40  # how far it moves to keep a surely linked word on its own side
_REACH = 24  # how many places to try on either side of the ideal one


class Cut(NamedTuple):
    """What is known of where one cut should fall."""

    ideal: float  # where it would fall by length alone
    source: int = 0  # where the source is cut, if there are links
    pull: float = _PAUSE_PULL


@cache
def _places(styling: Styling) -> regex.Pattern[str]:
    """A part starts after a space, or at any letter of a script that has none. Tags and braces
    match first, so that none is cut; and no mark is parted from its word."""
    return regex.compile(
        rf"""(?i:{styling.tag.pattern})|\{{[^{{}}]{{0,200}}+\}}
        | (?P<cut> (?<![«„¿¡(\[ ])\ ++(?![-–—!?:;.,»)\]%]|</)
                 | (?<=[{UNSPACED}\p{{M}}，。、！？；：])(?=(?:<\w>)?[[{UNSPACED}]&&\p{{Lo}}]) )""",
        regex.VERBOSE | regex.VERSION1,
    )


def cutting_places(text: str, styling: Styling) -> list[int]:
    first = len(text) - len(text.lstrip())
    return [
        each.end()
        for each in _places(styling).finditer(text)
        if each["cut"] is not None and first < each.end() < len(text)
    ]


def wrapped(text: str, lines: int, width: int, styling: Styling) -> list[str]:
    """Wrap a text into the fewest even lines, at least `lines`, that keep to the width."""

    def widest(parts: list[str]) -> int:
        return max(columns(styling.visible(each)) for each in parts)

    fewest = max(lines, -(-columns(styling.visible(text)) // width))
    tries = [
        share_out(text, [Cut(len(text) * at / count, pull=pull) for at in range(1, count)], styling)
        for count in range(fewest, fewest + 3)
        for pull in (_PAUSE_PULL, 0)
    ]
    return min(tries, key=lambda parts: max(widest(parts), width))


def share_out(
    text: str, ideals: list[Cut], styling: Styling, links: Sequence[Link] = ()
) -> list[str]:
    """Cut a text once for each of `ideals`, where the fewest word `links` are crossed.

    Parts are empty only if the words run out, and those are the last.
    """
    places = cutting_places(text, styling)
    cuts, first = [0], 0
    by_target = sorted((link.target[0], at) for at, link in enumerate(links))
    for done, ideal in enumerate(ideals[: len(places)]):
        checkpoint()
        last = max(first, len(places) - (len(ideals) - done))  # leave a place for each later cut
        nearest = min(max(bisect_left(places, ideal.ideal), first), last)
        reach = _REACH if links else _PAUSE_PULL
        nearby = range(max(first, nearest - reach), min(last, nearest + reach) + 1)
        low, high = places[nearby[0]], places[nearby[-1]]
        within = by_target[bisect_left(by_target, (low,)) : bisect_left(by_target, (high,))]
        own = [links[at] for at in sorted(at for _, at in within)]
        _, chosen = min((_cost(text, places[at], ideal, own), at) for at in nearby)
        cuts.append(places[chosen])
        first = chosen + 1
    parts = [text[start:end].strip() for start, end in pairwise([*cuts, len(text)])]
    return _balanced(parts, styling) + [""] * (len(ideals) + 1 - len(parts))


def _cost(text: str, place: int, cut: Cut, links: list[Link]) -> float:
    pull = cut.pull * bool(_PAUSE.search(text[max(0, place - 12) : place]))
    if not links:
        return abs(place - cut.ideal) - pull
    crossing = sum(
        link.weight for link in links if (link.source[0] < cut.source) != (link.target[0] < place)
    )
    # A word without a link is mostly an article or a preposition, and leans on the next.
    return _LINK_PULL * crossing - pull + place / 4 + abs(place - cut.ideal) / 8


def _balanced(parts: list[str], styling: Styling) -> list[str]:
    """A tag that is open at a cut is closed there and opened again, since styles end with a cue."""
    balanced: list[str] = []
    opened: dict[tuple[str, int], str] = {}  # by name, and depth among those of that name
    depths = Counter[str]()
    reopening, size = "", 0
    for at, part in enumerate(parts, 1):
        checkpoint()
        for tag in styling.tag.finditer(part):
            name = (tag["name"] or "").lower()
            if tag["closes"]:
                size -= len(opened.pop((name, depths[name]), ""))
                depths[name] -= styling.nests_strictly
            elif name:
                depths[name] += styling.nests_strictly
                size += len(tag[0]) - len(opened.get((name, depths[name]), ""))
                opened[name, depths[name]] = tag[0]
        # More would make a cue grow by the square of its length, so they stay open instead.
        repeated = opened if at < len(parts) and size <= MOST_REOPENED else {}
        closing = "".join(f"</{name}>" for name, _ in reversed(repeated))
        balanced.append(reopening + part + closing)
        reopening = "".join(repeated.values())
    return balanced
