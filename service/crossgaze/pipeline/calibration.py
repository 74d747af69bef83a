"""Find a model's alignment heads from its own translations, without any labels.

A head that aligns words links them about one to one; most heads do not.
"""

import itertools
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from importlib.resources import files

import numpy as np

from crossgaze.engine.cores import usable_cores
from crossgaze.engine.model import Floats
from crossgaze.engine.scheduler import Scheduler
from crossgaze.engine.tasks import ScoreTask, SearchTask
from crossgaze.pipeline.routes import Route, ServedModel
from crossgaze.text.alignment import Side, mutual, word_attention
from crossgaze.text.vocabulary import Tokenized
from crossgaze.text.words import word_spans
from crossgaze_export.manifest import Head

_SENTENCES = 48
_AT_A_TIME = 8
_MAX_TOKENS = 64
_MAX_DIRECTIONS = 3
# A large model on a slow machine makes do with fewer sentences.
_SECONDS = 10
_MAX_HEADS = 6
_SHARE_OF_BEST = 0.94


def find_alignment_heads(model: ServedModel, own_text: Sequence[str] = ()) -> list[Head]:
    """Empty for a model without attention, or if there is no text in its source languages."""
    if not model.engine.has_attention:
        return []
    deadline = time.monotonic() + _SECONDS
    fits: list[Floats] = []
    with closing(Scheduler(usable_cores())) as scheduler:
        for route, sentences in _work(model, own_text):
            fits += _one_to_one(scheduler, route, sentences)
            if fits and time.monotonic() > deadline:
                break
    if not fits:
        return []
    mean = np.mean(fits, axis=0)  # [shift, L, H]
    best = np.argsort(-mean, axis=None)[:_MAX_HEADS]
    return [
        Head.model_validate({"layer": int(layer), "head": int(head), "shift": int(shift)})
        for shift, layer, head in zip(*np.unravel_index(best, mean.shape), strict=True)
        if mean[shift, layer, head] >= _SHARE_OF_BEST * mean.max()
    ]


def _shipped_text(language: str) -> list[str]:
    path = files("crossgaze.text") / "calibration" / f"{language.partition('-')[0]}.txt"
    return path.read_text(encoding="utf-8").splitlines() if path.is_file() else []


def _work(model: ServedModel, own_text: Sequence[str]) -> Iterator[tuple[Route, Sequence[str]]]:
    """Samples from all over the text, for the model's directions in turn."""
    texts = ((route, own_text or _shipped_text(route.direction.source)) for route in model.routes)
    usable = list(itertools.islice((each for each in texts if each[1]), _MAX_DIRECTIONS))
    rounds = _SENTENCES // _AT_A_TIME
    for turn, (route, text) in zip(range(rounds), itertools.cycle(usable)):
        yield route, text[turn::rounds][:_AT_A_TIME]


def _one_to_one(scheduler: Scheduler, route: Route, sentences: Sequence[str]) -> Iterator[Floats]:
    """For each sentence, [shift, L, H]: the mean strength of each target word's best link."""
    model, engine = route.model, route.model.engine
    sources = [model.source_vocabulary.encode(each) for each in sentences]
    sources = [each for each in sources if 0 < len(each.ids) <= min(route.room, 2 * _MAX_TOKENS)]
    limit = min(_MAX_TOKENS, engine.card.max_length)
    searches = [SearchTask(route.framed(each.ids), limit, beam_size=1) for each in sources]
    found = [best for [best] in scheduler.search(engine, 1, searches)]
    scores = [ScoreTask(task.source, best.ids) for task, best in zip(searches, found, strict=True)]
    for source, best, scored in zip(sources, found, scheduler.score(engine, scores), strict=True):
        target = model.target_vocabulary.decode(best.ids[:-1])
        cross = scored.attention["cross"]  # [L, H, T, S]
        shifts = np.stack([cross[:, :, :-1], cross[:, :, 1:]])
        between = route.between_texts(shifts, len(source.ids), len(target.ids))
        weights = word_attention(between, _side(source), _side(target))
        if weights.size:
            yield mutual(weights).max(axis=-1).mean(axis=-1)


def _side(tokens: Tokenized) -> Side:
    return Side(tokens.text, word_spans(tokens.text, tokens.spans), tokens.spans)
