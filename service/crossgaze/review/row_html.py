"""Render one row of the report. All of the users' text must pass through `text` to be escaped."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from html import escape

import regex

from crossgaze.results import Match
from crossgaze.review.display import percent, visible
from crossgaze.review.report import Row
from crossgaze.text.language.scripts import UNSPACED, is_right_to_left

_WORD = regex.compile(rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]++|\S", regex.VERSION1)
_LEVELS = {"high": 0.8, "middling": 0.7, "low": 0}  # the lowest confidence of each level


def text(users: str) -> str:
    return escape(visible(users.replace("\r\n", "\n"), but="\n\t"))


def row_html(row: Row) -> str:
    excerpt, (source_language, target_language) = row.excerpt, row.languages
    classes = ["warned"] * bool(excerpt.warnings) + ["matched"] * bool(excerpt.match)
    heading, cells = _origin(row), []
    if excerpt.confidence is not None:
        shown = round(excerpt.confidence, 2)
        level = next(name for name, least in _LEVELS.items() if shown >= least)
        classes.append(level)
        heading = f"<b>{excerpt.confidence:.2f} {level}</b> {heading}"
    if row.reason:
        heading = f"<b>{text(row.reason)}</b> {heading}"
    source, remembered = _differing(excerpt.source, excerpt.match)
    if excerpt.source:
        cells.append(_cell("Source", _marked(source, "ins"), source_language))
    if excerpt.pieces:
        cells.append(_cell("Translation", _marked(excerpt.pieces, "mark"), target_language))
    if match := excerpt.match:
        label = f"Memory match, {percent(match.similarity)} alike"
        cells.append(_cell(label, _marked(remembered, "del"), source_language))
        cells.append(_cell("Its translation", text(match.target), target_language))
    warnings = "".join(
        f"<p class=warning><b>{text(code)}</b> <bdi>{text(message)}</bdi></p>"
        for code, message in excerpt.warnings
    )
    texts = f"<dl>{''.join(cells)}</dl>" if cells else ""
    return f'<article class="{" ".join(classes)}"><p>{heading}</p>{texts}{warnings}</article>\n'


def _origin(row: Row) -> str:
    place, line = row.where
    languages = " → ".join(filter(None, row.languages))
    parts = filter(None, [row.file, languages, line and f"line {line}", place])
    return " · ".join(f"<bdi>{text(str(each))}</bdi>" for each in parts)


def _cell(label: str, html: str, language: str) -> str:
    direction = "auto" if not language else "rtl" if is_right_to_left(language) else "ltr"
    return f'<div><dt>{label}</dt><dd lang="{text(language)}" dir={direction}>{html}</dd></div>'


def _marked(pieces: Sequence[str], tag: str) -> str:
    return "".join(
        f"<{tag}>{text(piece)}</{tag}>" if at % 2 and piece else text(piece)
        for at, piece in enumerate(pieces)
    )


def _differing(source: str, match: Match | None) -> tuple[list[str], list[str]]:
    """Cut the source and the match's source so that every second piece is absent from the other."""
    if match is None:
        return [source], []
    ours, theirs = (list(_WORD.finditer(each)) for each in (source, match.source))
    matcher = SequenceMatcher(None, [each[0] for each in ours], [each[0] for each in theirs])
    changes = [each for each in matcher.get_opcodes() if each[0] != "equal"]
    return (
        _pieces(source, [ours[start:end] for _, start, end, _, _ in changes]),
        _pieces(match.source, [theirs[start:end] for _, _, _, start, end in changes]),
    )


def _pieces(whole: str, runs: list[list[regex.Match[str]]]) -> list[str]:
    pieces, done = [], 0
    for run in filter(None, runs):
        start, end = run[0].start(), run[-1].end()
        pieces += [whole[done:start], whole[start:end]]
        done = end
    return [*pieces, whole[done:]]
