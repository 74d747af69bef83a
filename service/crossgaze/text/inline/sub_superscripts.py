"""Raised and lowered text, and other codes that must not leave the number they stand in."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

import regex

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.inline.block import Block
from crossgaze.text.inline.codes import InlineCode, partners_of
from crossgaze.text.spans import OBJECT, Mapped, Span

# The parts of a figure before and after its raised text. They take in the slash of a fraction,
# and a group of atoms such as the (OH) of Ca(OH)₂.
_INNER = r"(?<=\d)[.,](?=\d)|(?<=\w)\(\p{Lu}[A-Za-z\d]{0,8}\)"
_BASE = regex.compile(rf"(?r)(?:[\p{{Latin}}\p{{Greek}}\d]|{_INNER}){{0,40}}+(?:\d[/⁄])?")
_REST = regex.compile(rf"(?:[/⁄]\d)?(?:[\p{{Lu}}\d]\p{{Ll}}?(?!\p{{Ll}})|{_INNER}){{0,40}}+")
_CENTS = regex.compile(r"(?<=\p{Sc}\s?[\d,]{1,12}\.)\d\d(?!\d|\s\p{Lu})")
_WORD = regex.compile(r"\p{Lu}?\p{Ll}{2,}")
_UNIT = re.compile("[kcdmn]m|ft|mi|yd|log|sin|cos")
_ORDINAL_ENDING = re.compile("(?:st|nd|rd|th|er|re|ème|[eoaºª]) ?")
# A symbol with words for its index, as in V<sub>max</sub> and ΔT<sub>hot water</sub>, but not
# M<sup>lle</sup> or XX<sup>ième</sup>.
_NAMED_INDEX = regex.compile(
    r"(?!M (?:lle|me|gr)s?$)(?:\p{L}|\p{L}\p{Lu}{1,2}\d?(?= (?!i[eè][mr]e)...\w))"
    r" \w{1,20}+(?:[,./\- ]{1,2}+\w{1,20}+){0,2}+\.?"
)
# The model would read Price<sub>before</sub> and editor<sup>beta</sup> as one word each.
_WORD_ON_WORD = regex.compile(r"\p{L}{3,}+ \p{L}{3,20}+")
_ABBREVIATION_ENDING = regex.compile(r"\p{Ll}{1,3}")  # as in M<sup>lle</sup>
_LABEL = r"(?:\d{1,3}\p{Ll}?|\p{L}{1,2}|[ivx]{3,4}|[*†‡]{1,3})"
_NOTE_MARK = regex.compile(
    rf"(?:(?:[(\[]{_LABEL}(?:[,–-] ?{_LABEL}){{0,5}}[)\]]|\p{{Ll}}\)|\d{{1,3}}\)|[*†‡]{{1,3}}+)"
    r"(?:,? ?(?=\S))?+){1,6}"
)
_LONGEST_INDEX = 12  # characters


def with_whole_figures(block: Block) -> Block:
    """Take out of the text what a model would misread, such as 10<sup>3</sup> as 103.

    A figure or a formula becomes one placeholder. A footnote's raised number becomes one code,
    which follows its word. The ending of 1<sup>st</sup> stays in the text, typed as an ordinal.
    """
    content, codes = block.content, list(block.codes)
    if not (any(each.type == "raised" for each in codes) or any(map(str.isdigit, content.text))):
        return block
    starts, partners = [code.span[0] for code in codes], partners_of(codes)
    found = _Finder(block, partners).found()
    parts, done, gone = list[Mapped](), 0, set[int]()
    standalone = dict[int, InlineCode]()
    for new, character in found:
        start, end = new.span
        if new.type == "ordinal":
            codes[bisect_left(starts, start)] = new
            continue
        first, last = content.locate(start, end)
        parts += [content.cut(done, first), Mapped.standing_for(character, new.span)]
        done = last
        # A code that pairs with one outside the figure is still to be placed.
        inside = range(bisect_left(starts, start), bisect_left(starts, end))
        gone.update(at for at in inside if codes[at].kind == "void" or partners.get(at) in inside)
        if new.kind == "void":
            codes.append(new)
        elif new.type == "number":
            standalone[start] = new
    if not parts:
        return replace(block, codes=codes)
    return replace(
        block,
        content=Mapped.join([*parts, content.cut(done)]),
        codes=sorted((x for at, x in enumerate(codes) if at not in gone), key=lambda x: x.span),
        standalone={**block.standalone, **standalone},
    )


class _Finder:
    """Finds the figures of one block, each as a new code and the text that stands for it."""

    def __init__(self, block: Block, partners: dict[int, int]) -> None:
        self._content, self._codes, self._partners = block.content, block.codes, partners
        self._positions = block.positions()
        self._reached = 0  # the end of the last figure, in the source

    def found(self) -> Iterator[tuple[InlineCode, str]]:
        """In order, and without overlaps."""
        for index, (code, at) in enumerate(zip(self._codes, self._positions, strict=True)):
            checkpoint()
            if code.span[0] < self._reached:
                continue
            stands_apart = not at or self._content.text[at - 1].isspace()
            new = self._note_apart(index) if stands_apart else self._at(index)
            if new and new[0].span[0] >= self._reached:
                self._reached = new[0].span[1]
                yield new

    def _note_apart(self, index: int) -> tuple[InlineCode, str] | None:
        """A raised mark such as (d) after a space. Bare digits there may be an isotope's mass."""
        code, partner = self._codes[index], self._partners.get(index, index)
        if code.type != "raised" or partner <= index:
            return None
        if not _NOTE_MARK.fullmatch(
            self._content.text, self._positions[index], self._positions[partner]
        ):
            return None
        return InlineCode("void", (code.span[0], self._codes[partner].span[1]), "raised"), ""

    def _at(self, index: int) -> tuple[InlineCode, str] | None:
        code, at, text = self._codes[index], self._positions[index], self._content.text
        partner, content = self._partners.get(index, index), self._content
        is_raised = self._codes[min(index, partner)].type == "raised"
        if is_raised and index < partner:
            end = self._positions[partner]
            raised, base = text[at:end], self._base(at)
            if base[-1:].isdigit() and _ORDINAL_ENDING.fullmatch(raised):
                return code._replace(type="ordinal"), ""
            is_index = len(raised) <= _LONGEST_INDEX and not _WORD.search(raised)
            is_mark = _WORD.fullmatch(base) and (
                _NOTE_MARK.fullmatch(raised) or _WORD_ON_WORD.fullmatch(f"{base} {raised}")
            )
            word_goes_on = raised.isalpha() and text[end : end + 1].islower()
            if is_index or is_mark or _NAMED_INDEX.fullmatch(f"{base} {raised}"):
                if not base or (_WORD.fullmatch(base) and not _UNIT.fullmatch(base)):
                    if base and word_goes_on:  # the raised letter is a part of the word
                        return None
                    note = InlineCode("void", (code.span[0], self._codes[partner].span[1]))
                    if raised[-1:].isspace():  # that space still parts the words on either side
                        return note._replace(moved_to=content.starts[at + len(raised) - 1]), " "
                    return note, ""
                return self._figure(index, end)[0], OBJECT
            if base.isalpha() and _ABBREVIATION_ENDING.fullmatch(raised) and not word_goes_on:
                return code._replace(type="ordinal"), ""
        if not (text[at : at + 1].isdigit() and self._base(at)[-1:].isdigit()):
            return None
        if self._may_part_digits(index):
            figure, is_whole = self._figure(index, at)
            if is_whole:
                return figure, OBJECT
        # Raised digits that belong to a longer phrase are a number of their own.
        return (InlineCode("word", (code.span[0], code.span[0])), " ") if is_raised else None

    def _may_part_digits(self, index: int) -> bool:
        """Emphasis or one link can spread over a number. Any other code may set its digits apart,
        as in the price 19<span>99</span> or in a tracked change."""
        following = self._codes[index + 1 : index + 2]
        own = self._codes[min(index, self._partners.get(index, index))].type
        if own == "link" and following and self._positions[index + 1] == self._positions[index]:
            return following[0].kind == "open" and following[0].type == "link"
        return own not in ("emphasis", "link")

    def _base(self, at: int) -> str:
        text = self._content.text
        end = at - bool(_CENTS.match(text, at))  # the point of $19.⁹⁹ ends no sentence
        base = _BASE.match(text, self._content.position(self._reached), end)
        return text[base.start() : at] if base else ""

    def _figure(self, index: int, end: int) -> tuple[InlineCode, bool]:
        """The figure around a code, and whether all the codes in it pair up within it."""
        text, at = self._content.text, self._positions[index]
        start, rest = at - len(self._base(at)), _REST.match(text, end)
        span, is_whole = self._widened(
            index, self._content.origin(start, rest.end() if rest else end)
        )
        return InlineCode("word", span, "number" if text[start].isdigit() else "format"), is_whole

    def _widened(self, index: int, span: Span) -> tuple[Span, bool]:
        """A span takes in the codes at its ends that pair with those inside it."""
        codes, partners = self._codes, self._partners
        (start, end), first, last = span, index, index
        while first and codes[first - 1].span[0] >= start:
            first -= 1
        while last + 1 < len(codes) and codes[last + 1].span[0] < end:
            last += 1
        paired = [partners.get(at, at) for at in range(first, last + 1)]
        lowest, highest, end = min(paired), max(paired), max(end, codes[last].span[1])
        while first > lowest and codes[first - 1].span[1] == start:
            first, start = first - 1, codes[first - 1].span[0]
        while last < highest and codes[last + 1].span[0] == end:
            last, end = last + 1, codes[last + 1].span[1]
        inside = range(first, last + 1)
        return (start, end), all(
            codes[at].kind == "void" or partners.get(at) in inside for at in inside
        )
