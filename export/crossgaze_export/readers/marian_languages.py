"""Work out which languages a Marian checkpoint translates between."""

import re
from typing import Any

from babel import localedata

from crossgaze_base.languages import base_language, is_single_language, standard_code
from crossgaze_base.manifest import LanguageTokens
from crossgaze_export.readers.exportable import Folder, read_json
from crossgaze_export.readers.language_sets import (
    LanguageFields,
    language_fields,
    tokens_by_language,
)

# OPUS uses some codes that are not standard.
_SPELLINGS = {"jap": "ja", "pob": "pt-BR", "pt_br": "pt-BR", "zh_cn": "zh-CN", "zh_tw": "zh-TW"}
_MEMBERS = dict.fromkeys(("sh", "hbs"), ("sr-Latn", "hr", "bs"))
_WRITTEN_AS_ONE = ("ber",)  # groups by ISO's list, and single languages in OPUS's corpora
_LISTED_SOURCES = re.compile(
    r"^\W*(?:source language(?:s|\(s\))|src_constituents):\W*(.+)$", re.MULTILINE | re.IGNORECASE
)


def language_tokens(folder: Folder) -> list[str]:
    """A multi-target model's >>xxx<< tokens."""
    pieces = read_json(folder.path / "vocab.json")
    return sorted(each for each in pieces if re.fullmatch(r">>[\w-]+<<", each))


def marian_languages(folder: Folder, settings: dict[str, Any], tokens: list[str]) -> LanguageFields:
    by_language = tokens_by_language(((each[2:-2], each) for each in tokens), _code)
    marked = {code: LanguageTokens(token=token) for code, token in by_language.items()}
    named = re.search(r"([A-Za-z_]+)-([A-Za-z_]+)$", folder.name) or ("", "", "")
    source = settings.get("source_lang") or named[1]
    target = settings.get("target_lang") or named[2]
    # With no token to choose a member by, a group such as Berber is written as one language.
    unmarked = [code for code in _codes(target) if code != "mul"]
    targets = marked or dict.fromkeys(unmarked, LanguageTokens())
    sources = _sources(folder, _codes(source), list(targets))
    return language_fields(folder, dict.fromkeys(sources, LanguageTokens()), targets, ({}, marked))


def _sources(folder: Folder, named: list[str], targets: list[str]) -> list[str]:
    on_card = _codes(re.findall(r"\w+", " ".join(_LISTED_SOURCES.findall(folder.readme))))
    if not (sources := list(filter(is_single_language, named))):  # a group, such as roa or mul
        front_matter = _codes([str(each) for each in _as_list(folder.about.get("language"))])
        members = on_card or [each for each in front_matter if each not in targets]
        own = [code for code in named if code in _WRITTEN_AS_ONE]
        return list(filter(is_single_language, members)) or on_card or own
    # Of a language's other scripts, cards also list those of a few stray sentences.
    languages = set(map(base_language, sources))
    others = [
        code
        for code in on_card
        if base_language(code) in languages and localedata.exists(code.replace("-", "_"))
    ]
    if "zh" in sources and "這" in read_json(folder.path / "vocab.json"):  # cards may be silent
        others.append("zh-Hant")
    return list(dict.fromkeys(sources + [each for each in others if each != "zh-Latn"]))


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _code(spelt: str) -> str | None:
    return standard_code(_SPELLINGS.get(spelt.lower(), spelt))


def _codes(listed: str | list[str]) -> list[str]:
    """The languages in `fr`, `fr+es`, `de_nl` or `zh_Hans`."""
    spelt: list[str] = []
    for part in listed if isinstance(listed, list) else re.split(r"[+, ]", listed):
        is_several = re.fullmatch(r"[a-z]{2,3}(_[a-z]{2,3})+", part) and part not in _SPELLINGS
        spelt += part.split("_") if is_several else [part]
    codes = (_code(member) for each in spelt for member in _MEMBERS.get(each, [each]))
    return list(dict.fromkeys(filter(None, codes)))
