"""A loaded model with its vocabularies, and the directions that it translates in."""

from dataclasses import dataclass
from functools import cached_property

from crossgaze.engine.model import Floats, Model
from crossgaze.errors import InvalidRequestError
from crossgaze.results import ModelInfo
from crossgaze.text.source.vocabulary import Vocabulary
from crossgaze_export.manifest import Direction

_LONGEST_PIECE = 32  # characters


class ServedModel:
    def __init__(self, name: str, engine: Model) -> None:
        self.name = name
        self.engine = engine
        card, bundle = engine.card, engine.bundle
        self.source_vocabulary = self.target_vocabulary = Vocabulary(bundle, card.source_vocabulary)
        if card.target_vocabulary != card.source_vocabulary:
            self.target_vocabulary = Vocabulary(bundle, card.target_vocabulary)
        self.routes = [Route(self, direction) for direction in card.directions]

    def require_attention(self, field: str) -> None:
        if not self.engine.has_attention:
            raise InvalidRequestError(
                f"{field}: needs attention, and {self.name} has none; choose another model"
            )

    def info(self) -> ModelInfo:
        engine, manifest = self.engine, self.engine.bundle.manifest
        return ModelInfo(
            name=self.name,
            architecture=engine.card.architecture,
            pairs=[(each.source, each.target) for each in engine.card.directions],
            device=engine.device.name,
            device_reason=engine.device.reason,
            precision=manifest.precision,
            layers=engine.dimensions.layers,
            heads=engine.dimensions.heads,
            attention=list(engine.dimensions.attention),
            calibrated=bool(manifest.alignment_heads),
            alignment_heads=manifest.alignment_heads,
            search_defaults=engine.card.search,
            max_length=engine.card.max_length,
            credit=engine.card.credit,
        )


@dataclass(frozen=True)
class Route:
    model: ServedModel
    direction: Direction

    @cached_property
    def lead(self) -> list[int]:
        """The tokens that tell the model which way to translate."""
        vocabulary = self.model.source_vocabulary
        if self.direction.token:
            return [vocabulary.id_of(self.direction.token)]
        return vocabulary.encode(self.direction.task_text.strip()).ids

    @property
    def room(self) -> int:
        """How many tokens of text fit between the lead and the end mark."""
        return self.model.engine.card.max_length - len(self.lead) - 1

    def between_texts(self, attention: Floats, source_tokens: int, target_tokens: int) -> Floats:
        """Attention [..., T, S] without the lead and the end marks."""
        return attention[..., :target_tokens, len(self.lead) : len(self.lead) + source_tokens]

    def refuse_endless(self, field: str, text: str) -> None:
        """Refuse what cannot be one sentence, without the wait for its tokens."""
        limit = self.model.engine.card.max_length
        if len(text) > limit * _LONGEST_PIECE:
            raise InvalidRequestError(
                f"{field}: has {len(text)} characters, and {self.model.name} takes at most "
                f"{limit} tokens as one sentence; split it"
            )

    def framed(self, ids: list[int]) -> list[int]:
        if len(ids) > self.room:
            raise InvalidRequestError(
                f"text: a sentence has {len(ids)} tokens and {self.model.name} reads at most "
                f"{self.room}; split it"
            )
        return [*self.lead, *ids, self.model.engine.card.end_id]

    def ended(self, ids: list[int]) -> list[int]:
        """A given translation's ids, with the end mark."""
        card = self.model.engine.card
        if len(ids) >= card.max_length:
            raise InvalidRequestError(
                f"translation: has {len(ids)} tokens and {self.model.name} scores at most "
                f"{card.max_length - 1}; split it"
            )
        return [*ids, card.end_id]
