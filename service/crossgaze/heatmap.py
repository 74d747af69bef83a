"""Draw attention as an SVG heatmap, for the service, the command line and notebooks alike."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple
from unicodedata import east_asian_width

import numpy as np
from numpy.typing import NDArray

# One hue from light to dark reads the same with any kind of colour blindness.
_INK = "#12409c"
_CELL, _MARGIN, _FONT, _HEADER, _LEGEND = 22, 16, 13, 52, 44
_MIN_WIDTH = 380
_FAINTEST = 0.005
_NOT_XML = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Panel(NamedTuple):
    title: str
    subtitle: str
    rows: Sequence[str]
    columns: Sequence[str]
    weights: NDArray[np.float32]  # [rows, columns]


def render(panels: Sequence[Panel]) -> str:
    """Return an SVG with the panels one below the other, and the colour scale at the bottom."""
    parts: list[str] = []
    width, top = _MIN_WIDTH, _MARGIN
    for panel in panels:
        left = _MARGIN + _widest(panel.rows) + 8
        labels = round(_widest(panel.columns) * 0.87) + 8  # the column labels lean at 60°
        grid_top = top + _HEADER + labels
        parts += _panel(panel, top, left, grid_top)
        right = left + len(panel.columns) * _CELL + _widest(panel.columns[-1:]) // 2
        width = max(width, right + _MARGIN, _widest([panel.title, panel.subtitle]) + 2 * _MARGIN)
        top = grid_top + len(panel.rows) * _CELL + _MARGIN
    height = top + _LEGEND
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" role="img" aria-label="Attention heatmap" '
            f'font-family="system-ui, sans-serif" font-size="{_FONT}" fill="#1c2330">',
            f'<rect width="{width}" height="{height}" fill="#fff"/>',
            *parts,
            *_legend(top),
            "</svg>\n",
        ]
    )


def _panel(panel: Panel, top: int, left: int, grid_top: int) -> Iterator[str]:
    yield f'<text x="{_MARGIN}" y="{top + 14}" font-weight="600">{_text(panel.title)}</text>'
    yield f'<text x="{_MARGIN}" y="{top + 34}" fill="#566072">{_text(panel.subtitle)}</text>'
    rows, columns = [*map(_text, panel.rows)], [*map(_text, panel.columns)]
    for index, label in enumerate(columns):
        x = left + index * _CELL + _CELL // 2 + 3
        yield f'<text transform="translate({x} {grid_top - 6}) rotate(-60)">{label}</text>'
    for index, label in enumerate(rows):
        y = grid_top + index * _CELL + _CELL // 2 + 4
        yield f'<text x="{left - 8}" y="{y}" text-anchor="end">{label}</text>'
    yield f'<g transform="translate({left} {grid_top})" fill="{_INK}">'
    size = f'width="{len(columns) * _CELL}" height="{len(rows) * _CELL}"'
    yield f'<rect {size} fill="none" stroke="#c9cfda"/>'
    for row, column in zip(*np.nonzero(panel.weights >= _FAINTEST), strict=True):
        weight = float(panel.weights[row, column])
        yield (
            f'<rect x="{column * _CELL}" y="{row * _CELL}" width="{_CELL}" height="{_CELL}" '
            f'fill-opacity="{weight:.3f}"><title>{rows[row]} → {columns[column]}: {weight:.3f}'
            "</title></rect>"
        )
    yield "</g>"


def _legend(top: int) -> Iterator[str]:
    for step in range(11):
        yield (
            f'<rect x="{_MARGIN + step * 16}" y="{top}" width="16" height="10" fill="{_INK}" '
            f'fill-opacity="{step / 10}" stroke="#c9cfda" stroke-width="0.5"/>'
        )
    for step, label in ((0, "0"), (5, "0.5"), (10, "1")):
        x = _MARGIN + step * 16 + 8
        yield f'<text x="{x}" y="{top + 26}" text-anchor="middle" fill="#566072">{label}</text>'


def _shown(label: str) -> str:
    """Replace what XML forbids, and SentencePiece's word-start mark, which many fonts lack."""
    return _NOT_XML.sub("\ufffd", label).replace("▁", "·")


def _text(label: str) -> str:
    return escape(_shown(label))


def _widest(labels: Sequence[str]) -> int:
    """Estimate the widest label's pixels generously, since the viewer chooses the font."""

    def ems(character: str) -> float:
        is_wide = east_asian_width(character) in "WF" or character in "mwMW@"
        return 1.0 if is_wide else 0.75 if character.isupper() else 0.6

    return round(_FONT * max((sum(map(ems, _shown(label))) for label in labels), default=0))
