"""The loaded models, and which of them serves a request."""

from dataclasses import dataclass
from functools import cached_property

from crossgaze.engine.model import Floats, Model
from crossgaze.errors import InvalidRequestError, UnknownModelError, UnservedPairError
from crossgaze.options import Routed
from crossgaze.results import ModelInfo
from crossgaze.text.vocabulary import Vocabulary
from crossgaze_export.languages import fit, standard_code
from crossgaze_export.manifest import Direction


class ServedModel:
    def __init__(self, name: str, engine: Model) -> None:
        self.name = name
        self.engine = engine
        card, folder = engine.card, engine.bundle.folder
        self.source_vocabulary = self.target_vocabulary = Vocabulary(folder, card.source_vocabulary)
        if card.target_vocabulary != card.source_vocabulary:
            self.target_vocabulary = Vocabulary(folder, card.target_vocabulary)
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
        return vocabulary.encode(self.direction.prefix.strip()).ids

    @property
    def room(self) -> int:
        """How many tokens of text fit between the lead and the end mark."""
        return self.model.engine.card.max_length - len(self.lead) - 1

    def between_texts(self, attention: Floats, source_tokens: int, target_tokens: int) -> Floats:
        """Attention [..., T, S] without the lead and the end marks."""
        return attention[..., :target_tokens, len(self.lead) : len(self.lead) + source_tokens]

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


def language_field(field: str, code: str) -> str:
    standard = standard_code(code)
    if standard is None:
        raise UnservedPairError(f"{field}: {code!r} is not a language code; use one such as de")
    return standard


def find_route(models: list[ServedModel], request: Routed) -> Route:
    """The first route that fits the request's languages best."""
    if request.model is not None:
        named = [model for model in models if model.name == request.model]
        if not named:
            loaded = ", ".join(model.name for model in models)
            raise UnknownModelError(f"model: {request.model!r} is not loaded; use one of {loaded}")
        models = named
    routes = [route for model in models for route in model.routes]
    directions = [route.direction for route in routes]
    fits = direction_fits(directions, request)
    if not any(fits):
        raise unserved_pair(directions, request)
    sources = sorted(
        {each.source for each, fitting in zip(directions, fits, strict=True) if fitting}
    )
    if request.source.lower() == "auto" and len(sources) > 1:
        raise InvalidRequestError(f"source: name one of {', '.join(sources[:20])}")
    return routes[fits.index(max(fits))]


def direction_fits(directions: list[Direction], request: Routed) -> list[int]:
    """How well each direction serves the request: 0 is not at all."""
    source, target = _languages(request)
    return [
        fit(target, each.target) * (fit(source, each.source) if source else 1)
        for each in directions
    ]


def unserved_pair(directions: list[Direction], request: Routed) -> UnservedPairError:
    source, target = _languages(request)
    pairs = list(dict.fromkeys(f"{each.source}→{each.target}" for each in directions))
    served = ", ".join(pairs[:20]) + (", …" if len(pairs) > 20 else "")
    subject = f"{request.model} does not translate" if request.model else "no model translates"
    return UnservedPairError(
        f"target: {subject} {f'from {source} ' if source else ''}to {target}; served: {served}"
    )


def _languages(request: Routed) -> tuple[str | None, str]:
    source = None if request.source.lower() == "auto" else language_field("source", request.source)
    return source, language_field("target", request.target)
