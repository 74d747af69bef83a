"""The notes that are written into a string catalog for its reviewer."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from crossgaze.chunks import TranslatedChunk
from crossgaze.review.display import percent, visible
from crossgaze.review.excerpts import Excerpt, Warnings, excerpts

AUTHOR = "crossgaze"  # marks our comments and notes, so that a later run can find them

_MOST_WARNINGS = 10  # that one comment lists


class QaNotes(NamedTuple):
    """The warnings, the confidence and the memory matches of one translated string."""

    warnings: Warnings = ()
    excerpts: tuple[Excerpt, ...] = ()  # the same warnings again, by sentence, for the report

    @staticmethod
    def of(
        unit: TranslatedChunk[Any], added: Warnings = (), *, is_unused: bool = False
    ) -> "QaNotes":
        """`added` are further warnings. A discarded (`is_unused`) translation gets confidence 0."""
        found = excerpts(unit.unit.document.source, unit.text, unit.sentences, unit.warnings)
        own = [excerpt for _, excerpt in found]
        if is_unused:
            own = [each._replace(confidence=each.confidence and 0.0) for each in own]
        if added:
            first = own[0] if own else Excerpt(unit.unit.document.source)
            own[:1] = [first._replace(warnings=first.warnings + added)]
        warnings = [*((each.code, each.message) for each in unit.warnings), *added]
        return QaNotes(tuple(dict.fromkeys(warnings)), tuple(own))

    @staticmethod
    def joined(forms: Iterable["QaNotes"]) -> "QaNotes":
        forms = list(forms)
        warnings = dict.fromkeys(each for form in forms for each in form.warnings)
        return QaNotes(tuple(warnings), tuple(each for form in forms for each in form.excerpts))

    @property
    def remarks(self) -> list[str]:
        """The notes as lines of a comment. Line breaks that a warning quotes are escaped."""
        lines = [
            f"warning {code}: {visible(message)}"
            for code, message in self.warnings[:_MOST_WARNINGS]
        ]
        if (unlisted := len(self.warnings) - _MOST_WARNINGS) > 0:
            lines.append(f"and {unlisted} more warnings")
        confidences = [each.confidence for each in self.excerpts if each.confidence is not None]
        if not confidences:
            return lines
        figures = f"confidence {min(confidences):.2f}"
        if matches := [each.match.similarity for each in self.excerpts if each.match]:
            figures += f", memory match {percent(min(matches))}"
            if len(matches) < len(confidences):
                figures += f" for {len(matches)} of {len(confidences)} sentences"
        return [figures, *lines]
