"""Find a model's alignment heads from its own translations, without any labels.

A head that aligns words links them about one to one, and most heads do not. That also holds when
its attention is read one step late, so each head gets the shift that links co-occurring words.
"""

import itertools
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from crossgaze.catalog.calibration.sanity_check import Trial, broken_model_warning
from crossgaze.catalog.loaded_model import LoadedLeg, LoadedModel
from crossgaze.engine.interface import Floats
from crossgaze.engine.local import LocalEngine
from crossgaze.engine.runtime.device import choose_device
from crossgaze.text.language.words import word_spans
from crossgaze.text.postprocess.alignment import Side, mutual, word_attention
from crossgaze.text.preprocess.vocabulary import Tokenized
from crossgaze_base.bundle import Bundle
from crossgaze_base.manifest import Head, Manifest

_SENTENCES = 48
_AT_A_TIME = 8
_MAX_TOKENS = 64
_MAX_DIRECTIONS = 3
# A large model on a slow machine makes do with fewer sentences.
_SECONDS = 10
# The least fit of each further head, relative to the best. A mean of three is steadier than one.
_SHARES_OF_BEST = (1, 0.85, 0.85, 0.94, 0.94, 0.94)


class _Sample(NamedTuple):
    source: list[str]
    target: list[str]
    links: Floats  # [shift, L, H, target words, source words]


def calibrate(bundle: Bundle, own_text: Sequence[str], language: str | None = None) -> Manifest:
    """Give the bundle's manifest with its alignment heads, and a warning if it seems broken.

    `language` is that of `own_text`, if known. A model that has heads already keeps them. None are
    found if the model has no attention, or if there is no text to translate.
    """
    known_heads = bundle.manifest.alignment_heads
    samples: list[_Sample] = []
    trials: list[Trial] = []
    with _on_the_cpu(bundle) as model:
        seeks_heads = model.has_attention and not known_heads
        deadline = time.monotonic() + _SECONDS
        for leg, sentences in _work(model, own_text, language):
            tried = _translated(leg, sentences)
            trials += tried
            samples += _samples(leg, tried) if seeks_heads else ()
            if trials and time.monotonic() > deadline:
                break
    # A summariser's output for one sentence need not make sense, so it is not judged.
    fault = broken_model_warning(trials) if model.card.languages.groups else None
    heads, warnings = _best_heads(samples) if samples else known_heads, [fault] if fault else []
    return bundle.manifest.model_copy(update={"alignment_heads": heads, "warnings": warnings})


def sentences_in(language: str, bundle: Bundle) -> list[str]:
    """The shipped English sentences, as a model translates them into `language`."""
    with _on_the_cpu(bundle) as model:
        trials = _translated(model.between("en", language), shipped_text("en"))
    return [each.target.text for each in trials if not each.hypothesis.truncated]


@contextmanager
def _on_the_cpu(bundle: Bundle) -> Iterator[LoadedModel]:
    device = replace(choose_device("cpu", bundle.manifest.precision), packs_weights=False)
    with closing(LocalEngine([device])) as engine:
        yield LoadedModel(bundle.folder.name, bundle, engine, device)


def _best_heads(samples: list[_Sample]) -> list[Head]:
    shifts = _on_related_words(samples).argmax(axis=0)  # [L, H]
    one_to_one = np.mean([each.links.max(axis=-1).mean(axis=-1) for each in samples], axis=0)
    fits = np.take_along_axis(one_to_one, shifts[None], axis=0)[0]
    best = np.argsort(-fits, axis=None)
    return [
        Head(layer=int(layer), head=int(head), shift=1 if shifts[layer, head] else 0)
        for layer, head, share in zip(
            *np.unravel_index(best, fits.shape), _SHARES_OF_BEST, strict=False
        )
        if fits[layer, head] >= share * fits.max()
    ]


def _on_related_words(samples: list[_Sample]) -> Floats:
    """[shift, L, H]: link strength between words that are the same, or often occur together."""
    sources = Counter(word for each in samples for word in set(each.source))
    targets = Counter(word for each in samples for word in set(each.target))
    pairs = Counter(
        pair for each in samples for pair in itertools.product(set(each.source), set(each.target))
    )

    def relatedness(source: str, target: str) -> float:
        if not (source[0].isalnum() and target[0].isalnum()):
            return 0.0  # a full stop follows the last word under either shift
        together = pairs[source, target]
        dice = 2 * together / (sources[source] + targets[target]) if together > 1 else 0
        return 1.0 if source == target else dice**2

    total = np.zeros(samples[0].links.shape[:3], np.float32)
    for each in samples:
        related = np.array([[relatedness(s, t) for s in each.source] for t in each.target])
        total += (each.links * related).sum(axis=(-2, -1))
    return total


def shipped_text(language: str) -> list[str]:
    path = files(__package__) / "sentences" / f"{language.partition('-')[0]}.txt"
    return path.read_text(encoding="utf-8").splitlines() if path.is_file() else []


def _work(
    model: LoadedModel, own_text: Sequence[str], language: str | None
) -> Iterator[tuple[LoadedLeg, Sequence[str]]]:
    """Batches of sentences from all over the text, for each of the model's directions in turn."""
    card, text_in = model.card, cache(lambda source: own_text or shipped_text(source))
    pairs = (pair for pair in card.languages.pairs() if language in (None, pair[0]))
    with_text = (pair for pair in pairs if text_in(pair[0]) and card.direction(*pair))
    legs = [model.between(*pair) for pair in itertools.islice(with_text, _MAX_DIRECTIONS)]
    if card.summarizing and not card.languages.groups:
        legs = [model.leg(card.summarizing.direction)]
    rounds = _SENTENCES // _AT_A_TIME
    for turn, leg in zip(range(rounds), itertools.cycle(legs)):
        yield leg, text_in(leg.direction.source)[turn::rounds][:_AT_A_TIME]


def _translated(leg: LoadedLeg, sentences: Sequence[str]) -> list[Trial]:
    model, special = leg.model, leg.special_tokens
    encoded = map(model.source_vocabulary.encode, sentences)
    sources = [each for each in encoded if 0 < len(each.ids) <= min(special.room, 2 * _MAX_TOKENS)]
    limit = min(_MAX_TOKENS, special.target_room)
    searches = [special.search_task(each.ids, max_tokens=limit, beam_size=1) for each in sources]
    return [
        Trial(source, model.target_vocabulary.decode(best.ids[:-1]), best, leg.direction.target)
        for source, [best] in zip(sources, model.engine.search(model.id, 1, searches), strict=True)
    ]


def _samples(leg: LoadedLeg, trials: list[Trial]) -> Iterator[_Sample]:
    special = leg.special_tokens
    scores = [special.score_task(source.ids, best.ids) for source, _, best, _ in trials]
    results = leg.model.engine.score(leg.model.id, scores)
    for (source, target, *_), scored in zip(trials, results, strict=True):
        cross = scored.attention["cross"]  # [L, H, T, S]
        shifts = np.stack([cross[:, :, :-1], cross[:, :, 1:]])
        between = special.between_texts(shifts, len(source.ids), len(target.ids))
        sides = _side(source), _side(target)
        weights = word_attention(between, *sides)
        if weights.size:
            words = [[word.casefold() for word in side.strings] for side in sides]
            yield _Sample(words[0], words[1], mutual(weights))


def _side(tokens: Tokenized) -> Side:
    return Side(tokens.text, word_spans(tokens.text, tokens.spans), tokens.spans)
