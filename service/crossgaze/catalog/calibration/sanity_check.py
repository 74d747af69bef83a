"""Detect a broken model from its first translations, since a bad checkpoint raises no error."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import regex

from crossgaze.engine.interface import Hypothesis
from crossgaze.text.language.scripts import is_in_script, script_of
from crossgaze.text.preprocess.vocabulary import UNKNOWN, Tokenized

_ENOUGH_SENTENCES = 4
# In nats a token. A weak model's own translations stay under 2, and a random model's exceed 4.
_LOST = 3.0
_FRESH_SHARE = 0.4  # a translation with a smaller share of distinct tokens is looping


class Trial(NamedTuple):
    source: Tokenized
    target: Tokenized
    hypothesis: Hypothesis
    language: str  # the target's


def broken_model_warning(trials: Sequence[Trial]) -> str | None:
    """A warning, if most of the translations are plainly bad."""
    if len(trials) < _ENOUGH_SENTENCES:
        return None
    sources_of = Counter(text for _, text in {(e.source.text, e.target.text) for e in trials})
    faults = Counter(_fault(each, sources_of[each.target.text] > 2) for each in trials)
    if 2 * faults.pop(None, 0) >= len(trials):
        return None
    return (
        f"its checkpoint seems to be broken: {faults.total()} of {len(trials)} trial translations "
        f"are nonsense (most often, {faults.most_common(1)[0][0]})"
    )


def _fault(trial: Trial, is_given_for_others: bool) -> str | None:
    source, target, found, language = trial
    letters = regex.findall(r"\p{L}", target.text.replace(UNKNOWN, ""))
    if not letters:
        return "they hold no word"
    if len(set(target.ids)) < _FRESH_SHARE * len(target.ids):
        return "they repeat themselves"
    if found.truncated and len(target.ids) > 2 * len(source.ids):
        return "they never end"
    if is_given_for_others:
        return "they are the same whatever the source"
    if -fmean(found.log_probs) > _LOST:
        return "their words are all but random"
    if 2 * sum(is_in_script(each, script_of(language)) for each in letters) < len(letters):
        return "they are in the wrong script"
    return None
