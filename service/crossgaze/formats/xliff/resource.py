"""XLIFF 1.2 and 2.x. A segment gains a target, and its source stays."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.errors import InvalidRequestError
from crossgaze.formats.resources.resource import Changes, Key, TextFile
from crossgaze.formats.resources.strings import Numbering
from crossgaze.formats.resources.tree.members import MOST_DEPTH, Member, Value, too_deep
from crossgaze.formats.resources.tree.xml_resource import XmlResource, member_of, whole_file
from crossgaze.formats.xliff.notes import peoples_notes, trans_unit_edits, unit_edits
from crossgaze.formats.xliff.source_text import read_inline
from crossgaze.formats.xml.elements import Node, escaped
from crossgaze.text.document import Document
from crossgaze.text.markup import TextFormat
from crossgaze.text.spans import Edit, with_edits
from crossgaze_base.languages import fit, standard_code
from crossgaze_base.textfile import Decoded

_CDATA = re.compile(r"<!--.*?-->|<\?.*?\?>|<!\[CDATA\[(.*?)\]\]>", re.DOTALL)
_UNFINISHED = ("new", "needs-translation", "initial")
_APPROVED = ("reviewed", "signed-off", "final")
_LONGEST_PREFIX = 200  # each of a unit's notes repeats it
_TO_REVIEW = "needs-review-translation"


@dataclass(frozen=True)
class _Inline(Numbering):
    def has_markup(self, text: str) -> bool:
        return "<" in text or "&lt;/" in text

    def parse(self, text: str, text_format: TextFormat, target: str) -> Document:
        return read_inline(text, text_format, target)


@dataclass(slots=True)
class _Segment(Value):
    """A <trans-unit> or a <segment>. Its text is its source's content, as XML."""

    node: Node | None = None
    parent: Node | None = None
    is_ours: bool = True  # any target is in the language that is asked for

    @property
    def given(self) -> str | None:
        return (self.is_ours and self.translation) or None

    @property
    def translation(self) -> str:
        assert self.node
        target = self.node.child("target")
        if not target or not target.inner.strip():
            return ""
        is_copy = target.inner in (self._source.inner, self.text)
        state = target.get("state") or self.node.get("state")
        # A state may be stale, so words that a person has typed stay whatever it says.
        return "" if is_copy and (state in _UNFINISHED or not self.is_ours) else target.inner

    @property
    def canonical(self) -> str:
        return _canonical(self.translation)

    @property
    def original(self) -> str:
        return " ".join(_without_cdata(self._source.inner).split())

    @property
    def is_approved(self) -> bool:
        assert self.node
        target = self.node.child("target")
        state = self.node.get("state") or (target and target.get("state"))
        is_translated = state == "translated" and self.node.name != "segment"
        return is_translated or state in _APPROVED or self.node.get("approved") == "yes"

    @property
    def needs_review(self) -> bool:
        assert self.node
        target = self.node.child("target")
        state = self.node.get("state") or (target.get("state") if target else "")
        return not self.is_approved and (state in _UNFINISHED or state.startswith("needs-"))

    @property
    def notes(self) -> tuple[str, ...]:
        assert self.node and self.parent
        return peoples_notes(self.parent.child("notes") or self.node)

    @property
    def _source(self) -> Node:
        assert self.node
        source = self.node.child("seg-source") or self.node.child("source")
        assert source is not None
        return source

    def edits(self, translation: str | None, source: Value) -> list[Edit]:
        assert self.node and isinstance(source, _Segment)
        has_changed = source.original != self.original
        edits = [Edit(*self._sources(), source._spelt_sources())] if has_changed else []
        is_new = translation is not None and translation != self.given
        if not is_new and not (edits and self.translation):
            return edits
        node, target = self.node, self.node.child("target")
        if node.name == "segment":
            edits.append(node.setting("state", "translated" if is_new else "initial"))
        elif node.get("approved") == "yes":
            edits.append(node.setting("approved", "no"))
        state = f' state="{_TO_REVIEW}"' * (node.name != "segment")
        if not target:
            last, tag = self._source, f"{node.prefix}target"
            before = node.source[node.inner_start : next(iter(node.children)).start]
            space = before[len(before.rstrip()) :]
            return [*edits, Edit(last.end, last.end, f"{space}<{tag}{state}>{translation}</{tag}>")]
        edits += [target.setting("state", _TO_REVIEW)] if state else []
        if translation and is_new:
            edits.append(target.filling(translation))
        return edits

    def _sources(self) -> tuple[int, int]:
        assert self.node
        return (self.node.child("source") or self._source).start, self._source.end

    def _spelt_sources(self) -> str:
        return self._source.source[slice(*self._sources())]


class Xliff(XmlResource):
    dialect = _Inline()
    is_bilingual = True
    syntax = "xliff"
    _containers, _entries = ("file", "body", "group"), ("trans-unit", "unit", "segment")
    _foreign: InvalidRequestError | None = None

    def canonical(self, value: str) -> str:
        return _canonical(value)

    def _is_same_in_other_parts(self, held: Member, wanted: Member) -> bool:
        """A translator's tool may cut a unit into other segments."""
        ours, theirs = (
            [child.value for child in each.children if isinstance(child.value, _Segment)]
            for each in (wanted, held)
        )
        if not (ours and theirs) or len(ours) == len(theirs):
            return False
        a, b = ("".join("".join(each.original.split()) for each in own) for own in (ours, theirs))
        return a == b and all(each.translation for each in theirs)

    def check_target(self) -> None:
        if self._foreign:
            raise self._foreign

    def _annotated(self, text: str, changes: Changes) -> str:
        written = TextFile(self.file, Decoded(text, "utf-8", False))
        return with_edits(text, _note_edits(self._parse(written), (), changes))

    def _parse(self, file: TextFile) -> Member:
        root = self._root_element(file, "xliff")
        member = whole_file(self._container(root, file, None, translate=True, depth=0), file)
        # Tools name a lone <file> after the language's own.
        if file is not self.source and len(member.children) == len(self._root.children) == 1:
            member.children[0].key = self._root.children[0].key
        return member

    def _container(
        self, node: Node, file: TextFile, language: str | None, *, translate: bool, depth: int
    ) -> Member:
        """`language` is that of the targets, where it is stated."""
        if depth == MOST_DEPTH:
            raise file.fault(node.start, too_deep())
        if len(node.prefix) > _LONGEST_PREFIX:
            raise file.fault(node.start, f"a prefix has over {_LONGEST_PREFIX} characters")
        member = member_of(node, _key(node))
        for source, target in (("source-language", "target-language"), ("srcLang", "trgLang")):
            if node.get(source):
                language = standard_code(node.get(target)[:40])
                if file is self.source:
                    self.language = self.language or standard_code(node.get(source)[:40])
                if not (language and fit(self.file.target, language)):
                    member.edits = [node.setting(target, self.file.target)]
        children = []
        for child in node.children:
            checkpoint()
            own = {"yes": True, "no": False}.get(child.get("translate"), translate)
            if child.name in ("file", "body", "group", "unit"):
                children.append(
                    self._container(child, file, language, translate=own, depth=depth + 1)
                )
            elif child.name in ("trans-unit", "segment") and own:
                children.append(self._segment(child, node, file, language))
            elif child.name in ("trans-unit", "segment", "ignorable", "originalData", "bin-unit"):
                whole = Value(child.span, file.text[child.start : child.end])
                children.append(member_of(child, _key(child), "copied", whole))
            else:
                children.append(member_of(child, f"<{child.name}>", "note"))
        return member.adopt(children, file, node.inner_start)

    def _segment(self, node: Node, parent: Node, file: TextFile, language: str | None) -> Member:
        source = node.child("seg-source") or node.child("source")
        if not source:
            raise file.fault(node.start, f"a <{node.name}> has no <source>")
        target = node.child("target")
        language = (target and standard_code(target.get("xml:lang")[:40])) or language
        is_ours = not language or bool(fit(self.file.target, language))
        # Symfony's source is a key, and the words are in a target in the source's language.
        is_key = bool(language and not is_ours and fit(self.language or "und", language))
        words = target if target and is_key and target.inner.strip() else source
        text = _without_cdata(words.inner)
        value = _Segment(node.span, text, node=node, parent=parent, is_ours=is_ours)
        member = member_of(node, _key(node), value=value)
        if target and not is_ours:
            member.edits = (
                [target.setting("xml:lang", self.file.target)] if target.get("xml:lang") else []
            )
            if value.translation and not is_key and not (self._foreign and file is self.source):
                self._foreign = InvalidRequestError(
                    f"{file.name}, line {file.line_at(target.start)}: is translated into "
                    f"{language}, not {self.file.target}; start from a file without targets"
                )
                if file is not self.source:
                    raise self._foreign
        return member


def _note_edits(member: Member, key: Key, changes: Changes) -> Iterator[Edit]:
    of_segments, unit, remarks = {}, None, changes.remarks
    for child in member.children:
        checkpoint()
        own, segment = (*key, child.key), child.value
        if not (isinstance(segment, _Segment) and segment.node and own in remarks):
            yield from _note_edits(child, own, changes)
        elif segment.node.name == "segment":
            of_segments[segment.node], unit = remarks[own], segment.parent
        else:
            yield from trans_unit_edits(segment.node, remarks[own], changes.comments.get(own, ()))
            target = segment.node.child("target")
            if own in changes.approved and target and not segment.is_approved:
                yield target.setting("state", "translated")
    if unit:
        yield from unit_edits(unit, of_segments)


def _canonical(xml: str) -> str:
    spelt = re.sub(r"\s++/>|></(?:x|ph|bx|ex)>", "/>", _without_cdata(xml))
    return spelt.replace("&gt;", ">").replace("&quot;", '"').replace("&apos;", "'")


def _without_cdata(xml: str) -> str:
    return _CDATA.sub(lambda each: each[0] if each[1] is None else escaped(each[1]), xml)


def _key(node: Node) -> str:
    """Empty where it would only lengthen a message."""
    if node.name in ("ignorable", "originalData"):
        return f"<{node.name}>"
    return node.get("id") or node.get("original") or node.get("resname")
