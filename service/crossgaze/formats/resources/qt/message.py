"""A <message> of a Qt file: its source, its translation with its state, and how they change."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from crossgaze.formats.resources.qt.strings import BETWEEN_VARIANTS
from crossgaze.formats.resources.resource import ExistingTranslation, TextFile, Texts
from crossgaze.formats.resources.strings import Dialect
from crossgaze.formats.resources.tree.members import Value
from crossgaze.formats.resources.tree.xml_text import as_xml, text_of
from crossgaze.formats.xml.elements import Node
from crossgaze.text.spans import Edit

_BYTE = re.compile(r"x[0-9A-Fa-f]{1,3}|\d{1,4}")
_CONTROL = re.compile(r"([\x01-\x08\x0b\x0c\x0e-\x1f])")  # XML has no way to write these
_STATE = re.compile(r"""(?<!\s)\s++(?:type|variants)\s*+=\s*+(?:"[^"]*+"|'[^']*+')""")
_MOST_SPACE = 200  # before an element, since each form repeats it
_COMMENT = "translatorcomment"


@dataclass(slots=True, kw_only=True)
class QtMessage(Value):
    """Its `text` is the content of its <source>."""

    old_text: str  # of its <oldsource>
    node: Node
    source: Node | None  # a message with an id needs none
    translation: Node | None
    state: str  # unfinished, vanished or obsolete, or nothing if it is finished
    is_numerus: bool
    texts: Texts  # of the translation
    is_ours: bool  # the translation is in the language that is asked for
    words: Texts  # to translate: one text, or a singular and a plural
    line_end: str

    @property
    def is_retired(self) -> bool:
        """Whether lupdate has found it gone from the program."""
        return self.state in ("vanished", "obsolete")

    @property
    def notes(self) -> Texts:
        own = self.node.child(_COMMENT)
        return (own.source[own.start : own.end],) if own and own.inner.strip() else ()

    def as_translation(self, source: Value | None, dialect: Dialect) -> ExistingTranslation:
        translated = self.text
        # lupdate gives a new source the translation of a similar one, and names that one.
        if self.state and self.old_text:
            translated = self.old_text
        is_current = source is not None and source.text == translated
        return ExistingTranslation(
            self.texts,
            is_approved=not self.state,
            needs_review=self.state == "unfinished",
            is_dormant=self.is_retired,
            source=() if is_current else (translated,) * (1 + self.is_numerus),
        )

    def changed(
        self, wanted: "QtMessage", texts: Texts | None, *, is_approved: bool, notes: Texts
    ) -> Iterator[Edit]:
        """The edits that make it a translation of `wanted`. None keeps its present texts."""
        is_reworded = self.text != wanted.text
        if is_reworded and self.source:
            yield self.source.filling(self._xml(wanted.text))
        if texts is None and not (is_reworded and any(self.texts)):
            return
        is_numerus = self.is_numerus if texts is None else wanted.is_numerus
        if is_numerus != self.is_numerus:
            yield self.node.setting("numerus", "yes" if is_numerus else "no")
        texts = texts or self.texts
        is_same = texts == self.texts and is_numerus == self.is_numerus
        was_finished = is_same and self.is_ours and not (self.state or is_reworded)
        state = "" if is_approved or was_finished else "unfinished"
        old, space = self.translation, _space_before(self.translation or self.source)
        new = "".join(
            each + space
            for each in notes[:1]
            if each.startswith(f"<{_COMMENT}") and not self.node.child(_COMMENT)
        )
        if not old:
            end = self.node.children[-1].end
            yield Edit(end, end, space + new + self._element(texts, state, is_numerus, space))
        elif new or not is_same or state != old.get("type"):
            yield Edit(old.start, old.end, new + self._element(texts, state, is_numerus, space))

    def _element(self, texts: Texts, state: str, is_numerus: bool, space: str) -> str:
        """The <translation>, laid out as lupdate does. `space` is what stands before it."""
        old = self.translation
        opening = old.source[old.start : old.inner_start] if old else "<translation>"
        opening = _STATE.sub("", opening).rstrip("/> \t\r\n") + f' type="{state}"' * bool(state)
        step = space.removeprefix(_space_before(self.node)).strip("\r\n")
        if not is_numerus:
            return f"{opening}{self._variants(texts[0], space, step)}</translation>"
        forms = (
            f"{space}{step}<numerusform{self._variants(each, space + step, step)}</numerusform>"
            for each in texts
        )
        return f"{opening}>{''.join(forms)}{space}</translation>"

    def _variants(self, text: str, space: str, step: str) -> str:
        """The end of a start tag, and the content after it."""
        if BETWEEN_VARIANTS not in text:
            return f">{self._xml(text)}"
        variants = (
            f"{space}{step}<lengthvariant>{self._xml(each)}</lengthvariant>"
            for each in text.split(BETWEEN_VARIANTS)
        )
        return f' variants="yes">{"".join(variants)}{space}'

    def _xml(self, text: str) -> str:
        """With lupdate's escapes, so that its next run changes no line."""
        if self.source and text == self.text:
            return self.source.inner
        return "".join(
            f'<byte value="x{ord(each):x}"/>'
            if at % 2
            else as_xml(each, self.line_end).replace('"', "&quot;").replace("'", "&apos;")
            for at, each in enumerate(_CONTROL.split(text))
        )


def content(node: Node | None, file: TextFile) -> str:
    """An element's text, in which a <byte> stands for a control character."""
    if node is None:
        return ""
    if node.descendant_count and (variants := node.outermost("lengthvariant")):
        return BETWEEN_VARIANTS.join(filter(None, (_with_bytes(each, file) for each in variants)))
    return _with_bytes(node, file)


def _with_bytes(node: Node, file: TextFile) -> str:
    parts, done = [], node.inner_start
    for child in node.children:
        number = child.get("value")
        if child.name != "byte" or not _BYTE.fullmatch(number):
            raise file.fault(
                child.start,
                f"a <{node.tag[:40]}> holds a <{child.tag[:40]}>, which Qt cannot read; "
                "write the < of rich text as &lt;",
            )
        code = int(number[1:], 16) if number[0] == "x" else int(number)
        parts += [text_of(node.source[done : child.start]), chr(code) if code else ""]
        done = child.end
    return "".join([*parts, text_of(node.source[done : node.inner_end])])


def _space_before(node: Node | None) -> str:
    before = node.source[max(node.start - _MOST_SPACE, 0) : node.start] if node else ""
    return before[len(before.rstrip(" \t\r\n")) :]
