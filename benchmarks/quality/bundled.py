"""BLEU of the bundled models through the running service, overall and by source length."""

import argparse
from collections import Counter
from pathlib import Path

import httpx
from sacrebleu import BLEU

from benchmarks.support.common import read_lines, share

LENGTHS = {"1-5": range(6), "6-8": range(6, 9), "9-11": range(9, 12), "12+": range(12, 1000)}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.quality.bundled", description=__doc__
    )
    parser.add_argument("--input", type=Path, required=True, help="a TSV of English and Chinese")
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    arguments = parser.parse_args()
    sources, references = zip(
        *(line.split("\t")[:2] for line in read_lines(arguments.input)), strict=True
    )
    groups = {"all": range(len(sources))} | {
        name: [at for at, text in enumerate(sources) if len(text.split()) in words]
        for name, words in LENGTHS.items()
    }
    print("Sentences by words:", {name: len(lines) for name, lines in groups.items()})
    metric = BLEU(tokenize="zh")
    with httpx.Client(base_url=arguments.url, timeout=600, trust_env=False) as client:
        for model in client.get("/v1/models").json()["models"]:
            if ["en", "zh"] not in model["pairs"]:
                continue
            request = {"text": sources, "source": "en", "target": "zh", "model": model["name"]}
            results = (
                client.post("/v1/translate", json=request).raise_for_status().json()["translations"]
            )
            scores = {
                name: metric.corpus_score(
                    [results[at]["text"] for at in lines], [[references[at] for at in lines]]
                )
                for name, lines in groups.items()
            }
            codes = Counter(warning["code"] for each in results for warning in each["warnings"])
            warned = share(sum(bool(each["warnings"]) for each in results), len(results))
            print(
                model["name"],
                model["precision"],
                {name: round(each.score, 1) for name, each in scores.items()},
            )
            print(f"  with a warning: {warned} {dict(codes)}")
    print(metric.get_signature())


if __name__ == "__main__":
    main()
