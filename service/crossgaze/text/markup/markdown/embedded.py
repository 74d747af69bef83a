"""Other languages inside Markdown: template tags, and MDX's elements and expressions."""

import re
from bisect import bisect_left
from collections.abc import Iterator

import regex

from crossgaze.text.long_strings import matches
from crossgaze.text.markup.blocks import has_prose
from crossgaze.text.markup.tag_syntax import refusal
from crossgaze.text.spans import Span
from crossgaze.util.lazy import cached_property

LONGEST = 20_000
MOST_CODE_TAGS = 100_000
# A template tag of Hugo, Liquid or Jinja.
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
    r"""\s(?:alt|title|label|aria-label|placeholder|summary|description|text|caption)=(?=["'])"""
)
_STRING = re.compile(r'"[^"\n]*+"|\'[^\'\n]*+\'|>[^<>{}]++<')
_HOLDS_CODE = re.compile("code|highlight|mermaid|math|katex|comment|script|chart|goat")
KEPT_ARGUMENT = "the text inside a template tag or an expression is left as it is"


class CodeTags:
    """An index of the template tags that enclose code, in which a tag's end is found quickly."""

    def __init__(self, text: str) -> None:
        self._text = text

    def end(self, name: str, at: int) -> int | None:
        """The start of the next tag of this name, if it is an end tag."""
        starts = self._starts.get(name, [])
        if (index := bisect_left(starts, at)) == len(starts):
            return None
        tag = TEMPLATE_NAME.match(self._text, starts[index])
        return starts[index] if tag and tag["end"] else None

    @cached_property
    def _starts(self) -> dict[str, list[int]]:
        starts: dict[str, list[int]] = {}
        count = 0
        for tag in matches(TEMPLATE_NAME, self._text):
            if tag.end() - tag.start() <= LONGEST and _HOLDS_CODE.search(tag["name"]):
                starts.setdefault(tag["name"], []).append(tag.start())
                if (count := count + 1) > MOST_CODE_TAGS:
                    problem = f"over {MOST_CODE_TAGS} template tags hold code"
                    raise refusal(self._text, tag.start(), problem)
        return starts


def code_opener(tags: str) -> str | None:
    """The name of the first of some template tags, if code may follow it."""
    tag = TEMPLATE_NAME.match(tags)
    opens = tag and not tag["end"] and "/>}}" not in tags
    return tag["name"] if tag and opens and _HOLDS_CODE.search(tag["name"]) else None


def readable_values(text: str, start: int, end: int) -> Iterator[Span]:
    """The spans of the translatable attributes of the JSX elements between two positions."""
    for match in _READABLE.finditer(text, start, end):
        if (last := text.find(text[match.end()], match.end() + 1, end)) > 0:
            yield match.end() + 1, last


def holds_prose(code: str) -> bool:
    is_comment = code.lstrip("{<% ").startswith(("/*", "#", "comment"))
    return not is_comment and any(has_prose(each[0]) for each in _STRING.finditer(code))
