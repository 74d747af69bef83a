"""The title and the description in YAML or TOML front matter. All else in it stays."""

import re

from crossgaze.text import sizes
from crossgaze.text.inline.block import Syntax
from crossgaze.text.markup.blocks import Text
from crossgaze.text.markup.entities import Escapes
from crossgaze.text.markup.markdown.lines import body_start
from crossgaze.text.markup.tree import Element, Tree
from crossgaze.text.spans import OBJECT, Edit, Mapped

_MORE_LINES = r"(?:\s*?\n[ \t]++[^\r\n]++)*+"
_FIELD = re.compile(
    rf"""^(?:title|description) [ \t]*+ (?:(?P<yaml>:)|=) [ \t]*+
    (?: "{{3}}(?P<long>(?:[^"\\]|\\.|"(?!""))*+)"{{3}} | "(?P<double>(?:[^"\\]|\\.)*+)"
      | '{{3}}(?P<literal>(?:[^']|'(?!''))++)'{{3}}
      | '(?P<single>(?:[^']|'')*+)' | [|>][-+\d]*+ (?P<block>{_MORE_LINES})
      | (?:\r?\n[ \t]++(?![\w-]++:\s|-\s))?
        (?P<plain>[^\s&*!\[{{\#"'](?:[^\s]|[ \t]++(?=[^\s\#]))*+{_MORE_LINES}) )""",
    re.VERBOSE | re.MULTILINE,
)
_ESCAPE = re.compile(
    r"\\(?:u(?![dD][89a-fA-F])(?P<code>[0-9a-fA-F]{4})|U\w{8}|u\w{4}|x\w\w|.)", re.DOTALL
)
_MEANINGS = {'"': '"', "\\": "\\", "/": "/"} | dict.fromkeys("nrt \r\n", " ")
_NO_STRING = re.compile(r"null|true|false|[\W\d_]*+", re.IGNORECASE)
_IN_DOUBLE_QUOTES = Escapes({'"': '\\"', "\\": "\\\\"})


def _decoded(escape: re.Match[str]) -> Edit:
    """Decode an escape. One that is no letter, sign or space is kept as it is written."""
    meaning = (
        chr(int(escape["code"], 16)) if escape["code"] else _MEANINGS.get(escape[0][1], OBJECT)
    )
    return Edit(*escape.span(), meaning if meaning.isprintable() else OBJECT)


def read_front_matter(tree: Tree, whole: Mapped) -> None:
    for field in _FIELD.finditer(whole.text, 0, min(body_start(whole.text), sizes.WHOLE)):
        style = field.lastgroup or ""
        (start, end), value = field.span(style), whole.cut(*field.span(style))
        if style == "plain" and _NO_STRING.fullmatch(value.text):
            continue
        syntax: Syntax = _IN_DOUBLE_QUOTES
        edits = []
        if style in ("block", "literal"):
            syntax = Syntax()
        elif style == "single":  # TOML has no way to write an apostrophe there
            syntax = Escapes({"'": "''" if field["yaml"] else "’"})
            value = value.edited(Edit(*each.span(), "'") for each in re.finditer("''", value.text))
        elif style == "plain":  # a translation may hold a colon, or start with any sign
            edits = [
                Edit(start - 1, start, whole.text[start - 1] + '"'),
                *(Edit(start + a, start + b, text) for a, b, text in syntax.escape(value.text)),
                Edit(end, end, '"'),
            ]
        else:
            value = value.edited(map(_decoded, _ESCAPE.finditer(value.text)))
        tree.open(Element("#field", "block", (start, start), edits=edits))
        tree.add(Text(value, syntax))
        tree.close(1)
