"""The review page of `sync --report`. It replaces an earlier one only if there is news."""

from collections.abc import Iterable
from pathlib import Path

from crossgaze.errors import CrossgazeError
from crossgaze.formats.output import check_output, write_file
from crossgaze.review.report import Review
from crossgaze.review.review_page import review_page
from crossgaze.sync.outcomes import Outcome
from crossgaze.sync.project.outputs import Output


class RunReport:
    """Collects the outcomes of all files into one page for a reviewer."""

    def __init__(
        self, path: Path, sources: list[Path], outputs: list[Output], others: Iterable[Path]
    ) -> None:
        """`others` are the run's other files, such as its lock, which it must not overwrite."""
        files = (file for each in outputs for file in (each.source, each.path))
        check_output(path, [*files, *others], "the report")
        for source in sources:
            if path.resolve().is_relative_to(source.resolve()):
                parts = path.resolve().relative_to(source.resolve()).parts
                if not any(each.startswith(".") for each in parts):
                    raise CrossgazeError(
                        f"the report {path} lies in {source}, so the next run would translate it; "
                        "put it outside, or in a hidden folder"
                    )
        self._path, self._review = path, Review()
        languages = dict.fromkeys(each.language for each in outputs)
        self._subject = f"{', '.join(map(str, sources))} in {', '.join(languages)}"
        self._failures: list[str] = []
        self._unlisted, self._has_news = 0, False

    def add(self, outcome: Outcome) -> None:
        if outcome.review:
            self._review.absorb(outcome.review)
        self._unlisted += outcome.unlisted
        self._has_news |= outcome.has_news or bool(outcome.translated)

    def add_failure(self, output: Output, cause: str) -> None:
        self._failures.append(f"{output.path} could not be brought up to date: {cause}")

    def write(self) -> str:
        """Write the page, and return a line for the terminal that says what became of it."""
        if self._path.is_file() and not self._has_news:
            return f"{self._path}: left as it is, since nothing was translated or became outdated"
        scope = [
            "This page lists what one run of sync translated or reused, and all translations "
            "that are outdated, broken or marked for review, or have appeared without a record.",
            *self._failures,
        ]
        if self._unlisted:
            scope[0] += (
                " Machine translations that earlier runs made, and that no person has changed or "
                f"approved since, are not listed: {self._unlisted:,}."
            )
        review = self._review
        write_file(self._path, review_page(review, self._subject, scope))
        counts = f"{review.translated.count} translated, {review.outdated.count} outdated"
        return f"{self._path}: segments to review: {counts}"
