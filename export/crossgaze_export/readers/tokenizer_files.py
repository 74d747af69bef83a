"""Choose the tokenizer's files for a bundle whose source and target share one tokenizer."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from sentencepiece import SentencePieceProcessor

from crossgaze_base.errors import ModelError
from crossgaze_base.manifest import VocabularyFiles
from crossgaze_export.readers.exportable import Folder, read_file

WHOLE, _IDS, _UNKNOWN = "tokenizer.json", "vocab.json", "<unk>"


@dataclass
class TokenizerFiles:
    """A tokenizer's file for a bundle, with the model's id of each piece."""

    name: str
    content: bytes
    ids: dict[str, int]
    controls: list[str] = field(default_factory=list)
    is_renumbered: bool = False  # the tokenizer's own numbers are not `ids`

    @staticmethod
    def of(folder: Folder, pieces_name: str) -> "TokenizerFiles":
        """Prefer SentencePiece, which takes far less memory, unless words have been added."""
        if not (folder.path / WHOLE).is_file():
            return TokenizerFiles.of_pieces(folder, pieces_name)
        whole = TokenizerFiles.described(described := folder.settings(WHOLE))
        adds_words = not all(each.get("special") for each in described.get("added_tokens") or [])
        if adds_words or not (folder.path / pieces_name).is_file():
            return whole
        pieces = read_file(folder.path / pieces_name)
        return TokenizerFiles(pieces_name, pieces, whole.ids, whole.controls, is_renumbered=True)

    @staticmethod
    def of_pieces(folder: Folder, name: str) -> "TokenizerFiles":
        content = read_file(folder.path / name)
        try:
            model = SentencePieceProcessor(model_proto=content)
        except RuntimeError as error:
            raise ModelError(f"{folder.path / name} is no SentencePiece model") from error
        ids = {piece: at for at, piece in enumerate(model.id_to_piece(list(range(len(model)))))}
        controls = [piece for piece, at in ids.items() if model.is_control(at)]
        return TokenizerFiles(name, content, ids, controls)

    @staticmethod
    def described(described: dict[str, Any]) -> "TokenizerFiles":
        """Make one from the content of tokenizer.json."""
        if not (listed := described.get("model", {}).get("vocab")):
            raise ModelError(f"{WHOLE} describes no vocabulary")
        added = described.get("added_tokens") or []
        if isinstance(listed, list):  # a unigram model's
            listed = {piece: number for number, (piece, _) in enumerate(listed)}
        ids = listed | {each["content"]: each["id"] for each in added}
        controls = [each["content"] for each in added if each.get("special")]
        return TokenizerFiles(WHOLE, json.dumps(described).encode(), ids, controls)

    def entry(self, language_tokens: Iterable[str] = ()) -> VocabularyFiles:
        controls = dict.fromkeys([*self.controls, *language_tokens])
        controls.pop(_UNKNOWN, None)
        ids = _IDS if self.is_renumbered else None
        return VocabularyFiles(tokenizer=self.name, ids=ids, controls=list(controls))

    def files(self) -> dict[str, bytes]:
        table = {_IDS: json.dumps(self.ids).encode()} if self.is_renumbered else {}
        return {self.name: self.content, **table}
