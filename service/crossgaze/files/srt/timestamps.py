"""WebVTT's timestamp tags. They must rise, so they cannot follow their words as other tags do:
each stays in its line, as far into the translation as it was into the source."""

import re
from bisect import bisect_left
from dataclasses import replace
from itertools import pairwise

from crossgaze.files.srt.cues import SpokenLine, Timestamp
from crossgaze.files.srt.sharing import cutting_places
from crossgaze.files.srt.styling import TIMESTAMP, WEBVTT
from crossgaze.work import pause

_TIMED = re.compile(rf"(?P<tag>{TIMESTAMP})(?:<c>(?P<word>[^<]*+)</c>)?")
_UNTAGGED = re.compile(r"[^<\n]*+")


def without_timestamps(line: SpokenLine) -> SpokenLine:
    pause()
    found, parts, done, length = [], [], 0, 0
    for match in _TIMED.finditer(line.body):
        before, word = line.body[done : match.start()], match["word"]
        length += len(WEBVTT.plain(before))
        found.append((match["tag"], length, word is not None))
        length += len(WEBVTT.plain(word or ""))
        parts += [before, word or ""]
        done = match.end()
    if not found:
        return line
    length += len(WEBVTT.plain(line.body[done:]))
    body = re.sub("  +", " ", "".join(parts) + line.body[done:])
    timestamps = tuple(Timestamp(tag, at / max(length, 1), wraps) for tag, at, wraps in found)
    return replace(line, body=body, timestamps=timestamps)


def with_timestamps(text: str, timestamps: tuple[Timestamp, ...]) -> str:
    """Each goes before a word. Where the words run out, several stand together."""
    if not timestamps:
        return text
    places = cutting_places(text, WEBVTT) + [each.end() for each in re.finditer("\n", text)]
    places = sorted(set(places)) or [len(text)]
    cuts, first = [], 0
    for done, timestamp in enumerate(timestamps):
        last = max(first, len(places) - (len(timestamps) - done))  # leave one for each later tag
        nearest = min(max(bisect_left(places, timestamp.share * len(text)), first), last)
        cut = places[nearest]
        cuts.append(cut - (timestamp.wraps and text[cut - 1 : cut] == " "))
        first = min(nearest + 1, len(places) - 1)
    parts = [text[: cuts[0]]]
    for timestamp, (start, end) in zip(timestamps, pairwise([*cuts, len(text)]), strict=True):
        words = text[start:end]
        if timestamp.wraps:
            words = _UNTAGGED.sub(r"<c>\g<0></c>", words, count=1)
        parts += [timestamp.tag, words]
    return "".join(parts)
