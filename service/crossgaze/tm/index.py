"""The inverted index of a translation memory, which finds the sources similar to a sentence.

Sources are indexed by word bigrams, where a sentence's start and end count as words. A sentence
that keeps half of a source's words shares at least one bigram with it, and few bigrams are common.
"""

import itertools
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from zlib import crc32

import numpy as np
import regex
from numpy.typing import NDArray

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.language.scripts import UNSPACED

# Tags and placeholders, matched roughly. Only the few best candidates are parsed properly.
_NO_WORDS = re.compile(
    r"""<[^<>]{1,200}+> | %[\d$.*\#+-]*+(?:\(\w++\))?(?:<\w++>|[hlz]*+[A-Za-z@]) | \{[^{}]{0,60}+\}
    | &\#?\w++; | \$\w++ | ://\S++ | (?<=\w)[&_](?=\w)""",
    re.VERBOSE,
)
_BREAK = r"[.!?:;](?=\s)|[。！？\t\n]|\s{3}"
_ASCII_WORD = re.compile(rf"[a-z]++|({_BREAK})")
_WORD = regex.compile(
    rf"[{UNSPACED}]|[[\p{{L}}\p{{M}}]--[{UNSPACED}]]++|({_BREAK})", regex.VERSION1
)
_EDGE = crc32(b"")  # the hash that stands for a sentence boundary
_MIX = 0x9E3779B1

_POSTINGS_READ = 20_000  # at most, for one sentence; the rarest bigrams are read first
_COMPARED = 24  # candidates that are compared with the sentence word by word
_MOST_PIECES = 60  # the sentences or cells of one source that are compared
_LEAST_SHARED = 0.15  # the share of a sentence's bigrams that a candidate must have


class PairBuffer:
    """Pairs of strings in one buffer, which takes a third of the memory of `str` objects."""

    def __init__(self) -> None:
        self._buffer, self._edges = bytearray(), array("q", [0])

    def __len__(self) -> int:
        return len(self._edges) // 2

    def add(self, source: str, target: str) -> None:
        for text in (source, target):
            self._buffer += text.encode()
            self._edges.append(len(self._buffer))

    def text(self, entry: int, side: int) -> str:
        at = 2 * entry + side
        return self._buffer[self._edges[at] : self._edges[at + 1]].decode()


class TmIndex:
    """A translation memory for one direction. Of equal sources, the earliest is found first."""

    def __init__(self, texts: PairBuffer, *, is_reversed: bool = False) -> None:
        """With `is_reversed`, each pair's second text is the source."""
        self._texts, self._side = texts, int(is_reversed)
        postings, lengths = array("Q"), array("I")
        for entry in range(len(texts)):
            checkpoint()
            source = texts.text(entry, self._side)
            words = _words(source)
            terms = {_hash_of_text(source), _hash_of_words(words), *_pairs(words)}
            postings.extend([term << 32 | entry for term in terms])
            lengths.append(0 if _EDGE in words else len(words))
        # A posting has a term in its high half and an entry in its low half, so it sorts by term.
        self._postings: NDArray[np.uint64] = np.frombuffer(postings, np.uint64)
        self._postings.sort()
        self._lengths = np.array(lengths, np.int32)  # 0 for a source of several sentences

    @staticmethod
    def of(pairs: Iterable[tuple[str, str]]) -> "TmIndex":
        texts = PairBuffer()
        for source, target in pairs:
            texts.add(source, target)
        return TmIndex(texts)

    def __len__(self) -> int:
        return len(self._texts)

    def pair(self, entry: int) -> tuple[str, str]:
        return self._texts.text(entry, self._side), self._texts.text(entry, 1 - self._side)

    def with_source(self, text: str) -> Iterator[int]:
        """The entries whose source is exactly this text, ignoring white space at its ends."""
        [run] = self._runs([_hash_of_text(text)])
        entries = map(int, run.astype(np.uint32))
        return (each for each in entries if self.pair(each)[0].strip() == text.strip())

    def with_words_of(self, text: str) -> list[int]:
        """The first few entries whose words hash the same as this text's."""
        [run] = self._runs([_hash_of_words(_words(text))])
        return list(run[:_COMPARED].astype(np.uint32).tolist())

    def similar_to(self, sentence: str, least: float) -> list[tuple[float, int]]:
        """(share of words in common, entry) for those with at least `least`, the best first."""
        words = _words(sentence)
        own = [each for each in words if each != _EDGE]
        if not own:
            return []
        found = [*itertools.islice(self.with_source(sentence), _COMPARED), *self._candidates(words)]
        masks = _masks(own)
        shares = [
            (_best_share(masks, len(own), _words(self._texts.text(entry, self._side))), entry)
            for entry in dict.fromkeys(found)
        ]
        return sorted((each for each in shares if each[0] >= least), key=lambda each: -each[0])

    def _candidates(self, words: list[int]) -> list[int]:
        terms = list({_hash_of_words(words), *_pairs(words)})
        runs, room = [], _POSTINGS_READ
        for run in sorted(self._runs(terms), key=len):
            if room <= 0:
                break
            runs.append(run[:room])
            room -= len(run)
        entries, shared = np.unique(np.concatenate(runs).astype(np.uint32), return_counts=True)
        lengths = self._lengths[entries]
        misfit = np.where(lengths, np.abs(lengths - len(words)), len(words) / 4)
        merits = np.where(shared >= _LEAST_SHARED * len(runs), shared - misfit / 2, -np.inf)
        best = np.argsort(-merits, kind="stable")[:_COMPARED]
        return list(entries[best[merits[best] > -np.inf]].tolist())

    def _runs(self, terms: list[int]) -> list[NDArray[np.uint64]]:
        firsts = np.array(terms, np.uint64) << np.uint64(32)
        starts = self._postings.searchsorted(firsts)
        ends = self._postings.searchsorted(firsts | np.uint64(0xFFFFFFFF))
        return [self._postings[start:end] for start, end in zip(starts, ends, strict=True)]


def _words(text: str) -> list[int]:
    """The hash of each word, with `_EDGE` wherever a sentence or a table cell may end."""
    plain = _NO_WORDS.sub("", text).casefold().strip()
    pattern = _ASCII_WORD if plain.isascii() else _WORD
    words = [_EDGE if each[1] else crc32(each[0].encode()) for each in pattern.finditer(plain)]
    if _EDGE not in words:
        return words
    return [word for at, piece in enumerate(_pieces(words)) for word in [_EDGE] * bool(at) + piece]


def _pieces(words: list[int]) -> list[list[int]]:
    groups = itertools.groupby(words, lambda word: word != _EDGE)
    return [list(piece) for is_piece, piece in groups if is_piece]


def _pairs(words: list[int]) -> list[int]:
    """Hash the bigrams. A break may be only a line wrap, so bigrams across it count too."""
    neighbours = itertools.pairwise([_EDGE, *words, _EDGE])
    pairs = [(one * _MIX + other) & 0xFFFFFFFF for one, other in neighbours]
    if _EDGE in words:
        pairs += _pairs([each for each in words if each != _EDGE])
    return pairs


def _hash_of_text(text: str) -> int:
    return crc32(text.strip().encode(), 1)


def _hash_of_words(words: list[int]) -> int:
    return crc32(array("I", filter(None, words)), 2)


def _masks(words: Sequence[int]) -> dict[int, int]:
    """For each word, a bit mask of the positions where it occurs."""
    masks: dict[int, int] = {}
    for at, word in enumerate(words):
        masks[word] = masks.get(word, 0) | 1 << at
    return masks


def _best_share(masks: dict[int, int], length: int, words: list[int]) -> float:
    """The longest common subsequence (bit-parallel, Hyyrö 2004) as a share of the length. The
    source may have several sentences, so each run of them is tried and the best one counts."""
    pieces, best, ones = _pieces(words)[:_MOST_PIECES], 0.0, (1 << length) - 1
    for first in range(len(pieces)):
        unmatched, count = ones, 0
        for piece in pieces[first:]:
            for word in piece[: 2 * length]:
                hits = unmatched & masks.get(word, 0)
                unmatched = ((unmatched + hits) | (unmatched - hits)) & ones
            count += len(piece)
            best = max(best, (length - unmatched.bit_count()) / max(length, count))
            if count >= length:
                break
    return best
