"""A model in memory: its graphs and its vocabularies."""

from dataclasses import dataclass

from crossgaze.catalog.framing import Frame
from crossgaze.engine.model import Model
from crossgaze.engine.tasks import Ranking
from crossgaze.errors import InvalidRequestError
from crossgaze.text.source.vocabulary import Vocabulary
from crossgaze_export.manifest import Direction


class LoadedModel:
    def __init__(self, name: str, engine: Model) -> None:
        self.name = name
        self.engine = engine
        card, bundle = engine.card, engine.bundle
        self.source_vocabulary = self.target_vocabulary = Vocabulary(bundle, card.source_vocabulary)
        if card.target_vocabulary != card.source_vocabulary:
            self.target_vocabulary = Vocabulary(bundle, card.target_vocabulary)
        defaults = card.search
        self.ranking = Ranking(
            defaults.length_penalty, defaults.length_norm, defaults.coverage_penalty
        )

    def leg(self, direction: Direction) -> "LoadedLeg":
        frame = Frame.of(self.name, self.engine.card, direction, self.source_vocabulary)
        return LoadedLeg(self, direction, frame)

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
