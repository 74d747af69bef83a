"""Decide whether a person has edited a translation, and whether it still fits its source."""

from dataclasses import dataclass
from typing import NamedTuple

from crossgaze.formats.resources.resource import Texts
from crossgaze.sync.stored.records import ANY_SOURCE, NO_SOURCE, LockRecord, Owner

_EARLIER_KEPT, _EARLIER_DIGITS = 4, 8  # how many earlier digests a record keeps, and their length


class Observed(NamedTuple):
    """A translation and its source as the files have them now, to compare with their record."""

    source: str  # a digest, as is `translation`
    translation: str
    texts: Texts  # of the source
    terms: str = ""
    is_approved: bool = False
    needs_review: bool = False
    is_untranslated: bool = False  # it is still the same as its source


@dataclass(frozen=True)
class Ownership:
    """A run's rules for who owns a translation: the machine, a person, or someone unknown."""

    unrecorded: Owner  # the owner of a translation that the lock does not know
    accepts: bool = False  # --accept: a person has checked everything that is outdated
    adopts: bool = False  # --adopt: a person vouches for everything of unknown origin

    def judge(self, old: LockRecord | None, now: Observed) -> LockRecord | None:
        """The new record of a translation that stays, or None for a stale machine translation."""
        is_edited = old is None or old.translation != now.translation
        owner, is_current = self._origin(old, now)
        if owner == "machine" and not now.is_approved:
            assert old
            return old._replace(texts=now.texts, is_intent=False) if is_current else None
        if now.needs_review or (now.is_untranslated and (is_edited or owner == "draft")):
            owner = "draft"
        elif now.is_approved:
            # Removing the review mark from an outdated draft approves it for the new source.
            is_current |= bool(old and owner == "draft" and old.outdated == now.source)
            owner = "person"
        elif self.adopts and owner in ("adopted", "unknown"):
            owner = "person"
        if is_current or self.accepts:
            owner = owner if is_current or owner == "draft" else "person"
            return with_earlier(old, LockRecord(now.source, now.translation, owner, now.texts))
        assert old
        if _is_earlier(old, now):
            old = old._replace(source=ANY_SOURCE, texts=(), earlier="")
        return LockRecord(
            old.source, now.translation, owner, old.texts, now.source, earlier=old.earlier
        )

    def leaving(
        self, old: LockRecord | None, translation: str, *, is_approved: bool = False
    ) -> LockRecord:
        """The record of a translation whose source is gone."""
        source, texts = (old.source, old.texts) if old else (NO_SOURCE, ())
        owner, is_current = self._origin(old, Observed(source, translation, ()))
        source, texts = (source, texts) if is_current else (ANY_SOURCE, ())
        return LockRecord(source, translation, "person" if is_approved else owner, texts)

    def _origin(self, old: LockRecord | None, now: Observed) -> tuple[Owner, bool]:
        """Its owner, and whether it was written for the current source, going by the lock alone."""
        if old is None:
            return self.unrecorded, True
        if not old.source:
            return old.owner, True
        if old.translation == now.translation:
            return old.owner, old.source == now.source
        if _is_earlier(old, now):
            return "unknown", False
        if old.source == now.source:
            # A new glossary term may have made another branch translate it again.
            is_doubtful = old.owner == "machine" and now.terms not in ("", old.terms)
            return "unknown" if is_doubtful else "person", True
        if old.outdated in (now.source, ANY_SOURCE):
            return "person", True
        # Both have changed, by a person's hand or by a run whose lock was not merged. If the text
        # was a person's, the two are meant to fit. The first edit of a machine translation may have
        # been made for either source.
        return "unknown", old.owner != "machine"


def with_earlier(old: LockRecord | None, new: LockRecord) -> LockRecord:
    """`new`, with the digests of the translations that its key had for earlier sources.

    One of those can come back in a merge or a revert, and must not be taken for a correction.
    """
    if old is None:
        return new
    earlier = old.earlier.split(",") if old.earlier else []
    if old.source not in (new.source, "") or (old.owner == new.owner == "machine"):
        earlier.insert(0, old.translation[:_EARLIER_DIGITS])
    own = new.translation[:_EARLIER_DIGITS]
    others = [each for each in dict.fromkeys(earlier) if each != own]
    return new._replace(earlier=",".join(others[:_EARLIER_KEPT]))


def owner_of_parts(old: LockRecord, now: LockRecord) -> Owner:
    """The owner of a document's paragraphs, given a version 1 lock's one record for them all."""
    if now.owner == "machine":
        return "machine"
    return "unknown" if old.owner == "machine" else "adopted"


def _is_earlier(old: LockRecord, now: Observed) -> bool:
    """Whether an earlier translation has come back, without its source being reverted too."""
    has_same_source = now.source in (old.source, old.outdated)
    return has_same_source and now.translation[:_EARLIER_DIGITS] in old.earlier.split(",")
