"""Text to token ids and back, with each token's span."""

import json
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import repeat

from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer

from crossgaze.errors import ModelError
from crossgaze.lazy import cached_property
from crossgaze.text.language.scripts import is_unspaced
from crossgaze.text.spans import LazySpans, Span
from crossgaze_export.bundle import Bundle
from crossgaze_export.manifest import VocabularyFiles

WORD_START = "▁"
UNKNOWN = "<unk>"
_SPACES = f" {WORD_START}"
_REMEMBERED_CHARACTERS = 1 << 14


@dataclass(frozen=True)
class Tokenized:
    text: str
    ids: list[int]
    spans: Sequence[Span]  # without the space before a word, so a lone ▁ has an empty one


class Vocabulary:
    """One side's tokenizer, and what it can spell."""

    def __init__(self, bundle: Bundle, files: VocabularyFiles) -> None:
        self._pieces_model: SentencePieceProcessor | None = None
        content = bundle.files[files.tokenizer].tobytes()
        try:
            if files.tokenizer.endswith(".json"):
                self._tokenizer = Tokenizer.from_buffer(content)
                self._tokenizer.no_truncation()
                self._tokenizer.no_padding()
                self._ids: dict[str, int] = self._tokenizer.get_vocab()
            else:
                model = self._pieces_model = SentencePieceProcessor(model_proto=content)
                numbered = enumerate(model.id_to_piece(list(range(len(model)))))
                self._ids = {piece: number for number, piece in numbered}
            if files.ids:
                self._ids = json.loads(bundle.files[files.ids].tobytes())
            self.unknown_id = self._ids[UNKNOWN]
        except Exception as error:  # `tokenizers` raises bare Exceptions
            raise ModelError(f"cannot read the tokenizer {files.tokenizer}: {error}") from error
        self._pieces = {number: piece for piece, number in self._ids.items()}
        self._spellable: dict[str, bool] = {}

    def can_spell(self, character: str) -> bool:
        """False too where the tokenizer would drop the character, or turn ™ into TM."""
        if (known := self._spellable.get(character)) is None:
            known = self._round_trips(character)
            if len(self._spellable) < _REMEMBERED_CHARACTERS:
                self._spellable[character] = known
        return known

    def _round_trips(self, character: str) -> bool:
        # Ids follow frequency. A model that rarely saw the curly apostrophe stumbles over it.
        if character == "’" and self._ids.get("’", 0) > self._ids.get("'", len(self._ids)):
            return False
        ids = self.ids(character)
        if self.unknown_id in ids:
            return False
        spelt = self.decode(ids).text
        return spelt == character or (bool(spelt) and unicodedata.category(character)[0] in "LP")

    @cached_property
    def suffixes(self) -> frozenset[int]:
        """The tokens that go on with a word, in a script that separates words."""
        return frozenset(
            number
            for number, piece in self._pieces.items()
            if piece[:1].isalnum() and not is_unspaced(piece[0])
        )

    def piece(self, token_id: int) -> str:
        return self._pieces.get(token_id, UNKNOWN)

    def id_of(self, piece: str) -> int:
        return self._ids.get(piece, self.unknown_id)

    def ids(self, text: str) -> list[int]:
        """Those of `encode`, at a quarter of its cost."""
        if self._pieces_model is None:
            return list(self._tokenizer.encode(text, add_special_tokens=False).ids)
        numbers = self._pieces_model.encode(text)
        if self._pieces_model.unk_id() in numbers:  # our own table may know its letters
            return self.encode(text).ids
        return list(map(self._renumbered.__getitem__, numbers))

    def encode(self, text: str) -> Tokenized:
        """Without an end mark."""
        if self._pieces_model is None:
            encoding = self._tokenizer.encode(text, add_special_tokens=False)
            pieces, ids, offsets = encoding.tokens, encoding.ids, encoding.offsets
        else:
            mapping = self._pieces_model.encode_as_offset_mapping(text)
            pieces, offsets = mapping["pieces"], mapping["offsets"]
            ids = list(map(self._ids.get, pieces, repeat(self.unknown_id)))
        spans = []
        for piece, (start, end) in zip(pieces, offsets, strict=True):
            start = end - len(text[start:end].lstrip())
            spans.append((start, start if piece == WORD_START else end))
        return Tokenized(text, ids, spans)

    def decode(self, ids: Sequence[int]) -> Tokenized:
        pieces = list(map(self._pieces.get, ids, repeat(UNKNOWN)))
        text = "".join(pieces).replace(WORD_START, " ").strip(" ")
        return Tokenized(text, list(ids), LazySpans(len(ids), partial(_spans, pieces, len(text))))

    @cached_property
    def _renumbered(self) -> list[int]:
        """Our id for each of SentencePiece's."""
        model = self._pieces_model
        assert model is not None
        return list(map(self.id_of, model.id_to_piece(list(range(len(model))))))


def _spans(pieces: list[str], text_length: int) -> list[Span]:
    spans, length = [], 0
    for piece in pieces:
        letters = len(piece.lstrip(_SPACES))
        length += len(piece) if length else letters
        spans.append((length - letters, length))
    if length > text_length:  # it ended in spaces
        return [(min(start, text_length), min(end, text_length)) for start, end in spans]
    return spans
