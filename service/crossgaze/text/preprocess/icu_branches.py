"""Spell out a sentence that holds ICU choices as one whole sentence for each case of the target.

The choices move outwards, since the words around them may have to agree with each branch.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from crossgaze.text.inline.block import Block, Change, Syntax
from crossgaze.text.language.cldr import plural_rule
from crossgaze.text.language.icu_choices import NAME, QUOTED, QUOTED_NAME, Choice, choices
from crossgaze.text.language.plurals import CATEGORIES, counts_by_category, spelt_count
from crossgaze.text.spans import OBJECT, Edit, Mapped, Span

MOST_CASES = 64
_SPECIAL = re.compile(f"{QUOTED_NAME}|{QUOTED}")
# Braces that touch share one quotation, since '' between two would stand for an apostrophe.
_TO_QUOTE = re.compile("[{}](?:'*+[{}])*+|'")
# Flutter has one case for each of these numbers and its category, under either name.
_FLUTTER_NUMBERS = {"zero": 0, "one": 1, "two": 2}
_FLUTTER_CASES = {f"={number}": category for category, number in _FLUTTER_NUMBERS.items()}
_COUNT = re.compile(rf"{QUOTED}|\{{\s*+(?P<name>{NAME})\s*+(?:,\s*+number[^{{}}]*+)?\}}|#")


class Turn(NamedTuple):
    """The step between two cases of a choice. It writes ICU's `syntax` and then, if it has `edits`,
    starts the sentence again with them."""

    span: Span
    syntax: str
    edits: list[Edit] | None = None


class Case(NamedTuple):
    """The sentence for one combination of branches, with the numbers to show for its counts."""

    turn: Turn
    block: Block
    counts: dict[int, str]


class _Pick(NamedTuple):
    """One branch that the translation needs, and the source's branch that it is made from."""

    key: str  # in the translation
    branch: str  # in the source
    number: float | None = None
    spelt: Span | None = None  # of the source's word, such as "one", that the count replaces


@dataclass(frozen=True)
class _Path:
    """The sentence, with the branches that have been taken so far."""

    content: Mapped
    holes: tuple[Span, ...] = ()
    # Each choice, what was picked, and its branch's span of the source.
    taken: tuple[tuple[Choice, _Pick, Span], ...] = ()
    innermost: str = ""  # the name that # stands for in the translation


class _Unwritable(Exception):
    """The sentence has too many cases, or a # that cannot move."""


@dataclass(frozen=True)
class MessageSyntax(Syntax):
    """ICU's quoting, on top of the format's own escapes."""

    outer: Syntax | None
    always_doubles: bool

    def escape(self, text: str) -> list[Edit]:
        edits = {each.start: each for each in self.outer.escape(text)} if self.outer else {}
        for match in _TO_QUOTE.finditer(text):
            if match[0] != "'":
                for at in range(*match.span()):
                    sign = "''" if text[at] == "'" else text[at]
                    quoted = "'" * (at == match.start()) + sign + "'" * (at + 1 == match.end())
                    edits.setdefault(at, Edit(at, at + 1, quoted))
            elif self.always_doubles or not text[match.end() : match.end() + 1].isalpha():
                edits.setdefault(match.start(), Edit(*match.span(), "''"))
        return sorted(edits.values())

    def repair(self, changes: list[Change], text: str, source: str, span: Span) -> list[Change]:
        return self.outer.repair(changes, text, source, span) if self.outer else changes


def unquoted(content: Mapped) -> Mapped:
    found = _SPECIAL.finditer(content.text)
    return content.edited(Edit(*each.span(), "'" if each[0] == "''" else OBJECT) for each in found)


@dataclass
class Brancher:
    """Expands one sentence with choices into its cases."""

    sentence: Block
    span: Span
    languages: tuple[str, str]
    is_flutter: bool = False
    _cases: list[Case] = field(default_factory=list)
    _syntax: str = ""  # not yet written

    def cases(self) -> tuple[list[Case], Turn] | None:
        """The cases and the turn that ends them. None if there is no choice, or it cannot
        expand."""
        try:
            self._follow(_Path(self.sentence.content))
        except _Unwritable:
            return None
        return (self._cases, Turn(self.span, self._syntax)) if self._syntax else None

    def _follow(self, path: _Path) -> None:
        choice = next(choices(path.content.text), None)
        if choice is None:
            self._end(path)
        elif len(path.taken) >= MOST_CASES:
            raise _Unwritable
        elif known := self._decided(choice, path):
            self._follow(_taking(path, choice, known))
        else:
            offset = f"offset:{choice.offset} " if choice.offset else ""
            self._syntax += f"{{{choice.name}, {choice.kind}, {offset}"
            path = replace(path, innermost="" if choice.kind == "select" else choice.name)
            for index, pick in enumerate(self._picks(choice, path.content)):
                self._syntax += f"{' ' * bool(index)}{pick.key} {{"
                self._follow(_taking(path, choice, pick))
                self._syntax += "}"
            self._syntax += "}"

    def _decided(self, choice: Choice, path: _Path) -> _Pick | None:
        """The branch that an earlier choice by the same argument settles, if there is one."""
        named = {key for key in choice.branches if choice.kind == "select" or key[0] == "="}
        named |= choice.branches.keys() & ({"zero", "two"} if self._as_flutter(choice) else ())
        for earlier, pick, _ in path.taken:
            is_alike = earlier[1:4] == choice[1:4]
            if is_alike and named <= earlier.branches.keys():
                own = pick.key if pick.key in named else "other"
                if pick.number is not None and pick.key not in named:
                    own = self._branch_for(choice, pick.number)
                return pick._replace(branch=own)
        return None

    def _picks(self, choice: Choice, content: Mapped) -> Iterator[_Pick]:
        if choice.kind == "select":
            yield from (_Pick(key, key) for key in choice.branches)
            return
        texts = {key: content.text[slice(*span)] for key, span in choice.branches.items()}
        counting = {key for key, text in texts.items() if _count_in(text, choice)}
        if self._as_flutter(choice):
            yield from self._flutter_picks(choice, content, counting)
            return
        exact: dict[float, str] = {}
        number: float
        for key in choice.branches:
            if key[0] == "=":
                number = int(key[1:]) - choice.offset if re.fullmatch("=[0-9]{1,9}", key) else -1
                exact[number] = key
                yield _Pick(key, key, number if number >= 0 else None)
        is_ordinal = choice.kind == "selectordinal"
        for category, numbers in counts_by_category(self.languages[1], ordinal=is_ordinal).items():
            number, *rest = [each for each in numbers if each not in exact] or numbers[:1]
            branch = self._branch_for(choice, number)
            if rest and branch not in counting and "other" in counting:
                # "One file" will not do for a category that also serves 0 or 21.
                yield _Pick(f"={number + choice.offset}", branch, number)
                number, branch = rest[0], "other"
            yield _Pick(category, branch, number)

    def _as_flutter(self, choice: Choice) -> bool:
        """Other tools read ARB files too. A choice that Flutter would refuse is for one of them."""
        keys = (key in CATEGORIES or key in _FLUTTER_CASES for key in choice.branches)
        return self.is_flutter and choice.kind == "plural" and not choice.offset and all(keys)

    def _flutter_picks(
        self, choice: Choice, content: Mapped, counting: set[str]
    ) -> Iterator[_Pick]:
        """Flutter shows `=1` for all of the category `one`, so in Russian for 21 too."""
        given, counts = _flutter_keys(choice), counts_by_category(self.languages[1], ordinal=False)
        exact = {
            case: number
            for case, number in _FLUTTER_NUMBERS.items()
            if case in counts or (case in given and (given[case] != case or case not in counting))
        }
        for case in (each for each in CATEGORIES if each in counts or each in exact):
            taken = {number for other, number in exact.items() if other != case}
            numbers = counts.get(case) or [exact[case]]
            number, *rest = [each for each in numbers if each not in taken] or numbers[:1]
            branch = self._branch_for(choice, number)
            if not rest:
                yield _Pick(given.get(case, case), branch, number)
            elif branch in counting or "other" not in counting:
                yield _Pick(case, branch, number)
            elif number == 1 and (spelt := _spelt_count(choice, branch, content)):
                yield _Pick(case, branch, number, spelt)
            elif rest == [0]:  # as in French, where 0 can be given a case of its own
                yield from (_Pick("=0", "other", 0), _Pick("=1", branch, number))
            else:
                yield _Pick(case, "other", rest[0])

    def _branch_for(self, choice: Choice, number: float) -> str:
        category = plural_rule(self.languages[0], ordinal=choice.kind == "selectordinal")(number)
        if self._as_flutter(choice):
            given = _flutter_keys(choice)
            return given.get(_FLUTTER_CASES.get(f"={number}", "")) or given.get(category, "other")
        keys = (f"={number + choice.offset}", category, "other")
        return next(key for key in keys if key in choice.branches)

    def _end(self, path: _Path) -> None:
        if len(self._cases) == MOST_CASES:
            raise _Unwritable
        content, counts, signs = path.content, {}, []
        edits = [Edit(*hole, "") for hole in path.holes]
        plurals = [each for each in reversed(path.taken) if each[0].kind != "select"]
        for choice, pick, (first, last) in plurals:
            if pick.spelt and first <= pick.spelt[0] < last:
                signs.append(Edit(*content.locate(*pick.spelt), OBJECT))
                edits.append(Edit(*pick.spelt, f"{{{choice.name}}}"))
                counts[pick.spelt[0]] = str(pick.number)
        for match in _COUNT.finditer(content.text):
            start, end = content.origin(*match.span())
            for choice, pick, (first, last) in plurals:
                is_sign = match[0] == "#" and first <= start < last
                if is_sign:
                    signs.append(Edit(*match.span(), OBJECT))
                    edits += _respelt(choice, path, (start, end))
                if is_sign or match["name"] == choice.name:
                    if pick.number is not None:
                        counts[start] = str(pick.number + (0 if is_sign else choice.offset))
                    break
            else:
                # It is plain text, which is now in a plural. To Flutter it is plain there too.
                if match[0] == "#" and path.innermost and not self.is_flutter:
                    signs.append(Edit(*match.span(), OBJECT))
                    edits.append(Edit(start, end, "'#'"))
        codes = [
            code
            for code in self.sentence.codes
            if not any(start <= code.span[0] < end for start, end in path.holes)
        ]
        block = replace(self.sentence, content=unquoted(content.edited(sorted(signs))), codes=codes)
        self._cases.append(Case(Turn(self.span, self._syntax, edits), block, counts))
        self._syntax = ""


def _count_in(branch: str, choice: Choice) -> re.Match[str] | None:
    found = _COUNT.finditer(branch)
    return next((each for each in found if each[0] == "#" or each["name"] == choice.name), None)


def _flutter_keys(choice: Choice) -> dict[str, str]:
    """The source's key for each of Flutter's cases. Of two for one case, it takes the later."""
    return {_FLUTTER_CASES.get(key, key): key for key in choice.branches}


def _spelt_count(choice: Choice, branch: str, content: Mapped) -> Span | None:
    singular, plural = (content.cut(*choice.branches[key]) for key in (branch, "other"))
    count = _count_in(plural.text, choice)
    found = spelt_count(singular.text, plural.text[: count.start()].lstrip()) if count else None
    return singular.origin(*found) if found else None


def _respelt(choice: Choice, path: _Path, span: Span) -> list[Edit]:
    """Write # as its argument where it has left its own choice, since it works only there."""
    if choice.name == path.innermost:
        return []
    if choice.offset:
        raise _Unwritable
    return [Edit(*span, f"{{{choice.name}, number}}")]


def _taking(path: _Path, choice: Choice, pick: _Pick) -> _Path:
    content, (start, end), (first, last) = path.content, choice.span, choice.branches[pick.branch]
    holes = content.origin(start, first), content.origin(last, end)
    return replace(
        path,
        content=Mapped.join([content.cut(0, start), content.cut(first, last), content.cut(end)]),
        holes=(*path.holes, *holes),
        taken=(*path.taken, (choice, pick, (holes[0][1], holes[1][0]))),
    )
