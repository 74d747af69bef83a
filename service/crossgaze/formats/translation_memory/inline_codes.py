"""Turn the inline codes of TMX and XLIFF into text: the original markup, or else numbered tags."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from crossgaze.text.preprocess.protected import protected_spans

_TAG = re.compile(r"""</?([A-Za-z][\w:.-]*+)(?:\s(?:[^<>"']++|"[^"]*+"|'[^']*+')*+)?/?>""")
# Tags that no document has: OmegaT's and Okapi's numbered ones, then Trados's and memoQ's.
_TOOLS_TAG = re.compile(
    r"(?!h[1-6]$)[a-z]++\d++|(?:mq|sdl|w|a):.*|cf|csf|df|field|bookmarks?(?:start|end)"
    r"|rpr|hlnk|fld|bmk|cmt",
    re.IGNORECASE,
)
_LONGEST_CODE = 10_000


@dataclass(eq=False, slots=True)
class Code:
    """An inline code as a memory file has it. It stands alone, or starts a pair."""

    key: str  # the same in each language; empty if the file gives none
    native: str  # what it stands for, if the file says
    pairing: str = ""  # an id that its end has too
    end: str | None = None  # what its end stands for, if it has one


class End(NamedTuple):
    of: Code


Content = str | list[str | Code | End]


class SegmentBuilder:
    """A collector of a segment's text and codes, in their order."""

    def __init__(self) -> None:
        self._parts: list[str | Code | End] = []
        self._open: dict[str, Code] = {}

    def add(self, part: str | Code) -> None:
        self._parts.append(part)

    def begin(self, code: Code) -> None:
        self._open[code.pairing] = code
        self._parts.append(code)

    def finish(self, pairing: str, native: str) -> None:
        """An end whose beginning is in another segment stands alone."""
        if code := self._open.pop(pairing, None):
            self.close(code, native)
        else:
            self._parts.append(Code("", native, pairing))

    def close(self, code: Code, native: str) -> None:
        code.end = native
        self._parts.append(End(code))

    def content(self) -> Content:
        """The segment's content, which is empty if it is only white space."""
        texts = [each for each in self._parts if isinstance(each, str)]
        if len(texts) < len(self._parts):
            return self._parts
        text = "".join(texts)
        return "" if text.isspace() else text


def is_original_markup(native: str) -> bool:
    """Whether a code's content is only a document's own tags and format placeholders."""
    return 0 < len(native) <= _LONGEST_CODE and _is_original_markup(native)


@lru_cache(maxsize=1024)
def _is_original_markup(native: str) -> bool:
    if native.isspace() or any(map(_TOOLS_TAG.fullmatch, _TAG.findall(native))):
        return False
    rest = _TAG.sub(" ", native)
    if "\\" in rest or "{}" in rest:  # RTF, and memoQ's sign for any formatting
        return False
    found = [rest[start:end] for start, end, _ in protected_spans(rest) if rest[start] in "%{$:"]
    return "".join(rest.split()) == "".join("".join(found).split())


def as_texts(source: Content, target: Content) -> tuple[str, str]:
    """Both sides as text. Codes that correspond are spelt alike on both."""
    if isinstance(source, str) and isinstance(target, str):
        return source, target
    originals, translated = _codes(source), _codes(target)
    numbers = count(1)
    spellings = {code: _original(code) or _numbered(code, next(numbers)) for code in originals}
    partners = _partners(originals, translated)
    for code in translated:
        partner = partners.get(code)
        if partner and not (_original(partner) and _original(code)):
            spellings[code] = spellings[partner]
        else:
            spellings[code] = _original(code) or _numbered(code, next(numbers))

    def spelt(content: Content) -> Iterator[str]:
        for part in [content] if isinstance(content, str) else content:
            if isinstance(part, str):
                yield part
            else:
                yield spellings[part.of][1] if isinstance(part, End) else spellings[part][0]

    return "".join(spelt(source)), "".join(spelt(target))


def _codes(content: Content) -> list[Code]:
    return [] if isinstance(content, str) else [each for each in content if isinstance(each, Code)]


def _original(code: Code) -> tuple[str, str] | None:
    is_usable = is_original_markup(code.native) and (
        code.end is None or is_original_markup(code.end)
    )
    return (code.native, code.end or "") if is_usable else None


def _numbered(code: Code, number: int) -> tuple[str, str]:
    return (f"<x{number}/>", "") if code.end is None else (f"<g{number}>", f"</g{number}>")


# Codes correspond by their keys, else by what they hold, else by their order.
_LIKENESSES: list[Callable[[Code], str | None]] = [
    lambda code: code.key or None,
    lambda code: code.native if code.native not in ("", "{}") else None,
    lambda code: code.pairing or None,
    lambda code: None if is_original_markup(code.native) else "",
]


def _partners(originals: list[Code], translated: list[Code]) -> dict[Code, Code]:
    """The source's code that corresponds to each of the target's, where there is one."""
    partners: dict[Code, Code] = {}
    for likeness in _LIKENESSES:
        if len(partners) == len(translated):
            break
        taken = set(partners.values())
        free: defaultdict[tuple[str | None, bool], deque[Code]] = defaultdict(deque)
        for code in originals:
            if code not in taken and (mark := likeness(code)) is not None:
                free[mark, code.end is None].append(code)
        for code in translated:
            if code not in partners and (alike := free.get((likeness(code), code.end is None))):
                partners[code] = alike.popleft()
    return partners
