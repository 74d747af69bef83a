"""Read and update the header of a PO file, which states its language and plural forms."""

import re

from crossgaze.errors import InvalidRequestError
from crossgaze.formats.po.parser import translation_lines
from crossgaze.text.language.plurals import Plurals, parse_plurals, usual_plurals
from crossgaze_base.languages import fit, standard_code
from crossgaze_base.textfile import UnreadableFileError

# gettext tells scripts apart by region or by modifier.
_LOCALES = {"zh-Hans": "zh_CN", "zh-Hant": "zh_TW", "sr-Latn": "sr@latin", "sr-Cyrl": "sr"}
_REQUIRED = {
    "Project-Id-Version": "",
    "PO-Revision-Date": "",
    "Last-Translator": "",
    "Language-Team": "",
    "MIME-Version": "1.0",
}


def _locale_name(language: str) -> str:
    return _LOCALES.get(language, language.replace("-", "_"))


def header_field(header: str, name: str) -> str:
    match = re.search(rf"^{name}:(.*)", header, re.MULTILINE | re.IGNORECASE)
    return match[1].strip() if match else ""


def header_lines(header: str, locale: str, plurals: Plurals) -> list[str]:
    """The lines of the header's msgstr, with the fields that a translated catalog needs."""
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
    return translation_lines(["".join(f"{line}\n" for line in lines)])


def language_and_plurals(
    header: str, translated: dict[int, int], name: str, target: str
) -> tuple[str, Plurals]:
    """The locale and the plural forms: the file's own, if it is in the target language already.

    `translated` has the first line of a translated entry, by its number of plural forms.
    """
    stated = header_field(header, "Language")
    own = standard_code(stated.partition("@")[0].partition(".")[0]) if stated else None
    is_target = bool(own and fit(target, own))
    if own and translated and not is_target:
        raise InvalidRequestError(
            f"{name}, line {min(translated.values())}: is translated into {own}, "
            f"not {target}; start from the template, or correct the Language header"
        )
    kept = parse_plurals(header_field(header, "Plural-Forms")) if is_target or translated else None
    plurals = kept or usual_plurals(_locale_name(target))
    for count, line in translated.items():
        if count not in (0, plurals.count):
            raise UnreadableFileError(
                f"{name}, line {line}: has {count} plural forms where {plurals.count} are "
                "needed; correct the entry or the Plural-Forms header"
            )
    keeps_locale = is_target and (translated or "-" not in target)
    return stated if keeps_locale else _locale_name(target), plurals
