"""Keep links to a heading arriving once its text, and so the id made of it, has changed."""

import re
from collections import Counter
from typing import Literal
from urllib.parse import unquote

from crossgaze.text.markup.markdown.lines import body_start

HeadingIds = Literal["linked", "all", "none"]

_FRAGMENT = re.compile(r"""(?:\]\( *+<?|\]: *+<?|href=["'])#([\w%.:-]++)""")
_DEFINED = re.compile(r"""\b(?:id|name)=["']([^"'\s]++)|\{:? ?#([^\s{}]++)""")
_UNSEEN = re.compile(r"\]\([^()]*+\)|\]\[[^\[\]]*+\]|<[^<>`]*+>|&\w++;|:[a-z][\w-]*+:")
_MKDOCS = re.compile(r"^ *+(?:!!!|\?\?\?|=== \")", re.MULTILINE)


class Anchors:
    """It must be asked about each heading in turn, since repeated ones are numbered."""

    def __init__(self, source: str, which: HeadingIds, *, is_mdx: bool) -> None:
        self._which, self._seen = which, Counter[str]()
        linked = {unquote(each[1]) for each in _FRAGMENT.finditer(source)}
        linked -= {each[1] or each[2] for each in _DEFINED.finditer(source)} if linked else set()
        self._linked = {_key(each): each for each in sorted(linked)}
        # Hugo drops raw HTML, and GitHub, MDX and plain MkDocs would show or refuse the braces.
        has_matter = body_start(source) > 1 and not _MKDOCS.search(source)
        self._in_braces = not is_mdx and (has_matter or "{#" in source)

    def pin(self, heading: str) -> str:
        """What to write after the heading, if anything."""
        if self._which == "none" or not (self._linked or self._which == "all"):
            return ""
        words = _UNSEEN.sub("", heading).strip().lower()
        slug = re.sub(r"\s", "-", re.sub(r"[^\w\s-]|\b_++|(?<=[^\W_])_++\b", "", words))
        self._seen[slug] += 1
        slug += f"-{self._seen[slug] - 1}" if self._seen[slug] > 1 else ""
        name = self._linked.pop(_key(slug), slug if self._which == "all" else "")
        if not re.fullmatch(r"[\w.:-]+", name):
            return ""
        return f" {{#{name}}}" if self._in_braces else f'<a id="{name}"></a>'


def _key(name: str) -> str:
    """Generators differ in what they make of punctuation."""
    return "".join(filter(str.isalnum, name.lower()))
