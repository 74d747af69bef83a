"""Turn a corpus into token ids, and group those into batches of about equal token counts."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from sentencepiece import SentencePieceProcessor
from torch import Tensor

from crossgaze_models.config import PAD_ID, START_ID
from crossgaze_models.training.corpus import Corpus, Example


class Batch(NamedTuple):
    source: Tensor  # [B, S]
    lengths: Tensor  # [B]
    decoder_ids: Tensor  # [B, T]
    target: Tensor  # [B, T]


def encode_corpus(
    corpus: Corpus, tokenizers: tuple[bytes, bytes], max_length: int
) -> list[Example]:
    """Tokenise each pair. Overlong pairs are removed from `corpus`, and listed as skipped."""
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


def plan_batches(examples: Sequence[Example], tokens: int, seed: int) -> list[list[int]]:
    """Group indices by length into shuffled batches. Every seed gives as many batches."""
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


def padded(rows: Sequence[Sequence[int]], filler: int, device: torch.device) -> Tensor:
    longest = max(map(len, rows))
    return torch.tensor([[*row, *[filler] * (longest - len(row))] for row in rows], device=device)


def mask_of(rows: Sequence[Sequence[int]], device: torch.device) -> Tensor:
    """True where `padded` has a row's own tokens."""
    return padded([[1] * len(row) for row in rows], 0, device).bool()


def collate(examples: Sequence[Example], device: torch.device) -> Batch:
    return Batch(
        source=padded([each.source for each in examples], PAD_ID, device),
        lengths=torch.tensor([len(each.source) for each in examples], device=device),
        decoder_ids=padded([[START_ID, *each.target[:-1]] for each in examples], PAD_ID, device),
        target=padded([each.target for each in examples], PAD_ID, device),
    )
