"""Word links in the Pharaoh format, and the alignment error rate of Och and Ney."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Gold(NamedTuple):
    """A sentence's reference alignment."""

    sure: set[str]
    possible: set[str]  # the sure ones too


def parse_gold(line: str, source_words: int, target_words: int) -> Gold:
    gold = Gold(set(), set())
    for link in line.split():
        match = re.fullmatch(r"([0-9]{1,9})([-p?])([0-9]{1,9})", link)
        if not match:
            raise ValueError(f"{link!r} is not a link such as 0-1 or 0p1")
        source, target = int(match[1]), int(match[3])
        if source >= source_words or target >= target_words:
            raise ValueError(f"{link} points past the sentence; links count from 0, source first")
        gold.possible.add(f"{source}-{target}")
        if match[2] == "-":
            gold.sure.add(f"{source}-{target}")
    return gold


def error_rate(predicted: Iterable[str], truth: Iterable[Gold]) -> float:
    right = total = 0
    for line, gold in zip(predicted, truth, strict=False):
        links = set(line.split())
        right += len(links & gold.sure) + len(links & gold.possible)
        total += len(links) + len(gold.sure)
    return 1 - right / total if total else 0.0
