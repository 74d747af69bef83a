"""Tokenise a reference translation, so that serving would decode it to the same text."""

from crossgaze.text.postprocess.unknown_letters import restore_letters
from crossgaze.text.preprocess.vocabulary import Vocabulary

# Typographic quotes and dashes, keyed by the ASCII character that can replace them.
_MARKS = {'"': "“”„‟«»", "'": "‘’‚‛‹›", "-": "‐‑‒–—−"}


class TargetEncoder:
    def __init__(self, vocabulary: Vocabulary, language: str, writes_unknown: bool) -> None:
        self._vocabulary, self._language = vocabulary, language
        self._writes_unknown = writes_unknown

    def ids(self, text: str, source: str) -> list[int] | None:
        """Return the token ids of `text`, or None if a character would be lost.

        An <unk> may stay where serving restores its letter, as in t5-small's <unk>nderung. Without
        such sentences the model would learn to avoid those words.
        """
        vocabulary = self._vocabulary
        tokens = vocabulary.encode(self._with_known_marks(text))
        if not vocabulary.controls.isdisjoint(tokens.ids):
            return None
        if vocabulary.unknown_id not in tokens.ids:
            return tokens.ids
        if not self._writes_unknown:
            return None
        missing = [
            tokens.text[slice(*span)]
            for number, span in zip(tokens.ids, tokens.spans, strict=True)
            if number == vocabulary.unknown_id
        ]
        written = vocabulary.decode(tokens.ids).text
        restored = restore_letters(written, self._language, vocabulary.can_spell, source)
        return tokens.ids if [each.text for each in restored] == missing else None

    def _with_known_marks(self, text: str) -> str:
        """If the vocabulary lacks a mark, replace all of its kind, so that quotes still pair."""
        for plain, marks in _MARKS.items():
            if not all(self._vocabulary.can_spell(each) for each in marks if each in text):
                text = text.translate(dict.fromkeys(map(ord, marks), plain))
        return text
