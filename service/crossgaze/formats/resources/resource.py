"""The interface of a resource file, which holds strings under keys, for `translate` and `sync`."""

import codecs
import io
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import ClassVar, NamedTuple

from crossgaze.formats.filter import SourceFile, first_line_end, in_utf8
from crossgaze.formats.resources import limits
from crossgaze.formats.resources.line_index import LineIndex
from crossgaze.formats.resources.not_prose.rule import why_not_prose
from crossgaze.formats.resources.strings import SourceString
from crossgaze.formats.size_limit import bounded
from crossgaze.text import sizes
from crossgaze.text.spans import Span
from crossgaze.util.lazy import cached_property
from crossgaze_base.textfile import Decoded, UnreadableFileError, unreadable

Key = tuple[str, ...]  # from the outermost container inwards
Texts = tuple[str, ...]  # one string, or the plural forms where a format keeps those together
Values = Mapping[Key, Texts]
Remarks = Mapping[Key, Sequence[str]]  # lines for a reviewer, which replace our earlier ones

REPEAT = "\0"  # before the number that tells a repeated key from its last occurrence
# These mark the key of a translated item that the source lacks: a person added it, or it is to go.
ADDED, REMOVED = f"{REPEAT}+", f"{REPEAT}-"
_LONGEST_LABEL = 200
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Entry:
    """A string or a plural of the source file, which the translated file must have too."""

    line: int
    source: Texts
    source_strings: tuple[SourceString, ...]  # none if it is copied, as a number or a reference is
    translation: Texts | None = None  # if the source file is bilingual, and has one
    is_item: bool = False  # its key is only its place in a list
    forms: Texts = ()  # the texts of all the source's forms, if it is a plural or a form of one
    comments: Texts = ()  # a translated file gets a copy of them


class ExistingTranslation(NamedTuple):
    """The value that a translated file already has under a key."""

    texts: Texts
    is_copied: bool = False
    is_form: bool = False  # it is a form of a plural that the source has
    is_approved: bool = False  # the file says so, in a format that has a state for it
    needs_review: bool = False  # the file says so, in the same way
    is_partial: bool = False  # some of its segments are empty, and a new value fills only those
    is_guess: bool = False  # fuzzy, and not by us: msgmerge may have taken it from another message
    is_misplaced: bool = False  # it cannot stay where it is, even if the source never had its key
    is_dormant: bool = False  # the file keeps it, though its string is no longer to be translated
    comments: Texts = ()  # as they are written, without ours
    canonical: Texts = ()  # its texts, if a tool could spell them in another way
    categories: Texts = ()  # of its texts, if it is a plural in a format that names them
    source: Texts = ()  # the source beside it in a bilingual file, if it differs from the entry's
    unescaped: Texts = ()  # its texts without escapes, as a SourceString has them


class Clash(NamedTuple):
    """The keys below a place where the two files differ in shape, as a translator may choose."""

    entries: list[Key]
    held: list[Key]


class Item(NamedTuple):
    """An item of a list, or a row of a table."""

    key: str
    texts: dict[Key, Texts]  # by their keys within the item


class ItemLists(NamedTuple):
    """A list or a table, as the source and the translated file have it."""

    key: Key
    sources: list[Item]
    held: list[Item]
    id_keys: tuple[Key, ...]  # within an item, of the values that identify it
    known: dict[int, int]  # from a held item's index to the source's with the same ids


class ItemKeys(NamedTuple):
    keys: list[str]  # for each held item, its source's key, or one with ADDED or REMOVED
    follows_source: bool = False  # the items are to take the source's order


# It tells which source item each translated item belongs to. None pairs them by their places.
ItemPairing = Callable[[ItemLists], ItemKeys | None]


@dataclass
class Changes:
    """What `sync` changes in a translated file."""

    values: dict[Key, Texts] = field(default_factory=dict)
    gone: set[Key] = field(default_factory=set)
    omitted: set[Key] = field(default_factory=set)  # entries that are not to be added
    approved: set[Key] = field(default_factory=set)  # values that are not marked for review
    comments: dict[Key, Texts] = field(default_factory=dict)  # a person's, which move with a value
    remarks: dict[Key, Sequence[str]] = field(default_factory=dict)


class Part(NamedTuple):
    """A span of a source file that can be translated alone."""

    span: Span
    entries: Mapping[Key, Entry]
    write: Callable[[Values, Remarks], str]  # its text, with these values


PartReader = Callable[[], Part]


def label(key: Key) -> str:
    """A key as a warning shows it."""
    return repr(dotted(key))


def dotted(key: Key) -> str:
    """A key's parts, joined by dots. Of a long key only the end is given, where keys differ."""
    parts, size = list[str](), 0
    for part in filter(None, reversed(key)):
        end = part.find(REPEAT, max(len(part) - _LONGEST_LABEL, 0))
        end = len(part) if end < 0 else end
        parts.append(part[max(end - _LONGEST_LABEL, 0) : end])
        if (size := size + len(parts[-1]) + 1) > _LONGEST_LABEL:
            break
    return ".".join(reversed(parts))[-_LONGEST_LABEL:]


def with_joined_surrogates(text: str) -> str:
    """Join the two halves in which \\u escapes spell a character beyond U+FFFF."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


class TextFile:
    """A resource file's decoded text, with what is needed to encode a new text in the same way."""

    def __init__(self, file: SourceFile, decoded: Decoded) -> None:
        self._file, self.name, self.content = file, file.name, file.content
        self.text, self.encoding, self.marked = decoded
        self.line_end = first_line_end(self.text)
        self.lines_before = 0  # if it is a window of a file

    @cached_property
    def _lines(self) -> LineIndex:
        return LineIndex(self.text)

    @property
    def is_blank(self) -> bool:
        return not self.text or self.text.isspace()

    def line_at(self, position: int) -> int:
        return self.lines_before + self._lines.line(position)

    def column_at(self, position: int) -> int:
        return self._lines.column(position)

    def fault(self, position: int, cause: str) -> UnreadableFileError:
        return unreadable(self.name, self.line_at(position), cause)

    def check_string(self, string: str, position: int) -> None:
        if len(string) > sizes.WHOLE:
            raise self.fault(position, f"a string has over {sizes.WHOLE} characters")
        if _LONE_SURROGATE.search(string):
            raise self.fault(position, "an escape stands for half of a character")

    def in_codec(self, texts: Iterable[str], codec: str) -> bytes:
        written = io.BytesIO()
        written.writelines(each.encode(codec) for each in self.bounded(texts, codec))
        return written.getvalue()

    def bounded(self, texts: Iterable[str], codec: str = "utf-8") -> Iterator[str]:
        return bounded(texts, self._file, is_resource=True, codec=codec)


class Resource(ABC):
    """A source file that is read for one target language, with any existing translated file.

    `entries` has the source's strings, and `held` has what the translated file holds, by key.
    """

    declaration: ClassVar[re.Pattern[str] | None] = None  # of its character set
    takes: ClassVar[Collection[str]] = ()  # the options that it takes, as in `Filter.takes`
    is_bilingual: ClassVar[bool] = False  # a source file can be its own translation
    has_fixed_forms: ClassVar[bool] = False  # a translation has one text for each source string
    syntax: ClassVar[str] = "plain"  # values can be copied between formats of the same syntax

    def __init__(
        self,
        file: SourceFile,
        existing: SourceFile | None = None,
        pair_items: ItemPairing | None = None,
        *,
        in_parts: bool = False,
    ) -> None:
        """With `in_parts`, `entries` stays empty, and the file is read through `parts`."""
        self._pair_items, self._is_in_parts = pair_items, in_parts
        self.file, self.source = file, TextFile(file, self._decoded(file))
        if self.source.is_blank:
            raise UnreadableFileError(f"{file.name} is empty")
        translated = existing and TextFile(existing, self._decoded(existing))
        self.existing = translated if translated and not translated.is_blank else None
        self.language: str | None = None  # that the source says it is in
        self.entries: dict[Key, Entry] = {}
        self.held: dict[Key, ExistingTranslation] = {}
        self.clashes: dict[Key, Clash] = {}
        self.discarded: dict[Key, ExistingTranslation] = {}  # obsolete ones, which a write drops
        self.is_reordered = False  # some list's items are to change their places
        self._item_keys: dict[Key, list[str]] = {}  # of each list, as it was last written
        if not in_parts:
            self._read()

    def parts(self) -> Iterator[PartReader]:
        """A reader for each part of the source, in order. The text between parts is copied."""
        if len(self.source.text) > limits.PART:
            return self._in_parts()
        whole = self._whole()
        return iter([lambda: whole])

    def why_left(self, key: Key, entry: Entry) -> str:
        """Why an entry is no prose, and is to be copied. It is empty for all other entries."""
        if len(entry.source_strings) != 1 or entry.forms:
            return ""
        text = entry.source_strings[0].text
        return why_not_prose(text, self._name_in(key), self.file, self.language)

    def encoded(self, base: TextFile, texts: Iterable[str]) -> bytes:
        """Encode in UTF-8, unless `base` is in UTF-16 or UTF-32, which some platforms demand."""
        if not base.encoding.startswith(("utf-16", "utf-32")):
            return in_utf8(base.bounded(texts), marked=base.marked, declaration=self.declaration)
        marks = (codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
        is_big = base.encoding.endswith("be") or base.content.startswith(marks)
        codec = base.encoding[:6] + ("-be" if is_big else "-le")
        return base.in_codec(chain(["\ufeff" * base.marked], texts), codec)

    def synced(self, changes: Changes) -> bytes:
        """The existing file with these changes, or else a new one."""
        base, text = self.existing or self.source, self._written(changes)
        text = self._annotated(text, changes) if changes.remarks else text
        return base.content if text == base.text else self.encoded(base, [text])

    def read_back(self, written: SourceFile) -> "Resource":
        """Read the file that `synced` gave, with each list item under the key that it has here."""

        def as_written(lists: ItemLists) -> ItemKeys | None:
            keys = self._item_keys.get(lists.key)
            return ItemKeys(keys) if keys and len(keys) == len(lists.held) else None

        return type(self)(self.file, written, as_written)

    def written_key(self, key: Key) -> Key:
        """The key after `synced`. An item that a person added is named after the one before it."""
        at = next((at for at, part in enumerate(key) if ADDED in part), None)
        if at is None or key[at] not in (keys := self._item_keys.get(key[:at], [])):
            return key
        before = keys[: keys.index(key[at])]
        last = max((place for place, each in enumerate(before) if ADDED not in each), default=-1)
        own = f"{before[last] if last >= 0 else -1}{ADDED}{len(before) - last}"
        return (*key[:at], own, *key[at + 1 :])

    def add_form(self, key: Key, category: str) -> Key | None:
        """Make room for another form beside a plural's `other`, if the format has keys for it."""
        return None

    def canonical(self, value: str) -> str:
        """A form of the value that is the same however a tool spells or wraps it."""
        return value

    def syntax_fault(self, value: str) -> str | None:
        """Why the platform would refuse a value of the translated file."""
        return None

    def check_target(self) -> None:  # noqa: B027
        """Refuse a source file that holds translations into another language."""

    @abstractmethod
    def _read(self) -> None:
        """Fill in the language, the entries and what is held."""

    @abstractmethod
    def _written(self, changes: Changes) -> str: ...

    def _name_in(self, key: Key) -> Key:
        """The parts of a key that may say what its value is."""
        return key

    def _in_parts(self) -> Iterator[PartReader]:
        """Cut a long file into parts. By default it is a single part."""
        return iter([self._whole])

    def _whole(self) -> Part:
        self._read()
        self.check_target()
        return Part((0, len(self.source.text)), self.entries, self._translated)

    def _translated(self, values: Values, remarks: Remarks) -> str:
        return self._written(Changes({**values}))

    def _annotated(self, text: str, changes: Changes) -> str:
        """Add the remarks to the text. Only PO and XLIFF have a place for them."""
        return text

    def _decoded(self, file: SourceFile) -> Decoded:
        return file.decode(self.declaration)
