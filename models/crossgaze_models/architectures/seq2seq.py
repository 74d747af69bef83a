"""Sutskever, Vinyals and Le 2014 (arXiv 1409.3215): the baseline without attention."""

from torch import Tensor, nn

from crossgaze_models.architectures.base import Decoded, EncoderDecoder, Memory, Vocabularies
from crossgaze_models.architectures.recurrent import (
    StackedLstmDecoder,
    StackedLstmEncoder,
    open_forget_gates,
)
from crossgaze_models.config import Seq2SeqConfig


class Seq2Seq(EncoderDecoder):
    """All that the decoder knows of the source is the encoder's last state."""

    def __init__(self, config: Seq2SeqConfig, vocabularies: Vocabularies) -> None:
        super().__init__(vocabularies, config.width, config.dropout)
        self.encoder = StackedLstmEncoder(config)
        self.decoder = StackedLstmDecoder(config, config.width)
        self.readout = nn.Linear(config.width, config.width)  # decouples h from the tied embedding
        open_forget_gates(self)

    def encode(self, source: Tensor, lengths: Tensor) -> Memory:
        outputs, last_state = self.encoder(self.embed_source(source), lengths)
        return Memory(outputs, outputs, lengths, last_state)

    def step(
        self, tokens: Tensor, position: int, state: list[Tensor], memory: Memory
    ) -> tuple[Decoded, list[Tensor]]:
        top, state = self.decoder(self.embed_target(tokens), state)
        return Decoded(self.readout(self.dropout(top)), None), state
