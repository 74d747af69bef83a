"""The translations of a project that a person has written or approved."""

from collections.abc import Iterator

from crossgaze.files.resources.resource import Resource
from crossgaze.sync.settling import Settlement
from crossgaze.text.language.plurals import USUAL_COUNT


def reviewed_pairs(resource: Resource, settled: Settlement) -> Iterator[tuple[str, str]]:
    """Neither the machine's own, which would teach it its faults, nor outdated or fuzzy ones."""
    for key, record in settled.kept.items():
        entry, held = resource.entries[key], resource.held[key]
        is_reviewed = record.owner == "person" and not (held.is_copied or held.is_fuzzy)
        if is_reviewed and len(held.texts) == len(entry.wordings):
            for wording, text in zip(entry.wordings, held.worded or held.texts, strict=True):
                # A memory takes a plural to be that of the usual count.
                is_usual = wording.number is None or wording.number[1] in (1, USUAL_COUNT)
                if is_usual and text.strip() and text not in (wording.text, *entry.source):
                    yield wording.text, text
