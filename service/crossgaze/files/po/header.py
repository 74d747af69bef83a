"""A PO file's header."""

import re

from crossgaze.text.language.plurals import Plurals

# gettext tells scripts apart by region or by modifier.
_LOCALES = {"zh-Hans": "zh_CN", "zh-Hant": "zh_TW", "sr-Latn": "sr@latin", "sr-Cyrl": "sr"}
_REQUIRED = {
    "Project-Id-Version": "",
    "PO-Revision-Date": "",
    "Last-Translator": "",
    "Language-Team": "",
    "MIME-Version": "1.0",
}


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
