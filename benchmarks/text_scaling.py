"""The time that text handling takes for 100 KB and 1 MB pages, and for a large glossary.

The model's time is left out: a stand-in for the scheduler answers each sentence with itself.
"""

import time
from statistics import median

import numpy as np

from benchmarks.common import MODEL, TARGET
from crossgaze import Translator
from crossgaze.engine.tasks import Hypothesis

PARAGRAPHS = {
    "text": "Dear {name}, the ferry to Tromsø leaves at nine and\nit is full. Write to us.\n\n",
    "html": '<p>Press <b>this</b> key &amp; wait. Read <a href="/m" title="Help">it</a>.</p>\n',
    "xml": '<seg>Press the <g id="1">green</g> button <x id="2"/> and wait. Then read.</seg>\n',
    "markdown": "- Press the **green** button and run `make`. Then read the [manual](docs/a.md).\n",
}


class Echo:
    def __init__(self, lead: int) -> None:
        self._lead = lead

    def search(self, model, beam_size, tasks, in_order=False):
        for task in tasks:
            ids = task.source[self._lead :]
            attention = np.eye(len(ids), len(task.source), self._lead, dtype=np.float32)
            yield [Hypothesis(ids, [0.0] * len(ids), 0.0, False, attention)]


def seconds(translator: Translator, text: str, rounds: int, **fields) -> float:
    times = []
    for _ in range(rounds):
        start = time.process_time()
        translator.translate(text, source="en", target=TARGET, alignment=True, **fields)
        times.append(time.process_time() - start)
    return median(times)


def echoing(model: str) -> Translator:
    translator = Translator(model)
    pool = translator._pool
    [route] = pool.index.routes("en", TARGET)
    pool.scheduler.close()
    pool.scheduler = Echo(len(pool.lend(route.legs[0]).frame.before))
    return translator


def main() -> None:
    translator = echoing(MODEL)
    for name, paragraph in PARAGRAPHS.items():
        small, large = (
            seconds(translator, paragraph * (size // len(paragraph)), rounds, format=name)
            for size, rounds in ((100_000, 3), (1_000_000, 1))
        )
        print(f"{name}: 100 KB {small:.2f} s, 1 MB {large:.2f} s, ratio {large / small:.1f}")
    for entries in (5, 5000):
        glossary = {f"term number {each}": f"Begriff {each}" for each in range(entries)}
        taken = seconds(translator, PARAGRAPHS["text"], 9, glossary=glossary)
        print(f"A paragraph with a glossary of {entries}: {taken * 1000:.1f} ms")


if __name__ == "__main__":
    main()
