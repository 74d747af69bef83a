"""The tokens that a model needs around a sentence, which are no part of its text."""

from dataclasses import dataclass, field

from crossgaze.engine.interface import Floats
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
        model: str, card: ModelCard, marks: LanguageTokens, source: Vocabulary, target: Vocabulary
    ) -> "SpecialTokens":
        return SpecialTokens(
            model,
            card.max_length,
            before=[source.id_of(marks.token)]
            if marks.token
            else source.ids(marks.task_text.strip()),
            after=[card.end_id, *([source.id_of(marks.last)] if marks.last else [])],
            start=target.id_of(marks.start) if marks.start else card.start_id,
            end=card.end_id,
            forced=[target.id_of(marks.forced)] if marks.forced else [],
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
        """Attention [..., T, S] without the frame's rows and columns."""
        return attention[..., :target_tokens, len(self.before) : len(self.before) + source_tokens]

    def refuse_endless(self, text: str, field: str) -> None:
        """Refuse what cannot be one sentence, without the wait for its tokens."""
        if len(text) > self.max_length * _LONGEST_PIECE:
            raise InvalidRequestError(
                f"has {len(text)} characters, and {self.model} takes at most "
                f"{self.max_length} tokens as one sentence; split it",
                field=field,
            )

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
