"""MessageFormat's quoting, by which '{' prints a brace and '' an apostrophe.

In Java every apostrophe starts a quotation. In ICU only one before a sign of the syntax does.
"""

import re
from collections.abc import Callable

from crossgaze.text.language.icu_choices import QUOTED, QUOTED_NAME
from crossgaze.text.spans import OBJECT

_ANY = re.compile(f"{QUOTED_NAME}|{QUOTED}")
# These are safe to keep whole in a string that may be no pattern at all. Vue writes {'{'}.
_PLAIN = re.compile(rf"''|(?<!\{{)(?:{QUOTED_NAME}|'[{{}}]++'|(?<!\w)'\{{[\w.]++\}}'(?!\w))(?!')")
_IN_JAVA = re.compile(r"''|'(?:[^']|'')*+(?:'|\Z)")
# An apostrophe within a word is taken for one that its author forgot to double.
_PHRASE = re.compile(r"''|'[{}](?:[^']|'')*+'|(?<!\w)'(?:[^']|'')++'(?!\w)")
_BRACES = re.compile(r"[{}](?:[^\s{}]*+[{}])*+")
_SPACE_OR_WORD_FIRST = re.compile(r"'[^{}]|.*?\s", re.DOTALL)
_OPEN_APOSTROPHE = re.compile(r"(?<!')((?:'')*+)'\Z")


def with_braces_alone_quoted(pattern: str) -> str:
    """A Java pattern that prints the same, with the words of its quotations outside them."""

    def requoted(quotation: re.Match[str]) -> str:
        text = quotation[0]
        if not (_BRACES.search(text) and _SPACE_OR_WORD_FIRST.match(text)):
            return text
        return _BRACES.sub(r"'\g<0>'", text[1:-1])

    return _PHRASE.sub(requoted, pattern) if "'" in pattern else pattern


def unquoted_in_java(pattern: str) -> str:
    """The parts of a pattern in which Java looks for arguments."""
    return _IN_JAVA.sub("", pattern)


def with_quotations_blanked(text: str) -> str:
    """Hide the quoted braces, so that the model cannot part them from their apostrophes."""
    return _PLAIN.sub(lambda each: each[0] if each[0] == "''" else OBJECT * len(each[0]), text)


def with_quotations_intact(
    translation: str, source: str, change: Callable[[str], str] = str, *, is_pattern: bool = False
) -> str:
    """Apply `change` between the source's quotations, and keep their neighbours from joining in.

    An apostrophe before a quotation would cancel its start, and so would another quotation's end.
    """
    found = {each[0] for each in (_ANY if is_pattern else _PLAIN).finditer(source)} - {"''"}
    # In ''{0}'' the apostrophes are doubled, and quote nothing.
    own = sorted((each for each in found if f"'{each}'" not in source), key=len, reverse=True)
    if not own:
        return change(translation)
    parts = re.split(f"({'|'.join(map(re.escape, own))})", translation)
    for at in range(0, len(parts) - 1, 2):
        if at and not parts[at]:
            parts[at - 1], parts[at + 1] = parts[at - 1][:-1], parts[at + 1][1:]
        parts[at] = _OPEN_APOSTROPHE.sub(r"\1’", change(parts[at]))
    return "".join([*parts[:-1], change(parts[-1])])
