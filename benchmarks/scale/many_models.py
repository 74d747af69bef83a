"""Thirty models of OPUS-MT's size in room for four: memory, waits, loading and routing.

They are one random Marian, each with its own word to write, so that a mix-up shows.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median, quantiles

from benchmarks.load.overload import Reply, Server
from benchmarks.support.common import CACHE_FOLDER, MODEL
from benchmarks.support.figures import add_count
from benchmarks.support.marian import random_marian
from crossgaze import Translator
from crossgaze.catalog.cache.bundles import locate
from crossgaze.catalog.entries import MEGABYTE, entries_for
from crossgaze.catalog.loading import load
from crossgaze.catalog.published.opus_mt import rows
from crossgaze.catalog.routing import Router
from crossgaze.catalog.sources import resolve
from crossgaze.engine.local import LocalEngine
from crossgaze.limits import NO_LIMITS
from crossgaze.operations.source_language import source_language
from crossgaze.requests import TranslateRequest
from crossgaze.tm.memories import Memories
from crossgaze_base.bundle import read_manifest, stamp, write_manifest
from crossgaze_base.language_pairs import Group, LanguagePairs
from crossgaze_base.manifest import Direction
from crossgaze_export.readers.fairseq_languages import NLLB, codes_of

_MODELS, _ROOM, _CLIENTS, _TOKENS, _MARGIN_MB = 30, 4, 16, 12, 400
_TEXT = "The train leaves at seven."


def write_models(original: Path, folder: Path) -> list[str]:
    """Each one's target language, which its filler words are named for."""
    languages = list(dict.fromkeys(row.language for row in rows()))[:_MODELS]
    manifest = read_manifest(original)
    for code in languages:
        own = shutil.copytree(
            original, folder / f"en-{code}", copy_function=lambda a, b: Path(b).symlink_to(a)
        )
        for name in ("vocab.json", "manifest.json"):
            (own / name).unlink()
        pieces = (original / "vocab.json").read_text().replace("filler", f"from{code}x")
        (own / "vocab.json").write_text(pieces)
        languages_of = {"directions": [Direction(source="en", target=code)], "sources": {}}
        changes = {
            "model": manifest.model.model_copy(update=languages_of),
            "files": manifest.files | {"vocab.json": stamp(own / "vocab.json")},
        }
        write_manifest(own, manifest.model_copy(update=changes))
    return languages


@contextmanager
def serving(*flags: object) -> Iterator[Server]:
    with tempfile.NamedTemporaryFile() as log:
        command = [sys.executable, "-m", "crossgaze", "serve", "--port", "0", *map(str, flags)]
        process = subprocess.Popen(command, stderr=log)
        try:
            while not (found := re.search(r"ready at \S+:(\d+)\D", Path(log.name).read_text())):
                if process.poll() is not None:
                    raise SystemExit(Path(log.name).read_text())
                time.sleep(0.01)
            yield Server(process.pid, int(found[1]))
        finally:
            process.terminate()
            process.wait()


def ask(server: Server, code: str) -> Reply:
    body = {"text": _TEXT, "source": "en", "target": code, "max_tokens": _TOKENS}
    reply = server.call("/v1/translate", json.dumps(body).encode())
    if reply.status != 200 or reply.body.count(f"from{code}x".encode()) != _TOKENS:
        raise SystemExit(f"a wrong reply for {code}: {reply.body[:300]!r}")
    return reply


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def crowd(server: Server, languages: list[str], requests: int, limit: int) -> bool:
    with ThreadPoolExecutor(_CLIENTS) as clients:
        asked = random.Random(0).choices(languages, k=requests)
        waits = [each.seconds for each in clients.map(lambda code: ask(server, code), asked)]
    peak = server.memory("VmHWM")
    print(f"{requests} replies, all right: median {median(waits):.1f} s, slowest {max(waits):.1f}")
    print(f"Peak memory {peak:.0f} MB, with a limit of {limit}")
    return peak <= limit + _MARGIN_MB


def beside_loads(server: Server, languages: list[str]) -> None:
    steady, *others = languages
    alone = [ask(server, steady).seconds for _ in range(30)][1:]
    with ThreadPoolExecutor(1) as client:
        loading, beside = client.submit(lambda: [ask(server, each) for each in others]), []
        while not loading.done():
            beside.append(ask(server, steady).seconds)
        loading.result()
    print(f"A loaded pair alone: {1000 * median(alone):.0f} ms")
    slow = [1000 * each for each in (median(beside), quantiles(beside, n=20)[-1], max(beside))]
    print(
        "Beside {} loads: {:.0f} ms; 95th percentile {:.0f}; slowest {:.0f}".format(
            len(others), *slow
        )
    )


def loading(folder: Path) -> None:
    [entry] = entries_for([folder], [], "cpu", None, True)
    with closing(LocalEngine([entry.device])) as engine:
        loads = [seconds(lambda: load(entry, [], engine)) for _ in range(6)]  # the first warms up
    print(f"A load takes {median(loads[1:]):.2f} s")


def routing() -> None:
    codes = tuple(sorted(filter(None, codes_of(NLLB).values()), key=lambda code: code != "en"))
    index = Router({"many": LanguagePairs((Group(codes, codes),))})
    request = TranslateRequest(text=_TEXT, target="de")

    def route() -> None:
        plan = request.plan(index, NO_LIMITS, Memories())
        source_language(plan, lambda: [plan.text_format.parse(_TEXT, "de")], is_markup=False)

    with Translator(MODEL, device="cpu") as translator:
        turns = [
            (seconds(route), seconds(lambda: translator.translate(_TEXT, source="en", target="de")))
            for _ in range(31)
        ]
    ratio = median(a / b for a, b in turns[1:])
    print(f"Detecting and routing among {len(codes)} languages: {ratio:.3f} of a short translation")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.scale.many_models", description=__doc__
    )
    add_count(parser, "--requests", 320, f"from {_CLIENTS} clients")
    arguments = parser.parse_args()
    checkpoint = random_marian(CACHE_FOLDER, _TOKENS).model
    original = locate(resolve(checkpoint), "int8", offline=True)
    with tempfile.TemporaryDirectory() as name:
        languages = write_models(original, folder := Path(name))
        [one] = entries_for([first := folder / f"en-{languages[0]}"], [], "cpu", None, True)
        limit = _ROOM * one.size // MEGABYTE + 1
        with serving("--model-dir", folder, "--max-model-memory", limit) as server:
            held = crowd(server, languages, arguments.requests, limit)
            beside_loads(server, languages)
        loading(first)
    routing()
    if not held:
        raise SystemExit("the memory target is missed")


if __name__ == "__main__":
    main()
