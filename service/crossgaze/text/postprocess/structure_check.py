"""The last net: a written sentence, compared with its source for all that is not wording."""

import re
from collections import Counter
from collections.abc import Iterator

from crossgaze.text.postprocess.detokenize import ModelOutput
from crossgaze.text.postprocess.punctuation import pairs_differ
from crossgaze.text.preprocess.placeholder_matching import takes_next_argument
from crossgaze.text.preprocess.protected import protected_spans
from crossgaze.text.preprocess.segmenter import Segment
from crossgaze.text.spans import OBJECT

_TAG = re.compile(r"</?[A-Za-z][\w:.-]*+")
_EMPTY = re.compile(r"<([\w:.-]++)(?:\s[^<>]*+)?(?<!/)>\s*+</\1>|(?<!!)\[\]\(|` <[^<>`]*+>`_")
_MAY_BE_SYNTAX = re.compile(r"[%{<@]|://")


def differences(segment: Segment, output: ModelOutput, source: str, written: str) -> Iterator[str]:
    own, read = source[slice(*segment.span)], output.alignment.source.text
    if output.lost_stand_ins:
        yield "the model left out a placeholder, which was put back where attention suggests"
    if segment.codes or segment.placeholders:
        kept = [source[slice(*code.span)] for code in segment.codes]
        reworded = {
            each.original for each in output.objects.values() if each.origin in output.reworded
        }
        kept += [each.original for each in segment.placeholders if each.original not in reworded]
        given, found = _TAG.findall(" ".join(kept)), _TAG.findall(written)
        if given != found and (lost := Counter(given) - Counter(found)):
            yield f"the translation lacks the tag {next(iter(lost))}>"
        if (empty := _EMPTY.findall(written)) and len(empty) > len(_EMPTY.findall(own)):
            yield "a tag or a link has lost its words"
    if _MAY_BE_SYNTAX.search(output.text):
        allowed = " ".join([read, *(term for _, term in output.prompt.terms), OBJECT])
        for start, end, kind in protected_spans(output.text):
            piece = output.text[start:end]
            if kind != "number" and piece not in allowed and _MAY_BE_SYNTAX.search(piece):
                yield f"the translation has {piece!r}, which the source has not"
    if pairs_differ(read, output.text):
        yield "quotation marks or brackets do not pair up as in the source"


def swaps_arguments(output: ModelOutput) -> bool:
    if len(output.objects) < 2:
        return False
    origins = [
        each.origin
        for _, each in sorted(output.objects.items())
        if takes_next_argument(each.original) and each.origin not in output.reworded
    ]
    return origins != sorted(origins)
