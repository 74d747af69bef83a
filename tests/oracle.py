"""What transformers computes for a checkpoint, and the ranking formulas as published."""

import json
from typing import NamedTuple

import numpy as np
import torch

from tests.checkpoints import reference

KINDS = ("cross", "encoder", "decoder")


class Forced(NamedTuple):
    distributions: np.ndarray  # [target, vocabulary], as log probabilities
    log_probs: np.ndarray  # [target]
    cross: np.ndarray  # [layer, head, target, source]
    encoder: np.ndarray
    decoder: np.ndarray

    def score(self, length_penalty=1.0, length_norm="power", coverage_penalty=0.0):
        length = len(self.log_probs)
        base = {"power": length, "gnmt": (5 + length) / 6}[length_norm]
        received = self.cross[-1].mean(axis=0).sum(axis=0)
        coverage = np.log(np.clip(received, 1e-10, 1)).sum()
        return float(self.log_probs.sum() / base**length_penalty + coverage_penalty * coverage)

    def matrix(self, alignment_heads=()):
        """The mean of the (layer, head, shift) heads, or without any, of the last layer."""
        if not alignment_heads:
            return self.cross[-1].mean(axis=0)
        steps = np.arange(len(self.log_probs))
        rows = [
            self.cross[each.layer, each.head, np.minimum(steps + each.shift, steps[-1])]
            for each in alignment_heads
        ]
        return np.mean(rows, axis=0)


class Oracle:
    def __init__(self, folder, lead=""):
        self.model, self.tokenizer = reference(folder)
        self.lead = lead
        self.end_id = self.model.config.eos_token_id
        separate = folder / "target_vocab.json"
        self._target_ids = (
            json.loads(separate.read_bytes()) if separate.exists() else self.tokenizer.get_vocab()
        )
        self._target_pieces = {number: piece for piece, number in self._target_ids.items()}

    def source_ids(self, text):
        return self.tokenizer(self.lead + text).input_ids

    def target_ids(self, tokens):
        return [self._target_ids[token.text] for token in tokens]

    def target_pieces(self, ids):
        return [self._target_pieces[each] for each in ids]

    def search(self, texts, beam_size, max_tokens, n_best=1, **settings):
        """For each text, its hypotheses as ids, best first."""
        batch = self.tokenizer([self.lead + t for t in texts], padding=True, return_tensors="pt")
        if beam_size > 1:
            settings |= {"early_stopping": True, "num_return_sequences": n_best}
        found = self.model.generate(
            **batch, num_beams=beam_size, max_new_tokens=max_tokens, **settings
        )
        rows = [
            row[: row.index(self.end_id) + 1] if self.end_id in row else row
            for row in found[:, 1:].tolist()
        ]
        return [rows[at : at + n_best] for at in range(0, len(rows), n_best)]

    def force(self, source_ids, target_ids):
        """One full pass, with no cache."""
        config = self.model.config
        output = self.model(
            torch.tensor([source_ids]),
            decoder_input_ids=torch.tensor([[config.decoder_start_token_id, *target_ids[:-1]]]),
            output_attentions=True,
            use_cache=False,
        )
        logits = output.logits[0]
        if config.model_type == "marian":
            logits[:, config.pad_token_id] = -torch.inf
        distributions = logits.log_softmax(-1).numpy()
        weights = (torch.cat(output[f"{kind}_attentions"]).numpy() for kind in KINDS)
        return Forced(distributions, distributions[range(len(target_ids)), target_ids], *weights)

    def force_tokens(self, text, target_tokens):
        return self.force(self.source_ids(text), self.target_ids(target_tokens))

    def greedy(self, source_ids, max_tokens, prefix=()):
        ids = list(prefix)
        while len(ids) < max_tokens and self.end_id not in ids:
            ids.append(int(self.force(source_ids, [*ids, 0]).distributions[-1].argmax()))
        return ids
