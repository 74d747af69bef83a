"""The target language, as Office names it."""

from dataclasses import dataclass

import regex
from langcodes import Language

from crossgaze.text.language.scripts import is_right_to_left, script_of

_RIGHT_TO_LEFT_LETTER = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")

_OFFICE_NAMES = {"no": "nb", "tl": "fil"}
_NAMED_WITH_SCRIPT = ("az", "bs", "sr", "uz")
_EAST_ASIAN = ("Hans", "Hant", "Jpan", "Kore")
_COMPLEX = ("Deva", "Beng", "Guru", "Gujr", "Taml", "Telu", "Knda", "Mlym", "Sinh", "Thai", "Khmr")


@dataclass(frozen=True)
class Proofing:
    """The proofing language and the direction that translated runs are marked with."""

    tag: str  # with a region, without which Office finds no dictionary
    is_right_to_left: bool
    slot: str  # which of a Word run's three languages it is

    @staticmethod
    def of(code: str) -> "Proofing":
        full = Language.get(code).maximize()
        script, is_reversed = script_of(code), is_right_to_left(code)
        language = _OFFICE_NAMES.get(full.language or code, full.language)
        subtags = language, script if language in _NAMED_WITH_SCRIPT else "", full.territory
        is_complex = is_reversed or script in _COMPLEX
        slot = "bidi" if is_complex else "eastAsia" if script in _EAST_ASIAN else "val"
        return Proofing("-".join(filter(None, subtags)), is_reversed, slot)

    def turns(self, source_text: str) -> bool:
        """Whether a paragraph must state its direction, which it may otherwise inherit."""
        return self.is_right_to_left or bool(_RIGHT_TO_LEFT_LETTER.search(source_text))
