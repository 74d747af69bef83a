"""JSON, ARB and YAML, with what translation libraries mean by certain keys in them."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from types import MappingProxyType

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.resources import limits
from crossgaze.formats.resources.json_yaml.container_stats import ContainerStats, StatsCollector
from crossgaze.formats.resources.json_yaml.conventions import (
    DESCRIPTORS,
    describes,
    locale_of,
    plural_form,
)
from crossgaze.formats.resources.json_yaml.json_parser import read_json
from crossgaze.formats.resources.json_yaml.yaml_parser import is_plain, read_yaml
from crossgaze.formats.resources.resource import Changes, Key, Part, PartReader, TextFile
from crossgaze.formats.resources.tree.builder import PackedSiblings, TreeBuilder
from crossgaze.formats.resources.tree.list_items import id_name
from crossgaze.formats.resources.tree.members import Member, Value
from crossgaze.formats.resources.tree.resource import TreeResource
from crossgaze.text.language.plurals import CATEGORIES
from crossgaze.text.spans import Edit
from crossgaze_base.languages import fit, standard_code

_PLACEHOLDER = re.compile(r"[%{]|:count")
_RAILS_SETTINGS = {"date": "order", "format": "round_mode"}  # these values are read by code
# These are a locale's conventions, and not words. Rails has its own for each language.
_RAILS_CONVENTIONS = re.compile(
    r"number\.(?:.*\.)?format(?:\..*)?|(?:date|time)\.(?:formats|order)(?:\..*)?|i18n\..*"
)
_PATTERN = re.compile(r"(?:[\W\d]*?%[-_0^]?[A-Za-z])++\W*+")
_LONGEST_SETTING = 100  # of a key in such a path, which is copied for each child
_BESIDE_FORMS = ("description", "hash", "id")  # in go-i18n's files


class JsonOrYaml(TreeResource):
    is_indented = True
    _all_stats: Mapping[Member, ContainerStats] = MappingProxyType({})  # of long containers

    @abstractmethod
    def _members(self, file: TextFile, builder: TreeBuilder | None = None) -> Member: ...

    def _is_note(self, key: str) -> bool:
        """Whether a key of the root holds notes for translators, and no text."""
        return False

    def _parse(self, file: TextFile) -> Member:
        root = self._members(file)
        self._note_conventions(root, file)
        return root

    def _in_parts(self) -> Iterator[PartReader]:
        collector = StatsCollector(self.source, self._is_note)
        builder = TreeBuilder(self.source, limits.PART, collector.add, _has_words)
        root = self._members(self.source, builder)
        self._all_stats = all_stats = collector.finish()
        if root in all_stats and (top := all_stats[root].only_long_child):
            self._note_locale(top, self.source)
            for start, end, text in top.edits:
                yield partial(Part, (start, end), {}, partial(_constant, text))
        for group in builder.groups:
            yield partial(self._part_in, group)

    def _part_in(self, group: PackedSiblings) -> Part:
        """Read the siblings as a file of their own, with only the containers around them."""
        own, originals, path = self._for_a_part(), group.container.path(), [group.unpacked()]
        for each in reversed(originals[:-1]):
            path.insert(0, replace(each, children=path[:1]))
        own._all_stats = {a: self._all_stats[b] for a, b in zip(path, originals, strict=True)}
        inner = path[-1]
        if own._all_stats[path[0]].count == 1:  # so the file's only child is the root
            path = path[1:] or [*inner.children]
            inner = path[-1]
        own._note_conventions(path[0], self.source)
        self.language = own.language
        own._note_entries(path[0], (), None, (), is_item=False)
        span, key = (inner.start, inner.end), tuple(each.key for each in path[1:])
        if not (inner.children or inner.value):
            # All are forms that the target lacks. They stay, or two separators would meet.
            return Part(span, {}, partial(_constant, self.source.text[slice(*span)]))
        return Part(span, own.entries, partial(own._filled, inner, key))

    def _forms_among(self, parent: Member) -> Mapping[str, dict[str, Member]]:
        """This includes the forms of the same plurals that stand in other parts."""
        families = super()._forms_among(parent)
        if not (stats := self._all_stats.get(parent)):
            return families
        return {
            family: {
                category: own if (own := forms.get(category)) and own.start == last.start else last
                for category, last in stats.forms.get(family, forms).items()
            }
            for family, forms in families.items()
        }

    def _note_conventions(self, root: Member, file: TextFile) -> None:
        stats = self._all_stats.get(root)
        if (stats.count if stats else len(root.children)) == 1 and root.children[0].children:
            if root.children[0] not in self._all_stats:
                self._note_locale(root.children[0], file)
        elif (
            file is not self.source
            and self._root.child("")
            and (own := root.child(self.file.target))
        ):
            for member in root.children:  # the others are other languages
                member.role = "note"
            own.key, own.role = "", "text"
        _note_descriptors(root, stats)
        _note_keys(root, file, self._all_stats)

    def _is_plural(self, forms: Mapping[str, Member], parent: Member) -> bool:
        """Tell real plurals from keys that only look so, such as `step_two` and `gender_other`."""
        other = forms["other"]
        assert other.value and other.form
        stats = self._all_stats.get(parent)
        texts = stats.texts if stats else sum(each.role == "text" for each in parent.children)
        stands_apart = bool(other.form.family) or len(forms) == texts
        has_placeholder = bool(_PLACEHOLDER.search(other.value.text))
        if len(forms) == 1:
            return stands_apart and has_placeholder and "count" in other.value.text
        is_english = "one" in forms and forms.keys() <= {"zero", "one", "other"}
        return has_placeholder or (stands_apart and is_english)

    def _is_form(self, member: Member, key: Key) -> bool:
        """Before version 21, i18next had `_plural` in English, and numbers in other languages."""
        stem, _, number = member.key.rpartition("_")
        is_numbered = number.isdigit() and (*key[:-1], f"{stem}_plural") in self.entries
        return is_numbered or super()._is_form(member, key)

    def _note_locale(self, top: Member, file: TextFile) -> None:
        """Rename a top key that is the language's code, as Rails has it."""
        target = self.file.target
        locale = locale_of(top.key, file.name, self.file.source if file is self.source else target)
        named = locale or standard_code(top.key[:20]) or "und"
        if file is not self.source:
            is_locale = bool(locale or fit(target, named)) and self._root.child("") is not None
        elif self.file.source:
            is_locale = bool(fit(self.file.source, named))
        else:
            is_locale = locale is not None
        if not is_locale:
            return
        if file is self.source:
            self.language = named
        if file is self.source or not fit(target, named):
            start = file.text.find(top.key, top.start, top.key_end)
            needs_quotes = start == top.start and not is_plain(target)
            written = f'"{target}"' if needs_quotes else target
            top.edits = [Edit(start, start + len(top.key), written)]
        top.key = ""


class Json(JsonOrYaml):
    _members = staticmethod(read_json)

    def _is_note(self, key: str) -> bool:
        return key.startswith("@") or key == "$schema"  # ARB's

    def _note_conventions(self, root: Member, file: TextFile) -> None:
        by_key: dict[str | None, Member] = {each.key: each for each in root.children}
        for member in root.children:
            if self._is_note(member.key):
                member.role = "note"
                if member.key.startswith("@") and member.key[1:2] != "@":
                    member.describes = member.key[1:] if member.key != "@metadata" else None
            if member.describes in by_key:
                by_key[member.describes].notes = [member]
            if member.key == "@@locale" and member.value:
                named = standard_code(member.value.text[:20])
                self.language = named if file is self.source else self.language
                if file is self.source or not fit(self.file.target, named or "und"):
                    locale = self.file.target.replace("-", "_")
                    member.edits = [Edit(*member.value.span, f'"{locale}"')]
        super()._note_conventions(root, file)


class Yaml(JsonOrYaml):
    _members = staticmethod(read_yaml)

    def _note_conventions(self, root: Member, file: TextFile) -> None:
        super()._note_conventions(root, file)
        if file is self.source:
            for member in (root.child("") or root).children:
                _note_settings(member, member.key[:_LONGEST_SETTING])

    def _read(self) -> None:
        """Keep a value that an alias in the translated file uses, even if the source lacks it."""
        super()._read()
        used = (each for key, each in self.held.items() if each.is_copied and key in self.entries)
        if (aliases := {each.texts[0][1:] for each in used}) and self._held_root:
            self._note_anchored(self._held_root, (), aliases, is_anchored=False)

    def _note_anchored(
        self, member: Member, key: Key, aliases: set[str], *, is_anchored: bool
    ) -> None:
        is_anchored = is_anchored or member.anchor in aliases
        if is_anchored and key in self.held and key not in self.entries:
            self.held[key] = self.held[key]._replace(is_dormant=True)
        for child in member.children:
            self._note_anchored(child, (*key, child.key), aliases, is_anchored=is_anchored)

    def _written(self, changes: Changes) -> str:
        """An alias that is new to the translated file needs its anchor there too."""
        aliases = {texts[0][1:] for texts in changes.values.values() if texts[0][:1] == "*"}
        pending = [(self._root, self._held_root)] if aliases and self._held_root else []
        while pending and self.existing:
            wanted, held = pending.pop()
            if wanted.anchor in aliases and not held.anchor and held.key_end:
                at = self.existing.text.index(":", held.key_end) + 1
                held.edits = [*held.edits, Edit(at, at, f" &{wanted.anchor}")]
            own = {each.key: each for each in wanted.children}
            pending += ((own[each.key], each) for each in held.children if each.key in own)
        return super()._written(changes)


def _note_settings(member: Member, path: str) -> None:
    """Mark Rails's locale settings as private. One with an anchor stays, for its aliases."""
    checkpoint()
    for child in member.children:
        _note_settings(child, f"{path}.{child.key[:_LONGEST_SETTING]}")
    if member.value:
        is_pattern = "format" in path and bool(_PATTERN.fullmatch(member.value.text[:100]))
        is_setting = is_pattern or bool(_RAILS_CONVENTIONS.fullmatch(path))
    else:
        is_setting = bool(member.children) and all(
            each.role == "private" for each in member.children
        )
    if is_setting and not member.anchor:
        member.role = "private"


def _constant(text: str, *_: object) -> str:
    return text


def _has_words(member: Member) -> bool:
    if member.value:
        return member.role == "text" and bool(member.value.text.strip() or member.form)
    return any(map(_has_words, member.children))


def _note_descriptors(root: Member, stats: ContainerStats | None) -> None:
    """Mark descriptions as notes if every message has that shape. Otherwise they may be text."""
    messages = [each for each in root.children if each.role != "note"]
    for name in stats.descriptors if stats else DESCRIPTORS:
        shapes = ({child.key for child in each.children} for each in messages)
        if stats or all(describes(name, keys) for keys in shapes):
            for message in messages:
                _note_descriptor(message, name)


def _note_descriptor(message: Member, text_key: str) -> None:
    for child in message.children:
        child.role = child.role if child.key == text_key else "note"
        if child.key == text_key:
            child.notes = [each for each in message.children if each.key not in (text_key, "id")]
    if message.is_item and (own := message.child("id")) and own.value:
        message.key, message.is_item = own.value.text, False


def _note_keys(parent: Member, file: TextFile, all_stats: Mapping[Member, ContainerStats]) -> None:
    checkpoint()
    if not parent.children:
        return
    stats = all_stats.get(parent)
    keys = stats.keys if stats else {child.key for child in parent.children}
    if "defaultMessage" in keys:  # FormatJS's, at any depth
        _note_descriptor(parent, "defaultMessage")
    name = (stats.id_name if stats else id_name(parent.children)) if parent.is_list else None
    for child in parent.children:
        if name and (own := child.child(name)) and own.role == "text":
            own.role = "copied"
        _note_keys(child, file, all_stats)
        child.form = plural_form(child, file)
    if parent.key in _RAILS_SETTINGS and (setting := parent.child(_RAILS_SETTINGS[parent.key])):
        for each in setting.children or [setting]:
            if each.value:
                span = each.value.span
                each.role, each.value = "copied", Value(span, file.text[slice(*span)])
    if {"one", "other"} <= keys <= {*CATEGORIES, *_BESIDE_FORMS}:
        for child in parent.children:
            child.role = "note" if child.key in _BESIDE_FORMS else child.role
