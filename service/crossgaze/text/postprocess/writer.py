"""Write translated sentences back into their document."""

import html
import re
from bisect import bisect_left, insort
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse
from operator import attrgetter
from typing import Generic, TypeVar

from crossgaze.text.inline.block import Change
from crossgaze.text.inline.codes import InlineCode, Placed
from crossgaze.text.inline.drop_capitals import beside_capital, drop_capital, with_drop_capital
from crossgaze.text.postprocess.detokenize import ModelOutput
from crossgaze.text.postprocess.line_breaks import place_gaps
from crossgaze.text.postprocess.tag_placement import Placement, place_codes
from crossgaze.text.postprocess.word_parts import aligned_words
from crossgaze.text.preprocess.icu_branches import MessageSyntax
from crossgaze.text.preprocess.segmenter import Segment
from crossgaze.text.spans import Edit, Span
from crossgaze.util.records import record

T = TypeVar("T")
# Scripts from here on are typed through an input method, so a label names a Latin key after it.
_FIRST_WITHOUT_KEYS = "\u1100"


@dataclass
class Written(Generic[T]):
    """Text that grows at its end. `anchors` has the offsets at which things of note in it begin:
    the caller's own objects, and the document's anchors, each given by its index."""

    parts: list[str] = field(default_factory=list)
    length: int = 0
    anchors: list[tuple[int, T | int]] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.parts)

    def add(self, text: str) -> None:
        self.parts.append(text)
        self.length += len(text)

    def extend(self, other: "Written[T]") -> None:
        for offset, each in other.anchors:
            self.anchors.append((self.length + offset, each))
        self.add(other.text)


class Copier(Generic[T]):
    """Copies spans of the source, with whatever has been replaced inside them."""

    def __init__(self, source: str, anchors: Sequence[int] = ()) -> None:
        self.source, self._anchors = source, anchors
        self._replacements: list[tuple[Span, Written[T]]] = []  # in order

    def replace(self, span: Span, written: Written[T]) -> None:
        insort(self._replacements, (span, written), key=_order)

    def copy(self, span: Span, into: Written[T]) -> None:
        done, end = span
        within = self._replacements and self._replacements[self._index(done) : self._index(end)]
        for (first, last), written in within:
            if first >= done:  # otherwise it lies inside the last one, which has copied it
                self._copy_unchanged(done, first, into)
                into.extend(written)
                done = last
        self._copy_unchanged(done, end, into)

    def _copy_unchanged(self, start: int, end: int, into: Written[T]) -> None:
        if anchors := self._anchors:
            within = range(bisect_left(anchors, start), bisect_left(anchors, end))
            into.anchors += [(into.length + anchors[index] - start, index) for index in within]
        into.add(self.source[start:end])

    def within(self, span: Span, edits: list[Edit]) -> "Copier[T]":
        """A copier for this span alone, which also makes these edits."""
        copier: Copier[T] = Copier(self.source, self._anchors)
        copier._replacements = self._replacements[self._index(span[0]) : self._index(span[1])]
        for start, end, text in edits:
            copier.replace((start, end), Written([text], len(text)))
        return copier

    def forget(self, position: int) -> None:
        """Drop the replacements before a position, which will not be copied again."""
        del self._replacements[: self._index(position)]

    def _index(self, position: int) -> int:
        return bisect_left(self._replacements, (position, False, -position), key=_order)


def _order(replacement: tuple[Span, object]) -> tuple[int, bool, int]:
    """Of those with one start, an insertion comes first, and then the one that holds the others."""
    start, end = replacement[0]
    return start, start < end, -end


@record
class SpanMap:
    """Maps positions in a model's output to positions in the written sentence."""

    starts: Sequence[int]
    ends: Sequence[int]

    def __call__(self, span: Span) -> Span:
        start, end = span
        first = self.starts[start]
        return first, max(first, self.ends[end]) if start < end else first


@record
class Draft:
    """The changes that turn a model's output into the sentence as its format spells it."""

    changes: list[Change]
    is_copied: bool = False  # they copy the source, which the model has not changed
    placement: Placement | None = None


def draft_of(
    segment: Segment, output: ModelOutput, source: str, languages: tuple[str, str]
) -> Draft:
    if _is_copied(segment, output):
        return Draft(list(_copies(segment)), is_copied=True)
    changes, codes = [], list(segment.codes)
    for at, code in output.codes:
        changes.append(Change((at, at), copies=[code.span], code=code))
        codes = [each for each in codes if each != code]
    changes += [_accelerator(each, _label(output), source) for each in codes if each.kind == "key"]
    codes = [each for each in codes if each.kind != "key"]
    placement = _placement(segment, codes, output, source, languages) if codes else None
    changes += _codes_and_placeholders(placement.codes if placement else [], output)
    if segment.gaps:
        changes += [Change(span, copies=[gap.span]) for span, gap in place_gaps(segment, output)]
    for start, end, text in _escapes(segment, output, source):
        changes.append(Change((start, end), text))
    return Draft(sorted(changes, key=attrgetter("span")), placement=placement)


def write_sentence(
    segment: Segment, text: str, draft: Draft, copier: Copier[T]
) -> tuple[Written[T], SpanMap]:
    """The sentence as its format spells it, and where each character of `text` went."""
    written: Written[T] = Written()
    changes = draft.changes
    if not changes:
        written.add(text)
        return written, SpanMap(range(len(text) + 1), range(len(text) + 1))
    if segment.syntax and not draft.is_copied:
        changes = segment.syntax.repair(changes, text, copier.source, segment.span)
    starts: list[int] = []  # where each character begins
    ends = [0]  # where the character before each position ends
    for (start, end), inserted, copies, _ in [*changes, Change((len(text), len(text)))]:
        plain = text[len(starts) : start]
        starts += range(written.length, written.length + len(plain))
        ends += range(written.length + 1, written.length + len(plain) + 1)
        written.add(plain)
        replaced = max(0, end - len(starts))
        starts += [written.length] * replaced
        written.add(inserted)
        for span in copies:
            copier.copy(span, written)
        ends += [written.length] * replaced
    return written, SpanMap([*starts, ends[-1]], ends)


def _is_copied(segment: Segment, output: ModelOutput) -> bool:
    """A sentence that the model has not changed keeps each code where it is, even inside a word.
    An ICU message is always written anew, since its quoting depends on the branch."""
    has_more = segment.codes or segment.hidden_marks  # than the model was shown
    may_be = has_more and not output.codes and not isinstance(segment.syntax, MessageSyntax)
    return bool(may_be) and not output.reworded and output.repeats(segment.content.text)


def _copies(segment: Segment) -> Iterator[Change]:
    """The changes that turn a segment's text back into its source."""
    content, (done, last) = segment.content, segment.span
    for at, (start, end) in enumerate(zip(content.starts, content.ends, strict=True)):
        if done < start:
            yield Change((at, at), copies=[(done, start)])
        yield Change((at, at + 1), copies=[(max(done, start), end)])
        done = end
    yield Change((len(content.text), len(content.text)), copies=[(done, last)])


def _placement(
    segment: Segment,
    codes: list[InlineCode],
    output: ModelOutput,
    source: str,
    languages: tuple[str, str],
) -> Placement:
    capital = drop_capital(segment.content, codes)
    codes = beside_capital(segment.content, codes, capital) if capital else codes
    words = aligned_words(codes, output)
    if words.copied_codes:
        codes = list(filterfalse(words.copied_codes.__contains__, codes))
    placement = place_codes(codes, source, words, languages)
    if not capital:
        return placement
    return placement._replace(codes=with_drop_capital(placement.codes, capital, output.text))


def _codes_and_placeholders(placed: list[Placed], output: ModelOutput) -> Iterator[Change]:
    """The last part of a placeholder that codes have cut takes the placeholder's own place."""
    last_parts = {each.at: each.code for each in placed if each.code.kind == "word"}
    for at, code, spaced in placed:
        if code.kind != "word":
            yield Change((at, at), " " * spaced, [code.span], code)
        elif code != last_parts[at]:
            yield Change((at, at), copies=[code.span])
    for at, stand_in in output.objects.items():
        if stand_in.origin in output.reworded:
            yield Change((at, at + 1), output.reworded[stand_in.origin])
        else:
            part = last_parts.get(at)
            yield Change((at, at + 1), copies=[part.span if part else stand_in.origin])


def _label(output: ModelOutput) -> str:
    """A menu item's text, without the shortcut that follows its tab."""
    tabs = (at for at, each in output.objects.items() if each.original == "\\t")
    return output.text[: min(tabs, default=None) or None]


def _accelerator(code: InlineCode, text: str, source: str) -> Change:
    """Put an accelerator's sign before the same letter as in the source, or else another."""
    sign, letter = source[slice(*code.span)], source[code.span[1]]
    own = re.escape(letter)
    for pattern in (rf"\b{own}", own, "[a-z]", r"[^\W\d_]"):
        found = re.search(pattern, text, re.IGNORECASE)
        if found and found[0] < _FIRST_WITHOUT_KEYS:
            return Change((found.start(), found.start()), sign)
    end = len(text.rstrip(".:…：。"))
    return Change((end, end), f"({sign}{letter.upper()})")


def _escapes(segment: Segment, output: ModelOutput, source: str) -> list[Edit]:
    """The format's escapes, and the source's own spelling of what it wrote as an entity."""
    if segment.syntax is None:
        return []
    content, edits = segment.content, segment.syntax.escape(output.text)
    if "&" not in source[slice(*segment.span)]:
        return edits
    spelling = {
        character: source[start:end]
        for character, start, end in zip(content.text, content.starts, content.ends, strict=True)
        if end - start > 1 and html.unescape(source[start:end]) == character
    }
    spelling.pop(" ", None)
    respelt = {
        at: Edit(at, at + 1, spelling[character])
        for at, character in enumerate(output.text if spelling else "")
        if character in spelling and at not in output.objects
    }
    return [*(each for each in edits if each.start not in respelt), *respelt.values()]
