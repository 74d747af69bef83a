"""What a translation memory gains on a catalog, and what it costs on news.

The catalog is split at random. A test message counts if its likest source in the memory is 60 to
99% alike, by the edit distance of their words: a measure that owes nothing to the service's own.
"""

import argparse
import random
from pathlib import Path

from sacrebleu import CHRF

from benchmarks.support.common import SOURCE, TARGET, add_route, bleu, read_pairs, route_of, share
from benchmarks.support.figures import add_count
from crossgaze import Translation, Translator
from crossgaze.formats.translation_memory import reader

Pair = tuple[str, str]

_LEAST_ALIKE = 0.6


def split(
    catalog: Path, held_out: int, source: str = SOURCE, target: str = TARGET
) -> tuple[list[Pair], list[Pair]]:
    """The memory and the test, in a random order. No source is in both."""
    found = reader.read_pairs(catalog, source, target)
    pairs = list({each.source: each.target for each in found}.items())
    random.Random(1).shuffle(pairs)
    return pairs[held_out:], pairs[:held_out]


def edit_distance(one: list[str], other: list[str]) -> int:
    row = list(range(len(other) + 1))
    for count, word in enumerate(one, 1):
        above, row = row, [count]
        for at, each in enumerate(other):
            row.append(min(above[at] + (word != each), above[at + 1] + 1, row[at] + 1))
    return row[-1]


def near_matches(memory: list[Pair], test: list[Pair]) -> list[tuple[str, str, Pair]]:
    """Each such message, its reference and its best match."""
    worded = [(pair[0].split(), set(pair[0].split()), pair) for pair in memory]
    cases = []
    for source, reference in test:
        own, best, match = source.split(), 0.0, None
        for words, known, pair in worded:
            size = max(len(own), len(words))
            if sum(word in known for word in own) >= _LEAST_ALIKE * size:
                alike = 1 - edit_distance(own, words) / size
                best, match = (alike, pair) if alike > best else (best, match)
        if match and _LEAST_ALIKE <= best < 1:
            cases.append((source, reference, match))
    return cases


def translated(
    translator: Translator,
    pairs: list[Pair],
    memory: list[Pair],
    source: str = SOURCE,
    target: str = TARGET,
) -> list[Translation]:
    sources = [text for text, _ in pairs]
    return translator.translate(sources, source=source, target=target, memory=memory)


def report(title: str, texts: list[str], pairs: list[Pair]) -> None:
    references = [reference for _, reference in pairs]
    chrf = CHRF().corpus_score(texts, [references]).score
    print(f"  {title}: BLEU {bleu(texts, references)[0]:.2f}, chrF {chrf:.2f}")


def compare(translator: Translator, pairs: list[Pair], memory: list[Pair], **route: str) -> None:
    report("no memory", [each.text for each in translated(translator, pairs, [], **route)], pairs)
    results = translated(translator, pairs, memory, **route)
    report("with the memory", [each.text for each in results], pairs)
    used = sum(any(each.match for each in result.sentences) for result in results)
    print(f"  made from a match: {share(used, len(pairs))}")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.quality.translation_memory", description=__doc__
    )
    parser.add_argument("--catalog", type=Path, required=True)
    parser.add_argument("--news", type=Path, nargs=2, metavar=("SOURCE", "REFERENCE"))
    add_count(parser, "--held-out", 600, "messages to test on")
    add_count(parser, "--news-lines", 500, "lines of news, from the top")
    add_route(parser)
    arguments = parser.parse_args()
    route = route_of(arguments)
    memory, test = split(arguments.catalog, arguments.held_out, **route)
    cases = near_matches(memory, test)
    pairs = [(source, reference) for source, reference, _ in cases]
    print(f"{len(memory)} pairs in the memory; near matches: {share(len(cases), len(test))}")
    report("the match, copied", [match[1] for _, _, match in cases], pairs)
    with Translator(arguments.model) as translator:
        compare(translator, pairs, memory, **route)
        if arguments.news:
            print("News")
            compare(
                translator, read_pairs(*arguments.news)[: arguments.news_lines], memory, **route
            )


if __name__ == "__main__":
    main()
