"""A model in memory: its graphs and its vocabularies."""

from dataclasses import dataclass

from crossgaze.catalog.special_tokens import SpecialTokens
from crossgaze.engine.interface import Ranking
from crossgaze.engine.runtime.model import Model
from crossgaze.errors import InvalidRequestError, ModelUnavailableError
from crossgaze.text.preprocess.vocabulary import Vocabulary
from crossgaze_base.manifest import Direction, SearchDefaults


def ranking_of(defaults: SearchDefaults) -> Ranking:
    return Ranking(defaults.length_penalty, defaults.length_norm, defaults.coverage_penalty)


class LoadedModel:
    def __init__(self, name: str, engine: Model) -> None:
        self.name = name
        self.engine = engine
        self.vocabularies = Vocabulary.both(engine.bundle)
        self.source_vocabulary, self.target_vocabulary = self.vocabularies
        self.ranking = ranking_of(engine.card.search)

    def leg(self, direction: Direction) -> "LoadedLeg":
        special_tokens = SpecialTokens.of(
            self.name, self.engine.card, direction, *self.vocabularies
        )
        return LoadedLeg(self, direction, special_tokens)

    def between(self, source: str, target: str) -> "LoadedLeg":
        if not (direction := self.engine.card.direction(source, target)):
            raise ModelUnavailableError(
                f"{self.name} turns out not to translate {source} to {target}"
            )
        return self.leg(direction)

    def require_attention(self, field: str) -> None:
        if not self.engine.has_attention:
            raise InvalidRequestError(
                f"needs attention, and {self.name} has none; choose another model", field=field
            )


@dataclass(frozen=True)
class LoadedLeg:
    """A model, ready to translate in one direction. It stays in memory while this is held."""

    model: LoadedModel
    direction: Direction
    special_tokens: SpecialTokens
