"""Put a sentence's line breaks and no-break spaces back into its translation."""

import re
from itertools import pairwise

from crossgaze.text.language.scripts import is_unspaced
from crossgaze.text.postprocess.detokenize import ModelOutput
from crossgaze.text.preprocess.layout import Gap
from crossgaze.text.preprocess.segmenter import Segment
from crossgaze.text.spans import Span

# A line that began so would read as a list item, a heading or a quotation.
_BLOCK_START = re.compile(r"[-+*>#=|~`:;!?»]|\d+[.)](?:\s|$)")


def place_gaps(segment: Segment, output: ModelOutput) -> list[tuple[Span, Gap]]:
    """Each gap with the span of the translation, a space or nothing, that it replaces."""
    text, words = output.text, output.alignment.target.words
    free = [
        (end, start)
        for (_, end), (start, _) in pairwise(words)
        if end < start or (is_unspaced(text[start]) and text[start].isalpha())
    ]
    placed = []
    for gap in sorted(segment.gaps, key=lambda each: each.wraps):
        if gap.wraps:
            ideal = segment.content.locate(*gap.span)[0] * len(text) / len(segment.content.text)
            options = [each for each in free if not _BLOCK_START.match(text, each[1])]
        else:
            ideal, options = _after_aligned_word(gap, output), free
        if options:
            chosen = min(options, key=lambda each: abs(each[0] - ideal))
            free.remove(chosen)
            placed.append((chosen, gap))
        elif gap.is_needed:
            placed.append(((len(text), len(text)), gap))
    return placed


def _after_aligned_word(gap: Gap, output: ModelOutput) -> int:
    alignment = output.alignment
    at = output.prompt.shown.locate(*gap.span)[0]
    before = sum(end <= at for _, end in alignment.source.words) - 1
    if not alignment.target.words:
        return 0
    return alignment.target.words[int(alignment.strengths[:, max(before, 0)].argmax())][1]
