"""The title and the description in YAML or TOML front matter. All else in it stays."""

import re
from collections.abc import Mapping

from crossgaze.text import sizes
from crossgaze.text.document import Syntax
from crossgaze.text.markup.blocks import Text
from crossgaze.text.markup.markdown.lines import body_start
from crossgaze.text.markup.tree import Element, Tree
from crossgaze.text.spans import Edit, Mapped

_MORE_LINES = r"(?:\s*?\n[ \t]++[^\r\n]++)*+"
_FIELD = re.compile(
    rf"""^(?:title|description) [ \t]*+ (?:(?P<yaml>:)|=) [ \t]*+
    (?: "{{3}}(?P<long>(?:[^"\\]|\\.|"(?!""))*+)"{{3}} | "(?P<double>(?:[^"\\]|\\.)*+)"
      | '(?P<single>(?:[^']|'')*+)' | [|>][-+\d]*+ (?P<block>{_MORE_LINES})
      | (?:\r?\n[ \t]++(?![\w-]++:\s))?
        (?P<plain>[^\s&*!\[{{\#"'](?:[^\s]|[ \t]++(?=[^\s\#]))*+{_MORE_LINES}) )""",
    re.VERBOSE | re.MULTILINE,
)
_IN_DOUBLE_QUOTES = {'"': '\\"', "\\": "\\\\"}


class _Quoting(Syntax):
    def __init__(self, spellings: Mapping[str, str]) -> None:
        self._spellings = spellings

    def escape(self, text: str) -> list[Edit]:
        found = ((at, self._spellings.get(each)) for at, each in enumerate(text))
        return [Edit(at, at + 1, spelling) for at, spelling in found if spelling]


def read_front_matter(tree: Tree, whole: Mapped) -> None:
    for field in _FIELD.finditer(whole.text, 0, min(body_start(whole.text), sizes.WHOLE)):
        style = field.lastgroup or ""
        (start, end), value = field.span(style), whole.cut(*field.span(style))
        spellings, edits = {} if style == "block" else _IN_DOUBLE_QUOTES, []
        if style == "single":  # TOML has no way to write an apostrophe there
            spellings = {"'": "''" if field["yaml"] else "’"}
        if style == "plain":  # a translation may hold a colon, or start with any sign
            inner = [
                Edit(start + a, start + b, text)
                for a, b, text in _Quoting(spellings).escape(value.text)
            ]
            edits = [
                Edit(start - 1, start, whole.text[start - 1] + '"'),
                *inner,
                Edit(end, end, '"'),
            ]
        elif spellings:
            meanings = {spelling: each for each, spelling in spellings.items()}
            escapes = re.finditer("|".join(map(re.escape, meanings)), value.text)
            value = value.edited(Edit(*each.span(), meanings[each[0]]) for each in escapes)
        tree.open(Element("#field", "block", (start, start), edits=edits))
        tree.add(Text(value, _Quoting(spellings)))
        tree.close(1)
