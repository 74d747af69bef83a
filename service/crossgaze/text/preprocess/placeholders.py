"""Set aside what the model must not touch. Each such piece leaves one OBJECT in the text."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

import regex

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.document import Argument, Document
from crossgaze.text.inline.block import Block
from crossgaze.text.language.by_language import CUES, rules_for
from crossgaze.text.language.scripts import UNSPACED
from crossgaze.text.preprocess.bracketed_variables import bracketed_variables
from crossgaze.text.preprocess.glossary import Glossary, TermMatch
from crossgaze.text.preprocess.hyphenation import dehyphenated
from crossgaze.text.preprocess.normalize import normalized
from crossgaze.text.preprocess.protected import code_names, protected_spans
from crossgaze.text.preprocess.rare_letters import is_readable
from crossgaze.text.preprocess.user_patterns import Protection
from crossgaze.text.preprocess.vocabulary import ASCII_FORMS, Vocabulary
from crossgaze.text.spans import OBJECT, Edit, Mapped, Span, starting_in
from crossgaze.util.lazy import cached_property
from crossgaze.util.records import record

# A `decoration`, such as an emoji, is no part of the grammar. A `symbol` is shown to the model as
# it is, and a `count` as one particular number.
Kind = Literal["name", "number", "count", "decoration", "symbol", "foreign"]

_SPACED_WORD = regex.compile(
    rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+|[^ {OBJECT}]\p{{M}}*", regex.VERSION1
)
_ADJACENT = re.compile(f"{OBJECT}{OBJECT}+")
_KEPT_ENTITY = regex.compile(r"[\p{S}&—–§¶•·†‡](?!\p{M})")
_COUNTED = regex.compile(rf" (?:(?:new|more|other|unread) )?(?:{CUES.counted})\b")
_BEFORE_LIMIT = regex.compile(rf"(?<=\b(?:{CUES.before_limit}) )")
_NO_UNIT = regex.compile(rf"$|[.,;:!?)]| (?:{CUES.conjunctions})\b")
_UNITS = "px|pt|r?em|dpi?|ms|fps|k?Hz|[kcm]m|[km]g|ml"
_MARK = re.compile("[–—−‘’“”„]")
# With a space inside, they may be the arrows of "« Back" and "Next »".
_IN_GUILLEMETS = re.compile(r"«(?! )([^«»]++)(?<! )»")


class Placeholder(NamedTuple):
    """A piece of the source that comes back letter for letter."""

    kind: Kind
    text: str  # as the model would see it
    original: str  # as the source spells it


@record
class Masked:
    """A block's text with an OBJECT for each placeholder, and the glossary's terms in it."""

    content: Mapped
    placeholders: dict[int, Placeholder]  # by where each starts in the source
    terms: list[TermMatch]  # with spans of the source
    # The dashes and quotation marks that `content` has in ASCII, by where each starts.
    hidden_marks: dict[int, str]

    @cached_property
    def term_ends(self) -> dict[int, int]:
        """For each position of `content` that lies inside a term, where that term ends."""
        places = (self.content.locate(*term.span) for term in self.terms)
        return {at: end for start, end in places for at in range(start + 1, end)}


def masked(
    document: Document,
    block: Block,
    language: str,
    vocabulary: Vocabulary,
    glossary: Glossary,
    protection: Protection,
) -> Masked:
    """Normalise a block's text, and put an OBJECT in the place of each placeholder."""
    source, counts = document.source, document.counts
    content = normalized(dehyphenated(block.content, language))
    arguments = starting_in(document.arguments, content.origin(0, len(content.text)))
    numbers: set[int] = set()  # where the placeholders start that begin with a number
    content, declared = _with_plain_arguments(content, arguments) if arguments else (content, [])
    placeholders: dict[int, Placeholder] = {}

    def set_aside(found: list[tuple[Span, Kind]]) -> Mapped:
        if not found:
            return content
        for (start, end), kind in found:
            checkpoint()
            first, last = content.origin(start, end)
            text = content.text[start:end]
            code = block.standalone.get(first)
            if text[0].isdigit() or (code and code.type == "number"):
                numbers.add(first)
            if first in counts and first not in placeholders:
                kind, text = "count", counts[first]
            elif kind == "name" and (first in numbers or _COUNTED.match(content.text, end)):
                kind = "number"
            elif kind == "number" and not text[0].isdigit() and _is_limit(content.text, start, end):
                kind = "name"
            placeholders[first] = Placeholder(kind, text, source[first:last])
        return content.edited(Edit(*span, OBJECT) for span, _ in found)

    pieces = _with_declared(list(_patterns(content.text, language)), declared)
    pieces = _with_variables(pieces, content.text, language)
    pieces = [(_with_affixes(span, content.text, language), kind) for span, kind in pieces]
    content = set_aside(_with_names(pieces, protection.spans(content.text)))
    matches = [
        each
        for each in glossary.matches(content.text)
        if OBJECT not in content.text[slice(*each.span)]
    ]
    terms = [TermMatch(content.origin(*each.span), each.target) for each in matches]
    in_terms = {at for each in matches for at in range(*each.span)}
    hidden = {}
    if missing := vocabulary.unspellable(content.text) - {OBJECT, " "}:
        spelt = (each for each in _MARK.finditer(content.text) if each[0] in missing)
        hidden = {content.starts[each.start()]: each[0] for each in spelt}
        content = _with_ascii_marks(content, missing, vocabulary)
    found = [
        *_unreadable(content.text, missing, vocabulary, language),
        *_symbols(source, content, missing, block.syntax.kept_signs if block.syntax else ""),
    ]
    names = [
        span for span in code_names(content.text, language) if in_terms.isdisjoint(range(*span))
    ]
    found = sorted(each for each in found if each[0][0] not in in_terms)
    content = set_aside(_with_names(found, names))
    runs = [match.span() for match in _ADJACENT.finditer(content.text)]
    content = set_aside([(run, _joint_kind(content, run, placeholders)) for run in runs])
    return Masked(content, placeholders, terms, hidden)


def _is_limit(text: str, start: int, end: int) -> bool:
    """Whether a number has no unit, as in "less than 37". A model would take it for an age."""
    return bool(_BEFORE_LIMIT.match(text, start) and _NO_UNIT.match(text, end))


def _with_variables(
    found: list[tuple[Span, Kind]], text: str, language: str
) -> list[tuple[Span, Kind]]:
    """Add the variables in square brackets. Each replaces what a pattern has found within it."""
    variables = dict(bracketed_variables(text, language))
    if not variables:
        return found
    return [
        (span, "number" if variables.get(span) else kind)
        for span, kind in _with_names(found, list(variables))
    ]


def _with_affixes(span: Span, text: str, language: str) -> Span:
    """Widen a variable over the letters that make one word with it, as in "re{verb}ing" and
    "{width}px". Shown apart from it, they are dropped or taken for other words."""
    start, end = span
    if text[start] not in "{%$" or not (text[start - 1 : start] + text[end : end + 1]).strip():
        return span
    prefix, ending = _affixes(language)
    before, after = prefix.match(text, start), ending.match(text, end)
    return before.start(1) if before else start, after.end() if after else end


@cache
def _affixes(language: str) -> tuple[regex.Pattern[str], regex.Pattern[str]]:
    """Letters between two variables go with neither, so that no two spans overlap."""
    rules = rules_for(language)
    return (
        regex.compile(rf"""(?<=(?<![^\s("'“‘])({rules.prefixes or "(?!)"}))"""),
        regex.compile(rf"""(?:{_UNITS}|{rules.endings or "(?!)"})(?![^\s.,;:!?)"'”’])"""),
    )


def _with_plain_arguments(
    content: Mapped, arguments: Sequence[Argument]
) -> tuple[Mapped, list[tuple[Span, Kind]]]:
    """Spell each argument as %s or %d, so that an address around it is still seen as one."""
    places = [(content.locate(*each.span), each) for each in arguments]
    # One that lies inside a tag or an object is copied with that.
    shown = [(span, each) for span, each in places if span[1] - span[0] > 1]
    content = content.edited(Edit(*span, "%d" if each.is_number else "%s") for span, each in shown)
    return content, [
        (content.locate(*each.span), "number" if each.is_number else "name") for _, each in shown
    ]


def _with_declared(
    found: list[tuple[Span, Kind]], declared: list[tuple[Span, Kind]]
) -> list[tuple[Span, Kind]]:
    """Add the declared arguments. Each replaces what a pattern has found, unless it lies within
    it."""
    if not declared:
        return found
    middles = {start + 1 for (start, _), _ in declared}
    kept = [(span, kind) for span, kind in found if middles.isdisjoint(span)]
    covered = {at for span, _ in kept for at in range(*span)}
    return sorted(kept + [(span, kind) for span, kind in declared if span[0] not in covered])


def _with_names(found: list[tuple[Span, Kind]], names: list[Span]) -> list[tuple[Span, Kind]]:
    """Add spans that are names. Spans that overlap become one."""
    if not names:
        return found
    merged: list[tuple[Span, Kind]] = []
    added: list[tuple[Span, Kind]] = [(span, "name") for span in names]
    for (start, end), kind in sorted(found + added):
        if merged and start < merged[-1][0][1]:
            (start, last), _ = merged.pop()
            end, kind = max(end, last), "name"
        merged.append(((start, end), kind))
    return merged


def _patterns(text: str, language: str) -> Iterator[tuple[Span, Kind]]:
    for start, end, kind in protected_spans(text, language):
        is_escape = text[start] == "\x1b" or (text[start] == "\\" and end - start <= 4)
        yield (start, end), "decoration" if kind == "emoji" or is_escape else kind


def _with_ascii_marks(content: Mapped, missing: set[str], vocabulary: Vocabulary) -> Mapped:
    forms = {each: ASCII_FORMS[each] for each in missing & ASCII_FORMS.keys()}
    table = {ord(each): form for each, form in forms.items() if not vocabulary.unspellable(form)}
    text = content.text.translate(table)
    if missing.issuperset("«»") and not vocabulary.unspellable('"'):
        text = _IN_GUILLEMETS.sub(r'"\1"', text)
    return Mapped(text, content.starts, content.ends)


def _unreadable(
    text: str, missing: set[str], vocabulary: Vocabulary, language: str
) -> Iterator[tuple[Span, Kind]]:
    """What the model cannot read, as whole words, since half of one would mean nothing to it."""
    for match in _SPACED_WORD.finditer(text) if missing else ():
        if not (
            missing.isdisjoint(match[0]) or is_readable(match[0], missing, vocabulary, language)
        ):
            category = unicodedata.category(match[0][0])
            decorates = category == "So" or category[0] == "C"
            yield (
                match.span(),
                "foreign" if category[0] == "L" else "decoration" if decorates else "name",
            )


def _symbols(
    source: str, content: Mapped, missing: set[str], kept: str
) -> Iterator[tuple[Span, Kind]]:
    """The signs that are written as entities, and those in `kept`."""
    written = source[slice(*content.origin(0, len(content.text)))]
    may_have_any = any(sign in written for sign in kept or "&")
    for match in _KEPT_ENTITY.finditer(content.text) if may_have_any else ():
        start, end = content.origin(*match.span())
        is_entity = end - start > 1 and source[start] == "&" and match[0] != OBJECT
        if (is_entity or match[0] in kept) and match[0] not in missing:
            yield match.span(), "symbol"


def _joint_kind(content: Mapped, run: Span, placeholders: dict[int, Placeholder]) -> Kind:
    kinds = {placeholders[content.starts[at]].kind for at in range(*run)} - {"decoration"}
    return "foreign" if "foreign" in kinds else "name" if kinds else "decoration"
