"""Choose between Firefox's and OPUS-MT's model for each direction that `--languages` names."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from crossgaze.catalog.published import firefox, opus_mt
from crossgaze.catalog.published.tables import PublishedModel
from crossgaze.catalog.routing import PIVOT
from crossgaze.errors import InvalidRequestError
from crossgaze_base.languages import SAME_SCRIPT, base_language, by_use, fit, standard_code

ALL = "all"

# Firefox's models are far smaller and faster, so they win unless they are this much BLEU behind.
_CLOSE = Decimal("2.5")
# BLEU in these languages depends on the tokeniser, and the two projects use different ones.
_TOKENISED_DIFFERENTLY = ("ja", "ko", "zh")


class ModelChoice(NamedTuple):
    """The model that the catalogue chooses for one direction, and the runner-up."""

    taken: PublishedModel
    alternative: PublishedModel | None = None  # the other project's model


@cache
def choices() -> list[ModelChoice]:
    chosen = []
    for opus in opus_mt.rows():
        if rival := next((each for each in firefox.rows() if _covers(each, opus)), None):
            # Keep OPUS-MT's codes, which clients use: sr-Cyrl, for example, where Mozilla has sr.
            rival = rival._replace(source=opus.source, target=opus.target)
            pair = (rival, opus) if _prefers_firefox(rival, opus) else (opus, rival)
            chosen.append(ModelChoice(*pair))
        else:
            chosen.append(ModelChoice(opus))
    chosen += [
        ModelChoice(each)
        for each in firefox.rows()
        if not any(_covers(each, opus) for opus in opus_mt.rows())
    ]
    return sorted(chosen, key=lambda each: (each.taken.language, each.taken.source != PIVOT))


def _covers(row: PublishedModel, other: PublishedModel) -> bool:
    """Whether both models read and write the same languages in the same scripts."""
    if base_language(row.source) != base_language(other.source):
        return False
    return min(fit(other.source, row.source), fit(other.target, row.target)) >= SAME_SCRIPT


def _prefers_firefox(of_firefox: PublishedModel, of_opus: PublishedModel) -> bool:
    if not of_opus.flores_bleu or base_language(of_opus.target) in _TOKENISED_DIFFERENTLY:
        return True
    return Decimal(of_firefox.flores_bleu or 0) >= Decimal(of_opus.flores_bleu) - _CLOSE


def _languages() -> list[str]:
    return list(dict.fromkeys(each.taken.language for each in choices()))


def named_languages(languages: str | Iterable[str]) -> list[str]:
    """Parse `--languages`, a list or a string with commas, into base codes or just `all`."""
    given = [languages] if isinstance(languages, str) else list(languages)
    words = [word for each in given for word in str(each).replace(",", " ").split()]
    if ALL in map(str.lower, words):
        return [ALL]
    codes = []
    for word in words:
        if base_language(code := standard_code(word) or "") not in (PIVOT, *_languages()):
            cause = f"the catalogue has no model for {word!r}; see crossgaze models --available"
            raise InvalidRequestError(cause, field="languages")
        codes.append(base_language(code))
    if set(codes) == {PIVOT}:
        raise InvalidRequestError("name one beside English, as in en,de", field="languages")
    return list(dict.fromkeys(codes))


def choices_for(languages: Sequence[str]) -> list[ModelChoice]:
    """The models between English and each of some `named_languages`, in their order."""
    if ALL in languages:
        languages = by_use(_languages())
    return [each for language in languages for each in choices() if each.taken.language == language]


def languages_for(source: str | None, target: str) -> list[str]:
    """The `--languages` that would serve a pair, if any would. A source of None means any."""
    halves = [(source or PIVOT, PIVOT), (PIVOT, target)]
    needed = [(a, b) for a, b in halves if base_language(a) != base_language(b)]
    if not (source or needed):
        return [ALL]
    rows = [each.taken for each in choices()]
    found = all(any(fit(a, r.source) and fit(b, r.target) for r in rows) for a, b in needed)
    if not found or (source and fit(target, source)):
        return []
    return list(dict.fromkeys(map(base_language, [PIVOT, source or PIVOT, target])))


def remedy(languages: Sequence[str], source: str | None, target: str) -> str | None:
    """For an error about an unserved pair: the `--languages` that would serve it too."""
    if not (more := languages_for(source, target)):
        return None
    wanted = [ALL] if ALL in more else dict.fromkeys([*languages, *more])
    return f"--languages {','.join(wanted)} would serve it"
