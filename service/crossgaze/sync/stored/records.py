"""What is recorded of a translation: what it was made from, and whose it is."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from crossgaze.formats.resources.resource import Key, Texts

# A `draft` is marked for review, or is still in the source's words. An `adopted` text was there
# before the lock knew its language, and an `unknown` one has appeared since, with no record.
# Of two records for one text, as a merge can leave them, the earlier owner here counts.
Owner = Literal["person", "machine", "draft", "adopted", "unknown"]
OWNERS: tuple[Owner, ...] = get_args(Owner)
IN_MEMORY = ("person", "adopted")

NO_SOURCE = ""  # a person has added it
ANY_SOURCE = "?"  # one that is not known


class LockRecord(NamedTuple):
    source: str  # digests
    translation: str
    owner: Owner
    texts: Texts = ()  # of the source; locks of version 1 did not have them
    outdated: str = ""  # the newer source, once that has been reported
    terms: str = ""  # a digest of the glossary's entries that the machine was given
    layout: str = ""  # of the comments or the list marks that were copied from the source
    earlier: str = ""  # the starts of the digests of its translations for earlier sources
    is_intent: bool = False  # a run noted it, and may have been killed before it wrote the file


Records = dict[str, LockRecord]  # by pointer
# A merge of two branches, or a run that was killed, can leave several records for one key.
History = dict[str, list[LockRecord]]

_OPTIONAL = ("outdated", "terms", "layout", "earlier")


def digest(texts: Iterable[str]) -> str:
    """A final line break is the file's layout as much as the text's, so it does not count."""
    content = json.dumps([each.replace("\r\n", "\n").rstrip("\n") for each in texts])
    return digest_of_bytes(content.encode())


def digest_of_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def digest_of_file(content: bytes, *, is_zipped: bool) -> str:
    """git may check a text file out with either line end."""
    return digest_of_bytes(content if is_zipped else content.replace(b"\r\n", b"\n"))


def pointer(key: Key) -> str:
    """As in RFC 6901. A whole document's is empty."""
    return "".join("/" + part.replace("~", "~0").replace("/", "~1") for part in key)


def key_of(pointer: str) -> Key:
    return tuple(part.replace("~1", "/").replace("~0", "~") for part in pointer.split("/")[1:])


def record_for(records: Sequence[LockRecord], source: str, translation: str) -> LockRecord | None:
    """The record of this very translation, or else of the one that it was edited from."""
    if len(records) == 1 and not records[0].is_intent:
        return records[0]
    same = [each for each in records if each.translation == translation]
    if same:
        return min(same, key=lambda each: (each.source != source, OWNERS.index(each.owner)))
    written = (each for each in records if not each.is_intent)
    return min(written, key=lambda each: each.source != source, default=None)


def format_record(record: LockRecord) -> str:
    """All but its source."""
    optional = (f"{name}={value}" for name in _OPTIONAL if (value := getattr(record, name)))
    return " ".join([record.translation, record.owner, *optional])


def parse_record(source: str, texts: Texts, string: str) -> LockRecord:
    translation, owner, *rest = string.split()
    optional = dict(each.split("=") for each in rest)
    outdated, terms, layout, earlier = (optional.get(name, "") for name in _OPTIONAL)
    known = OWNERS[OWNERS.index(owner)]
    return LockRecord(source, translation, known, texts, outdated, terms, layout, earlier)


def parse_version_1(string: str) -> LockRecord:
    source, translation, owner = string.split()
    if owner == "outdated":
        return LockRecord(source, translation, "person", outdated=ANY_SOURCE)
    return parse_record(source, (), f"{translation} {owner}")
