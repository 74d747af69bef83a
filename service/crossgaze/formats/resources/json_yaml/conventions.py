"""Recognize the keys by which translation libraries mark plural forms and describe messages."""

import re
from collections.abc import Set

from crossgaze.formats.resources.resource import TextFile
from crossgaze.formats.resources.tree.members import Member, PluralForm
from crossgaze.text.language.plurals import CATEGORIES

# The key of the text in an object that describes a message, and the keys that may be beside it.
DESCRIPTORS = {
    "message": {"description", "placeholders"},
    "string": {"context", "developer_comment", "character_limit"},
    "translation": {"id", "description"},
}
_FORM = re.compile(rf"(?P<family>.*?(?P<ordinal>_ordinal)?_|)(?P<category>{'|'.join(CATEGORIES)})")
_ENDINGS = tuple(CATEGORIES)


def describes(text_key: str, keys: Set[str]) -> bool:
    """Whether an object with these keys is a message with its description."""
    return text_key in keys and keys - {text_key} <= DESCRIPTORS[text_key]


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
