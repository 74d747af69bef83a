"""Give a pattern the variants that its translation needs, each of them a whole sentence.

Select expressions move outwards, since the words around them may have to agree with each variant.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.resources.fluent.patterns import (
    INDENT,
    MOST_DEPTH,
    NUMBER,
    Element,
    Pattern,
    Placeable,
    Select,
    Text,
    Variant,
    shown_variables,
)
from crossgaze.text import sizes
from crossgaze.text.language.cldr import plural_rule
from crossgaze.text.language.plurals import CATEGORIES, counts_by_category
from crossgaze.text.language.sentences import sentence_spans
from crossgaze.text.markup.plain import read_plain
from crossgaze.text.markup.typed_tags import TAG
from crossgaze.text.preprocess.icu_branches import MOST_CASES
from crossgaze.text.spans import Span

_EXACT = re.compile(NUMBER)
_ORDINAL = re.compile(r'type *+: *+"ordinal"')


class _Pick(NamedTuple):
    """A variant that the translation needs, and the source's variant that it is made from."""

    key: str
    source: Variant
    number: float | None = None


class _TooLarge(Exception):
    """A sentence has too many cases, or the pattern would grow too long."""


_Taken = Mapping[str, tuple[Select, _Pick]]  # by selector


class Expansion:
    """One pattern, with a variant for each case of the target language."""

    def __init__(self, pattern: Pattern, source: str, target: str) -> None:
        self._source, self._target = source, target
        self.has_other_keys = False  # the target has other plural forms than the source
        self.is_in_pieces = False  # the variants of some sentence hold only a part of it
        self._room, self._cases = sizes.WHOLE, 0
        self._known_picks: dict[tuple[Span, frozenset[str]], list[tuple[_Pick, bool]]] = {}
        try:
            self.pattern = self._in_sentences(pattern, {}, 0)
        except _TooLarge:
            self.pattern, self.has_other_keys, self.is_in_pieces = pattern, False, True

    def _in_sentences(self, pattern: Pattern, taken: _Taken, depth: int) -> Pattern:
        self._spend(pattern, depth)
        if not any(isinstance(each, Select) for each in pattern):
            self._cases += 1
            return pattern
        expanded: list[Element] = []
        for sentence in _sentences(pattern, self._source):
            if depth:
                expanded += self._whole(sentence, taken, depth)
                continue
            self._cases, room = 0, self._room
            try:
                expanded += self._whole(sentence, taken, depth)
            except _TooLarge:
                self.is_in_pieces, self._room = True, (room + self._room) // 2
                expanded += self._in_pieces(sentence, depth)
        return expanded

    def _whole(self, sentence: Pattern, taken: _Taken, depth: int) -> Pattern:
        at = next((at for at, each in enumerate(sentence) if isinstance(each, Select)), None)
        if at is None or not isinstance(select := sentence[at], Select):
            return sentence
        if known := self._decided(select, taken):
            return self._in_sentences(_taking(sentence, at, known), taken, depth + 1)
        variants = []
        for pick, is_default in self._picks(select, sentence):
            own = {**taken, select.selector: (select, pick)}
            pattern = self._in_sentences(_taking(sentence, at, pick.source), own, depth + 1)
            variants.append(Variant(pick.key, is_default, pattern))
            if self._cases > MOST_CASES + len(select.variants):
                raise _TooLarge
        return [select._replace(variants=variants)]

    def _in_pieces(self, pattern: Pattern, depth: int) -> Iterator[Element]:
        """Give each select expression the target's variants, and leave it in its place."""
        self._spend(pattern, depth)
        for element in pattern:
            if isinstance(element, Select):
                variants = [
                    Variant(
                        pick.key, is_default, [*self._in_pieces(pick.source.pattern, depth + 1)]
                    )
                    for pick, is_default in self._picks(element, [element])
                ]
                yield element._replace(variants=variants)
            else:
                yield element

    def _spend(self, pattern: Pattern, depth: int) -> None:
        checkpoint()
        self._room -= 2 * len(INDENT) * depth * (1 + sum(each[0] == "\n" for each in pattern))
        for each in pattern:
            is_select = isinstance(each, Select)
            self._room -= each.span[1] - each.span[0] if is_select else len(str(each[0]))
        if self._room < 0 or depth >= MOST_DEPTH // 2:
            raise _TooLarge

    def _decided(self, select: Select, taken: _Taken) -> Variant | None:
        """The variant that an enclosing one with the same selector settles, if there is one."""
        if select.selector not in taken:
            return None
        earlier, pick = taken[select.selector]
        keys, known = _keys(select), _keys(earlier)
        if _EXACT.fullmatch(pick.key):
            return self._variant_for(select, float(pick.key), pick.key)
        if pick.number is not None:
            is_settled = keys - {*CATEGORIES} <= known
            return self._variant_for(select, pick.number, pick.key) if is_settled else None
        if pick.source.is_default and (keys - known or select.default.key != pick.key):
            return None
        return next((each for each in select.variants if each.key == pick.key), select.default)

    def _picks(self, select: Select, sentence: Pattern) -> list[tuple[_Pick, bool]]:
        """The translation's variants, each with whether it is the default."""
        # An inner select expression is met once for each case around it.
        outside = frozenset(shown_variables([each for each in sentence if each is not select]))
        if (key := (select.span, outside)) not in self._known_picks:
            self._known_picks[key] = self._new_picks(select, sentence, outside)
        return self._known_picks[key]

    def _new_picks(
        self, select: Select, sentence: Pattern, outside: frozenset[str]
    ) -> list[tuple[_Pick, bool]]:
        """`outside` has the variables that the rest of the sentence shows."""
        if not is_plural(select, sentence):
            return [(_Pick(each.key, each), each.is_default) for each in select.variants]
        # The first variant that fits is shown, so exact numbers must precede the categories.
        found = self._plural_picks(select, counter_of(select, sentence), outside)
        picks = sorted(found, key=lambda each: each.key in CATEGORIES)
        keys = {each.key for each in picks}
        self.has_other_keys |= keys != _keys(select)
        default = select.default.key if select.default.key in keys else "other"
        return [(each, each.key == default) for each in picks]

    def _plural_picks(
        self, select: Select, counter: str | None, outside: frozenset[str]
    ) -> Iterator[_Pick]:
        given = {each.key: each for each in reversed(select.variants)}
        ordinal, exact = _is_ordinal(select), _exact_numbers(select)
        wanted = counts_by_category(self._target, ordinal=ordinal)
        theirs = counts_by_category(self._source, ordinal=ordinal)
        for each in select.variants:
            # English has no category `zero`, so its author meant that text for exactly none.
            is_zero = each.key == "zero" and "zero" not in {*wanted, *theirs}
            if each.key not in CATEGORIES or is_zero:
                yield _Pick(each.key, each, 0 if is_zero else None)
        used = set[str]()
        keeps_default = select.default.key in wanted or select.default.key not in CATEGORIES
        for category, numbers in wanted.items():
            left = [each for each in numbers if each not in exact]
            # The source's author could have written this very category, and saw no need for it.
            is_spared = category not in given and (not left or theirs.get(category) == numbers)
            if is_spared and (category != "other" or keeps_default):
                continue
            number, *rest = left or numbers[:1]
            own = self._variant_for(select, number, category)
            following = self._variant_for(select, rest[0], category) if rest else own
            is_counted = counter in outside or counter in shown_variables(own.pattern)
            if own is not following and number == 1 and not is_counted:
                # "One file" will not do for a category that also serves 0 or 21.
                yield _Pick("1", own, 1)
                used |= shown_variables(own.pattern)
                number, own = rest[0], following
            used |= shown_variables(own.pattern)
            yield _Pick(category, own, number)
        # A singular may name what the plural only counts, and so is needed in any language.
        if "one" in given and 1 not in exact and shown_variables(given["one"].pattern) - used:
            yield _Pick("1", given["one"], 1)

    def _variant_for(self, select: Select, number: float, key: str) -> Variant:
        """The source's variant for a number, which the translation has under this key."""
        category = plural_rule(self._source, ordinal=_is_ordinal(select))(number)
        given = {each.key: each for each in reversed(select.variants)}
        own = [key] * (key not in CATEGORIES or (key == "zero" and not number))
        keys = [*own, *[f"{number:g}"] * (key not in given), category]
        return next((given[each] for each in keys if each in given), select.default)


def is_plural(select: Select, sentence: Pattern) -> bool:
    """Whether it selects by a count, and not by a name or a number that stands for a state."""
    keys = _keys(select)
    names = {each for each in keys if each not in CATEGORIES and not _EXACT.fullmatch(each)}
    if not select.variable or select.default.key in names:
        return False
    has_category = not keys.isdisjoint(CATEGORIES[:-1])
    return has_category or (not names and select.variable in shown_variables(sentence))


def sample(select: Select, key: str, language: str) -> float | None:
    """A number that selects a plural's variant."""
    if key not in CATEGORIES:
        return int(key) if key.isdecimal() and len(key) < 10 else None
    numbers = counts_by_category(language, ordinal=_is_ordinal(select)).get(key, [0])
    exact = _exact_numbers(select)
    return next((each for each in numbers if each not in exact), numbers[0])


def counter_of(select: Select, sentence: Pattern) -> str | None:
    """The variable that shows a plural's count. An app may pass it again, as formatted text."""
    if select.variable in shown_variables(sentence):
        return select.variable
    nouns = defaultdict[str, set[str]](set)
    for variant in select.variants:
        for each, after in pairwise(variant.pattern):
            if isinstance(each, Placeable) and isinstance(after, Text) and each.variable:
                nouns[each.variable].update(re.findall(r"\A (\w++)", after.text))
    return next((name for name, words in nouns.items() if len(words) > 1), select.variable)


def _keys(select: Select) -> set[str]:
    return {each.key for each in select.variants}


def _exact_numbers(select: Select) -> set[float]:
    return {int(key) for key in _keys(select) if key.isdecimal() and len(key) < 10}


def _is_ordinal(select: Select) -> bool:
    return bool(_ORDINAL.search(select.selector))


def _taking(sentence: Pattern, at: int, variant: Variant) -> Pattern:
    """The sentence with one variant in the place of its select expression."""
    own = [
        each for each in variant.pattern if not isinstance(each, Placeable) or each.literal != ""
    ]
    taken = [*sentence[:at], *own, *sentence[at + 1 :]]
    has_content = any(not isinstance(each, Text) or each.text.strip() for each in taken)
    return taken if has_content else variant.pattern


def _sentences(pattern: Pattern, language: str) -> Iterator[Pattern]:
    """Cut a pattern at the edges of its sentences, but not within a placeable or a pair of tags."""
    if len(pattern) == 1:
        yield pattern
        return
    texts = [_as_read(each) for each in pattern]
    cuts = iter(_edges("".join(texts), language))
    cut, start, sentence = next(cuts, None), 0, list[Element]()
    for element, text in zip(pattern, texts, strict=True):
        done, end = start, start + len(text)
        while cut is not None and cut < end:
            if cut == start or isinstance(element, Text):
                yield [*sentence, *[Text(text[done - start : cut - start])] * (cut > done)]
                sentence, done = [], cut
            cut = next(cuts, None)
        sentence.append(Text(text[done - start :]) if isinstance(element, Text) else element)
        start = end
    yield sentence


def _as_read(element: Element) -> str:
    if isinstance(element, Select):
        return "".join(map(_as_read, element.default.pattern)).strip() or "X"
    return element.text if isinstance(element, Text) else element.literal or "X"


def _edges(text: str, language: str) -> list[int]:
    edges = set[int]()
    for section in read_plain(text, "auto"):
        for content in (block.content for block in section.blocks):
            for span in sentence_spans(content.text, language):
                edges.update(content.origin(*span))
    for start, end in _tagged(text):
        edges.difference_update(range(start + 1, end))
    return sorted(edges)


def _tagged(text: str) -> list[Span]:
    """The spans of the outermost pairs of tags, and of the tags outside them."""
    spans, opened = list[Span](), dict[str, int]()
    for tag in TAG.finditer(text):
        start = opened.pop(tag["name"], tag.start()) if tag["end"] else tag.start()
        if not (tag["end"] or tag["empty"]):
            opened[tag["name"]] = start
        while spans and spans[-1][0] >= start:
            spans.pop()
        spans.append((start, tag.end()))
    return spans
