"""Compare a memory's source sentence with a new sentence, word by word."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from crossgaze.text.language.words import word_spans
from crossgaze.text.preprocess.prompt import Prompt
from crossgaze.text.preprocess.stand_ins import StandIn
from crossgaze.text.spans import OBJECT, Span

_MARK = 0.25  # the weight of a punctuation mark, where a word weighs 1
_OTHER_CASE = 0.1  # the cost of a word that differs only in its case


@dataclass(frozen=True)
class Words:
    """The words of a sentence. In a script without spaces, each character is a word."""

    spans: list[Span]
    strings: list[str]
    stand_ins: dict[int, StandIn]  # by word index, for the words that are stand-ins
    keys: list[str]  # what the words are compared by

    @staticmethod
    def of(prompt: Prompt) -> "Words":
        """A prompt's words, where any placeholder or number equals any other."""
        invented = {each.span: each for each in prompt.stand_ins if each.invented}
        words = Words._around(prompt.shown.text, invented)
        keys = [
            OBJECT if at in words.stand_ins or key[0].isdigit() else key
            for at, key in enumerate(words.keys)
        ]
        return replace(words, keys=keys)

    @staticmethod
    def in_text(text: str, stand_ins: Iterable[StandIn]) -> "Words":
        """A text's words, where each placeholder or number equals only itself."""
        invented = (each for each in stand_ins if each.invented)
        places = {span: each for each in invented for span in each.written_in(text)}
        return Words._around(text, places)

    @staticmethod
    def _around(text: str, places: Mapping[Span, StandIn]) -> "Words":
        characters = [] if text.isascii() else [(at, at + 1) for at in range(len(text))]
        spans = word_spans(text, characters, sorted(places))
        strings = [text[start:end] for start, end in spans]
        stand_ins = {at: places[span] for at, span in enumerate(spans) if span in places}
        keys = [word.casefold().replace("’", "'") for word in strings]
        return Words(spans, strings, stand_ins, keys)

    def weight(self, run: range) -> float:
        return sum(1 if self.strings[at][0].isalnum() else _MARK for at in run)


class WordDiff:
    """The words that two sentences share, and the runs of words in which they differ."""

    def __init__(self, old: Words, new: Words) -> None:
        self.old, self.new = old, new
        self.kept: list[tuple[int, int]] = []  # the indices of an old word and of its equal new one
        self.changes: list[tuple[range, range]] = []  # old words, and those that replace them
        matcher = SequenceMatcher(None, old.keys, new.keys, autojunk=False)
        for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            runs = range(old_start, old_end), range(new_start, new_end)
            if kind == "equal":
                self.kept += zip(*runs, strict=True)
            else:
                self.changes.append(runs)

    @property
    def similarity(self) -> float:
        """One minus the word-level edit distance, as a share of the longer sentence."""
        old, new = self.old, self.new
        cost = sum(max(old.weight(gone), new.weight(come)) for gone, come in self.changes)
        cost += _OTHER_CASE * sum(
            old.strings[a].replace("’", "'") != new.strings[b].replace("’", "'")
            for a, b in self.kept
            if old.keys[a] != OBJECT
        )
        size = max(each.weight(range(len(each.keys))) for each in (old, new))
        return max(0.0, 1 - cost / size) if size else 0.0
