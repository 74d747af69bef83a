"""What the worst shapes of each format cost a server, at 2 and at 20 MiB.

A file must add at most 400 MB, take time in proportion to its size, and let health answer within a
second. Each sentence is answered with itself. Linux only. Exits with 1 if a target is missed,
and is missed again on a fresh server. To see a file's end, name it and raise --seconds.

A table is sent with `columns=text`, and a shape whose name starts with "glossary" as a glossary.
"""

import argparse
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

from benchmarks.worst_shapes import documents, resources
from benchmarks.worst_shapes.trial import Bench, Trial

SHAPES: dict[str, Callable[[int], bytes]] = resources.SHAPES | documents.SHAPES

_MIB = 1024 * 1024
_MOST_MB, _HEALTH_SECONDS, _REFUSAL_SECONDS = 400, 1, 2
# Twice the time for each byte passes, and so does a second, since small times are mostly noise.
_SLACK, _SLACK_SECONDS = 2, 1


def misses(trial: Trial, smaller: Trial | None, growth: float) -> list[str]:
    """`smaller` is the same shape's, and this file is `growth` times its size."""
    is_slow = (
        smaller is not None
        and smaller.outcome == "translated"
        and trial.cpu_seconds > smaller.cpu_seconds * growth * _SLACK + _SLACK_SECONDS
    )
    checks = {
        "failure": trial.outcome == "failed",
        "memory": trial.added_mb > _MOST_MB,
        "health": trial.health_seconds > _HEALTH_SECONDS,
        "time": is_slow,
    }
    return [name for name, is_missed in checks.items() if is_missed]


def _row(name: str, size: float, trial: Trial, missed: list[str]) -> str:
    cause = trial.detail.removeprefix(name).lstrip(":, ")[:70]
    is_late = trial.outcome == "refused" and trial.seconds > _REFUSAL_SECONDS
    cells = [
        name,
        f"{size:g}",
        f"{trial.added_mb:.0f}",
        f"{trial.seconds:.1f}",
        f"{trial.cpu_seconds:.1f}",
        f"{trial.health_seconds:.2f}",
        trial.outcome + " late" * is_late + f": {cause}" * bool(cause),
        ", ".join(missed),
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.worst_shapes", description=__doc__)
    parser.add_argument("names", nargs="*", help="only the shapes with one of these in their name")
    parser.add_argument("--sizes", nargs="+", type=float, default=[2, 20], help="in MiB")
    parser.add_argument(
        "--seconds", type=float, default=5, help="after which the largest file is left running"
    )
    parser.add_argument("--servers", type=int, default=2, help="that are tried side by side")
    parser.add_argument(
        "--fresh", action="store_true", help="a new server for each shape, with nothing left in it"
    )
    arguments = parser.parse_args()
    names = [name for name in SHAPES if any(each in name for each in arguments.names or [""])]
    if not names:
        parser.error("no shape has such a name")
    sizes, benches = sorted(arguments.sizes), [Bench() for _ in range(arguments.servers)]
    free, outcomes, missed = SimpleQueue[Bench](), list[str](), list[str]()

    def try_shape(name: str) -> None:
        bench, smaller = free.get(), None
        try:
            for size, before in zip(sizes, [sizes[0], *sizes], strict=False):
                patience = arguments.seconds * max(size / sizes[-1], 0.25)
                content = SHAPES[name](int(size * _MIB))
                trial = bench.trial(name, content, patience)
                if trial.outcome != "failed" and misses(trial, smaller, size / before):
                    bench.close()
                    trial = bench.trial(name, content, patience)
                own, smaller = misses(trial, smaller, size / before), trial
                print(_row(name, size, trial, own), flush=True)
                outcomes.append(trial.outcome)
                missed.extend([name] if own else [])
        finally:
            if arguments.fresh:
                bench.close()
            free.put(bench)

    print("| Shape | MiB | Added, MB | Seconds | CPU, s | Health, s | Outcome | Missed |")
    print("| --- " * 8 + "|", flush=True)
    try:
        for bench in benches:
            free.put(bench)
        with ThreadPoolExecutor(len(benches)) as threads:
            list(threads.map(try_shape, names))
    finally:
        for bench in benches:
            bench.close()
    print("\n" + ", ".join(f"{count} {outcome}" for outcome, count in Counter(outcomes).items()))
    if missed:
        raise SystemExit(f"a target is missed by: {', '.join(dict.fromkeys(missed))}")


if __name__ == "__main__":
    main()
