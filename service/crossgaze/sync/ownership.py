"""Whose a translation is, and whether it still fits its source."""

from dataclasses import dataclass

from crossgaze.sync.lock import Record, Records

OUTDATED = "its source has changed since a person translated it; update it, or pass --accept"


@dataclass(frozen=True)
class Past:
    """What is known of a translated file. Sources and translations are digests."""

    locked: Records
    journaled: Records  # of a run that may have been killed before it wrote the file
    accepts: bool  # a person has looked at all that is outdated

    def record(self, key: str, translation: str) -> Record | None:
        newer = self.journaled.get(key)
        return newer if newer and newer.translation == translation else self.locked.get(key)

    def standing(
        self, old: Record | None, source: str, translation: str, *, is_approved: bool = False
    ) -> Record | None:
        """The record of a translation that stays. None, if it is the machine's and is stale."""
        if old is None:
            return Record(source, translation, "person")
        is_edited = translation != old.translation
        if old.owner == "machine" and not (is_edited or is_approved):
            return old if old.source == source else None
        # The first edit of a machine's translation may have been made for either source.
        if old.source == source or self.accepts or (is_edited and old.owner != "machine"):
            return Record(source, translation, "person")
        return Record(old.source, translation, "outdated")
