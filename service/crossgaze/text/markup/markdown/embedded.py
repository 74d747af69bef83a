"""Other languages inside Markdown: template tags, and MDX's elements and expressions."""

import re
from collections.abc import Iterator

import regex

from crossgaze.text.markup.blocks import has_prose
from crossgaze.text.spans import Span

LONGEST = 20_000
# Hugo's, Liquid's and Jinja's.
TEMPLATE = r"\{\{(?:[^{}]|\{[^{}]*+\})*+\}\}|\{%(?:[^%{]|%(?!\})|\{(?!%))*+%\}"
TEMPLATE_NAME = re.compile(r"\{(?:%|\{[<%])[-+]?\s*+(?P<end>/\s*+|end)?(?P<name>[\w./-]++)")
ATTRIBUTE_LIST = r"\{(?::|[ ]?[.\#][\w-]|[ ]?[\w-]++=|[ ]data-)[^{}\n]*+\}"
_EXPRESSION = r"""(?P<expression>\{(?: [^{}"'`/]++ | "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+'
    | `(?:[^`\\]|\\.)*+` | /\*.*?\*/ | (?<!:)//[^\n}]*+ | ["'/] | (?&expression) )*+\})"""
JSX = regex.compile(
    rf"""{_EXPRESSION} | <(?P<closing>/?)(?P<name>[A-Za-z][\w.:-]*+|(?=>))
    (?: \s++ | (?&expression) | [\w:.-]++ | = | "[^"]*+" | '[^']*+' )*+ (?P<empty>/?)>""",
    regex.VERBOSE | regex.DOTALL,
)
_READABLE = re.compile(
    r"""\s(?:alt|title|label|aria-label|placeholder|summary|description)=(?=")"""
)
_STRING = re.compile(r'"[^"\n]*+"|\'[^\'\n]*+\'|>[^<>{}]++<')
KEPT_ARGUMENT = "the text inside a template tag or an expression is left as it is"


def readable_values(text: str, start: int, end: int) -> Iterator[Span]:
    """Of the JSX elements between two positions."""
    for match in _READABLE.finditer(text, start, end):
        if (last := text.find('"', match.end() + 1, end)) > 0:
            yield match.end() + 1, last


def holds_prose(code: str) -> bool:
    is_comment = code.lstrip("{<% ").startswith(("/*", "#", "comment"))
    return not is_comment and any(has_prose(each[0]) for each in _STRING.finditer(code))
