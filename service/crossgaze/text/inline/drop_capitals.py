"""Formatting on a sentence's first letter alone goes to the first letter of its translation."""

from collections.abc import Sequence
from itertools import takewhile

import regex

from crossgaze.text.inline.codes import InlineCode, Placed, partners_of
from crossgaze.text.spans import OBJECT, Mapped

INITIAL = regex.compile(r"""["“‘«„]?\p{Lu}\p{M}*+""")
_FIRST_LETTER = regex.compile(rf"""(?:[\p{{Pi}}\p{{Ps}}"¿¡]\s?)?(?!{OBJECT})\X|""")


def drop_capital(content: Mapped, codes: Sequence[InlineCode]) -> list[InlineCode]:
    """The pairs that enclose just the first letter. If that letter is a whole word, such as "A",
    only the reader can know it for a drop capital."""
    if content.position(codes[0].span[0]) or not (initial := INITIAL.match(content.text)):
        return []
    end, partners = initial.end(), partners_of(codes)
    found = [
        index
        for first, last in partners.items()
        if codes[first].type in ("emphasis", "format", "drop capital")
        and [content.position(codes[at].span[0]) for at in (first, last)] == [0, end]
        for index in (first, last)
    ]
    is_named = any(codes[index].type == "drop capital" for index in found)
    is_word_start = content.text[end : end + 1].isalpha()
    return [codes[index] for index in sorted(found)] if is_named or is_word_start else []


def beside_capital(
    content: Mapped, codes: Sequence[InlineCode], capital: list[InlineCode]
) -> list[InlineCode]:
    """The other codes. A pair that opens right after the capital, as small capitals do, takes the
    whole first word, since the translation may start with another."""
    end, own = content.position(capital[-1].span[0]), set(capital)
    is_in_word = content.text[end : end + 1].isalpha()
    return [
        code._replace(moved_to=content.starts[0])
        if is_in_word and code.kind == "open" and content.position(code.span[0]) == end
        else code
        for code in codes
        if code not in own
    ]


def with_drop_capital(placed: list[Placed], capital: list[InlineCode], text: str) -> list[Placed]:
    """Add the codes of `drop_capital` to the other codes of a translation."""
    letter = _FIRST_LETTER.match(text)
    end = letter.end() if letter else 0
    outer = list(takewhile(lambda each: each.at == 0, placed))
    # A pair that holds just that letter would be emptied if it had to follow the capital.
    if not any(0 < each.at <= end and each.code.kind == "close" for each in placed):
        outer = list(
            takewhile(lambda x: x.code.kind == "void" or x.code.span < capital[0].span, outer)
        )
    own = [
        Placed(0 if code.kind == "open" else end, code._replace(type="drop capital"))
        for code in capital
    ]
    return outer + own + [each._replace(at=max(each.at, end)) for each in placed[len(outer) :]]
