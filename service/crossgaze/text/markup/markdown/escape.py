"""The fewest backslashes that keep a translation from being read as Markdown."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Literal

from markdown_it.common.utils import normalizeReference

from crossgaze.text.inline.block import Change, Syntax
from crossgaze.text.markup.markdown.repair import repaired
from crossgaze.text.spans import Edit, Span

# Placeholders and bare addresses, within which nothing is Markdown. An address ends at **, unless
# that is a wildcard between slashes.
VERBATIM = r"""
    \{\{[^{}\n]*+\}\} | \{%[^{}\n]*%\} | \$\{[^{}\n]*+\} | \{\w++\} | %\(\w++\) | %\.?\*[dfs]\b
    | (?:https?://|ftp://|www\.)(?:(?:/\*\*/|(?!\*\*)[^\s<>\[\]`])*[^\s<>\[\]`\\*_~.,:;!?)"'])?
"""
# Pandoc's rule, which tells $x$ from two prices.
FORMULA = r"\$\$[^$]++\$\$|(?<![\w$])\$(?![\s{])[^$`]++(?<![\s\\(])\$(?!\w)"
_SPECIAL = re.compile(
    rf"""(?P<verbatim>{VERBATIM})
    | \*+ | _+ | ~+ | [`|\[\]] | \\(?![^\W_]|[ ]) | <(?![\s\d=]) | &(?=\#?\w++;)""",
    re.VERBOSE,
)
_BRACKETED = re.compile(r"\[([^\[\]]*+)\](?![(\[:])")
# Each match ends just before the character to escape.
_BLOCK_START = re.compile(
    r"""^[ \t]*+ (?: (?= > | [-+*](?:\s|$) | \#{1,6}(?:\s|$) | [-=_][-=_ \t]*+$ | ~~~ | \[[ xX]\] )
                   | [0-9]{1,9} (?=[.)](?:\s|$)) )""",
    re.VERBOSE | re.MULTILINE,
)
_HEADING_END = re.compile(r"(?<!\S)#++\s*+\Z")

Place = Literal["paragraph", "heading", "cell"]


@dataclass(frozen=True)
class MarkdownSyntax(Syntax):
    """The rules for writing into a Markdown paragraph, heading, cell or link title."""

    has_flanking_codes = True

    place: Place
    references: Container[str]
    # Within a link's title, the characters that would end it.
    quotes: str = ""
    is_mdx: bool = False

    def escape(self, text: str) -> list[Edit]:
        return [Edit(at, at + 1, "\\" + text[at]) for at in sorted(set(self._positions(text)))]

    def repair(self, changes: list[Change], text: str, source: str, span: Span) -> list[Change]:
        return repaired(changes, text, source, span)

    def _positions(self, text: str) -> Iterator[int]:
        if self.place == "paragraph":
            yield from (match.end() for match in _BLOCK_START.finditer(text))
        elif self.place == "heading" and (ending := _HEADING_END.search(text)):
            yield ending.start()
        if self.is_mdx:
            yield from (at for at, character in enumerate(text) if character in "{<")
        if text.count("$") > 1:
            yield from (each.start() for each in re.finditer(FORMULA, text))
        if self.quotes:
            yield from (at for at, character in enumerate(text) if character in self.quotes)
        harmless = {
            at
            for match in _BRACKETED.finditer(text)
            if normalizeReference(match[1]) not in self.references
            for at in (match.start(), match.end() - 1)
        }
        lone_tilde = text.count("~") == 1
        for match in _SPECIAL.finditer(text):
            start, end = match.span()
            first, around = text[start], text[start - 1 : start] + text[end : end + 1]
            if not (
                match["verbatim"]
                or start in harmless
                or (self.quotes and first not in "\\&|")
                or (first == "|" and self.place != "cell")
                or (first == "~" and lone_tilde)
                or (first in "*_~" and len(around) == 2 and around.isspace())
                or (first == "_" and len(around) == 2 and around.isalnum())
            ):
                yield from range(start, end)
