"""What the speed and load benchmarks share: their counts as flags, and their file of figures."""

import argparse
import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

from benchmarks.support.common import core_count, cpu_name

Figures = dict[str, Any]


def add_count(parser: argparse.ArgumentParser, flag: str, default: int, meaning: str) -> None:
    parser.add_argument(
        flag, type=_count, default=default, metavar="N", help=f"{meaning} (default {default})"
    )


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number of at least 1, not {text!r}")
    return int(text)


def machine(*packages: str) -> Figures:
    versions = {name: version(name) for name in ("crossgaze", *packages)}
    print(f"{cpu_name()}, {core_count()} cores;", ", ".join(map(" ".join, versions.items())))
    return {"cpu": cpu_name(), "cores": core_count(), "versions": versions}


def save(figures: Figures, path: Path | None) -> None:
    if path:
        try:
            path.write_text(json.dumps(figures, indent=2) + "\n")
        except OSError as error:
            raise SystemExit(f"cannot write {path}: {error.strerror}") from error
