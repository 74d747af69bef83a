"""Turn a request's search fields into tasks for the engine."""

from crossgaze.engine.tasks import Ranking, SearchTask
from crossgaze.errors import InvalidRequestError
from crossgaze.options import TranslateRequest
from crossgaze.pipeline.routes import Route


def default_ranking(route: Route) -> Ranking:
    defaults = route.model.engine.card.search
    return Ranking(defaults.length_penalty, defaults.length_norm, defaults.coverage_penalty)


class SearchPlan:
    """The request's settings over the model's defaults, checked against the model."""

    def __init__(self, route: Route, request: TranslateRequest) -> None:
        self._route, self._request = route, request
        model, card, default = route.model, route.model.engine.card, default_ranking(route)
        self.beam_size = request.beam_size or card.search.beam_size
        if request.n_best > self.beam_size:
            raise InvalidRequestError(
                f"n_best: must be at most beam_size, which is {self.beam_size}"
            )
        if request.max_tokens and request.max_tokens > card.max_length:
            raise InvalidRequestError(f"max_tokens: {model.name} writes at most {card.max_length}")
        for field in ("attention", "coverage_penalty"):
            if getattr(request, field):
                model.require_attention(field)
        given = request.model_dump(include=set(vars(default)), exclude_none=True)
        self._ranking = Ranking(**vars(default) | given)
        self.prefix = model.target_vocabulary.encode(request.prefix or "")
        if len(self.prefix.ids) > (limit := request.max_tokens or card.max_length):
            raise InvalidRequestError(
                f"prefix: has {len(self.prefix.ids)} tokens, over the limit of {limit} (max_tokens)"
            )
        if card.end_id in self.prefix.ids:
            raise InvalidRequestError("prefix: holds the model's end mark; remove it")

    def length_limit(self, source_tokens: int) -> int:
        usual = 3 * source_tokens + 10 + len(self.prefix.ids)
        return self._request.max_tokens or min(usual, self._route.model.engine.card.max_length)

    def task(self, ids: list[int]) -> SearchTask:
        return SearchTask(
            source=self._route.framed(ids),
            max_tokens=self.length_limit(len(ids)),
            beam_size=self.beam_size,
            n_best=self._request.n_best,
            ranking=self._ranking,
            no_repeat_ngram=self._request.no_repeat_ngram,
            prefix=self.prefix.ids,
        )
