"""Android's string resources, read and written as aapt2 reads them."""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.resources.resource import PartReader, TextFile, with_joined_surrogates
from crossgaze.formats.resources.strings import Dialect, Numbering, SourceString
from crossgaze.formats.resources.tree.members import Member, PluralForm, Value
from crossgaze.formats.resources.tree.xml_resource import XmlResource, member_of
from crossgaze.formats.xml.elements import Node, escaped, unescaped
from crossgaze.text.document import Document, Kept
from crossgaze.text.language.plurals import CATEGORIES
from crossgaze.text.markup import TextFormat
from crossgaze.text.markup.blocks import has_prose
from crossgaze.text.markup.entities import meaning as entity_meaning
from crossgaze.text.markup.internal_entities import REFERENCE
from crossgaze.text.markup.typed_tags import TAG
from crossgaze.text.markup.xml_parser import MARKUP, declared_entities
from crossgaze.text.spans import OBJECT, Edit
from crossgaze.util.lazy import cached_property

_ENTITY = r"&(?!(?:amp|lt|gt|quot|apos);)[^\W\d][\w.-]*+;"
_PIECE = re.compile(
    rf"{MARKUP.pattern} | (?P<entity>{_ENTITY}) | (?P<text>(?:(?!{_ENTITY})[^<])++)", MARKUP.flags
)
_WRITTEN_MARKUP = re.compile(f"{TAG.pattern}|{_ENTITY}", re.VERBOSE)
_SPECIAL = re.compile(r'\\(?:u(?P<code>[0-9A-Fa-f]{4})|(?P<letter>.?))|"|[ \t\r\n]++', re.DOTALL)
_MEANINGS = {"n": "\n", "t": "\t"}
_TO_ESCAPE = re.compile(
    r"""[\\'"\n\t]|^[@?]|(?P<code>[\0-\x1f\x7f-\x9f\u2000-\u200a\u2028\u2029\u3000])"""
)
_SPACES_THAT_COLLAPSE = re.compile(r"^ | \Z|(?<= ) ")
_REFERENCE = re.compile(r"\s*+(?:[@?][*+]?[\w.:/]++)\s*+")
_ENTITY_KEPT = "the text of an entity is left as it is; translate it where it is declared"
_BARE_APOSTROPHE = "it has an apostrophe that Android's build refuses; write it as \\'"
_QUOTING = re.compile(r"""\\.|["']""", re.DOTALL)
_SOFT_SPACE = "\ud800"  # marks white space that collapses; no text holds this character


@dataclass(frozen=True)
class _Android(Numbering):
    """The dialect of Android. A source string has its tags as written, and no escapes."""

    markup: tuple[str, ...] = ()  # any other tag was escaped HTML, and is escaped again
    in_cdata: bool = False
    in_quotes: bool = False

    def parse(self, text: str, text_format: TextFormat, target: str) -> Document:
        def blanked(reference: re.Match[str]) -> str:
            is_name = reference[0] in self.markup and entity_meaning(reference[0]) == OBJECT
            return OBJECT * len(reference[0]) if is_name else reference[0]

        return super().parse(REFERENCE.sub(blanked, text), text_format, target)

    def written(self, translation: str, source: str) -> str:
        parts, done, markup = [], 0, set(self.markup)
        for tag in _WRITTEN_MARKUP.finditer(translation):
            if tag[0] in markup:
                parts += [self._text(translation, done, tag.start()), tag[0]]
                done = tag.end()
        text = "".join([*parts, self._text(translation, done, len(translation))])
        text = f'"{text}"' if self.in_quotes else text
        return f"<![CDATA[{text.replace(']]>', ']]]]><![CDATA[>')}]]>" if self.in_cdata else text

    def _text(self, translation: str, start: int, end: int) -> str:
        # One letter on the side of a tag keeps a space there from being taken for an outer one.
        before, after = "x" * (start > 0), "x" * (end < len(translation))
        text = _TO_ESCAPE.sub(_escape, before + translation[start:end] + after)
        text = text if self.in_quotes else _SPACES_THAT_COLLAPSE.sub(r"\\u0020", text)
        text = text[len(before) : len(text) - len(after)]
        return text if self.in_cdata else escaped(text)


@dataclass(frozen=True)
class _WithWordedEntity(_Android):
    def parse(self, text: str, text_format: TextFormat, target: str) -> Document:
        document, kept = super().parse(text, text_format, target), [Kept((0, 0), _ENTITY_KEPT)]
        return replace(
            document, read=lambda: [replace(each, kept=kept) for each in document.read()]
        )


@dataclass(slots=True)
class _String(Value):
    """The value of a <string> or an <item>. Its `text` is the content as it is written."""

    node: Node | None = None
    has_worded_entity: bool = False

    def source_string(self, dialect: Dialect) -> SourceString:
        parts, markup, is_quoted = list[str](), list[str](), False

        def meaning(special: re.Match[str]) -> str:
            nonlocal is_quoted
            if special[0] == '"':
                is_quoted = not is_quoted
                return ""
            if special[0][0] != "\\":
                return special[0] if is_quoted else _SOFT_SPACE
            letter = special["letter"]
            return (
                chr(int(special["code"], 16)) if special["code"] else _MEANINGS.get(letter, letter)
            )

        for piece in _PIECE.finditer(self.text):
            checkpoint()
            if piece["tag"] or piece["entity"]:
                markup.append(piece[0])
                parts.append(piece[0])
            else:
                text = piece["cdata"] or unescaped(piece["text"] or "")
                parts.append(with_joined_surrogates(_SPECIAL.sub(meaning, text)))
        text = re.sub(f"{_SOFT_SPACE}+", " ", "".join(parts).strip(_SOFT_SPACE))
        text, written = re.sub("[\ud800-\udfff]", "\ufffd", text), self.text.strip()
        in_cdata = not markup and "<![CDATA[" in written
        in_quotes = not markup and written.startswith('"') and written.endswith('"')
        kind = _WithWordedEntity if self.has_worded_entity else _Android
        return SourceString(text, kind(tuple(markup), in_cdata, in_quotes), self.text)

    @property
    def canonical(self) -> str:
        return android_source_string(self.text)

    def edits(self, translation: str | None, source: Value) -> list[Edit]:
        assert self.node
        if translation is None or translation == self.text:
            return []
        return [self.node.filling(translation)]


def android_source_string(value: str) -> str:
    """The text of a value, with its escapes and quotes undone."""
    return _String((0, 0), value).source_string(Dialect()).text


class AndroidStrings(XmlResource):
    syntax = "android"
    _containers, _entries = ("string-array", "array"), ("string", "item", "plurals")
    _keeps_entities = True
    _worded_entities: Set[str] = frozenset()

    @cached_property
    def _their_entities(self) -> Set[str]:
        """Those of the source are among them, since any write declares the ones that are used."""
        files = filter(None, [self.source, self.existing])
        return {name for file in files for name in declared_entities(file.text)}

    def syntax_fault(self, value: str) -> str | None:
        is_quoted = False
        for piece in _PIECE.finditer(value):
            if piece["entity"] and piece[0][1:-1] not in self._their_entities:
                return f"it has the entity {piece[0][:40]}, which is not declared"
            if piece["tag"] and ":" not in piece["tag"]:  # a style's tag ends a quotation
                is_quoted = False
            for sign in _QUOTING.findall(piece["cdata"] or unescaped(piece["text"] or "")):
                if sign == "'" and not is_quoted:
                    return _BARE_APOSTROPHE
                is_quoted ^= sign == '"'
        return None

    def canonical(self, value: str) -> str:
        return android_source_string(value)

    def _in_parts(self) -> Iterator[PartReader]:
        readers = super()._in_parts()
        self._note_entities()  # now, since no part has the DOCTYPE
        return readers

    def _note_entities(self) -> None:
        declared = declared_entities(self.source.text)
        self._worded_entities |= {name for name, each in declared.items() if has_prose(each.value)}

    def _parse(self, file: TextFile) -> Member:
        root = self._root_element(file, "resources")
        self._note_entities()
        members = [
            _resource(each, file, 0 if at else self._items_before, is_source=file is self.source)
            for at, each in enumerate(root.children)
        ]
        if file is self.source and self._worded_entities:
            for value in (each.value for own in members for each in own.children or [own]):
                if isinstance(value, _String):
                    used = REFERENCE.findall(value.text)
                    value.has_worded_entity = not self._worded_entities.isdisjoint(used)
        if _is_fixed(root):
            for member in members:
                member.role = "private"
        return member_of(root, "").adopt(members, file, root.inner_start)


def _resource(node: Node, file: TextFile, first_item: int, *, is_source: bool) -> Member:
    checkpoint()
    kind = node.get("type") if node.name == "item" else node.name
    name = ".".join(filter(None, [node.get("name"), node.get("product")]))
    if kind == "string":
        member = _string(node, name)
    elif kind in ("string-array", "array", "plurals"):
        items = [_item(each, at) for at, each in enumerate(node.children, first_item)]
        key = f"{kind.removeprefix('string-')}/{name}"
        member = member_of(node, key).adopt(items, file, node.inner_start)
    else:
        return member_of(node, f"{kind}/{name}", "private")
    # Android falls back on the default language's value, and its lint refuses a copy.
    has_text = any(each.role == "text" for each in member.children or [member] if each.value)
    if _is_fixed(node) or (is_source and not has_text):
        member.role = "private"
    return member


def _item(node: Node, index: int) -> Member:
    checkpoint()
    category = node.get("quantity")
    member = _string(node, category or str(index))
    member.is_item = not category
    if category in CATEGORIES and member.role == "text":
        member.form = PluralForm("", category, node.attributes()["quantity"])
    return member


def _string(node: Node, key: str) -> Member:
    is_copied = _REFERENCE.fullmatch(node.inner) or _is_fixed(node)
    value = _String((node.inner_start, node.inner_end), node.inner, node=node)
    return member_of(node, key, "copied" if is_copied else "text", value)


def _is_fixed(node: Node) -> bool:
    return "false" in (node.get("translatable").lower(), node.get("translate").lower())


def _escape(special: re.Match[str]) -> str:
    if special["code"]:
        return f"\\u{ord(special[0]):04x}"
    return "\\" + {"\n": "n", "\t": "t"}.get(special[0], special[0])
