"""Tell which language a text is in, preferring those that can be translated.

py3langid is far too sure of a few words, and the more languages it may choose from, the likelier
one fits them by chance. So word frequencies count beside its score of the letters, and the first
source gets a head start that grows with the number of other sources. A "lead" is the difference
between two languages' scores, in nats.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import regex

from crossgaze.text.language.cldr import official_languages
from crossgaze.text.language.likelihoods import (
    Scores,
    by_letters,
    by_words,
    explains_the_words,
    identifier,
    label_of,
    varieties,
)
from crossgaze.text.language.scripts import main_language, script_of, share_in

# The lead that counts as certain. Names and fragments of a few words stay below it, and five words
# nearly always pass it.
_CONFIDENT = 16.0
_CLEAR = 4.0  # the lead that decides between close relatives
_HEAD_START, _PER_DOUBLING = 2.0, 1.7  # for the first source, and its gain as the others double
_WORDS_WEIGHT = 10.0  # the most that words count, since many languages have no word list
_FINALISTS = 4
_ONE_NAME = 8.0  # the most that the letters of a capitalised word count
_TEMPERATURE = 0.5  # for each square root of a byte; it turns leads into honest probabilities
# So many languages share the Latin letters that a word or two fit several by chance.
_FEW_WORDS, _FEW_WORDS_TEMPERATURE = 2, 1.3
_LENDER = "en"  # its words turn up in every language's texts, served or not

# Text that is not in the target language counts as a mere quotation below these shares of the
# whole. The first is for text that reaches the end, the second for text elsewhere, and the third
# for text that no model can read.
_ENDING_SHARE, _SERVED_SHARE, _UNSERVED_SHARE = 0.03, 0.1, 0.25
_ENDING = 300
_LEAD_PER_LETTER = 0.2  # a close relative's chance leads add up to less
_PART_END = regex.compile(r"\n|(?<=\p{Sentence_Terminal})\s|(?<=[。！？])")
_NAME = r"\p{Lu}[\p{L}\p{M}'’-]*+\.?"
_NAMES = regex.compile(
    rf"\W*+{_NAME}(?:[\s,&/]++(?:\p{{Ll}}{{1,3}}\s){{0,2}}{_NAME}){{0,5}}[\s\d]*+"
)


@dataclass(frozen=True)
class Detected:
    """The result of detecting a text's language."""

    source: str  # the likeliest of the served sources
    other: str | None = None  # the language that the text is confidently in, if that is another


class _Sources:
    """The served source languages, indexed once so that their number hardly slows detection."""

    def __init__(self, codes: tuple[str, ...]) -> None:
        known = set(identifier().labels)
        self.first = codes[0]
        self.by_label: dict[str, list[str]] = {}
        self.unknown_by_script: dict[str, str] = {}
        for code in codes:
            if label_of(code) in known:
                self.by_label.setdefault(label_of(code), []).append(code)
            else:
                self.unknown_by_script.setdefault(script_of(code), code)
        rivals = sum(script_of(own[0]) == script_of(self.first) for own in self.by_label.values())
        self.head_start = _HEAD_START + _PER_DOUBLING * math.log2(max(rivals - 1, 1))


_sources = lru_cache(maxsize=256)(_Sources)


def detect(sample: str, sources: Sequence[str], target: str) -> Detected:
    """`sample` has a line for each part of a text. `sources` are in order of preference."""
    served = _sources(tuple(sources))
    scores = _scores(sample, served.by_label)
    whole = _detect(sample, scores, served, target)
    # A text that is only partly in the target language must not come back untranslated.
    if whole.other == target or label_of(target) in islice(scores, _FINALISTS):
        rest = _not_in_target(sample, served, target)
        share, scores = len(rest) / len(sample), _scores(rest, served.by_label)
        goes_on = rest.rpartition("\n")[2] in sample[-_ENDING:]
        least = _ENDING_SHARE if goes_on else _SERVED_SHARE
        most = 1 if whole.other == target else 1 - _UNSERVED_SHARE
        is_sure = _lead(scores, target) >= max(_CONFIDENT, _LEAD_PER_LETTER * len(rest))
        if least <= share <= most and is_sure:
            found = _detect(rest, scores, served, target)
            if not found.other or share >= _UNSERVED_SHARE:
                return found
    return whole


def _detect(text: str, scores: Scores, served: _Sources, target: str) -> Detected:
    first, wanted = label_of(served.first), label_of(target)
    is_first_script = share_in(text, script_of(served.first)) >= 0.5
    known = [label for label in scores if label in served.by_label]
    if not is_first_script and (unknown := _by_script_alone(text, served, known)):
        return Detected(unknown)
    if not known:
        return Detected(served.first)
    best = next(iter(scores))
    # The detector cannot rule out a language that it lacks.
    if first not in scores and is_first_script:
        is_sure = best == known[0] and _lead(scores, next(islice(scores, 1, None))) >= _CONFIDENT
        return Detected(_by_script(text, served.by_label[best]) if is_sure else served.first)
    standings = _standings(text, scores, known, {first, wanted}, first if is_first_script else None)
    if is_first_script:
        standings[first] += served.head_start
    label = max(served.by_label.keys() & standings.keys(), key=lambda each: (standings[each], each))
    source = _by_script(text, served.by_label[label])
    if is_first_script and _is_names(text):
        return Detected(source)
    if scores[label] < scores[best] - _CONFIDENT and not share_in(text, script_of(source)):
        source = served.first  # none can read it, so no other model is worth loading
    if wanted in standings and scores[wanted] >= scores[best] - _CONFIDENT:
        if label == wanted:  # one language in two scripts
            is_converted = script_of(source) != script_of(target)
            is_target = is_converted and _by_script(text, [target, source]) == target
            return Detected(source, target if is_target else None)
        is_clear = standings[wanted] >= standings[label] + _CLEAR
        if is_clear and scores[wanted] >= scores.get(first, -math.inf) + _CONFIDENT:
            return Detected(source, target)
    is_unserved = best != wanted and scores[best] >= scores[known[0]] + _CONFIDENT
    return Detected(source, best if is_unserved else None)


def _scores(text: str, served: Collection[str]) -> Scores:
    """Score the languages, best first. A variety that is not served counts for its language."""
    scores, languages = Scores(), varieties()
    for label, score in by_letters(text).items():
        scores.setdefault(label if label in served else languages.get(label, label), score)
    return scores


def _standings(
    text: str, scores: Scores, ranked: list[str], also: set[str], favourite: str | None
) -> Scores:
    """Rescore the best of `ranked`, and `also`, with priors and word frequencies.

    A text that holds only names counts for little against the `favourite`.
    """
    near = [label for label in ranked if scores[label] > scores[ranked[0]] - 2 * _CONFIDENT]
    likely = {label: scores[label] + _prior(label) for label in near}
    finalists = {
        *sorted(likely, key=lambda each: -likely[each])[:_FINALISTS],
        *also & scores.keys(),
    }
    standings = {label: scores[label] + _prior(label) for label in finalists}
    if favourite and _is_names(text):
        # The letters of a name say where its bearer is from, and not what the text is in.
        most = standings[favourite] + (-_CLEAR if len(text.split()) > 1 else _ONE_NAME)
        standings |= {label: min(standings[label], most) for label in finalists - {favourite}}
    top = max(standings.values())
    close = [label for label in finalists if standings[label] > top - 2 * _CONFIDENT]
    if len(close) > 1:
        words = by_words(text, close)
        for label in finalists:
            standings[label] -= min(max(words.values()) - words.get(label, 0), _WORDS_WEIGHT)
        # Other languages have borrowed "video" too, but a text needs words of their own.
        if favourite in close and explains_the_words(text, favourite, close):
            standings[favourite] += _WORDS_WEIGHT
    return standings


@lru_cache(maxsize=256)
def _prior(label: str) -> float:
    """Few texts are in a regional language, and most in Cyrillic are Russian."""
    is_main = script_of(label) != "Latn" and main_language(script_of(label)) == label
    return _CLEAR if is_main else 0 if label in official_languages() else -_CLEAR


def _is_names(text: str) -> bool:
    return bool(_NAMES.fullmatch(text)) and not text.isupper()


def _lead(scores: Scores, code: str) -> float:
    """Return the lead of the best language over this one."""
    best = next(iter(scores.values()), 0)
    return best - scores.get(label_of(code), best)


def _by_script(text: str, codes: list[str]) -> str:
    if len(codes) == 1:
        return codes[0]
    return max(codes, key=lambda code: share_in(text, script_of(code)))


def _by_script_alone(text: str, served: _Sources, known: list[str]) -> str | None:
    """Return a source that the detector lacks, if its own best choice has the wrong script."""
    liked = served.by_label[known[0]] if known else []
    if any(share_in(text, script_of(code)) for code in liked):
        return None
    unknown = served.unknown_by_script.items()
    return next((code for script, code in unknown if share_in(text, script) >= 0.5), None)


def _not_in_target(sample: str, served: _Sources, target: str) -> str:
    """Join the sentences and lines that lean to another language, to be judged together."""
    parts = _PART_END.split(sample)
    return "\n".join(
        part
        for part in (parts if len(parts) > 1 else ())
        if not _is_names(part) and _lead(_scores(part, served.by_label), target) >= _CLEAR
    )


def ranked_languages(text: str, preferred: Sequence[str]) -> list[tuple[str, float]]:
    """Codes with their probabilities, best first. Short text leans to the preferred ones."""
    codes = {label_of(code): code.partition("-")[0] for code in preferred}
    probabilities = _probabilities(text, preferred)
    if not probabilities:
        return [(code, 0.0) for code in islice(codes.values(), 1)]
    codes["zh"] = _by_script(text, ["zh", "zh-Hant"])
    ranked = sorted(probabilities.items(), key=lambda each: -each[1])
    return [(codes.get(label, label), probability) for label, probability in ranked]


def probability_of(text: str, code: str) -> float:
    return _probabilities(text, [code]).get(label_of(code), 0.0)


def _probabilities(text: str, preferred: Sequence[str]) -> Scores:
    labels = [label_of(code) for code in preferred]
    scores = _scores(text, labels)
    if not scores:
        return {}
    likely = [
        label_of(code)
        for code in (*preferred[:1], _LENDER)
        if label_of(code) in scores and share_in(text, script_of(code)) >= 0.5
    ]
    # German's list has "premium" and "service" too, but English has them more often.
    favourite = max(likely, key=by_words(text, likely).__getitem__, default=None)
    if favourite != _LENDER and _LENDER in likely and explains_the_words(text, _LENDER, likely):
        favourite = None  # the words are in both
    also = {*likely, *labels[:1]} & scores.keys()
    finalists = _standings(text, scores, list(scores), also, favourite)
    # The others' words were not looked at, so they lose as much as any finalist has.
    loss = max(0, *(scores[label] + _prior(label) - each for label, each in finalists.items()))
    standings = {label: score + _prior(label) - loss for label, score in scores.items()} | finalists
    for label in standings.keys() & labels:
        standings[label] += _HEAD_START
    temperature = max(_TEMPERATURE * math.sqrt(len(text.encode(errors="replace"))), _HEAD_START)
    is_few_words = len(set(text.split())) <= _FEW_WORDS and share_in(text, "Latn") >= 0.5
    temperature *= 2 if _is_names(text) else _FEW_WORDS_TEMPERATURE if is_few_words else 1
    best = max(standings.values())
    odds = {label: math.exp((each - best) / temperature) for label, each in standings.items()}
    total = sum(odds.values())
    return {label: each / total for label, each in odds.items()}
