"""Translate an XLIFF file. Each segment gains a target, and its source stays as it is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.errors import InvalidRequestError
from crossgaze.formats.resources.resource import Changes, ExistingTranslation, Key, TextFile
from crossgaze.formats.resources.strings import Dialect, Numbering
from crossgaze.formats.resources.tree.members import MOST_DEPTH, Member, Value, too_deep
from crossgaze.formats.resources.tree.xml_resource import XmlResource, member_of
from crossgaze.formats.xliff import vocabulary
from crossgaze.formats.xliff.notes import peoples_notes, trans_unit_edits, unit_edits
from crossgaze.formats.xliff.source_text import read_inline
from crossgaze.formats.xml.elements import Node, escaped
from crossgaze.text.document import Document
from crossgaze.text.markup import TextFormat
from crossgaze.text.markup.xml_parser import MARKUP
from crossgaze.text.spans import Edit, Span, with_edits
from crossgaze_base.languages import fit, standard_code
from crossgaze_base.textfile import Decoded

_LONGEST_PREFIX = 200  # a limit, since each of a unit's notes repeats the prefix


@dataclass(frozen=True)
class _Inline(Numbering):
    """The dialect of XLIFF, whose strings are XML with inline elements."""

    def has_markup(self, text: str) -> bool:
        return "<" in text or "&lt;/" in text

    def parse(self, text: str, text_format: TextFormat, target: str) -> Document:
        return read_inline(text, text_format, target)


@dataclass(slots=True, kw_only=True)
class _Segment(Value):
    """A <trans-unit> or a <segment>. Its `text` is the content of its source, as XML."""

    node: Node
    parent: Node
    source: Node  # <seg-source> if there is one, or else <source>
    target: Node | None
    is_ours: bool  # the target, if there is one, is in the language that is asked for

    @property
    def given(self) -> str | None:
        return (self.is_ours and self.translation) or None

    @property
    def translation(self) -> str:
        if not (target := self.target) or not target.inner.strip():
            return ""
        is_copy = target.inner in (self.source.inner, self.text)
        is_new = (target.get("state") or self.node.get("state")) in vocabulary.UNTRANSLATED_STATES
        # A state may be stale, so words that a person has typed stay whatever it says.
        return "" if is_copy and (is_new or not self.is_ours) else target.inner

    @property
    def canonical(self) -> str:
        return _canonical(self.translation)

    @property
    def original(self) -> str:
        return " ".join(_without_cdata(self.source.inner).split())

    @property
    def is_approved(self) -> bool:
        state = self._state
        if state == "translated" and self.node.name != "segment":  # in 2.x, we write it ourselves
            return True
        return state in vocabulary.APPROVED_STATES or self.node.get("approved") == "yes"

    @property
    def notes(self) -> tuple[str, ...]:
        return peoples_notes(self.parent.child("notes") or self.node)

    @property
    def _state(self) -> str:
        return self.node.get("state") or (self.target.get("state") if self.target else "")

    @property
    def _sources(self) -> Span:
        """The span of <source> together with any <seg-source>."""
        return (self.node.child("source") or self.source).start, self.source.end

    def as_translation(self, source: Value | None, dialect: Dialect) -> ExistingTranslation:
        is_current = isinstance(source, _Segment) and source.original == self.original
        return ExistingTranslation(
            (self.translation,),
            is_approved=self.is_approved,
            needs_review=not self.is_approved and vocabulary.is_unfinished(self._state),
            canonical=(self.canonical,),
            source=() if is_current else (self.original,),
        )

    def edits(self, translation: str | None, source: Value) -> list[Edit]:
        assert isinstance(source, _Segment)
        edits = []
        if source.original != self.original:
            edits.append(Edit(*self._sources, source.node.source[slice(*source._sources)]))
        is_new = translation is not None and translation != self.given
        if not is_new and not (edits and self.translation):
            return edits
        node, target = self.node, self.target
        if node.name == "segment":
            edits.append(node.setting("state", "translated" if is_new else "initial"))
        elif node.get("approved") == "yes":
            edits.append(node.setting("approved", "no"))
        state = f' state="{vocabulary.TO_REVIEW}"' * (node.name != "segment")
        if not target:
            last, tag = self.source, f"{node.prefix}target"
            before = node.source[node.inner_start : next(iter(node.children)).start]
            space = before[len(before.rstrip()) :]
            return [*edits, Edit(last.end, last.end, f"{space}<{tag}{state}>{translation}</{tag}>")]
        edits += [target.setting("state", vocabulary.TO_REVIEW)] if state else []
        if translation and is_new:
            edits.append(target.filling(translation))
        return edits


class Xliff(XmlResource):
    dialect = _Inline()
    is_bilingual = True
    syntax = "xliff"
    _containers, _entries = vocabulary.GROUPS, (*vocabulary.UNITS, "segment")
    _wrong_language: InvalidRequestError | None = None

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
        if self._wrong_language:
            raise self._wrong_language

    def _annotated(self, text: str, changes: Changes) -> str:
        written = TextFile(self.file, Decoded(text, "utf-8", False))
        return with_edits(text, _note_edits(self._parse(written), (), changes))

    def _parse(self, file: TextFile) -> Member:
        root = self._root_element(file, "xliff")
        member = self._container(root, file, None, translate=True, depth=0)
        # A tool may name the only <file> after the translated file, so its name cannot be a key.
        if file is not self.source and len(member.children) == len(self._root.children) == 1:
            member.children[0].key = self._root.children[0].key
        return member

    def _container(
        self, node: Node, file: TextFile, language: str | None, *, translate: bool, depth: int
    ) -> Member:
        """`language` is the targets' language, if an ancestor states it."""
        if depth == MOST_DEPTH:
            raise file.fault(node.start, too_deep())
        if len(node.prefix) > _LONGEST_PREFIX:
            raise file.fault(node.start, f"a prefix has over {_LONGEST_PREFIX} characters")
        member = member_of(node, _key(node))
        for source, target in zip(
            vocabulary.SOURCE_LANGUAGE, vocabulary.TARGET_LANGUAGE, strict=True
        ):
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
            if child.name in (*vocabulary.GROUPS, "unit"):
                children.append(
                    self._container(child, file, language, translate=own, depth=depth + 1)
                )
            elif child.name in vocabulary.SEGMENTS and own:
                children.append(self._segment(child, node, file, language))
            elif child.name in (*vocabulary.SEGMENTS, "ignorable", "originalData", "bin-unit"):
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
        value = _Segment(
            node.span, text, node=node, parent=parent, source=source, target=target, is_ours=is_ours
        )
        member = member_of(node, _key(node), value=value)
        if target and not is_ours:
            member.edits = (
                [target.setting("xml:lang", self.file.target)] if target.get("xml:lang") else []
            )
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
    for child in member.children:
        checkpoint()
        own, segment = (*key, child.key), child.value
        if not (isinstance(segment, _Segment) and own in remarks):
            yield from _note_edits(child, own, changes)
        elif segment.node.name == "segment":
            of_segments[segment.node], unit = remarks[own], segment.parent
        else:
            yield from trans_unit_edits(segment.node, remarks[own], changes.comments.get(own, ()))
            if own in changes.approved and segment.target and not segment.is_approved:
                yield segment.target.setting("state", "translated")
    if unit:
        yield from unit_edits(unit, of_segments)


def _canonical(xml: str) -> str:
    spelt = re.sub(r"\s++/>|></(?:x|ph|bx|ex)>", "/>", _without_cdata(xml))
    return spelt.replace("&gt;", ">").replace("&quot;", '"').replace("&apos;", "'")


def _without_cdata(xml: str) -> str:
    if "<![CDATA[" not in xml:
        return xml
    return MARKUP.sub(
        lambda each: escaped(each["cdata"]) if each.lastgroup == "cdata" else each[0], xml
    )


def _key(node: Node) -> str:
    """An element with no id has an empty key, since its name would only lengthen a warning."""
    if node.name in ("ignorable", "originalData"):
        return f"<{node.name}>"
    return node.get("id") or node.get("original") or node.get("resname")
