"""Let a translation follow its source when that moves to another key or file.

Plans offer the translations that have lost their place, and sources that lack one claim them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from crossgaze.formats.resources.android import android_source_string
from crossgaze.formats.resources.resource import Texts
from crossgaze.sync.matching.similarity import has_same_words, likeness, words
from crossgaze.sync.stored.archive import WHOLE_FILE, Displaced
from crossgaze.sync.stored.digests import digest
from crossgaze.sync.stored.lock import Target
from crossgaze.sync.stored.records import IN_MEMORY, OWNERS, LockRecord
from crossgaze.text.language.plurals import CATEGORIES

# Each rule is tried for all files before the next one, so that the surest claim wins.
Rule = Literal["same key", "same source", "similar source"]
RULES: tuple[Rule, ...] = ("same key", "same source", "similar source")

_CATEGORY = re.compile(rf"(?:.*_)?({'|'.join(CATEGORIES)})")
_SPECIAL = re.compile(r"""[\\<>&'"*_`\[\]|#@?\n]""")  # characters that some format must escape
_PLACEHOLDER = re.compile(r"[%$]?\{+\s*[\w.]*|%[\d$]*[a-z@]|</?\w+")
_RAREST_WORDS, _COMMONEST, _COMPARED = 6, 300, 8


@dataclass(eq=False)
class Offer:
    """A translation that another place may claim."""

    entry: Displaced
    is_recent: bool = True  # it lost its place in this run, and not in an earlier one
    on_claim: Callable[[], None] | None = None  # set if it is still in place, to vacate that
    is_claimed: bool = False


class Need(NamedTuple):
    """A source that lacks an up-to-date translation, and so may claim an offer."""

    target: Target
    key: str
    syntax: str
    source: str  # a digest
    texts: Texts
    forms: int = 1  # how many plural forms its translation must have
    least_alike: float = 1  # how similar another source must be for its translation to follow
    peoples_only: bool = False

    def has_source_of(self, entry: Displaced) -> bool:
        names = _without_key_stem(entry.source, entry.source_texts), entry.source
        return self.source in names or _without_key_stem(self.source, self.texts) in names


class OfferPool:
    """The translations on offer in one language, indexed by their source, key and words."""

    def __init__(self) -> None:
        self._by_source: dict[str, list[Offer]] = defaultdict(list)
        self._by_key: dict[str, list[Offer]] = defaultdict(list)
        self._by_word: dict[str, list[Offer]] = defaultdict(list)
        self._offers: list[Offer] = []

    def add(self, offers: Iterable[Offer]) -> None:
        for offer in offers:
            entry = offer.entry
            if not any(entry.texts) or entry.syntax == WHOLE_FILE:
                continue
            self._offers.append(offer)
            self._by_key[entry.key].append(offer)
            for name in {entry.source, _without_key_stem(entry.source, entry.source_texts)}:
                self._by_source[name].append(offer)
            if entry.owner != "machine" and entry.source_texts:
                own = words(entry.source_texts[0])
                for word in {*own, "".join(own), *(each[:4] for each in own)}:
                    self._by_word[word].append(offer)

    def claim(self, need: Need, rule: Rule) -> Offer | None:
        if rule == "similar source":
            found = self._similar(need)
        else:
            names = dict.fromkeys([need.source, _without_key_stem(need.source, need.texts)])
            same = [each for name in names for each in self._by_source.get(name, ()) if name]
            if rule == "same key":
                # Android's keys apply to a whole folder, so the text may be in another file.
                keyed, folder = self._by_key.get(need.key, ()), need.target.folder
                nearby = (each for each in keyed if each.entry.target.folder == folder)
                same = [each for each in same if each.entry.key == need.key]
                same += [each for each in nearby if each.on_claim and not each.entry.source]
            fitting = (each for each in same if _fits(each, need))
            found = min(fitting, key=lambda each: _rank(each, need), default=None)
        if found:
            found.is_claimed = True
            if found.on_claim:
                found.on_claim()
        return found

    def pairs(self) -> Iterator[tuple[str, str]]:
        """The pairs for the translation memory."""
        for entry in (each.entry for each in self._offers if each.entry.owner in IN_MEMORY):
            if entry.source_texts and entry.source_texts[0] != entry.texts[0]:
                read = android_source_string if entry.syntax == "android" else str
                yield read(entry.source_texts[0]), read(entry.texts[0])

    def _similar(self, need: Need) -> Offer | None:
        own = words(need.texts[0])
        lists = (self._by_word.get(each, []) for each in {*own, *(word[:4] for word in own)})
        rarest = sorted(filter(None, lists), key=len)[:_RAREST_WORDS]
        shared = Counter(each for offers in rarest if len(offers) <= _COMMONEST for each in offers)
        ranked = sorted(shared, key=lambda each: (-shared[each], each.entry))
        candidates = [
            *self._by_key.get(need.key, ()),
            *self._by_word.get("".join(own), ()),
            *[each for each in ranked if not each.is_claimed][:_COMPARED],
        ]
        scored = [
            (-score, _rank(each, need), at)
            for at, each in enumerate(candidates)
            if each.entry.owner != "machine" and not each.on_claim and _fits(each, need)
            if (score := _alikeness(each, need))
        ]
        return candidates[min(scored)[2]] if scored else None


class Vanished:
    """Records whose translations are missing from their keys, in case a person has moved them."""

    def __init__(self) -> None:
        self._by_translation: dict[str, list[tuple[str, LockRecord]]] = defaultdict(list)

    def add(self, records: Iterable[tuple[str, LockRecord]]) -> None:
        """Add (key, record) pairs."""
        for key, record in records:
            if record.source and not record.is_intent:
                self._by_translation[record.translation].append((key, record))

    def find(self, key: str, source: str, texts: Texts, translation: str) -> LockRecord | None:
        found = self._by_translation.get(translation, ())
        name = _without_key_stem(source, texts)
        for _, record in found:
            if record.source == source or _without_key_stem(record.source, record.texts) == name:
                return record._replace(source=source, layout="")
        for old_key, record in found:
            if old_key == key or (record.texts and likeness(record.texts[0], texts[0]) > 0.5):
                return record._replace(layout="")
        return None


def _without_key_stem(source: str, texts: Texts) -> str:
    """A plural form's digest without the stem of its key, so that it survives a rename."""
    category = _CATEGORY.fullmatch(texts[1]) if len(texts) == 2 else None
    return digest([texts[0], category[1]]) if category else source


def _fits(offer: Offer, need: Need) -> bool:
    entry = offer.entry
    if offer.is_claimed or len(entry.texts) != need.forms:
        return False
    if need.peoples_only and entry.owner == "machine":
        return False
    if entry.syntax == need.syntax:
        return True
    are_strings = entry.key.startswith("/") and need.key.startswith("/")
    return are_strings and not any(map(_SPECIAL.search, entry.texts))


def _rank(offer: Offer, need: Need) -> tuple[object, ...]:
    entry = offer.entry
    return (
        entry.owner == "machine",
        entry.key.rpartition("/")[2] != need.key.rpartition("/")[2],
        bool(offer.on_claim),
        not offer.is_recent,
        entry.target != need.target,
        OWNERS.index(entry.owner),
        entry,
    )


def _alikeness(offer: Offer, need: Need) -> float:
    """How similar the offer's source is to the need's, or 0 if its translation may not follow."""
    entry = offer.entry
    is_string = need.key.startswith("/")
    if not entry.source_texts or len(entry.source_texts) != len(need.texts):
        return 0
    old, new = entry.source_texts[0], need.texts[0]
    categories = [_CATEGORY.fullmatch(each[-1]) for each in (entry.source_texts, need.texts)]
    if len(need.texts) > 1 and len({each and each[1] for each in categories}) > 1:
        return 0
    if set(_PLACEHOLDER.findall(old)) != set(_PLACEHOLDER.findall(new)):
        return 0
    if has_same_words(old, new):
        return 1 + likeness(old, new) / 2
    # An unchanged key is evidence in itself, so less similarity is needed.
    keeps_name = is_string and entry.key == need.key
    least = need.least_alike - 0.3 * (keeps_name and offer.is_recent)
    alike = likeness(old, new) if (offer.is_recent or keeps_name) and least < 1 else 0
    return alike if alike >= least else 0
