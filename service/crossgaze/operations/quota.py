"""Refuse a file that is too long for its tenant's quota, before any of it is translated."""

from typing import Any

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.filter import Filter
from crossgaze.limits import Quota

_CHARACTERS_PER_ZIPPED_BYTE = 10  # more than a real document has


def check_quota(quota: Quota | None, file: Filter[Any], size: int, *, is_zipped: bool) -> None:
    """A file is charged for its sentences once they are translated. Until then, its plain
    words stand for them, without addresses and the like, which may be in no sentence.

    To count those takes a reading of the file, which one that is far within the quota is spared.
    """
    most = size * _CHARACTERS_PER_ZIPPED_BYTE if is_zipped else size
    if not quota or (left := quota.left) is None or left >= most:
        return
    characters = 0
    for unit in file.units():
        for section in unit.document.read() if unit.translation is None else ():
            checkpoint()
            words = (word for each in section.blocks for word in each.content.text.split())
            characters += sum(len(word) for word in words if word.rstrip(".,!?").isalpha())
            quota.check(characters)
