"""What the benchmarks share: the task, its data files and facts about the machine."""

import argparse
import platform
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from platformdirs.unix import Unix
from sacrebleu import BLEU

from crossgaze_base import textfile

MODEL = "google-t5/t5-small"
SOURCE, TARGET = "en", "de"
TASK_PREFIX = "translate English to German: "
BEAM_SIZE = 4
CACHE_FOLDER = Path(Unix("crossgaze-benchmarks").user_cache_dir)

Item = TypeVar("Item")


def read_lines(path: Path) -> list[str]:
    with _as_exit():
        return textfile.read_lines(path)


def read_pairs(source: Path, reference: Path) -> list[tuple[str, str]]:
    with _as_exit():
        return textfile.read_parallel(source, reference)


@contextmanager
def _as_exit() -> Iterator[None]:
    try:
        yield
    except textfile.UnreadableFileError as error:
        raise SystemExit(str(error)) from error


def evenly_spaced(items: Sequence[Item], count: int) -> list[Item]:
    if not 0 < count <= len(items):
        raise SystemExit(f"cannot sample {count} lines out of {len(items)}")
    return [items[index * len(items) // count] for index in range(count)]


def bleu(translations: Sequence[str], references: Sequence[str]) -> tuple[float, str]:
    """sacreBLEU's default score, and its signature."""
    metric = BLEU()
    return metric.corpus_score(translations, [references]).score, str(metric.get_signature())


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def core_count() -> int:
    # Imported here, or the peer's worker would load the service and count it as its memory.
    from crossgaze.engine.scheduling.cores import usable_cores

    return usable_cores()


def cpu_name() -> str:
    return _proc_field("cpuinfo", "model name") or platform.processor() or platform.machine()


def peak_memory(pid: int) -> str:
    """The most resident memory that a running process has held."""
    # Not ru_maxrss, which a child inherits from its parent.
    kibibytes = _proc_field(f"{pid}/status", "VmHWM")
    return f"{int(kibibytes.split()[0]) * 1024 / 1e6:.0f} MB" if kibibytes else "unknown"


def _proc_field(file: str, field: str) -> str | None:
    path = Path("/proc", file)
    found = re.search(rf"^{field}\s*:\s*(.+)$", path.read_text(), re.M) if path.exists() else None
    return found[1] if found else None


def half_parser(module: str, description: str | None) -> argparse.ArgumentParser:
    """For data whose odd lines are for tuning and whose even lines are for reporting."""
    parser = argparse.ArgumentParser(prog=f"python -m {module}", description=description)
    parser.add_argument("--lines", choices=["odd", "even", "all"], default="even")
    parser.add_argument("--sample", type=int, help="take this many of them, evenly spaced")
    return parser


def add_route(parser: argparse.ArgumentParser) -> None:
    """Gives the arguments `model`, `source` and `target`."""
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--from", dest="source", default=SOURCE)
    parser.add_argument("--to", dest="target", default=TARGET)


def route_of(arguments: argparse.Namespace) -> dict[str, str]:
    return {"source": arguments.source, "target": arguments.target}


def chosen_lines(items: Sequence[Item], arguments: argparse.Namespace) -> list[Item]:
    half = {"odd": items[::2], "even": items[1::2], "all": items}[arguments.lines]
    return evenly_spaced(half, arguments.sample or len(half))


def share(count: int, total: int) -> str:
    return f"{count} of {total}" + (f" ({count / total:.1%})" if total else "")
