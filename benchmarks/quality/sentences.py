"""How many sentence boundaries are wrong, on text that people have split.

Each file is a treebank in CoNLL-U, or has a sentence on each line. Its name starts with its
language's code, as in `de_pud-ud-test.conllu`. Its sentences are joined into paragraphs, which are
split again. The figure is missed plus false boundaries, over true ones.

A sentence without a final mark, such as a heading, is left out unless `--all` is given: in real
text a line break ends it. Thai has no such mark, so all of its sentences count.
"""

import argparse
import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import regex

from benchmarks.support.common import read_lines
from crossgaze.text.language.sentences import sentence_spans

PARAGRAPH = 10  # sentences
TEXT_LINE = "# text ="
JOINED_WITHOUT_SPACE, WITHOUT_MARKS = ("zh", "ja"), ("th",)
FINAL_MARK = regex.compile(r"([\p{Sentence_Terminal}…]|\p{Greek};)[\p{Pe}\p{Pf}\p{Pi}\"'\s]*$")


def read_sentences(path: Path) -> list[str]:
    lines = read_lines(path)
    if path.suffix == ".conllu":
        lines = [line.removeprefix(TEXT_LINE) for line in lines if line.startswith(TEXT_LINE)]
    return [" ".join(line.split()) for line in lines if line.strip()]


def boundaries(sentences: list[str], language: str) -> Iterator[tuple[str, set[int], set[int]]]:
    """Each paragraph, with where its later sentences truly start, and where they were found to."""
    gap = "" if language in JOINED_WITHOUT_SPACE else " "
    for first in range(0, len(sentences), PARAGRAPH):
        own = sentences[first : first + PARAGRAPH]
        text = gap.join(own)
        true = set(accumulate(len(each) + len(gap) for each in own[:-1]))
        yield text, true, {start for start, _ in sentence_spans(text, language)[1:]}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.quality.sentences", description=__doc__
    )
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--all", action="store_true", help="keep sentences without a final mark")
    parser.add_argument("--show", action="store_true", help="print each wrong boundary")
    arguments = parser.parse_args()
    print("| File | Left out | Boundaries | Missed | False | Wrong |\n" + "| --- " * 6 + "|")
    for path in arguments.files:
        language, sentences = re.split(r"[_.-]", path.name)[0], read_sentences(path)
        keeps_all = arguments.all or language in WITHOUT_MARKS
        kept = [each for each in sentences if keeps_all or FINAL_MARK.search(each)]
        total = missed = false = 0
        for text, true, found in boundaries(kept, language):
            total += len(true)
            missed += len(true - found)
            false += len(found - true)
            for at in sorted(true ^ found) if arguments.show else ():
                kind = "missed" if at in true else "false"
                print(f"{language} {kind}: {text[max(at - 30, 0) : at]}|{text[at : at + 25]}")
        if not total:
            raise SystemExit(f"{path} has no two sentences to join")
        counts = f"{len(sentences) - len(kept)} | {total} | {missed} | {false}"
        print(f"| {path.stem} | {counts} | {(missed + false) / total:.1%} |")


if __name__ == "__main__":
    main()
