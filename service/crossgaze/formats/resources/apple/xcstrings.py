"""Apple's .xcstrings catalogs, which hold all languages. The target's missing strings are added."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import partial
from typing import Any

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.resources import limits
from crossgaze.formats.resources.json_yaml.json_parser import read_json
from crossgaze.formats.resources.resource import (
    Changes,
    Entry,
    ExistingTranslation,
    Key,
    Part,
    PartReader,
    Resource,
    TextFile,
    Texts,
)
from crossgaze.formats.resources.strings import Numbering, SourceString, source_strings_by_category
from crossgaze.formats.resources.tree.builder import Container, PackedSiblings, TreeBuilder
from crossgaze.formats.resources.tree.members import Member
from crossgaze.text.spans import Edit, Span, with_edits
from crossgaze_base.languages import standard_code

# A key's strings in one language: a stringUnit, or variations and substitutions that end in those.
_Localization = dict[str, Any]
_source_string = partial(SourceString, dialect=Numbering())
# Each new line repeats the file's spacing, so spacing that is absurdly wide is not copied.
_INDENT = re.compile(r"[\r\n]([ \t]{0,32}+)\Z")
_STEP = re.compile(r'[\r\n]([ \t]{1,8}+)"')
_COLON = re.compile(r'"(\s{0,8}+:\s{0,8}+)')
_MOST_DEPTH, _MOST_TEXTS = 20, 1000
_PARTS_IN_AN_ENTRY = 8  # an entry holds every language and cannot be cut, so it may be longer
_TO_REVIEW = "needs_review"
_NOT_XCODE = "this entry is not as Xcode writes it"
_APPLE_CODES = {"zh": "zh-Hans", "zh-CN": "zh-Hans", "zh-TW": "zh-Hant", "no": "nb"}


class StringCatalog(Resource):
    is_bilingual = True

    def _read(self) -> None:
        root = read_json(self.source, most_depth=_MOST_DEPTH)
        self._note_language(root.children)
        self._note_entries(_strings(root, self.source), (0, len(self.source.text)))

    def _in_parts(self) -> Iterator[PartReader]:
        if len(self.source.text) <= (longest := _PARTS_IN_AN_ENTRY * limits.PART):
            whole = self._whole()
            return iter([lambda: whole])
        top: dict[str, Member] = {}

        def note_top(container: Container, children: Sequence[Member]) -> None:
            path = container.path()  # the file, its root, "strings", an entry
            if len(path) > 3 and path[2].key == "strings":
                raise self.source.fault(path[3].start, f"an entry has over {longest} characters")
            for each in children[0].children if len(path) == 1 else children:
                if len(path) < 3 and each.key in ("sourceLanguage", "strings"):
                    top[each.key] = each

        builder = TreeBuilder(self.source, longest, note_top)
        read_json(self.source, builder, _MOST_DEPTH)
        self._note_language(list(top.values()))
        if not (strings := top.get("strings")) or strings.children or strings.value:
            members = _strings(Member("", 0, 0, children=list(top.values())), self.source)
            return iter([partial(self._part_of, members)] if members else [])
        groups = (each for each in builder.groups if each.container.member is strings)
        return (partial(self._part_in, each) for each in groups)

    def _part_in(self, group: PackedSiblings) -> Part:
        return self._part_of(_checked(group.unpacked().children, self.source))

    def _part_of(self, members: list[Member]) -> Part:
        own, span = copy(self), (members[0].start, members[-1].end)
        own.entries = {}
        for child in (each for member in members for each in member.children):
            for inner in child.children:  # a language's strings are read from its text
                inner.children = ()
        own._note_entries(members, span)
        return Part(span, own.entries, own._translated)

    def _note_language(self, top: Sequence[Member]) -> None:
        self._code = _APPLE_CODES.get(self.file.target, self.file.target)
        named = next((each.value for each in top if each.key == "sourceLanguage"), None)
        self._source_code = named.text if named else "en"
        self.language = standard_code(self._source_code[:40])

    def _note_entries(self, members: list[Member], span: Span) -> None:
        self._members, self._span = {(each.key,): each for each in members}, span
        self._shapes: dict[Key, _Localization] = {}  # with a SourceString for each string
        for key, member in self._members.items():
            checkpoint()
            try:
                self._note_entry(key, member, self._source_code)
            except (AttributeError, KeyError, TypeError):
                raise self.source.fault(member.start, _NOT_XCODE) from None
        self._theirs: dict[Key, _Localization] = {}
        for member in _strings(read_json(self.existing), self.existing) if self.existing else ():
            assert self.existing
            key, own = (member.key,), _localization(member, self._code, self.existing)
            entry = self.entries.get(key)
            if any(texts := _own_words(own, entry.source if entry else ())):
                # The file is written from the source, so it has no room for other keys.
                self._theirs[key], is_known = own, key in self._members
                self.held[key] = _held(own, texts)._replace(
                    is_misplaced=not is_known, is_dormant=is_known and not entry
                )

    def _note_entry(self, key: Key, member: Member, source: str) -> None:
        flags = {each.key: each.value.text for each in member.children if each.value}
        if flags.get("shouldTranslate") == "false" or flags.get("extractionState") == "stale":
            return
        own = _localization(member, source, self.source) or {"stringUnit": {"value": member.key}}
        texts = _texts(own)
        if len(texts) > _MOST_TEXTS:
            raise self.source.fault(member.start, f"an entry has over {_MOST_TEXTS} source strings")
        for text in texts:
            self.source.check_string(text, member.start)
        if any(map(str.strip, texts)):
            source_strings: list[SourceString] = []
            self._shapes[key] = self._in_target_forms(_mapped(own, _source_string))
            _mapped(self._shapes[key], source_strings.append)
            given = _own_words(_localization(member, self._code, self.source), texts)
            line = self.source.line_at(member.start)
            forms = texts if len(texts) > 1 or len(source_strings) > 1 else ()
            self.entries[key] = Entry(
                line, texts, tuple(source_strings), given if any(given) else None, forms=forms
            )

    def _in_target_forms(self, node: Any) -> Any:
        checkpoint()
        if not isinstance(node, dict):
            return node
        forms = node.get("plural")
        if (
            not forms
            or "other" not in forms
            or not all("stringUnit" in each for each in forms.values())
        ):
            return {name: self._in_target_forms(each) for name, each in node.items()}
        given = {name: each["stringUnit"]["value"] for name, each in forms.items()}
        wanted = source_strings_by_category(given, self.language or "en", self.file.target)
        units = {name: {"stringUnit": {"value": wanted[name]}} for name in sorted(wanted)}
        return node | {"plural": units}

    def _written(self, changes: Changes) -> str:
        edits, values = [], changes.values
        for key, member in self._members.items():
            checkpoint()
            new = self._theirs.get(key)
            if key in values and values[key] != self.entries[key].translation:
                state = "translated" if key in changes.approved else _TO_REVIEW
                new = _filled(self._shapes[key], values[key], state)
            if new and new != _localization(member, self._code, self.source):
                if localizations := member.child("localizations"):
                    edits.append(self._setting(localizations, self._code, new))
                else:
                    edits.append(self._setting(member, "localizations", {self._code: new}))
        return with_edits(self.source.text, edits, self._span)

    def _setting(self, parent: Member, key: str, value: object) -> Edit:
        """The edit that sets a key, in the file's own layout and in Xcode's order."""
        text, line_end = self.source.text, self.source.line_end
        colon, step = _COLON.search(text, 0, 1000), _STEP.search(text, 0, 1000)
        own = _INDENT.search(parent.lead[-100:])
        outer = line_end + (own[1] if own else "") if step else ""
        inner = outer + step[1] if step else ""
        separators = ",", colon[1] if colon else ":"
        dumped = json.dumps(
            {key: value}, ensure_ascii=False, indent=step and step[1], separators=separators
        )
        pair = dumped[1:-1].strip().replace("\n", outer)
        if old := parent.child(key):
            return Edit(old.start, old.end, pair)
        if not parent.children:
            return Edit(text.index("{", parent.key_end), parent.end, f"{{{inner}{pair}{outer}}}")
        if following := next((each for each in parent.children if each.key > key), None):
            return Edit(following.start, following.start, f"{pair},{inner}")
        return Edit(parent.inside[1], parent.inside[1], f",{inner}{pair}")


def _strings(root: Member, file: TextFile) -> list[Member]:
    strings = root.child("strings")
    if not strings or strings.value:
        raise file.fault(0, 'a string catalog needs the object "strings"')
    return _checked(strings.children, file)


def _checked(members: Sequence[Member], file: TextFile) -> list[Member]:
    for member in members:
        for each in filter(None, [member, member.child("localizations")]):
            # Xcode writes an empty key for Text(""), and that is marked as an item too.
            if (each.is_item and each.key) or not file.text.endswith("}", 0, each.end):
                raise file.fault(each.start, _NOT_XCODE)
    return list(members)


def _localization(member: Member, code: str, file: TextFile) -> _Localization:
    localizations = member.child("localizations")
    if not (own := localizations and localizations.child(code)):
        return {}
    try:
        written = file.text[own.start : own.end]
        found: _Localization = json.loads(f"{{{written}}}", strict=False)[code]
        _texts(found)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise file.fault(own.start, _NOT_XCODE) from None
    return found


def _mapped(node: Any, change: Callable[[Any], Any], state: str = _TO_REVIEW) -> Any:
    """A copy with each string changed, and in this state."""
    if not isinstance(node, dict):
        return node
    if "value" in node and not isinstance(node["value"], dict):
        return {"state": state, "value": change(node["value"])}
    if isinstance(node.get("values"), list):
        return {"state": state, "values": list(map(change, node["values"]))}
    return {name: _mapped(each, change, state) for name, each in node.items()}


def _texts(localization: _Localization) -> Texts:
    texts: list[str] = []
    _mapped(dict(localization), lambda text: texts.append(text + ""))
    return tuple(texts)


def _own_words(localization: _Localization, source: Texts) -> Texts:
    """The translated texts. A copy of the source in the state `new` counts as empty."""
    is_new = '"state": "new"' in json.dumps(localization)
    copies = set(source) if is_new else ()
    return tuple("" if each in copies else each for each in _texts(localization))


def _held(localization: _Localization, texts: Texts) -> ExistingTranslation:
    states = set(re.findall(r'"state": "(\w+)"', json.dumps(localization)))
    needs_review = bool(states & {_TO_REVIEW, "new"})
    forms = localization.get("variations", {}).get("plural", {})
    categories = tuple(forms) if len(forms) == len(texts) else ()
    return ExistingTranslation(
        texts, is_approved="translated" in states, needs_review=needs_review, categories=categories
    )


def _filled(shape: _Localization, texts: Texts, state: str) -> _Localization:
    remaining = iter(texts)
    filled: _Localization = _mapped(shape, lambda _: next(remaining), state)
    return filled
