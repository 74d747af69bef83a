"""The time that text handling takes for 100 KB and 1 MB pages, and for a large glossary.

The model's time is left out: a stand-in for the engine answers each sentence with itself.
No two paragraphs of a page are the same, so nothing is saved by searching a sentence once.
"""

import argparse
import itertools
import time
from statistics import median

import numpy as np

from benchmarks.support.common import MODEL, TARGET
from crossgaze import Translator
from crossgaze.engine.interface import Hypothesis
from crossgaze.engine.local import LocalEngine

# Each _ is a word that changes from one paragraph to the next.
PARAGRAPHS = {
    "text": "Dear {name}, the _ to Tromsø leaves at nine and\nit is full. Write to _.\n\n",
    "html": '<p>Press <b>this</b> _ &amp; wait. Read <a href="/m" title="Help _">_</a>.</p>\n',
    "xml": '<seg>Press the <g id="1">green</g> _ <x id="2"/> and wait. Then read _.</seg>\n',
    "markdown": "- Press the **green** _ and run `make`. Then read the [_](docs/a.md).\n",
}
_SYLLABLES = [first + vowel for first in "bdklmnprstv" for vowel in "aeiou"]
_WINDOW = 256  # sentences that are read ahead, as by the scheduler


class Echo:
    def __init__(self, lead: int) -> None:
        self._lead = lead

    def search(self, model, beam_size, tasks, in_order=False):
        unread = iter(tasks)
        while window := list(itertools.islice(unread, _WINDOW)):
            yield from map(self._answer, window)

    def _answer(self, task):
        ids = task.source[self._lead :]
        attention = np.eye(len(ids), len(task.source), self._lead, dtype=np.float32)
        return [Hypothesis(ids, [0.0] * len(ids), 0.0, False, attention)]


def page(name: str, size: int) -> str:
    words = map("".join, itertools.product(_SYLLABLES, repeat=3))
    count = size // len(PARAGRAPHS[name].replace("_", "banana"))
    return "".join(PARAGRAPHS[name].replace("_", each) for each in itertools.islice(words, count))


def seconds(translator: Translator, text: str, rounds: int, **fields) -> float:
    times = []
    for _ in range(rounds):
        start = time.process_time()
        translator.translate(text, source="en", target=TARGET, alignment=True, **fields)
        times.append(time.process_time() - start)
    return median(times)


def echoing(model: str) -> Translator:
    """No model runs in this process afterwards."""
    translator = Translator(model)
    [sentence] = translator.translate("Go.", source="en", target=TARGET, attention=True).sentences
    lead = next(at for at, token in enumerate(sentence.source_tokens) if token.span)
    LocalEngine.search = staticmethod(Echo(lead).search)
    return translator


def main() -> None:
    prog = "python -m benchmarks.scale.text_scaling"
    argparse.ArgumentParser(prog=prog, description=__doc__).parse_args()
    translator = echoing(MODEL)
    for name in PARAGRAPHS:
        small, large = (
            seconds(translator, page(name, size), rounds, format=name)
            for size, rounds in ((100_000, 3), (1_000_000, 1))
        )
        print(f"{name}: 100 KB {small:.2f} s, 1 MB {large:.2f} s, ratio {large / small:.1f}")
    for entries in (5, 5000):
        glossary = {f"term number {each}": f"Begriff {each}" for each in range(entries)}
        taken = seconds(translator, page("text", 100), 9, glossary=glossary)
        print(f"A paragraph with a glossary of {entries}: {taken * 1000:.1f} ms")


if __name__ == "__main__":
    main()
