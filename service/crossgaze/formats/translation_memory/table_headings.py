"""Tell from a table's heading which columns hold the texts, and in which languages."""

import re
from functools import cache

from babel import Locale

from crossgaze.formats.glossary.table import heading_language
from crossgaze.formats.translation_memory.pair import stated_language
from crossgaze_base.languages import base_language, standard_code

Columns = dict[int, str | None]  # the language of each column by its index, the source's first

_KIND = r"(?:[ _-]?(?:text|segment|sentence|string|term))?(?:[ _:-]*+[(\[].*)?"
_SOURCE = re.compile(rf"(?:source|src|original|msgid){_KIND}")
_TARGET = re.compile(rf"(?:target|tgt|trg|translation|translated|msgstr){_KIND}")
_KEYS = frozenset(["key", "identifier", "context"])
_QUALIFIED = re.compile(r"(?P<name>[^(\[]*+)(?:[(\[](?P<detail>[^()\[\]]*+)[)\]])?")


def read_heading(cells: list[str], below: list[str]) -> Columns | None:
    """The columns that the cells name, or None if they are no heading. `below` is the next row."""
    labels = [cell.strip().lower()[:60] for cell in cells]
    # Some tools write the languages in every row, and there they head nothing.
    repeated = {at for at, cell in enumerate(below) if cells[at : at + 1] == [cell]}
    languages = {
        at: language
        for at, label in enumerate(labels)
        if (at not in repeated or cells == below) and (language := _language(label))
    }
    if len(languages) > 2:  # beside two other languages, these number the rows
        spare = {at for at, label in enumerate(labels) if label == "id" or (at, label) == (0, "no")}
        languages = {at: language for at, language in languages.items() if at not in spare}
    source, target = (
        next((at for at, label in enumerate(labels) if role.fullmatch(label)), None)
        for role in (_SOURCE, _TARGET)
    )
    if source is not None and target is not None:
        return {source: languages.get(source), target: languages.get(target)}
    others = {at: language for at, language in languages.items() if at not in (source, target)}
    if others and source is not None:
        return {source: languages.get(source), **others}
    if len(others) == 1 and target is not None:
        return {**others, target: languages.get(target)}
    has_keys = bool(languages) and not _KEYS.isdisjoint(labels)  # a key is no translation
    return dict(languages) if len(set(languages.values())) > 1 or has_keys else None


def _language(label: str) -> str | None:
    """A label's language with its region or script, as in pt-BR or Portuguese (Brazil)."""
    language = heading_language(label)
    match = _QUALIFIED.fullmatch(label)
    name, detail = (match["name"].strip(), match["detail"] or "") if match else (label, "")
    if language and detail in _subtags():
        return stated_language(f"{language}-{_subtags()[detail]}")
    for code in filter(None, map(standard_code, (name, detail))):
        # Many short words are some language's code, so only languages with two-letter codes count.
        base = base_language(code)
        if base == base_language(language) if language else len(base) == 2 and not detail:
            return code
    return language


@cache
def _subtags() -> dict[str, str]:
    english = Locale("en")
    return {
        name.lower(): code
        for code, name in (*english.scripts.items(), *english.territories.items())
    }
