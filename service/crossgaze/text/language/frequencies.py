"""How common a word is, from wordfreq's lists. Only as much of a list is read as is needed."""

import gzip
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import msgpack  # type: ignore[import-untyped]

# A rarity of n is once in 10 ** (n / 100) words.
FUNCTION_WORD, VERY_COMMON, COMMON, FAMILIAR = 320, 365, 440, 480
_LISTED = 600
_LISTS_CODES = {"bs": "sh", "hr": "sh", "sr": "sh", "no": "nb", "nn": "nb", "tl": "fil"}


@cache
def _lists(size: str = "small") -> dict[str, Path]:
    """The files are found without importing wordfreq, which takes more memory than they do."""
    package = find_spec("wordfreq")
    assert package and package.origin
    paths = Path(package.origin).parent.glob(f"data/{size}_*.msgpack.gz")
    return {path.name.removeprefix(f"{size}_").partition(".")[0]: path for path in paths}


def _read_bands(path: Path | None) -> Iterator[list[str]]:
    """Yield the words of each rarity in turn. wordfreq's own reader takes 60 MB for German."""
    if path:
        with gzip.open(path) as file:
            unpacker = msgpack.Unpacker(file, read_size=16_384)
            rarities = unpacker.read_array_header() - 1
            unpacker.skip()  # the header
            yield from islice(unpacker, rarities)


def longest_list(language: str) -> Iterator[list[str]]:
    """Yield the words of each rarity in wordfreq's longest list for the language, if it has one."""
    return _read_bands(_lists("large").get(language) or _lists().get(language))


def _list_of(code: str) -> Path | None:
    language = code.partition("-")[0]
    return _lists().get(_LISTS_CODES.get(language, language))


def has_list(code: str) -> bool:
    return _list_of(code) is not None


def by_rarity(code: str, rarest: int) -> Iterator[tuple[str, int]]:
    """Yield case-folded words with their rarity, commonest first, if the language has a list."""
    for band, words in enumerate(islice(_read_bands(_list_of(code)), rarest + 1)):
        yield from ((word, band) for word in words)


def rarity(word: str, code: str) -> int:
    """Return the word's rarity, which is the same for all words that are not even `FAMILIAR`."""
    return _familiar_words(code).get(word.replace("İ", "i").casefold(), FAMILIAR + 1)


def is_listed(word: str, code: str) -> bool:
    """Whether the word occurs at least once in a million words."""
    return word.casefold() in _listed_words(code)


@lru_cache(maxsize=64)
def letters_of(code: str) -> frozenset[str]:
    """The lower-case letters of the language's common words. A rarer word may be foreign."""
    words = (word for word, _ in by_rarity(code, COMMON) if len(word) > 1)
    return frozenset(filter(str.isalpha, "".join(words)))


@lru_cache(maxsize=4)
def _listed_words(code: str) -> frozenset[str]:
    return frozenset(word for word, _ in by_rarity(code, _LISTED))


@lru_cache(maxsize=32)
def _familiar_words(code: str) -> Mapping[str, int]:
    return dict(by_rarity(code, FAMILIAR))
