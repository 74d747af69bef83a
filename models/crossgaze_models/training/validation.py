"""Loss and BLEU on the dev set."""

from typing import NamedTuple

import torch
from sacrebleu import BLEU
from sentencepiece import SentencePieceProcessor
from torch import Tensor

from crossgaze_models.architectures import EncoderDecoder
from crossgaze_models.bleu import usual_tokenizer
from crossgaze_models.checkpoint import About
from crossgaze_models.config import END_ID, START_ID
from crossgaze_models.training.batches import collate, plan_batches
from crossgaze_models.training.corpus import Example
from crossgaze_models.training.trainer import summed_loss

_BATCH_TOKENS = 2048


class DevScore(NamedTuple):
    bleu: float
    loss: float

    def beats(self, other: "DevScore") -> bool:
        return (self.bleu, -self.loss) > (other.bleu, -other.loss)


@torch.no_grad()
def greedy(model: EncoderDecoder, source: Tensor, lengths: Tensor, limit: int) -> list[list[int]]:
    """Decode greedily, and return each sentence's tokens without the end mark."""
    memory = model.encode(source, lengths)
    state, tokens = memory.initial_state, torch.full_like(lengths, START_ID)
    steps, ended = [], torch.zeros_like(lengths, dtype=torch.bool)
    for position in range(limit):
        decoded, state = model.step(tokens, position, state, memory)
        tokens = model.logits(decoded.features).argmax(1)
        steps.append(tokens)
        ended |= tokens == END_ID
        if ended.all():
            break
    rows = torch.stack(steps, dim=1).tolist()
    return [row[: row.index(END_ID)] if END_ID in row else row for row in rows]


class DevSet:
    def __init__(
        self, examples: list[Example], references: list[str], tokenizer: bytes, about: About
    ) -> None:
        self._examples = examples
        self._tokenizer = SentencePieceProcessor(model_proto=tokenizer)
        self._max_length = about.recipe.model.max_length
        self._bleu = BLEU(
            tokenize=usual_tokenizer(about.target), force=True, references=[references]
        )

    @torch.no_grad()
    def score(self, model: EncoderDecoder) -> DevScore:
        model.eval()
        loss, translations = 0.0, [""] * len(self._examples)
        for indices in plan_batches(self._examples, _BATCH_TOKENS, seed=0):
            batch = collate([self._examples[index] for index in indices], model.output_bias.device)
            loss += summed_loss(model, batch).item()
            limit = min(self._max_length, 2 * batch.source.shape[1] + 10)
            found = greedy(model, batch.source, batch.lengths, limit)
            for index, ids in zip(indices, found, strict=True):
                translations[index] = self._tokenizer.decode(ids)
        tokens = sum(len(each.target) for each in self._examples)
        return DevScore(self._bleu.corpus_score(translations, None).score, loss / tokens)
