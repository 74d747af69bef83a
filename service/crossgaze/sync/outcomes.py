"""What became of one translated file, for the terminal and for a reviewer."""

from dataclasses import dataclass, field

from crossgaze.files.resources.resource import Key, Resource, label
from crossgaze.results import LineWarning
from crossgaze.review.excerpts import Excerpt, shortened
from crossgaze.review.shortlist import Review, Where
from crossgaze.sync.lock import Record, pointer
from crossgaze.sync.ownership import OUTDATED, Past
from crossgaze.sync.settling import Settlement


@dataclass
class Outcome:
    """Of one translated file. A document counts as one string."""

    translated: int = 0
    reused: int = 0
    removed: int = 0
    kept: int = 0
    outdated: int = 0
    warnings: list[LineWarning] = field(default_factory=list)  # with lines of the source
    review: Review | None = None
    newly_outdated: int = 0
    resumed: int = 0  # kept from a run that was stopped before it wrote its report
    unlisted: int = 0  # the machine's, but not of this run

    @property
    def is_current(self) -> bool:
        return not (self.translated or self.reused or self.removed or self.outdated)


def kept_document(record: Record, past: Past, review: Review | None) -> Outcome:
    if record.owner != "outdated":
        return Outcome(kept=1, unlisted=int(record.owner == "machine"))
    if review:
        review.add(Where(), Excerpt(warnings=(("outdated", OUTDATED),)))
    return Outcome(
        outdated=1,
        warnings=[LineWarning(0, "outdated", OUTDATED)],
        review=review,
        newly_outdated=int(_is_newly_outdated("", past)),
    )


def outcome_of(
    resource: Resource, settled: Settlement, past: Past, review: Review | None
) -> Outcome:
    if review:
        _review_peoples(resource, settled, review)
    entries, outdated = resource.entries, settled.outdated
    warnings = [_at(resource, key, "outdated", OUTDATED) for key in outdated]
    owners = [(key, each.owner) for key, each in settled.kept.items()]
    owners += [(key, owner) for key, (_, owner) in settled.values.items()]
    return Outcome(
        translated=len(settled.due),
        reused=len(settled.values),
        removed=len(settled.gone),
        kept=sum(
            bool(entries[key].wordings) and each.owner != "outdated"
            for key, each in settled.kept.items()
        ),
        outdated=len(outdated),
        warnings=warnings + [LineWarning(0, *each) for each in settled.notes],
        review=review,
        newly_outdated=sum(_is_newly_outdated(pointer(key), past) for key in outdated),
        unlisted=sum(owner == "machine" and bool(entries[key].wordings) for key, owner in owners),
    )


def lacks(resource: Resource, settled: Settlement) -> list[LineWarning]:
    due = [*settled.due, *settled.values]
    return [_at(resource, key, "due", "it is missing, or its source has changed") for key in due]


def _at(resource: Resource, key: Key, code: str, message: str) -> LineWarning:
    line = resource.entries[key].line if key in resource.entries else 0
    return LineWarning(line, code, f"key {label(key)}: {message}")


def _is_newly_outdated(key: str, past: Past) -> bool:
    """A run that left its records in the journal wrote no report."""
    return key in past.journaled or key not in past.locked or past.locked[key].owner != "outdated"


def _review_peoples(resource: Resource, settled: Settlement, review: Review) -> None:
    for key in settled.outdated:
        entry, held = resource.entries.get(key), resource.held.get(key)
        source = shortened(" | ".join(dict.fromkeys(entry.source))) if entry else ""
        pieces = (shortened(" | ".join(held.texts)),) if held else ()
        where = Where(f"key {label(key)}", entry.line if entry else 0)
        review.add(where, Excerpt(source, pieces, warnings=(("outdated", OUTDATED),)))
    for note in settled.notes:
        review.add(Where(), Excerpt(warnings=(note,)))
