"""Compare a sentence's codes, placeholders and brackets with its source's, before it is written."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crossgaze.text.inline.block import Change
from crossgaze.text.inline.codes import InlineCode, partners_of
from crossgaze.text.language.words import word_spans
from crossgaze.text.postprocess.detokenize import ModelOutput
from crossgaze.text.postprocess.punctuation import pairs_differ
from crossgaze.text.postprocess.word_parts import is_word
from crossgaze.text.postprocess.writer import Draft
from crossgaze.text.preprocess.placeholder_matching import takes_next_argument
from crossgaze.text.preprocess.protected import protected_spans
from crossgaze.text.preprocess.segmenter import Segment
from crossgaze.text.spans import OBJECT

_MAY_BE_SYNTAX = re.compile(r"[%{<@]|://")
EMPTIED = "a tag or a link has lost its words"


class CodeFault(NamedTuple):
    """A difference in the codes. A sentence with a fatal one must not be written."""

    message: str
    is_fatal: bool = False


def code_fault(segment: Segment, output: ModelOutput, draft: Draft) -> CodeFault | None:
    """The worst fault of a draft's codes. It reads the changes themselves, and so holds whatever
    has placed them."""
    if draft.is_copied or not (segment.codes or segment.keeps_order):
        return None
    changes = [each for each in draft.changes if each.code or each.copies]
    if not _has_same_codes(segment, output, changes):
        return CodeFault("the tags are not those of the source, or do not nest", is_fatal=True)
    if segment.keeps_order and _has_reordered(segment, changes):
        return CodeFault("codes that must keep their order have changed places", is_fatal=True)
    if emptied := list(_emptied_pairs(segment, output.text, changes)):
        return CodeFault(EMPTIED, is_fatal=any(_is_fatal(segment, *x) for x in emptied))
    if draft.placement and draft.placement.has_strayed:
        return CodeFault("a tag has left a placeholder, or a part of a word, that it held")
    if draft.placement and draft.placement.is_guessed:
        return CodeFault(
            "nothing in the translation answers to a tag's words; its place is a guess"
        )
    return None


def _has_same_codes(segment: Segment, output: ModelOutput, changes: list[Change]) -> bool:
    """Each code is written once, by itself or inside a placeholder, and has its own partner."""
    given = [each for each in segment.codes if each.kind != "key"]
    written = [each.code for each in changes if each.code and each.code.kind != "key"]
    spans = {each.span for each in written}
    if len(written) != len(given):
        origins = [each.origin for each in output.objects.values()]
        inside = {
            at
            for at, code in enumerate(given)
            if code.span not in spans and any(a <= code.span[0] < b for a, b in origins)
        }
        partners = partners_of(given)
        if any(given[at].kind != "void" and partners.get(at) not in inside for at in inside):
            return False
        given = [code for at, code in enumerate(given) if at not in inside]
    if sorted(each.span for each in written) != [each.span for each in given]:
        return False
    given_pairs, written_pairs = (
        {codes[one].span: codes[other].span for one, other in partners_of(codes).items()}
        for codes in (given, written)
    )
    return given_pairs == written_pairs


def _has_reordered(segment: Segment, changes: list[Change]) -> bool:
    """Even a code that is free to move may not come between two that are not."""
    gaps = {each.span for each in segment.gaps}
    spans = [span for each in changes for span in each.copies if span not in gaps]
    return spans != sorted(spans)


def _emptied_pairs(
    segment: Segment, text: str, changes: list[Change]
) -> Iterator[tuple[InlineCode, InlineCode]]:
    """Not every language writes an ordinal's ending, so its pair may go if it leaves no trace."""
    may_go = "ordinal" if segment.syntax and segment.syntax.omits_empty_pairs else None
    places = _with_missing_partners(segment, text, changes)
    for one, other in partners_of([code for _, _, code in places]).items():
        (first, start, opening), (last, end, closing) = places[one], places[other]
        if one > other or opening.type == may_go or any(map(is_word, text[start:end])):
            continue
        inside = segment.content.locate(opening.span[1], closing.span[0])
        held = segment.content.text[slice(*inside)]
        has_lost = any(map(is_word, held)) or (held.strip() and start == end)
        # A part of a placeholder may lie between them, and takes no room in the text.
        has_part = OBJECT in held and not all(each.code for each in changes[first:last])
        if has_lost and not has_part:
            yield opening, closing


def _with_missing_partners(
    segment: Segment, text: str, changes: list[Change]
) -> list[tuple[int, int, InlineCode]]:
    """Each code with its index among the changes and its place in the text. A partner that is in
    another sentence is put at this one's edge."""
    places = [(at, each.span[0], each.code) for at, each in enumerate(changes) if each.code]
    partners = partners_of([code for _, _, code in places])
    alone = [code.kind for at, (_, _, code) in enumerate(places) if at not in partners]
    start, end = segment.span
    before = [(0, 0, InlineCode("open", (start, start)))] * alone.count("close")
    after = [(len(changes), len(text), InlineCode("close", (end, end)))] * alone.count("open")
    return before + places + after


def _is_fatal(segment: Segment, opening: InlineCode, closing: InlineCode) -> bool:
    """Whether an emptied pair has lost a whole word, and has no words in another sentence.

    Pieces translate worse than a sentence does, so a smaller loss is only warned of.
    """
    is_half = any(start == end for start, end in (opening.span, closing.span))
    if is_half and not (segment.syntax and segment.syntax.has_flanking_codes):
        return False
    content = segment.content
    words = (each for each in word_spans(content.text, ()) if is_word(content.text[each[0]]))
    origins = (content.origin(*each) for each in words)
    is_part = opening.type in ("drop capital", "ordinal")
    return not is_part and any(opening.span[1] <= a and b <= closing.span[0] for a, b in origins)


def differences(output: ModelOutput) -> Iterator[str]:
    """A message for each difference in placeholders and brackets."""
    read = output.alignment.source.text
    if output.lost_stand_ins:
        yield "the model left out a placeholder, which was put back where attention suggests"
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
