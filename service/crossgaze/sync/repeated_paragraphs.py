"""Keep the different translations that a person gave to the same paragraph in different places.

A translation memory has one translation for each source, so each variant needs a pass of its own.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from crossgaze.chunks import TranslatedChunk, whole_units
from crossgaze.formats.filter import SourceUnits
from crossgaze.sync.file_plan import Services, TextPair

Chunk = TranslatedChunk[Any]


def translate_variants(
    source: SourceUnits[Any], variants: Mapping[str, Sequence[str]], services: Services
) -> dict[int, Chunk]:
    """Translations by unit index. The nth unit with a given source gets its nth variant."""
    seen: Counter[str] = Counter()
    passes: dict[int, dict[int, TextPair]] = defaultdict(dict)  # no pass has a source twice
    for at, unit in enumerate(source.units() if variants else ()):
        blocks = (block for section in unit.document.read() for block in section.blocks)
        text = " ".join(word for each in blocks for word in each.content.text.split())
        if seen[text] < len(own := variants.get(text, ())):
            passes[own.index(own[seen[text]])][at] = text, own[seen[text]]
            seen[text] += 1
    done: dict[int, Chunk] = {}
    for pairs in passes.values():
        chosen = [unit for at, unit in enumerate(source.units()) if at in pairs]
        memory = list(dict.fromkeys(pairs.values()))
        with services.translate(replace(source, units=chosen.__iter__), memory) as translated:
            done |= zip(pairs, whole_units(translated.chunks), strict=True)
    return done


def with_variants(chunks: Iterable[Chunk], variants: Mapping[int, Chunk]) -> Iterator[Chunk]:
    for at, whole in enumerate(whole_units(chunks)):
        yield replace(variants.get(at, whole), unit=whole.unit)
