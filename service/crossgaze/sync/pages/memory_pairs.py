"""A paragraph and its translation, as the memory can read them."""

import re
from collections.abc import Iterator

from crossgaze.sync.file_plan import TextPair
from crossgaze.sync.pages.paragraphs import MATTER, Paragraph

_CELL_BORDER = re.compile(r"(?<!\\)\|")
_ITALICS = re.compile(r"(`[^`]*+`|\]\([^()]*+\))|(?<![\w*\\])([*_])(\w[^*_]*+)(?<! )\2(?![\w*])")


def pairs_of(source: str, translation: Paragraph) -> Iterator[TextPair]:
    """The memory reads an app's strings, so it is given the words without the block's syntax."""
    texts = [source, translation.text]
    if translation.kind == "row":
        ours, theirs = (_CELL_BORDER.split(each) for each in texts)
        pairs = list(zip(ours, theirs, strict=True)) if len(ours) == len(theirs) else []
    elif translation.kind == "heading":
        ours = [
            re.sub(r'<a id="[^"]*+"></a>|\{[^{}]*+\}\Z| [=-]{3,}\Z', "", each) for each in texts
        ]
        pairs = [(ours[0], ours[1])]
    elif translation.kind.startswith(MATTER):
        ours = [re.sub("^[^:=]*+.", "", each).strip().strip("\"'") for each in texts]
        pairs = [(ours[0], ours[1])]
    else:
        pairs = [(source, translation.text)] if translation.is_prose else []
    for pair in pairs:
        # The memory knows Markdown by its links and its bold type, and one tag serves as any.
        a, b = (_ITALICS.sub(_in_bold, each).strip() for each in pair)
        yield from [(a, b)] if a and b and a != b else ()


def _in_bold(italics: re.Match[str]) -> str:
    return italics[1] or f"**{italics[3]}**"
