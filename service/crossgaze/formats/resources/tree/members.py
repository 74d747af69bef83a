"""The tree that most resource formats are read into: keys and values, as spans of the file."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.resources.resource import REPEAT, ExistingTranslation, TextFile
from crossgaze.formats.resources.strings import Dialect, SourceString
from crossgaze.text.spans import Edit, Span

MOST_DEPTH = 100

# A `text` is translated, and a `copied` value is copied from the source. A `note`, such as a
# description, is written once with what it describes. `sync` leaves a `private` member out.
Role = Literal["text", "copied", "note", "private"]

COMMENTS = re.compile(r"/\*.*?\*/|<!--.*?-->|(?:[#!]|//)[^\r\n]*+", re.DOTALL)
_COMMENT_OR_COMMA = re.compile(r"(?:#|//)[^\r\n]*+|/\*.*?\*/|,", re.DOTALL)
_COMMENT_AFTER = re.compile(r"[ \t]*+(?:(?:#|//)[^\r\n]*+|/\*[^\r\n]*?\*/)(?=[ \t]*+[\r\n])|")
_BLANK_LINE = re.compile(
    r"""/\*.*?(?:\*/|\Z) | <!--.*?(?:-->|\Z) | (?:[#!]|//)[^\r\n]*+
    | (?P<blank>(?:\r{0,2}+\n[ \t]*+){2,}+)""",
    re.DOTALL | re.VERBOSE,
)
_MOST_INDENT = 200


@dataclass(slots=True)
class Value:
    """The string or literal of a member. A subclass adds what a bilingual format has."""

    span: Span
    text: str  # without the file's quotes and escapes
    spell: Callable[[str], str] = str  # adds the quotes and escapes to a new text

    def source_string(self, dialect: Dialect) -> SourceString:
        return SourceString(self.text, dialect)

    @property
    def given(self) -> str | None:
        """The translation that stands beside it, in a bilingual file."""
        return None

    @property
    def canonical(self) -> str:
        """Its translation, the same however a tool spells or wraps it."""
        return self.text

    @property
    def notes(self) -> tuple[str, ...]:
        """The comments that stand within it."""
        return ()

    def as_translation(self, source: "Value | None", dialect: Dialect) -> ExistingTranslation:
        """What it holds as a value of a translated file. `source` is the source file's value."""
        text = self.source_string(dialect).text
        return ExistingTranslation((self.text,), canonical=(self.canonical,), unescaped=(text,))

    def edits(self, translation: str | None, source: "Value") -> list[Edit]:
        """The edits that make it the translation of `source`. None keeps its present text."""
        if translation is None or translation == self.text:
            return []
        return [Edit(*self.span, self.spell(translation))]


class PluralForm(NamedTuple):
    family: str  # which its sibling forms share
    category: str
    span: Span  # of the category's name
    is_ordinal: bool = False


@dataclass(slots=True, eq=False)
class Member:
    """A node of the tree: a key with its value or its children, like a JSON object's member."""

    key: str
    start: int
    end: int
    value: Value | None = None
    role: Role = "text"
    children: "Sequence[Member]" = ()
    separator: str = ""  # between its children
    is_list: bool = False
    is_item: bool = False  # its key is only its place
    anchor: str | None = None  # in YAML
    key_end: int = 0
    form: PluralForm | None = None
    describes: str | None = None  # the key of the sibling that a note goes with
    edits: Sequence[Edit] = ()  # outside its value and its children, such as a language's name
    notes: "Sequence[Member]" = ()  # the siblings that describe it
    source: tuple[str, ...] = ()  # its entry's `source`, if it is in a source file
    # The rest is filled in with `adopt`.
    lead: str = ""  # the space and the comments before it
    after: str | None = None  # up to and with the separator, unless it is the last
    inside: Span = field(default=(0, 0))  # from its first child's comments to its last child's end

    def child(self, key: str) -> "Member | None":
        return next((each for each in self.children if each.key == key), None)

    def comments(self, file: TextFile) -> tuple[str, ...]:
        """The comments above the member and after it on its line, which are removed with it."""
        end = self.value.span[1] if self.value else self.end
        around = f"{self.lead}\n{file.text[end : self.end]}\n{self.after or ''}"
        notes = tuple(" ".join(file.text[each.start : each.end].split()) for each in self.notes)
        if not around.strip(" \t\r\n,;"):
            return notes
        return (*COMMENTS.findall(around, len(split_lead(self.lead)[0])), *notes)

    def adopt(
        self, children: "list[Member]", file: TextFile, opening: int, spacing: str | None = None
    ) -> "Member":
        """Take the children, and give each the space and the comments around it.

        The first child's comments may start at `opening`. `spacing` is put between children if
        there is only one to go by.
        """
        self.children = children
        if not children:
            return self
        for before, child in pairwise(children):
            checkpoint()
            gap = file.text[before.end : child.start]
            cut = _separator_end(gap, self.separator)
            before.after, child.lead = gap[:cut], gap[cut:]
        first, comments = children[0], ""
        # A file's own heading must not leave with its first key.
        if len(children) > 1 and children[1].lead.strip():
            comments = split_lead(file.text[opening : first.start])[1].lstrip()
        self.inside = first.start - len(comments), children[-1].end
        first.lead = _spacing(children, file, self.inside[0], spacing) + comments
        _tell_apart(children)
        return self


def too_deep(most: int = MOST_DEPTH) -> str:
    return f"keys are nested more than {most} levels deep"


def split_lead(lead: str) -> tuple[str, str]:
    """The comments that a blank line sets off, and the rest, which belongs to the member."""
    cut = max((each.start() for each in _BLANK_LINE.finditer(lead) if each["blank"]), default=0)
    return lead[:cut], lead[cut:]


def _tell_apart(children: list[Member]) -> None:
    """Number the repeated keys. The last keeps the bare key, since programs use that one."""
    if len({each.key for each in children} - {""}) == len(children):
        return
    totals, seen = Counter(each.key for each in children), Counter[str]()
    for child in children:
        key = child.key
        number = totals[key] - 1 - seen[key] if key else seen[key]
        child.key += f"{REPEAT}{number}" if number else ""
        child.is_item |= not key or totals[key] > 1
        seen[key] += 1


def _separator_end(gap: str, separator: str) -> int:
    """Where the separator ends, together with any comment that follows a comma on its line."""
    if separator != ",":
        return len(separator)
    if gap.strip() == ",":
        return gap.index(",") + 1
    end = next((each.end() for each in _COMMENT_OR_COMMA.finditer(gap) if each[0] == ","), 0)
    comment = _COMMENT_AFTER.match(gap, end)
    return comment.end() if comment else end


def _spacing(children: list[Member], file: TextFile, start: int, otherwise: str | None) -> str:
    if len(children) > 1:
        lead = children[1].lead
        return lead[: len(lead) - len(lead.lstrip())]
    if otherwise is not None:
        return otherwise
    column = file.column_at(start)
    indent = file.text[start - min(column, _MOST_INDENT) : start]
    return " " if indent.strip() else file.line_end + indent
