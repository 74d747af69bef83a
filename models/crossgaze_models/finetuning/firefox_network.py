"""Fine-tune a Firefox model, which is read from Marian's files and written back to them.

B counts sentences, S source tokens and T target tokens.
"""

import re
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from crossgaze_base.errors import ModelError
from crossgaze_models.finetuning.inputs import Pretrained
from crossgaze_models.firefox.folder import FirefoxFolder, read_content
from crossgaze_models.firefox.network import Encoded, StudentNetwork
from crossgaze_models.firefox.student import Student
from crossgaze_models.training.batches import mask_of, padded
from crossgaze_models.training.corpus import Example

# The embeddings, which are also the output layer, are frozen. Otherwise every word that the
# training data lacks would become less likely.
_FROZEN = re.compile(r"Wemb|logit_out")
_ALIGNMENT_WEIGHT = 3.0
_LEAST_ATTENTION = 1e-9  # padding gets no attention, and log(0) is not finite
# The C library maps fresh pages for each array of over 32 MB, which slows an update by an eighth.
_CPU_LOGITS_AT_ONCE = 1 << 22


class FirefoxNetwork:
    def __init__(self, pretrained: Pretrained, device: torch.device) -> None:
        if not (files := FirefoxFolder.of(pretrained.folder)):
            raise ModelError(f"{pretrained.folder} no longer holds a Firefox model")
        self._pretrained, self._files, self._device = pretrained, files, device
        student = Student.read(files.model)
        self._alignment_layer = student.alignment_layer
        self.module = StudentNetwork(student).to(device)
        for name, parameter in self.module.named_parameters():
            parameter.requires_grad_(not _FROZEN.search(name))
        self._original = StudentNetwork(student).to(device).requires_grad_(False)

    def loss(self, examples: Sequence[Example]) -> Tensor:
        """Cross-entropy, plus a penalty for moving away from the original model's alignment.

        Freezing the alignment head would not be enough, since it reads what all layers below it
        compute.
        """
        targets = [each.target for each in examples]
        labels, is_token = self._padded(targets), mask_of(targets, self._device)  # both [B, T]
        (features, attention), (_, guide) = (
            self._forced(each, examples, labels) for each in (self.module, self._original)
        )
        log_attention = attention[is_token].clamp(min=_LEAST_ATTENTION).log()
        drift = functional.kl_div(log_attention, guide[is_token], reduction="batchmean")
        return self._cross_entropy(features[is_token], labels[is_token]) + _ALIGNMENT_WEIGHT * drift

    def translate(self, examples: Sequence[Example], most_tokens: int) -> list[list[int]]:
        encoded, end = self._encoded(self.module, examples), self._pretrained.end
        written = self._padded([self._pretrained.decoder_prefix] * len(examples))  # [B, 1 + steps]
        for _ in range(most_tokens):
            logits = self.module.logits(self.module.decode(encoded, written[:, -1:]))
            logits[..., self._pretrained.suppressed_ids] = -torch.inf
            written = torch.cat([written, logits.argmax(dim=2)], dim=1)
            if (written[:, 1:] == end).any(dim=1).all():
                break
        return written[:, 1:].tolist()

    def files(self) -> Iterator[tuple[str, bytes]]:
        """The lexical shortlist is left out, since it does not know the newly learnt words."""
        yield "model.npz", self.module.weights().as_npz()
        source, target = self._files.source_vocabulary, self._files.target_vocabulary
        if source == target:
            yield "vocab.spm", read_content(source)
        else:
            yield "srcvocab.spm", read_content(source)
            yield "trgvocab.spm", read_content(target)

    def _forced(
        self, network: StudentNetwork, examples: Sequence[Example], labels: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Teacher-force `labels`: return features [B, T, width] and the alignment [B, T, S]."""
        encoded = self._encoded(network, examples)
        # The last label wraps round to the first position, whose id the decoder ignores.
        features = network.decode(encoded, labels.roll(1, dims=1))
        return features, encoded.cross_attention[self._alignment_layer][:, 0].float()

    def _cross_entropy(self, features: Tensor, labels: Tensor) -> Tensor:
        """The mean loss of features [tokens, width] against labels [tokens]."""
        rows = len(labels)
        if self._device.type == "cpu":
            rows = _CPU_LOGITS_AT_ONCE // self._pretrained.vocabulary_size
        parts = zip(torch.split(features, rows), torch.split(labels, rows), strict=True)
        losses = [
            functional.cross_entropy(self.module.logits(part).float(), wanted, reduction="none")
            for part, wanted in parts
        ]
        return torch.cat(losses).mean()

    def _encoded(self, network: StudentNetwork, examples: Sequence[Example]) -> Encoded:
        sources = [each.source for each in examples]
        return network.encode(self._padded(sources), mask_of(sources, self._device))

    def _padded(self, rows: Sequence[Sequence[int]]) -> Tensor:
        return padded(rows, self._pretrained.end, self._device)
