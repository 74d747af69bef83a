"""Recognize a value that could be a word, but that its key shows to be a setting.

A key never decides alone. `font_style` may hold `bold`, which a program reads, or `Font style`,
which a person reads, so the value must be spelt as such a setting is.
"""

import re
from collections.abc import Sequence

from crossgaze.formats.resources.not_prose import vocabulary
from crossgaze.formats.resources.not_prose.shapes import BOOLEAN, DATE_FIELDS, DATE_PATTERN, KEY
from crossgaze.text.language.frequencies import is_listed

_LONGEST = 100  # characters of a value, and of the end of a key that is read
_WORD = re.compile(r"[A-Z]++(?![a-z])|[A-Z]?[a-z]++")
# These parts of a key say nothing about the value: an index, or the field of a message's text.
_EMPTY_PART = re.compile(r"\d*+|message|defaultMessage|string|translation|value")
_TOKEN = re.compile(r"[a-z][a-z\d]*+(?:[\-_.:/]++[a-z\d]++)*+")
_ISO_CODE = re.compile(r"[a-z]{2,3}(?:-\w++)?|[A-Z]{2,3}")
_CLASSES = re.compile(rf"{_TOKEN.pattern}(?: {_TOKEN.pattern})++")
_FONT_NAME = re.compile(r"[A-Z][A-Za-z\d]*+(?:[ \-][A-Z\d][A-Za-z\d]*+){0,3}+")
_DATE = re.compile(
    rf"{DATE_FIELDS} | LTS? | l{{1,4}} | [yMdEjJHhms]{{2,}}+(?<![a-z]{{3}}) | (?:\W*?%-?\w)++\W*+",
    re.VERBOSE,
)
_DATE_STYLES = {"short", "medium", "long", "full"}
_NUMBER = re.compile(r"\W*+0[0#,.\[\]]*+ ?[abo]")  # as Numeral.js has it
_NUMBERED_STYLE = re.compile(r"[A-Z][A-Za-z]++\d")
_KEY = re.compile(KEY, re.VERBOSE)
_CODE = re.compile(r"(?![A-Z][a-z]++\b)(?!.*\b[a-z]++ [a-z]++ [a-z]++\b).*?[\\\[|*=^$#>].*+")
_LATIN = re.compile("[A-Za-z]")
_ARGUMENT = re.compile(r"%[\w@({]|\{")

# The last word of a key, with what its value then is.
_SETTINGS = {
    word: reason
    for reason, words in {
        "identifier": """id identifier slug uuid icon locale lang encoding charset scheme authority
            package extension ext""",
        "path": "path src href url uri route endpoint dir",
        "style name": "style weight align alignment gravity variant class classname css",
        "font name": "font typeface",
    }.items()
    for word in words.split()
}
# Labels end in these words too, so the key must have no other word.
_SETTINGS_IF_ALONE = {"type", "kind", "mode", "target", "rel", "layout", "theme", "format", "role"}
# The keywords of style sheets and layouts, under the last word of the property that takes them.
_KEYWORDS = {
    "size": {"xx-small", "x-small", "x-large", "xx-large", "xs", "sm", "md", "lg", "xl"},
    "cursor": {"pointer", "auto", "crosshair", "grab", "not-allowed"},
    "position": {"absolute", "relative", "fixed", "sticky", "static"},
    "transform": {"uppercase", "lowercase", "capitalize", "none"},
    "decoration": {"underline", "line-through", "none"},
    "display": {"block", "inline", "inline-block", "flex", "grid"},
    "orientation": {"horizontal", "vertical"},
}
_SIZES = {"small", "medium", "large", "smaller", "larger"}
_HTTP_METHODS = {"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"}
_OF_PREFERENCES = {"pref", "prefs", "preference", "preferences", "setting", "settings", "default"}
_OF_LABELS = {"true", "false", "yes", "no", "label", "text", "title", "answer", "option", "choice"}
_SHORTCUTS = {"mnemonic", "accelerator", "accel", "accesskey", "shortcut", "hotkey"}
_OF_CODES = {"language", "lang", "locale", "country", "currency"}
_CODE_KEYS = {"regex", "regexp", "pattern", "sql", "xpath", "selector", "command", "cmd", "script"}
_OF_FONT_LABELS = {
    "font",
    "fonts",
    "typeface",
    "family",
    "face",
    "name",
    "default",
    "system",
    "text",
}
_OF_FONT_SETTINGS = _OF_FONT_LABELS | {"app", "ui", "body", "code", "title", "primary"}
_OF_FONT_SETTINGS |= {"heading", "header"}


def reason_by_key(value: str, key: Sequence[str], language: str | None) -> str:
    # A key that is the text itself, as in gettext, says nothing more about it.
    if len(value) > _LONGEST or not key or key[-1] == value or not (words := _words(key)):
        return ""
    last = words[-1]
    if last in ("format", "pattern", "fmt", "skeleton") and {"date", "time"} & {*words}:
        return DATE_PATTERN if _DATE.fullmatch(value) or value in _DATE_STYLES else ""
    if last in ("format", "pattern") and _NUMBER.fullmatch(value):
        return "number pattern"
    if words[-2:] == ["style", "name"] and _NUMBERED_STYLE.fullmatch(value):
        return "style name"
    if last in _SHORTCUTS and _KEY.fullmatch(value) and not (value[1:] and value.lower() in words):
        return "keyboard shortcut"
    if last in _CODE_KEYS and _CODE.fullmatch(value) and not _ARGUMENT.search(value):
        return "code"
    if last == "method" and value in _HTTP_METHODS:
        return "identifier"
    if {"language", "languages", "locales"} & {*words} and _is_foreign(value, language):
        return "language name"
    if value.lower() in ("true", "false"):
        return BOOLEAN if _OF_LABELS.isdisjoint(words) else ""
    if words[0] in ("pref", "prefs") and words[1:2] in (["key"], ["value"]):
        return "identifier" if _TOKEN.fullmatch(value.lower()) and not value.istitle() else ""
    if last in ("code", "codes") and _OF_CODES.intersection(words) and _ISO_CODE.fullmatch(value):
        return "" if value.lower() in words else "identifier"
    if _TOKEN.fullmatch(value):
        return _setting(value, words)
    if _CLASSES.fullmatch(value) and (last in ("classname", "classes", "class") and "-" in value):
        return "style name"
    if _CLASSES.fullmatch(value) and words[-2:] in (["class", "name"], ["css", "class"]):
        return "" if {*value.split()} & {*words} else "style name"
    if not _names_a_font(value, words):
        return ""
    # In another language, a label such as "Schriftart" cannot be told from a font's name.
    is_english = language.startswith("en") if language else is_listed(value.split()[0], "en")
    return "font name" if is_english else ""


def _words(key: Sequence[str]) -> list[str]:
    """The words of the key's last part that has any. A key with spaces is a sentence."""
    for part in reversed(key[-3:]):
        part = part[-_LONGEST:].partition("\0")[0]
        if not _EMPTY_PART.fullmatch(part):
            return [] if " " in part else [each.lower() for each in _WORD.findall(part)]
    return []


def _setting(value: str, words: list[str]) -> str:
    """What a value in lower case and without spaces is, under a key with these words."""
    last, is_preference = words[-1], bool(_OF_PREFERENCES.intersection(words))
    if value == last:
        return ""
    if last == "key":
        is_named = value in words and value not in vocabulary.KEY_NAMES
        return "identifier" if is_preference or is_named else ""
    if (last == "values" and len(words) > 2) or (last == "value" and is_preference):
        return "identifier"
    if value in words or value.replace("-", "") == "".join(words):  # a label repeats its key
        return ""
    if value in ("yes", "no", "on", "off"):
        return BOOLEAN if words[0] in ("is", "has") or last in ("flag", "rtl") else ""
    if last in ("color", "colour", "background"):
        return "colour" if value in vocabulary.COLOURS else ""
    if value in _KEYWORDS.get(last, ()) or (words == ["font", "size"] and value in _SIZES):
        return "style name"
    if last in ("name", "family", "type", "code") and len(words) > 1:
        kinds = {"class": "style name", "style": "style name", "font": "font name"}
        kinds |= dict.fromkeys(("table", "input"), "identifier")
        kinds |= dict.fromkeys(("icon", "mime", "language", "locale", "package"), "identifier")
        return kinds.get(words[-2], "")
    return _SETTINGS.get(
        last, "identifier" if words == [last] and last in _SETTINGS_IF_ALONE else ""
    )


def _is_foreign(value: str, language: str | None) -> bool:
    """Whether an English file has it in another script, as it has a language's own name."""
    is_english = bool(language and language.startswith("en"))
    return is_english and any(map(str.isalpha, value)) and not _LATIN.search(value)


def _names_a_font(value: str, words: list[str]) -> bool:
    is_setting = words[-1] in ("font", "typeface") or words[-2:-1] == ["font"]
    if not (is_setting and _OF_FONT_SETTINGS.issuperset(words) and _FONT_NAME.fullmatch(value)):
        return False
    is_label = words[-1] in ("title", "heading", "header", "text", "default", "system")
    return not is_label and _OF_FONT_SETTINGS.isdisjoint(value.lower().split())
