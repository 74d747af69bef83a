"""Carry a message's format arguments through a translation that may reorder them."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from crossgaze.text.document import Argument, Document
from crossgaze.text.markup import TextFormat
from crossgaze.text.source.protected import protected_spans
from crossgaze.text.spans import Edit, Mapped

_PRINTF = re.compile(
    r"""%%|%(?:\d++\$)?(?:[-+\ \#0']|I(?=[\d.diu]))*+(?:\d++|\*(?:\d++\$)?)?
    (?:\.(?:\d++|\*(?:\d++\$)?)?)?(?:<PRI\w++>|(?:hh|ll|[hlLqjzZt](?=[diouxXeEfFgGaAcsn]))?[A-Za-z@])
    """,
    re.VERBOSE,
)
_PYTHON = re.compile(r"%%|%(?:\([^()]*+\))?[-+ #0]*+(?:\d++|\*)?(?:\.(?:\d++|\*)?)?[hlL]?[A-Za-z]")
_GCC = re.compile(
    r"%%|%<(?:(?!%[<>]).)*+%>|%(?:\d++\$)?[q+#]*+(?:\.(?:\*|\d++))?(?:ll?|w|z)?[A-Za-z'{}]"
)
_BRACES = re.compile(r"\{\{|\}\}|\{(?:[^{}]++|\{[^{}]*+\})*+\}")
# These can number their arguments, as in %2$s.
_NUMBERING = ("c", "objc", "php", "awk", "perl", "tcl", "javascript")
_SYNTAXES = {
    **{f"{language}-format": _PRINTF for language in _NUMBERING},
    "gcc-internal-format": _GCC,
    "gfc-internal-format": _GCC,
    "python-format": _PYTHON,
    "python-brace-format": _BRACES,
}
_LITERALS = ("%%", "{{", "}}")
_NUMBER = re.compile(r"(?:[diufg]|(?<!%)>|\b(?:n|num|count)\})$")
_IN_TURN = re.compile(
    r"%(?!\(|\d++\$|[m']|<[^%]*+%>)|\{[}:!]"
)  # takes whichever argument comes next


# Where each argument starts in a translation, with its index in the source.
Places = Sequence[tuple[int, int]]


class Message:
    """A msgid, with the arguments that its entry's flags declare."""

    def __init__(self, text: str, flags: Collection[str]) -> None:
        self._syntax = next((_SYNTAXES[flag] for flag in flags if flag in _SYNTAXES), None)
        # msgfmt demands the same line breaks at both ends.
        self.core = text.strip()
        self._before = text[: len(text) - len(text.lstrip())]
        self._after = text[len(self._before) + len(self.core) :]
        matches = self._syntax.finditer(self.core) if self._syntax else ()
        self._matches = [each for each in matches if each[0] not in _LITERALS]
        self.arguments = [each[0] for each in self._matches]

    @property
    def placeholders(self) -> list[Argument]:
        """Its arguments, or where no flag declares any, what looks like one."""
        if self._syntax:
            return [Argument(each.span(), bool(_NUMBER.search(each[0]))) for each in self._matches]
        found = (each for each in protected_spans(self.core) if self.core[each.start] in "%{$:")
        return [Argument((start, end), kind == "number") for start, end, kind in found]

    def document(self, text_format: TextFormat, target: str) -> Document:
        # Blanked for the reader, which would take %<PRIu64> or {a_b_} for markup.
        blanks = (Edit(*each.span(), "%".ljust(len(each[0]), "0")) for each in self._matches)
        blanked = Mapped.verbatim(self.core).edited(blanks).text
        arguments = self.placeholders if self._syntax else []
        return replace(text_format.parse(blanked, target), source=self.core, arguments=arguments)

    def restored(self, translation: str, places: Places) -> str | None:
        """As the syntax demands it. None if it is empty, or lacks or repeats an argument."""
        order = [index for _, index in places]
        if sorted(order) != list(range(len(self.arguments))):
            return None
        parts, done = [], 0
        for (start, index), argument in zip(places, self._written(order), strict=True):
            parts += [self._escaped(translation[done:start]), argument]
            done = start + len(self.arguments[index])
        text = "".join([*parts, self._escaped(translation[done:])]).strip()
        return self._before + text + self._after if text or not self.core else None

    def misplaces(self, places: Places) -> bool:
        """Whether the translation wants an order that the syntax cannot express."""
        order = [index for _, index in places]
        return self._syntax in (_PYTHON, _BRACES, _GCC) and self._reorders(order)

    def can_replace(self, other: "Message", *, may_omit: bool) -> bool:
        """Whether a program can format this with the other's arguments."""
        own, given = Counter(self.arguments), Counter(other.arguments)
        # Python's % fails on a tuple with items to spare.
        takes_all = self._syntax is _PYTHON and any(map(_IN_TURN.match, given))
        return own <= given if may_omit and not takes_all else own == given

    def _reorders(self, order: list[int]) -> bool:
        in_turn = [at for at in order if _IN_TURN.match(self.arguments[at])]
        return in_turn != sorted(in_turn)

    def _written(self, order: list[int]) -> list[str]:
        if not self._reorders(order):
            return [self.arguments[at] for at in order]
        if self._syntax is not _PRINTF:
            return self.arguments
        numbers, numbered = itertools.count(1), []
        for argument in self.arguments:
            if _IN_TURN.match(argument):  # a width of * takes an argument before the value does
                rest = re.sub(r"\*", lambda _: f"*{next(numbers)}$", argument[1:])
                argument = f"%{next(numbers)}${rest}"
            numbered.append(argument)
        return [numbered[at] for at in order]

    def _escaped(self, text: str) -> str:
        """A sign that the model wrote must not start an argument."""
        if not self._syntax:
            return text
        signs = r"(\{)\{?|(\})\}?" if self._syntax is _BRACES else "(%)%?"
        return re.sub(signs, lambda match: match[0][0] * 2, text)
