"""Write a source's tree of members with new values, alone or into a translated file's tree."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.resources.resource import Changes, Key, TextFile, Texts, Values
from crossgaze.formats.resources.tree.members import Member, split_lead
from crossgaze.text.spans import Edit, with_edits

_COMMENTS = re.compile(
    r"/\*.*?\*/|<!--.*?-->|^[ \t]*+(?:[#!]|//)[^\r\n]*+", re.DOTALL | re.MULTILINE
)
_DECLARATION = re.compile(r"<\?xml[^>]*+>\s*+")
_LINE_END = re.compile(r"\r*\n|\r")


class _Row(NamedTuple):
    key: str
    lead: str
    text: str
    after: str | None


@dataclass(frozen=True)
class Merger:
    """The writer of a tree of members. A translated file keeps its own order and comments."""

    source: TextFile
    base: TextFile
    changes: Changes
    is_indented: bool
    held: Values | None = None
    keeps_private: bool = False
    item_keys: dict[Key, list[str]] = field(default_factory=dict)  # of each list that it merged

    def fresh(self, member: Member, key: Key) -> str:
        """The text of a source's member with its new values, in the source's layout."""
        checkpoint()
        if member.value:
            texts = self.changes.values.get(key) or (self.held or {}).get(key)
            return self._with_value(
                self.source, member, member, key, texts if texts and any(texts) else None
            )
        rows = [
            _Row(
                child.key,
                self._with_comments(child.lead, path, self.source),
                self.fresh(child, path),
                child.after,
            )
            for child in member.children
            if not self._is_left_out(child, path := (*key, child.key))
        ]
        return _with_rows(self.source, member, rows)

    def merged(self, wanted: Member, held: Member | None, key: Key) -> str:
        checkpoint()
        if held is None:
            return self.fresh(wanted, key)
        values = self.changes.values
        if held.role in ("note", "private"):
            return with_edits(self.base.text, held.edits, (held.start, held.end))
        if held.value and wanted.value and (held.role == wanted.role or key not in values):
            return self._with_value(self.base, held, wanted, key, values.get(key))
        if held.children and wanted.children and _are_alike(wanted, held):
            return self._with_rows(held, key, self._rows(wanted, held, key))
        if not self._has_values(wanted, key) and (left := self._left_of(held, key, ())) is not None:
            return left
        self.item_keys.pop(key, None)
        if wanted.children and not (held.value or held.children or held.separator) and not key:
            return self._below_comments(wanted, held)
        return self._moved(self.fresh(wanted, key), wanted, held)

    def _with_value(
        self, file: TextFile, member: Member, wanted: Member, key: Key, texts: Texts | None
    ) -> str:
        edits = [*member.edits, *self._value_edits(member, wanted, key, texts)]
        return with_edits(file.text, edits, (member.start, member.end))

    def _value_edits(
        self, member: Member, wanted: Member, key: Key, texts: Texts | None
    ) -> list[Edit]:
        assert member.value and wanted.value
        return member.value.edits(texts[0] if texts else None, wanted.value)

    def _is_left_out(self, member: Member, key: Key) -> bool:
        if member.role == "private" or not self.changes.omitted:
            return member.role == "private" and not self.keeps_private
        own = [each for each in member.children if each.role != "note"]
        return key in self.changes.omitted or (
            bool(own) and all(self._is_left_out(each, (*key, each.key)) for each in own)
        )

    def _with_comments(self, lead: str, key: Key, file: TextFile) -> str:
        """Add the comments that move with a value, unless the file is all on one line."""
        comments = self.changes.comments.get(key)
        if not (comments and _LINE_END.search(lead)):
            return lead
        new_line = file.line_end + _LINE_END.split(lead)[-1]
        usable = (each for each in comments if _COMMENTS.fullmatch(each) and each not in lead)
        return lead + "".join(each + new_line for each in usable)

    def _with_rows(self, held: Member, key: Key, rows: list[_Row]) -> str:
        self.item_keys[key] = [row.key for row in rows]
        return _with_rows(self.base, held, rows)

    def _has_values(self, member: Member, key: Key) -> bool:
        return key in self.changes.values or any(
            self._has_values(each, (*key, each.key)) for each in member.children
        )

    def _below_comments(self, wanted: Member, held: Member) -> str:
        """Fill a translated file that has only comments. Those stay at the top."""
        comments = _COMMENTS.findall(self.base.text)
        text = self._moved(self.fresh(wanted, ()), wanted, held)
        start = declaration.end() if (declaration := _DECLARATION.match(text)) else 0
        own = (each + self.base.line_end for each in comments if each not in text)
        return text[:start] + "".join(own) + text[start:]

    def _rows(self, wanted: Member, held: Member, key: Key) -> list[_Row]:
        there = {child.key: child for child in held.children}
        own = {child.key: child for child in wanted.children if child.role != "private"}
        added: dict[str | None, list[_Row]] = defaultdict(list)  # by the key that they follow
        last: str | None = None
        for child in own.values():
            if child.key in there:
                last = child.key
            elif child.role != "note" and not self._is_left_out(child, path := (*key, child.key)):
                text = self.fresh(child, path)
                lead, text = (
                    self._moved(each, child, held.children[0]) for each in (child.lead, text)
                )
                lead = self._with_comments(lead, path, self.base)
                added[last].append(_Row(child.key, lead, text, None))
        rows, heading = added[None], ""  # comments that stood apart above a member that is gone
        for child in held.children:
            path = (*key, child.key)
            source = own.get(child.key)
            left = self.merged(source, child, path) if source else self._left_of(child, path, own)
            if left is None:
                heading += split_lead(child.lead)[0]
            else:
                gap = self.base.line_end * bool(heading and child.lead.count("\n") < 2)
                lead = self._with_comments(heading + gap + child.lead, path, self.base)
                rows.append(_Row(child.key, lead, left, child.after))
                heading = ""
            rows += added.get(child.key, ())
        return rows

    def _left_of(self, member: Member, key: Key, wanted: Collection[str]) -> str | None:
        """The text that remains of a member that the source lacks, or None if all of it goes."""
        whole = self.base.text[member.start : member.end]
        if member.role in ("note", "private"):
            return whole if member.describes is None or member.describes in wanted else None
        if member.value:
            return None if key in self.changes.gone else whole
        left = [(each, self._left_of(each, (*key, each.key), ())) for each in member.children]
        if not any(
            text is not None and each.role not in ("note", "private") for each, text in left
        ):
            return None
        rows = [
            _Row(each.key, each.lead, text, each.after) for each, text in left if text is not None
        ]
        return self._with_rows(member, key, rows)

    def _moved(self, text: str, member: Member, beside: Member) -> str:
        """Give a source's text the translated file's line ends, and the indent of `beside`."""
        first, *lines = _LINE_END.split(text)
        if self.is_indented:
            shift = self.base.column_at(beside.start) - self.source.column_at(member.start)
            lines = [_shifted(line, shift) for line in lines]
        elif self.source.line_end == self.base.line_end:
            return text
        return self.base.line_end.join([first, *lines])


def _are_alike(wanted: Member, held: Member) -> bool:
    """Whether the children of one can stand among the other's."""
    return (wanted.is_list, wanted.separator) == (held.is_list, held.separator)


def _shifted(line: str, shift: int) -> str:
    indent = len(line) - len(line.lstrip(" \t"))
    if shift <= 0:
        return line[min(indent, -shift) :]
    return ("\t" if line.startswith("\t") else " ") * shift + line if line else line


def _with_rows(file: TextFile, member: Member, rows: list[_Row]) -> str:
    parts = []
    for index, (_, lead, text, after) in enumerate(rows):
        separator = member.separator if after is None else after
        is_last = index + 1 == len(rows)
        following = file.text[member.inside[1] : member.end] if is_last else rows[index + 1].lead
        separator = separator.replace(member.separator, "", 1) if is_last else separator
        # A comment after the comma runs to the end of its line.
        if separator.strip(member.separator + " \t\r\n") and not _LINE_END.search(following):
            separator += file.line_end
        parts += [lead if index else lead.lstrip(), text, separator]
    edits = [Edit(*member.inside, "".join(parts))] if member.inside[1] else []
    return with_edits(file.text, [*member.edits, *edits], (member.start, member.end))
