"""The finished translations of XLIFF 1.2 and 2.x, with the states that Trados and memoQ add."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from crossgaze.formats.translation_memory.inline_codes import Code, Content, Parts, is_real
from crossgaze.formats.translation_memory.pair import (
    UNTRANSLATED,
    Found,
    Record,
    fault,
    stated_language,
)
from crossgaze.formats.xml.streaming import Element, read_units

_UNREVIEWED, _NOT_TO_TRANSLATE = "not reviewed", "not to be translated"
_UNFINISHED = re.compile(r"new|initial|needs-.*|(?:x-)?rejected")
_UNFINISHED_IN_MEMOQ = re.compile(
    "NotStarted|PartiallyEdited|PreTranslated|MachineTranslated|AssembledFromFragments|Rejected"
)
_FINISHED_IN_TRADOS = ("Translated", "ApprovedTranslation", "ApprovedSignOff")
_EMPTY_CODES = ("x", "bx", "ex", "sc", "ec")  # though some tools put words in them
_CODE_POINT = re.compile(r"0*+(?!d[89a-f]..$)(?:10|[0-9a-f])?[0-9a-f]{1,4}", re.IGNORECASE)


def read_xliff(path: Path) -> Iterator[Found]:
    for unit, around in read_units(path, "xliff", ("trans-unit", "unit")):
        inherited = {
            name: value for each in (*around, unit) for name, value in each.attributes.items()
        }
        if inherited.get("translate") == "no":
            yield _NOT_TO_TRANSLATE
        elif unit.name == "unit":
            data = {
                each.get("id"): _plain(each)
                for holder in unit.children("originalData")
                for each in holder.children("data")
            }
            for segment in unit.children("segment"):
                yield from _records(path, segment, inherited, data)
        elif unit.get("restype") != "x-gettext-domain-header":
            yield from _records(path, unit, inherited, {})


def _records(
    path: Path, unit: Element, inherited: Mapping[str, str], data: Mapping[str, str]
) -> Iterator[Found]:
    """`unit` is a <trans-unit> or a <segment>, and `data` has native codes by their ids."""
    source, target = unit.child("source"), unit.child("target")
    if not source:
        raise fault(path, unit.line, f"a <{unit.name}> has no <source>")
    if not target:
        yield UNTRANSLATED
        return
    languages = (
        _language(source, inherited.get("source-language") or inherited.get("srcLang")),
        _language(target, inherited.get("target-language") or inherited.get("trgLang")),
    )
    is_unfinished = _UNFINISHED.fullmatch(target.get("state") or unit.get("state"))
    is_unfinished = is_unfinished or _UNFINISHED_IN_MEMOQ.fullmatch(unit.get("mq:status"))
    drafts = _drafts(unit)
    originals = _segments(unit.child("seg-source"))
    translations = _segments(target) if originals else {}
    if not translations:
        originals, translations = {"": source}, {"": target}
    for key, original in originals.items():
        translation = translations.get(key)
        contents = [_content(each, data) for each in (original, translation) if each]
        if not (translation and all(contents)):
            yield UNTRANSLATED
        elif is_unfinished or key.replace("_x0020_", " ") in drafts or (drafts and not key):
            yield _UNREVIEWED
        else:
            yield Record(languages, contents, original.line if key else unit.line)


def _language(element: Element, inherited: str | None) -> str | None:
    return stated_language(element.get("xml:lang") or inherited or "")


def _drafts(unit: Element) -> set[str]:
    """Trados keeps each segment's state apart from it."""
    states = (each for holder in unit.children("seg-defs") for each in holder.children("seg"))
    return {each.get("id") for each in states if each.get("conf") not in _FINISHED_IN_TRADOS}


def _segments(parent: Element | None) -> dict[str, Element]:
    found: dict[str, Element] = {}
    for each in parent.content if parent else ():
        if isinstance(each, Element) and each.get("mtype") == "seg":
            found[each.get("mid") or f"at {len(found)}"] = each
        elif isinstance(each, Element):
            found |= _segments(each)
    return found


def _content(element: Element, data: Mapping[str, str]) -> Content:
    _collect(element, parts := Parts(), data)
    return parts.content()


def _collect(parent: Element, parts: Parts, data: Mapping[str, str]) -> None:
    for each in parent.content:
        if isinstance(each, str):
            parts.add(each)
            continue
        key = each.get("id")
        pairing = each.get("startRef") or each.get("rid") or key
        if each.name == "cp":
            parts.add(_character(each))
        elif each.name in ("g", "pc") or (each.name in _EMPTY_CODES and each.text().strip()):
            parts.add(code := Code(key, _native(each, data, "Start")))
            _collect(each, parts, data)
            parts.close(code, _native(each, data, "End"))
        elif each.name in ("bpt", "bx", "sc"):
            parts.begin(Code(key, _native(each, data), pairing))
        elif each.name in ("ept", "ex", "ec"):
            parts.finish(pairing, _native(each, data))
        elif each.name in ("x", "ph", "it"):
            parts.add(Code(key, _native(each, data)))
        elif each.get("mtype") != "x-sdl-deleted":  # by a tracked change
            _collect(each, parts, data)


def _native(code: Element, data: Mapping[str, str], end: str = "") -> str:
    """`end` is Start or End for an element around text."""
    held = data.get(code.get(f"dataRef{end}")) or ("" if end else code.text())
    shown = (code.get(name + end) for name in ("equiv-text", "equiv", "disp"))
    return held if is_real(held) else next(filter(is_real, shown), held)


def _plain(data: Element) -> str:
    return "".join(each if isinstance(each, str) else _character(each) for each in data.content)


def _character(element: Element) -> str:
    """One that XML cannot hold."""
    digits = element.get("hex")
    return chr(int(digits, 16)) if _CODE_POINT.fullmatch(digits) else "\ufffd"
