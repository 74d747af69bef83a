"""OPUS-MT's best model for each direction. `opus_mt.tsv` has the facts."""

from functools import cache
from typing import TypeVar

from crossgaze.catalog.published.tables import PublishedModel, read_table
from crossgaze_base.languages import SAME_SCRIPT, fit
from crossgaze_base.manifest import LanguageTokens, ModelCard

_AnyMarks = TypeVar("_AnyMarks", bound=LanguageTokens)


@cache
def rows() -> list[PublishedModel]:
    return [PublishedModel(**each) for each in read_table("opus_mt.tsv")]


def pairs_of(hub_name: str) -> list[tuple[str, str]]:
    return [(row.source, row.target) for row in rows() if hub_name in (row.model, row.smaller)]


def with_named_tokens(card: ModelCard) -> ModelCard:
    """The card, with the language tokens that the table names wherever its vocabulary has them.

    It goes by the vocabulary and not by the model's name, so it holds for a copy under any name,
    and for a bundle that was exported before the table named the token.
    """
    named = [row for row in rows() if row.token in (card.source_vocabulary.controls or ())]
    if not named:
        return card

    def corrected(target: str, marks: _AnyMarks) -> _AnyMarks:
        token = next((row.token for row in named if fit(target, row.target) >= SAME_SCRIPT), None)
        return marks.model_copy(update={"token": token}) if token and marks.token else marks

    directions = [corrected(each.target, each) for each in card.directions]
    targets = {code: corrected(code, marks) for code, marks in card.targets.items()}
    return card.model_copy(update={"directions": directions, "targets": targets})
