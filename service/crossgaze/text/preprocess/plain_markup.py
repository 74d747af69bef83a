"""Markup that is typed into a text: tags, links, numbered placeholders and accelerators."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import replace

import regex

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.document import Document
from crossgaze.text.inline.block import Block
from crossgaze.text.inline.codes import InlineCode, partners_of
from crossgaze.text.language.by_language import CUES
from crossgaze.text.language.frequencies import FAMILIAR, is_listed, rarity
from crossgaze.text.language.icu_choices import CHOICE
from crossgaze.text.markup.blocks import runs_on
from crossgaze.text.markup.entities import IN_TEXT, Escapes
from crossgaze.text.markup.typed_tags import may_have_tags, nearby, typed_codes, without_tags
from crossgaze.text.preprocess.cutting import cut_at
from crossgaze.text.preprocess.lightweight_markup import lightweight_pairs
from crossgaze.text.preprocess.protected import protected_spans
from crossgaze.text.preprocess.user_patterns import Protection
from crossgaze.text.spans import OBJECT, Edit, Mapped, Span, starting_in, with_edits

_LINK = regex.compile(
    r"""(?<![\w`]) (?P<open>(?P<role>:(?:ref|doc|term|download):)?`)
    (?=[^`<>]*?\p{L}) (?P<label>[^\s`<>]++(?:\s++[^\s`<>]++)*+)
    (?P<close>(?(role) \s++<[^`<>]++>` | (?P<target>\s++<[^`<>]++>)?`__?)) (?!\w)""",
    regex.VERBOSE,
)
# Tools turn tags into numbered placeholders. Two that hug some words from both sides were a pair.
_NUMBERED = r"\[X\d{1,6}X\]|\{\d{1,3}\}|%\d\$[s@]|%[1-9](?![\d$])|%[s@]"
_HUGGING = regex.compile(
    rf"""(?<![\w\]}}{{$/=.&?\#@\\-]) (?P<open>{_NUMBERED}) (?P<first>\p{{LC}}{{2,}}+)
    (?:(?!{_NUMBERED}).){{0,200}}+ (?<=[\w.!?]) (?P<close>{_NUMBERED}) (?![\w}}])""",
    regex.VERBOSE,
)
_BETWEEN_VALUES = regex.compile(rf"(?:{CUES.dangling})(?:{_NUMBERED})")  # as in {0}of{1}
_UNITS = frozenset({"px", "pt", "em", "mm", "cm", "km", "kg", "ms", "min", "st", "nd", "rd", "th"})
_KEYED_WORD = regex.compile(r"(?<![\w&])(\p{L}*+)([&_])(\p{L}++)(?![\w&;=(]|\.\w)")
_QUOTED_CODE = re.compile(r"(?<![\w`])`++[^`\n]{1,500}+`++(?![\w`])")
_AROUND = 80  # characters on either side of a line break
_LONGEST_LABEL = 80
_DOUBLED = re.compile("(?<!&)&&(?!&)")


def with_typed_markup(
    document: Document, block: Block, language: str, protection: Protection
) -> tuple[list[Block], list[Edit]]:
    """Turn the markup in a block's text into codes, and cut the block at those that end a line.

    The edits keep its links working once their labels change.
    """
    content, edits = block.content, list[Edit]()
    is_plain = not (document.is_markup or document.is_literal)
    found: list[InlineCode] = []  # with spans of `content`
    if may_have_tags(content.text):
        text, edges = _as_spelt(document, content), content.origin(0, len(content.text))
        text = _QUOTED_CODE.sub(lambda each: OBJECT * len(each[0]), text)
        found = typed_codes(text, *(() if document.is_markup else nearby(document.source, edges)))
        found = _with_pairs(found, _hugging_pairs(text))
        if document.is_markup:  # which has tags of its own for breaks
            found = [each for each in found if not _is_mentioned(each, text)]
    if is_plain:
        found = _with_pairs(found, _links(content, edits))
        for pairs in lightweight_pairs(content.text):
            found = _with_pairs(found, pairs)
        if not found and (at := _accelerator(content.text, language)) is not None:
            found.append(InlineCode("key", (at, at + 1)))
    if found and (own := protection.spans(content.text)) and _overlap(found, own):
        found, edits = [], []  # the caller's pattern must find the text as it was written
    if found and block.codes:
        found = _fitting(found, block.codes, block.positions())
    parts = _with_codes(block, found) if found else [block]
    if is_plain:
        parts = [_with_plain_quotes(_with_single_ampersands(each)) for each in parts]
    elif document.is_markup:
        parts = list(map(_with_plain_quotes, parts))
    return parts, edits


def _is_mentioned(code: InlineCode, text: str) -> bool:
    start, end = code.span
    return code.kind == "line break" and text[start - 1 : start] + text[end : end + 1] == "  "


def _overlap(codes: list[InlineCode], spans: list[Span]) -> bool:
    covered = {at for span in spans for at in range(*span)}
    return not all(covered.isdisjoint(range(*code.span)) for code in codes)


def _as_spelt(document: Document, content: Mapped) -> str:
    """The text with its format arguments as the source has them, since the reader saw blanks."""
    arguments = starting_in(document.arguments, content.origin(0, len(content.text)))
    places = ((content.locate(*x.span), document.source[slice(*x.span)]) for x in arguments)
    edits = [Edit(start, end, own) for (start, end), own in places if end - start == len(own)]
    return with_edits(content.text, edits)


def _with_codes(block: Block, found: list[InlineCode]) -> list[Block]:
    content, codes, cuts = block.content, list(block.codes), list[Span]()
    edits, standalone = list[Edit](), dict(block.standalone)
    for code in found:
        checkpoint()
        (start, end), own = code.span, code._replace(span=content.origin(*code.span))
        if code.kind == "word":
            edits.append(Edit(start, end, OBJECT))
        elif code.kind == "line break" and _runs_over(content.text, code.span):
            edits.append(Edit(start, end, "\n"))
            standalone[own.span[0]] = own
        elif code.kind in ("line break", "block break"):
            cuts.append(own.span)
        else:
            edits.append(Edit(start, end, ""))
            codes.append(own)
    codes.sort(key=lambda code: code.span)
    block = replace(block, content=content.edited(edits), codes=codes, standalone=standalone)
    return cut_at(block, cuts)


def _runs_over(text: str, line_break: Span) -> bool:
    start, end = line_break
    before, after = text[max(start - _AROUND, 0) : start], text[end : end + _AROUND]
    return runs_on(without_tags(before).rstrip(), without_tags(after).lstrip()[:1])


def _with_single_ampersands(block: Block) -> Block:
    if "&&" not in block.content.text:
        return block
    doubled = (Edit(*each.span(), "&") for each in _DOUBLED.finditer(block.content.text))
    return replace(block, content=block.content.edited(doubled))


def _with_plain_quotes(block: Block) -> Block:
    """A string that was cut from a program has a backslash before each quotation mark or each
    apostrophe, and its translation needs them too."""
    text = block.content.text
    if "\\" not in text or block.syntax not in (None, IN_TEXT):
        return block
    marks = [
        x for x in "'\"" if 0 < text.count(x) == text.count(f"\\{x}") and f"\\\\{x}" not in text
    ]
    if not marks:
        return block
    found = re.finditer(rf"\\([{''.join(marks)}])", text)
    content = block.content.edited(Edit(*each.span(), each[1]) for each in found)
    spellings = {each: f"\\{each}" for each in marks}
    syntax = IN_TEXT.extended(spellings) if block.syntax else Escapes(spellings)
    return replace(block, content=content, syntax=syntax)


def _with_pairs(codes: list[InlineCode], pairs: list[InlineCode]) -> list[InlineCode]:
    """Add the pairs that neither overlap one of the codes nor cross a pair of them."""
    if not (codes and pairs):
        return codes or pairs
    covered = {at for code in codes for at in range(*code.span)}
    free = [
        code
        for pair in zip(pairs[::2], pairs[1::2], strict=True)
        if all(covered.isdisjoint(range(*each.span)) for each in pair)
        for code in pair
    ]
    fitting = _fitting(free, codes, [code.span[0] for code in codes])
    return sorted(codes + fitting, key=lambda code: code.span)


def _fitting(new: list[InlineCode], old: list[InlineCode], places: list[int]) -> list[InlineCode]:
    """Those of the new codes that nest with the old ones, which stand before these characters."""
    old_partners, partners = partners_of(old), partners_of(new)
    enclosing, opened = [-1], [-1]  # for the text before each old code, and after the last
    for index, code in enumerate(old):
        if code.kind == "open":
            opened.append(index)
        elif code.kind == "close":
            opened = opened[:-1] or [index]
        enclosing.append(opened[-1])

    def pair_around(code: InlineCode) -> int | None:
        """None if an old code lies within this one."""
        before = bisect_right(places, code.span[0])
        return enclosing[before] if before == bisect_left(places, code.span[1], before) else None

    fitting, arounds = [], list(map(pair_around, new))
    for index, (code, around) in enumerate(zip(new, arounds, strict=True)):
        if around is None or around != arounds[partners.get(index, index)]:
            continue
        is_loose = code.kind in ("open", "close") and index not in partners
        fitting.append(code._replace(kind="void") if is_loose and around in old_partners else code)
    return fitting


def _pair(match: regex.Match[str]) -> list[InlineCode]:
    return [InlineCode("open", match.span("open")), InlineCode("close", match.span("close"))]


def _links(content: Mapped, edits: list[Edit]) -> list[InlineCode]:
    """The links of reStructuredText. One whose label names its target adds to `edits`."""
    codes = []
    for link in _LINK.finditer(content.text) if "`" in content.text else ():
        codes += _pair(link)
        if link["close"] == "`_":
            label = " ".join(link["label"].split())
            edits.append(Edit(*content.origin(*link.span("close")), f" <{label}_>`__"))
    return codes


def _hugging_pairs(text: str) -> list[InlineCode]:
    """Pairs of numbered placeholders around words, but not a size with its unit, as in {0}px."""
    if not ("{" in text or "[X" in text or "%" in text) or CHOICE.search(text):
        return []
    found = (x for x in _HUGGING.finditer(text) if not _BETWEEN_VALUES.match(text, x.end("open")))
    pairs = [each for each in found if not (each["first"] in _UNITS or each["first"][-1] == "B")]
    return [code for each in pairs for code in _pair(each)]


def _accelerator(text: str, language: str) -> int | None:
    """The one & or _ in a label that is neither part of a name nor stands for "and"."""
    if len(text) > _LONGEST_LABEL or not ("&" in text or "_" in text):
        return None
    found = [each for each in _KEYED_WORD.finditer(text) if _is_key(each, language)]
    if len(found) != 1:
        return None
    [word] = found
    pieces = protected_spans(text, language)
    around = [(start, end) for start, end, _ in pieces if start <= word.start(2) < end]
    return word.start(2) if around in ([], [word.span()]) else None


def _is_key(word: regex.Match[str], language: str) -> bool:
    before, sign, after = word.groups()
    if word[0].isupper() and before:  # AT&T and MAX_SIZE, but O&K
        return before + after == "OK"
    if sign == "_" and not word.string.lstrip("_")[:1].isupper():
        return False
    if not before:
        return sign == "&" or after[0].isupper() or is_listed(after, language)
    are_words = all(
        len(part) > 2 and rarity(part, language) <= FAMILIAR for part in (before, after)
    )
    if sign == "_":
        return is_listed(before + after, language) and not (are_words and before.islower())
    return after.islower() and (not are_words or is_listed(before + after, language))
