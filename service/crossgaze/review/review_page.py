"""Render a `Review` as one HTML page, which has no script and loads nothing else."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from importlib.resources import files

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.review.report import RankedRows, Review, Row
from crossgaze.review.row_html import row_html, text

_IN_A_GROUP = 50  # rows; a browser lays out only the groups that are in view
_SHOWN_AT_ONCE = 5  # a side list with more rows than this starts collapsed
_LEGEND = (
    "Confidence runs from 0 to 1, and only a reused translation has 1. It finds doubt, and proves "
    "nothing right. <mark>Doubtful words</mark> are marked, and so are words that are "
    "<ins>only in the source</ins> or <del>only in its memory match</del>. "
    "Lines are those of the source."
)


def review_page(review: Review, subject: str, scope: Sequence[str] = ()) -> bytes:
    """`subject` names what was translated, and `scope` has sentences for the top of the page."""
    return b"".join(part.encode() for part in _parts(review, subject, scope))


def _parts(review: Review, subject: str, scope: Sequence[str]) -> Iterator[str]:
    style = files(__package__).joinpath("review.css").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    yield (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>Review of {text(subject)}</title>\n<style>{style}</style>\n"
        f"<main>\n<h1>Review of <bdi>{text(subject)}</bdi></h1>\n"
    )
    yield from (f"<p>{text(each)}</p>\n" for each in scope)
    yield from _aside("Translations by people whose source has changed", review.outdated)
    yield from _aside("Warnings that belong to no translated segment", review.other_warnings)
    yield from _aside("Values that are no prose, and were left as they are", review.left)
    yield from _translated(review.translated)
    yield "</main>\n</html>\n"


def _aside(title: str, rows: RankedRows) -> Iterator[str]:
    if not rows.count:
        return
    state = " open" * (rows.count <= _SHOWN_AT_ONCE)
    yield f"<details{state}><summary><h2>{title}: {rows.count:,}</h2></summary>\n"
    if len(rows) < rows.count:
        yield f"<p class=cut>Only the first {len(rows):,} are listed.</p>\n"
    yield from _grouped(list(rows))
    yield "</details>\n"


def _translated(ranked: RankedRows) -> Iterator[str]:
    rows = list(ranked)
    if not rows:
        yield "<h2>No segment was translated</h2>\n"
        return
    yield f"<section><h2>Translated segments, the least confident first: {ranked.count:,}</h2>\n"
    if len(rows) < ranked.count:
        yield (
            f"<p class=cut>Only {len(rows):,} of the {ranked.count:,} are listed: "
            "those with warnings, and then the least confident of the rest.</p>\n"
        )
    yield f"<p class=legend>{_LEGEND}</p>\n"
    yield from _filters(rows)
    yield from _grouped(rows)
    yield "</section>\n"


def _filters(rows: list[Row]) -> Iterator[str]:
    """The filter buttons. CSS does the filtering, so they must be siblings of the row groups."""
    counts = {
        ("all", "All"): len(rows),
        ("warned", "With warnings"): sum(bool(each.excerpt.warnings) for each in rows),
        ("matched", "With a memory match"): sum(bool(each.excerpt.match) for each in rows),
    }
    for (name, label), count in counts.items():
        if count:
            yield (
                f"<input type=radio name=shown id={name}{' checked' * (name == 'all')}>"
                f"<label for={name}>{label}: {count:,}</label>\n"
            )


def _grouped(rows: list[Row]) -> Iterator[str]:
    for start in range(0, len(rows), _IN_A_GROUP):
        checkpoint()
        own = rows[start : start + _IN_A_GROUP]
        classes = "group" + " warned" * any(each.excerpt.warnings for each in own)
        classes += " matched" * any(each.excerpt.match for each in own)
        yield f'<div class="{classes}">\n{"".join(map(row_html, own))}</div>\n'
