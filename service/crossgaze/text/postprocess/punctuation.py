"""Make a translation's quotation marks and brackets pair up as its source's do."""

import re
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import regex

from crossgaze.text.language.scripts import is_unspaced
from crossgaze.text.postprocess.alignment import WordAlignment, best_run
from crossgaze.text.spans import Edit, Span

_QUOTES = '"“”„«»「」『』'
_FAMILIES = {_QUOTES: "", "(（)）": "(（", "[]": "["}  # with the marks that always open
ANY_MARK = re.compile(f"[{re.escape(''.join(_FAMILIES))}]")
_SINGLE_PAIR = regex.compile(r"(?<!\w)['‘‚‹](?:[^'‘’›]|(?<=\w)['’](?=\w)){1,500}+['‘’›](?!\w)")
# An apostrophe after s and before a word is a possessive, and closes no quotation.
_SINGLE_CLOSER = regex.compile(r"(?<=\S)(?!(?<=s). \w)['’](?!\w)")
_SINGLE_OPENER = regex.compile(r"(?<!\w)['‘‚](?=\w)")
# The pair in "rock 'n' roll" quotes nothing, nor does that in "'cause the boys' ball".
_SINGLE_QUOTATION = regex.compile(
    r"(?<![^\s(\[])['‘](?=[\p{L}\ufffc])(?!n['’])(?:[^'‘’]|(?<=\w)['’](?=\w)){1,500}+"
    r"(?<=\S)(?!(?<=s|in). \w)['’](?!\w)"
)
_CLOSERS = {'"': '"', "“": "”“", "”": "”", "„": "“”", "«": "»", "»": "«»", "「": "」", "『": "』"}
_CLOSERS |= {"(": ")）", "（": "）)", "[": "]"}
_STYLES = {"„“": "bg cs de et is lt sk sl", "„”": "hr hu pl ro", "“”": "zh", "「」": "ja"}
_STYLES |= {"«»": "ca el es fr it nb no ru uk"}
_STYLE_OF = {code: style for style, codes in _STYLES.items() for code in codes.split()}
_BRACKET = re.compile(r"[()（）\[\]]")
_ASIDE = regex.compile(r"(?<=\S) \([\p{L} ]++\)")
_INSIDE = 0.4
_LONGEST_LABEL = 4
_LONGEST_PHRASE = 3  # words


@dataclass
class _Marks:
    """The positions of one family of marks, such as round brackets, in a text."""

    # The positions of an opening and a closing mark.
    pairs: list[Span] = field(default_factory=list)
    opening: list[int] = field(default_factory=list)  # without a partner
    closing: list[int] = field(default_factory=list)
    pair_count: int = 0  # this includes pairs of single quotation marks


def _read(text: str, family: str) -> _Marks:
    marks = _Marks()
    for match in ANY_MARK.finditer(text):
        at = match.start()
        if match[0] not in family:
            continue
        if match[0] in _FAMILIES[family] or (family == _QUOTES and _opens(text, at, marks)):
            marks.opening.append(at)
        elif marks.opening:
            marks.pairs.append((marks.opening.pop(), at))
        elif not (match[0] in '"”' and text[at - 1 : at].isdigit()):  # it means inches
            marks.closing.append(at)
    singles = len(_SINGLE_PAIR.findall(text)) if family == _QUOTES else 0
    marks.pair_count = len(marks.pairs) + singles
    return marks


def _read_both(source: str, target: str, family: str) -> tuple[_Marks, _Marks]:
    """Find the marks of both texts.

    By a slip, a source's double mark may have a single one for its partner. That could also be an
    apostrophe, so it counts only if the translation has no such lone mark.
    """
    given, own = _read(source, family), _read(target, family)
    if family != _QUOTES or not (given.opening or given.closing):
        return given, own
    unpaired = _SINGLE_PAIR.sub(lambda pair: "_" * len(pair[0]), source)
    count = len(given.pairs)
    if len(given.opening) > len(own.opening) and (
        closer := _SINGLE_CLOSER.search(unpaired, given.opening[-1] + 1)
    ):
        given.pairs.append((given.opening.pop(), closer.start()))
    if len(given.closing) > len(own.closing) and (
        opener := _SINGLE_OPENER.search(unpaired, 0, given.closing[0])
    ):
        given.pairs.append((opener.start(), given.closing.pop(0)))
    given.pair_count += len(given.pairs) - count
    return given, own


def _opens(text: str, at: int, marks: _Marks) -> bool:
    before, mark, after = text[at - 1 : at] or " ", text[at], text[at + 1 : at + 2] or " "
    if mark in "„「『」』":
        return mark in "„「『"
    if is_unspaced(before) and mark in "“”":
        return mark == "“"
    free_before = before in " ([—–-/:"
    free_after = after in " .,;:!?)]" and text[at + 1 :][:2] != ".."
    if marks.opening[-1:] == [at - 1] and after.isalnum():  # a quotation opens with another
        return True
    if not at or free_before != free_after:
        return free_before
    if mark in "«»":
        return mark == "«"
    return not marks.opening and not free_after


def has_paired_marks(source: str, target: str) -> bool:
    """Whether there is anything for `pair_edits` to compare."""
    if ANY_MARK.search(source + target):
        return True
    return ("'" in source or "‘" in source) and _SINGLE_QUOTATION.search(source) is not None


def pairs_differ(source: str, target: str) -> bool:
    if not ANY_MARK.search(source + target):
        return False
    sides = (_read_both(source, target, each) for each in _FAMILIES)
    return any(
        (len(given.opening), len(given.closing)) != (len(own.opening), len(own.closing))
        for given, own in sides
    )


class PairRepairer(NamedTuple):
    """Adds, removes and restyles a translation's paired marks."""

    alignment: WordAlignment
    language: str

    def edits(self, family: str) -> list[Edit]:
        source, text = self.alignment.source.text, self.alignment.target.text
        given, own = _read_both(source, text, family)
        edits = []
        # The model has closed what the next sentence closes, or opened what the last one opened.
        for side, (wanted, present) in enumerate(
            [(given.opening, own.opening), (given.closing, own.closing)]
        ):
            while len(present) < len(wanted) and own.pair_count > given.pair_count and own.pairs:
                pair = own.pairs.pop(-1 if side == 0 else 0)
                own.pair_count -= 1
                present.append(pair[side])
                edits.append(_removal(text, pair[1 - side], opens=side == 1))
        lost = self._unanswered(given, own, family)
        for at in own.opening[len(given.opening) :]:
            if lost:
                end = max(self._counterpart(lost.pop())[1], _word_end(text, at))
                edits.append(Edit(end, end, _padding(text, at + 1) + self._closer(text[at])))
            else:
                edits.append(_removal(text, at, opens=True))
        for at in own.closing[len(given.closing) :]:
            if lost:
                start = min(
                    self._counterpart(lost.pop(0))[0], text.rfind(" ", 0, max(at - 1, 0)) + 1
                )
                edits.append(Edit(start, start, self._opener(text[at]) + _padding(text, at - 1)))
            else:
                edits.append(_removal(text, at, opens=False))
        for pair in lost:
            start, end = self._counterpart(pair)
            # German, for one, rightly writes Article 2(1) as Artikel 2 Absatz 1.
            is_label = family != _QUOTES and pair[1] - pair[0] <= _LONGEST_LABEL + 1
            if start < end and not is_label and not _is_marked(text, (start, end), family):
                edits.append(Edit(start, start, self._styled(source[pair[0]], 0)))
                edits.append(Edit(end, end, self._styled(source[pair[1]], 1)))
        for first, last in own.pairs:
            if text[last] not in _CLOSERS.get(text[first], text[last]):
                edits.append(Edit(last, last + 1, self._closer(text[first])))
        return edits + self._reaching_out(given, own)

    def _reaching_out(self, given: _Marks, own: _Marks) -> list[Edit]:
        """Edits for marks whose partner is in another sentence. One style for all makes them
        match."""
        source, text = self.alignment.source.text, self.alignment.target.text
        edits = []
        for side, (wanted, present) in enumerate(
            [(given.opening, own.opening), (given.closing, own.closing)]
        ):
            for index, at in enumerate(wanted):
                mark = self._styled(source[at], side)
                if index >= len(present):
                    place = self._counterpart((-1, at) if side else (at, len(source)))[side]
                    edits.append(Edit(place, place, mark))
                elif text[present[index]] != mark.strip():
                    edits.append(_removal(text, present[index], opens=not side)._replace(text=mark))
        return edits

    def _unanswered(self, given: _Marks, own: _Marks, family: str) -> list[Span]:
        """The source's pairs that the translation lacks: those furthest from any that it has."""
        if (count := given.pair_count - own.pair_count) <= 0:
            return []
        pairs, starts = list(given.pairs), [first for first, _ in own.pairs]
        if family == _QUOTES:
            source, text = self.alignment.source.text, self.alignment.target.text
            pairs += [(each.start(), each.end() - 1) for each in _SINGLE_PAIR.finditer(source)]
            starts += [each.start() for each in _SINGLE_PAIR.finditer(text)]

        def distance(pair: Span) -> int:
            start = self._counterpart(pair)[0]
            return min((abs(start - first) for first in starts), default=0)

        return sorted(sorted(pairs, key=distance)[-count:])

    def _counterpart(self, pair: Span) -> Span:
        """The span of the translation for what stands between two positions of the source."""
        source, target = self.alignment.source, self.alignment.target
        inside = [pair[0] < start < pair[1] for start, _ in source.words]
        gains = self.alignment.shares[:, inside].sum(axis=1) - _INSIDE
        run = best_run(gains.tolist(), -1)
        start, end = (target.words[run[0]][0], target.words[run[-1]][1]) if run else (0, 0)
        after = source.text[pair[1] + 1 :]
        # A short phrase may be followed by a verb that the source has before it.
        is_phrase = bool(run and after) and pair[0] > 0 and sum(inside) <= _LONGEST_PHRASE
        if not after.strip(".!?") and not is_phrase:
            end = len(target.text.rstrip(".!?。 ") if after else target.text)
        is_first = not source.text[: max(pair[0], 0)].strip(_QUOTES)
        return 0 if is_first else start, end

    def _styled(self, mark: str, side: int) -> str:
        language = self.language.partition("-")[0]
        if mark in "'‘’‚":  # the partner of a double one
            mark = '"'
        if mark not in _QUOTES or language not in _STYLE_OF:
            return mark
        mark, space = _STYLE_OF[language][side], " " * (language == "fr")
        return space + mark if side else mark + space

    def _closer(self, opener: str) -> str:
        own = self._styled('"', 0).strip() == opener
        return self._styled('"', 1).strip() if own else _CLOSERS.get(opener, opener)[0]

    def _opener(self, closer: str) -> str:
        if self._styled('"', 1).strip() == closer:
            return self._styled('"', 0).strip()
        return next((first for first, last in _CLOSERS.items() if last[0] == closer), closer)


def pair_edits(alignment: WordAlignment, language: str) -> list[Edit]:
    repairer = PairRepairer(alignment, language)
    return [edit for family in _FAMILIES for edit in repairer.edits(family)]


def curled(text: str, language: str) -> list[Edit]:
    """Edits that turn straight quotation marks into the language's own."""
    language, marks = language.partition("-")[0], _read(text, _QUOTES)
    style, space = _STYLE_OF.get(language, "“”"), " " * (language == "fr")
    opening = [*marks.opening, *(first for first, _ in marks.pairs)]
    closing = [*marks.closing, *(last for _, last in marks.pairs)]
    return [
        _removal(text, at, opens=opens)._replace(text=mark)
        for places, opens, mark in [
            (opening, True, style[0] + space),
            (closing, False, space + style[1]),
        ]
        for at in places
        if text[at] == '"'
    ]


def singles_curled(text: str, language: str) -> list[Edit]:
    style = "‚‘" if _STYLE_OF.get(language.partition("-")[0]) == "„“" else "‘’"
    pairs = (each.span() for each in _SINGLE_PAIR.finditer(text))
    return [
        Edit(at, at + 1, mark)
        for start, end in pairs
        for at, mark in zip((start, end - 1), style, strict=True)
        if text[at] == "'"
    ]


def added_asides(alignment: WordAlignment) -> list[Edit]:
    """Edits that remove words in brackets that translate nothing. Models learn "(in English)" and
    the like from the lists of references on the web."""
    source, target = alignment.source, alignment.target
    if not source.words or _BRACKET.search(source.text):
        return []
    given = {word.casefold() for word in source.strings if word[0].isalnum()}
    edits = []
    for aside in _ASIDE.finditer(target.text):
        inside = [aside.start() <= start < aside.end() for start, _ in target.words]
        words = {word.casefold() for word in compress(target.strings, inside)}
        counterparts = alignment.strengths.argmax(axis=0).tolist()
        is_needed = any(
            inside[row] and word[0].isalnum()
            for word, row in zip(source.strings, counterparts, strict=True)
        )
        if not is_needed and given.isdisjoint(words):
            edits.append(Edit(*aside.span(), ""))
    return edits


def _is_marked(text: str, span: Span, family: str) -> bool:
    """Whether some words hold a mark of the family, or already stand in quotation marks."""
    start, end = span
    if any(each in family for each in text[start:end]):
        return True
    if family != _QUOTES:
        return False
    before, after = text[:start].rstrip(" ")[-1:], text[end:].lstrip(" ")[:1]
    if before and after and before in _QUOTES and after in _QUOTES:
        return True
    near = max(start - 1, 0), end + 2
    return bool(_SINGLE_OPENER.search(text, *near) or _SINGLE_CLOSER.search(text, *near))


def _padding(text: str, at: int) -> str:
    return " " * (text[at : at + 1] == " ")


def _word_end(text: str, at: int) -> int:
    word = regex.compile(r"\W*+\w*+").match(text, at + 1)
    return word.end() if word else at + 1


def _removal(text: str, at: int, *, opens: bool) -> Edit:
    """An edit that removes a mark, and the space inside it if French has put one there."""
    if opens:
        return Edit(at, at + 1 + len(_padding(text, at + 1)), "")
    return Edit(at - len(_padding(text, at - 1)), at + 1, "")
