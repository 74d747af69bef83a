"""Read the catalogue's tables of published models, which ship in the package."""

import csv
from importlib.resources import files
from typing import NamedTuple

from crossgaze.catalog.routing import PIVOT
from crossgaze_base.languages import base_language


class PublishedModel(NamedTuple):
    """A row of a table: one model in one direction. Unknown or inapplicable fields are empty."""

    source: str
    target: str
    model: str
    flores_bleu: str
    licence: str
    smaller: str = ""  # a smaller model for the same direction
    smaller_flores_bleu: str = ""
    note: str = ""
    token: str = ""  # the token that makes a multilingual OPUS-MT model write this target
    architecture: str = ""  # the size of a Firefox model

    @property
    def language(self) -> str:
        """The model's language other than English."""
        return base_language(self.target if self.source == PIVOT else self.source)


def read_table(name: str) -> list[dict[str, str]]:
    lines = (files(__package__) / name).read_text(encoding="utf-8").splitlines()
    listed = (line for line in lines if not line.startswith("#"))
    return list(csv.DictReader(listed, delimiter="\t", restval=""))
