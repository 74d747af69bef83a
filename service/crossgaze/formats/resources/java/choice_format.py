"""Convert Java's {0,choice,0#no files|1#one file|1<{0} files} to ICU's plural and back."""

import re
from collections.abc import Sequence

from crossgaze.text.language.icu_choices import choices

_OPENING = re.compile(r"\{(?P<argument>\d++)\s*+,\s*+choice\s*+,")
_CHOICE = re.compile(rf"{_OPENING.pattern}(?P<branches>(?:[^{{}}']++|\{{[^{{}}']*+\}})*+)\}}")
_BRANCH = re.compile(r"\s*+(?P<limit>(?P<number>\d{1,6}+)\s*+(?P<sign>[#<]))(?P<text>[^#<]*+)")
_OPENING_QUOTE = re.compile(r"(?<![^\s(])''?(?=\{)")
# These characters would end a branch, or start another's limit.
_RESERVED = re.compile(r"[|#<≤]")
# Java unquotes a branch once or twice, by what it holds, so quoted braces cannot move into one.
_UNMOVABLE = re.compile(rf"{_RESERVED.pattern}|(?<!')(?:'')*+'[{{}}]")


def has_choice(pattern: str) -> bool:
    return bool(_OPENING.search(pattern))


def as_plural(pattern: str) -> tuple[str, tuple[str, ...]] | None:
    """The pattern with its only choice as a plural, and the limits. None if that cannot be."""
    choice = _CHOICE.search(pattern)
    if not choice or len(_OPENING.findall(pattern)) > 1:
        return None
    before, after = pattern[: choice.start()], pattern[choice.end() :]
    found = [_BRANCH.fullmatch(each) for each in choice["branches"].split("|")]
    branches = [each for each in found if each]
    if len(branches) < len(found) or _UNMOVABLE.search(before + after):
        return None
    keys = _keys([each["limit"] for each in branches])
    if len(set(keys)) < len(keys):
        return None
    cases = " ".join(f"{key} {{{each['text']}}}" for key, each in zip(keys, branches, strict=True))
    plural = f"{before}{{{choice['argument']}, plural, {cases}}}{after}"
    return plural, tuple(each["limit"] for each in branches)


def as_choice_format(message: str, limits: Sequence[str]) -> str:
    """The reverse of `as_plural`. Added categories are dropped, as limits cannot express them."""
    choice = next(choices(message))
    texts = (message[slice(*choice.branches[key])] for key in _keys(limits))
    # A branch is read once more if it has an argument, so no number of apostrophes is always right.
    quoted = (_RESERVED.sub(r"'\g<0>'", _with_curly_apostrophes(each)) for each in texts)
    branches = "|".join(limit + text for limit, text in zip(limits, quoted, strict=True))
    start, end = choice.span
    return f"{message[:start]}{{{choice.name},choice,{branches}}}{message[end:]}"


def _with_curly_apostrophes(text: str) -> str:
    return re.sub("''?", "’", _OPENING_QUOTE.sub("‘", text))


def _keys(limits: Sequence[str]) -> list[str]:
    """ICU's key for each limit: the first number that it selects, or `other` for the last."""
    return [*(f"={int(each[:-1]) + (each[-1] == '<')}" for each in limits[:-1]), "other"]
