"""Give a part's styles the target's proofing language and writing direction."""

import re
from collections.abc import Iterator

from langcodes import Language

from crossgaze.formats.odf.namespaces import declared_prefixes, kind, values
from crossgaze.formats.xml.elements import Node
from crossgaze.text.language.scripts import is_right_to_left, script_of
from crossgaze.text.spans import Edit

# A style has three languages, and each character's script chooses among them.
_ASIAN = ("Hans", "Hant", "Jpan", "Kore")
_WESTERN = ("Latn", "Cyrl", "Grek", "Armn", "Geor")
_STYLES = ("office:styles", "office:automatic-styles")
_DIRECTED = ("style:paragraph-properties", "style:page-layout-properties")


def language_edits(root: Node, target: str) -> Iterator[Edit]:
    for section in root.children:
        if kind(section) == "office:meta" and (language := section.child("language")):
            yield language.filling(target)
    prefixes = declared_prefixes(root)
    if not {"fo", "style"} <= prefixes.keys():
        return
    proofing = _Proofing(target, prefixes)
    for section in root.children:
        for style in section.children if kind(section) in _STYLES else ():
            is_default = kind(style) == "style:default-style"
            for properties in style.children:
                if kind(properties) == "style:text-properties":
                    yield from proofing.edits(properties, is_default)
                elif kind(properties) in _DIRECTED:
                    yield from _direction(properties, target, is_default, prefixes["fo"])


class _Proofing:
    """The attributes that state the target language and its direction in a style."""

    def __init__(self, target: str, prefixes: dict[str, str]) -> None:
        script, language = script_of(target), Language.get(target)
        self._ending = "-asian" if script in _ASIAN else "" if script in _WESTERN else "-complex"
        prefix = prefixes["style" if self._ending else "fo"]
        code = target.partition("-")[0]
        is_usual_script = script == script_of(code) or script in _ASIAN
        parts = {
            "language": "nb" if code == "no" else code,  # the name of Norwegian's dictionaries
            "country": language.maximize().territory or "none",
            **({} if is_usual_script else {"script": script}),
        }
        self._new = "".join(f' {prefix}:{name}{self._ending}="{it}"' for name, it in parts.items())
        self._old = re.compile(
            rf"\s[^\s=:]++:(?:language|country|script|rfc-language-tag){self._ending}"
            r"""\s*+=\s*+(?:"[^"]*+"|'[^']*+')"""
        )

    def edits(self, properties: Node, is_default: bool) -> Iterator[Edit]:
        language = values(properties).get(f"language{self._ending}")
        if is_default or language not in (None, "zxx"):  # the last turns proofing off
            at = properties.start + 1 + len(properties.tag)
            yield Edit(at, at, self._new)
            for old in self._old.finditer(properties.source, at, properties.inner_start):
                yield Edit(*old.span(), "")


def _direction(properties: Node, target: str, is_default: bool, fo: str) -> Iterator[Edit]:
    """LibreOffice takes "start" for left whatever the direction, so the side is named too."""
    mode, side = properties.value("writing-mode"), properties.value("text-align")
    mode_name, side_name = f"{properties.prefix}writing-mode", f"{fo}:text-align"
    if is_right_to_left(target) == (mode in ("rl-tb", "rl")):
        return
    if not is_right_to_left(target):
        yield properties.setting(mode_name, "lr-tb")
        if side in ("end", "right"):
            yield properties.setting(side_name, "left")
        return
    if mode in ("lr-tb", "lr") or (is_default and mode in ("", "page")):
        yield properties.setting(mode_name, "rl-tb")
    if side in ("start", "left") or (is_default and not side):
        yield properties.setting(side_name, "right")
