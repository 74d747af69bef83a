"""The record of one translation: which source it was made from, and who owns it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from crossgaze.formats.resources.resource import Key, Texts

# A `draft` is marked for review, or is still the same as its source. An `adopted` text was there
# before the lock knew its language, and an `unknown` one has appeared since, with no record. If a
# merge leaves two records for one text, the owner that comes first here wins.
Owner = Literal["person", "machine", "draft", "adopted", "unknown"]
OWNERS: tuple[Owner, ...] = get_args(Owner)
IN_MEMORY = ("person", "adopted")  # the owners whose translations go into the translation memory

NO_SOURCE = ""  # the source of a text that a person has added
ANY_SOURCE = "?"  # a source that is not known


class LockRecord(NamedTuple):
    """What the lock knows about one translation."""

    source: str  # a digest, as is `translation`
    translation: str
    owner: Owner
    texts: Texts = ()  # the source's; a lock of version 1 does not have them
    outdated: str = ""  # the newer source's digest, once the change has been reported
    terms: str = ""  # a digest of the glossary's entries that the machine was given
    layout: str = ""  # a digest of the comments or list markers copied from the source
    earlier: str = ""  # shortened digests of its translations for earlier sources
    is_intent: bool = False  # from the journal; the run may have died before writing the file


Records = dict[str, LockRecord]  # by JSON pointer or paragraph key
# A merge of two branches, or a run that was killed, can leave several records for one key.
History = dict[str, list[LockRecord]]

_OPTIONAL = ("outdated", "terms", "layout", "earlier")


def pointer(key: Key) -> str:
    """A key as a JSON pointer (RFC 6901). The pointer of a whole document is empty."""
    return "".join("/" + part.replace("~", "~0").replace("/", "~1") for part in key)


def key_of(pointer: str) -> Key:
    return tuple(part.replace("~1", "/").replace("~0", "~") for part in pointer.split("/")[1:])


def record_for(records: Sequence[LockRecord], source: str, translation: str) -> LockRecord | None:
    """The record of this exact translation, or else of the one that it was edited from."""
    if len(records) == 1 and not records[0].is_intent:
        return records[0]
    same = [each for each in records if each.translation == translation]
    if same:
        return min(same, key=lambda each: (each.source != source, OWNERS.index(each.owner)))
    written = (each for each in records if not each.is_intent)
    return min(written, key=lambda each: each.source != source, default=None)


def format_record(record: LockRecord) -> str:
    """The record as the lock spells it, without its source, which is stored separately."""
    optional = (f"{name}={value}" for name in _OPTIONAL if (value := getattr(record, name)))
    return " ".join([record.translation, record.owner, *optional])


def parse_record(source: str, texts: Sequence[str], string: str) -> LockRecord:
    translation, owner, *rest = string.split()
    optional = dict(each.split("=") for each in rest)
    outdated, terms, layout, earlier = (optional.get(name, "") for name in _OPTIONAL)
    known = OWNERS[OWNERS.index(owner)]
    return LockRecord(source, translation, known, tuple(texts), outdated, terms, layout, earlier)


def parse_v1(string: str) -> LockRecord:
    source, translation, owner = string.split()
    if owner == "outdated":
        return LockRecord(source, translation, "person", outdated=ANY_SOURCE)
    return parse_record(source, (), f"{translation} {owner}")
