"""A file of strings under keys, as `translate` and `sync` both see it."""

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
from crossgaze.formats.resources.strings import SourceString
from crossgaze.formats.size_limit import bounded
from crossgaze.text import sizes
from crossgaze.text.spans import Span
from crossgaze.util.lazy import cached_property
from crossgaze_base.textfile import Decoded, UnreadableFileError, unreadable

Key = tuple[str, ...]  # from the outermost container inwards
Texts = tuple[str, ...]  # one string, or the plural forms where a format keeps those together
Values = Mapping[Key, Texts]
Remarks = Mapping[Key, Sequence[str]]  # lines for a reviewer, in the place of our earlier ones

REPEAT = "\0"  # before the number that tells a repeated key from its last occurrence
# In the key of a translated item that the source lacks: one that a person added, or one that goes.
ADDED, REMOVED = f"{REPEAT}+", f"{REPEAT}-"
_LONGEST_LABEL = 200
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Entry:
    """Something that the translated file must hold."""

    line: int
    source: Texts
    source_strings: tuple[
        SourceString, ...
    ]  # none, if the source is copied: a number or a reference
    translation: Texts | None = None  # that the source file has for it
    is_item: bool = False  # its key is only its place in a list
    forms: Texts = ()  # the wordings of all the source's forms, if it is a plural or a form of one
    comments: Texts = ()  # a translated file gets a copy of them


class ExistingTranslation(NamedTuple):
    """Something that an existing translated file holds."""

    texts: Texts
    is_copied: bool = False
    is_form: bool = False  # of a plural that the source has
    is_approved: bool = False  # the file says so, in a format that has a state for it
    needs_review: bool = False  # likewise
    is_guess: bool = False  # fuzzy, and not by us: msgmerge may have taken it from another message
    is_misplaced: bool = False  # it cannot stay where it is, even if the source never had its key
    is_dormant: bool = False  # the file keeps it, though its string is no longer to be translated
    comments: Texts = ()  # as they are written, without ours
    canonical: Texts = ()  # its texts, if a tool could spell them in another way
    categories: Texts = ()  # of its texts, if it is a plural in a format that names them
    source: Texts = ()  # what a bilingual file says it translates, unless that is the entry's
    worded: Texts = ()  # its texts as a wording has them, if the format spells them otherwise


class Clash(NamedTuple):
    """The keys below a place where the two files differ in shape, as a translator may choose."""

    entries: list[Key]
    held: list[Key]


class Item(NamedTuple):
    key: str
    texts: dict[Key, Texts]  # by their keys within the item


class ItemLists(NamedTuple):
    """A list or a table, as the source and the translated file have it."""

    key: Key
    sources: list[Item]
    held: list[Item]
    id_keys: tuple[Key, ...]  # within an item, of the values that identify it
    known: dict[int, int]  # by those, from a held item's index to its source's


class ItemKeys(NamedTuple):
    keys: list[str]  # for each held item, its source's key, or one with ADDED or REMOVED
    follows_source: bool = False  # in its order


# With None, items are paired by their places.
ItemPairing = Callable[[ItemLists], ItemKeys | None]


@dataclass
class Changes:
    """To a translated file."""

    values: dict[Key, Texts] = field(default_factory=dict)
    gone: set[Key] = field(default_factory=set)
    omitted: set[Key] = field(default_factory=set)  # entries that are not to be added
    approved: set[Key] = field(default_factory=set)  # values that are not marked for review
    comments: dict[Key, Texts] = field(default_factory=dict)  # a person's, that come with a value
    remarks: dict[Key, Sequence[str]] = field(default_factory=dict)


class Part(NamedTuple):
    """A stretch of a source file that can be translated alone."""

    span: Span
    entries: Mapping[Key, Entry]
    write: Callable[[Values, Remarks], str]  # its text, with these values


PartReader = Callable[[], Part]


def label(key: Key) -> str:
    """For a message. Only the end of a long one is read, since many may share its start."""
    parts, size = list[str](), 0
    for part in filter(None, reversed(key)):
        end = part.find(REPEAT, max(len(part) - _LONGEST_LABEL, 0))
        end = len(part) if end < 0 else end
        parts.append(part[max(end - _LONGEST_LABEL, 0) : end])
        if (size := size + len(parts[-1]) + 1) > _LONGEST_LABEL:
            break
    return repr(".".join(reversed(parts))[-_LONGEST_LABEL:])


def with_joined_surrogates(text: str) -> str:
    """Escapes spell a character beyond U+FFFF in two halves."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


class TextFile:
    """A resource file's text, and the way back to bytes."""

    def __init__(self, file: SourceFile, decoded: Decoded) -> None:
        self._file, self.name, self.content = file, file.name, file.content
        self.text, self.encoding, self._marked = decoded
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

    def encoded(self, texts: Iterable[str], declaration: re.Pattern[str] | None) -> bytes:
        """UTF-16 and UTF-32 stay, since some platforms demand them. All else becomes UTF-8."""
        if not self.encoding.startswith(("utf-16", "utf-32")):
            return in_utf8(self.bounded(texts), marked=self._marked, declaration=declaration)
        marks = (codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
        is_big = self.encoding.endswith("be") or self.content.startswith(marks)
        codec = self.encoding[:6] + ("-be" if is_big else "-le")
        return self.in_codec(chain(["\ufeff" * self._marked], texts), codec)

    def in_codec(self, texts: Iterable[str], codec: str) -> bytes:
        written = io.BytesIO()
        written.writelines(each.encode(codec) for each in self.bounded(texts, codec))
        return written.getvalue()

    def bounded(self, texts: Iterable[str], codec: str = "utf-8") -> Iterator[str]:
        return bounded(texts, self._file, is_resource=True, codec=codec)


class Resource(ABC):
    """A source file for one target language, beside that language's file if there is one."""

    declaration: ClassVar[re.Pattern[str] | None] = None  # of its character set
    takes: ClassVar[Collection[str]] = ()  # as a filter does
    is_bilingual: ClassVar[bool] = False  # so a source file can be its own translation

    has_fixed_forms: ClassVar[bool] = False  # a translation has one text for each wording
    syntax: ClassVar[str] = "plain"  # values pass unchanged between formats with the same

    def __init__(
        self,
        file: SourceFile,
        existing: SourceFile | None = None,
        pair_items: ItemPairing | None = None,
        *,
        in_parts: bool = False,
    ) -> None:
        """One that is `in_parts` has no entries of its own, and is read with `parts`."""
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
        self.discarded: dict[
            Key, ExistingTranslation
        ] = {}  # old translations that any change to the file drops
        self.is_reordered = False  # some list's items are to change their places
        self._item_keys: dict[Key, list[str]] = {}  # of each list, as it was last written
        if not in_parts:
            self._read()

    def parts(self) -> Iterator[PartReader]:
        """Of the source, in order. What lies between them is not translated."""
        if len(self.source.text) > limits.PART:
            return self._in_parts()
        whole = self._whole()
        return iter([lambda: whole])

    def encoded(self, texts: Iterable[str]) -> bytes:
        """The source file's bytes, were this its text."""
        return self._encoded(self.source, texts)

    def synced(self, changes: Changes) -> bytes:
        """The existing file with these changes, or else a new one."""
        base, text = self.existing or self.source, self._written(changes)
        text = self._annotated(text, changes) if changes.remarks else text
        return base.content if text == base.text else self._encoded(base, [text])

    def read_back(self, written: SourceFile) -> "Resource":
        """What `synced` gave, with each item under the key that it had here."""

        def as_written(lists: ItemLists) -> ItemKeys | None:
            keys = self._item_keys.get(lists.key)
            return ItemKeys(keys) if keys and len(keys) == len(lists.held) else None

        return type(self)(self.file, written, as_written)

    def written_key(self, key: Key) -> Key:
        """A person's own item is named after the one that it follows in what `synced` gave."""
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
        """The same, however a tool spells or wraps it."""
        return value

    def check_target(self) -> None:  # noqa: B027
        """Refuse a source file that holds translations into another language."""

    @abstractmethod
    def _read(self) -> None:
        """Fill in the language, the entries and what is held."""

    @abstractmethod
    def _written(self, changes: Changes) -> str: ...

    def _in_parts(self) -> Iterator[PartReader]:
        """A format that cannot be cut is held whole."""
        return iter([self._whole])

    def _whole(self) -> Part:
        self._read()
        self.check_target()
        return Part((0, len(self.source.text)), self.entries, self._translated)

    def _translated(self, values: Values, remarks: Remarks) -> str:
        return self._written(Changes({**values}))

    def _annotated(self, text: str, changes: Changes) -> str:
        """With the remarks. Only the formats that translators work in have a place for them."""
        return text

    def _decoded(self, file: SourceFile) -> Decoded:
        return file.decode(self.declaration)

    def _encoded(self, base: TextFile, texts: Iterable[str]) -> bytes:
        return base.encoded(texts, self.declaration)
