"""Recurrent layers over padded batches."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from crossgaze_models.config import StackedLstmConfig


def run_unpadded(layer: nn.Module, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Any]:
    """Run `layer` so that it reads no padding. Return its outputs [B, S, width] and last state."""
    packed = pack_padded_sequence(inputs, lengths.cpu(), batch_first=True, enforce_sorted=False)
    outputs, last = layer(packed)
    return pad_packed_sequence(outputs, batch_first=True, total_length=inputs.shape[1])[0], last


def reverse_each(sequences: Tensor, lengths: Tensor) -> Tensor:
    """Reverse [B, S, width] along S, leaving padding at the end."""
    positions = torch.arange(sequences.shape[1], device=lengths.device)
    mirrored = lengths[:, None] - 1 - positions
    index = torch.where(mirrored >= 0, mirrored, positions)
    return sequences.gather(1, index[:, :, None].expand_as(sequences))


def open_forget_gates(model: nn.Module) -> None:
    """Initialise the forget gates' bias to 1, so that gradients reach early tokens."""
    for module in model.modules():
        if isinstance(module, nn.LSTM | nn.LSTMCell):
            for name, bias in module.named_parameters():
                if name.startswith("bias_hh"):
                    nn.init.ones_(bias[module.hidden_size : 2 * module.hidden_size])


class StackedLstmEncoder(nn.Module):
    def __init__(self, config: StackedLstmConfig) -> None:
        super().__init__()
        self.reverse_source = config.reverse_source
        width = config.width // 2 if config.bidirectional else config.width
        self.layers = nn.ModuleList(
            nn.LSTM(config.width, width, bidirectional=config.bidirectional)
            for _ in range(config.layers)
        )
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, embedded: Tensor, lengths: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Outputs [B, S, width] in the source's own order, and each layer's last h and c."""
        x = reverse_each(embedded, lengths) if self.reverse_source else embedded
        state = []
        for layer in self.layers:
            x, last = run_unpadded(layer, self.dropout(x), lengths)
            state += [each.transpose(0, 1).flatten(1) for each in last]  # directions side by side
        return reverse_each(x, lengths) if self.reverse_source else x, state


class StackedLstmDecoder(nn.Module):
    def __init__(self, config: StackedLstmConfig, input_width: int) -> None:
        super().__init__()
        widths = [input_width] + [config.width] * (config.layers - 1)
        self.layers = nn.ModuleList(nn.LSTMCell(each, config.width) for each in widths)
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, x: Tensor, state: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """One step: the top layer's output [B, width], and each layer's new h and c."""
        new_state = []
        for index, layer in enumerate(self.layers):
            x, cell = layer(self.dropout(x), (state[2 * index], state[2 * index + 1]))
            new_state += [x, cell]
        return x, new_state
