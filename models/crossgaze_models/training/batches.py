"""Token ids, in batches of about equal token counts."""

import random
from collections.abc import Sequence, Sized
from typing import NamedTuple, Protocol

import torch
from sentencepiece import SentencePieceProcessor
from torch import Tensor

from crossgaze_models.config import PAD_ID, START_ID
from crossgaze_models.training.corpus import Corpus


class Example(NamedTuple):
    source: list[int]  # both end with the end mark
    target: list[int]

    @property
    def length(self) -> int:
        return max(len(self.source), len(self.target))


class Batchable(Protocol):
    @property
    def target(self) -> Sized: ...
    @property
    def length(self) -> int: ...


class Batch(NamedTuple):
    source: Tensor  # [B, S]
    lengths: Tensor  # [B]
    decoder_ids: Tensor  # [B, T]
    target: Tensor  # [B, T]


def encode_corpus(
    corpus: Corpus, tokenizers: tuple[bytes, bytes], max_length: int
) -> list[Example]:
    """An example for each pair. Overlong pairs leave the corpus, and are counted there."""
    source, target = (SentencePieceProcessor(model_proto=each) for each in tokenizers)
    sources = source.encode([pair.source for pair in corpus.pairs], add_eos=True)
    targets = target.encode([pair.target for pair in corpus.pairs], add_eos=True)
    pairs, corpus.pairs, examples = corpus.pairs, [], []
    for pair, example in zip(pairs, map(Example, sources, targets), strict=True):
        if example.length > max_length:
            reason = f"a side has more than {max_length} tokens, the recipe's max_length"
            corpus.skipped[reason].append(pair.line)
        else:
            corpus.pairs.append(pair)
            examples.append(example)
    corpus.require_pairs()
    return examples


def plan_batches(examples: Sequence[Batchable], tokens: int, seed: int) -> list[list[int]]:
    """Indices, grouped by length and shuffled. Every seed gives the same number of batches."""
    generator = random.Random(seed)
    order = list(range(len(examples)))
    generator.shuffle(order)
    order.sort(key=lambda index: (examples[index].length, len(examples[index].target)))
    batches: list[list[int]] = [[]]
    for index in order:
        if batches[-1] and (len(batches[-1]) + 1) * examples[index].length > tokens:
            batches.append([])
        batches[-1].append(index)
    generator.shuffle(batches)
    return batches


def collate(examples: Sequence[Example], device: torch.device) -> Batch:
    def padded(sequences: list[list[int]]) -> Tensor:
        longest = max(map(len, sequences))
        rows = [each + [PAD_ID] * (longest - len(each)) for each in sequences]
        return torch.tensor(rows, device=device)

    return Batch(
        source=padded([each.source for each in examples]),
        lengths=torch.tensor([len(each.source) for each in examples], device=device),
        decoder_ids=padded([[START_ID, *each.target[:-1]] for each in examples]),
        target=padded([each.target for each in examples]),
    )
