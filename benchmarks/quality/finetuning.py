"""What fine-tuning on a catalog gains on its messages, and costs elsewhere.

Some messages are set aside first. `crossgaze finetune` gets the others, with its defaults, and
both models are then measured as the service runs them.
"""

import argparse
import csv
import html
import os
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from sacrebleu import CHRF

from benchmarks.quality.alignment import report_alignment
from benchmarks.quality.markup import can_be_judged, report_tags
from benchmarks.quality.translation_memory import split
from benchmarks.support.common import (
    add_route,
    bleu,
    evenly_spaced,
    read_lines,
    read_pairs,
    route_of,
    share,
)
from benchmarks.support.figures import add_count, machine
from crossgaze import Translation, Translator
from crossgaze.formats.translation_memory import reader

Pairs = list[tuple[str, str]]
Route = dict[str, str]
Links = set[tuple[int, tuple[int, int], tuple[int, int]]]

_PRINTF = re.compile(r"%(?:\d+\$)?([-+#0]*[\d*]*(?:\.[\d*]+)?[lhz]*[a-zA-Z%])")
_STAND_IN = re.compile(r"\bX\d\b")
_BOLD = re.compile(r"<b>(.*)</b>", re.DOTALL)
_LINKED_LANGUAGE = "fr"  # people's links are at hand for no German text


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.quality.finetuning", description=__doc__
    )
    both = {"type": Path, "nargs": 2, "metavar": ("SOURCE", "REFERENCE")}
    add_route(parser)
    parser.add_argument("--catalog", type=Path, required=True, help="any file that finetune reads")
    parser.add_argument("--test", type=Path, help="such a file, in place of the held-out messages")
    parser.add_argument("--news", **both, required=True)
    parser.add_argument("--tagged", **both, help="as for benchmarks.quality.markup")
    parser.add_argument(
        "--links", type=Path, help="as for benchmarks.quality.alignment; needs en-fr too"
    )
    parser.add_argument("--folder", type=Path, required=True, help="for the data and the model")
    add_count(parser, "--held-out", 300, "messages to set aside")
    add_count(parser, "--pairs", 1_000_000, "the most pairs to give to finetune")
    add_count(parser, "--news-lines", 500, "lines of news, from the top")
    add_count(parser, "--sample", 100, "sentences for tags, and for links")
    parser.add_argument("flags", nargs="*", help="after --, further flags for finetune")
    return parser.parse_args()


def run_crossgaze(*arguments: object) -> None:
    command = [sys.executable, "-m", "crossgaze", *map(str, arguments)]
    if status := subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
        raise SystemExit(status)


def finetuned(pairs: Pairs, arguments: argparse.Namespace) -> Path:
    data, model = arguments.folder / "train.csv", arguments.folder / "tuned"
    arguments.folder.mkdir(parents=True, exist_ok=True)
    with data.open("w", encoding="utf-8", newline="") as file:
        heading = arguments.source, arguments.target
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([heading, *pairs])
    note = ", but it went on from an earlier run" if model.exists() else ""
    flags = ["--from", arguments.source, "--to", arguments.target, *arguments.flags]
    started = time.monotonic()
    run_crossgaze("finetune", arguments.model, "--train", data, "--output", model, *flags)
    minutes, processor = (time.monotonic() - started) / 60, os.times()
    seconds = processor.children_user + processor.children_system
    print(f"Fine-tuning on {len(pairs)} pairs took {minutes:.1f} minutes{note}")
    print(f"  and {seconds:.0f} s of CPU time")
    return model


def report_quality(
    name: str, translator: Translator, pairs: Pairs, route: Route
) -> list[Translation]:
    sources, references = map(list, zip(*pairs, strict=True))
    results = translator.translate(sources, **route)
    texts = [each.text for each in results]
    chrf = CHRF().corpus_score(texts, [references]).score
    print(f"{name}: BLEU {bleu(texts, references)[0]:.2f}, chrF {chrf:.2f} on {len(pairs)}")
    # Much of a gain or a loss can be a change in the style of quotation marks alone.
    plain = str.maketrans(dict.fromkeys("»«„“”", '"'))
    alike = ([each.translate(plain) for each in side] for side in (texts, references))
    print(f"  with all quotation marks alike: BLEU {bleu(*alike)[0]:.2f}")
    strays = sum(
        "\ufffd" in text or not set(_STAND_IN.findall(text)) <= set(_STAND_IN.findall(source))
        for source, text in zip(sources, texts, strict=True)
    )
    warnings = Counter(warning.code for each in results for warning in each.warnings)
    print(f"  with a lost letter or a stray stand-in: {strays}; warnings: {dict(warnings)}")
    return results


def report_placeholders(pairs: Pairs, results: list[Translation]) -> None:
    whole = [
        sorted(wanted) == sorted(_PRINTF.findall(result.text))
        for (source, _), result in zip(pairs, results, strict=True)
        if (wanted := _PRINTF.findall(source))
    ]
    print(f"  with every printf placeholder, and no other: {share(sum(whole), len(whole))}")


def report_tagged_words(translator: Translator, test: Pairs, train: Pairs, route: Route) -> None:
    """Needs no tagged reference: the catalog's one-word messages serve as a dictionary.

    A word of theirs is made bold in a message, and is judged if its entry is in the translation.
    """
    entries = ((source.lower(), target.lower()) for source, target in train)
    dictionary = {a: b for a, b in entries if a != b and a.isalpha() and b.isalpha()}
    cases = []
    for source, _ in test:
        words = html.escape(source, quote=False).split()
        for at, word in enumerate(words):
            if len(words) > 2 and word.lower() in dictionary:
                tagged = " ".join([*words[:at], f"<b>{word}</b>", *words[at + 1 :]])
                cases.append((tagged, dictionary[word.lower()]))
    if not cases:
        return
    results = translator.translate([tagged for tagged, _ in cases], format="html", **route)
    texts = [each.text.lower() for each in results]
    whole = sum(text.count("<b>") == text.count("</b>") == 1 for text in texts)
    placed = [
        entry in "".join(_BOLD.findall(text))
        for text, (_, entry) in zip(texts, cases, strict=True)
        if can_be_judged(entry, text)
    ]
    print(f"  with a word in bold, those that keep both tags: {share(whole, len(texts))}")
    print(f"  and whose tags hold that word's translation: {share(sum(placed), len(placed))}")


def report_human_links(model: str | Path, arguments: argparse.Namespace) -> None:
    lines = evenly_spaced(read_lines(arguments.links)[1::2], arguments.sample)
    if model != arguments.model:  # as it is served, the tuned model offers one pair alone
        bundle = arguments.folder / "with-french"
        both = f"{arguments.source}-{arguments.target},en-{_LINKED_LANGUAGE}"
        run_crossgaze("export", model, "--pairs", both, "--output", bundle)
        model = bundle
    with Translator(model) as translator:
        report_alignment(translator, lines, _LINKED_LANGUAGE)


def links_of(translator: Translator, pairs: Pairs, route: Route) -> Links:
    results = translator.align(pairs, **route)
    return {
        (at, link.source, link.target) for at, each in enumerate(results) for link in each.alignment
    }


def main() -> None:
    arguments = parse_arguments()
    sys.stdout.reconfigure(line_buffering=True)
    machine("torch", "transformers")
    route, held_out = route_of(arguments), 0 if arguments.test else arguments.held_out
    train, test = split(arguments.catalog, held_out, **route)
    if arguments.test:
        found = reader.read_pairs(arguments.test, arguments.source, arguments.target)
        known = dict(train)
        test = [(each.source, each.target) for each in found if each.source not in known]
    news = read_pairs(*arguments.news)[: arguments.news_lines]
    # The even lines, as in the benchmarks of markup and alignment.
    tagged = read_pairs(*arguments.tagged)[1::2] if arguments.tagged else []
    tuned = finetuned(train[: arguments.pairs], arguments)
    links = []
    for title, model in (("Before", arguments.model), ("After", tuned)):
        print(f"\n{title}")
        with Translator(model) as translator:
            report_placeholders(test, report_quality("Held out", translator, test, route))
            report_tagged_words(translator, test, train, route)
            report_quality("News", translator, news, route)
            if tagged:
                report_tags(translator, evenly_spaced(tagged, arguments.sample), **route)
            links.append(links_of(translator, news[: arguments.sample], route))
        if arguments.links:
            report_human_links(model, arguments)
    before, after = links
    kept, new = share(len(before & after), len(before)), len(after - before)
    print(f"\nLinks between news and its reference that stay: {kept}; new ones: {new}")


if __name__ == "__main__":
    main()
