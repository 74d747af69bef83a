"""Cut a block into several, where it proves to hold texts that are no one sentence."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.inline.block import Block
from crossgaze.text.spans import Span


def cut_at(block: Block, gaps: Sequence[Span]) -> list[Block]:
    """The parts between some spans of the source, which are in order and may be empty."""
    if not gaps:
        return [block]
    content, starts = block.content, [code.span[0] for code in block.codes]
    parts, character, code = [], 0, 0
    for start, end in gaps:
        checkpoint()
        own = content.cut(character, content.position(start))
        codes = block.codes[code : bisect_left(starts, start)]
        parts.append(replace(block, content=own, codes=codes, unfinished=False))
        character, code = content.position(end), bisect_left(starts, end)
    return [*parts, replace(block, content=content.cut(character), codes=block.codes[code:])]
