"""Read files of translations into a train set and a dev set, preprocessed as in serving."""

import hashlib
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from crossgaze.errors import CrossgazeError
from crossgaze.formats.translation_memory.pair import Pair
from crossgaze.formats.translation_memory.reader import read_pairs
from crossgaze.tm.sentence_pairs import SentenceAligner, SentencePair
from crossgaze.tuning.base_checkpoint import BaseCheckpoint
from crossgaze.tuning.target_encoder import TargetEncoder
from crossgaze_models.finetuning.inputs import Datasets
from crossgaze_models.training.corpus import Example

_LEAST_SENTENCES = 20
_LEAST_DEV, _USUAL_DEV, _MOST_DEV = 5, 200, 1000
_MOST_TOKENS = 256  # in a source or a target; attention's memory grows with the square
_MOST_WORDS_ALIKE = 3  # a name or a command may well be the same in both languages
_PAIRS_A_REPORT = 50_000
_SHOWN = 100  # characters


class _Keyed(NamedTuple):
    key: bytes  # a digest of the source that ignores case and punctuation
    example: Example


def prepare_datasets(
    start: BaseCheckpoint,
    languages: tuple[str, str],
    train_files: Sequence[Path],
    dev_files: Sequence[Path],
    say: Callable[[str], None],
) -> Datasets:
    """No source is in both sets. The held-out dev set does not depend on the files' order."""
    reader = _ExampleReader(start, languages, say)
    given = reader.read(dev_files)  # first, since it is small and its faults should show at once
    if dev_files and not given:
        raise CrossgazeError("--dev has no usable sentence")
    sentences = reader.read(train_files)
    keys = sorted({each.key for each in given or sentences})
    chosen = set(keys if given else keys[: _dev_size(len(keys))])
    train = [each.example for each in sentences if each.key not in chosen]
    dev = [each.example for each in sorted(given or sentences) if each.key in chosen]
    if given and len(train) < len(sentences):
        say(f"Left out of training, since --dev has their source: {len(sentences) - len(train):,}")
    if len(train) < _LEAST_SENTENCES:
        raise CrossgazeError(
            f"too few pairs: {len(train)} sentences are left to train on, and "
            f"{_LEAST_SENTENCES} are needed; use so few as a translation memory, with --memory"
        )
    if len(dev) > _MOST_DEV:
        say(f"Scores are for {_MOST_DEV:,} of the dev set's {len(dev):,} sentences")
        dev = dev[:_MOST_DEV]
    origin = "from --dev" if given else "held out"
    say(f"{len(train):,} sentences to train on, and {len(dev):,} {origin} to score on")
    return Datasets(train, dev)


def _dev_size(sources: int) -> int:
    """Hold out a tenth of the sources up to `_USUAL_DEV`, or a hundredth if that is more."""
    return max(_LEAST_DEV, min(sources // 10, _USUAL_DEV), min(sources // 100, _MOST_DEV // 2))


class _ExampleReader:
    def __init__(
        self, start: BaseCheckpoint, languages: tuple[str, str], say: Callable[[str], None]
    ) -> None:
        self._special, self._languages, self._say = start.special_tokens, languages, say
        self._aligner = SentenceAligner(*languages, *start.vocabularies, start.special_tokens.room)
        writes_unknown = start.vocabularies[1].unknown_id not in start.pretrained.suppressed_ids
        self._encoder = TargetEncoder(start.vocabularies[1], languages[1], writes_unknown)
        self._most_tokens = min(_MOST_TOKENS, self._special.room, self._special.target_room - 1)

    def read(self, files: Sequence[Path]) -> list[_Keyed]:
        seen: set[bytes] = set()
        return [each for path in files for each in self._read_file(path, seen)]

    def _read_file(self, path: Path, seen: set[bytes]) -> Iterator[_Keyed]:
        left_out, first_cases, pairs, kept = Counter[str](), dict[str, Pair](), 0, 0
        for pairs, pair in enumerate(read_pairs(path, *self._languages), start=1):
            if pairs == 1:  # so that swapped columns are noticed before the wait
                self._say(f"{path} begins: {_quoted(pair.source)} → {_quoted(pair.target)}")
            if pairs % _PAIRS_A_REPORT == 0:
                self._say(f"{path}: {pairs:,} pairs so far")
            sentence_pairs = self._aligner.examples(pair.source, pair.target)
            outcomes = [self._example(each, seen) for each in sentence_pairs]
            for outcome in outcomes or ["no words, or no sentences that surely correspond"]:
                if isinstance(outcome, str):
                    left_out[outcome] += 1
                    first_cases.setdefault(outcome, pair)
                else:
                    kept += 1
                    yield outcome
        self._say(f"{path}: {pairs:,} pairs give {kept:,} sentences")
        for reason, count in left_out.most_common():
            first = first_cases[reason]
            place = f"on line {first.line}" if first.line else f"for {_quoted(first.source)}"
            self._say(f"  {count:,} left out: {reason} (first {place})")

    def _example(self, sentence: SentencePair, seen: set[bytes]) -> _Keyed | str:
        """Tokenise the pair, or return the reason why the model should not learn from it."""
        source, target = sentence.prompt.shown.text, sentence.shown.text
        if not sentence.is_faithful:
            return "the placeholders differ from the source's"
        if source == target and len(source.split()) > _MOST_WORDS_ALIKE:
            return "the translation is a copy of the source"
        if (ids := self._encoder.ids(target, source)) is None:
            return "the model cannot write a character of the translation"
        if max(len(sentence.prompt.tokens.ids), len(ids)) > self._most_tokens:
            return f"more than {self._most_tokens} tokens"
        if (both := _digest(f"{source}\n{target}")) in seen:
            return "the same as an earlier one"
        seen.add(both)
        sides = self._special.source(sentence.prompt.tokens.ids), self._special.target(ids)
        key = _digest("".join(filter(str.isalnum, source.casefold())))
        return _Keyed(key, Example(*(array("i", each) for each in sides)))


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()


def _quoted(text: str) -> str:
    return repr(text[:_SHOWN] + "…" * (len(text) > _SHOWN))
