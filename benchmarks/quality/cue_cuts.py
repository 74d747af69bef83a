"""Whether a sentence over two cues is cut at the clause where its source is.

Two short sentences are joined by a conjunction, with no comma, and the second cue starts with it.
A cut is judged where the translation has that conjunction's usual counterpart exactly once.
"""

import argparse
import io
import random
import re
from pathlib import Path

from benchmarks.support.common import MODEL, read_lines, share
from crossgaze import Translator

CONJUNCTIONS = {
    "de": {"but": "aber", "because": "weil|denn", "and": "und"},
    "fr": {"but": "mais", "because": "parce|car", "and": "et"},
}
JUDGED = 200


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.quality.cue_cuts", description=__doc__
    )
    parser.add_argument("--input", type=Path, required=True, help="English in the first column")
    parser.add_argument("--to", choices=CONJUNCTIONS, required=True)
    arguments = parser.parse_args()
    lines = (line.partition("\t")[0] for line in read_lines(arguments.input))
    plain = r"(?:I|You|He|She|It|We|They|The|My|This)(?: (?!and|but|because)[\w']+){2,11}\."
    clauses = [line[:-1] for line in lines if re.fullmatch(plain, line)]
    chance, counterparts = random.Random(1), CONJUNCTIONS[arguments.to]
    cues, words = [], [chance.choice(list(counterparts)) for _ in range(JUDGED * 6 // 5)]
    for word in words:
        first, second = chance.sample(clauses, 2)
        cues += [first, f"{word} {second if second[1] == ' ' else second[0].lower() + second[1:]}."]
    times = [f"00:{at * 5 // 60:02}:{at * 5 % 60:02},000" for at in range(len(cues) + 1)]
    film = "".join(
        f"{at + 1}\n{times[at]} --> {times[at + 1]}\n{cue}\n\n" for at, cue in enumerate(cues)
    )
    with Translator(MODEL) as translator:
        file = io.BytesIO(film.encode())
        done = translator.translate_file(file, name="a.srt", source="en", target=arguments.to)
    blocks = done.content.decode().strip().split("\n\n")
    texts = [" ".join(block.split("\n")[2:]) for block in blocks]
    right = [
        bool(re.match(pattern, second))
        for word, first, second in zip(words, texts[::2], texts[1::2], strict=True)
        if len(re.findall(pattern := rf"\b(?:{counterparts[word]})\b", f"{first} {second}")) == 1
    ][:JUDGED]
    print(f"Cut at the matching clause: {share(sum(right), len(right))}")


if __name__ == "__main__":
    main()
