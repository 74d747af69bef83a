"""Set aside what the model must not touch. Each such piece leaves one OBJECT in the text."""

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import regex

from crossgaze.text.document import OBJECT
from crossgaze.text.language.words import UNSPACED
from crossgaze.text.source.glossary import Glossary, TermMatch
from crossgaze.text.source.protected import protected_spans
from crossgaze.text.spans import Edit, Mapped, Span

# `decoration` is no part of the grammar; a `symbol` can be shown to the model as it is.
Kind = Literal["name", "number", "decoration", "symbol", "foreign"]

_SPACED_WORD = regex.compile(
    rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+|[^ {OBJECT}]\p{{M}}*", regex.VERSION1
)
_ADJACENT = regex.compile(f"{OBJECT}{{2,}}")
_KEPT_ENTITY = regex.compile(r"[\p{S}&—–…§¶•·†‡](?!\p{M})")
_ASCII_FORMS = dict(zip("‘’‚‛ʼ“”„‟‐‑‒–—−", "'''''\"\"\"\"------", strict=True))


@dataclass(frozen=True)
class Placeholder:
    kind: Kind
    text: str


@dataclass(frozen=True)
class Masked:
    content: Mapped
    pieces: dict[int, Placeholder]  # by where each starts in the source
    terms: list[TermMatch]  # with spans of the source


def masked(
    source: str, content: Mapped, can_spell: Callable[[str], bool], glossary: Glossary
) -> Masked:
    """`content` is normalised."""
    pieces: dict[int, Placeholder] = {}

    def set_aside(found: list[tuple[Span, Kind]]) -> Mapped:
        for (start, end), kind in found:
            pieces[content.starts[start]] = Placeholder(kind, content.text[start:end])
        return content.edited(Edit(*span, OBJECT) for span, _ in found)

    content = set_aside(list(_patterns(content.text)))
    matches = [
        each
        for each in glossary.matches(content.text)
        if OBJECT not in content.text[slice(*each.span)]
    ]
    terms = [TermMatch(content.origin(*each.span), each.target) for each in matches]
    in_terms = {at for each in matches for at in range(*each.span)}
    if missing := {each for each in set(content.text) - {OBJECT, " "} if not can_spell(each)}:
        forms = {each: _ASCII_FORMS[each] for each in missing & _ASCII_FORMS.keys()}
        table = {ord(each): form for each, form in forms.items() if can_spell(form)}
        content = Mapped(content.text.translate(table), content.starts, content.ends)
    found = [*_unspellable(content.text, missing), *_entities(source, content, missing)]
    content = set_aside(sorted(each for each in found if each[0][0] not in in_terms))
    runs = [match.span() for match in _ADJACENT.finditer(content.text)]
    content = set_aside([(run, _joint_kind(content, run, pieces)) for run in runs])
    return Masked(content, pieces, terms)


def _patterns(text: str) -> Iterator[tuple[Span, Kind]]:
    for start, end, kind in protected_spans(text):
        is_escape = text[start] == "\x1b" or (text[start] == "\\" and end - start <= 4)
        yield (start, end), "decoration" if kind == "emoji" or is_escape else kind


def _unspellable(text: str, missing: set[str]) -> Iterator[tuple[Span, Kind]]:
    """Whole words, since half of one means nothing to the model."""
    for match in _SPACED_WORD.finditer(text) if missing else ():
        if not missing.isdisjoint(match[0]):
            category = unicodedata.category(match[0][0])
            decorates = category == "So" or category[0] == "C"
            yield (
                match.span(),
                "foreign" if category[0] == "L" else "decoration" if decorates else "name",
            )


def _entities(source: str, content: Mapped, missing: set[str]) -> Iterator[tuple[Span, Kind]]:
    for match in _KEPT_ENTITY.finditer(content.text):
        start, end = content.origin(*match.span())
        if (
            end - start > 1
            and source[start] == "&"
            and match[0] != OBJECT
            and match[0] not in missing
        ):
            yield match.span(), "symbol"


def _joint_kind(content: Mapped, run: Span, pieces: dict[int, Placeholder]) -> Kind:
    kinds = {pieces[content.starts[at]].kind for at in range(*run)} - {"decoration"}
    return "foreign" if "foreign" in kinds else "name" if kinds else "decoration"
