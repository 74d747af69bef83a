"""Terms used and BLEU, from JSON lines with `text`, `reference` and `glossary`."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.support.common import (
    add_route,
    bleu,
    chosen_lines,
    half_parser,
    read_lines,
    route_of,
    share,
)
from crossgaze import Translator


def main() -> None:
    parser = half_parser("benchmarks.quality.glossary", __doc__)
    parser.add_argument("--input", type=Path, required=True)
    add_route(parser)
    arguments = parser.parse_args()
    route = route_of(arguments)
    cases = [json.loads(line) for line in chosen_lines(read_lines(arguments.input), arguments)]
    with Translator(arguments.model) as translator, ThreadPoolExecutor(16) as threads:

        def with_glossary(case):
            return translator.translate(case["text"], glossary=case["glossary"], **route)

        runs = {
            "Without a glossary": translator.translate([case["text"] for case in cases], **route),
            "With it": list(threads.map(with_glossary, cases)),
        }
    for name, results in runs.items():
        texts = [result.text for result in results]
        used = [
            bool(re.search(rf"(?<!\w){re.escape(term)}(?!\w)", text))
            for case, text in zip(cases, texts, strict=True)
            for term in case["glossary"].values()
        ]
        score, _ = bleu(texts, [case["reference"] for case in cases])
        print(f"{name}: BLEU {score:.2f}, terms used as whole words {share(sum(used), len(used))}")
    missed = [any(each.code == "glossary_miss" for each in one.warnings) for one in runs["With it"]]
    print(f"Lines with glossary_miss: {share(sum(missed), len(missed))}")


if __name__ == "__main__":
    main()
