"""OPUS-MT's best model for each direction, as listed in `opus_mt.tsv`."""

from functools import cache
from typing import TypeVar

from crossgaze.catalog.published.tables import PublishedModel, read_table
from crossgaze_base.languages import SAME_SCRIPT, fit
from crossgaze_base.manifest import LanguageTokens, ModelCard

_Tokens = TypeVar("_Tokens", bound=LanguageTokens)


@cache
def rows() -> list[PublishedModel]:
    return [PublishedModel(**each) for each in read_table("opus_mt.tsv")]


def pairs_of(hub_name: str) -> list[tuple[str, str]]:
    return [(row.source, row.target) for row in rows() if hub_name in (row.model, row.smaller)]


def with_named_tokens(card: ModelCard) -> ModelCard:
    """Correct a card's target language tokens to those that the table names.

    A row applies if its token is in the card's vocabulary, whatever the model is called. So this
    works for a renamed copy too, and for a bundle that is older than the row.
    """
    named = [row for row in rows() if row.token in (card.source_vocabulary.controls or ())]
    if not named:
        return card

    def corrected(target: str, tokens: _Tokens) -> _Tokens:
        token = next((row.token for row in named if fit(target, row.target) >= SAME_SCRIPT), None)
        return tokens.model_copy(update={"token": token}) if token and tokens.token else tokens

    directions = [corrected(each.target, each) for each in card.directions]
    targets = {code: corrected(code, tokens) for code, tokens in card.targets.items()}
    return card.model_copy(update={"directions": directions, "targets": targets})
