"""Tell which language a text is in, preferring those that can be translated."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

# A lead of this many nats over every served source. Names and fragments of a few words stay
# below it, and five words of another language nearly always pass it.
_CONFIDENT = 16.0
# The first source's head start, so that a word such as "Save" is not sent elsewhere by chance.
_FIRST_SOURCE_LEAD = 2.0
_DETECTORS_CODES = {"nb": "no", "fil": "tl"}
_NO_LANGUAGE = "zxx"
_loading = threading.Lock()


@dataclass(frozen=True)
class Detected:
    source: str  # the likeliest of the served sources
    other: str | None = None  # the language that the text is confidently in, if that is another


def detect(sample: str, sources: Sequence[str], target: str) -> Detected:
    """`sample` has a line for each part of a text. `sources` are in order of preference."""
    detected = _detect(sample, sources, target)
    if detected.other == target and "\n" in sample:
        # A text that is only partly in the target language must not come back untranslated.
        for part in sample.split("\n"):
            scores = _scores(part)
            source = max(sources, key=partial(_score, scores))
            if _score(scores, source) > _score(scores, target) + _CONFIDENT:
                return Detected(source)
    return detected


def _detect(sample: str, sources: Sequence[str], target: str) -> Detected:
    scores = _scores(sample)
    score = partial(_score, scores)
    source = max(sources, key=lambda code: score(code) + _FIRST_SOURCE_LEAD * (code == sources[0]))
    best = max(scores, key=score, default=None)
    # A served language that the detector does not know may be what it is looking at.
    if best is None or -math.inf in map(score, sources) or score(best) < score(source) + _CONFIDENT:
        return Detected(source)
    # Close relatives, such as Mandarin and Cantonese, are not told apart.
    is_target = score(target) >= max(score(best) - _CONFIDENT, score(source) + _CONFIDENT)
    return Detected(source, target if is_target else best)


def _score(scores: dict[str, float], code: str) -> float:
    language = code.partition("-")[0]
    return scores.get(_DETECTORS_CODES.get(language, language), -math.inf)


def ranked_languages(text: str, preferred: Sequence[str]) -> list[tuple[str, float]]:
    """Codes with their probabilities, best first. Short text leans to the preferred ones."""
    scores = _scores(text)
    favoured = [code.partition("-")[0] for code in preferred]
    if not scores:
        return [(code, 0.0) for code in favoured[:1]]
    scores = {code: score + _CONFIDENT / 2 * (code in favoured) for code, score in scores.items()}
    best = max(scores.values())
    odds = {code: math.exp(score - best) for code, score in scores.items()}
    total = sum(odds.values())
    return sorted(((code, each / total) for code, each in odds.items()), key=lambda each: -each[1])


def _scores(text: str) -> dict[str, float]:
    """Log likelihoods by language; none for a text that gives no clue."""
    if not any(map(str.isalpha, text)):
        return {}
    # A word is no better evidence for being repeated.
    words = dict.fromkeys((text.lower() if text.isupper() else text).split())
    scores = dict(identifier().rank(" ".join(words)))
    scores.pop(_NO_LANGUAGE, None)
    # Where it knows nothing in the text, the detector gives every language its lowest number.
    return scores if len(set(scores.values())) > 1 else {}


def identifier() -> Any:
    with _loading:
        return _load_identifier()


@cache
def _load_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
