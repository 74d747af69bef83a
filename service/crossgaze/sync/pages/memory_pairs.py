"""Turn a paragraph and its translation into pairs for the translation memory."""

import re
from collections.abc import Iterator

from crossgaze.sync.file_plan import TextPair
from crossgaze.sync.pages.paragraphs import MATTER, Paragraph

_CELL_BORDER = re.compile(r"(?<!\\)\|")
_HEADING_SYNTAX = re.compile(r'<a id="[^"]*+"></a>|\{[^{}]*+\}\Z| [=-]{3,}\Z')
_ITALICS = re.compile(r"(`[^`]*+`|\]\([^()]*+\))|(?<![\w*\\])([*_])(\w[^*_]*+)(?<! )\2(?![\w*])")


def pairs_of(source: str, translation: Paragraph) -> Iterator[TextPair]:
    """The memory parses its entries as plain strings, so leave out the block's own syntax."""
    texts = [source, translation.text]
    if translation.kind == "heading":
        texts = [_HEADING_SYNTAX.sub("", each) for each in texts]
    elif translation.kind.startswith(MATTER):
        texts = [re.sub("^[^:=]*+.", "", each).strip().strip("\"'") for each in texts]
    elif translation.kind != "row" and not translation.is_prose:
        return
    is_row = translation.kind == "row"
    ours, theirs = (_CELL_BORDER.split(each) if is_row else [each] for each in texts)
    for pair in zip(ours, theirs, strict=True) if len(ours) == len(theirs) else ():
        # The memory recognises Markdown by links and bold type, so italics become bold.
        a, b = (_ITALICS.sub(_in_bold, each).strip() for each in pair)
        yield from [(a, b)] if a and b and a != b else ()


def _in_bold(italics: re.Match[str]) -> str:
    return italics[1] or f"**{italics[3]}**"
