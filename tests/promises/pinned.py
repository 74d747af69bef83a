"""The files that each release's own code wrote. None of them is ever edited.

af40006 had neither `sync` nor a database. Its t5_screened-int8 was exported with the size limit of
the vocabulary's screen set to 0, since only a large model would call ScreenedBestTokens otherwise.
"""

import json
from pathlib import Path

HOME = Path(__file__).with_name("releases")
RELEASES = sorted(path.parent for path in HOME.glob("*/outputs.json"))
HUB_MODEL = "example/tiny-t5"  # in each release's cache, and on no hub


def read_facts(path):
    return json.loads(path.read_text(encoding="utf-8"))


def write_facts(path, facts):
    """One entry a line, so that a diff shows which have changed."""
    lines = (
        f"{json.dumps(name, ensure_ascii=False)}: {json.dumps(facts[name], ensure_ascii=False)}"
        for name in sorted(facts)
    )
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def is_exported(name):
    return name.startswith(("bundles/", "cache"))


def precision_for(name):
    """A checkpoint is exported anew, and only float32 gives the same numbers in every release."""
    return "auto" if is_exported(name) else "float32"


def read_metrics(run):
    lines = (run / "metrics.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def train_arguments(release, output):
    """The command that began both of a release's runs."""
    folder = release / "training"
    data = ["--train", folder / "train.tsv", "--dev", folder / "dev.tsv"]
    languages = ["--from", "en", "--to", "de"]
    rest = ["--credit", "Made-up numbers", "--output", output]
    return ["train", folder / "recipe.toml", *languages, *data, *rest]
