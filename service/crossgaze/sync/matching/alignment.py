"""Align a source's paragraphs or list items with a translated file's, using the lock's records.

Unchanged parts are matched by their digests. Changed ones are then matched, in order, within the
gaps between those.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cache, lru_cache
from statistics import median
from typing import NamedTuple

from crossgaze.sync.matching.similarity import Features, fit, overlap, trigrams

Pairs = dict[int, int]
Score = Callable[[int, int], float]  # two are paired only if it is above 0
# Machine-translates some sources, so that a person's translations can be compared with those.
Gloss = Callable[[list[str]], list[str]]

_NEVER, _BARELY, _SURELY = -1.0, 0.05, 0.45
_CELLS = 400_000  # the most pairs that one search may score
_MOST_GLOSSED = 400
_trigrams = lru_cache(2048)(trigrams)


class Alignable(NamedTuple):
    """A paragraph or a list item. Only two of the same `kind` can translate each other."""

    digest: Hashable
    text: str
    kind: str = ""
    shape: str = ""  # such as a heading's level, which a translation is likely to share
    is_prose: bool = True


class Recorded(NamedTuple):
    source: Alignable | None  # None if a person added the translation
    translation: Hashable  # its digest


class Alignment(NamedTuple):
    """The correspondences, by index, between existing translations, records and sources."""

    records: Pairs  # from an existing translation to its record
    sources: Pairs  # from an existing translation to its source
    successors: Pairs  # from a record to the current version of its source


def align(
    recorded: Sequence[Recorded],
    sources: Sequence[Alignable],
    existing: Sequence[Alignable],
    gloss: Gloss | None,
    known: Alignment | None = None,
) -> Alignment:
    """`known` has the pairs that the items' ids have already decided."""
    known = known or Alignment({}, {}, {})
    olds = [each.source or Alignable(object(), "", "added") for each in recorded]
    translations = [each.translation for each in recorded]

    successors = _equal([each.digest for each in olds], sources, known.successors)
    successors |= _reworded(olds, sources, successors)
    for ours, theirs in _gaps(successors, len(olds), len(sources)):
        successors |= _best(ours, theirs, lambda a, b: _succession(olds[a], sources[b]))

    existing_by_record = _equal(translations, existing, _inverse(known.records))
    # New sources go among the records, since a merge may have brought translations for them.
    places = list(_interleaved(len(olds), len(sources), successors))
    parts = [sources[at] if is_new else olds[at] for is_new, at in places]
    index = {at: place for place, (is_new, at) in enumerate(places) if not is_new}
    for at, source in successors.items():  # a record does not store its part's shape
        parts[index[at]] = olds[at]._replace(shape=sources[source].shape)
    found = {index[at]: own for at, own in existing_by_record.items()}
    for everyone, theirs in _gaps(found, len(places), len(existing)):
        theirs = [at for at in theirs if at not in known.sources]
        new = {at for at in everyone if places[at][0]}
        old = [at for at in everyone if at not in new]
        gone = {at for at in old if places[at][1] not in successors and parts[at].kind != "added"}
        ours = _likeliest(everyone, new, gone, len(theirs)) if old else []
        edits = _translations(parts, existing, ours, theirs, gloss, is_edit=True)
        existing_by_record |= {places[at][1]: own for at, own in edits.items() if at not in new}

    records = _inverse(existing_by_record)
    by_source = _inverse(known.sources)
    for at, record in records.items():
        if record in successors and at not in known.sources:
            by_source.setdefault(successors[record], at)
    taken = set(successors.values())
    new_sources = [object() if at in taken else each.digest for at, each in enumerate(sources)]
    new_existing = [object() if at in records else each.digest for at, each in enumerate(existing)]
    copies = unique_pairs(new_sources, new_existing)
    by_source = _joined(by_source, {at: copies[at] for at in in_order(copies)})
    for ours, theirs in _gaps(by_source, len(sources), len(existing)):
        ours = [at for at in ours if at not in taken]
        theirs = [at for at in theirs if at not in records]
        by_source |= _translations(sources, existing, ours, theirs, gloss, is_edit=False)
    return Alignment(records, _inverse(by_source), successors)


def in_order(pairs: Mapping[int, int]) -> list[int]:
    """The keys of the longest increasing subsequence. The other keys count as moved."""
    ends: list[int] = []  # the least value that ends a run of each length
    last_keys: list[int] = []
    previous: dict[int, int | None] = {}
    for key in sorted(pairs):
        length = bisect_left(ends, pairs[key])
        previous[key] = last_keys[length - 1] if length else None
        ends[length : length + 1], last_keys[length : length + 1] = [pairs[key]], [key]
    run, at = [], last_keys[-1] if last_keys else None
    while at is not None:
        run.append(at)
        at = previous[at]
    return run[::-1]


def _interleaved(olds: int, sources: int, successors: Pairs) -> Iterator[tuple[bool, int]]:
    """Merge the records and the new sources in order, as (is a new source, index)."""
    records, following, last = _inverse(successors), defaultdict[int, list[int]](list), -1
    for at in range(sources):
        last = records.get(at, last)
        following[last] += [] if at in records else [at]
    for record in range(-1, olds):
        yield from [(False, record)] if record >= 0 else ()
        yield from ((True, at) for at in following[record])


def _likeliest(everyone: list[int], new: set[int], gone: set[int], count: int) -> list[int]:
    """Guess which places `count` unrecorded texts belong to. Usually they are edits of recorded
    texts, but a person may also have added or removed a source together with its translation."""
    readings = [tuple(at for at in everyone if at not in out) for out in (new, gone, new | gone)]
    fitting = {each for each in readings if len(each) == count}
    if len(fitting) == 1:
        return list(*fitting)
    return everyone if fitting or count > len(readings[0]) else list(readings[0])


def _inverse(pairs: Mapping[int, int]) -> Pairs:
    return {value: key for key, value in pairs.items()}


def _joined(pairs: Pairs, more: Pairs) -> Pairs:
    used = set(pairs.values())
    return {a: b for a, b in more.items() if b not in used} | pairs


def _places(digests: Sequence[Hashable]) -> dict[Hashable, list[int]]:
    places = defaultdict(list)
    for at, each in enumerate(digests):
        places[each].append(at)
    return places


def unique_pairs(ours: Sequence[Hashable], theirs: Sequence[Hashable]) -> Pairs:
    there = _places(theirs)
    here = _places(ours).items()
    return {own[0]: there[each][0] for each, own in here if len(own) == len(there[each]) == 1}


def _equal(ours: Sequence[Hashable], parts: Sequence[Alignable], known: Pairs) -> Pairs:
    """Pair equal digests. A repeated one is paired with the one that has the same neighbours."""
    theirs = [each.digest for each in parts]
    pairs = _joined(known, unique_pairs(ours, theirs))
    for left, right in list(_gaps(pairs, len(ours), len(theirs))):
        a, b = [ours[at] for at in left], [theirs[at] for at in right]
        matcher = SequenceMatcher(None, a, b, autojunk=len(a) * len(b) > _CELLS)
        for i, j, size in matcher.get_matching_blocks():
            pairs |= zip(left[i : i + size], right[j : j + size], strict=True)
    used, spare = set(pairs.values()), defaultdict[Hashable, list[int]](list)
    for at in reversed(range(len(theirs))):
        spare[theirs[at]] += [] if at in used else [at]
    for at, each in enumerate(ours):
        if at not in pairs and spare.get(each):
            pairs[at] = spare[each].pop()
    return pairs


def _gaps(pairs: Pairs, ours: int, theirs: int) -> Iterator[tuple[list[int], list[int]]]:
    """The unpaired indices on both sides, for each gap between two pairs that are in order."""
    paired, used = set(pairs), set(pairs.values())
    last = -1, -1
    for pair in [*((at, pairs[at]) for at in in_order(pairs)), (ours, theirs)]:
        left = [at for at in range(last[0] + 1, pair[0]) if at not in paired]
        right = [at for at in range(last[1] + 1, pair[1]) if at not in used]
        if left and right:
            yield left, right
        last = pair


def _reworded(olds: Sequence[Alignable], sources: Sequence[Alignable], pairs: Pairs) -> Pairs:
    """Pair old and new sources that are very similar, even if they have moved."""
    used = set(pairs.values())
    ours = [at for at, each in enumerate(olds) if at not in pairs and each.text]
    theirs = [at for at in range(len(sources)) if at not in used]
    if len(ours) * len(theirs) > _CELLS // 4:
        return {}
    scored = [(-_succession(olds[a], sources[b]), abs(a - b), a, b) for a in ours for b in theirs]
    found: Pairs = {}
    for _, _, a, b in sorted(each for each in scored if -each[0] > _SURELY):
        if a not in found and b not in used:
            found[a] = b
            used.add(b)
    return found


def _succession(old: Alignable, new: Alignable) -> float:
    if old.kind != new.kind:
        return _NEVER
    return _BARELY + overlap(_trigrams(old.text), _trigrams(new.text)) ** 2


def _translations(
    sources: Sequence[Alignable],
    existing: Sequence[Alignable],
    ours: list[int],
    theirs: list[int],
    gloss: Gloss | None,
    *,
    is_edit: bool,
) -> Pairs:
    """Pair sources with translations by length and copied tokens, and in doubt by the model."""
    if not (ours and theirs):
        return {}
    features = cache(Features.of)
    diagonal = dict(zip(ours, theirs, strict=True)) if len(ours) == len(theirs) else {}

    def plain(a: int, b: int) -> float:
        source, translation = sources[a], existing[b]
        if source.kind == "added":
            return _SURELY / 2
        if source.kind != translation.kind:
            return _NEVER
        score = fit(features(source.text), features(translation.text)) if source.text else _SURELY
        # Code whose comments and strings are translated has little else in common.
        score = score if source.is_prose else max(score, _SURELY)
        return score - 0.3 * (source.shape != translation.shape)

    def floored(a: int, b: int) -> float:
        """With equally many on both sides, position is evidence. An edit may change anything."""
        score = plain(a, b)
        may_pair = diagonal.get(a) == b and (is_edit or sources[a].kind == existing[b].kind)
        return max(score, _BARELY) if may_pair else score

    if diagonal and (
        (is_edit and len(ours) == 1) or all(plain(*each) > _SURELY for each in diagonal.items())
    ):
        return diagonal
    pairs = _best(ours, theirs, floored)
    is_whole = is_edit and len(pairs) == len(diagonal) > 0
    wanted = [at for at in ours if sources[at].text and sources[at].is_prose][:_MOST_GLOSSED]
    if is_whole or not (gloss and wanted and pairs):
        return pairs
    glosses = dict(
        zip(wanted, map(trigrams, gloss([sources[at].text for at in wanted])), strict=True)
    )

    def agreement(a: int, b: int) -> float:
        return overlap(glosses[a], features(existing[b].text).trigrams)

    def glossed(a: int, b: int) -> float:
        if a not in glosses or sources[a].kind != existing[b].kind:
            return floored(a, b)
        # A heading may be translated very freely, but a long paragraph seldom is.
        trust = min(1, 0.2 + len(sources[a].text) / 100)
        score = max(plain(a, b), 0) + _SURELY / 2 + 3 * trust * (agreement(a, b) - 0.35)
        return max(score, _BARELY) if is_edit else score

    best = [max(agreement(a, b) for a in glosses) for b in theirs[:_MOST_GLOSSED]]
    upper = sorted(best, reverse=True)[: len(glosses)]
    if median(upper) <= 0.4:  # the model is too poor to judge by
        return pairs
    pairs = _best(ours, theirs, glossed)
    shifted = [(a, b) for a, b in pairs.items() if diagonal.get(a) != b]
    if diagonal and all(sources[a].kind == existing[b].kind for a, b in diagonal.items()):
        # Equally many of the same kinds pair up in order, unless one clearly belongs elsewhere.
        is_shifted = any(a in glosses and agreement(a, b) > 0.5 for a, b in shifted)
        pairs = pairs if is_shifted else diagonal
    # What is left on both sides of one gap is a free translation, or an outdated one.
    places = {ours.index(a): theirs.index(b) for a, b in pairs.items()}
    for left, right in _gaps(places, len(ours), len(theirs)):
        own = [(ours[a], theirs[b]) for a, b in zip(left, right, strict=False)]
        if len(left) == len(right) and all(sources[a].kind == existing[b].kind for a, b in own):
            pairs |= own
    return pairs


def _best(ours: list[int], theirs: list[int], score: Score) -> Pairs:
    """The ordered pairs with the highest total score. Long lists are searched near the diagonal."""
    rows, width = len(ours), len(theirs)
    reach = max(8, _CELLS // (2 * rows))
    # For each column, the best total up to it, with its pairs as a linked list.
    totals: list[tuple[float, object]] = [(0.0, None)] * (width + 1)
    reached = 0
    for row, a in enumerate(ours):
        middle = row * width // rows
        first, last = max(0, middle - reach), min(width, middle + reach + 1)
        totals[reached + 1 : last + 1] = [totals[reached]] * (last - reached)
        diagonal, reached = totals[first], last
        for column in range(first, last):
            above, gain = totals[column + 1], score(a, theirs[column])
            best = above if above[0] >= totals[column][0] else totals[column]
            if gain > 0 and diagonal[0] + gain > best[0]:
                best = diagonal[0] + gain, (a, theirs[column], diagonal[1])
            diagonal, totals[column + 1] = above, best
    pairs, link = {}, totals[reached][1]
    while isinstance(link, tuple):
        a, pairs[a], link = link
    return pairs
