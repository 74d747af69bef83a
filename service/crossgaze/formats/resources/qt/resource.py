"""Qt Linguist's .ts files. Each message gains a translation, which is marked `unfinished`."""

from dataclasses import replace

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.errors import InvalidRequestError
from crossgaze.formats.resources.qt.languages import is_in, language_of, numerus_forms, qt_code
from crossgaze.formats.resources.qt.message import QtMessage, content
from crossgaze.formats.resources.qt.strings import Qt, numerus_strings
from crossgaze.formats.resources.resource import Entry, Key, TextFile, Texts
from crossgaze.formats.resources.strings import SourceString
from crossgaze.formats.resources.tree.members import Member
from crossgaze.formats.resources.tree.merger import Merger
from crossgaze.formats.resources.tree.xml_resource import XmlResource, member_of
from crossgaze.formats.xml.elements import Node
from crossgaze.text.language.scripts import is_right_to_left
from crossgaze.text.spans import Edit
from crossgaze_base.languages import fit

# A program mirrors its windows if the translation of such a message is RTL.
_DIRECTIONS = ("QT_LAYOUT_DIRECTION", "LTR")

_TARGET = "target"  # in the place of a language's code


class _MessageMerger(Merger):
    """A message has a state, and all its plural forms under one key."""

    def _value_edits(
        self, member: Member, wanted: Member, key: Key, texts: Texts | None
    ) -> list[Edit]:
        assert isinstance(member.value, QtMessage) and isinstance(wanted.value, QtMessage)
        is_approved, notes = key in self.changes.approved, self.changes.comments.get(key, ())
        return [*member.value.changed(wanted.value, texts, is_approved=is_approved, notes=notes)]


class QtTranslations(XmlResource):
    dialect = Qt()
    is_bilingual = has_fixed_forms = True
    _containers, _entries = ("context",), ("message",)
    _merger = _MessageMerger
    _wrong_language: InvalidRequestError | None = None

    def check_target(self) -> None:
        if self._wrong_language:
            raise self._wrong_language

    def _read(self) -> None:
        super()._read()
        # A message that has vanished from the source is gone, and has not changed its shape.
        self.clashes.clear()
        for key in self.held.keys() & self.entries.keys():
            if (held := self.held[key]).is_dormant:  # it is back, and so is its translation
                del self.held[key]
                entry = self.entries[key]
                if all(held.texts) and len(held.texts) == len(entry.source_strings):
                    self.entries[key] = replace(entry, translation=held.texts)
                elif any(held.texts):
                    self.discarded[key] = held

    def _name_in(self, key: Key) -> Key:
        """A key is a class's name and the text itself, which do not say what the text is."""
        return ()

    def _are_items(self, member: Member, key: Key) -> bool:
        return False

    def _note_entries(
        self,
        member: Member,
        key: Key,
        source_string: SourceString | None,
        comments: Texts,
        *,
        is_item: bool,
    ) -> None:
        message = member.value
        if not isinstance(message, QtMessage) or member.role != "text":
            super()._note_entries(member, key, source_string, comments, is_item=False)
            return
        checkpoint()
        words = message.words
        for text in words:
            self.source.check_string(text, member.start)
        is_reversed = words[0] in _DIRECTIONS and is_right_to_left(self.file.target)
        value = "RTL" if is_reversed else words[0]
        strings: tuple[SourceString, ...] = (SourceString(words[0], self.dialect, value),)
        if message.is_numerus:
            strings = numerus_strings(words[0], words[1], numerus_forms(self.file.target))
        is_translated = any(message.texts) or not message.state
        given = message.texts if message.is_ours and is_translated else None
        self.entries[key] = Entry(
            self.source.line_at(member.start),
            words,
            strings,
            given,
            forms=words if message.is_numerus else (),
            comments=message.notes,
        )

    def _parse(self, file: TextFile) -> Member:
        root = self._root_element(file, "TS")
        member, language = member_of(root, ""), language_of(root.get("language"))
        if file is self.source:
            self.language = language_of(root.get("sourcelanguage"))
        if language and is_in(language, self.file.target):
            language = _TARGET
        else:
            member.edits = [root.setting("language", qt_code(self.file.target))]
        children = [self._context(each, file, language) for each in root.children]
        return member.adopt(children, file, root.inner_start)

    def _context(self, node: Node, file: TextFile, language: str | None) -> Member:
        """`language` is that of the file's translations, if the file says so."""
        if node.name != "context":
            return member_of(node, f"<{node.name}/>", "note")
        children = [
            self._message(each, file, language)
            if each.name == "message"
            else member_of(each, f"<{each.name}/>", "note")
            for each in node.children
        ]
        # A window may start after the name, and a warning has the line and the text to go by.
        member = member_of(node, "" if self._is_in_parts else content(node.child("name"), file))
        if file is self.source and not any(each.role == "text" for each in children):
            member.role = "private"
        return member.adopt(children, file, node.inner_start)

    def _message(self, node: Node, file: TextFile, language: str | None) -> Member:
        checkpoint()
        source, translation = node.child("source"), node.child("translation")
        if not (source or translation):
            raise file.fault(node.start, "a <message> has no <source>")
        text, is_numerus = content(source, file), node.get("numerus") == "yes"
        forms = translation.outermost("numerusform") if translation else ()
        texts = tuple(content(each, file) for each in forms) or (content(translation, file),)
        state = translation.get("type") if translation else "unfinished"
        # A translator finishes an empty message to keep its source. A template has no translator.
        if not (state or any(texts) or language == _TARGET):
            state = "unfinished"
        words, language = (text, text), None if language == _TARGET else language
        if language and any(texts) and self._is_source_language(language, node, file):
            # Such a file has the singulars and plurals, or the words for which a source is an id.
            words = (texts[0] or text, texts[-1] or text)
        message = QtMessage(
            node.span,
            text,
            old_text=content(node.child("oldsource"), file),
            node=node,
            source=source,
            translation=translation,
            state=state,
            is_numerus=is_numerus,
            texts=texts,
            is_ours=not language or file is not self.source,
            words=words[: 1 + is_numerus],
            line_end=file.line_end,
        )
        # Qt tells two messages with the same source apart by their comments.
        key = node.get("id") or "|".join(filter(None, [text, content(node.child("comment"), file)]))
        is_idle = file is self.source and (message.is_retired or not words[0].strip())
        return member_of(node, key, "private" if is_idle else "text", message)

    def _is_source_language(self, language: str, message: Node, file: TextFile) -> bool:
        """If the file's translations are in a third language, it is refused or only a template."""
        is_source = bool(fit(self.language or self.file.source or "en", language))
        is_in_place = file is not self.source and file.name == self.file.name
        if is_source and not is_in_place:
            return True
        if self._wrong_language and file is self.source:
            return False
        self._wrong_language = InvalidRequestError(
            f"{file.name}, line {file.line_at(message.start)}: is translated into {language}, "
            f"not {self.file.target}; start from a file without translations"
        )
        if file is not self.source:
            raise self._wrong_language
        return False
