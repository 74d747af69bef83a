"""Where a person has split a paragraph or joined two, treat the several parts as one paragraph."""

from collections.abc import Collection, Container, Iterable, Iterator, Mapping

from crossgaze.sync.matching.similarity import Features, length_gap
from crossgaze.sync.pages.paragraphs import Page, Paragraph

MOST_PARTS = 4


def with_known_groups(page: Page, text: str, known: Container[str]) -> Page:
    """Join the runs of paragraphs whose combined digest is in `known`, from the records."""
    paragraphs, joins, at = page.paragraphs, set[int](), 0
    while known and at < len(paragraphs):
        end = at + 1
        while paragraphs[at].digest not in known and end < min(at + MOST_PARTS, len(paragraphs)):
            if not _may_join(paragraphs[end - 1], paragraphs[end]):
                break
            if _as_one(paragraphs[at], paragraphs[end], text).digest in known:
                joins.update(range(at + 1, end + 1))
                at = end
                break
            end += 1
        at += 1
    return joined(page, text, joins)


def joined(page: Page, text: str, joins: Collection[int]) -> Page:
    """Join each paragraph whose index is in `joins` to the one before it."""
    paragraphs: list[Paragraph] = []
    for at, each in enumerate(page.paragraphs):
        paragraphs.append(_as_one(paragraphs.pop(), each, text) if at in joins else each)
    return page._replace(paragraphs=paragraphs) if joins else page


def likely_joins(
    parts: list[Paragraph], wholes: list[Paragraph], pairs: Mapping[int, int], spare: Iterable[int]
) -> Iterator[int]:
    """The joins that make a `spare` part and its paired neighbour much more like their whole.

    The parts are a translation's paragraphs and the wholes the source's, or the reverse.
    """
    for at in spare:
        gaps = [
            (gap, max(at, other))
            for other in (at - 1, at + 1)
            if other in pairs and _may_join(parts[min(at, other)], parts[max(at, other)])
            if (gap := _gap(parts[other], parts[at], wholes[pairs[other]])) is not None
        ]
        yield from [min(gaps)[1]] if gaps else ()


def _gap(paired: Paragraph, spare: Paragraph, whole: Paragraph) -> float | None:
    first, second, own = (Features.of(each.text) for each in (paired, spare, whole))
    gap = length_gap(own.length, first.length + second.length)
    has_room = own.sentences >= first.sentences + second.sentences and second.sentences
    is_better = gap < 0.35 and gap + 0.1 < length_gap(own.length, first.length)
    return gap if has_room and is_better else None


def _may_join(first: Paragraph, second: Paragraph) -> bool:
    are_prose = first.kind == second.kind and first.kind in ("paragraph", "p")
    return are_prose and not second.marker.strip(" \t>")


def _as_one(first: Paragraph, last: Paragraph, text: str) -> Paragraph:
    return first._replace(body=text[first.start : last.end], is_group=True)
