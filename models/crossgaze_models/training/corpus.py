"""Read parallel text, and account for every pair that is skipped."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from crossgaze_models.textfile import UnreadableFileError, read_lines, read_parallel

# A count of columns that this share of a file's lines has is a layout, not an accident.
_LAYOUT_SHARE = 0.1
_HEADINGS = {"source", "target", "src", "tgt", "trg", "text", "translation", "english"}


class Pair(NamedTuple):
    source: str
    target: str
    line: int


@dataclass
class Corpus:
    name: str
    pairs: list[Pair] = field(default_factory=list)
    skipped: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))

    def add(self, source: str, target: str, line: int) -> None:
        source, target = (" ".join(each.replace("\ufeff", "").split()) for each in (source, target))
        if source and target:
            self.pairs.append(Pair(source, target, line))
        else:
            self.skipped["one side is empty" if source or target else "the line is empty"].append(
                line
            )

    def report(self) -> Iterator[str]:
        skipped = sum(map(len, self.skipped.values()))
        yield f"{self.name}: {len(self.pairs)} pairs, {skipped} skipped"
        for reason, lines in self.skipped.items():
            shown = ", ".join(map(str, lines[:5])) + (", …" if len(lines) > 5 else "")
            yield f"  {len(lines)} skipped because {reason} (line {shown})"

    def require_pairs(self) -> None:
        if not self.pairs:
            raise UnreadableFileError("no usable pair in " + ";".join(self.report()))


def read_corpus(files: Sequence[Path], languages: tuple[str, str]) -> Corpus:
    """One TSV file, or a source file and a target file."""
    corpus = Corpus(" and ".join(map(str, files)))
    if len(files) == 1:
        _read_table(files[0], corpus, languages)
    elif len(files) == 2:
        for line, (source, target) in enumerate(read_parallel(*files), start=1):
            corpus.add(source, target, line)
    else:
        raise UnreadableFileError(
            f"give one TSV file or two parallel files, not {len(files)} files"
        )
    corpus.require_pairs()
    return corpus


def _read_table(path: Path, corpus: Corpus, languages: tuple[str, str]) -> None:
    rows = [line.split("\t") for line in read_lines(path)]
    counts = Counter(len(row) for row in rows if len(row) > 1 and any(map(str.strip, row)))
    usual = max(counts, key=lambda count: (counts[count], -count), default=2)
    common = max(2, _LAYOUT_SHARE * counts.total())
    for line, row in enumerate(rows, start=1):
        filled = [cell for cell in row if cell.strip()]
        if len(row) > usual >= len(filled) >= 2 and counts[len(row)] < common:
            row = filled  # a stray tab beside another, or at an end of the line
        elif len(row) > usual == len(filled):
            row = filled
        if not filled:
            corpus.add("", "", line)
        elif len(row) < 2:
            corpus.skipped["no tab separates two sentences"].append(line)
        elif len(row) > usual and counts[len(row)] < common:
            corpus.skipped["an extra tab leaves it unclear where the source ends"].append(line)
        elif not corpus.pairs and _is_heading(row[:2], languages):
            corpus.skipped["it is a heading"].append(line)
        else:
            corpus.add(_unquoted(row[0]), _unquoted(row[1]), line)


def _is_heading(cells: list[str], languages: tuple[str, str]) -> bool:
    names = [cell.strip(' "').lower() for cell in cells]
    return names == [each.lower() for each in languages] or (
        names[0] in _HEADINGS and names[1].isascii() and names[1].isalpha() and names[0] != names[1]
    )


def _unquoted(cell: str) -> str:
    """Undo a spreadsheet's quoting, which doubles the quotes inside a cell."""
    inner = cell[1:-1]
    quoted = cell[:1] == cell[-1:] == '"' and '""' in inner and '"' not in inner.replace('""', "")
    return inner.replace('""', '"') if quoted else cell
