"""Read a source page and its translation into paragraphs, and align them with their records."""

import re
from functools import lru_cache

from crossgaze.formats import charsets
from crossgaze.formats.filter import SourceFile, in_utf8
from crossgaze.sync.file_plan import FilePair
from crossgaze.sync.matching.alignment import Alignable, Alignment, align
from crossgaze.sync.matching.edit_detection import Observed, owner_of_parts
from crossgaze.sync.pages import split_and_joined as groups
from crossgaze.sync.pages.paragraphs import Page, Paragraph, cut, has_blank_line
from crossgaze.sync.stored.digests import digest, digest_of_file
from crossgaze.sync.stored.paragraph_records import JOINED, as_recorded, kind_code, old_records
from crossgaze.sync.stored.records import ANY_SOURCE, LockRecord, record_for

_cut_source = lru_cache(maxsize=1024)(cut)  # every language has the same sources


class PagePair:
    """A source page and its existing translation, each cut into paragraphs with their digests."""

    def __init__(self, pair: FilePair) -> None:
        self._pair, self.format = pair, pair.file.text_format
        self.text, self.has_bom = self._decoded(pair.file)
        records = [each for own in pair.history.values() for each in own]
        joined = {each.outdated or each.source for each in records if JOINED in each.layout}
        source = groups.with_known_groups(_cut_source(self.text, self.format), self.text, joined)
        self._by_line = not all(has_blank_line(each.space) for each in source.paragraphs[1:])
        self.unrecorded = pair.ownership.unrecorded  # the owner of a paragraph without a record
        self.whole: LockRecord | None = None  # set if the page is outdated as a whole
        self.existing_text, existing = "", Page([], "")
        if pair.existing and self._is_translation(pair.existing):
            self.existing_text, self.has_bom = self._decoded(pair.translated(pair.existing))
            existing = self.cut(self.existing_text, {each.translation for each in records})
        self._set(source, existing)
        self.olds = old_records(pair.history, set(self.translations))

    def cut(self, text: str, known: set[str]) -> Page:
        page = cut(text, self.format, known, by_line=self._by_line)
        return groups.with_known_groups(page, text, known)

    def aligned(self) -> Alignment:
        sources = list(map(_alignable, self.source.paragraphs, self.digests))
        existing = list(map(_alignable, self.existing.paragraphs, self.translations))
        if self.unrecorded == "machine" and len(sources) == len(existing):
            return Alignment({}, {at: at for at in range(len(existing))}, {})
        recorded = [as_recorded(*each) for each in self.olds]
        return align(recorded, sources, existing, self._pair.gloss)

    def aligned_in_groups(self) -> Alignment:
        """Align, after grouping the new or edited paragraphs that a person has split or joined."""
        for _ in range(groups.MOST_PARTS):
            found = self.aligned()
            sources, existing = self.source.paragraphs, self.existing.paragraphs
            recorded = {at: self.olds[old][1].translation for at, old in found.records.items()}
            fresh = {
                a: b for a, b in found.sources.items() if recorded.get(a) != self.translations[a]
            }
            added = set(range(len(existing))) - found.sources.keys() - recorded.keys()
            splits = set(groups.likely_joins(existing, sources, fresh, added))
            missing = set(range(len(sources))) - set(found.sources.values())
            by_source = {source: at for at, source in fresh.items()}
            joins = set(groups.likely_joins(sources, existing, by_source, missing))
            if not (splits or joins):
                return found
            source = groups.joined(self.source, self.text, joins)
            self._set(source, groups.joined(self.existing, self.existing_text, splits))
        return self.aligned()

    def _set(self, source: Page, existing: Page) -> None:
        self.source, self.existing = source, existing
        self.digests = [digest([each.text]) for each in source.paragraphs]
        self.translations = [each.digest for each in existing.paragraphs]

    def _decoded(self, file: SourceFile) -> tuple[str, bool]:
        """The page will be written in UTF-8, so change its charset declaration before cutting."""
        declaration = charsets.BY_FORMAT.get(self.format.name)
        text, _, has_bom = file.decode(declaration)
        return in_utf8([text], marked=False, declaration=declaration).decode(), has_bom

    def _is_translation(self, existing: bytes) -> bool:
        """False for a copy of the source, or for a stale machine page in a version 1 lock."""
        pair = self._pair
        source, translation = digest_of_file(pair.file.content), digest_of_file(existing)
        old = record_for(pair.history.get("", ()), source, translation)
        if old is None:
            return bool(pair.history) or source != translation
        record = pair.ownership.judge(old, Observed(source, translation, ()))
        if record and record.outdated:  # one record cannot say which paragraphs are outdated
            self.whole = record._replace(outdated=ANY_SOURCE)
        if len(pair.history) == 1 and record:
            self.unrecorded = owner_of_parts(old, record)
        return record is not None or len(pair.history) > 1


def _alignable(paragraph: Paragraph, own_digest: str) -> Alignable:
    shape = re.sub(r"\d+[.)]", "1", re.sub("[*+]", "-", "".join(paragraph.marker.split())))
    kind = kind_code(paragraph.kind)
    return Alignable(own_digest, paragraph.text, kind, shape, paragraph.is_prose)
