"""Turn prompts into tasks for the engine."""

import itertools
from dataclasses import replace

from crossgaze.catalog.loaded_model import LoadedLeg
from crossgaze.engine.interface import SearchTask, Template, Term
from crossgaze.errors import InvalidRequestError
from crossgaze.pipeline.plan import Decoding, Plan
from crossgaze.text.preprocess.prompt import Prompt
from crossgaze.text.spans import Span
from crossgaze_base.manifest import USUAL_BEAM_SIZE

# Constrained decoding divides the beam among hypotheses that have written more and fewer terms.
_CONSTRAINED_BEAM_SIZE = 8
# A word or two has many padded translations ahead of the plain one, and takes only a few steps.
_SHORT_TOKENS, _SHORT_BEAM_SIZE = 3, 8
_OPENING_MARKS = "\"'“„«([/"


class SearchTasks:
    """The caller's settings over one model's defaults, checked against that model."""

    def __init__(self, leg: LoadedLeg, plan: Plan, decoding: Decoding) -> None:
        self._model, self._special_tokens, self._decoding = leg.model, leg.special_tokens, decoding
        defaults, ngram = leg.model.card.search, decoding.no_repeat_ngram
        # A greedy model searches with a beam only where it must, unless the caller has set one.
        self.widens = decoding.beam_size is None and defaults.beam_size == 1
        own = 1 if self.widens else max(defaults.beam_size, decoding.n_best)
        self.beam_size = decoding.beam_size or own
        self._no_repeat_ngram = defaults.no_repeat_ngram if ngram is None else ngram
        self.constrained_beam_size = max(self.beam_size, decoding.n_best, _CONSTRAINED_BEAM_SIZE)
        uses = {"attention": plan.attention, "alignment": plan.alignment, "glossary": plan.glossary}
        self._reads_attention = not plan.text_format.raw or any(uses.values())
        self._check_sizes()
        for field, used in (uses | {"coverage_penalty": decoding.coverage_penalty}).items():
            if used:
                leg.model.require_attention(field)
        given = {name: getattr(decoding, name) for name in vars(leg.model.ranking)}
        self.ranking = replace(
            leg.model.ranking, **{name: each for name, each in given.items() if each is not None}
        )
        self._prefix = self._prefix_ids()

    def length_limit(self, source_tokens: int) -> int:
        usual = 3 * source_tokens + 10 + len(self._prefix)
        return self._decoding.max_tokens or min(usual, self._special_tokens.target_room)

    def free(self, prompt: Prompt, template: Template | None = None) -> SearchTask:
        """A first search, without terminology constraints."""
        ids = prompt.tokens.ids
        return self._special_tokens.search_task(
            ids,
            max_tokens=self.length_limit(len(ids)),
            beam_size=self.beam_size,
            n_best=self._spares(self.beam_size),
            ranking=self.ranking,
            no_repeat_ngram=self._no_repeat_ngram,
            prefix=self._prefix,
            template=template,
            attention=self._reads_attention,
        )

    def wide(self, prompt: Prompt, template: Template | None = None) -> SearchTask:
        is_short = len(prompt.tokens.ids) <= _SHORT_TOKENS
        size = max(self._decoding.n_best, _SHORT_BEAM_SIZE if is_short else USUAL_BEAM_SIZE)
        # The last step may end a whole beam, and none is to push out a shorter translation.
        return replace(self.free(prompt, template), beam_size=size, n_best=2 * size)

    def constrained(
        self, prompt: Prompt, free_length: int, template: Template | None
    ) -> SearchTask:
        """A second search, which must write the prompt's terms and stand-ins."""
        can_spell = self._model.target_vocabulary.can_spell
        spellable = [each for each in prompt.stand_ins if all(map(can_spell, each.text))]
        wanted = [*prompt.terms, *((each.span, each.text) for each in spellable)]
        terms = [self._term(prompt, span, text) for span, text in wanted]
        terms = [term for term in terms if term.spellings]
        needed = free_length * 3 // 2 + 8 + sum(len(term.spellings[0]) for term in terms)
        task = self.free(prompt, template)
        return replace(
            task,
            terms=terms,
            beam_size=self.constrained_beam_size,
            n_best=self._spares(self.constrained_beam_size) if self.widens else task.n_best,
            max_tokens=self._decoding.max_tokens or min(needed, self._special_tokens.target_room),
        )

    def _spares(self, beam_size: int) -> int:
        """Several token sequences can spell one text, so alternatives need the whole beam."""
        return beam_size if self._decoding.n_best > 1 else 1

    def _term(self, prompt: Prompt, span: Span, text: str) -> Term:
        vocabulary, end = self._model.target_vocabulary, self._special_tokens.end
        opens_sentence = text.islower() and prompt.shown.text[span[0]].isupper() and span[0] <= 1
        forms = [text, text[0].upper() + text[1:]] if opens_sentence else [text]
        by_rank = itertools.zip_longest(*map(vocabulary.spellings, forms))
        spellings = [ids for rank in by_rank for ids in rank if ids and end not in ids]
        # With a space before it, the term could not stay inside its quotation marks or brackets.
        if span[0] and (mark := prompt.shown.text[span[0] - 1]) in _OPENING_MARKS:
            touching = (vocabulary.ids_after(mark, each) for each in forms)
            spellings += [
                ids for ids in touching if ids and end not in ids and ids not in spellings
            ]
        positions = [len(self._special_tokens.before) + at for at in prompt.tokens_in(span)]
        return Term(spellings, positions, vocabulary.suffixes)

    def _check_sizes(self) -> None:
        decoding, room = self._decoding, self._special_tokens.target_room
        if decoding.beam_size and decoding.n_best > self.beam_size:
            cause = f"must be at most beam_size, which is {self.beam_size}"
            raise InvalidRequestError(cause, field="n_best")
        if decoding.max_tokens and decoding.max_tokens > room:
            cause = f"{self._model.name} writes at most {room}"
            raise InvalidRequestError(cause, field="max_tokens")

    def _prefix_ids(self) -> list[int]:
        self._special_tokens.refuse_endless(self._decoding.prefix, "prefix")
        ids = self._model.target_vocabulary.ids(self._decoding.prefix)
        if len(ids) > (limit := self._decoding.max_tokens or self._special_tokens.target_room):
            cause = f"has {len(ids)} tokens, over the limit of {limit} (max_tokens)"
            raise InvalidRequestError(cause, field="prefix")
        if self._special_tokens.end in ids:
            raise InvalidRequestError("holds the model's end mark; remove it", field="prefix")
        return ids
