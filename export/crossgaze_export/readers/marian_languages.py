"""Work out which languages a Marian checkpoint translates between."""

import re
from pathlib import Path
from typing import Any

from crossgaze_export.languages import fit, is_single_language, standard_code
from crossgaze_export.manifest import Direction
from crossgaze_export.readers.exportable import Pairs, read_json
from crossgaze_models.base_errors import ModelError


def marian_directions(
    folder: Path, settings: dict[str, Any], name: str, pairs: Pairs
) -> list[Direction]:
    tokens = _language_tokens(folder)
    if not pairs:
        named = re.search(r"([A-Za-z_]+)-([A-Za-z_]+)$", name)
        sources = _codes(settings.get("source_lang") or (named[1] if named else ""))
        targets = list(tokens) or _codes(settings.get("target_lang") or (named[2] if named else ""))
        if not sources:  # a group such as ROMANCE or mul, whose members the model card lists
            sources = _card_languages(folder)
        pairs = [(source, target) for source in sources for target in targets if source != target]
    if not pairs:
        raise ModelError(
            f"cannot tell which languages {name} translates: name them, "
            "as in crossgaze export MODEL --pairs en-de"
        )
    return [
        Direction(source=source, target=target, token=_token_for(target, tokens, name))
        for source, target in pairs
    ]


def _language_tokens(folder: Path) -> dict[str, str]:
    """A multi-target model's >>xxx<< tokens, by language."""
    tokens: dict[str, str] = {}
    for piece in sorted(read_json(folder / "vocab.json")):
        if (match := re.fullmatch(r">>([\w-]+)<<", piece)) and (code := standard_code(match[1])):
            tokens.setdefault(code, piece)
    return tokens


def _token_for(target: str, tokens: dict[str, str], name: str) -> str | None:
    if not tokens:
        return None
    best = max(tokens, key=lambda code: fit(target, code))
    if not fit(target, best):
        raise ModelError(f"{name} has no token for {target}; its targets: {', '.join(tokens)}")
    return tokens[best]


def _codes(listed: str | list[str]) -> list[str]:
    """The single languages in `fr`, `fr+es`, `de_nl` or `zh_Hans`."""
    codes: list[str | None] = []
    for part in listed if isinstance(listed, list) else re.split(r"[+, ]", listed):
        if re.fullmatch(r"[a-z]{2,3}(_[a-z]{2,3})+", part) and part not in (
            "pt_br",
            "zh_tw",
            "zh_cn",
        ):
            codes += map(standard_code, part.split("_"))
        else:
            codes.append(standard_code(part))
    return list(dict.fromkeys(code for code in codes if code and is_single_language(code)))


def _card_languages(folder: Path) -> list[str]:
    card = folder / "README.md"
    text = card.read_text(encoding="utf-8", errors="replace") if card.is_file() else ""
    listed = re.search(
        r"^\W*source language(?:s|\(s\)):\W*(.+)$", text, re.MULTILINE | re.IGNORECASE
    )
    return _codes(listed[1].replace(",", " ").split()) if listed else []
