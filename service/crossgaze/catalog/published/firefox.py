"""Firefox's released models, as listed in `firefox.tsv`, and the syntax of their names."""

import re
from functools import cache

from crossgaze.catalog.published.tables import PublishedModel, read_table
from crossgaze_base.languages import standard_code

LICENCE = "MPL-2.0"

_CODE = r"[A-Za-z]{2,3}(?:_[A-Za-z0-9]+|-[A-Z][a-z]{3}|-[A-Z]{2})?"
_NAME = re.compile(rf"firefox-({_CODE})-({_CODE})")


@cache
def rows() -> list[PublishedModel]:
    return [
        PublishedModel(**each, model=f"firefox-{each['source']}-{each['target']}", licence=LICENCE)
        for each in read_table("firefox.tsv")
    ]


def pair_of(name: str) -> tuple[str, str] | None:
    """The standard codes in a name such as `firefox-en-pt` or `firefox-zh_hant-en`."""
    if not (named := _NAME.fullmatch(name)):
        return None
    source, target = map(standard_code, named.groups())
    return (source, target) if source and target else None
