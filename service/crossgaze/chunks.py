"""Translations leave the pipeline in chunks, so that no long one need be held whole."""

import pickle
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import starmap
from typing import Generic

from crossgaze.results import Link, Sentence, TranslationWarning
from crossgaze.text.document import Place, Unit

# The message of the `untranslated` warning on a sentence that has failed the final check.
NONE_SOUND = "no sound translation was found"
_KEPT_UNPACKED = 4096  # sentences and links


@dataclass
class TranslatedChunk(Generic[Place]):
    """The next finished part of a unit's translation. Positions count from the unit's start."""

    unit: Unit[Place]
    text: str
    warnings: list[TranslationWarning] = field(default_factory=list)
    sentences: list[Sentence] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    # Where each of the document's anchors has gone, with its index among them.
    anchors: list[tuple[int, int]] = field(default_factory=list)
    is_last: bool = False
    has_new_words: bool = False  # some sentence differs from its source

    @staticmethod
    def unchanged(unit: Unit[Place]) -> "TranslatedChunk[Place]":
        anchors = [(position, index) for index, position in enumerate(unit.document.anchors)]
        return TranslatedChunk(unit, unit.document.source, anchors=anchors, is_last=True)


def whole_units(chunks: Iterable[TranslatedChunk[Place]]) -> Iterator[TranslatedChunk[Place]]:
    """Join the chunks of each unit into one."""
    parts: list[TranslatedChunk[Place]] = []
    for chunk in chunks:
        parts.append(chunk)
        if chunk.is_last:
            yield _joined(parts) if len(parts) > 1 else chunk
            parts = []


def spooled(chunks: Iterable[TranslatedChunk[Place]]) -> Iterator[TranslatedChunk[Place]]:
    """Read all the chunks before giving the first. A long request waits beside others for a long
    time, so all but its first chunks are pickled meanwhile, at a fifth of their size."""
    chunks, unpacked, room = iter(chunks), deque[TranslatedChunk[Place]](), _KEPT_UNPACKED
    while room > 0 and (chunk := next(chunks, None)):
        unpacked.append(chunk)
        room -= max(len(chunk.sentences) + len(chunk.links), 1)
    pickled = deque((each.unit, _packed(each)) for each in chunks)
    while unpacked:
        yield unpacked.popleft()
    while pickled:
        unit, packed = pickled.popleft()
        fields = pickle.loads(packed)
        yield TranslatedChunk(
            **fields | {"unit": unit, "links": list(starmap(Link, fields["links"]))}
        )


def _packed(chunk: TranslatedChunk[Place]) -> bytes:
    """Word links make up most of a chunk, and are pickled several times as fast as tuples."""
    links = [(each.source, each.target, each.weight) for each in chunk.links]
    return pickle.dumps(vars(chunk) | {"unit": None, "links": links})


def _joined(parts: list[TranslatedChunk[Place]]) -> TranslatedChunk[Place]:
    whole = TranslatedChunk(parts[0].unit, "".join(part.text for part in parts), is_last=True)
    for part in parts:
        whole.warnings += part.warnings
        whole.sentences += part.sentences
        whole.links += part.links
        whole.anchors += part.anchors
        whole.has_new_words |= part.has_new_words
    return whole
