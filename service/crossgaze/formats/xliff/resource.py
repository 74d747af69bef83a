"""Translate an XLIFF file. Each segment gains a target, and its source stays as it is."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.errors import InvalidRequestError
from crossgaze.formats.resources.resource import Changes, Key, TextFile
from crossgaze.formats.resources.tree.members import MOST_DEPTH, Member, too_deep
from crossgaze.formats.resources.tree.xml_resource import XmlResource, member_of
from crossgaze.formats.xliff import vocabulary
from crossgaze.formats.xliff.flows import Scope, translate_flag
from crossgaze.formats.xliff.notes import trans_unit_edits, unit_edits
from crossgaze.formats.xliff.segment import (
    DIALECT,
    Copied,
    Segment,
    canonical,
    new_target,
    space_of,
    without_cdata,
)
from crossgaze.formats.xml.elements import Node
from crossgaze.text.spans import Edit, with_edits
from crossgaze_base.languages import fit, standard_code
from crossgaze_base.textfile import Decoded

_LONGEST_PREFIX = 200  # a limit, since each of a unit's notes repeats the prefix
_PARTS = ("segment", "ignorable")  # of a unit in 2.x
_COPIED = (*vocabulary.SEGMENTS, "ignorable", "originalData", "bin-unit")


@dataclass(frozen=True)
class _Inherited:
    """What an element takes from those around it."""

    scope: Scope
    path: Key = ()  # the ids of the groups and the unit
    depth: int = 0
    language: str | None = None  # of the targets, if it is stated
    written_language: str = ""  # of the targets, as the translated file spells it
    has_xml_lang: bool = False  # so a target would inherit it, unless it has its own


class Xliff(XmlResource):
    dialect = DIALECT
    is_bilingual = True
    syntax = "xliff"
    _containers, _entries = vocabulary.GROUPS, (*vocabulary.UNITS, "segment")
    _wrong_language: InvalidRequestError | None = None

    def canonical(self, value: str) -> str:
        return canonical(value)

    def _is_same_in_other_parts(self, held: Member, wanted: Member) -> bool:
        """A translator's tool may cut a unit into other segments."""
        ours, theirs = (
            [child.value for child in each.children if isinstance(child.value, Segment)]
            for each in (wanted, held)
        )
        if not (ours and theirs) or len(ours) == len(theirs):
            return False
        a, b = ("".join("".join(each.original.split()) for each in own) for own in (ours, theirs))
        return a == b and all(each.translation for each in theirs)

    def check_target(self) -> None:
        if self._wrong_language:
            raise self._wrong_language

    def _annotated(self, text: str, changes: Changes) -> str:
        written = TextFile(self.file, Decoded(text, "utf-8", False))
        return with_edits(text, _note_edits(self._parse(written), (), changes))

    def _parse(self, file: TextFile) -> Member:
        root = self._root_element(file, "xliff")
        if file is self.source:
            self._translate_flags: dict[Key, set[bool]] = {}  # several where ids repeat
        member = self._container(root, file, _Inherited(Scope()))
        # A tool may name the only <file> after the translated file, so its name cannot be a key.
        if file is not self.source and len(member.children) == len(self._root.children) == 1:
            member.children[0].key = self._root.children[0].key
        return member

    def _container(self, node: Node, file: TextFile, outer: _Inherited) -> Member:
        if outer.depth == MOST_DEPTH:
            raise file.fault(node.start, too_deep())
        if len(node.prefix) > _LONGEST_PREFIX:
            raise file.fault(node.start, f"a prefix has over {_LONGEST_PREFIX} characters")
        member = member_of(node, _key(node))
        own, member.edits = self._within(node, file, outer)
        if node.name == "unit":
            return member.adopt(list(self._parts(node, file, own)), file, node.inner_start)
        children = []
        for child in node.children:
            checkpoint()
            holds_units = child.name == "bin-unit" and child.child("trans-unit")
            if child.name in (*vocabulary.GROUPS, "unit") or holds_units:
                children.append(self._container(child, file, own))
            elif child.name not in vocabulary.SEGMENTS:
                children.append(self._other(child, own))
            elif _has_text_to_translate(child, scope := own.scope.within(child)):
                children.append(self._segment(child, node, file, own, scope, {}))
            else:
                children.append(self._other(child, own))
        return member.adopt(children, file, node.inner_start)

    def _within(
        self, node: Node, file: TextFile, outer: _Inherited
    ) -> tuple[_Inherited, list[Edit]]:
        """What a container's children inherit, and the edits to its start tag."""
        edits, language, written = [], outer.language, outer.written_language
        for source, target in zip(
            vocabulary.SOURCE_LANGUAGE, vocabulary.TARGET_LANGUAGE, strict=True
        ):
            if node.get(source):
                language = standard_code(written := node.get(target)[:40])
                if file is self.source:
                    self.language = self.language or standard_code(node.get(source)[:40])
                if not (language and fit(self.file.target, language)):
                    edits.append(node.setting(target, written := self.file.target))
        scope, path = outer.scope.within(node), (*outer.path, node.name, _key(node))
        if file is self.source:
            self._translate_flags.setdefault(path, set()).add(scope.translate)
        elif self._translate_flags.get(path) == {not scope.translate}:
            # The source file says what is to be translated. But a flag on translations may be a
            # person's lock, so it stays for as long as they do.
            has_targets = any(node.descendants("target"))
            scope = replace(scope, translate=has_targets or not scope.translate)
            if not has_targets:
                edits.append(node.setting("translate", "yes" if scope.translate else "no"))
        has_xml_lang = outer.has_xml_lang or bool(node.get("xml:lang"))
        return _Inherited(scope, path, outer.depth + 1, language, written, has_xml_lang), edits

    def _parts(self, unit: Node, file: TextFile, own: _Inherited) -> Iterator[Member]:
        """The members of a unit of 2.x, in which a marker may run from one part into the next."""
        scope, orders = own.scope, _orders(unit)
        is_translated = _has_text_to_translate(unit, scope)
        targets = (each.child("target") for each in unit.children if each.name == "segment")
        gains_targets = is_translated and not all(each and each.inner.strip() for each in targets)
        for child in unit.children:
            checkpoint()
            attributes = {"order": orders[child]} if child in orders else {}
            if own.has_xml_lang and own.written_language:
                attributes["xml:lang"] = own.written_language
            source = child.child("source") if child.name in _PARTS else None
            if child.name == "segment" and is_translated:
                yield self._segment(child, unit, file, own, scope, attributes)
            elif source and gains_targets and (source.descendant_count or child in orders):
                # A unit's targets must have both ends of a pair, so these codes need a target too.
                added = new_target(child, source, space_of(source) | attributes, source.inner)
                yield self._other(child, own, added)
            else:
                yield self._other(child, own)
            scope = scope.after(source) if source else scope

    def _other(self, node: Node, own: _Inherited, added_target: Edit | None = None) -> Member:
        """The member for an element that is not translated."""
        if node.name not in _COPIED:
            return member_of(node, f"<{node.name}>", "note")
        target = node.child("target")
        edits = [added_target] if added_target and not target else []
        stated = target and node.name in _PARTS and standard_code(target.get("xml:lang")[:40])
        if target and stated and not fit(self.file.target, stated):  # it must agree with trgLang
            edits.append(target.setting("xml:lang", own.written_language or self.file.target))
        text, written = with_edits(node.source, edits, node.span), node.source[slice(*node.span)]
        return member_of(node, _key(node), "copied", Copied(node.span, text, written=written))

    def _segment(
        self,
        node: Node,
        parent: Node,
        file: TextFile,
        own: _Inherited,
        scope: Scope,
        target_attributes: dict[str, str],
    ) -> Member:
        source = node.child("seg-source") or node.child("source")
        if not source:
            raise file.fault(node.start, f"a <{node.name}> has no <source>")
        target = node.child("target")
        language = (target and standard_code(target.get("xml:lang")[:40])) or own.language
        is_ours = not language or bool(fit(self.file.target, language))
        # Symfony's source is a key, and the words are in a target in the source's language.
        is_key = bool(language and not is_ours and fit(self.language or "und", language))
        words = target if target and is_key and target.inner.strip() else source
        value = Segment(
            node.span,
            without_cdata(words.inner),
            node=node,
            parent=parent,
            source=source,
            target=target,
            is_ours=is_ours,
            scope=scope.within(words),
            target_attributes=target_attributes,
        )
        member = member_of(node, _key(node), value=value)
        if target and not is_ours:
            written = own.written_language or self.file.target
            member.edits = [target.setting("xml:lang", written)] if target.get("xml:lang") else []
            if (
                value.translation
                and not is_key
                and not (self._wrong_language and file is self.source)
            ):
                self._wrong_language = InvalidRequestError(
                    f"{file.name}, line {file.line_at(target.start)}: is translated into "
                    f"{language}, not {self.file.target}; start from a file without targets"
                )
                if file is not self.source:
                    raise self._wrong_language
        return member


def _note_edits(member: Member, key: Key, changes: Changes) -> Iterator[Edit]:
    of_segments, unit, remarks = {}, None, changes.remarks
    if not member.value:  # a unit that has just lost its targets takes the source's `translate`
        yield from member.edits
    for child in member.children:
        checkpoint()
        own, segment = (*key, child.key), child.value
        if not (isinstance(segment, Segment) and own in remarks):
            yield from _note_edits(child, own, changes)
        elif segment.node.name == "segment":
            of_segments[segment.node], unit = remarks[own], segment.parent
        else:
            yield from trans_unit_edits(segment.node, remarks[own], changes.comments.get(own, ()))
            if own in changes.approved and segment.target and not segment.is_approved:
                yield segment.target.setting("state", "translated")
    if unit:
        yield from unit_edits(unit, of_segments)


def _has_text_to_translate(unit: Node, scope: Scope) -> bool:
    """A marker can ask for some of a unit's text, although the unit itself does not."""
    sources = () if scope.translate else unit.descendants("source", "seg-source")
    markers = (each for source in sources for each in source.descendants("mrk", "sm"))
    return scope.translate or any(map(translate_flag, markers))


def _orders(unit: Node) -> dict[Node, str]:
    """The `order` that a part's new target needs, since another target has taken its place."""
    parts = [each for each in unit.children if each.name in _PARTS]
    if len(parts) < 2:
        return {}
    targets = {str(at): each.child("target") for at, each in enumerate(parts, 1)}
    taken = {each.get("order") or at for at, each in targets.items() if each}
    free = (at for at in map(str, count(1)) if at not in taken and targets.get(at, True))
    return {parts[int(at) - 1]: next(free) for at in targets if at in taken and not targets[at]}


def _key(node: Node) -> str:
    """An element with no id has an empty key, since its name would only lengthen a warning."""
    if node.name in ("ignorable", "originalData"):
        return f"<{node.name}>"
    return node.get("id") or node.get("original") or node.get("resname")
