"""Whether a 300-page document and a 20,000-key catalog cost in proportion to a tenth of each.

Each sentence is answered with itself, so this measures the filters and the text handling.
"""

import argparse
import io
import json
import multiprocessing
import os
import time
import zipfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from statistics import median

from benchmarks.load.overload import Server
from benchmarks.quality.word_formatting import word_file
from benchmarks.scale.text_scaling import echoing
from benchmarks.support.common import MODEL, TARGET

KEYS, PARAGRAPHS = 20_000, 300 * 12
_OFFICE = "urn:oasis:names:tc:opendocument:xmlns"


def _string(number: int) -> str:
    return f"Open the file {{name}} in folder {number}."


def _paragraph(number: int, start: str, end: str) -> str:
    return f"Train {number} leaves at seven and {start}stops in every town{end} on the way. " * 3


def _lines(start: str, line: str, end: str = "") -> Callable[[int], bytes]:
    return lambda count: "".join(
        [start, *(line % (n, _string(n)) for n in range(count)), end]
    ).encode()


def _catalog(count: int) -> bytes:
    strings = {_string(n): {} for n in range(count)}
    return json.dumps({"sourceLanguage": "en", "strings": strings}, indent=2).encode()


def _word(count: int) -> bytes:
    return word_file([_paragraph(n, '<g id="1">', "</g>") for n in range(count)]).read()


def _open_document(count: int) -> bytes:
    span = '<text:span text:style-name="Strong">', "</text:span>"
    body = "".join(f"<text:p>{_paragraph(n, *span)}</text:p>" for n in range(count))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.text")
        archive.writestr(
            "content.xml",
            f'<office:document-content xmlns:office="{_OFFICE}:office:1.0" '
            f'xmlns:text="{_OFFICE}:text:1.0"><office:body><office:text>{body}'
            "</office:text></office:body></office:document-content>",
        )
    return file.getvalue()


# Each with its full number of parts.
FILES: dict[str, tuple[Callable[[int], bytes], int]] = {
    "json": (_lines("{", '"k%d": "%s",\n', '"end": 0}'), KEYS),
    "yml": (_lines("en:\n", "  k%d: %s\n"), KEYS),
    "xml": (_lines("<resources>", '<string name="k%d">%s</string>\n', "</resources>"), KEYS),
    "strings": (_lines("", '"k%d" = "%s";\n'), KEYS),
    "xcstrings": (_catalog, KEYS),
    "properties": (_lines("", "k%d=%s\n"), KEYS),
    "xlf": (
        _lines(
            "<xliff><file>",
            '<trans-unit id="%d"><source>%s</source></trans-unit>\n',
            "</file></xliff>",
        ),
        KEYS,
    ),
    "ftl": (_lines("", "k%d = %s\n"), KEYS),
    "csv": (_lines("id,text\n", "%d,%s\n"), KEYS),
    "docx": (_word, PARAGRAPHS),
    "odt": (_open_document, PARAGRAPHS),
}


def _cost(suffix: str, count: int) -> tuple[float, float]:
    """Processor seconds, and megabytes added."""
    content, own, translator = FILES[suffix][0](count), Server(os.getpid(), 0), echoing(MODEL)
    fields = {"source": "en", "target": TARGET, "columns": ["text"] * (suffix == "csv")}
    translator.translate_file(io.BytesIO(FILES[suffix][0](10)), name=f"a.{suffix}", **fields)
    own.reset_peak()
    idle, start = own.memory("VmRSS"), time.process_time()
    translator.translate_file(io.BytesIO(content), name=f"a.{suffix}", **fields)
    return time.process_time() - start, own.memory("VmHWM") - idle


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.scale.file_scaling", description=__doc__
    )
    parser.add_argument("--formats", nargs="+", choices=FILES, default=list(FILES))
    parser.add_argument("--rounds", type=int, default=3)
    arguments, fresh = parser.parse_args(), multiprocessing.get_context("spawn")
    print("| Format | A tenth, s | Whole, s | Ratio | A tenth, MB | Whole, MB |")
    print("| --- " * 6 + "|")
    with ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as processes:
        for suffix in arguments.formats:
            counts = [FILES[suffix][1] // 10, FILES[suffix][1]] * arguments.rounds
            costs = list(processes.map(_cost, [suffix] * len(counts), counts))
            tenths, wholes = costs[::2], costs[1::2]
            ratio = median(whole[0] / tenth[0] for tenth, whole in zip(tenths, wholes, strict=True))
            (short, small), (long, large) = (
                map(median, zip(*each, strict=True)) for each in (tenths, wholes)
            )
            times = f"{short:.1f} | {long:.1f} | {ratio:.1f}"
            print(f"| {suffix} | {times} | {small:.0f} | {large:.0f} |", flush=True)


if __name__ == "__main__":
    main()
