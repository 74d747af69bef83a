"""The names that XLIFF 1.2 and 2.x give to units, languages and states.

The inline elements are in text/markup/xliff_inline.py.
"""

UNITS = ("trans-unit", "unit")  # in 1.2 and in 2.x, here and below
SEGMENTS = ("trans-unit", "segment")  # the elements that hold a <source> and a <target>
GROUPS = ("file", "body", "group")
SOURCE_LANGUAGE = ("source-language", "srcLang")
TARGET_LANGUAGE = ("target-language", "trgLang")

UNTRANSLATED_STATES = ("new", "needs-translation", "initial")
APPROVED_STATES = ("reviewed", "signed-off", "final")
REJECTED_STATES = ("rejected", "x-rejected")
TO_REVIEW = "needs-review-translation"  # what a machine translation gets in 1.2


def is_unfinished(state: str) -> bool:
    return state in UNTRANSLATED_STATES or state.startswith("needs-")
