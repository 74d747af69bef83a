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
from crossgaze.text.language.by_language import CUES, rules_for
from crossgaze.text.language.frequencies import has_list, is_listed, rarity
from crossgaze.text.language.negation import negations
from crossgaze.text.language.sentences import ends_with_stop
from crossgaze.text.markup.code_lines import is_code
from crossgaze.text.markup.plain import is_dangling
from crossgaze.text.preprocess.cutting import cut_at
from crossgaze.text.spans import Span

_TOUCHING = regex.compile(
    r"(?<=(?P<left>(?<!\p{L})\p{L}{2,60}|(?<!\d)\d{1,9})(?P<mark>[.!?:%)]?))"
    r"(?P<right>\p{L}{2,30}+|\d{1,30}+)"
)
_TOKEN = regex.compile(r"(?<=(?P<before>\w{0,30}))(?P<after>\w{0,30}+)")
_SHORTEST_WORD = 3  # letters; a shorter part may be an affix or a unit
_LONGEST_ITEM = 6  # words
_LINKING_WORD = 245  # the rarity up to which a word is an article, a preposition or a pronoun
_GOES_ON = (",", "-", "–", "—", "&", "/", "+")
_STARTS_THING = re.compile(rf"(?:{CUES.determiners})\b|\d", re.IGNORECASE)
_STARTS_PHRASE = re.compile(rf"(?:{CUES.determiners}|{CUES.prepositions}) ")
_MID_SENTENCE = re.compile(rf"(?:{CUES.mid_sentence})\b")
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
        (index, at)
        for index, at in enumerate(positions)
        if not (index and positions[index - 1] == at) and _TOUCHING.match(text, at)
    ]
    partners = partners_of(codes) if touching else {}
    edges = {len(text) - len(text.lstrip()), len(text.rstrip())}
    places = [0, *(at for _, at in touching), len(text)]
    edges.update(places[1:-1])
    for (first, seam), start, end in zip(touching, places, places[2:], strict=False):
        checkpoint()
        last = first
        while last < len(codes) and positions[last] == seam:
            last += 1
        # An element in the middle of a sentence has ordinary text at its other end.
        boxes = [
            min(at, partners[at])
            for at in range(first, last)
            if at in partners and positions[partners[at]] in edges
            if positions[partners[at]] != seam
        ]
        is_box = any(codes[at].type in ("format", "link") for at in boxes)
        if is_box and _parts_words(text, seam, (start, end), language):
            opening = next((x for x in codes[first:last] if x.kind == "open"), None)
            at = opening.span[0] if opening else codes[last - 1].span[1]
            yield at, at


def _parts_words(text: str, seam: int, within: Span, language: str) -> bool:
    """`within` reaches to the seams on either side, since a row of labels has no spaces at all."""
    start, end = within
    token = _TOKEN.match(text, seam)
    found = _TOUCHING.match(text[start:end], seam - start)
    if not (token and found) or found.string[: found.start("left")][-1:].isalnum():
        return False
    is_one_word = not found["mark"] and is_listed(token["before"] + token["after"], language)
    return not is_one_word and _are_two_words(found, language)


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
    may_be_list = not block.unfinished and has_list(language)
    may_be_list &= not any(map(_MID_SENTENCE.match, lines[1:]))
    are_items = may_be_list and _are_items(lines, language)
    if are_items and len(lines) == 2 and not negations(lines[1].split()[0], language):
        # Two lines may well be a title, which a zipped document does not mark as one.
        are_items = document.code_starts is None and not lines[0][0].islower()
    are_phrases = may_be_list and _are_phrases(lines, language)
    for at, (line, following) in zip(places, pairwise(lines), strict=True):
        checkpoint()
        code = block.standalone.get(content.starts[at])
        is_apart = are_phrases or (are_items and not _are_linked(line, following, language))
        if (is_apart and not (code and code.type == "wrap")) or (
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
        is_list = len(lines) > 2 or lines[0][0].islower()
        return is_list and not linked and max(lengths) <= _LONGEST_ITEM // 2
    return 2 * linked <= len(lines) - 1


def _are_phrases(lines: list[str], language: str) -> bool:
    """Whether three or more short lines are items, though some start with a small word, as
    "an onion" and "with balcony" do. No line may need the next."""
    if len(lines) < 3 or not all(0 < len(each.split()) <= _LONGEST_ITEM for each in lines):
        return False
    if any(ends_with_stop(line) or _is_unfinished(line, language) for line in lines):
        return False
    if all(map(_STARTS_THING.match, lines)):
        return True
    firsts = [lines[0], *(each for each in lines[1:] if not _STARTS_PHRASE.match(each))]
    if any(_goes_on(each, language) for each in firsts):
        return False
    # If every later line starts with a small word, they may all be parts of one sentence.
    return len(firsts) > 1


def _are_linked(line: str, following: str, language: str) -> bool:
    return ends_with_stop(line) or _is_unfinished(line, language) or _goes_on(following, language)


def _is_unfinished(line: str, language: str) -> bool:
    *others, last = line.split()
    return line.endswith(_GOES_ON) or is_dangling(last) or (bool(others) and _links(last, language))


def _goes_on(line: str, language: str) -> bool:
    first = line.split()[0]
    return is_dangling(first) or _links(first, language)


def _links(word: str, language: str) -> bool:
    return rarity(word, language) <= _LINKING_WORD and not negations(word, language)
