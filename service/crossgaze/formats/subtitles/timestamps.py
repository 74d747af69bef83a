"""WebVTT's timestamp tags. They must rise, so they cannot follow their words as other tags do:
each stays in its line, as far into the translation as it was into the source."""

import re
from array import array
from bisect import bisect_left
from dataclasses import replace
from itertools import pairwise

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.subtitles.cue_split import cutting_places
from crossgaze.formats.subtitles.cues import SpokenLine, Timestamps
from crossgaze.formats.subtitles.styling import TIMESTAMP, WEBVTT

_TIMED = re.compile(rf"(?P<tag>{TIMESTAMP})(?:<c>(?P<word>[^<]*+)</c>)?")
_UNTAGGED = re.compile(r"[^<\n]*+")


def without_timestamps(line: SpokenLine) -> SpokenLine:
    checkpoint()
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
    tags, lengths, wraps = zip(*found, strict=True)
    shares = array("d", [at / max(length, 1) for at in lengths])
    timestamps = Timestamps("\n".join(tags), shares, bytes(wraps))
    return replace(line, body=body, timestamps=timestamps)


def with_timestamps(text: str, timestamps: Timestamps | None) -> str:
    """Put a line's timestamps back, each before a word. If words run out, several stand
    together."""
    if not timestamps:
        return text
    tags = timestamps.tags.split()
    places = cutting_places(text, WEBVTT) + [each.end() for each in re.finditer("\n", text)]
    places = sorted(set(places)) or [len(text)]
    cuts, first = [], 0
    for done, (share, wraps) in enumerate(zip(timestamps.shares, timestamps.wraps, strict=True)):
        last = max(first, len(places) - (len(tags) - done))  # leave one for each later tag
        nearest = min(max(bisect_left(places, share * len(text)), first), last)
        cut = places[nearest]
        cuts.append(cut - (wraps and text[cut - 1 : cut] == " "))
        first = min(nearest + 1, len(places) - 1)
    parts = [text[: cuts[0]]]
    spans = pairwise([*cuts, len(text)])
    for tag, wraps, (start, end) in zip(tags, timestamps.wraps, spans, strict=True):
        words = text[start:end]
        if wraps:
            words = _UNTAGGED.sub(r"<c>\g<0></c>", words, count=1)
        parts += [tag, words]
    return "".join(parts)
