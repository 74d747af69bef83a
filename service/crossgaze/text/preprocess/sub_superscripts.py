"""Tags inside a figure or a formula, as in 10<sup>3</sup> and H<sub>2</sub>O, stay in it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

import regex

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.document import OBJECT, Block, Mark, partners_of
from crossgaze.text.spans import Mapped, Span

_RAISED = re.compile(r"<su[pb][\s>]", re.IGNORECASE)
_BASE = regex.compile(r"(?r)(?:[\p{Latin}\p{Greek}\d]|(?<=\d)[.,](?=\d)){0,40}+")
_REST = regex.compile(r"(?:[\p{Lu}\d]\p{Ll}?(?!\p{Ll})|(?<=\d)[.,](?=\d)){0,40}+")
_WORD = regex.compile(r"\p{Lu}?\p{Ll}{2,}")
_UNIT = re.compile("[kcdmn]m|ft|mi|yd|log|sin|cos")
_ORDINAL_ENDING = re.compile("e|o|a|º|ª")
_LONGEST_INDEX = 12


def with_whole_figures(block: Block, source: str) -> Block:
    """Each becomes one object. A note's raised number becomes one mark, which follows its word."""
    content, marks = block.content, block.marks
    written = marks[0].span[0], marks[-1].span[1]
    may_have_any = _RAISED.search(source, *written) or any(map(str.isdigit, content.text))
    found = list(_found(block, source)) if may_have_any else []
    if not found:
        return block
    starts, parts, done = [mark.span[0] for mark in marks], [], 0
    gone: set[Mark] = set()
    added = []
    for (start, end), stand_in in found:
        first, last = content.locate(start, end)
        parts += [content.cut(done, first), Mapped.standing_for(stand_in, (start, end))]
        done = last
        gone.update(marks[bisect_left(starts, start) : bisect_left(starts, end)])
        added += [] if stand_in else [Mark("void", (start, end))]
    marks = sorted([*(each for each in marks if each not in gone), *added], key=lambda x: x.span)
    return replace(block, content=Mapped.join([*parts, content.cut(done)]), marks=marks)


def _found(block: Block, source: str) -> Iterator[tuple[Span, str]]:
    """Spans of the source, in order, each with what the content has in its place."""
    content, marks, text = block.content, block.marks, block.content.text
    partners, reached = partners_of(marks), -1
    for index, mark in enumerate(marks):
        checkpoint()
        at = content.locate(mark.span[0], mark.span[0])[0]
        if mark.span[0] < reached or not at or text[at - 1].isspace():
            continue
        base, end = _BASE.match(text, 0, at), at
        assert base  # it may be empty
        if mark.kind == "open" and index in partners and _RAISED.match(source, mark.span[0]):
            closing = marks[partners[index]].span
            end = content.locate(closing[0], closing[0])[0]
            raised = text[at:end]
            is_ordinal = base[0].isdigit() and _ORDINAL_ENDING.fullmatch(raised)
            if len(raised) > _LONGEST_INDEX or _WORD.search(raised) or is_ordinal:
                continue
            if not base[0] or (_WORD.fullmatch(base[0]) and not _UNIT.fullmatch(base[0])):
                reached = closing[1]
                yield (mark.span[0], reached), ""
                continue
        elif not (text[at - 1].isdigit() and text[at : at + 1].isdigit()):
            continue
        rest = _REST.match(text, end)
        assert rest  # it may be empty
        span = _balanced(marks, partners, index, content.origin(base.start(), rest.end()))
        if span and span[0] >= reached:
            reached = span[1]
            yield span, OBJECT
        elif text[at : at + 1].isdigit():  # the tag reaches further, so a space parts the two
            reached = content.starts[at]
            yield (mark.span[0], mark.span[0]), " "


def _balanced(marks: list[Mark], partners: dict[int, int], index: int, span: Span) -> Span | None:
    """With the tags at its ends that pair with those inside. None if one pairs further off."""
    (start, end), first, last = span, index, index
    while first and marks[first - 1].span[0] >= start:
        first -= 1
    while last + 1 < len(marks) and marks[last + 1].span[0] < end:
        last += 1
    paired = [partners.get(at, at) for at in range(first, last + 1)]
    while first > min(paired) and marks[first - 1].span[1] == start:
        first, start = first - 1, marks[first - 1].span[0]
    end = max(end, marks[last].span[1])
    while last < max(paired) and marks[last + 1].span[0] == end:
        last, end = last + 1, marks[last + 1].span[1]
    inside = range(first, last + 1)
    is_whole = all(marks[at].kind == "void" or partners.get(at) in inside for at in inside)
    return (start, end) if is_whole else None
