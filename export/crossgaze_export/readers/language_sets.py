"""Work out the language fields of a model's card from its language tokens and the named pairs."""

import re
from collections.abc import Callable, Iterable
from typing import TypedDict

from langcodes import Language

from crossgaze_base.errors import ModelError
from crossgaze_base.languages import base_language, fit
from crossgaze_base.manifest import Direction, LanguageTokens, between
from crossgaze_export.readers.exportable import Folder

Side = dict[str, LanguageTokens]


class LanguageFields(TypedDict):
    directions: list[Direction]
    sources: Side
    targets: Side


def language_fields(
    folder: Folder,
    sources: Side,
    targets: Side,
    tokens_from: tuple[Side, Side] | None = None,
    cause: str = "",
) -> LanguageFields:
    """A named pair takes its tokens from `tokens_from`, where an empty side needs no token."""
    sides = tokens_from or (sources, targets)
    if folder.pairs:
        sources, targets = {}, {}
    known = [
        pair
        for pair in folder.known_pairs
        if not (pair[0] in sources and pair[1] in targets)
        and all(_serves(code, side) for code, side in zip(pair, sides, strict=True))
    ]
    directions = [
        between(a, _tokens_for(a, sides[0], folder.name), b, _tokens_for(b, sides[1], folder.name))
        for a, b in folder.pairs or known
    ]
    if not any(a != b for a in sources for b in targets):
        sources, targets = {}, {}
    if not (directions or sources):
        raise folder.no_languages(cause)
    return {"directions": directions, "sources": sources, "targets": targets}


def tokens_by_language(
    spellings: Iterable[tuple[str, str]], code_of: Callable[[str], str | None]
) -> dict[str, str]:
    """Map standard codes to tokens, given each language as the model spells it, with its token."""
    tokens: dict[str, str] = {}
    ranks: dict[str, int] = {}
    for spelt, token in spellings:
        if (code := code_of(spelt)) and (rank := _rank(spelt, code)) > ranks.get(code, -1):
            tokens[code], ranks[code] = token, rank
    # >>cmn<< was trained on text of any script, and >>cmn_Hans<< on what `zh` means.
    return {
        code: tokens.get(f"{code}-{Language.get(code).maximize().script}", token)
        for code, token in tokens.items()
    }


def _rank(spelt: str, code: str) -> int:
    """Among spellings of one code, the language's own wins: `ron` over `mol`, `srp` over `hbs`."""
    language = code.partition("-")[0]
    own = (code, language, Language.get(code).to_alpha3())
    if spelt in own:
        return 2
    # Text that is labelled with a script is filed under Mandarin, and hardly any under `zho`.
    return int(re.split("[_-]", spelt)[0] in (("cmn",) if language == "zh" else own))


def _serves(code: str, side: Side) -> bool:
    return not side or any(fit(code, each) for each in side)


def _tokens_for(code: str, side: Side, name: str) -> LanguageTokens:
    if not _serves(code, side):
        near = [each for each in side if base_language(each) == base_language(code)]
        raise ModelError(f"{name} has no token for {code}; it has: {', '.join(near or side)}")
    return side[max(side, key=lambda each: fit(code, each))] if side else LanguageTokens()
