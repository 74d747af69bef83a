"""Other languages inside Markdown: template tags, and MDX's elements and expressions."""

import re
from bisect import bisect_left
from collections.abc import Iterator

import regex

from crossgaze.text.long_strings import matches
from crossgaze.text.markup.blocks import has_prose
from crossgaze.text.markup.html import CODE_COMPONENTS
from crossgaze.text.markup.tag_syntax import refusal
from crossgaze.text.spans import Span
from crossgaze.util.lazy import cached_property

LONGEST = 20_000
MOST_CODE_TAGS = 100_000
# A template tag of Hugo, Liquid or Jinja.
TEMPLATE = r"\{\{(?:[^{}]|\{[^{}]*+\})*+\}\}|\{%(?:[^%{]|%(?!\})|\{(?!%))*+%\}"
TEMPLATE_NAME = re.compile(r"\{(?:%|\{[<%])[-+]?\s*+(?P<end>/\s*+|end)?(?P<name>[\w./-]++)")
_CODE_COMPONENT = re.compile(rf"<(?P<end>/)?(?P<name>{'|'.join(CODE_COMPONENTS)})(?=[\s>])")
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
    """An index of the template tags and components that enclose code, to find their ends."""

    def __init__(self, text: str) -> None:
        self._text = text

    def end(self, name: str, at: int) -> int | None:
        """The start of the next tag of this name, if it is an end tag."""
        starts = self._starts.get(name, [])
        if (index := bisect_left(starts, at)) == len(starts):
            return None
        pattern = _CODE_COMPONENT if name.startswith("<") else TEMPLATE_NAME
        tag = pattern.match(self._text, starts[index])
        return starts[index] if tag and tag["end"] else None

    @cached_property
    def _starts(self) -> dict[str, list[int]]:
        starts: dict[str, list[int]] = {}
        count = 0
        for name, start in self._tags():
            starts.setdefault(name, []).append(start)
            if (count := count + 1) > MOST_CODE_TAGS:
                raise refusal(self._text, start, f"over {MOST_CODE_TAGS} template tags hold code")
        return starts

    def _tags(self) -> Iterator[tuple[str, int]]:
        """A component's name is given with its <, which keeps it apart from a template tag's."""
        for tag in matches(TEMPLATE_NAME, self._text):
            if tag.end() - tag.start() <= LONGEST and _HOLDS_CODE.search(tag["name"]):
                yield tag["name"], tag.start()
        for tag in matches(_CODE_COMPONENT, self._text):
            yield f"<{tag['name']}", tag.start()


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
