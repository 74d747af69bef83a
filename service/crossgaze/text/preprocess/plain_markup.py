"""Markup that lives in plain text: reStructuredText's links, numbered tags and accelerators."""

import re
from dataclasses import replace

import regex

from crossgaze.text.inline.block import Block
from crossgaze.text.inline.codes import InlineCode
from crossgaze.text.language.frequencies import FAMILIAR, is_listed, rarity
from crossgaze.text.language.icu_choices import CHOICE
from crossgaze.text.preprocess.protected import protected_spans
from crossgaze.text.spans import Edit

_LINK = regex.compile(
    r"""(?<![\w`]) (?P<open>(?P<role>:(?:ref|doc|term|download):)?`)
    (?=[^`<>]*?\p{L}) (?P<label>[^\s`<>]++(?:\s++[^\s`<>]++)*+)
    (?P<close>(?(role) \s++<[^`<>]++>` | (?P<target>\s++<[^`<>]++>)?`__?)) (?!\w)""",
    regex.VERBOSE,
)
# Tools turn tags into numbered placeholders. Two that hug some words from both sides were a pair.
_NUMBERED = r"\[X\d{1,6}X\]|\{\d{1,3}\}|%\d\$s"
_HUGGING = regex.compile(
    rf"""(?<![\w\]}}{{$]) (?P<open>{_NUMBERED}) (?P<first>\p{{L}}{{2,}}+)
    (?:(?!{_NUMBERED}).){{0,200}}+ (?<=[\w.!?]) (?P<close>{_NUMBERED}) (?![\w}}])""",
    regex.VERBOSE,
)
_UNITS = frozenset({"px", "pt", "em", "mm", "cm", "km", "kg", "ms", "min", "st", "nd", "rd", "th"})
_KEYED_WORD = regex.compile(r"(?<![\w&])(\p{L}*+)([&_])(\p{L}++)(?![\w&;=(]|\.\w)")
_LONGEST_LABEL = 80
_DOUBLED = re.compile("(?<!&)&&(?!&)")


def with_plain_markup_as_codes(block: Block, language: str) -> tuple[Block, list[Edit]]:
    """Turn such markup into codes. The edits keep its links working once their labels change."""
    content, codes, edits = block.content, [], []
    gone = [Edit(*each.span(), "&") for each in _DOUBLED.finditer(content.text)]
    for link in _LINK.finditer(content.text) if "`" in content.text else ():
        opening, closing = (content.origin(*link.span(part)) for part in ("open", "close"))
        codes += [InlineCode("open", opening), InlineCode("close", closing)]
        gone = [each for each in gone if not link.start("close") <= each.start < link.end()]
        gone += [Edit(*link.span(part), "") for part in ("open", "close")]
        if link["close"] == "`_":  # the label names the target, and is about to change
            edits.append(Edit(*closing, f" <{' '.join(link['label'].split())}_>`__"))
    for pair in _hugging_pairs(content.text) if not codes else ():
        codes += [InlineCode(kind, content.origin(*pair.span(kind))) for kind in ("open", "close")]
        gone += [Edit(*pair.span(kind), "") for kind in ("open", "close")]
    if not codes and (at := _accelerator(content.text, language)) is not None:
        codes.append(InlineCode("key", content.origin(at, at + 1)))
        gone.append(Edit(at, at + 1, ""))
    if not gone:
        return block, []
    codes = sorted(block.codes + codes, key=lambda code: code.span)
    return replace(block, content=content.edited(sorted(gone)), codes=codes), edits


def _hugging_pairs(text: str) -> list[regex.Match[str]]:
    """Pairs of numbered placeholders around words, but not a size with its unit, as in {0}px."""
    if not ("{" in text or "[X" in text or "$s" in text) or CHOICE.search(text):
        return []
    found = _HUGGING.finditer(text)
    return [each for each in found if not (each["first"] in _UNITS or each["first"][-1] == "B")]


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
