"""Read a PO or MO file as a translation memory. Only its finished translations count."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from crossgaze.formats import charsets
from crossgaze.formats.po.header import header_field
from crossgaze.formats.po.mo import compiled_entries
from crossgaze.formats.po.parser import Entry, entries_in
from crossgaze.formats.streaming import stream_lines
from crossgaze.formats.translation_memory.pair import (
    UNTRANSLATED,
    Languages,
    TmUnit,
    UnitOrReason,
    stated_language,
)
from crossgaze.text.language.plurals import USUAL_COUNT, parse_plurals, usual_plurals

_SCRIPTS = {"latin": "Latn", "cyrillic": "Cyrl", "devanagari": "Deva", "shaw": "Shaw"}
_LOCALE = re.compile(r"(?P<language>[^_.@]*+)(?P<region>[^.@]*+)[^@]*+@?(?P<modifier>.*)", re.S)


def read_po(path: Path) -> Iterator[UnitOrReason]:
    return _tm_units(path, entries_in(stream_lines(path, charsets.PO), str(path)))


def read_mo(path: Path) -> Iterator[UnitOrReason]:
    return _tm_units(path, compiled_entries(path))


def _tm_units(path: Path, entries: Iterable[Entry]) -> Iterator[UnitOrReason]:
    languages, forms = _settings(path, "")
    for entry in entries:
        if entry.is_header:
            languages, forms = _settings(path, entry.translation or "")
        elif "fuzzy" in entry.flags and entry.translation:
            yield "fuzzy"
        else:
            keywords = forms if "msgstr" not in entry.strings else ["msgstr"]
            for source, keyword in zip(entry.sources, keywords, strict=False):
                target = entry.strings.get(keyword, "")
                if source.strip() and target.strip():
                    yield TmUnit(languages, (source, target), entry.line, is_reversible=False)
                else:
                    yield UNTRANSLATED


def _settings(path: Path, header: str) -> tuple[Languages, list[str]]:
    """The languages, and the keywords of the forms for one and for a usual plural."""
    folder = path.absolute().parent
    target = _language(header_field(header, "Language"))
    if not target and folder.name == "LC_MESSAGES":
        target = _language(folder.parent.name)
    plurals = parse_plurals(header_field(header, "Plural-Forms"))
    plurals = plurals or usual_plurals((target or "en").replace("-", "_"))
    usual = next(form for form, number in plurals.samples.items() if number == USUAL_COUNT)
    languages = _language(header_field(header, "X-Source-Language")), target
    return languages, [f"msgstr[{plurals.form_of_one}]", f"msgstr[{usual}]"]


def _language(locale: str) -> str | None:
    """The language code for a locale such as de_DE.UTF-8 or sr@latin."""
    match = _LOCALE.fullmatch(locale)
    assert match  # each part may be empty
    script = _SCRIPTS.get(match["modifier"].lower())
    return stated_language(match["language"] + (f"-{script}" if script else "") + match["region"])
