"""The catalogue: which model `--languages` takes for a direction, Firefox's or OPUS-MT's."""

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

# In BLEU. Firefox's models are so much smaller and faster that they are taken if they come so near.
_CLOSE = Decimal("2.5")
# BLEU in these targets depends on the tokeniser, and the two projects do not use the same.
_TOKENISED_DIFFERENTLY = ("ja", "ko", "zh")


class ModelChoice(NamedTuple):
    """The models for one direction."""

    taken: PublishedModel
    alternative: PublishedModel | None = None  # the other project's


@cache
def choices() -> list[ModelChoice]:
    chosen = []
    for opus in opus_mt.rows():
        if rival := next((each for each in firefox.rows() if _covers(each, opus)), None):
            # Clients know the direction by these codes: sr-Cyrl, say, where Mozilla has sr.
            rival = rival._replace(source=opus.source, target=opus.target)
            chosen.append(
                ModelChoice(rival, opus) if _is_taken(rival, opus) else ModelChoice(opus, rival)
            )
        else:
            chosen.append(ModelChoice(opus))
    chosen += [
        ModelChoice(each)
        for each in firefox.rows()
        if not any(_covers(each, opus) for opus in opus_mt.rows())
    ]
    return sorted(chosen, key=lambda each: (each.taken.language, each.taken.source != PIVOT))


def _covers(row: PublishedModel, other: PublishedModel) -> bool:
    """Whether it reads and writes the same languages in the same scripts."""
    if base_language(row.source) != base_language(other.source):
        return False
    return min(fit(other.source, row.source), fit(other.target, row.target)) >= SAME_SCRIPT


def _is_taken(of_firefox: PublishedModel, of_opus: PublishedModel) -> bool:
    if not of_opus.flores_bleu or base_language(of_opus.target) in _TOKENISED_DIFFERENTLY:
        return True
    return Decimal(of_firefox.flores_bleu or 0) >= Decimal(of_opus.flores_bleu) - _CLOSE


def _languages() -> list[str]:
    return list(dict.fromkeys(each.taken.language for each in choices()))


def named_languages(languages: str | Iterable[str]) -> list[str]:
    """The standard codes in a list, or in one string with commas; or just `all`."""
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
    """For `named_languages`, in their order. Other pairs go through English, so it is implied."""
    if ALL in languages:
        languages = by_use(_languages())
    return [each for language in languages for each in choices() if each.taken.language == language]


def languages_for(source: str | None, target: str) -> list[str]:
    """Those that would serve a pair, or none if the catalogue cannot. None is any source."""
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
    """For a pair that is not served, where the operator has named `languages`."""
    if not (more := languages_for(source, target)):
        return None
    wanted = [ALL] if ALL in more else dict.fromkeys([*languages, *more])
    return f"--languages {','.join(wanted)} would serve it"
