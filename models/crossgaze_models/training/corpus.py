"""Read parallel text, and account for every pair that is skipped."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from crossgaze_base.csv_rows import text_columns, tsv_rows
from crossgaze_base.textfile import UnreadableFileError, read_lines, read_parallel
from crossgaze_models.training.column_names import headed_columns

# A column count is taken as intended, not as stray tabs, if this share of the lines has it.
_LAYOUT_SHARE = 0.1


class Pair(NamedTuple):
    source: str
    target: str
    line: int


class Example(NamedTuple):
    """A sentence and its translation as token ids, with the model's special tokens included."""

    source: Sequence[int]
    target: Sequence[int]

    @property
    def length(self) -> int:
        return max(len(self.source), len(self.target))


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
            reason = "one side is empty" if source or target else "the line is empty"
            self.skipped[reason].append(line)

    def report(self) -> Iterator[str]:
        skipped = sum(map(len, self.skipped.values()))
        yield f"{self.name}: {len(self.pairs)} pairs, {skipped} skipped"
        for reason, lines in self.skipped.items():
            shown = ", ".join(map(str, lines[:5])) + (", …" if len(lines) > 5 else "")
            yield f"  {len(lines)} skipped because {reason} (line {shown})"

    def require_pairs(self) -> None:
        if not self.pairs:
            reasons = "; ".join(line.strip() for line in list(self.report())[1:]) or "it is empty"
            raise UnreadableFileError(f"no usable pair in {self.name}: {reasons}")


def read_corpus(files: Sequence[Path], languages: tuple[str, str]) -> Corpus:
    """Read one TSV file, or a source file and a target file with matching lines."""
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
    rows = tsv_rows(read_lines(path))
    tabbed = [row for _, row in rows if len(row) > 1 and any(map(str.strip, row))]
    counts = Counter(map(len, tabbed))
    usual = max(counts, key=lambda count: (counts[count], -count), default=2)
    common = max(2, _LAYOUT_SHARE * counts.total())
    source, target = text_columns([row for row in tabbed if len(row) == usual])
    for line, row in rows:
        filled = [cell for cell in row if cell.strip()]
        rare = counts[len(row)] < common
        if len(row) > usual and (len(filled) == usual or (rare and 2 <= len(filled) < usual)):
            row = filled  # a stray tab beside another, or at an end of the line
        if not filled:
            corpus.add("", "", line)
        elif len(row) < 2:
            corpus.skipped["no tab separates two sentences"].append(line)
        elif not corpus.pairs and (headed := headed_columns(row, languages)):
            source, target = headed
            corpus.skipped["it is a heading"].append(line)
        elif len(row) > usual and rare:
            corpus.skipped["an extra tab leaves it unclear where the source ends"].append(line)
        elif len(row) <= max(source, target):
            corpus.skipped["it has too few columns"].append(line)
        else:
            corpus.add(row[source], row[target], line)
    if (source, target) != (0, 1) or max(counts, default=2) > 2:
        corpus.name += f" (columns {source + 1} and {target + 1})"
