"""A model that the engine has loaded, as the pipeline sees it."""

from dataclasses import dataclass

from crossgaze.catalog.special_tokens import SpecialTokens
from crossgaze.engine.interface import Device, Engine, Ranking
from crossgaze.errors import InvalidRequestError, ModelUnavailableError
from crossgaze.text.preprocess.vocabulary import Vocabulary
from crossgaze_base.bundle import Bundle
from crossgaze_base.manifest import Direction, SearchDefaults


def ranking_of(defaults: SearchDefaults) -> Ranking:
    return Ranking(defaults.length_penalty, defaults.length_norm, defaults.coverage_penalty)


class LoadedModel:
    """A model's manifest and vocabularies. Its weights and sessions are the engine's."""

    def __init__(self, name: str, bundle: Bundle, engine: Engine, device: Device) -> None:
        self.name, self.manifest, self.card = name, bundle.manifest, bundle.manifest.model
        self.has_attention = bool(self.manifest.dimensions.attention)
        self.ranking = ranking_of(self.card.search)
        self.vocabularies = Vocabulary.both(self.card, bundle.files)
        self.source_vocabulary, self.target_vocabulary = self.vocabularies
        self.engine, self.id = engine, engine.load(bundle, device)
        self.has_threads = False  # of its own, which cost it a second copy of its weights

    def leg(self, direction: Direction) -> "LoadedLeg":
        special_tokens = SpecialTokens.of(self.name, self.card, direction, *self.vocabularies)
        return LoadedLeg(self, direction, special_tokens)

    def between(self, source: str, target: str) -> "LoadedLeg":
        if not (direction := self.card.direction(source, target)):
            raise ModelUnavailableError(
                f"{self.name} turns out not to translate {source} to {target}"
            )
        return self.leg(direction)

    def require_attention(self, field: str) -> None:
        if not self.has_attention:
            raise InvalidRequestError(
                f"needs attention, and {self.name} has none; choose another model", field=field
            )


@dataclass(frozen=True)
class LoadedLeg:
    """A loaded model in one direction. A route through English has two legs, and others one."""

    model: LoadedModel
    direction: Direction
    special_tokens: SpecialTokens

    @property
    def languages(self) -> tuple[str, str]:
        return self.direction.source, self.direction.target
