"""Carry a message's format arguments through a translation that may reorder them.

The grammars here are exact, each for one programming language, since a wrong argument crashes a
program. Those in text/preprocess/protected.py only guess what is an argument in prose.
"""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from crossgaze.formats.quoting import with_braces_alone_quoted, with_quotations_intact
from crossgaze.text.document import Argument, Document
from crossgaze.text.language.icu_choices import QUOTED
from crossgaze.text.preprocess.protected import protected_spans
from crossgaze.text.spans import Edit, Mapped
from crossgaze_base.textfile import unreadable

# A flag names a string's syntax, as in gettext. These are for platforms that have no such flag.
NUMBERED_PRINTF, ORDERED_PRINTF, MESSAGE_FORMAT = "numbered printf", "ordered printf", "java-format"
BRACE_FORMAT, QT_FORMAT = "python-brace-format", "qt arguments"
_DOUBTFUL_PRINTF = "doubtful printf"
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
# An app's strings have no flag, so only the unmistakable forms of printf count as arguments.
_USUAL_PRINTF = re.compile(
    r"""%%|%arg\b|%n|%(?:\d++\$)?(?:\#@\w++@ | [-+0,\#]{0,2}+\d{0,2}+(?:\.(?:\d++|\*))?
    (?:(?:hh?|ll?|[qzt])?[diux]|l?[feg]|t[A-Za-z]|[@sScCXbo]))""",
    re.VERBOSE,
)
_ANY_PRINTF = re.compile(
    rf"{_USUAL_PRINTF.pattern}|%[-+\#\d$.*]{{0,8}}+[hlqLz]*+[A-Za-z]", re.VERBOSE
)
_TAKES_TEXT = re.compile(r"%[s@]|#@\w++@")
_ESCAPED_ADDRESS = re.compile(r"://\S{0,500}?%[0-9A-Fa-f]{2}")
# A quotation matches too, so that what looks like an argument inside one is passed over.
_JAVA = re.compile(QUOTED + r"|\{\d(?:[^{}]++|\{[^{}]*+\})*+\}")
# Neither printf's %1$s nor a variable such as %name% is an argument of Qt's.
_QT = re.compile(r"%L?(?:[1-9]\d?+(?!\$[sd])|n(?![a-z]{3}))")
# These syntaxes can number their arguments, as in %2$s.
_NUMBERING = {
    **{
        f"{name}-format": _PRINTF
        for name in ("c", "objc", "php", "awk", "perl", "tcl", "javascript")
    },
    "java-printf-format": _USUAL_PRINTF,
    NUMBERED_PRINTF: _USUAL_PRINTF,
}
_SYNTAXES = {
    **_NUMBERING,
    "gcc-internal-format": _GCC,
    "gfc-internal-format": _GCC,
    "python-format": _PYTHON,
    BRACE_FORMAT: _BRACES,
    QT_FORMAT: _QT,
    MESSAGE_FORMAT: _JAVA,
    ORDERED_PRINTF: _USUAL_PRINTF,
    _DOUBTFUL_PRINTF: _ANY_PRINTF,
}
MISPLACED = "unnamed arguments cannot be reordered, so they keep the source's order; check them"
_MOST_ARGUMENTS = 1000
_LITERALS = ("%%", "{{", "}}")
_NUMBER = re.compile(r"(?:[diufg]|(?<!%)>|\b(?:n|num|count)\}|:[NFDCP]\d?\}|^%L?n|^%L\d++)$")
# An argument without a name or a number, which takes whichever value comes next.
_IN_TURN = re.compile(r"%(?!\(|\d++\$|L?(?:\d++|n)\Z|[mn']|arg\b|<[^%]*+%>)|\{[}:!]")

# Where each argument starts in a translation, with its index in the source.
Places = Sequence[tuple[int, int]]


def printf_flags(text: str, usual: str) -> tuple[str, ...]:
    """Guess a string's flag. It is `usual` if every per cent sign is plainly part of printf."""
    if "%" not in text or _ESCAPED_ADDRESS.search(text):
        return ()
    if "%" not in _USUAL_PRINTF.sub("", text):
        return (usual,)
    return (_DOUBTFUL_PRINTF,) if _TAKES_TEXT.search(text) else ()


def check_argument_count(text: str, flags: Collection[str], file: str, line: int) -> None:
    """Each argument takes some hundred bytes while its string is being translated."""
    may_have = text.count("%") + text.count("{") > _MOST_ARGUMENTS
    if may_have and len(Message(text, flags).arguments) > _MOST_ARGUMENTS:
        raise unreadable(file, line, f"a string has over {_MOST_ARGUMENTS} format arguments")


class Message:
    """A program's string, with the arguments that its flags declare."""

    def __init__(self, text: str, flags: Collection[str]) -> None:
        flag = next((each for each in flags if each in _SYNTAXES), "")
        self._syntax, self._can_number = _SYNTAXES.get(flag), flag in _NUMBERING
        # msgfmt demands the same line breaks at both ends.
        self.core = text.strip()
        self._before = text[: len(text) - len(text.lstrip())]
        self._after = text[len(self._before) + len(self.core) :]
        if self._syntax is _JAVA:
            self.core = with_braces_alone_quoted(self.core)
        matches = self._syntax.finditer(self.core) if self._syntax else ()
        self._spans = [x.span() for x in matches if x[0] not in _LITERALS and x[0][0] != "'"]
        self.arguments = [self.core[start:end] for start, end in self._spans]

    @property
    def placeholders(self) -> list[Argument]:
        """The arguments that a flag declares, or without a flag, whatever looks like one."""
        if self._syntax:
            pairs = zip(self._spans, self.arguments, strict=True)
            return [Argument(span, bool(_NUMBER.search(each))) for span, each in pairs]
        found = (each for each in protected_spans(self.core) if self.core[each.start] in "%{$:")
        return [Argument((start, end), kind == "number") for start, end, kind in found]

    def document(self, parse: Callable[[str], Document]) -> Document:
        # Arguments are blanked, since the reader would take %<PRIu64> or {a_b_} for markup.
        blanks = (Edit(start, end, "%".ljust(end - start, "0")) for start, end in self._spans)
        blanked = Mapped.verbatim(self.core).edited(blanks).text
        arguments = self.placeholders if self._syntax else []
        document = replace(parse(blanked), source=self.core, arguments=arguments)
        return replace(document, doubles_apostrophes=True) if self._syntax is _JAVA else document

    def restored(self, translation: str, places: Places) -> str | None:
        """The translation in this syntax, or None if it is empty or its arguments are wrong."""
        order = [index for _, index in places]
        if sorted(order) != list(range(len(self.arguments))):
            return None
        parts, done = [], 0
        for (start, index), argument in zip(places, self._written(order), strict=True):
            parts += [self._escaped(translation[done:start]), argument]
            done = start + len(self.arguments[index])
        text = "".join([*parts, self._escaped(translation[done:])]).strip()
        if self._syntax is _JAVA:
            text = with_quotations_intact(text, self.core, is_pattern=True)
        return self._before + text + self._after if text or not self.core else None

    def misplaces(self, places: Places) -> bool:
        """Whether the translation wants an order that the syntax cannot express."""
        order = [index for _, index in places]
        return not self._can_number and self._reorders(order)

    def can_replace(self, other: "Message", *, may_omit: bool) -> bool:
        """Whether a program can format this with the other's arguments."""
        # In Apple's plurals, each form may refer to other variables for the same argument.
        own, given = (
            Counter(re.sub(r"(?<=#@)\w++", "", argument) for argument in each.arguments)
            for each in (self, other)
        )
        # Python's % fails on a tuple with items to spare.
        takes_all = self._syntax is _PYTHON and any(map(_IN_TURN.match, given))
        return own <= given if may_omit and not takes_all else own == given

    def _reorders(self, order: list[int]) -> bool:
        in_turn = [at for at in order if _IN_TURN.match(self.arguments[at])]
        return in_turn != sorted(in_turn)

    def _written(self, order: list[int]) -> list[str]:
        if not self._reorders(order):
            return [self.arguments[at] for at in order]
        if not self._can_number:
            return self.arguments
        numbers, numbered = itertools.count(1), []
        for argument in self.arguments:
            if _IN_TURN.match(argument):  # a width of * takes an argument before the value does
                rest = re.sub(r"\*", lambda _: f"*{next(numbers)}$", argument[1:])
                argument = f"%{next(numbers)}${rest}"
            numbered.append(argument)
        return [numbered[at] for at in order]

    def _escaped(self, text: str) -> str:
        """Double each % or brace that the model wrote, so that it starts no argument."""
        if self._syntax in (None, _JAVA, _QT, _ANY_PRINTF):
            return text
        signs = r"(\{)\{?|(\})\}?" if self._syntax is _BRACES else "(%)%?"
        return re.sub(signs, lambda match: match[0][0] * 2, text)
