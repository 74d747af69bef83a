"""Put codes at random places in sentences, in every format, and count the damage and fallbacks.

Without --model, a fake model translates. It moves phrases and drops a tenth of the words.
"""

import argparse
import random
import re
from pathlib import Path

from benchmarks.support.common import share
from crossgaze import Translator
from tests.service.formats.random_codes import ALL_FORMATS, CarelessModel, trial, with_codes

# A line that no format would read as markup of its own, such as a list item.
PLAIN = re.compile(r"""[A-Z"][^*_\[\]{}<>|\\`]+""")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.quality.random_codes", description=__doc__
    )
    parser.add_argument("--input", type=Path, required=True, help="English, a sentence a line")
    parser.add_argument("--sample", type=int, default=300, help="lines for each format")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--model")
    parser.add_argument("--to", default="ja")
    arguments = parser.parse_args()
    lines, done = list(filter(PLAIN.fullmatch, arguments.input.read_text().splitlines())), []
    with Translator(arguments.model) if arguments.model else CarelessModel().translator() as model:
        for format in ALL_FORMATS:
            chance = random.Random(arguments.seed + format.name)
            for line in chance.sample(lines, arguments.sample):
                done.append(trial(model, format, nodes := with_codes(chance, line), arguments.to))
                if done[-1].silent:
                    print(format.name, done[-1].silent, nodes)
    print(f"{len(ALL_FORMATS)} formats")
    print(f"Broke a rule with no warning: {share(sum(bool(x.silent) for x in done), len(done))}")
    print(f"Warned of their codes: {share(sum(x.is_warned for x in done), len(done))}")
    print(f"Fell back: {share(sum(x.fell_back for x in done), len(done))}")


if __name__ == "__main__":
    main()
