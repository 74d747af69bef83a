"""Add stored glossaries to a request, and cache their indexes, which are slow to build."""

import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from crossgaze.api.storage import Storage, Store
from crossgaze.errors import InvalidRequestError
from crossgaze.request_fields import language_code, named_source
from crossgaze.store.records import Owner, Pair, StoredGlossary, Terms
from crossgaze.text.preprocess.glossary import Glossary
from crossgaze_base.languages import base_language

GLOSSARY_ID = "A glossary from /v2/glossaries or /v3/glossaries. `glossary` outranks it"

_MOST_KEPT_BYTES = 128 * 1024 * 1024
# Estimates of Python's memory overhead for each term, and for each glossary.
_TERM_BYTES, _GLOSSARY_BYTES = 250, 1000


def stored_language(code: str, field: str) -> str:
    """The code that a glossary is stored under: the language without its region or script."""
    return base_language(language_code(code, field))


@dataclass
class _Indexed:
    revision: str
    building: threading.Lock = field(default_factory=threading.Lock)
    glossary: Glossary | None = None
    size: int = 0


class GlossaryCache:
    """An LRU cache of indexed glossaries. Each use checks owner and revision in the store."""

    def __init__(self, storage: Storage) -> None:
        self._storage, self._lock = storage, threading.Lock()
        self._kept = OrderedDict[tuple[str, Pair], _Indexed]()  # the least recently used first

    async def fields(
        self, owner: Owner, ids: Sequence[str], fields: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Return the request fields `stored_glossaries` and `source`. Earlier ids outrank later."""
        given = fields.get("source") or "auto"
        source, target = named_source(given), stored_language(fields["target"], "target")

        def read(store: Store) -> dict[str, Any]:
            language, glossaries = source and base_language(source), []
            for each in ids:
                stored = store.glossaries.get(owner, each)
                language = _source_language(stored, language, target)
                glossaries.append(self._indexed(store, owner, stored, (language, target)))
            return {"stored_glossaries": glossaries, "source": source or language}

        return await self._storage.ask(owner, read)

    def _indexed(self, store: Store, owner: Owner, stored: StoredGlossary, pair: Pair) -> Glossary:
        with self._lock:
            kept = self._kept.pop((stored.id, pair), None)
            if not kept or kept.revision != stored.revision:
                kept = _Indexed(stored.revision)
            self._kept[stored.id, pair] = kept
        with kept.building:  # so that concurrent requests index it only once
            if kept.glossary is None:
                terms = store.glossaries.terms(owner, stored.id, pair)
                letters = 2 * sum(map(len, terms)) + sum(map(len, terms.values()))
                kept.glossary = Glossary(terms)
                kept.size = _GLOSSARY_BYTES + _TERM_BYTES * len(terms) + letters
                self._make_room()
            return kept.glossary

    def _make_room(self) -> None:
        with self._lock:
            size = sum(each.size for each in self._kept.values())
            while size > _MOST_KEPT_BYTES and len(self._kept) > 1:
                size -= self._kept.popitem(last=False)[1].size


def with_terms_copied(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Copy stored glossaries' terms into `glossary`, so that later edits do not affect a job."""
    copied = dict(fields)
    for each in copied.pop("stored_glossaries", ()):
        copied["glossary"] = _overlaid(each.entries, copied.get("glossary") or {})
    return copied


def _source_language(stored: StoredGlossary, source: str | None, target: str) -> str:
    fitting = [a for a, b in stored.counts if b == target and source in (None, a)]
    if len(fitting) != 1:
        way = f"from {source} to {target}" if source else f"to {target}"
        cause = (
            f"has terms from several languages {way}; name the source"
            if fitting
            else f"has no terms {way}"
        )
        raise InvalidRequestError(cause, field="glossary_id")
    return fitting[0]


def _overlaid(lower: Mapping[str, str], upper: Terms) -> Terms:
    """Merge two glossaries. `upper` wins, even where a term differs from `lower`'s in case."""
    taken = {each.casefold() for each in upper}
    return {term: each for term, each in lower.items() if term.casefold() not in taken} | upper
