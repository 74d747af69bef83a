"""Tiny models of every architecture, score and window, with random weights."""

import random
from functools import cache
from itertools import product
from typing import get_args

import torch
from sentencepiece import SentencePieceProcessor

from crossgaze_models.architectures import Vocabularies, build_model
from crossgaze_models.checkpoint import About, TrainedModel
from crossgaze_models.config import END_ID, Recipe, Score, Window
from crossgaze_models.training.batches import collate
from crossgaze_models.training.corpus import Example, Pair
from crossgaze_models.training.tokenizers import learn_tokenizers
from crossgaze_models.training.trainer import weights_of

MAX_LENGTH = 18
CPU = torch.device("cpu")

_TRANSFORMER = {
    "architecture": "transformer",
    "encoder_layers": 1,
    "decoder_layers": 2,
    "heads": 2,
    "feed_forward_width": 20,
}
ARCHITECTURES = {
    "seq2seq": {"architecture": "seq2seq"},
    "bahdanau": {"architecture": "bahdanau", "embedding_width": 10},
    "luong": {"architecture": "luong", "score": "cosine", "window": "local-p", "window_radius": 2},
    "gnmt": {"architecture": "gnmt", "encoder_layers": 4, "decoder_layers": 3},
    "transformer": _TRANSFORMER,
}
VARIANTS = {
    **ARCHITECTURES,
    "seq2seq-forward": {"architecture": "seq2seq", "reverse_source": False, "layers": 1},
    "seq2seq-bidirectional": {"architecture": "seq2seq", "bidirectional": True},
    "luong-bidirectional": {
        "architecture": "luong",
        "bidirectional": True,
        "reverse_source": False,
    },
    "luong-unfed": {"architecture": "luong", "input_feeding": False},
    "luong-joint": {"architecture": "luong"},
    "transformer-post": _TRANSFORMER | {"norm": "post"},
    "transformer-joint": _TRANSFORMER,
    **{
        f"luong-{score}-{window}": {
            "architecture": "luong",
            "layers": 1,
            "score": score,
            "window": window,
            "window_radius": 2,
        }
        for score, window in product(get_args(Score), get_args(Window))
    },
}

_NUMBERS = {"one": "eins", "two": "zwei", "three": "drei", "four": "vier", "five": "fünf"}


def number_pairs(count, seed=0):
    """English number words, and the same in German."""
    generator = random.Random(seed)
    rows = [generator.choices(list(_NUMBERS), k=generator.randint(1, 5)) for _ in range(count)]
    return [(" ".join(row), " ".join(_NUMBERS[word] for word in row)) for row in rows]


def recipe_of(name):
    return Recipe(
        model={"width": 12, "max_length": MAX_LENGTH, **VARIANTS[name]},
        tokenizer={"source_size": 24, "target_size": 28, "joint": name.endswith("joint")},
    )


@cache
def _tokenizers(config):
    return learn_tokenizers([Pair(*pair, 0) for pair in number_pairs(20)], config)


@cache
def tiny_model(name):
    """Shared between tests, so leave it unchanged."""
    recipe = recipe_of(name)
    sizes = (len(SentencePieceProcessor(model_proto=t)) for t in _tokenizers(recipe.tokenizer))
    torch.manual_seed(0)
    model = build_model(recipe.model, Vocabularies(*sizes, recipe.tokenizer.joint))
    model.requires_grad_(False)
    # Fresh weights attend evenly, and their biases and gains are all alike: that would hide faults.
    for parameter in model.parameters():
        parameter += 0.35 * torch.randn_like(parameter)
    return model.eval()


def tiny_checkpoint(name):
    recipe = recipe_of(name)
    about = About(recipe=recipe, source="en", target="de", credit="Made-up numbers")
    return TrainedModel(about, _tokenizers(recipe.tokenizer), weights_of(tiny_model(name)))


def random_examples(*shapes):
    """An example for each source length and target length."""
    generator = random.Random(0)

    def sentence(length):
        return [*generator.choices(range(END_ID + 1, 20), k=length - 1), END_ID]

    return [Example(sentence(source), sentence(target)) for source, target in shapes]


def force(model, example):
    """Teacher forcing without padding: log probabilities [T], attention [L, H, T, S] or None."""
    batch = collate([example], CPU)
    features, attention = model(batch.source, batch.lengths, batch.decoder_ids)
    log_probs = model.logits(features[0]).log_softmax(1).gather(1, batch.target.T)[:, 0]
    return log_probs.numpy(), None if attention is None else attention[0].numpy()
