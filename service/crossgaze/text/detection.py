"""Tell which language a text is in, preferring those that can be translated."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from crossgaze.text.document import Document
from crossgaze.text.mapped import Edit, Mapped
from crossgaze.text.normalize import normalized
from crossgaze.text.protected import protected_spans

_SAMPLE_CHARACTERS = 1000
# A lead of this many nats over every served source. Names and fragments of a few words stay
# below it, and five words of another language nearly always pass it.
_CONFIDENT = 16.0
_loading = threading.Lock()


@dataclass(frozen=True)
class Detected:
    source: str  # the likeliest of the served sources
    other: str | None = None  # the language that the text is confidently in, if that is another


def sample_of(document: Document) -> str:
    """The first words of the text, without markup and placeholders."""
    sample = ""
    for block in [*document.blocks, *document.attributes]:
        sample += block.content.text[: _SAMPLE_CHARACTERS - len(sample)] + " "
        if len(sample) >= _SAMPLE_CHARACTERS:
            break
    return sample


def detect(sample: str, sources: Sequence[str], target: str) -> Detected:
    scores = _scores(sample)

    def score(code: str) -> float:
        return scores.get(code.partition("-")[0], -math.inf)

    source, best = max(sources, key=score), max(scores, key=score, default=None)
    # A served language that the detector does not know may be what it is looking at.
    if best is None or -math.inf in map(score, sources) or score(best) < score(source) + _CONFIDENT:
        return Detected(source)
    # Close relatives, such as Mandarin and Cantonese, are not told apart.
    is_target = score(target) > max(score(best) - _CONFIDENT, score(source) + _CONFIDENT)
    return Detected(source, target if is_target else best)


def ranked_languages(text: str, preferred: Sequence[str]) -> list[tuple[str, float]]:
    """Codes with their probabilities, best first. Short text leans to the preferred ones."""
    scores = _scores(text[:_SAMPLE_CHARACTERS])
    favoured = [code.partition("-")[0] for code in preferred]
    if not scores:
        return [(code, 0.0) for code in favoured[:1]]
    scores = {code: score + _CONFIDENT / 2 * (code in favoured) for code, score in scores.items()}
    best = max(scores.values())
    odds = {code: math.exp(score - best) for code, score in scores.items()}
    total = sum(odds.values())
    return sorted(((code, each / total) for code, each in odds.items()), key=lambda each: -each[1])


def _scores(sample: str) -> dict[str, float]:
    """Log likelihoods by language; none for a text without letters."""
    plain = normalized(Mapped.verbatim(sample))
    text = plain.edited(Edit(start, end, " ") for start, end, _ in protected_spans(plain.text)).text
    if not any(map(str.isalpha, text)):
        return {}
    return dict(identifier().rank(text.lower() if text.isupper() else text))


def identifier() -> Any:
    with _loading:
        return _load_identifier()


@cache
def _load_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
