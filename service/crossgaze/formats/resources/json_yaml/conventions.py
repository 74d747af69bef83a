"""Recognize the keys by which translation libraries mark plural forms and describe messages."""

import re
from collections.abc import Set

from babel import localedata

from crossgaze.formats.resources.resource import TextFile
from crossgaze.formats.resources.tree.members import Member, PluralForm
from crossgaze.text.language.plurals import CATEGORIES
from crossgaze_base.languages import standard_code

# The key of the text in an object that describes a message, and the keys that may be beside it.
DESCRIPTORS = {
    "message": {"description", "placeholders"},
    "string": {"context", "developer_comment", "character_limit"},
    "translation": {"id", "description"},
}
_FORM = re.compile(rf"(?P<family>.*?(?P<ordinal>_ordinal)?_|)(?P<category>{'|'.join(CATEGORIES)})")
_ENDINGS = tuple(CATEGORIES)
# Ruby may write the key as a symbol, with a colon before it.
_LOCALE = re.compile(r":?(?P<code>(?P<language>[a-z]{2,3})(?P<rest>(?:[-_][A-Za-z\d]{1,8}){0,4}))")
_OLDER_CODES = ("iw", "tl")  # which CLDR lacks, and apps still use
_SCRIPT_OR_REGION = re.compile(r"[-_](?:[A-Z]|\d{3}|x[-_])")


def describes(text_key: str, keys: Set[str]) -> bool:
    """Whether an object with these keys is a message with its description."""
    return text_key in keys and keys - {text_key} <= DESCRIPTORS[text_key]


def locale_of(key: str, file_name: str, source: str | None) -> str | None:
    """The language that a top key names, if it is a locale's code and no word such as `to-do`.

    `source` is the language that the file is known to be in.
    """
    if not (match := _LOCALE.fullmatch(key)):
        return None
    code, language = match["code"], standard_code(match["language"])
    is_known = localedata.exists(match["language"]) or match["language"] in _OLDER_CODES
    is_code = (
        not match["rest"]
        or _SCRIPT_OR_REGION.match(match["rest"])
        or localedata.exists(code.replace("-", "_"))
        or code in re.split(r"[./\\]", file_name)
    )
    if language and is_code and (is_known or language == (source or "").partition("-")[0]):
        return standard_code(code) or language
    return None


def plural_form(member: Member, file: TextFile) -> PluralForm | None:
    match = _FORM.fullmatch(member.key) if member.key.endswith(_ENDINGS) else None
    if not (match and member.value and member.role == "text"):
        return None
    start = file.text.rfind(match["category"], member.start, member.key_end)
    # A form with an anchor cannot be copied.
    if start < 0 or "&" in file.text[member.key_end : member.value.span[0]]:
        return None
    span = start, start + len(match["category"])
    return PluralForm(match["family"], match["category"], span, bool(match["ordinal"]))
