"""The words in a number format, as in `0 "days"`, which cells and charts show with a value."""

import re
from collections.abc import Callable, Iterator
from functools import partial

import regex

from crossgaze.formats.ooxml.filter import in_attribute
from crossgaze.formats.runs.paragraph import UnfitError
from crossgaze.formats.runs.pieces import Piece, has_letters
from crossgaze.formats.xml.elements import Node
from crossgaze.formats.zipped.filter import Found, TextUnit, Untranslated
from crossgaze.formats.zipped.patches import Patch
from crossgaze.text.language.plurals import USUAL_COUNT

_LONGEST = 255  # Excel's
_LITERAL = r"""(?:"[^"]*+"|\\.|[ ])++"""
_SECTION = re.compile(r"""(?:"[^"]*+"|\[[^\]]*+\]|[\\_*].|[^;])++|;""", re.DOTALL)
_TOKEN = re.compile(rf"(?P<literal>{_LITERAL})|\[[^\]]*+\]|[_*].|.", re.DOTALL)
_QUOTING = re.compile(r'"([^"]*+)"|\\(.)', re.DOTALL)
# A colour or a condition must stay first. [h] and [$€] are parts of the value.
_OPENING = re.compile(r"(?:\[(?![hms]++\]|\$[^-])[^\]]*+\])*+", re.IGNORECASE)
_PADDING = re.compile(r"(?:[_*].|[()])*+", re.DOTALL)
# Shorter ones, and those with inner capitals, are units and currencies: kg, kWh, USD.
_WORD = regex.compile(r"\b\p{L}\p{Ll}{2,}+\b|\p{Lo}{3}")
_SMALL_WORD = regex.compile(r" \p{Ll}{2} ")  # as in "5 of May at 10:30"


def number_format_units(node: Node, where: str) -> Iterator[Found]:
    """`node` is a <numFmt> with the attribute `formatCode`, or a chart's <formatCode>."""
    span = node.attributes().get("formatCode")
    code = node.value_at(span) if span else node.text
    if len(code) > _LONGEST or not ('"' in code or "\\" in code):
        return
    where, pieces, is_kept = f"{where}, number format {code[:40]!r}", list[Piece](), False
    for section in _SECTION.findall(code):
        own = _pieces(section)
        has_words = any(_WORD.search(each.text) for each in own)
        values = sum(each.role == "word" for each in own)
        # The parts of a date cannot be reordered as words are.
        is_kept |= values > 1 and (has_words or any(_SMALL_WORD.search(x.text) for x in own))
        is_worded = values == 1 if has_words and values else not values and has_letters(own)
        pieces += own if is_worded else [Piece("wall", xml=[section])]
    if is_kept:
        yield Untranslated(where, node.start, "the words between its parts are left as they are")
    elif has_letters(pieces):
        patch = partial(Patch, *(span or (node.inner_start, node.inner_end)))
        yield TextUnit(where, node.start, pieces, partial(_rewritten, patch))


def _pieces(section: str) -> list[Piece]:
    """Its texts, and between them its codes, each of which has its spelling as its `xml`."""
    opening = _OPENING.match(section)
    assert opening  # it may be empty
    pieces, done = [Piece("wall", xml=[opening[0]])] if opening[0] else [], opening.end()
    for token in _TOKEN.finditer(section, done):
        text = _QUOTING.sub(lambda each: each[2] or each[1], token["literal"] or "")
        if any(map(str.isalpha, text)):
            pieces += [*_codes(section[done : token.start()]), Piece("text", text)]
            done = token.end()
    return pieces + _codes(section[done:])


def _codes(codes: str) -> list[Piece]:
    if _PADDING.fullmatch(codes) or codes == ";":
        return [Piece("wall", xml=[codes])] if codes else []
    return [Piece("word", str(USUAL_COUNT), xml=[codes])]


def _rewritten(patch: Callable[[list[str]], Patch], pieces: list[Piece]) -> list[Patch]:
    code = "".join(str(each.xml[0]) if each.xml else _quoted(each.text) for each in pieces)
    if len(code) > _LONGEST:
        raise UnfitError(f"the translation is over the {_LONGEST} characters that Excel allows")
    return [patch([in_attribute(code)])]


def _quoted(text: str) -> str:
    return '\\"'.join(f'"{each}"' if each else "" for each in text.split('"'))
