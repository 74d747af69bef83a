"""A resource that is a tree of members: its entries, and the merging of two such trees."""

import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

from crossgaze.files.resources.members import Member
from crossgaze.files.resources.resource import Entry, Held, Key, Resource, TextFile, Values
from crossgaze.files.resources.wordings import Dialect, Wording, wordings_by_category
from crossgaze.text.language.plurals import CATEGORIES
from crossgaze.text.spans import Edit, with_edits
from crossgaze.work import pause

_LINE_END = re.compile(r"\r*\n|\r")


class Tree(Resource):
    dialect: ClassVar[Dialect] = Dialect()
    is_indented: ClassVar[bool] = False  # so a member's lines can be moved sideways

    @abstractmethod
    def _parse(self, file: TextFile) -> Member:
        """The root, which spans the whole text."""

    def _is_plural(self, forms: Mapping[str, Member], parent: Member) -> bool:
        return True

    def translated(self, values: Values) -> bytes:
        merger = _Merger(self.source, self.source, values, (), self.is_indented, keeps_private=True)
        return self._bytes(merger.fresh(self._root, ()))

    def _written(self, values: Values, gone: Collection[Key]) -> str:
        held = {key: each.texts for key, each in self.held.items()}
        base = self.existing or self.source
        merger = _Merger(self.source, base, values, gone, self.is_indented, held)
        return merger.merged(self._root, self._held_root, ())

    def _read(self) -> None:
        self._root = self._parse(self.source)
        self._families: set[Key] = set()
        self._note_entries(self._root, (), None, is_item=False)
        self._held_root = self._parse(self.existing) if self.existing else None
        if self._held_root:
            self._note_held(self._held_root, ())

    def _note_entries(
        self, member: Member, key: Key, wording: Wording | None, *, is_item: bool
    ) -> None:
        pause()
        if member.role in ("note", "private"):
            return
        if value := member.value:
            self.source.check_string(value.text, member.start)
            wordings: tuple[Wording, ...] = ()
            if member.role == "text" and value.text.strip():
                wordings = (wording or value.wording(self.dialect),)
            source = (value.text, member.key) if wording else (value.text,)
            given = None if value.given is None else (value.given,)
            line = self.source.line_at(member.start)
            self.entries[key] = Entry(line, source, wordings, given, is_item)
        children = list(self._with_target_forms(member, key))
        member.children = [child for child, _ in children]
        for child, own in children:
            self._note_entries(child, (*key, child.key), own, is_item=is_item or child.is_item)

    def _note_held(self, member: Member, key: Key) -> None:
        pause()
        if member.role in ("note", "private"):
            return
        if member.value:
            is_form = bool(member.form and (*key[:-1], member.form.family) in self._families)
            texts = (member.value.translation,)
            self.held[key] = Held(texts, member.role == "copied", is_form, member.value.is_approved)
        for child in member.children:
            self._note_held(child, (*key, child.key))

    def _with_target_forms(
        self, parent: Member, key: Key
    ) -> Iterator[tuple[Member, Wording | None]]:
        """The children, with each plural's forms changed to those of the target."""
        families: dict[str, dict[str, Member]] = defaultdict(dict)
        for child in parent.children:
            if child.form:
                families[child.form.family][child.form.category] = child
        replacements: dict[Member, list[tuple[Member, Wording | None]]] = {}
        for family, forms in families.items():
            if "other" in forms and self._is_plural(forms, parent):
                self._families.add((*key, family))
                replacements |= self._target_forms(forms)
        for child in parent.children:
            yield from replacements.get(child, [(child, None)])

    def _target_forms(
        self, forms: dict[str, Member]
    ) -> dict[Member, list[tuple[Member, Wording | None]]]:
        """What takes each source form's place. A new one goes before the next that is there."""
        other = forms["other"]
        assert other.form
        given = {
            name: each.value.wording(self.dialect) for name, each in forms.items() if each.value
        }
        source = self.file.source or self.language or "en"
        wanted = wordings_by_category(
            given, source, self.file.target, ordinal=other.form.is_ordinal
        )
        places: dict[Member, list[tuple[Member, Wording | None]]] = {
            each: [] for each in forms.values()
        }
        following = other
        for category in filter(wanted.__contains__, reversed(CATEGORIES)):
            following = forms.get(category, following)
            member = forms.get(category) or _added_form(other, category)
            places[following].insert(0, (member, wanted[category]))
        return places


def _added_form(other: Member, category: str) -> Member:
    assert other.form
    key = category.join(other.key.rsplit("other", 1))
    lead = other.lead[: len(other.lead) - len(other.lead.lstrip())]
    return replace(other, key=key, lead=lead, after=None, edits=[Edit(*other.form.span, category)])


class _Row(NamedTuple):
    lead: str
    text: str
    after: str | None


@dataclass(frozen=True)
class _Merger:
    """Writes the source's members into the translated file's, whose order and comments stay."""

    source: TextFile
    base: TextFile
    values: Values
    gone: Collection[Key]
    is_indented: bool
    held: Values | None = None
    keeps_private: bool = False

    def fresh(self, member: Member, key: Key) -> str:
        """In the source's own layout."""
        pause()
        if member.value:
            texts = self.values.get(key) or (self.held or {}).get(key)
            return _with_value(self.source, member, member, (texts and texts[0]) or None)
        rows = [
            _Row(child.lead, self.fresh(child, (*key, child.key)), child.after)
            for child in member.children
            if child.role != "private" or self.keeps_private
        ]
        return _with_rows(self.source, member, rows)

    def merged(self, wanted: Member, held: Member | None, key: Key) -> str:
        pause()
        if held is None:
            return self.fresh(wanted, key)
        if held.role in ("note", "private"):
            return with_edits(self.base.text, held.edits, (held.start, held.end))
        if held.value and wanted.value and (held.role == wanted.role or key not in self.values):
            texts = self.values.get(key)
            return _with_value(self.base, held, wanted, texts[0] if texts else None)
        if held.children and wanted.children and _are_alike(wanted, held):
            return _with_rows(self.base, held, self._rows(wanted, held, key))
        return self._moved(self.fresh(wanted, key), wanted, held)

    def _rows(self, wanted: Member, held: Member, key: Key) -> list[_Row]:
        there = {child.key: child for child in held.children}
        own = {child.key: child for child in wanted.children if child.role != "private"}
        added: dict[str | None, list[_Row]] = defaultdict(list)  # by the key that they follow
        last: str | None = None
        for child in own.values():
            if child.key in there:
                last = child.key
            elif child.role != "note":
                text = self.fresh(child, (*key, child.key))
                lead, text = (
                    self._moved(each, child, held.children[0]) for each in (child.lead, text)
                )
                added[last].append(_Row(lead, text, None))
        rows = added[None]
        for child in held.children:
            path = (*key, child.key)
            if child.key in own:
                rows.append(_Row(child.lead, self.merged(own[child.key], child, path), child.after))
            elif (left := self._left_of(child, path, own)) is not None:
                rows.append(_Row(child.lead, left, child.after))
            rows += added.get(child.key, ())
        return rows

    def _left_of(self, member: Member, key: Key, wanted: Collection[str]) -> str | None:
        """Of a member that is not `wanted`. None if it goes."""
        whole = self.base.text[member.start : member.end]
        if member.role in ("note", "private"):
            return whole if member.describes is None or member.describes in wanted else None
        if member.value:
            return None if key in self.gone else whole
        left = [(each, self._left_of(each, (*key, each.key), ())) for each in member.children]
        if not any(
            text is not None and each.role not in ("note", "private") for each, text in left
        ):
            return None
        rows = [_Row(each.lead, text, each.after) for each, text in left if text is not None]
        return _with_rows(self.base, member, rows)

    def _moved(self, text: str, member: Member, beside: Member) -> str:
        """With the translated file's line ends, and the indent that `beside` has there."""
        first, *lines = _LINE_END.split(text)
        if self.is_indented:
            shift = self.base.column_at(beside.start) - self.source.column_at(member.start)
            lines = [_shifted(line, shift) for line in lines]
        elif self.source.line_end == self.base.line_end:
            return text
        return self.base.line_end.join([first, *lines])


def _are_alike(wanted: Member, held: Member) -> bool:
    """Whether the children of one can stand among the other's."""
    is_one_kind = wanted.children[0].is_item == held.children[0].is_item
    return is_one_kind and wanted.separator == held.separator


def _shifted(line: str, shift: int) -> str:
    indent = len(line) - len(line.lstrip(" \t"))
    if shift <= 0:
        return line[min(indent, -shift) :]
    return ("\t" if line.startswith("\t") else " ") * shift + line if line else line


def _with_value(file: TextFile, member: Member, wanted: Member, translation: str | None) -> str:
    assert member.value and wanted.value
    edits = [*member.edits, *member.value.edits(translation, wanted.value)]
    return with_edits(file.text, edits, (member.start, member.end))


def _with_rows(file: TextFile, member: Member, rows: list[_Row]) -> str:
    parts = []
    for index, (lead, text, after) in enumerate(rows):
        separator = member.separator if after is None else after
        parts += [lead if index else lead.lstrip(), text, separator * (index + 1 < len(rows))]
    edits = [Edit(*member.inside, "".join(parts))] if member.inside[1] else []
    return with_edits(file.text, [*member.edits, *edits], (member.start, member.end))
