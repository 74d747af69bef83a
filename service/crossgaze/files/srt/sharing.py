"""Cut a translation into as many parts as its source had."""

from bisect import bisect_left
from itertools import pairwise

import regex

from crossgaze.files.srt.cues import TAG
from crossgaze.text.language.scripts import UNSPACED

# A part starts after a space, or at any letter of a script that has none. Tags, entities and
# braces match first, so that none is cut; and no mark is parted from its word.
_PLACES = regex.compile(
    rf"""(?i:{TAG.pattern})|\{{[^{{}}]{{0,200}}+\}}
    | (?P<cut> (?<![«„¿¡(\[ ])\ ++(?![-–—!?:;.,»)\]%]|</)
             | (?<=[{UNSPACED}\p{{M}}，。、！？；：])(?=(?:<\w>)?[[{UNSPACED}]&&\p{{Lo}}]) )""",
    regex.VERBOSE | regex.VERSION1,
)
_PAUSE = regex.compile(r"[\p{Terminal_Punctuation}…](?<!&\w{2,4};)(?:</\w++>)*+ *+$")
_PAUSE_PULL = 8  # how many characters a cut moves to fall after a comma or a stop


def share_out(text: str, ideals: list[float]) -> list[str]:
    """One more part than `ideals`, which are where the cuts would best fall.

    Parts are empty only if the words run out, and those are the last.
    """
    places = [
        each.end()
        for each in _PLACES.finditer(text)
        if each["cut"] is not None and 0 < each.end() < len(text)
    ]
    cuts, first = [0], 0
    for done, ideal in enumerate(ideals[: len(places)]):
        last = max(first, len(places) - (len(ideals) - done))  # leave a place for each later cut
        nearest = min(max(bisect_left(places, ideal), first), last)
        nearby = range(max(first, nearest - _PAUSE_PULL), min(last, nearest + _PAUSE_PULL) + 1)
        _, chosen = min((_cost(text, places[at], ideal), at) for at in nearby)
        cuts.append(places[chosen])
        first = chosen + 1
    parts = [text[start:end].strip() for start, end in pairwise([*cuts, len(text)])]
    return _balanced(parts) + [""] * (len(ideals) + 1 - len(parts))


def _cost(text: str, place: int, ideal: float) -> float:
    return abs(place - ideal) - _PAUSE_PULL * bool(_PAUSE.search(text[max(0, place - 12) : place]))


def _balanced(parts: list[str]) -> list[str]:
    """A tag that is open at a cut is closed there and opened again, since styles end with a cue."""
    balanced: list[str] = []
    opened: dict[str, str] = {}
    for at, part in enumerate(parts, 1):
        reopening = "".join(opened.values())
        for tag in TAG.finditer(part):
            if tag["closes"]:
                opened.pop(tag["name"].lower(), None)
            else:
                opened[tag["name"].lower()] = tag[0]
        closing = "".join(f"</{name}>" for name in reversed(opened) if at < len(parts))
        balanced.append(reopening + part + closing)
    return balanced
