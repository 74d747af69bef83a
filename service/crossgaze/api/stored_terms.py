"""Put a stored glossary's terms into a request."""

from collections.abc import Mapping, Sequence
from typing import Any

from crossgaze.api.service import Service
from crossgaze.api.storage import Store
from crossgaze.errors import InvalidRequestError
from crossgaze.fields import language_code, named_source
from crossgaze.store.records import Terms
from crossgaze_export.languages import base_language

GLOSSARY_ID = "A glossary from /v2/glossaries or /v3/glossaries. `glossary` outranks it"


def stored_language(code: str, field: str) -> str:
    """A glossary serves every region and script of its languages."""
    return base_language(language_code(code, field))


async def with_stored_terms(
    service: Service, owner: str, ids: Sequence[str], fields: Mapping[str, Any]
) -> dict[str, Any]:
    """The fields `glossary` and `source`. An earlier glossary outranks a later one."""
    given = fields.get("source") or "auto"
    source, target = named_source(given), stored_language(fields["target"], "target")

    def read(store: Store) -> dict[str, Any]:
        language, terms = source and base_language(source), Terms()
        for each in ids:
            pairs = store.glossaries.get(owner, each).counts
            fitting = [a for a, b in pairs if b == target and language in (None, a)]
            if len(fitting) != 1:
                way = f"from {language} to {target}" if language else f"to {target}"
                cause = (
                    f"has terms from several languages {way}; name the source"
                    if fitting
                    else f"has no terms {way}"
                )
                raise InvalidRequestError(cause, field="glossary_id")
            language = fitting[0]
            terms = _overlaid(store.glossaries.terms(owner, each, (language, target)), terms)
        return {
            "glossary": _overlaid(terms, fields.get("glossary") or {}),
            "source": source or language,
        }

    return await service.storage.ask(read)


def _overlaid(lower: Terms, upper: Terms) -> Terms:
    """Terms match in any case, so they outrank each other in any."""
    taken = {each.casefold() for each in upper}
    return {term: each for term, each in lower.items() if term.casefold() not in taken} | upper
