"""Signs that a translation is wrong. Each is tuned to stay quiet on good ones."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from crossgaze.text.language.words import is_unspaced
from crossgaze.text.spans import Span
from crossgaze.text.target.alignment import Side, WordAlignment

WarningCode = Literal[
    "truncated",
    "repetition",
    "omission",
    "untranslated",
    "number_mismatch",
    "unknown_characters",
    "glossary_miss",
    "long_sentence_split",
    "wrong_language",
]

# A source word counts as dropped by how far its strongest link falls below the first figure,
# and by its length; a run of words is reported when that adds up to the second.
_COVERED = 0.4
_OMITTED = 0.65
_COPIED_SHARE = 0.8
_SPELLED_OUT_UP_TO = 20
_NUMBER = re.compile(r"\d{1,3}(?:[ .,'’]\d{3})+(?!\d)|\d+")
_AFTERNOON = re.compile(r"(\d{1,2})(?:[:.]\d\d)? ?p\.? ?m\b", re.IGNORECASE)
_SCALED = re.compile(r"[零〇一二两三四五六七八九十百千万萬亿億만억]")


class Finding(NamedTuple):
    code: WarningCode
    message: str
    span: Span  # of the source side's text


def findings(alignment: WordAlignment, *, attends: bool) -> Iterator[Finding]:
    source, target = alignment.source, alignment.target
    whole = (0, len(source.text))
    if is_copied(source, target):
        yield Finding("untranslated", "the translation mostly repeats the source", whole)
    if _repeats(target.strings) >= max(3, 2 * _repeats(source.strings)):
        yield Finding(
            "repetition", "the translation repeats itself, and the source does not", whole
        )
    if span := _changed_number(source.text, target.text):
        yield Finding("number_mismatch", "the numbers differ between source and translation", span)
    if not target.words and source.words:
        yield Finding("omission", "the translation is empty", whole)
    elif attends and (span := _omitted(alignment)):
        yield Finding("omission", "nothing in the translation attends to this part", span)


def is_copied(source: Side, target: Side) -> bool:
    words = [word for word in source.strings if word[0].isalpha() and word[-1].isalpha()]
    written = Counter(word.casefold() for word in target.strings)
    copied = Counter(word.casefold() for word in words) & written
    written_words = sum(word[0].isalpha() for word in target.strings)
    # A few capitalised words may well be a name, which should be copied.
    telling = sum(not word[0].isupper() for word in words) >= 2 or len(words) >= 4
    return telling and copied.total() >= _COPIED_SHARE * min(len(words), max(4, written_words))


def _repeats(words: list[str]) -> int:
    """The most times that any phrase stands in a row; a long phrase twice counts as three."""
    words = [word.casefold() for word in words if word[0].isalpha()]
    most = 1
    if len(set(words)) + 2 > len(words):
        return most
    for size in range(1, min(12, len(words) // 2) + 1):
        run = 0
        for earlier, later in zip(words, words[size:], strict=False):
            run = run + 1 if earlier == later else 0
            if run >= size:
                most = max(most, run // size + 1 + (size >= 4))
    return most


def _numbers(text: str) -> dict[str, Span]:
    """Each number without its grouping. A decimal counts as two, on both sides alike."""
    found: dict[str, Span] = {}
    for match in _NUMBER.finditer(text):
        digits = "".join(str(unicodedata.decimal(each)) for each in match[0] if each.isdecimal())
        found.setdefault(digits.lstrip("0"), match.span())
    found.pop("", None)
    return found


def _changed_number(source: str, target: str) -> Span | None:
    given, written = _numbers(source), _numbers(target)
    afternoon = {
        hour.lstrip("0"): str(int(hour) + 12) for hour in _AFTERNOON.findall(source + " " + target)
    }
    decades = {each: each[2:] for each in given | written if re.fullmatch(r"(19|20)[1-9]0", each)}
    same = afternoon | decades | {other: one for one, other in (afternoon | decades).items()}

    def absent(numbers: dict[str, Span], others: dict[str, Span], other_text: str) -> list[str]:
        parts = {each.lstrip("0") for each in re.findall(r"\d+", other_text)}
        return [
            n for n in numbers if n not in others and n not in parts and same.get(n) not in others
        ]

    lost, new = absent(given, written, target), absent(written, given, source)
    if _SCALED.search(source + target):  # numbers in words or in tens of thousands
        stems = {each.rstrip("0") for each in given}
        new = [each for each in new if not any(stem.startswith(each.rstrip("0")) for stem in stems)]
        return given[lost[0]] if lost and new else None
    # A small number may be spelled out, unless another has taken its place.
    lost = [each for each in lost if new or len(each) > 2 or int(each) > _SPELLED_OUT_UP_TO]
    return given[lost[0]] if lost else None


def _omitted(alignment: WordAlignment) -> Span | None:
    source = alignment.source
    best, best_span, total, start = _OMITTED, None, 0.0, 0
    strongest = alignment.strengths.max(axis=0, initial=0).tolist()
    for index, (word, strength) in enumerate(zip(source.strings, strongest, strict=True)):
        if total <= 0:
            total, start = 0.0, index
        total += (_COVERED - strength) * _weight(word)
        if total > best:
            best, best_span = total, (source.words[start][0], source.words[index][1])
    return best_span


def _weight(word: str) -> float:
    """Short words and punctuation often have no counterpart in a good translation."""
    if not word[0].isalnum():
        return 0.2
    return min(len(word) * (3 if is_unspaced(word[0]) else 1), 6) / 5
