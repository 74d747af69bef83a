"""A model in memory: its graphs and its vocabularies."""

from dataclasses import dataclass

from crossgaze.catalog.framing import Frame
from crossgaze.engine.model import Model
from crossgaze.engine.tasks import Ranking
from crossgaze.errors import InvalidRequestError, ModelUnavailableError
from crossgaze.text.source.vocabulary import Vocabulary
from crossgaze_export.manifest import Direction, SearchDefaults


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
        frame = Frame.of(self.name, self.engine.card, direction, *self.vocabularies)
        return LoadedLeg(self, direction, frame)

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
    frame: Frame
