"""The tokens that a model needs around a sentence, which are no part of its text."""

from dataclasses import dataclass, field
from typing import Any

from crossgaze.engine.interface import Floats, ScoreTask, SearchTask
from crossgaze.errors import InvalidRequestError
from crossgaze.text.preprocess.vocabulary import Vocabulary
from crossgaze_base.manifest import LanguageTokens, ModelCard

_LONGEST_PIECE = 32  # characters


@dataclass(frozen=True)
class SpecialTokens:
    """How one model is told to translate in one direction, and how much it can take."""

    model: str
    max_length: int  # tokens, on either side
    before: list[int]  # the source, such as T5's task text or Marian's >>deu<<
    after: list[int]
    start: int  # the decoder's first input
    end: int  # the mark that the decoder ends with
    forced: list[int] = field(default_factory=list)  # written first, and then left out of results

    @staticmethod
    def of(
        model: str, card: ModelCard, tokens: LanguageTokens, source: Vocabulary, target: Vocabulary
    ) -> "SpecialTokens":
        return SpecialTokens(
            model,
            card.max_length,
            before=[source.id_of(tokens.token)]
            if tokens.token
            else source.ids(tokens.task_text.strip()),
            after=[card.end_id, *([source.id_of(tokens.last)] if tokens.last else [])],
            start=target.id_of(tokens.start) if tokens.start else card.start_id,
            end=card.end_id,
            forced=[target.id_of(tokens.forced)] if tokens.forced else [],
        )

    @property
    def room(self) -> int:
        """How many tokens of source text fit."""
        return self.max_length - len(self.before) - len(self.after)

    @property
    def target_room(self) -> int:
        """How many tokens can be written, with the end mark."""
        return self.max_length - len(self.forced)

    def between_texts(self, attention: Floats, source_tokens: int, target_tokens: int) -> Floats:
        """Attention [..., T, S] without the special tokens' rows and columns."""
        return attention[..., :target_tokens, len(self.before) : len(self.before) + source_tokens]

    def refuse_endless(self, text: str, field: str) -> None:
        """Refuse a text that is far too long for one sentence, before it is tokenised."""
        if len(text) > self.max_length * _LONGEST_PIECE:
            raise InvalidRequestError(
                f"has {len(text)} characters, and {self.model} takes at most "
                f"{self.max_length} tokens as one sentence; split it",
                field=field,
            )

    def search_task(self, ids: list[int], **settings: Any) -> SearchTask:
        return SearchTask(self.source(ids), start=self.start, forced=self.forced, **settings)

    def score_task(self, ids: list[int], target: list[int], **settings: Any) -> ScoreTask:
        """`target` ends with the end mark already, unless a search has cut it short."""
        return ScoreTask(self.source(ids), target, start=self.start, forced=self.forced, **settings)

    def source(self, ids: list[int]) -> list[int]:
        if len(ids) > self.room:
            raise InvalidRequestError(
                f"a sentence has {len(ids)} tokens and {self.model} reads at most {self.room}; "
                "split it",
                field="text",
            )
        return [*self.before, *ids, *self.after]

    def target(self, ids: list[int]) -> list[int]:
        """A given translation's ids, with the end mark."""
        if len(ids) >= self.target_room:
            raise InvalidRequestError(
                f"has {len(ids)} tokens and {self.model} scores at most {self.target_room - 1}; "
                "split it",
                field="translation",
            )
        return [*ids, self.end]
