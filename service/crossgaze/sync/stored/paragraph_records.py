"""The lock's records of a document's paragraphs, whose keys are derived from their content."""

from collections import Counter
from collections.abc import Container

from crossgaze.sync.matching.alignment import Alignable, Recorded
from crossgaze.sync.stored.digests import digest
from crossgaze.sync.stored.lock import PARAGRAPH
from crossgaze.sync.stored.records import History, LockRecord, record_for

# Flags at the end of a record's `layout`: a person has joined or moved the paragraph.
JOINED, MOVED = "j", "m"


class ParagraphKeys:
    """Gives the paragraphs of one document their keys, and numbers those that are repeated."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def of(self, kind: str, content_digest: str) -> str:
        key = f"{PARAGRAPH}{kind}-{content_digest[:8]}"
        self._seen[key] += 1
        return f"{key}.{self._seen[key]}" if self._seen[key] > 1 else key


def kind_code(kind: str) -> str:
    return digest([kind])[:3]


def old_records(history: History, existing: Container[str]) -> list[tuple[str, LockRecord]]:
    """One record for each paragraph, in order, preferring one whose translation is `existing`."""
    olds = []
    for key, records in history.items():
        standing = next((each for each in records if each.translation in existing), records[0])
        record = record_for(records, standing.source, standing.translation)
        if key.startswith(PARAGRAPH) and record:
            if not record.is_intent or record.translation in existing:
                olds.append((key, record))
            elif written := record_for(records, record.source, ""):
                olds.append((key, written))
    return olds


def as_recorded(key: str, record: LockRecord) -> Recorded:
    """An outdated record is aligned by the source that it was last seen with."""
    kind = key.removeprefix(PARAGRAPH).partition("-")[0]
    text = record.texts[0] if record.texts else ""
    source = Alignable(record.outdated or record.source, text, kind) if record.source else None
    return Recorded(source, record.translation)
