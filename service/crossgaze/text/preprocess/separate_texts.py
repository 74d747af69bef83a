"""Find where a block holds separate texts, with nothing but a tag or a line break between them.

A reader parts them only before a capital. Here the language is known, and so are its words.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

import regex

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.document import Document
from crossgaze.text.inline.block import Block
from crossgaze.text.inline.codes import partners_of
from crossgaze.text.language.by_language import rules_for
from crossgaze.text.language.frequencies import has_list, is_listed, rarity
from crossgaze.text.language.negation import negations
from crossgaze.text.language.sentences import ends_with_stop
from crossgaze.text.markup.code_lines import is_code
from crossgaze.text.markup.plain import is_dangling
from crossgaze.text.preprocess.cutting import cut_at
from crossgaze.text.spans import Span

_TOUCHING = regex.compile(
    r"(?<=(?<!\w)(?P<left>\p{L}{2,30}|\d{1,9})(?P<mark>[.!?:%)]?))(?P<right>\p{L}{2,30}+|\d++)"
)
_SHORTEST_WORD = 3  # letters; a shorter part may be an affix or a unit
_LONGEST_ITEM = 6  # words
_LINKING_WORD = 245  # the rarity up to which a word is an article, a preposition or a pronoun
_GOES_ON = (",", "-", "–", "—", "&", "/", "+")
_LINE_BREAK = re.compile("\n")


def separate_texts(document: Document, block: Block, language: str) -> list[Block]:
    """Cut a block between elements that touch, and between the lines of a list."""
    gaps: list[Span] = []
    # In a zipped document, runs that touch are seen to touch, so they are one word.
    if block.codes and document.code_starts is None:
        gaps += _seams(block, language)
    if "\n" in block.content.text:
        gaps += _line_ends(document, block, language)
    return cut_at(block, sorted(gaps))


def _seams(block: Block, language: str) -> Iterator[Span]:
    """Where two words are parted only by the edge of an element, which a style sheet sets apart."""
    text, codes, positions = block.content.text, block.codes, block.positions()
    touching = [
        (index, found)
        for index, at in enumerate(positions)
        if not (index and positions[index - 1] == at) and (found := _TOUCHING.match(text, at))
    ]
    partners = partners_of(codes) if touching else {}
    edges = {len(text) - len(text.lstrip()), len(text.rstrip())}
    edges.update(positions[index] for index, _ in touching)
    for first, found in touching:
        checkpoint()
        last = first
        while last < len(codes) and positions[last] == found.start():
            last += 1
        # An element in the middle of a sentence has ordinary text at its other end.
        boxes = [
            min(at, partners[at])
            for at in range(first, last)
            if at in partners and positions[partners[at]] in edges
            if positions[partners[at]] != found.start()
        ]
        is_box = any(codes[at].type in ("format", "link") for at in boxes)
        if is_box and _are_two_words(found, language):
            opening = next((x for x in codes[first:last] if x.kind == "open"), None)
            at = opening.span[0] if opening else codes[last - 1].span[1]
            yield at, at


def _are_two_words(found: regex.Match[str], language: str) -> bool:
    left, right = found["left"], found["right"]
    words = [each for each in (left, right) if each.isalpha()]
    if not words or not all(is_listed(each, language) for each in words):
        return False
    if found["mark"]:  # but not example.org
        return found["mark"] != "." or found.string[found.end() : found.end() + 1] == " "
    if len(words) == 1:
        return len(words[0]) >= _SHORTEST_WORD
    if is_listed(left + right, language):
        return False
    is_phrase = found.string[found.end() : found.end() + 1] == " "
    is_phrase &= found.string[found.start("left") - 1 : found.start("left")] == " "
    is_long = min(map(len, words)) >= _SHORTEST_WORD
    return is_phrase or (is_long and not rules_for(language).compounds)


def _line_ends(document: Document, block: Block, language: str) -> Iterator[Span]:
    """The line breaks that part the items of a list, or set off a line of code."""
    content = block.content
    # In markup, a line end of the source is only a space.
    places = [
        each.start()
        for each in _LINE_BREAK.finditer(content.text)
        if not document.is_markup or content.starts[each.start()] in block.standalone
    ]
    lines = [content.text[a + 1 : b].strip() for a, b in pairwise([-1, *places, len(content.text)])]
    are_items = not block.unfinished and has_list(language) and _are_items(lines, language)
    if are_items and len(lines) == 2 and not negations(lines[1].split()[0], language):
        # Two lines may well be a title, which a zipped document does not mark as one.
        are_items = document.code_starts is None and not lines[0][0].islower()
    for at, (line, following) in zip(places, pairwise(lines), strict=True):
        checkpoint()
        code = block.standalone.get(content.starts[at])
        may_part = are_items and not (code and code.type == "wrap")
        if (may_part and not _are_linked(line, following, language)) or (
            code and (is_code(line) or is_code(following))
        ):
            yield content.origin(at, at + 1)


def _are_items(lines: list[str], language: str) -> bool:
    """Whether lines are too short to have been wrapped, and do not read as one sentence."""
    lengths = [len(each.split()) for each in lines]
    if not min(lengths) or max(lengths[:-1], default=0) > _LONGEST_ITEM:
        return False
    if _links(lines[0].split()[0], language):  # "The" or "We" starts a sentence
        return False
    linked = sum(_are_linked(*pair, language) for pair in pairwise(lines))
    if ends_with_stop(lines[-1]):
        return len(lines) > 2 and not linked and max(lengths) <= _LONGEST_ITEM // 2
    return 2 * linked <= len(lines) - 1


def _are_linked(line: str, following: str, language: str) -> bool:
    last, first = line.split()[-1], following.split()[0]
    if line.endswith(_GOES_ON) or ends_with_stop(line) or is_dangling(last):
        return True
    is_unfinished = len(line.split()) > 1 and _links(last, language)
    return is_unfinished or is_dangling(first) or _links(first, language)


def _links(word: str, language: str) -> bool:
    return rarity(word, language) <= _LINKING_WORD and not negations(word, language)
