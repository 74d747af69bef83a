"""A PO file's header, and its plural forms."""

import gettext
import re
from collections import Counter
from dataclasses import dataclass

from babel.messages.plurals import DEFAULT_PLURAL, PLURALS

_FORMS = re.compile(r"\s*+nplurals\s*+=\s*+([1-9])\s*+;\s*+plural\s*+=([^;]{1,400}+);?\s*+")
# gettext tells scripts apart by region or by modifier.
_LOCALES = {"zh-Hans": "zh_CN", "zh-Hant": "zh_TW", "sr-Latn": "sr@latin", "sr-Cyrl": "sr"}
_REQUIRED = {
    "Project-Id-Version": "",
    "PO-Revision-Date": "",
    "Last-Translator": "",
    "Language-Team": "",
    "MIME-Version": "1.0",
}


@dataclass(frozen=True)
class Plurals:
    header: str
    count: int
    form_of_one: int
    one_alone: bool  # whether that form serves no other number


def parse_plurals(header: str) -> Plurals | None:
    """None for a template's placeholder, or a rule that does not work."""
    if not (match := _FORMS.fullmatch(header)):
        return None
    try:
        rule = gettext.c2py(match[2].strip())
        uses = Counter(map(rule, range(1001)))
    except (ValueError, SyntaxError, ArithmeticError):
        return None
    if not all(0 <= form < int(match[1]) for form in uses):
        return None
    return Plurals(header, int(match[1]), rule(1), uses[rule(1)] == 1)


def usual_plurals(language: str) -> Plurals:
    known = PLURALS.get(locale_name(language)) or PLURALS.get(language.partition("-")[0])
    plurals = parse_plurals("nplurals={}; plural={};".format(*known or DEFAULT_PLURAL))
    assert plurals
    return plurals


def locale_name(language: str) -> str:
    return _LOCALES.get(language, language.replace("-", "_"))


def header_field(header: str, name: str) -> str:
    match = re.search(rf"^{name}:(.*)", header, re.MULTILINE | re.IGNORECASE)
    return match[1].strip() if match else ""


def updated_header(header: str, locale: str, plurals: Plurals) -> str:
    lines = [line for line in header.split("\n") if line]
    names = {line.partition(":")[0].lower(): at for at, line in enumerate(lines)}
    missing = {name: value for name, value in _REQUIRED.items() if name.lower() not in names}
    for name, value in {
        **missing,
        "Language": locale,
        "Content-Type": "text/plain; charset=UTF-8",
        "Content-Transfer-Encoding": "8bit",
        "Plural-Forms": plurals.header,
    }.items():
        at = names.get(name.lower(), len(lines))
        lines[at : at + 1] = [f"{name}: {value}"]
    return "".join(f"{line}\n" for line in lines)
