"""The last net: a written sentence, compared with its source for all that is not wording."""

import re
from collections import Counter
from collections.abc import Iterator

from crossgaze.text.document import OBJECT
from crossgaze.text.source.carrying import takes_next_argument
from crossgaze.text.source.protected import protected_spans
from crossgaze.text.source.segments import Segment
from crossgaze.text.target.marks import pairs_differ
from crossgaze.text.target.reading import Reading

_TAG = re.compile(r"</?[A-Za-z][\w:.-]*+")
_EMPTY = re.compile(r"<([\w:.-]++)(?:\s[^<>]*+)?(?<!/)>\s*+</\1>|(?<!!)\[\]\(|` <[^<>`]*+>`_")
_MAY_BE_SYNTAX = re.compile(r"[%{<@]|://")


def differences(segment: Segment, reading: Reading, source: str, written: str) -> Iterator[str]:
    own, read = source[slice(*segment.span)], reading.alignment.source.text
    if reading.lost_stand_ins:
        yield "the model left out a placeholder, which was put back where attention suggests"
    if segment.marks or segment.placeholders:
        kept = [source[slice(*mark.span)] for mark in segment.marks]
        reworded = {
            each.original for each in reading.objects.values() if each.origin in reading.reworded
        }
        kept += [each.original for each in segment.placeholders if each.original not in reworded]
        given, found = _TAG.findall(" ".join(kept)), _TAG.findall(written)
        if given != found and (lost := Counter(given) - Counter(found)):
            yield f"the translation lacks the tag {next(iter(lost))}>"
        if (empty := _EMPTY.findall(written)) and len(empty) > len(_EMPTY.findall(own)):
            yield "a tag or a link has lost its words"
    if _MAY_BE_SYNTAX.search(reading.text):
        allowed = " ".join([read, *(term for _, term in reading.prompt.terms), OBJECT])
        for start, end, kind in protected_spans(reading.text):
            piece = reading.text[start:end]
            if kind != "number" and piece not in allowed and _MAY_BE_SYNTAX.search(piece):
                yield f"the translation has {piece!r}, which the source has not"
    if pairs_differ(read, reading.text):
        yield "quotation marks or brackets do not pair up as in the source"


def swaps_arguments(reading: Reading) -> bool:
    if len(reading.objects) < 2:
        return False
    origins = [
        each.origin
        for _, each in sorted(reading.objects.items())
        if takes_next_argument(each.original) and each.origin not in reading.reworded
    ]
    return origins != sorted(origins)
