"""What fine-tuning on an English-German catalog gains on its messages, and costs elsewhere.

Some messages are set aside first. `crossgaze finetune` gets the others, with its defaults, and
both models are then measured as the service runs them.
"""

import argparse
import csv
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from sacrebleu import CHRF

from benchmarks.alignment import report_alignment
from benchmarks.common import (
    MODEL,
    SOURCE,
    TARGET,
    bleu,
    evenly_spaced,
    read_lines,
    read_pairs,
    share,
)
from benchmarks.figures import add_count, machine
from benchmarks.markup import report_tags
from benchmarks.translation_memory import split
from crossgaze import Translation, Translator

Pairs = list[tuple[str, str]]
Links = set[tuple[int, tuple[int, int], tuple[int, int]]]

_PRINTF = re.compile(r"%(?:\d+\$)?([-+#0]*[\d*]*(?:\.[\d*]+)?[lhz]*[a-zA-Z%])")
_STAND_IN = re.compile(r"\bX\d\b")
_LINKED_LANGUAGE = "fr"  # people's links are at hand for no German text


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.finetuning", description=__doc__)
    both = {"type": Path, "nargs": 2, "metavar": ("SOURCE", "REFERENCE"), "required": True}
    parser.add_argument("--catalog", type=Path, required=True)
    parser.add_argument("--news", **both)
    parser.add_argument("--tagged", **both, help="as for benchmarks.markup")
    parser.add_argument("--links", type=Path, required=True, help="en-fr, for benchmarks.alignment")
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


def finetuned(pairs: Pairs, folder: Path, flags: list[str]) -> Path:
    data, model = folder / "train.csv", folder / "tuned"
    folder.mkdir(parents=True, exist_ok=True)
    with data.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([(SOURCE, TARGET), *pairs])
    note = ", but it went on from an earlier run" if model.exists() else ""
    started, languages = time.monotonic(), ["--from", SOURCE, "--to", TARGET]
    run_crossgaze("finetune", MODEL, *languages, "--train", data, "--output", model, *flags)
    minutes = (time.monotonic() - started) / 60
    print(f"Fine-tuning on {len(pairs)} pairs took {minutes:.1f} minutes{note}")
    return model


def report_quality(name: str, translator: Translator, pairs: Pairs) -> list[Translation]:
    sources, references = map(list, zip(*pairs, strict=True))
    results = translator.translate(sources, source=SOURCE, target=TARGET)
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


def links_of(translator: Translator, pairs: Pairs) -> Links:
    results = translator.align(pairs, source=SOURCE, target=TARGET)
    return {
        (at, link.source, link.target) for at, each in enumerate(results) for link in each.alignment
    }


def main() -> None:
    arguments = parse_arguments()
    sys.stdout.reconfigure(line_buffering=True)
    machine("torch", "transformers")
    train, test = split(arguments.catalog, arguments.held_out)
    news = read_pairs(*arguments.news)[: arguments.news_lines]
    # The even lines, as in those two benchmarks.
    tagged = evenly_spaced(read_pairs(*arguments.tagged)[1::2], arguments.sample)
    linked = evenly_spaced(read_lines(arguments.links)[1::2], arguments.sample)
    tuned = finetuned(train[: arguments.pairs], arguments.folder, arguments.flags)
    # As it is served, the tuned model offers German alone.
    with_french = arguments.folder / "with-french"
    both = f"{SOURCE}-{TARGET},{SOURCE}-{_LINKED_LANGUAGE}"
    run_crossgaze("export", tuned, "--pairs", both, "--output", with_french)
    links = []
    for title, model, linker in (("Before", MODEL, MODEL), ("After", tuned, with_french)):
        print(f"\n{title}")
        with Translator(model) as translator:
            report_placeholders(test, report_quality("Held-out messages", translator, test))
            report_quality("News", translator, news)
            report_tags(translator, tagged)
            links.append(links_of(translator, news[: arguments.sample]))
        with Translator(linker) as translator:
            report_alignment(translator, linked, _LINKED_LANGUAGE)
    before, after = links
    kept, new = share(len(before & after), len(before)), len(after - before)
    print(f"\nLinks between news and its German reference that stay: {kept}; new ones: {new}")


if __name__ == "__main__":
    main()
