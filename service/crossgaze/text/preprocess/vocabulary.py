"""Text to token ids and back, with each token's span."""

import codecs
import copy
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import filterfalse, repeat

import orjson
from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer, decoders

from crossgaze.errors import ModelError
from crossgaze.text.language.scripts import is_unspaced
from crossgaze.text.spans import LazySpans, Span
from crossgaze.util.lazy import cached_property
from crossgaze.util.records import record
from crossgaze_base.bundle import Bytes
from crossgaze_base.manifest import ModelCard, VocabularyFiles

Contents = Mapping[str, bytes | Bytes]  # of a model's files, by their names

WORD_START = "▁"
UNKNOWN = "<unk>"
ASCII_FORMS = dict(zip("‘’‚‛ʼ“”„‟‐‑‒–—−", "'''''\"\"\"\"------", strict=True))
_SPACES = f" {WORD_START}"
_REMEMBERED_CHARACTERS = 1 << 14
# These models have read <unk> in training but never written it, and lose the thread if made to.
_NEVER_WRITE_UNKNOWN = ("firefox",)
_USUAL_CONTROL = re.compile(r"<(?:pad|/?s|extra_id_\d+)>|>>[\w-]+<<")
_BYTE_PIECE = re.compile(r"<0x([0-9A-F]{2})>")
# Byte-level pieces spell a visible byte as itself, and the others as the characters from 256 on.
_INVISIBLE_BYTES = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
_AS_LATIN_1 = {256 + at: byte for at, byte in enumerate(_INVISIBLE_BYTES)}


@record
class Tokenized:
    """A text with its token ids, and each token's span."""

    text: str
    ids: list[int]
    spans: Sequence[Span]  # without the space before a word, so a lone ▁ has an empty one


class Vocabulary:
    """The tokenizer of a model's source or target side, and what it can spell."""

    def __init__(
        self, contents: Contents, files: VocabularyFiles, ids: dict[str, int] | None = None
    ) -> None:
        """`ids` is the content of `files.ids`, where the other side has read it already."""
        self._pieces_model: SentencePieceProcessor | None = None
        self._controls, self._is_byte_level = files.controls, False
        self._is_renumbered = bool(files.ids)
        content = bytes(contents[files.tokenizer])
        try:
            if files.ids and not ids:
                ids = orjson.loads(bytes(contents[files.ids]))
            if files.tokenizer.endswith(".json"):
                self._tokenizer = Tokenizer.from_buffer(content)
                self._tokenizer.no_truncation()
                self._tokenizer.no_padding()
                self._is_byte_level = isinstance(self._tokenizer.decoder, decoders.ByteLevel)
                ids = ids or self._tokenizer.get_vocab()
            else:
                model = self._pieces_model = SentencePieceProcessor(model_proto=content)
                ids = ids or {piece: at for at, piece in enumerate(_pieces_of(model))}
            self._ids: dict[str, int] = ids
            self.unknown_id = self._ids[UNKNOWN]
        except Exception as error:  # `tokenizers` raises bare Exceptions
            raise ModelError(f"cannot read the tokenizer {files.tokenizer}: {error}") from error
        self._has_bytes = self._is_byte_level or "<0x80>" in self._ids
        self._spellable: dict[str, bool] = {}
        self._in_pieces: dict[str, bool] = {}
        self._avoids_unknown = False

    @staticmethod
    def both(card: ModelCard, contents: Contents) -> tuple["Vocabulary", "Vocabulary"]:
        """A model's source and target vocabularies, which share what they can."""
        source, files = Vocabulary(contents, card.source_vocabulary), card.target_vocabulary
        target = source
        if files != card.source_vocabulary:
            shares_ids = files.ids and files.ids == card.source_vocabulary.ids
            target = Vocabulary(contents, files, source._ids if shares_ids else None)
        if card.architecture in _NEVER_WRITE_UNKNOWN:
            target = copy.copy(target)
            target._avoids_unknown = True
        return source, target

    @cached_property
    def controls(self) -> frozenset[int]:
        """The tokens that are no text, such as padding and the names of languages."""
        listed = self._controls or filter(_USUAL_CONTROL.fullmatch, self._ids)
        return frozenset(self._ids[piece] for piece in listed if piece in self._ids)

    def can_spell(self, character: str) -> bool:
        """Whether a character survives the tokenizer, which may drop it, or turn ™ into TM."""
        if (known := self._spellable.get(character)) is None:
            known = self._round_trips(character)
            if len(self._spellable) < _REMEMBERED_CHARACTERS:
                self._spellable[character] = known
        return known

    def unspellable(self, text: str) -> set[str]:
        """The characters that no piece holds. Byte fallback spells them too, but a model has
        seldom seen it, and cannot be trusted to copy the bytes."""
        return set(filterfalse(self._has_piece, filterfalse(self._in_pieces.get, set(text))))

    def _has_piece(self, character: str) -> bool:
        if (known := self._in_pieces.get(character)) is None:
            known = self.can_spell(character)
            if known and self._has_bytes:
                pieces = map(self.piece, self._ids_of(character))
                known = not any(map(_BYTE_PIECE.fullmatch, pieces))
            if len(self._in_pieces) < _REMEMBERED_CHARACTERS:
                self._in_pieces[character] = known
        return known

    def has_word(self, word: str) -> bool:
        """Whether a word is one token, which shows that the model has often seen it in this
        case."""
        return WORD_START + word in self._ids

    def _round_trips(self, character: str) -> bool:
        # Ids follow frequency. A model that rarely saw the curly apostrophe stumbles over it.
        if character == "’" and self._ids.get("’", 0) > self._ids.get("'", len(self._ids)):
            return False
        ids = self._ids_of(character)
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
            if piece[:1].isalnum()
            and not is_unspaced(piece[0])
            and not (self._is_byte_level and ord(piece[0]) in _AS_LATIN_1)
        )

    def spellings(self, word: str) -> list[list[int]]:
        """A word's ids after a space and, where those differ, after a quotation mark or a
        hyphen."""
        if self._is_byte_level:
            return [self.ids(f" {word}"), self.ids(word)]
        ids = self.ids(word)
        return [ids, ids[1:]] if len(ids) > 1 and self.piece(ids[0]) == WORD_START else [ids]

    def ids_after(self, mark: str, word: str) -> list[int]:
        """The ids of a word that touches the mark before it. Empty if one token spans the two."""
        alone, both = self.ids(mark), self.ids(mark + word)
        return both[len(alone) :] if both[: len(alone)] == alone else []

    def piece(self, token_id: int) -> str:
        return self._pieces.get(token_id, UNKNOWN)

    def id_of(self, piece: str) -> int:
        return self._ids.get(piece, self.unknown_id)

    def nearest(self, text: str) -> str:
        """A text as the model would write it, letter for letter: índia for Índia, if it has no
        Í."""
        if not self._avoids_unknown:
            return text
        missing = filterfalse(self.can_spell, self.unspellable(text))
        return text.translate({ord(each): self._nearest(each) for each in missing})

    def _nearest(self, character: str) -> str:
        bare = unicodedata.normalize("NFD", character)[0] if character.isalpha() else character
        plain = '"' if character in "«»" else ASCII_FORMS.get(character, bare)
        return next(filter(self.can_spell, (character.lower()[0], plain)), character)

    def ids(self, text: str) -> list[int]:
        """The ids that `encode` would give, at a quarter of its cost."""
        return self._ids_of(self.nearest(text))

    def _ids_of(self, text: str) -> list[int]:
        if self._pieces_model is None:
            return list(self._tokenizer.encode(text, add_special_tokens=False).ids)
        numbers = self._pieces_model.encode(text)
        if self._pieces_model.unk_id() in numbers:  # our own table may know its letters
            return self._encoded(text).ids
        return list(map(self._renumbered.__getitem__, numbers) if self._is_renumbered else numbers)

    def encode(self, text: str) -> Tokenized:
        """Tokenize a text. No end-of-sentence token is added."""
        if not self._avoids_unknown:
            return self._encoded(text)
        return replace(self._encoded(self.nearest(text)), text=text)

    def _encoded(self, text: str) -> Tokenized:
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
        if self._has_bytes:  # a character goes to the token that has its last byte
            decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
            places = enumerate(pieces, 1)
            pieces = [decoder.decode(self._bytes(each), at == len(ids)) for at, each in places]
        text = "".join(pieces).replace(WORD_START, " ").strip(" ")
        return Tokenized(text, list(ids), LazySpans(len(ids), partial(_spans, pieces, len(text))))

    def _bytes(self, piece: str) -> bytes:
        if self._is_byte_level and max(spelt := piece.translate(_AS_LATIN_1)) <= "\xff":
            return spelt.encode("latin-1")
        byte = _BYTE_PIECE.fullmatch(piece)
        return bytes.fromhex(byte[1]) if byte else piece.encode()

    @cached_property
    def _pieces(self) -> dict[int, str]:
        return dict(zip(self._ids.values(), self._ids, strict=True))

    @cached_property
    def _renumbered(self) -> list[int]:
        """Our id for each of SentencePiece's."""
        assert self._pieces_model is not None
        return list(map(self.id_of, _pieces_of(self._pieces_model)))


def _pieces_of(model: SentencePieceProcessor) -> list[str]:
    return list(model.id_to_piece(list(range(len(model)))))


def _spans(pieces: list[str], text_length: int) -> list[Span]:
    spans, length = [], 0
    for piece in pieces:
        letters = len(piece.lstrip(_SPACES))
        length += len(piece) if length else letters
        spans.append((length - letters, length))
    if length > text_length:  # it ended in spaces
        return [(min(start, text_length), min(end, text_length)) for start, end in spans]
    return spans
