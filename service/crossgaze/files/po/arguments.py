"""Carry a message's format arguments through a translation that may reorder them."""

import itertools
import re
from collections import Counter
from collections.abc import Collection

_PRINTF = re.compile(
    r"""%%|%(?:\d++\$)?(?:[-+\ \#0']|I(?=[\d.diu]))*+(?:\d++|\*(?:\d++\$)?)?
    (?:\.(?:\d++|\*(?:\d++\$)?)?)?(?:<PRI\w++>|(?:hh|ll|[hlLqjzZt](?=[diouxXeEfFgGaAcsn]))?[A-Za-z@])
    """,
    re.VERBOSE,
)
_PYTHON = re.compile(r"%%|%(?:\([^()]*+\))?[-+ #0]*+(?:\d++|\*)?(?:\.(?:\d++|\*)?)?[hlL]?[A-Za-z]")
_BRACES = re.compile(r"\{\{|\}\}|\{(?:[^{}]++|\{[^{}]*+\})*+\}")
# These can number their arguments, as in %2$s.
_NUMBERING = ("c", "objc", "php", "awk", "perl", "tcl", "javascript")
_SYNTAXES = {
    **{f"{language}-format": _PRINTF for language in _NUMBERING},
    "python-format": _PYTHON,
    "python-brace-format": _BRACES,
}
_LITERALS = ("%%", "{{", "}}")
_MASK = re.compile(r"%(\d{1,6})\$[sd]")
_IN_TURN = re.compile(r"%(?!\(|\d++\$|m)|\{[}:!]")  # takes whichever argument comes next


class Message:
    """`masked` is the text to translate. Its arguments are numbered, to tell two %s apart."""

    def __init__(self, text: str, flags: Collection[str]) -> None:
        self._syntax = next((_SYNTAXES[flag] for flag in flags if flag in _SYNTAXES), None)
        # msgfmt demands the same line breaks at both ends.
        core = text.strip()
        self._before = text[: len(text) - len(text.lstrip())]
        self._after = text[len(self._before) + len(core) :]
        self.arguments: list[str] = []
        self.masked = self._syntax.sub(self._mask, core) if self._syntax else core

    def restored(self, translation: str) -> str | None:
        """None if the translation is empty, or lacks or repeats an argument."""
        text = translation.strip()
        if self.masked and not text:
            return None
        if self._syntax:
            order = self._order(text)
            if sorted(order) != list(range(len(self.arguments))):
                return None
            parts = _MASK.split(text)
            parts[::2] = map(self._escaped, parts[::2])
            parts[1::2] = self._written(order)
            text = "".join(parts)
        return self._before + text + self._after

    def misplaces(self, translation: str) -> bool:
        """Whether the translation wants an order that the syntax cannot express."""
        return self._syntax in (_PYTHON, _BRACES) and self._reorders(self._order(translation))

    def can_replace(self, other: "Message", *, may_omit: bool) -> bool:
        """Whether a program can format this with the other's arguments."""
        own, given = Counter(self.arguments), Counter(other.arguments)
        # Python's % fails on a tuple with items to spare.
        takes_all = self._syntax is _PYTHON and any(map(_IN_TURN.match, given))
        return own <= given if may_omit and not takes_all else own == given

    def _mask(self, match: re.Match[str]) -> str:
        if match[0] in _LITERALS:
            return match[0]
        self.arguments.append(match[0])
        is_number = re.search(r"(?:[diufg>]|\b(?:n|num|count)\})$", match[0])
        return f"%{len(self.arguments)}${'d' if is_number else 's'}"

    def _order(self, translation: str) -> list[int]:
        return [int(number) - 1 for number in _MASK.findall(translation)]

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
        signs = r"(\{)\{?|(\})\}?" if self._syntax is _BRACES else "(%)%?"
        return re.sub(signs, lambda match: match[0][0] * 2, text)
