"""What `sync` costs a large project when it has nothing to translate, beside a tenth of it.

Everything is translated already, and the model that is named does not exist, so a run that tried
to load one would fail.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.support.common import cpu_name

KEYS, PAGES, SECTIONS = 20_000, 500, 5
LANGUAGES = ["de", "es", "fr", "it", "nl", "pl", "pt", "ro", "sv", "tr"]
SETTINGS = f"""from = "en"
to = {json.dumps(LANGUAGES)}
model = "./no-such-model"
offline = true

[[files]]
sources = "app/en.json"
output = "app/{{lang}}.json"

[[files]]
sources = "docs/en"
output = "docs/{{lang}}/{{path}}"
"""


def _strings(count: int, mark: str) -> str:
    sections: dict[str, dict[str, str]] = {}
    for at in range(count):
        text = f"{mark}Open the file {{{{name}}}} in folder {at}."
        sections.setdefault(f"section{at // 50}", {})[f"key{at}"] = text
    return json.dumps(sections, indent=2)


def _page(number: int, mark: str) -> str:
    sections = (
        f"## {mark}Part {number}.{at} {{#part-{at}}}\n\n"
        f"{mark}Train {number}.{at} leaves at seven, and **stops in every town** on the way. "
        f"See [the next line](page{number + 1}.md#part-{at}) for its connections.\n\n"
        f"- {mark}Buy ticket {number}.{at} first.\n- {mark}Then find seat {number}.{at}.\n\n"
        f"```sh\nbook --train {number}.{at}\n```\n"
        for at in range(SECTIONS)
    )
    return "\n".join([f"# {mark}Line {number}\n", *sections])


def write_project(folder: Path, share: float) -> None:
    (folder / "app").mkdir(parents=True)
    (folder / "crossgaze.toml").write_text(SETTINGS)
    for language in ["en", *LANGUAGES]:
        mark = "" if language == "en" else f"{language} "
        (folder / "app" / f"{language}.json").write_text(_strings(int(KEYS * share), mark))
        (pages := folder / "docs" / language).mkdir(parents=True)
        for number in range(int(PAGES * share)):
            (pages / f"page{number}.md").write_text(_page(number, mark))


def run(folder: Path, *flags: str) -> tuple[float, float]:
    """Seconds, and megabytes at the peak."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "crossgaze", "sync", *flags]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"sync failed in {folder}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def corrected(folder: Path) -> tuple[float, float]:
    for path in (folder / "app" / "de.json", folder / "docs" / "de" / "page0.md"):
        path.write_text(path.read_text().replace("de ", "de, ", 1))
    return run(folder)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale.sync", description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    steps = {
        "First run, which adopts all": (run, 1),
        "Nothing to do": (run, rounds),
        "`--check`": (lambda folder: run(folder, "--check"), rounds),
        "A string and a page corrected": (corrected, rounds),
    }
    print(f"{cpu_name()}\n\n| Run | A tenth | Whole | Ratio of times |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as temporary:
        folders = {0.1: Path(temporary, "tenth"), 1: Path(temporary, "whole")}
        for share, folder in folders.items():
            write_project(folder, share)
        for name, (step, count) in steps.items():
            turns = [[step(folder) for folder in folders.values()] for _ in range(count)]
            cells = [
                f"{median(each[0] for each in own):.1f} s, {median(each[1] for each in own):.0f} MB"
                for own in zip(*turns, strict=True)
            ]
            ratio = median(whole[0] / tenth[0] for tenth, whole in turns)
            print(f"| {name} | {' | '.join(cells)} | {ratio:.1f} |", flush=True)
        print(f"\nThe lock has {(folders[1] / 'crossgaze.lock').stat().st_size / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
