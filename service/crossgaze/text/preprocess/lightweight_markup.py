"""The emphasis and links of Markdown, chats, wikis, AsciiDoc, Swift and TeX in plain text."""

import re
from collections.abc import Iterator

import regex

from crossgaze.text.inline.codes import CodeType, InlineCode

_FREE = r"""(?<![^\s\p{Ps}\p{Pi}"'*_])"""
_LABEL = r"(?=[^\[\]<>|`]{0,200}?\p{L}{2}) [^\[\]<>|`]{1,200}+"
_URL = r"(?:https?://|mailto:)[^\s|<>\[\]]{1,2000}+"
_LINK = rf"""(?|
    {_FREE} (?P<open>!?\[) (?=[^\[\]`]{{0,200}}?\p{{L}}{{2}}) [^\[\]`]{{1,200}}+
        (?P<close>\]\((?=[^\s()]{{0,20}}[/.\#{{%:])[^\s()]{{1,2000}}+\))
  | (?P<open>\[\[[^\[\]|]{{1,200}}+\|) {_LABEL} (?P<close>\]\])
  | {_FREE} (?P<open>\[{_URL}\ | (?:{_URL}|(?:link|xref):[^\s\[\]]{{1,500}}+)\[(?=[^\[\]=]*?\ ))
        {_LABEL} (?P<close>\])
  | {_FREE} (?P<open>\[) {_LABEL} (?P<close>\|{_URL}\])
  | (?P<open>\^\[) {_LABEL} (?P<close>\]\(\w{{1,40}}+:[^()]{{1,200}}+\))
  | (?P<open><{_URL}\|) {_LABEL} (?P<close>>) )"""
# One word between two pairs of underscores is a name in a program.
_STRONG = rf"""{_FREE} (?P<open>\*\*\*?+|~~|__(?=[^_]{{1,500}}?\s)|\|\||==|\'\'\') (?=\p{{L}})
    (?:(?!(?P=open))[^`]){{1,500}}+ (?<=[^\s,]) (?P<close>(?P=open)) (?![\w*/])"""
_EMPHASIS = r"""(?<![^\s\p{Ps}\p{Pi}"']) (?P<open>[*_]) (?=\p{L}\p{Ll}|\p{L}++\s)
    [^*_`]{1,500}+ (?<=[^\s,]) (?P<close>(?P=open)) (?![\w*/])"""
_TEX = r"""(?P<open>
      \\(?: text(?:bf|it|sc|sl)|emph|underline|caption|footnote|title|chapter|paragraph
          | (?:sub){0,2}section\*? | href\{[^{}]{1,2000}+\} ) \{ )
    (?:[^{}]|\{[^{}]{0,200}+\}){1,2000}+ (?P<close>\})"""
# Each with a quick test for its signs. A later one may lie within an earlier one, or around it.
_SYNTAXES: list[tuple[re.Pattern[str], regex.Pattern[str], CodeType]] = [
    (re.compile(r"\]|\|"), regex.compile(_LINK, regex.VERBOSE), "link"),
    (re.compile(r"\*\*|~~|__|\|\||==|'''"), regex.compile(_STRONG, regex.VERBOSE), "emphasis"),
    (re.compile(r"[*_]"), regex.compile(_EMPHASIS, regex.VERBOSE), "emphasis"),
    (re.compile(r"\\"), regex.compile(_TEX, regex.VERBOSE), "emphasis"),
]
_ANY_SIGN = re.compile(r"[\]|*~_=\\]|'''")


def lightweight_pairs(text: str) -> Iterator[list[InlineCode]]:
    """For each syntax that the text has, the opening and closing codes of its pairs in turn."""
    for signs, pattern, type in _SYNTAXES if _ANY_SIGN.search(text) else ():
        codes: list[InlineCode] = []
        for pair in pattern.finditer(text) if signs.search(text) else ():
            codes.append(InlineCode("open", pair.span("open"), type))
            codes.append(InlineCode("close", pair.span("close")))
        if codes:
            yield codes
