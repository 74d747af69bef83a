"""Speed of the HTTP service beside CTranslate2 called in-process.

Both run in int8 on the CPU, or with --device cuda in float16 on the first GPU.
The sides take turns, and the figure is the median of the rounds' ratios, because a shared
host's speed drifts. Both are timed from text to text; only our side pays for HTTP.
Our peak memory is the server's since its start, so it covers the workloads that came before.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from benchmarks.speed.comparison import PEER, Comparison, Workload
from benchmarks.speed.ctranslate2_worker import Setting, converted_model
from benchmarks.speed.subject import SUBJECTS, T5_SMALL
from benchmarks.speed.transformers_worker import run_transformers
from benchmarks.support.common import (
    BEAM_SIZE,
    CACHE_FOLDER,
    bleu,
    core_count,
    evenly_spaced,
    read_pairs,
)
from benchmarks.support.figures import Figures, add_count, machine, save
from benchmarks.support.marian import random_marian
from benchmarks.support.server import Server, export_once, start_server

PARTS = ("batch", "single", "clients", "attention", "transformers")
SINGLE = Workload("single", "One sentence at a time", 4, one_a_call=True)
_LINES_AN_ARTICLE = 12


def batch_workloads(arguments: argparse.Namespace) -> list[Workload]:
    """In the order of their turns, which puts the plain batch next to the peer's."""
    size, clients = arguments.sentences, arguments.clients
    if arguments.marian:
        return [Workload("batch", f"Batch of {size}, Marian with random weights", 2.0)]
    extras = {"attention": True, "alignment": True}
    return [
        Workload("attention", "Batch with attention and alignment", 1.8, options=extras),
        Workload("batch", f"Batch of {size}", 2.0),
        Workload("clients", f"{clients} clients, a sentence each", 1.8, True, clients),
    ]


def as_articles(pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    starts = range(0, len(pairs) - _LINES_AN_ARTICLE + 1, _LINES_AN_ARTICLE)
    return [(" ".join(line for line, _ in pairs[at : at + _LINES_AN_ARTICLE]), "") for at in starts]


def report(result: Figures) -> None:
    print(f"{result['label']} ({result['sentences']} texts)")
    for name in ("Crossgaze", PEER):
        _print_side(name, result[name])
    print(f"  {PEER}'s {Setting(**result[PEER]['setting'])}")
    if ceiling := result.get("ceiling"):
        print(
            f"  {ceiling['share']:.0%} of the instruction's rate: "
            f"{ceiling['operations'] / 1e9:.0f} Gop of work, "
            f"on cores that reach {ceiling['operations_a_second'] / 1e9:.0f} Gop/s"
        )
    ratios = result["ratios"]
    spread = f"{min(ratios):.2f} to {max(ratios):.2f} over {len(ratios)} rounds"
    ratio, target = result["ratio"], result["target"]
    verdict = f"; target {target} {'met' if ratio >= target else 'missed'}" if target else ""
    print(f"  Speed ratio {ratio:7.2f} ({spread}){verdict}", flush=True)


def baseline(server: Server, pairs: list[tuple[str, str]]) -> Figures:
    """One run of transformers, and one of ours on the same sentences."""
    sentences, references = [source for source, _ in pairs], [target for _, target in pairs]
    theirs, their_memory = run_transformers(sentences)
    server.run([["Hello."]])
    ours = server.run([sentences])
    result: Figures = {"sentences": len(pairs), "ratio": theirs.seconds / ours.seconds}
    print(f"Baseline: transformers in float32 ({len(pairs)} sentences, one run)")
    sides = (("Crossgaze", ours, server.peak_memory()), ("transformers", theirs, their_memory))
    for name, run, memory in sides:
        result[name] = {
            "sentences_a_second": len(pairs) / run.seconds,
            "bleu": bleu(run.translations, references)[0],
            "peak_memory": memory,
        }
        _print_side(name, result[name])
    print(f"  Speed ratio {result['ratio']:7.2f}", flush=True)
    return result


def _print_side(name: str, side: Figures) -> None:
    score = "" if side["bleu"] is None else f"   BLEU {side['bleu']:5.2f}"
    speed = f"{side['sentences_a_second']:7.2f} a second"
    score = score or f"   {side['words']} words"
    print(f"  {name:<12}{speed}{score}   peak memory {side['peak_memory']}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--input", type=Path, required=True, help="English, a sentence a line")
    parser.add_argument("--reference", type=Path, required=True, help="its German translation")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="for both sides")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--only", choices=PARTS, action="append", help="run this part; repeatable")
    choice.add_argument(
        "--marian",
        action="store_true",
        help="instead, run the batch on a random-weight Marian of OPUS-MT base size",
    )
    parser.add_argument(
        "--model", choices=SUBJECTS, default="t5-small", help="BART summarises runs of lines"
    )
    add_count(parser, "--beam-size", BEAM_SIZE, "for both sides")
    add_count(parser, "--rounds", 5, "turns for each side")
    add_count(parser, "--sentences", 128, "sample for batch, clients and attention; on a GPU, 1024")
    add_count(parser, "--single-sentences", 32, "sample for single")
    add_count(parser, "--transformers-sentences", 16, "sample for transformers")
    add_count(parser, "--clients", 32, "clients at once")
    add_count(parser, "--marian-tokens", 30, "length of each of the Marian's translations")
    parser.add_argument(
        "--tune", action="store_true", help="first sweep CTranslate2's settings and take the best"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="save the figures here")
    parser.add_argument("--prepare", action="store_true", help="fill the caches, and time nothing")
    parser.add_argument(
        "--cache-dir",
        type=Path,
        default=CACHE_FOLDER,
        help="where the Marian checkpoint and CTranslate2's converted models are kept",
    )
    if parser.parse_args().device == "cuda":
        parser.set_defaults(sentences=1024)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    pairs = read_pairs(arguments.input, arguments.reference)
    subject = SUBJECTS[arguments.model]
    is_usual = subject == T5_SMALL and arguments.beam_size == BEAM_SIZE
    parts = arguments.only or (PARTS if is_usual and not arguments.marian else ["batch"])
    if subject.summarizes:
        pairs = as_articles(pairs)
    if arguments.marian:
        subject = random_marian(arguments.cache_dir, arguments.marian_tokens)
    subject = replace(subject, device=arguments.device, beam_size=arguments.beam_size)
    folder = converted_model(subject, arguments.cache_dir)
    if arguments.prepare:
        export_once(subject)
        return

    figures = machine("ctranslate2", "transformers")
    figures |= {"model": Path(subject.model).name, "fixed_length": subject.fixed_length}
    figures["device"] = subject.device
    results = figures["workloads"] = {}
    # The first batch setting is CTranslate2's fastest on each processor tried. Whether a second
    # thread speeds up its single sentences differs between them, so that is always swept.
    cores = core_count()
    sizes = (4, 2) if subject.summarizes else (16, 8, 32) if subject.beam_size > 1 else (32, 16, 64)
    batch_settings = (*(Setting(cores, 1, size) for size in sizes), Setting(1, cores, 32))
    single_settings = (Setting(1, 1), Setting(1, cores))
    if subject.device == "cuda":
        parts = [part for part in parts if part != "transformers"]  # which runs on the CPU
        batch_settings = tuple(Setting(1, 1, size) for size in (256, 128, 64, 32))
        single_settings = (Setting(1, 1),)
    groups = [
        (batch_workloads(arguments), arguments.sentences, batch_settings, False),
        ([SINGLE], arguments.single_sentences, single_settings, True),
    ]
    with start_server(subject) as server:
        figures["seconds_to_ready"] = server.seconds_to_ready
        print(f"{server.describe_model()}; warm start: ready in {server.seconds_to_ready:.2f} s")
        for workloads, size, settings, one_a_call in groups:
            if chosen := [workload for workload in workloads if workload.name in parts]:
                if subject.device == "cuda" or not is_usual:  # which no target is for
                    chosen = [replace(workload, target=None) for workload in chosen]
                sample = evenly_spaced(pairs, size)
                comparison = Comparison(server, folder, chosen, sample, one_a_call)
                sweeps = (arguments.tune or one_a_call) and len(settings) > 1
                setting = comparison.tune(settings) if sweeps else settings[0]
                for name, result in comparison.measure(setting, arguments.rounds).items():
                    results[name] = result
                    report(result)
                save(figures, arguments.json)
        if subject.fixed_length:
            print(f"  Both sides wrote {subject.fixed_length} tokens for every sentence")
        if "transformers" in parts:
            sample = evenly_spaced(pairs, arguments.transformers_sentences)
            figures["baseline"] = baseline(server, sample)
            save(figures, arguments.json)


if __name__ == "__main__":
    main()
