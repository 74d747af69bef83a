"""A resource that is a tree of members: its entries, and the merging of two such trees."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import ClassVar, Self

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.resources.resource import (
    REMOVED,
    Changes,
    Clash,
    Entry,
    Key,
    Part,
    Remarks,
    Resource,
    TextFile,
    Texts,
    Values,
)
from crossgaze.formats.resources.strings import Dialect, SourceString, source_strings_by_category
from crossgaze.formats.resources.tree.list_items import Identities, item_lists, objects_by_id
from crossgaze.formats.resources.tree.members import Member
from crossgaze.formats.resources.tree.merger import Merger
from crossgaze.text.language.plurals import CATEGORIES
from crossgaze.text.spans import Edit

_Child = tuple[Member, SourceString | None]  # a plural form comes with the string to translate


class TreeResource(Resource):
    """A resource whose files are parsed into trees of members. A subclass gives the parser."""

    dialect: ClassVar[Dialect] = Dialect()
    is_indented: ClassVar[bool] = False  # so a member's lines can be moved sideways
    _merger: ClassVar[type[Merger]] = Merger

    @abstractmethod
    def _parse(self, file: TextFile) -> Member: ...

    def _is_plural(self, forms: Mapping[str, Member], parent: Member) -> bool:
        return True

    def _is_form(self, member: Member, key: Key) -> bool:
        """Whether a translated file's member is a form of a plural that the source has."""
        return bool(member.form and (*key[:-1], member.form.family) in self._families)

    def _are_items(self, member: Member, key: Key) -> bool:
        """Whether its children's keys are only their places."""
        return all(each.is_item for each in member.children)

    def _is_same_in_other_parts(self, held: Member, wanted: Member) -> bool:
        return False

    def _identities(self, sources: Sequence[Member], held: Sequence[Member]) -> Identities:
        return objects_by_id(sources, held)

    def _translated(self, values: Values, remarks: Remarks) -> str:
        text = self._filled(self._root, (), values, remarks)
        return self._annotated(text, Changes(remarks={**remarks})) if remarks else text

    def _filled(self, member: Member, key: Key, values: Values, _: Remarks) -> str:
        changes = Changes({**values})
        merger = self._merger(
            self.source, self.source, changes, self.is_indented, keeps_private=True
        )
        return merger.fresh(member, key)

    def _for_a_part(self) -> Self:
        own = copy(self)
        own.entries, own._families, own._others = {}, {}, {}
        return own

    def _part_of(self, members: list[Member]) -> Part:
        """The part for some adjacent members of the source's root."""
        own, span = self._for_a_part(), (members[0].start, members[-1].end)
        root = Member("", *span).adopt(members, self.source, span[0], "")
        own._note_entries(root, (), None, (), is_item=False)
        return Part(span, own.entries, partial(own._filled, root, ()))

    def _forms_among(self, parent: Member) -> Mapping[str, dict[str, Member]]:
        """The plural forms among a parent's children, by family and category."""
        families: dict[str, dict[str, Member]] = defaultdict(dict)
        for child in parent.children:
            if child.form:
                families[child.form.family][child.form.category] = child
        return families

    def add_form(self, key: Key, category: str) -> Key | None:
        if not (found := self._others.get(key)):
            return None
        parent, other = found
        added, children = _added_form(other, category), list(parent.children)
        if parent.child(added.key):
            return None
        children.insert(children.index(other), added)
        parent.children = children
        return (*key[:-1], added.key)

    def _written(self, changes: Changes) -> str:
        held = {key: each.texts for key, each in self.held.items()}
        base = self.existing or self.source
        merger = self._merger(self.source, base, changes, self.is_indented, held)
        self._item_keys = merger.item_keys
        return merger.merged(self._root, self._held_root, ())

    def _read(self) -> None:
        self._root = self._tree_of(self.source)
        self._families: dict[Key, Texts] = {}  # each plural, with the texts of its forms
        self._others: dict[Key, tuple[Member, Member]] = {}  # each `other` form, with its parent
        self._note_entries(self._root, (), None, (), is_item=False)
        self._held_root = self._tree_of(self.existing) if self.existing else None
        if self._held_root:
            self._note_held(self._held_root, self._root, (), (), is_misplaced=False)

    def _tree_of(self, file: TextFile) -> Member:
        root = self._parse(file)
        root.start, root.end = 0, len(file.text)  # so that what lies around it is written too
        return root

    def _note_entries(
        self,
        member: Member,
        key: Key,
        source_string: SourceString | None,
        comments: Texts,
        *,
        is_item: bool,
    ) -> None:
        checkpoint()
        if member.role in ("note", "private"):
            return
        if not self._is_in_parts:  # only `sync` moves comments
            comments += member.comments(self.source)
            comments += member.value.notes if member.value else ()
        if value := member.value:
            self.source.check_string(value.text, member.start)
            source_strings: tuple[SourceString, ...] = ()
            if member.role == "text" and value.text.strip():
                source_strings = (source_string or value.source_string(self.dialect),)
            member.source = (value.text, member.key) if source_string else (value.text,)
            form = member.form if source_string else None
            forms = self._families[*key[:-1], form.family] if form else ()
            given = None if value.given is None else (value.given,)
            line = self.source.line_at(member.start)
            self.entries[key] = Entry(
                line, member.source, source_strings, given, is_item, forms, comments
            )
        if not member.children:
            return
        children = list(self._with_target_forms(member, key))
        member.children = [child for child, _ in children]
        for child, own in children:
            path = (*key, child.key)
            self._note_entries(child, path, own, comments, is_item=is_item or child.is_item)
            comments = ()

    def _note_held(
        self,
        member: Member,
        wanted: Member | None,
        key: Key,
        comments: Texts,
        *,
        is_misplaced: bool,
    ) -> None:
        """A parent's `comments` go with its first value."""
        checkpoint()
        if member.role in ("note", "private"):
            return
        assert self.existing
        comments += member.comments(self.existing)
        if wanted and member.children and self._is_same_in_other_parts(member, wanted):
            self.clashes[key] = Clash([*_leaves(wanted, key)], [*_leaves(member, key)])
            member.role, wanted = "note", None  # so it is written as it is
        elif member.children and self._pair_items and self._are_items(member, key):
            self._rename_items(member, wanted.children if wanted else (), key)
        if wanted and _may_stand_for(member, wanted):
            self.clashes[key] = Clash([*_leaves(wanted, key)], [*_leaves(member, key)])
        elif wanted and _differ_in_shape(member, wanted):
            is_misplaced = True
        if value := member.value:
            source = wanted.value if wanted else None
            self.held[key] = value.as_translation(source, self.dialect)._replace(
                is_copied=member.role == "copied",
                is_form=self._is_form(member, key),
                is_misplaced=is_misplaced,
                comments=comments + value.notes,
            )
        own = {child.key: child for child in wanted.children} if wanted else {}
        for child in member.children:
            goes = is_misplaced or REMOVED in child.key
            path = (*key, child.key)
            self._note_held(child, own.get(child.key), path, comments, is_misplaced=goes)
            comments = ()

    def _rename_items(self, held: Member, sources: Sequence[Member], key: Key) -> None:
        """Give each translated item the key of the source's item that it translates."""
        assert self._pair_items
        identities = self._identities(sources, held.children)
        if not (paired := self._pair_items(item_lists(key, sources, held.children, identities))):
            return
        places, place, ranks = {each.key: at for at, each in enumerate(sources)}, -1, {}
        for child, new_key in zip(held.children, paired.keys, strict=True):
            # An item that the source lacks stays behind the one that it follows.
            child.key, ranks[child] = new_key, (place := places.get(new_key, place))
        ordered = sorted(held.children, key=ranks.__getitem__)
        if paired.follows_source and ordered != held.children:
            held.children, self.is_reordered = ordered, True

    def _with_target_forms(self, parent: Member, key: Key) -> Iterator[_Child]:
        """The children, with each plural's forms changed to those of the target."""
        replacements: dict[Member, list[_Child]] = {}
        for family, forms in self._forms_among(parent).items():
            checkpoint()
            if "other" in forms and self._is_plural(forms, parent):
                for each in forms.values():
                    self.source.check_string(each.value.text if each.value else "", each.start)
                values = (each.value for each in forms.values() if each.value)
                self._families[*key, family] = tuple(
                    each.source_string(self.dialect).text for each in values
                )
                self._others[*key, forms["other"].key] = parent, forms["other"]
                replacements |= self._target_forms(forms)
        for child in parent.children:
            yield from replacements.get(child, [(child, None)])

    def _target_forms(self, forms: dict[str, Member]) -> dict[Member, list[_Child]]:
        """The target's forms that replace each source form. New ones go in CLDR's order."""
        other = forms["other"]
        assert other.form
        given = {
            name: each.value.source_string(self.dialect)
            for name, each in forms.items()
            if each.value
        }
        source = self.file.source or self.language or "en"
        wanted = source_strings_by_category(
            given, source, self.file.target, ordinal=other.form.is_ordinal
        )
        places: dict[Member, list[_Child]] = {each: [] for each in forms.values()}
        following = other
        for category in filter(wanted.__contains__, reversed(CATEGORIES)):
            following = forms.get(category, following)
            member = forms.get(category) or _added_form(other, category)
            places[following].insert(0, (member, wanted[category]))
        return places


def _leaves(member: Member, key: Key) -> Iterator[Key]:
    if member.role in ("text", "copied"):
        yield from [key] if member.value else ()
        for child in member.children:
            yield from _leaves(child, (*key, child.key))


def _may_stand_for(held: Member, wanted: Member) -> bool:
    """Whether a translator may have chosen this other shape, such as a plural for a string."""
    if wanted.role == "private" or (wanted.role == "copied" and held.children):
        return True
    plural = held if wanted.value else wanted if held.value else None
    return bool(plural and plural.children and all(each.form for each in plural.children))


def _differ_in_shape(held: Member, wanted: Member) -> bool:
    if held.value or wanted.value:
        return not (held.value and wanted.value)
    return bool(wanted.children) and held.is_list != wanted.is_list


def _added_form(other: Member, category: str) -> Member:
    assert other.form
    key = category.join(other.key.rsplit("other", 1))
    lead = other.lead[: len(other.lead) - len(other.lead.lstrip())]
    return replace(other, key=key, lead=lead, after=None, edits=[Edit(*other.form.span, category)])
