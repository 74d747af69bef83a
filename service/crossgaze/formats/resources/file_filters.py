"""The filters of file dialogs, in which only the descriptions are text."""

import re

from crossgaze.text.spans import OBJECT, Edit, with_edits

# .NET writes "Images (*.png)|*.png|All files|*.*", and Qt "Images (*.png *.xpm);;All files (*)".
_SYNTAX = re.compile(
    r"(?P<shown>\(\*(?:\.[^()|]{0,500}+)?\)) | (?<=\|)\*(?![^.|])[^|]*+ | (?<=\));;",
    flags=re.VERBOSE,
)


def with_filters_blanked(text: str) -> str:
    """Keep the patterns from the model, and end a sentence where one filter ends."""
    if "*" not in text:
        return text
    return with_edits(
        text,
        (
            Edit(*each.span(), (OBJECT if each["shown"] else "\f") * len(each[0]))
            for each in _SYNTAX.finditer(text)
        ),
    )
