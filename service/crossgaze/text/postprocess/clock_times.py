"""Repair the hour of a time that the source gives on the 12-hour clock."""

import re

from crossgaze.text.language.by_language import CUES
from crossgaze.text.spans import Edit

_AFTERNOON = re.compile(
    rf"(?<![\d.,:])(0?[1-9]|1[01])[:.]([0-5]\d) ?(?:{CUES.afternoon})\b", re.IGNORECASE
)
# Only these forms are surely on the 24-hour clock: 14.30 Uhr and 14 h 30.
_TIME = re.compile(r"(?<![\d.,:])(\d\d?)(?:[:.](?=\d\d\sUhr)|\s?h\s?)(\d\d)(?!\d)")
_TIME_OF_DAY = re.compile(r"abend|mittag|nacht|soir|midi|tarde|noite|\d ?p\.? ?m\b", re.IGNORECASE)


def hour_edits(source: str, text: str) -> list[Edit]:
    """A model may miscount the hour, or copy it and drop the "p.m.". The minutes tell which time
    is which, so they must occur once on each side."""
    edits = []
    for given in _AFTERNOON.finditer(source):
        hour, minutes = int(given[1]), given[2]
        written = [each for each in _TIME.finditer(text) if each[2] == minutes]
        if len(written) != 1 or len(re.findall(rf"\d[:.]{minutes}", source)) != 1:
            continue
        [found] = written
        right = (hour, hour + 12) if _TIME_OF_DAY.search(text) else (hour + 12,)
        if int(found[1]) not in right:
            edits.append(Edit(*found.span(1), str(hour + 12)))
    return sorted(edits)
