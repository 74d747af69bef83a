"""The final check of a written sentence: its codes, placeholders and brackets against the
source."""

import re
from collections.abc import Iterator

from crossgaze.text.inline.codes import Placed, partners_of
from crossgaze.text.postprocess.detokenize import ModelOutput
from crossgaze.text.postprocess.punctuation import pairs_differ
from crossgaze.text.preprocess.placeholder_matching import takes_next_argument
from crossgaze.text.preprocess.protected import protected_spans
from crossgaze.text.preprocess.segmenter import Segment
from crossgaze.text.spans import OBJECT

_MAY_BE_SYNTAX = re.compile(r"[%{<@]|://")


def differences(segment: Segment, output: ModelOutput, placed: list[Placed]) -> Iterator[str]:
    """A message for each difference. `placed` has the codes of the written sentence."""
    read = output.alignment.source.text
    if output.lost_stand_ins:
        yield "the model left out a placeholder, which was put back where attention suggests"
    if placed and _has_emptied_pair(segment, placed):
        yield "a tag or a link has lost its words"
    if _MAY_BE_SYNTAX.search(output.text):
        allowed = " ".join([read, *(term for _, term in output.prompt.terms), OBJECT])
        for start, end, kind in protected_spans(output.text):
            piece = output.text[start:end]
            if kind != "number" and piece not in allowed and _MAY_BE_SYNTAX.search(piece):
                yield f"the translation has {piece!r}, which the source has not"
    if pairs_differ(read, output.text):
        yield "quotation marks or brackets do not pair up as in the source"


def _has_emptied_pair(segment: Segment, placed: list[Placed]) -> bool:
    """Formatting may lose a part of a word, an ordinal's ending or a first letter without harm."""
    content = segment.content
    for first, last in partners_of([each.code for each in placed]).items():
        (start, opening, _), (end, closing, _) = placed[first], placed[last]
        if first < last and start == end and opening.type not in ("ordinal", "drop capital"):
            edges = [x.span if opening.type == "link" else x.place for x in (opening, closing)]
            if content.text[slice(*content.locate(edges[0][1], edges[1][0]))].strip():
                return True
    return False


def swaps_arguments(output: ModelOutput) -> bool:
    if len(output.objects) < 2:
        return False
    origins = [
        each.origin
        for _, each in sorted(output.objects.items())
        if takes_next_argument(each.original) and each.origin not in output.reworded
    ]
    return origins != sorted(origins)
