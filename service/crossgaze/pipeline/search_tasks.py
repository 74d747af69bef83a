"""Turn a request's search fields into tasks for the engine."""

from dataclasses import replace

from crossgaze.catalog.loaded import Route
from crossgaze.engine.tasks import Ranking, SearchTask, Term
from crossgaze.errors import InvalidRequestError
from crossgaze.requests import TranslateRequest
from crossgaze.text.source.prompt import Prompt
from crossgaze.text.source.vocabulary import WORD_START
from crossgaze.text.spans import Span

# Steering divides the beam among hypotheses that have written more terms and fewer.
_STEERED_BEAM_SIZE = 8


def default_ranking(route: Route) -> Ranking:
    defaults = route.model.engine.card.search
    return Ranking(defaults.length_penalty, defaults.length_norm, defaults.coverage_penalty)


class SearchPlan:
    """The request's settings over the model's defaults, checked against the model."""

    def __init__(self, route: Route, request: TranslateRequest) -> None:
        self._route, self._request = route, request
        model, card, default = route.model, route.model.engine.card, default_ranking(route)
        self.beam_size = request.beam_size or card.search.beam_size
        self.steered_beam_size = max(self.beam_size, _STEERED_BEAM_SIZE)
        if request.n_best > self.beam_size:
            raise InvalidRequestError(
                f"n_best: must be at most beam_size, which is {self.beam_size}"
            )
        if request.max_tokens and request.max_tokens > card.max_length:
            raise InvalidRequestError(f"max_tokens: {model.name} writes at most {card.max_length}")
        if request.format != "text":
            model.require_attention("format")
        for field in ("attention", "alignment", "glossary", "coverage_penalty"):
            if getattr(request, field):
                model.require_attention(field)
        self._reads_attention = not request.raw or bool(
            request.attention or request.alignment or request.glossary
        )
        given = request.model_dump(include=set(vars(default)), exclude_none=True)
        self._ranking = Ranking(**vars(default) | given)
        route.refuse_endless("prefix", request.prefix or "")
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
            # Several token sequences can spell one text, so keep spares for the alternatives.
            n_best=self.beam_size if self._request.n_best > 1 else 1,
            ranking=self._ranking,
            no_repeat_ngram=self._request.no_repeat_ngram,
            prefix=self.prefix.ids,
            attention=self._reads_attention,
        )

    def steered(self, prompt: Prompt, unsteered_length: int) -> SearchTask:
        """A second search, which must write the prompt's terms and stand-ins."""
        can_spell = self._route.model.target_vocabulary.can_spell
        spellable = [each for each in prompt.stand_ins if all(map(can_spell, each.text))]
        wanted = [*prompt.terms, *((each.span, each.text) for each in spellable)]
        terms = [self._term(prompt, span, text) for span, text in wanted]
        terms = [term for term in terms if term.spellings]
        needed = unsteered_length * 3 // 2 + 8 + sum(len(term.spellings[0]) for term in terms)
        return replace(
            self.task(prompt.tokens.ids),
            terms=terms,
            beam_size=self.steered_beam_size,
            max_tokens=self._request.max_tokens
            or min(needed, self._route.model.engine.card.max_length),
        )

    def _term(self, prompt: Prompt, span: Span, text: str) -> Term:
        vocabulary, end_id = (
            self._route.model.target_vocabulary,
            self._route.model.engine.card.end_id,
        )
        opens_sentence = text.islower() and prompt.shown.text[span[0]].isupper() and span[0] <= 1
        forms = [text, text[0].upper() + text[1:]] if opens_sentence else [text]
        spellings = [
            ids for form in forms if (ids := vocabulary.encode(form).ids) and end_id not in ids
        ]
        # After a quotation mark or a hyphen, a word has no space before it.
        spellings += [
            ids[1:] for ids in spellings if len(ids) > 1 and vocabulary.piece(ids[0]) == WORD_START
        ]
        positions = [len(self._route.lead) + at for at in prompt.tokens_in(span)]
        return Term(spellings, positions, vocabulary.suffixes)
