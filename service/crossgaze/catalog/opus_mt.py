"""The catalogue: which OPUS-MT model to fetch for a language. `opus_mt.tsv` has the facts."""

import csv
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from crossgaze.catalog.routing import PIVOT
from crossgaze.errors import InvalidRequestError
from crossgaze_export.languages import base_language, by_use, fit, standard_code

ALL = "all"


class Row(NamedTuple):
    source: str
    target: str
    model: str
    flores_bleu: str
    licence: str
    smaller: str
    smaller_flores_bleu: str
    note: str

    @property
    def language(self) -> str:
        """The one that is not English."""
        return base_language(self.target if self.source == PIVOT else self.source)


@cache
def rows() -> list[Row]:
    lines = (files("crossgaze.catalog") / "opus_mt.tsv").read_text(encoding="utf-8").splitlines()
    listed = (line for line in lines if not line.startswith("#"))
    return [Row(**each) for each in csv.DictReader(listed, delimiter="\t", restval="")]


def pairs_of(hub_name: str) -> list[tuple[str, str]]:
    return [(row.source, row.target) for row in rows() if hub_name in (row.model, row.smaller)]


def named_languages(languages: str | Iterable[str]) -> list[str]:
    """The standard codes in a list, or in one string with commas; or just `all`."""
    given = [languages] if isinstance(languages, str) else list(languages)
    words = [word for each in given for word in str(each).replace(",", " ").split()]
    if ALL in map(str.lower, words):
        return [ALL]
    known, codes = {PIVOT, *(row.language for row in rows())}, []
    for word in words:
        if base_language(code := standard_code(word) or "") not in known:
            cause = f"the catalogue has no model for {word!r}; see crossgaze models --available"
            raise InvalidRequestError(cause, field="languages")
        codes.append(base_language(code))
    if set(codes) == {PIVOT}:
        raise InvalidRequestError("name one beside English, as in en,de", field="languages")
    return list(dict.fromkeys(codes))


def admitted(languages: Sequence[str]) -> list[Row]:
    """For `named_languages`, in their order. Other pairs go through English, so it is implied."""
    if ALL in languages:
        languages = by_use(dict.fromkeys(row.language for row in rows()))
    return [row for language in languages for row in rows() if row.language == language]


def languages_for(source: str | None, target: str) -> list[str]:
    """Those that would serve a pair, or none if the catalogue cannot. None is any source."""
    halves = [(source or PIVOT, PIVOT), (PIVOT, target)]
    needed = [(a, b) for a, b in halves if base_language(a) != base_language(b)]
    if not (source or needed):
        return [ALL]
    found = all(any(fit(a, r.source) and fit(b, r.target) for r in rows()) for a, b in needed)
    if not found or (source and fit(target, source)):
        return []
    return list(dict.fromkeys(map(base_language, [PIVOT, source or PIVOT, target])))


def remedy(languages: Sequence[str], source: str | None, target: str) -> str | None:
    """For a pair that is not served, where the operator has named `languages`."""
    if not (more := languages_for(source, target)):
        return None
    wanted = [ALL] if ALL in more else dict.fromkeys([*languages, *more])
    return f"--languages {','.join(wanted)} would serve it"
