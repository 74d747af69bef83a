"""When a translation deserves a wider search, and which translation is then the best."""

from collections.abc import Sequence

from crossgaze.pipeline.segment_state import Candidate
from crossgaze.text.postprocess.labels import (
    growth,
    has_grown,
    has_lost_start,
    is_label,
    is_trimmed,
)
from crossgaze.text.postprocess.qa_checks import COPIED_PARTY, PARTLY_COPIED, Finding, doubled_words
from crossgaze.text.spans import Span

# In nats behind the likeliest translation. One that is further has passed the checks by chance.
_FAR_BEHIND = 6.0
# The same margin for dropping a label's small words: "set up" needs its own, "the year" does not.
_CLOSE_BEHIND = 2.0
_FOREIGN = 3  # flaws, for a sentence in another language
_UNSURE = -0.5  # a label's log probability


class BeamFallback:
    """Judges a model's results by their QA findings."""

    def __init__(self, languages: tuple[str, str], *, attends: bool) -> None:
        self._languages, self._attends = languages, attends

    def doubts(self, candidate: Candidate) -> bool:
        return bool(self._flaws(candidate)) or has_grown(candidate.output.alignment)

    def has_forcible_fault(self, candidate: Candidate) -> bool:
        """Whether a constrained search may mend it, by forcing a number or a phrase."""
        if not self._findings(candidate):
            return False
        return bool(self.lost_number(candidate) or self.copied_phrase(candidate))

    def omits(self, candidate: Candidate) -> bool:
        return any(each.code == "omission" for each in self._findings(candidate))

    def lost_number(self, candidate: Candidate) -> Span | None:
        return next(
            (x.span for x in self._findings(candidate) if x.code == "number_mismatch"), None
        )

    def copied_phrase(self, candidate: Candidate) -> Span | None:
        return next((x.span for x in self._findings(candidate) if x.message == PARTLY_COPIED), None)

    def copied_party(self, candidate: Candidate) -> Span | None:
        return next((x.span for x in self._findings(candidate) if x.message == COPIED_PARTY), None)

    def is_no_worse(self, candidate: Candidate, other: Candidate) -> bool:
        return candidate.faults <= other.faults and self._flaws(candidate) <= self._flaws(other)

    def is_sounder(self, candidate: Candidate, other: Candidate) -> bool:
        is_whole = not candidate.hypothesis.truncated and candidate.faults <= other.faults
        return is_whole and self._flaws(candidate) < self._flaws(other)

    def doubts_label(self, candidate: Candidate) -> bool:
        """Whether it is a bare label, which the model may understand better with a last sign."""
        return _is_bare_label(candidate) and _log_prob(candidate) < _UNSURE

    def misses_start(self, candidate: Candidate) -> bool:
        """Whether it is a bare label that has lost its small first word."""
        text, output = candidate.output.prompt.shown.text, candidate.output
        if text.count(" ") not in (1, 2):  # a quick way out for sentences
            return False
        return _is_bare_label(candidate) and has_lost_start(output.alignment, self._languages)

    def accepts(self, label: Candidate, rival: Candidate) -> bool:
        is_longer = growth(rival.output.alignment) > growth(label.output.alignment)
        return not is_longer and self._flaws(rival) <= self._flaws(label)

    def best(self, greedy: Candidate, rivals: Sequence[Candidate]) -> Candidate:
        """The greedy one stays unless another has fewer flaws, or is its label without padding."""
        ended = [each for each in (greedy, *rivals) if not each.hypothesis.truncated]
        top = max(map(_log_prob, ended), default=0)
        near = [each for each in ended if each is greedy or _log_prob(each) >= top - _FAR_BEHIND]
        if has_grown(padded := greedy.output.alignment):
            near[:0] = [
                each
                for each in near
                if _log_prob(each) >= top - _CLOSE_BEHIND
                and is_trimmed(each.output.alignment, padded, self._languages[1])
            ]
        return min(near, key=lambda each: (each.faults, self._flaws(each)), default=greedy)

    def _findings(self, candidate: Candidate) -> list[Finding]:
        if candidate.hypothesis.truncated:
            return []
        return candidate.output.findings(self._languages, attends=self._attends)

    def _flaws(self, candidate: Candidate) -> int:
        """Count the findings. A copy of the source is not one, since its rivals are often worse."""
        if candidate.hypothesis.truncated:
            return 1
        output, found = candidate.output, self._findings(candidate)
        flaws = sum(x.code != "untranslated" or x.message == PARTLY_COPIED for x in found)
        flaws += bool(output.lost_letters) + output.foreign_words + _FOREIGN * output.is_foreign
        return flaws + doubled_words(output.alignment)


def _is_bare_label(candidate: Candidate) -> bool:
    output = candidate.output
    return (
        output.prompt.shown.text[-1:].isalpha()
        and not (output.prompt.terms or output.prompt.stand_ins)
        and is_label(output.alignment.source)
    )


def _log_prob(candidate: Candidate) -> float:
    return sum(candidate.hypothesis.log_probs)
