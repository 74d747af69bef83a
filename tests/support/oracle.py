"""What transformers computes for a checkpoint, and the ranking formulas as published."""

import json
from typing import NamedTuple

import numpy as np
import torch

from tests.support.checkpoints import reference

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
    def __init__(self, folder, lead="", languages=None):
        self.model, self.tokenizer = reference(folder)
        self.forced = self.model.generation_config.forced_bos_token_id
        if languages:
            self.tokenizer.src_lang, self.tokenizer.tgt_lang = languages
            first = self.tokenizer(text_target="").input_ids[0]
            self.forced = None if first == self.model.config.eos_token_id else first
        self._opening = [] if self.forced is None else [self.forced]
        self.lead = lead
        self.end_id = self.model.config.eos_token_id
        separate = folder / "target_vocab.json"
        self._target_ids = (
            json.loads(separate.read_bytes()) if separate.exists() else self.tokenizer.get_vocab()
        )
        self._target_ids |= getattr(self.tokenizer, "lang_token_to_id", {})
        self._target_pieces = {number: piece for piece, number in self._target_ids.items()}

    def source_ids(self, text):
        return self.tokenizer(self.lead + text).input_ids

    def translation_ids(self, text):
        """Without the tokens of its language."""
        ids = self.tokenizer(text_target=text).input_ids
        return ids[len(self._opening) : ids.index(self.end_id) + 1]

    def target_ids(self, tokens):
        return [self._target_ids[token.text] for token in tokens]

    def target_pieces(self, ids):
        return [self._target_pieces.get(each, "<unk>") for each in ids]

    def search(self, texts, beam_size, max_tokens, n_best=1, **settings):
        """For each text, its hypotheses as ids, best first."""
        batch = self.tokenizer([self.lead + t for t in texts], padding=True, return_tensors="pt")
        if beam_size > 1:
            settings |= {"early_stopping": True, "num_return_sequences": n_best}
        opening = len(self._opening)
        settings |= {"max_new_tokens": opening + max_tokens, "forced_bos_token_id": self.forced}
        found = self.model.generate(**batch, num_beams=beam_size, **settings)
        rows = [
            row[: row.index(self.end_id) + 1] if self.end_id in row else row
            for row in found[:, 1 + opening :].tolist()
        ]
        return [rows[at : at + n_best] for at in range(0, len(rows), n_best)]

    def force(self, source_ids, target_ids):
        """One full pass, with no cache."""
        config = self.model.config
        inputs, skipped = [config.decoder_start_token_id, *self._opening], len(self._opening)
        output = self.model(
            torch.tensor([source_ids]),
            decoder_input_ids=torch.tensor([inputs + target_ids[:-1]]),
            output_attentions=True,
            use_cache=False,
        )
        logits = output.logits[0, skipped:]
        if config.model_type == "marian":
            logits[:, config.pad_token_id] = -torch.inf
        distributions = logits.log_softmax(-1).numpy()
        cross, encoder, decoder = (
            torch.cat(output[f"{kind}_attentions"]).numpy() for kind in KINDS
        )
        weights = cross[:, :, skipped:], encoder, decoder[:, :, skipped:, skipped:]
        return Forced(distributions, distributions[range(len(target_ids)), target_ids], *weights)

    def force_tokens(self, text, target_tokens):
        return self.force(self.source_ids(text), self.target_ids(target_tokens))

    def greedy(self, source_ids, max_tokens, prefix=()):
        ids = list(prefix)
        while len(ids) < max_tokens and self.end_id not in ids:
            ids.append(int(self.force(source_ids, [*ids, 0]).distributions[-1].argmax()))
        return ids
