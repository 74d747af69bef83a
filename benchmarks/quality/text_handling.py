"""What text handling does to clean news: BLEU against raw, missing letters, and warnings.

To see whether warnings fire, the model's own unwarned translations are damaged and given to
`align`, which runs the same checks as `translate`.
"""

import argparse
import random
import re
from collections import Counter
from pathlib import Path
from statistics import quantiles

from benchmarks.support.common import add_route, bleu, evenly_spaced, read_pairs, route_of, share
from crossgaze import Translator

DAMAGED = 100


def without_a_clause(source: str, translation: str, chance: random.Random) -> str | None:
    clauses = translation[:-1].split(", ")
    long = [index for index, clause in enumerate(clauses) if len(clause.split()) >= 4]
    if len(clauses) < 2 or not long:
        return None
    del clauses[chance.choice(long)]
    return ", ".join(clauses) + translation[-1]


def with_another_number(source: str, translation: str, chance: random.Random) -> str | None:
    digits = [match.start() for match in re.finditer("[0-9]", translation)]
    if not digits or not re.search("[0-9]", source):
        return None
    at = chance.choice(digits)
    other = chance.choice([each for each in "123456789" if each != translation[at]])
    return translation[:at] + other + translation[at + 1 :]


DAMAGES = {
    "omission": without_a_clause,
    "number_mismatch": with_another_number,
    "untranslated": lambda source, translation, chance: source,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.quality.text_handling", description=__doc__
    )
    parser.add_argument("--input", type=Path, required=True)
    parser.add_argument("--reference", type=Path, required=True)
    add_route(parser)
    parser.add_argument("--sample", type=int, default=500, help="lines, at most")
    arguments = parser.parse_args()
    pairs, route = read_pairs(arguments.input, arguments.reference), route_of(arguments)
    pairs = evenly_spaced(pairs, min(arguments.sample, len(pairs)))
    sources, references = map(list, zip(*pairs, strict=True))
    with Translator(arguments.model) as translator:
        raw = translator.translate(sources, raw=True, **route)
        full = translator.translate(sources, attention=True, **route)
        scores = [bleu([each.text for each in run], references)[0] for run in (full, raw)]
        print(f"BLEU {scores[0]:.2f}, against {scores[1]:.2f} raw")
        tokens = (token for each in full for part in each.sentences for token in part.target_tokens)
        missing = sum(token.text == "<unk>" for token in tokens)
        lost = sum(each.text.count("\ufffd") for each in full)
        returned = sum(each.text.count("<unk>") for each in full)
        print(f"Letters restored: {share(missing - lost, missing)}; <unk> returned: {returned}")
        codes = Counter(warning.code for each in full for warning in each.warnings)
        warned = sum(bool(each.warnings) for each in full)
        print(f"Lines with a warning: {share(warned, len(full))} {dict(codes)}")
        confidences = [part.confidence for each in full for part in each.sentences]
        print("Quartiles of confidence:", *(f"{each:.2f}" for each in quantiles(confidences)))
        chance = random.Random(1)
        good = [
            (source, each.text)
            for source, each in zip(sources, full, strict=True)
            if not each.warnings
        ]
        for code, damage in DAMAGES.items():
            damaged = [
                (source, bad) for source, text in good if (bad := damage(source, text, chance))
            ]
            results = translator.align(damaged[:DAMAGED], **route)
            fired = sum(any(each.code == code for each in result.warnings) for result in results)
            print(f"{code} fires on {share(fired, len(results))} damaged translations")


if __name__ == "__main__":
    main()
