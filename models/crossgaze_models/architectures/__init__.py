"""The architectures, each in a file that can be read beside its paper.

B counts sentences, S source tokens and T target tokens.
"""

from crossgaze_models.architectures.bahdanau import Bahdanau
from crossgaze_models.architectures.base import EncoderDecoder, Vocabularies
from crossgaze_models.architectures.gnmt import Gnmt
from crossgaze_models.architectures.luong import Luong
from crossgaze_models.architectures.seq2seq import Seq2Seq
from crossgaze_models.architectures.transformer import Transformer
from crossgaze_models.config import ModelConfig

__all__ = ["EncoderDecoder", "Vocabularies", "build_model"]


def build_model(config: ModelConfig, vocabularies: Vocabularies) -> EncoderDecoder:
    match config.architecture:
        case "seq2seq":
            return Seq2Seq(config, vocabularies)
        case "bahdanau":
            return Bahdanau(config, vocabularies)
        case "luong":
            return Luong(config, vocabularies)
        case "gnmt":
            return Gnmt(config, vocabularies)
        case "transformer":
            return Transformer(config, vocabularies)
