"""Count what a run did to a translated file, or would do, for the terminal and the report."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from crossgaze.results import LeftValue, LineWarning
from crossgaze.review.excerpts import Excerpt, shortened
from crossgaze.review.report import Review, Where
from crossgaze.sync.stored.lock import FileSummary
from crossgaze.sync.stored.records import LockRecord

OUTDATED = "its source has changed since it was translated; update it, or pass --accept"
DRAFT = "it is marked for review, or is still in the source's words"
UNKNOWN = "the lock does not say who wrote it, or for which source"
REUSED = "it has taken the translation of an equal string, which may not fit here"

# Any of these counts makes --check fail. The other counts are `kept` and those of the owners.
DUE = ("missing", "changed", "reused", "followed", "removed", "linked", "moved", "accepted")
FAULTS = ("outdated", "broken")
_MOST_FAULTS_NOTED = 100  # in the lock; a file with more is read again by every run


@dataclass
class Outcome:
    """One translated file's counts and warnings. A paragraph or whole file counts as a string."""

    review: Review | None = None
    counts: Counter[str] = field(default_factory=Counter)
    due: list[LineWarning] = field(default_factory=list)  # all line numbers are in the source file
    warnings: list[LineWarning] = field(default_factory=list)
    left: list[LeftValue] = field(default_factory=list)  # copied in this run, being no prose
    renamed_from: Path | None = None
    archived: int = 0
    newly_unknown: int = 0
    has_news: bool = False  # whether a reviewer has something new to see, besides new translations
    unlisted: int = 0  # machine translations from earlier runs, which the report does not list

    @staticmethod
    def of(checked: FileSummary) -> "Outcome":
        counts = {"kept": checked.strings, "machine": checked.by_machine}
        counts |= {"draft": checked.drafts, "unknown": checked.of_unknown_origin}
        outcome = Outcome(counts=Counter(counts), unlisted=checked.by_machine)
        outcome.warnings = list(checked.faults)
        outcome.counts.update(each.code for each in checked.faults)
        outcome.counts["kept"] -= min(outcome.counts["outdated"], checked.strings)
        return outcome

    @property
    def is_current(self) -> bool:
        return not (self.renamed_from or any(self.counts[each] for each in (*DUE, *FAULTS)))

    @property
    def translated(self) -> int:
        return self.counts["missing"] + self.counts["changed"] - self.counts["copied"]

    def checked(self, digest: str) -> FileSummary | None:
        """The summary for the lock, once all that was due is done. None if it has many faults."""
        faults = tuple(sorted(each for each in self.warnings if each.code in FAULTS))
        if len(faults) > _MOST_FAULTS_NOTED:
            return None
        machine, draft, unknown = (self.counts[each] for each in ("machine", "draft", "unknown"))
        strings = machine + draft + unknown + self.counts["person"]
        return FileSummary(digest, strings, machine, draft, unknown, faults)

    def note_due(self, code: str, where: Where) -> None:
        self.counts[code] += 1
        self.due.append(LineWarning(where.line, code, where.place))

    def warn(self, code: str, where: Where, message: str, source: str = "", text: str = "") -> None:
        self.counts[code] += code in FAULTS
        located = f"{where.place}: {message}" if where.place else message
        self.warnings.append(LineWarning(where.line, code, located))
        self.list_for_review(code, where, message, source, text)

    def list_for_review(
        self, code: str, where: Where, message: str, source: str, text: str
    ) -> None:
        if self.review:
            pieces = (shortened(text),) if text else ()
            self.review.add(where, Excerpt(shortened(source), pieces, warnings=((code, message),)))

    def note_record(
        self, record: LockRecord, old: LockRecord | None, where: Where, source: str, text: str
    ) -> None:
        """Count a translation in its final state, and report it if it is outdated or unreviewed."""
        is_unknown = record.owner in ("adopted", "unknown")
        self.counts["unknown" if is_unknown else record.owner] += 1
        is_new = old is None or old.owner != record.owner
        if record.outdated:
            self.warn("outdated", where, OUTDATED, source, text)
            self.has_news |= old is None or not old.outdated
        elif record.owner in ("draft", "unknown"):
            message = DRAFT if record.owner == "draft" else UNKNOWN
            self.list_for_review("unreviewed", where, message, source, text)
            self.has_news |= is_new
        self.newly_unknown += is_unknown and is_new and not record.outdated
