"""A source with its target: what the target holds, and how a translation is written into it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape

from crossgaze.formats.resources.resource import ExistingTranslation
from crossgaze.formats.resources.strings import Dialect, Numbering, SourceString
from crossgaze.formats.resources.tree.members import Value
from crossgaze.formats.xliff import vocabulary
from crossgaze.formats.xliff.flows import Scope
from crossgaze.formats.xliff.notes import peoples_notes
from crossgaze.formats.xliff.source_text import read_inline
from crossgaze.formats.xml.elements import Node, escaped, read_root
from crossgaze.text.document import Document
from crossgaze.text.markup import TextFormat
from crossgaze.text.markup.xml_parser import MARKUP
from crossgaze.text.spans import Edit, Span

_ENCLOSING = ("mrk", "g", "pc", "sm", "em")
_MORE_THAN_A_SPACE = re.compile("[\t\n]|  ")


@dataclass(frozen=True)
class _Inline(Numbering):
    """The dialect of XLIFF, whose strings are XML with inline elements."""

    def has_markup(self, text: str) -> bool:
        return "<" in text or "&lt;/" in text

    def parse(self, text: str, text_format: TextFormat, target: str) -> Document:
        return read_inline(text, Scope(), text_format, target)


@dataclass(frozen=True)
class _InScope(_Inline):
    """The dialect of a source whose reading depends on what it inherits."""

    scope: Scope

    def parse(self, text: str, text_format: TextFormat, target: str) -> Document:
        return read_inline(text, self.scope, text_format, target)


DIALECT = _Inline()


@dataclass(slots=True, kw_only=True)
class Segment(Value):
    """A <trans-unit> or a <segment>. Its `text` is the content of its source, as XML."""

    node: Node
    parent: Node
    source: Node  # <seg-source> if there is one, or else <source>
    target: Node | None
    is_ours: bool  # the target, if there is one, is in the language that is asked for
    scope: Scope
    target_attributes: Mapping[str, str]  # that a new target needs, as for `order`

    def source_string(self, dialect: Dialect) -> SourceString:
        scope = self.scope
        has_kept_space = scope.preserves_space and _MORE_THAN_A_SPACE.search(self.text.strip())
        is_usual = scope.translate and not scope.markers and not has_kept_space
        return SourceString(self.text, dialect if is_usual else _InScope(scope))

    @property
    def given(self) -> str | None:
        return (self.is_ours and not self._unfilled and self.translation) or None

    @property
    def translation(self) -> str:
        if not (target := self.target) or not target.inner.strip() or self._is_skeleton(target):
            return ""
        is_copy = target.inner in (self.source.inner, self.text)
        # A state may be stale, so words that a person has typed stay whatever it says.
        return "" if is_copy and (self._is_new or not self.is_ours) else target.inner

    @property
    def canonical(self) -> str:
        return canonical(self.translation)

    @property
    def original(self) -> str:
        return " ".join(without_cdata(self.source.inner).split())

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
    def _is_new(self) -> bool:
        return self._state in vocabulary.UNTRANSLATED_STATES

    @property
    def _sources(self) -> Span:
        """The span of <source> together with any <seg-source>."""
        return (self.node.child("source") or self.source).start, self.source.end

    @property
    def _unfilled(self) -> dict[str, Node]:
        """The segment marks that lack a translation, in a 1.2 target that has some."""
        if not (self.target and self.source.descendant_count) or self.is_approved:
            return {}
        sources = {key: each.inner for key, each in _segment_marks(self.source).items()}
        found = {
            key: each
            for key, each in _segment_marks(self.target).items()
            if sources.get(key, "").strip()
            and (not each.inner.strip() or (self._is_new and each.inner == sources[key]))
        }
        return found if found and self.translation else {}

    def as_translation(self, source: Value | None, dialect: Dialect) -> ExistingTranslation:
        is_current = isinstance(source, Segment) and self._has_source_of(source)
        return ExistingTranslation(
            (self.translation,),
            is_approved=self.is_approved,
            needs_review=not self.is_approved and vocabulary.is_unfinished(self._state),
            is_partial=is_current and bool(self._unfilled),
            canonical=(self.canonical,),
            source=() if is_current else (self.original,),
        )

    def edits(self, translation: str | None, source: Value) -> list[Edit]:
        assert isinstance(source, Segment)
        edits = []
        if not (is_current := self._has_source_of(source)):
            edits.append(Edit(*self._sources, source.node.source[slice(*source._sources)]))
        is_new = translation is not None and translation != self.given
        if not is_new and not (edits and self.translation):
            return edits
        node, target = self.node, self.target
        attributes = {"state": vocabulary.TO_REVIEW} if node.name != "segment" else {}
        if node.name == "segment":
            edits.append(node.setting("state", "translated" if is_new else "initial"))
            edits += node.removing("subState")  # it describes the state that is replaced
        elif node.get("approved") == "yes":
            edits.append(node.setting("approved", "no"))
        attributes |= space_of(source.source) if is_new else {}
        if not target:
            attributes |= self.target_attributes
            return [*edits, new_target(node, self.source, attributes, translation or "")]
        edits += (target.setting(*each) for each in attributes.items())
        edits += target.removing("state-qualifier")
        if translation and is_new and is_current and (unfilled := self._unfilled):
            made = _segment_marks(read_root(f"<target>{translation}</target>", "a translation"))
            edits += (
                each.filling(made[key].inner) for key, each in unfilled.items() if key in made
            )
        elif translation and is_new:
            edits.append(target.filling(translation))
        return edits

    def _has_source_of(self, source: "Segment") -> bool:
        if not source.scope.preserves_space:
            return source.original == self.original
        ours, theirs = (without_cdata(each.source.inner).splitlines() for each in (self, source))
        return ours == theirs

    def _is_skeleton(self, target: Node) -> bool:
        """Whether a target has only the empty marks that a tool prepares for a translator."""
        if not target.descendant_count or target.text.strip() or not self.source.text.strip():
            return False
        marks = _segment_marks(target).values()
        if marks:
            return not any(each.inner.strip() for each in marks)
        return all(each.name in _ENCLOSING for each in target.descendants())


@dataclass(slots=True, kw_only=True)
class Copied(Value):
    """An element that is not translated. Its `text` is the element as a translated file has it."""

    written: str  # as this file has it

    def edits(self, translation: str | None, source: Value) -> list[Edit]:
        text = self.text if translation is None else translation
        return [] if text == self.written else [Edit(*self.span, text)]


def new_target(node: Node, source: Node, attributes: Mapping[str, str], content: str) -> Edit:
    before = node.source[node.inner_start : next(iter(node.children)).start]
    space, tag = before[len(before.rstrip()) :], f"{node.prefix}target"
    spelt = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
    return Edit(source.end, source.end, f"{space}<{tag}{spelt}>{content}</{tag}>")


def space_of(source: Node) -> dict[str, str]:
    """A target is the source's sibling, so it does not inherit this attribute from it."""
    return {"xml:space": space} if (space := source.get("xml:space")) else {}


def canonical(xml: str) -> str:
    spelt = re.sub(r"\s++/>|></(?:x|ph|bx|ex)>", "/>", without_cdata(xml))
    return spelt.replace("&gt;", ">").replace("&quot;", '"').replace("&apos;", "'")


def without_cdata(xml: str) -> str:
    if "<![CDATA[" not in xml:
        return xml
    return MARKUP.sub(
        lambda each: escaped(each["cdata"]) if each.lastgroup == "cdata" else each[0], xml
    )


def _segment_marks(parent: Node) -> dict[str, Node]:
    marks, done = dict[str, Node](), 0
    for each in parent.descendants("mrk"):
        if each.start >= done and each.get("mtype") == "seg":
            marks[each.get("mid") or f"at {len(marks)}"], done = each, each.end
    return marks
