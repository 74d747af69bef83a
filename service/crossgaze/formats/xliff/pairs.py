"""Read an XLIFF file as a translation memory. Only its finished translations count."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from crossgaze.formats.translation_memory.inline_codes import (
    Code,
    Content,
    SegmentBuilder,
    is_original_markup,
)
from crossgaze.formats.translation_memory.pair import (
    UNTRANSLATED,
    TmUnit,
    UnitOrReason,
    stated_language,
)
from crossgaze.formats.xliff import vocabulary
from crossgaze.formats.xml.streaming import Element, read_units
from crossgaze.text.markup.xliff_inline import INLINE_ELEMENTS
from crossgaze_base.textfile import unreadable

_UNREVIEWED, _NOT_TO_TRANSLATE = "not reviewed", "not to be translated"
_UNFINISHED_IN_MEMOQ = re.compile(
    "NotStarted|PartiallyEdited|PreTranslated|MachineTranslated|AssembledFromFragments|Rejected"
)
_FINISHED_IN_TRADOS = ("Translated", "ApprovedTranslation", "ApprovedSignOff")
_CODE_POINT = re.compile(r"0*+(?!d[89a-f]..$)(?:10|[0-9a-f])?[0-9a-f]{1,4}", re.IGNORECASE)


def read_xliff(path: Path) -> Iterator[UnitOrReason]:
    for unit, around in read_units(path, "xliff", vocabulary.UNITS):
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
                yield from _tm_units(path, segment, inherited, data)
        elif unit.get("restype") != "x-gettext-domain-header":
            yield from _tm_units(path, unit, inherited, {})


def _tm_units(
    path: Path, unit: Element, inherited: Mapping[str, str], data: Mapping[str, str]
) -> Iterator[UnitOrReason]:
    """`unit` is a <trans-unit> or a <segment>, and `data` has native codes by their ids."""
    source, target = unit.child("source"), unit.child("target")
    if not source:
        raise unreadable(path, unit.line, f"a <{unit.name}> has no <source>")
    if not target:
        yield UNTRANSLATED
        return
    languages = (
        _language(source, inherited, vocabulary.SOURCE_LANGUAGE),
        _language(target, inherited, vocabulary.TARGET_LANGUAGE),
    )
    state = target.get("state") or unit.get("state")
    is_unfinished = vocabulary.is_unfinished(state) or state in vocabulary.REJECTED_STATES
    is_unfinished |= bool(_UNFINISHED_IN_MEMOQ.fullmatch(unit.get("mq:status")))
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
            yield TmUnit(languages, contents, original.line if key else unit.line)


def _language(element: Element, inherited: Mapping[str, str], names: tuple[str, ...]) -> str | None:
    of_file = next(filter(None, map(inherited.get, names)), "")
    return stated_language(element.get("xml:lang") or of_file)


def _drafts(unit: Element) -> set[str]:
    """The ids of the segments that Trados lists as unfinished."""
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
    _collect(element, parts := SegmentBuilder(), data)
    return parts.content()


def _collect(parent: Element, parts: SegmentBuilder, data: Mapping[str, str]) -> None:
    for each in parent.content:
        if isinstance(each, str):
            parts.add(each)
            continue
        inline = INLINE_ELEMENTS.get(each.name)
        if not inline or inline.is_annotation:
            if each.get("mtype") != "x-sdl-deleted":  # by a tracked change
                _collect(each, parts, data)
            continue
        key = each.get("id")
        pairing = each.get("startRef") or each.get("rid") or key
        if inline.kind == "character":
            parts.add(_character(each))
        # Some tools put words in an element that should be empty.
        elif inline.kind == "paired" or (inline.content == "empty" and each.text().strip()):
            parts.add(code := Code(key, _native(each, data, "Start")))
            _collect(each, parts, data)
            parts.close(code, _native(each, data, "End"))
        elif inline.kind == "start":
            parts.begin(Code(key, _native(each, data), pairing))
        elif inline.kind == "end":
            parts.finish(pairing, _native(each, data))
        else:
            parts.add(Code(key, _native(each, data)))


def _native(code: Element, data: Mapping[str, str], end: str = "") -> str:
    """The original document's code behind an element. For a paired one, `end` is Start or End."""
    held = data.get(code.get(f"dataRef{end}")) or ("" if end else code.text())
    shown = (code.get(name + end) for name in ("equiv-text", "equiv", "disp"))
    return held if is_original_markup(held) else next(filter(is_original_markup, shown), held)


def _plain(data: Element) -> str:
    return "".join(each if isinstance(each, str) else _character(each) for each in data.content)


def _character(element: Element) -> str:
    """The character of a <cp>, which XML cannot hold directly."""
    digits = element.get("hex")
    return chr(int(digits, 16)) if _CODE_POINT.fullmatch(digits) else "\ufffd"
