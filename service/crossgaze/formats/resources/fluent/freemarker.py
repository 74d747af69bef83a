"""Tell FreeMarker's templates from Fluent's files, since both end in .ftl."""

import re

_COMMENT = re.compile(r"(?<![^\r\n])#[^\r\n]*+")
_DIRECTIVE = re.compile(
    r"""\A\s*+< | </@ | <@\w++\.\w
    | [<\[]/?\#(?:--|(?:ftl|if|list|assign|include|import|macro|function|setting)\b)""",
    re.VERBOSE,
)
_INTERPOLATION = re.compile(r"\$\{[a-z][\w.]*+[}?!]")
_VARIABLE_OR_TERM = re.compile(r"\{ *+[$-][a-zA-Z]")


def is_freemarker(start: str) -> bool:
    """Judge a file by its start. In Fluent, ${price} is a dollar sign and a message."""
    text = _COMMENT.sub("", start)
    interpolates = _INTERPOLATION.search(text) and not _VARIABLE_OR_TERM.search(text)
    return bool(interpolates or _DIRECTIVE.search(text))
