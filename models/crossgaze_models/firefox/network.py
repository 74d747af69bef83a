"""A Firefox model in PyTorch, with Marian's names and shapes for its parameters.

It has no dropout: the real models lose much of their quality when they are tuned with it.

B counts sentences, S source tokens, T target tokens and H heads.
"""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn
from torch.nn import functional

from crossgaze_models.firefox.student import NORM_EPSILON, OUTPUT_BIAS, Student
from crossgaze_models.firefox.weights import MarianWeights


@dataclass
class Encoded:
    """The encoder's output for a batch, with the decoder's state so far."""

    mask: Tensor  # [B, S]: True on a sentence's own tokens
    keys: list[Tensor]  # by decoder layer, [B, H, S, head width], as are the values
    values: list[Tensor]
    cells: list[Tensor]  # the SSRU's state by decoder layer, [B, width]
    position: int = 0
    # By layer, [B, H, rows, S]. The cross-attention is that of the last `decode`.
    encoder_attention: list[Tensor] = field(default_factory=list)
    cross_attention: list[Tensor] = field(default_factory=list)


class StudentNetwork(nn.Module):
    positions: Tensor

    def __init__(self, student: Student) -> None:
        super().__init__()
        self._student = student
        arrays = student.weights.tensors
        tensors = {name: torch.tensor(each).contiguous() for name, each in arrays.items()}
        self.tensors = nn.ParameterDict(tensors)
        self.register_buffer("positions", torch.tensor(student.positions), persistent=False)

    def weights(self) -> MarianWeights:
        tensors = {name: each.detach().cpu().numpy() for name, each in self.tensors.items()}
        return MarianWeights(self._student.weights.settings, tensors)

    def encode(self, source_ids: Tensor, mask: Tensor) -> Encoded:
        student, attention = self._student, []
        x = self._placed(self.tensors[student.source_embedding][source_ids], 0)
        for number in range(1, student.encoder_layers + 1):
            block = f"encoder_l{number}_self"
            x, weights = self._attend(block, x, *self._keys_and_values(block, x), mask)
            attention.append(weights)
            x = self._feed_forward(f"encoder_l{number}_ffn", x)
        layers = range(1, student.decoder_layers + 1)
        keys, values = zip(
            *(self._keys_and_values(f"decoder_l{n}_context", x) for n in layers), strict=True
        )
        cells = [x.new_zeros(len(x), student.width) for _ in layers]
        return Encoded(mask, list(keys), list(values), cells, encoder_attention=attention)

    def decode(self, encoded: Encoded, previous_ids: Tensor) -> Tensor:
        """Features [B, T, width] for the tokens that follow these [B, T]. It advances `encoded`.

        The id at a translation's first position is ignored, since the decoder starts from zeros.
        """
        embedded = self.tensors[self._student.target_embedding][previous_ids]
        if not encoded.position:
            embedded = functional.pad(embedded[:, 1:], (0, 0, 1, 0))
        x = self._placed(embedded, encoded.position)
        encoded.position, encoded.cross_attention = encoded.position + x.shape[1], []
        for index, source in enumerate(zip(encoded.keys, encoded.values, strict=True)):
            layer = f"decoder_l{index + 1}"
            x, encoded.cells[index] = self._recur(f"{layer}_rnn", x, encoded.cells[index])
            x, weights = self._attend(f"{layer}_context", x, *source, encoded.mask)
            encoded.cross_attention.append(weights)
            x = self._feed_forward(f"{layer}_ffn", x)
        return x

    def logits(self, features: Tensor) -> Tensor:
        embedding = self.tensors[self._student.target_embedding]
        return functional.linear(features, embedding, self.tensors[OUTPUT_BIAS][0])

    def _placed(self, embedded: Tensor, first: int) -> Tensor:
        positions = self.positions[first : first + embedded.shape[1]]
        placed: Tensor = embedded * self._student.width**0.5 + positions
        return placed

    def _keys_and_values(self, block: str, x: Tensor) -> tuple[Tensor, Tensor]:
        return self._heads(self._affine(block, "k", x)), self._heads(self._affine(block, "v", x))

    def _attend(
        self, block: str, x: Tensor, keys: Tensor, values: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        scores = self._heads(self._affine(block, "q", x)) @ keys.mT * keys.shape[3] ** -0.5
        weights = scores.masked_fill(~mask[:, None, None], -torch.inf).softmax(dim=3)
        contexts = (weights @ values).transpose(1, 2).flatten(2)
        return self._add_and_norm(f"{block}_Wo", x, self._affine(block, "o", contexts)), weights

    def _recur(self, block: str, x: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
        candidates, gates = x @ self.tensors[f"{block}_W"], self._affine(block, "f", x).sigmoid()
        cells = []
        for candidate, gate in zip(candidates.unbind(1), gates.unbind(1), strict=True):
            cells.append(cell := gate * cell + (1 - gate) * candidate)
        return self._add_and_norm(f"{block}_ffn", x, torch.stack(cells, dim=1).relu()), cell

    def _feed_forward(self, block: str, x: Tensor) -> Tensor:
        hidden = self._affine(block, "1", x).relu()
        return self._add_and_norm(f"{block}_ffn", x, self._affine(block, "2", hidden))

    def _affine(self, block: str, part: str, x: Tensor) -> Tensor:
        weight, bias = self.tensors[f"{block}_W{part}"], self.tensors[f"{block}_b{part}"]
        return functional.linear(x, weight.T, bias[0])

    def _add_and_norm(self, name: str, x: Tensor, update: Tensor) -> Tensor:
        scale, bias = self.tensors[f"{name}_ln_scale"][0], self.tensors[f"{name}_ln_bias"][0]
        return functional.layer_norm(x + update, scale.shape, scale, bias, NORM_EPSILON)

    def _heads(self, x: Tensor) -> Tensor:
        return torch.unflatten(x, 2, (self._student.heads, -1)).transpose(1, 2)
