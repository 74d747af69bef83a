"""Firefox's models, from Marian's own files."""

import re
from pathlib import Path

import numpy as np
from sentencepiece import SentencePieceProcessor

from crossgaze_base.errors import ModelError
from crossgaze_base.languages import standard_code
from crossgaze_base.manifest import (
    MASKED,
    Direction,
    Head,
    ModelCard,
    SearchDefaults,
    VocabularyFiles,
)
from crossgaze_export.graphs.activations import Nonlinearity
from crossgaze_export.graphs.layers import Floats, Linear, Norm
from crossgaze_export.graphs.output_layer import SampledOutput
from crossgaze_export.graphs.sampling import sample_features
from crossgaze_export.graphs.transformer_network import Transformer
from crossgaze_export.graphs.transformer_weights import (
    AttentionBlock,
    FeedForward,
    Layer,
    RecurrentUnit,
    Stack,
)
from crossgaze_export.readers.exportable import Exportable, Folder, Pairs
from crossgaze_models.firefox.folder import FirefoxFolder, read_content
from crossgaze_models.firefox.student import MAX_LENGTH, NORM_EPSILON, OUTPUT_BIAS, Student

_END, _UNKNOWN = 0, 1
# Marian never writes <unk>, or the byte of a control character. They get a penalty and no mask,
# which would ruin the score of a given translation that has one.
UNWRITTEN, _UNWRITTEN_PENALTY = re.compile(r"<unk>|<0x[01][0-9A-F]>"), 30.0
# Mozilla's newer vocabularies keep such pieces for later use, and no model has learnt them.
_RESERVED = re.compile(r"__(source|target|done|start|end|sep|misc\d)__")


def read_firefox(files: FirefoxFolder, name: str, pairs: Pairs, known_pairs: Pairs) -> Exportable:
    """The languages come from `pairs`, or else from `known_pairs`, or else from the folder."""
    if not (pairs := pairs or known_pairs or own_pair(files)):
        raise Folder(files.path, name, {}, [], []).no_languages()
    student = Student.read(files.model)
    tensors = student.weights.tensors
    source = _Pieces(files.source_vocabulary, len(tensors[student.source_embedding]))
    target = _Pieces(files.target_vocabulary, len(tensors[student.target_embedding]))
    names = ["vocab.spm"] * 2 if source.content == target.content else ["source.spm", "target.spm"]
    card = ModelCard(
        architecture="firefox",
        directions=[Direction(source=a, target=b) for a, b in pairs],
        source_vocabulary=VocabularyFiles(tokenizer=names[0], controls=source.controls),
        target_vocabulary=VocabularyFiles(tokenizer=names[1], controls=target.controls),
        start_id=_END,  # any would do, since the decoder's first input is zeros
        end_id=_END,
        max_length=MAX_LENGTH,
        search=SearchDefaults(beam_size=1),
        credit="A Firefox Translations model, by Mozilla and the Bergamot project.",
        licence="mpl-2.0",
    )
    return Exportable(
        card,
        _Layout(student).network(target),
        {names[0]: source.content, names[1]: target.content},
        alignment_heads=[Head(layer=student.alignment_layer, head=0, shift=0)],
    )


def own_pair(files: FirefoxFolder) -> Pairs:
    codes = (map(standard_code, pair) for pair in files.named_pairs())
    return [(source, target) for source, target in codes if source and target][:1]


class _Pieces:
    """A SentencePiece model, whose ids are the network's."""

    def __init__(self, path: Path, embeddings: int) -> None:
        self.content = read_content(path)
        try:
            model = SentencePieceProcessor(model_proto=self.content)
        except RuntimeError as error:
            raise ModelError(f"{path} is no SentencePiece model") from error
        self.size = len(model) if self.content else 0
        if not 0 < self.size <= embeddings or (model.eos_id(), model.unk_id()) != (_END, _UNKNOWN):
            raise ModelError(
                f"{path} is not this model's vocabulary, which has {embeddings} pieces "
                "and begins with </s> and <unk>"
            )
        pieces = model.id_to_piece(list(range(self.size)))
        self.unwritten = [at for at, piece in enumerate(pieces) if UNWRITTEN.fullmatch(piece)]
        self.controls = [
            piece
            for number, piece in enumerate(pieces)
            if model.is_control(number) or _RESERVED.fullmatch(piece)
        ]


class _Layout:
    def __init__(self, student: Student) -> None:
        self._student, self._tensors = student, student.weights.tensors

    def network(self, target: _Pieces) -> Transformer:
        student, positions = self._student, self._student.positions

        def stack(embedding: str, layers: list[Layer], starts_from_zero: bool) -> Stack:
            return Stack(
                self._tensors[embedding],
                layers,
                student.heads,
                positions,
                embedding_scale=student.width**0.5,
                int8_embedding=True,
                starts_from_zero=starts_from_zero,
            )

        encoder = [self._encoder_layer(f"encoder_l{n + 1}") for n in range(student.encoder_layers)]
        decoder = [self._decoder_layer(f"decoder_l{n + 1}") for n in range(student.decoder_layers)]
        bias = self._vector(OUTPUT_BIAS).copy()
        bias[target.unwritten] -= _UNWRITTEN_PENALTY
        bias[target.size :] = MASKED

        def sample() -> Floats:
            return sample_features(network, len(network.encoder.embedding), _END)

        network = Transformer(
            encoder=stack(student.source_embedding, encoder, starts_from_zero=False),
            decoder=stack(student.target_embedding, decoder, starts_from_zero=True),
            output=SampledOutput(self._tensors[student.target_embedding], bias, sample),
            pre_norm=False,
        )
        return network

    def _encoder_layer(self, layer: str) -> Layer:
        return Layer(self._attention(f"{layer}_self"), None, self._feed_forward(f"{layer}_ffn"))

    def _decoder_layer(self, layer: str) -> Layer:
        unit = f"{layer}_rnn"
        candidate = Linear(self._tensors[f"{unit}_W"].T, np.zeros(self._student.width, np.float32))
        return Layer(
            RecurrentUnit(
                self._norm(f"{unit}_ffn"), Linear.stacked(candidate, self._linear(unit, "f"))
            ),
            self._attention(f"{layer}_context"),
            self._feed_forward(f"{layer}_ffn"),
        )

    def _attention(self, block: str) -> AttentionBlock:
        query, key, value, output = (self._linear(block, part) for part in "qkvo")
        scale = (self._student.width // self._student.heads) ** -0.5
        norm = self._norm(f"{block}_Wo")
        return AttentionBlock(norm, query.scaled(scale), Linear.stacked(key, value), output)

    def _feed_forward(self, block: str) -> FeedForward:
        up, down = (self._linear(block, part) for part in "12")
        # A fifth to a third of these models' ReLUs are active, against a twentieth in T5.
        relu = Nonlinearity("relu", is_sparse=False)
        return FeedForward(self._norm(f"{block}_ffn"), up, down, relu)

    def _linear(self, block: str, part: str) -> Linear:
        return Linear(self._tensors[f"{block}_W{part}"].T, self._vector(f"{block}_b{part}"))

    def _norm(self, name: str) -> Norm:
        return Norm(self._vector(f"{name}_ln_scale"), self._vector(f"{name}_ln_bias"), NORM_EPSILON)

    def _vector(self, name: str) -> Floats:
        return self._tensors[name].reshape(-1)
