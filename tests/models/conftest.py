from dataclasses import dataclass
from pathlib import Path

import pytest

RECIPE = """
[model]
architecture = "luong"
width = 16
layers = 1
dropout = 0.1
max_length = 16

[tokenizer]
source_size = 40
target_size = 40

[training]
epochs = 3
learning_rate = 0.03
precision = "float32"
average_last = 2
checkpoint_seconds = 0
"""


@dataclass(frozen=True)
class Job:
    """The files of a run of three short epochs, which saves after every update."""

    folder: Path

    def arguments(self, output, *changes):
        """`changes` are pairs of a text in the recipe and its replacement."""
        recipe, text = output.with_suffix(".toml"), RECIPE
        for old, new in changes:
            assert old in text
            text = text.replace(old, new)
        recipe.write_text(text, encoding="utf-8")
        data = ["--train", self.folder / "train.tsv", "--dev", self.folder / "dev.tsv"]
        words = ["train", recipe, "--from", "en", "--to", "de", *data, "--output", output]
        return [str(each) for each in words]


@pytest.fixture(scope="session")
def job(tmp_path_factory):
    from tests.models.tiny import number_pairs  # late, as torch reads the environment on import

    folder = tmp_path_factory.mktemp("corpus")
    for name, pairs in {"train": number_pairs(100), "dev": number_pairs(12, seed=1)}.items():
        lines = "".join(f"{source}\t{target}\n" for source, target in pairs)
        (folder / f"{name}.tsv").write_text(lines, encoding="utf-8")
    return Job(folder)
