"""Tags inside a figure or a formula, as in 10<sup>3</sup> and H<sub>2</sub>O, stay in it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

import regex

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.inline.block import Block
from crossgaze.text.inline.codes import InlineCode, partners_of
from crossgaze.text.spans import OBJECT, Mapped, Span

_RAISED = re.compile(r"<su[pb][\s>]", re.IGNORECASE)
_BASE = regex.compile(r"(?r)(?:[\p{Latin}\p{Greek}\d]|(?<=\d)[.,](?=\d)){0,40}+")
_REST = regex.compile(r"(?:[\p{Lu}\d]\p{Ll}?(?!\p{Ll})|(?<=\d)[.,](?=\d)){0,40}+")
_WORD = regex.compile(r"\p{Lu}?\p{Ll}{2,}")
_UNIT = re.compile("[kcdmn]m|ft|mi|yd|log|sin|cos")
_ORDINAL_ENDING = re.compile("e|o|a|º|ª")
_LONGEST_INDEX = 12


def with_whole_figures(block: Block, source: str) -> Block:
    """Each becomes one object. A note's raised number becomes one mark, which follows its word."""
    content, codes = block.content, block.codes
    written = codes[0].span[0], codes[-1].span[1]
    may_have_any = _RAISED.search(source, *written) or any(map(str.isdigit, content.text))
    found = list(_found(block, source)) if may_have_any else []
    if not found:
        return block
    starts, parts, done = [code.span[0] for code in codes], [], 0
    gone: set[InlineCode] = set()
    added = []
    for (start, end), stand_in in found:
        first, last = content.locate(start, end)
        parts += [content.cut(done, first), Mapped.standing_for(stand_in, (start, end))]
        done = last
        gone.update(codes[bisect_left(starts, start) : bisect_left(starts, end)])
        added += [] if stand_in else [InlineCode("void", (start, end))]
    codes = sorted([*(each for each in codes if each not in gone), *added], key=lambda x: x.span)
    return replace(block, content=Mapped.join([*parts, content.cut(done)]), codes=codes)


def _found(block: Block, source: str) -> Iterator[tuple[Span, str]]:
    """Spans of the source, in order, each with what the content has in its place."""
    content, codes, text = block.content, block.codes, block.content.text
    partners, reached = partners_of(codes), -1
    for index, code in enumerate(codes):
        checkpoint()
        at = content.locate(code.span[0], code.span[0])[0]
        if code.span[0] < reached or not at or text[at - 1].isspace():
            continue
        base, end = _BASE.match(text, 0, at), at
        assert base  # it may be empty
        if code.kind == "open" and index in partners and _RAISED.match(source, code.span[0]):
            closing = codes[partners[index]].span
            end = content.locate(closing[0], closing[0])[0]
            raised = text[at:end]
            is_ordinal = base[0].isdigit() and _ORDINAL_ENDING.fullmatch(raised)
            if len(raised) > _LONGEST_INDEX or _WORD.search(raised) or is_ordinal:
                continue
            if not base[0] or (_WORD.fullmatch(base[0]) and not _UNIT.fullmatch(base[0])):
                reached = closing[1]
                yield (code.span[0], reached), ""
                continue
        elif not (text[at - 1].isdigit() and text[at : at + 1].isdigit()):
            continue
        rest = _REST.match(text, end)
        assert rest  # it may be empty
        span = _balanced(codes, partners, index, content.origin(base.start(), rest.end()))
        if span and span[0] >= reached:
            reached = span[1]
            yield span, OBJECT
        elif text[at : at + 1].isdigit():  # the tag reaches further, so a space parts the two
            reached = content.starts[at]
            yield (code.span[0], code.span[0]), " "


def _balanced(
    codes: list[InlineCode], partners: dict[int, int], index: int, span: Span
) -> Span | None:
    """With the tags at its ends that pair with those inside. None if one pairs further off."""
    (start, end), first, last = span, index, index
    while first and codes[first - 1].span[0] >= start:
        first -= 1
    while last + 1 < len(codes) and codes[last + 1].span[0] < end:
        last += 1
    paired = [partners.get(at, at) for at in range(first, last + 1)]
    while first > min(paired) and codes[first - 1].span[1] == start:
        first, start = first - 1, codes[first - 1].span[0]
    end = max(end, codes[last].span[1])
    while last < max(paired) and codes[last + 1].span[0] == end:
        last, end = last + 1, codes[last + 1].span[1]
    inside = range(first, last + 1)
    is_whole = all(codes[at].kind == "void" or partners.get(at) in inside for at in inside)
    return (start, end) if is_whole else None
