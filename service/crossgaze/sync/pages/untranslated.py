"""Find the paragraphs that a translator has left untranslated, as opposed to names and terms."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from crossgaze.sync.matching.similarity import WORD
from crossgaze.sync.pages.addresses import without_addresses
from crossgaze.sync.pages.reader import PagePair
from crossgaze.sync.pages.writer import Slot
from crossgaze.text.language.sentences import ends_with_stop

_NO_WORDS = re.compile(r"`[^`]*+`|\{[^{}]*+\}|\S*[/_]\S*")


def left_untranslated(slots: list[Slot], pages: PagePair) -> Iterator[Slot]:
    wanted, existing = pages.source.paragraphs, pages.existing.paragraphs

    def is_copy(slot: Slot) -> bool:
        if slot.old or slot.existing is None:
            return False
        return existing[slot.existing].text == wanted[slot.source or 0].text

    for are_copies, run in groupby(slots, is_copy):
        own = [slot for slot in run if are_copies and wanted[slot.source or 0].is_prose]
        if _is_untranslated([wanted[slot.source or 0].text for slot in own]):
            yield from own


def _is_untranslated(run: Sequence[str]) -> bool:
    """Whether a run of paragraphs that equal their sources is prose. Names have capitals."""
    texts = [_NO_WORDS.sub(" ", without_addresses(each)).strip() for each in run]
    small = [sum(word.islower() for word in WORD.findall(each)) for each in texts]
    has_sentence = any(
        count > 4 or (count and ends_with_stop(text))
        for count, text in zip(small, texts, strict=True)
    )
    return has_sentence or (sum(small) > 2 and sum(map(bool, small)) > 1)
