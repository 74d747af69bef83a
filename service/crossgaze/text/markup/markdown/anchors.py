"""Keep links to a heading working when its text, and so the id made from it, changes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from string import digits
from typing import Literal
from urllib.parse import unquote

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.errors import InvalidRequestError
from crossgaze.text.long_strings import matches, search
from crossgaze.text.markup.markdown.lines import body_start

HeadingIds = Literal["linked", "all", "none"]

MOST_IDS, MOST_HEADINGS = 100_000, 500_000
_LONGEST_ID = 2000
_FRAGMENT = re.compile(r"""(?:\]\( *+<?|\]: *+<?|href=["'])#([\w%.:-]++)""")
_DEFINED = re.compile(r"""\b(?:id|name)=["']([^"'\s]++)|\{:? ?#([^\s{}]++)""")
_UNSEEN = re.compile(r"\]\([^()]*+\)|\]\[[^\[\]]*+\]|<[^<>`]*+>|&\w++;|:[a-z][\w-]*+:")
_MKDOCS = re.compile(r"^ *+(?:!!!|\?\?\?|=== \")", re.MULTILINE)


class Anchors:
    """Decides which headings keep their old ids. It must be asked about every heading in turn,
    since repeated ones are numbered."""

    def __init__(
        self, source: str, which: HeadingIds, *, is_mdx: bool, from_outside: Iterable[str] = ()
    ) -> None:
        """`from_outside` are the ids that other pages link to."""
        self._which, self._seen = which, Counter[str]()
        linked = {*linked_ids(source), *from_outside}
        linked.difference_update(defined_ids(source) if linked else ())
        self._linked = {_key(each): each for each in sorted(linked)}
        # A heading that is repeated gets a number, so any digits at the end may be that.
        self._stems = {key.rstrip(digits) for key in self._linked}
        # Hugo drops raw HTML, and GitHub, MDX and plain MkDocs would show or refuse the braces.
        has_matter = body_start(source) > 1 and not search(_MKDOCS, source)
        self._in_braces = not is_mdx and (has_matter or "{#" in source)

    def spelt(self, name: str) -> str:
        """The markup that gives a heading this id."""
        return f" {{#{name}}}" if self._in_braces else anchor(name)

    def needed_id(self, heading: str) -> str:
        if self._which == "none" or not (self._linked or self._which == "all"):
            return ""
        words = _UNSEEN.sub("", heading).strip().lower()
        slug = re.sub(r"\s", "-", re.sub(r"[^\w\s-]|\b_++|(?<=[^\W_])_++\b", "", words))
        if self._which == "linked" and _key(slug).rstrip(digits) not in self._stems:
            return ""
        self._seen[slug] += 1
        if len(self._seen) > MOST_HEADINGS:
            raise InvalidRequestError(f"over {MOST_HEADINGS} headings may need an id", field="text")
        slug += f"-{self._seen[slug] - 1}" if self._seen[slug] > 1 else ""
        name = self._linked.pop(_key(slug), slug if self._which == "all" else "")
        return name if re.fullmatch(r"[\w.:-]+", name) else ""


def anchor(name: str) -> str:
    return f'<a id="{name}"></a>'


def linked_ids(text: str) -> set[str]:
    """The ids that the text's links to itself name."""
    ids: set[str] = set()
    for each in matches(_FRAGMENT, text):
        if each.end() - each.start() <= _LONGEST_ID:
            ids.add(unquote(each[1]))
        if len(ids) > MOST_IDS:
            raise InvalidRequestError(f"links name over {MOST_IDS} ids in the text", field="text")
    return ids


def defined_ids(text: str) -> Iterator[str]:
    return (each[1] or each[2] for each in matches(_DEFINED, text))


def _key(name: str) -> str:
    """A loose form of an id, since generators differ in how they treat punctuation and accents."""
    checkpoint()
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.lower())))
