"""Read a TMX file, of any version from 1.1 to 1.4b."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from crossgaze.formats.translation_memory.inline_codes import Code, Content, SegmentBuilder
from crossgaze.formats.translation_memory.pair import (
    UNTRANSLATED,
    TmUnit,
    UnitOrReason,
    stated_language,
)
from crossgaze.formats.xml.streaming import Element, read_units
from crossgaze_base.languages import fit
from crossgaze_base.textfile import unreadable

# TMX asks for 20250131T235900Z, but some tools write 2025-01-31 23:59:00.
_DATE = re.compile(r"(\d{4})[-/]?(\d\d)[-/]?(\d\d)(?:[T ](\d\d):?(\d\d):?(\d\d)?)?", re.ASCII)


def read_tmx(path: Path) -> Iterator[UnitOrReason]:
    usual_source = ""
    for unit, _ in read_units(path, "tmx", ("header", "tu")):
        if unit.name == "header":
            usual_source = unit.get("srclang")
        else:
            yield _tm_unit(path, unit, stated_language(unit.get("srclang") or usual_source))


def _tm_unit(path: Path, unit: Element, source: str | None) -> UnitOrReason:
    languages: list[str | None] = []
    contents: list[Content] = []
    dates: list[int] = []
    lack, changed, created = UNTRANSLATED, _date(unit, "changedate"), _date(unit, "creationdate")
    for variant in unit.children("tuv"):
        if not (segment := variant.child("seg")):
            raise unreadable(path, variant.line, "a <tuv> has no <seg>")
        code = variant.get("xml:lang") or variant.get("lang")
        language, parts = stated_language(code), SegmentBuilder()
        _collect(segment, parts)
        if code and not language:  # it would pass for any language
            lack = f"in the unknown language {code[:20]!r}"
        else:
            languages.append(language)
            contents.append(parts.content())
            # The unit's date of change may be that of another language, so a text's own is better.
            own = _date(variant, "changedate") or max(changed, _date(variant, "creationdate"))
            dates.append(own or created)
    if len(contents) < 2:
        return lack
    first = _source_among(tuple(languages), source)
    languages.insert(0, languages.pop(first))
    contents.insert(0, contents.pop(first))
    dates.insert(0, dates.pop(first))
    return TmUnit(tuple(languages), contents, unit.line, dates=dates)


def _date(element: Element, attribute: str) -> int:
    found = (written := element.get(attribute)) and _DATE.match(written.strip())
    return int("".join(found.groups("00"))) if found else 0


@lru_cache(maxsize=1024)
def _source_among(languages: tuple[str | None, ...], stated: str | None) -> int:
    ranks = [(fit(stated or "en", each), fit("en", each)) if each else (0, 0) for each in languages]
    return ranks.index(max(ranks))


def _collect(parent: Element, parts: SegmentBuilder) -> None:
    for each in parent.content:
        if isinstance(each, str):
            parts.add(each)
        elif each.name == "bpt":
            parts.begin(Code(each.get("x"), each.text(), each.get("i")))
        elif each.name == "ept":
            parts.finish(each.get("i"), each.text())
        elif each.name in ("ph", "it", "ut") or not each.content:
            parts.add(Code(each.get("x"), each.text()))
        elif each.name not in ("prop", "note"):  # <hi>, or an element of a tool's own
            parts.add(code := Code(each.get("x"), ""))
            _collect(each, parts)
            parts.close(code, "")
