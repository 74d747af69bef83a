"""The `Key: value` lines with which a page of Pelican or MultiMarkdown starts, without a fence.

A generator reads the keys and most of the values, so only the values that readers see are text.
"""

import re

from crossgaze.text.markup.blocks import has_prose
from crossgaze.text.spans import Span

_FIELD = re.compile(
    r"(?P<key>[A-Za-z][\w -]{0,40}+):(?!//)[ \t]*+(?P<value>.*+(?:\n(?: {4}|\t)[ \t]*+\S.*+)*+)"
    r"(?:\n|\Z)"
)
_LINE = re.compile(r"\S.*+")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_SHOWN = frozenset({"title", "subtitle", "summary", "description"})
# The minutes of a meeting may start with a title and a date too, but have none of these.
_OF_GENERATORS = frozenset(
    {"slug", "tags", "category", "template", "save_as", "modified", "lang", "base header level"}
)
_READ = _OF_GENERATORS | {"date", "author", "authors", "status", "url", "series", "keywords"}


def read_header(text: str) -> tuple[int, list[Span]]:
    """Where the fields end, or 0 if the text starts with none, and the lines to translate."""
    fields: list[tuple[str, re.Match[str]]] = []
    at = 0
    while field := _FIELD.match(text, at):
        fields.append((field["key"].lower(), field))
        at = field.end()
    values = {key: field["value"] for key, field in fields}
    is_dated = values.keys() <= _SHOWN | _READ and _ISO_DATE.match(values.get("date", ""))
    if "title" not in values or (_OF_GENERATORS.isdisjoint(values) and not is_dated):
        return 0, []
    return fields[-1][1].end("value"), [
        line.span()
        for key, field in fields
        if key in _SHOWN or (key not in _READ and has_prose(field["value"]))
        for line in _LINE.finditer(text, *field.span("value"))
    ]
