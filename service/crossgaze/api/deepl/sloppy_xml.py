"""Take XML that is not well-formed, as version 1 of DeepL's tag handling does.

Each fault is given a well-formed spelling, and gets its own back in the translation.
"""

import re
from collections import Counter
from typing import NamedTuple

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.errors import InvalidRequestError
from crossgaze.text.markup.xml_parser import ATTRIBUTE, prolog_end
from crossgaze.text.spans import Edit, Span, with_edits

_NAME = r"[^\W\d][\w:.-]*+"
_BARE_AMPERSAND = re.compile(rf"&(?!{_NAME};|\#\d++;|\#x[0-9a-fA-F]++;)")
_TOKEN = re.compile(
    rf"""(?P<section> <!--.*?(?:-->|\Z) | <\?.*?(?:\?>|\Z) | <!\[CDATA\[.*?(?:\]\]>|\Z) )
    | <(?P<end>/)? (?P<name>{_NAME}) (?P<rest>(?:"[^"<]*+"|'[^'<]*+'|[^<>])*+) >
    | (?P<sign> < | {_BARE_AMPERSAND.pattern} )""",
    re.DOTALL | re.VERBOSE,
)
_SOUND_ATTRIBUTES = re.compile(rf"""(?:\s++{_NAME}\s*+=\s*+(?:"[^"]*+"|'[^']*+'))*+\s*+/?""")
# No program pads a character's number like this, so these are told from the text's own references.
_SIGNS = {"&": "&#x00026;", "<": "&#x0003C;"}
_STAND_IN = re.compile(rf"""<{_NAME} _="\d++"/?>|<\?_ \d++\?>|{"|".join(_SIGNS.values())}""")
# The lone tag of a paragraph or a cell parts sentences, and so must its stand-in, named thus.
BLOCK_TAG = "_"
_BLOCKS = re.compile("p|div|[uod]l|li|d[td]|h[1-6r]|t[rdh]|table|blockquote", re.IGNORECASE)
_MOST_FAULTS = 100_000  # each takes some hundred bytes


class _Open(NamedTuple):
    name: str
    span: Span
    is_sound: bool


class Mended:
    """A text as well-formed XML. An element that is never closed is taken to be empty."""

    def __init__(self, source: str) -> None:
        self._source, self._edits = source, list[Edit]()
        self._spellings = {stand_in: sign for sign, stand_in in _SIGNS.items()}
        self._open: list[_Open] = []
        self._open_names = Counter[str]()
        for token in _TOKEN.finditer(source, prolog_end(source)):
            checkpoint()
            if len(self._edits) + len(self._open) > _MOST_FAULTS:
                raise InvalidRequestError(f"the XML has over {_MOST_FAULTS} faults", field="text")
            if token["sign"]:
                self._edits.append(Edit(*token.span(), _SIGNS[token[0]]))
            elif token["end"]:
                self._close(token)
            elif token["name"]:
                self._start(token)
        while self._open:
            self._make_empty(self._pop())
        self.xml = with_edits(source, self._edits)

    def restored(self, translation: str) -> str:
        if not self._edits:
            return translation
        return _STAND_IN.sub(lambda each: self._spellings.get(each[0], each[0]), translation)

    def _start(self, tag: re.Match[str]) -> None:
        element = _Open(tag["name"], tag.span(), _are_sound(tag["rest"]))
        if not tag["rest"].endswith("/"):
            self._open.append(element)
            self._open_names[element.name] += 1
        elif not element.is_sound:
            self._make_empty(element)

    def _close(self, tag: re.Match[str]) -> None:
        if not self._open_names[tag["name"]] or tag["rest"].strip():
            if _BLOCKS.fullmatch(tag["name"]):
                self._make_empty(_Open(tag["name"], tag.span(), False))
            else:
                self._replace(tag.span(), f"<?_ {len(self._edits)}?>")
            return
        while (element := self._pop()).name != tag["name"]:
            self._make_empty(element)
        if not element.is_sound:
            self._replace(element.span, f'<{element.name} _="{len(self._edits)}">')

    def _pop(self) -> _Open:
        self._open_names[self._open[-1].name] -= 1
        return self._open.pop()

    def _make_empty(self, element: _Open) -> None:
        name = BLOCK_TAG if _BLOCKS.fullmatch(element.name) else element.name
        self._replace(element.span, f'<{name} _="{len(self._edits)}"/>')

    def _replace(self, span: Span, stand_in: str) -> None:
        self._spellings[stand_in] = self._source[slice(*span)]
        self._edits.append(Edit(*span, stand_in))


def _are_sound(attributes: str) -> bool:
    if not _SOUND_ATTRIBUTES.fullmatch(attributes) or _BARE_AMPERSAND.search(attributes):
        return False
    names = [each[1] for each in ATTRIBUTE.finditer(attributes)]
    return len(set(names)) == len(names)
