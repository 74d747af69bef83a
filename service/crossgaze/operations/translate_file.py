"""Translate a file, and charge its characters to the tenant's quota."""

from collections.abc import Callable, Iterator
from typing import Any

from crossgaze.catalog.pool import Pool
from crossgaze.chunks import NONE_SOUND, TranslatedChunk
from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.filter import Filter
from crossgaze.limits import Quota
from crossgaze.operations.translate_units import translate_units
from crossgaze.pipeline.plan import Plan
from crossgaze.results import TranslatedFile
from crossgaze.review.report import Review
from crossgaze.text.document import Place

_CHARACTERS_PER_ZIPPED_BYTE = 10  # more than a real document has


def translate_file(
    pool: Pool,
    plan: Plan,
    file: Filter[Place],
    on_progress: Callable[[float], None] | None,
    review: Review | None,
    quota: Quota | None,
) -> TranslatedFile:
    characters = 0

    def counted() -> Iterator[TranslatedChunk[Place]]:
        nonlocal characters
        for chunk in translated.chunks:
            # The model has worked on a sentence that failed the final check, too.
            kept = [each.source_span for each in chunk.warnings if each.message == NONE_SOUND]
            spans = [each.source_span for each in chunk.sentences] + kept
            characters += sum(end - start for start, end in spans)
            if quota:
                quota.check(characters)
            yield chunk

    with translate_units(pool, plan, file.source_units(), on_progress) as translated:
        report = translated.new_report(review, file.subject)
        content = file.write(counted(), report)
    if quota:  # only now, so that a job whose server dies midway is not counted twice
        quota.spend(characters)
    return TranslatedFile(
        content=content,
        source=translated.language.code,
        target=translated.language.route.target,
        model=translated.language.route.name,
        encoding=file.encoding,
        warnings=report.warnings,
        warning_count=report.count,
        characters=characters,
        left=report.left,
        left_count=report.left_count,
    )


def check_quota(quota: Quota | None, file: Filter[Any], size: int, *, is_zipped: bool) -> None:
    """Refuse a file that is too long for the quota, before any of it is translated.

    The charge is for sentences, which are not known yet. So this counts plain words, and leaves out
    addresses and the like. A file that is far within the quota is spared that extra pass.
    """
    most = size * _CHARACTERS_PER_ZIPPED_BYTE if is_zipped else size
    if not quota or (left := quota.left) is None or left >= most:
        return
    characters = 0
    for section in (each for unit in file.source_units().units() for each in unit.document.read()):
        checkpoint()
        words = (word for each in section.blocks for word in each.content.text.split())
        characters += sum(len(word) for word in words if word.rstrip(".,!?").isalpha())
        quota.check(characters)
