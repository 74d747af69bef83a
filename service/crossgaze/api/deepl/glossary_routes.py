"""DeepL's glossary routes. A v2 glossary has one language pair, and a v3 one has any number."""

from typing import Any

from fastapi import APIRouter, Request, Response

from crossgaze.api.compatibility import json_reply
from crossgaze.api.deepl import glossary_schemas as schemas
from crossgaze.api.deepl.common import DeepLKey, read_request, route_options
from crossgaze.api.deepl.entry_lists import as_tsv
from crossgaze.api.http.connection import room_for_reply
from crossgaze.api.service import Service
from crossgaze.api.storage import Store
from crossgaze.store.records import Pair, Terms

_V2, _V3 = "/v2/glossaries", "/v3/glossaries"
_TSV = "text/tab-separated-values"


def _query(reply: Any, kind: type[DeepLKey] = DeepLKey) -> dict[str, Any]:
    return route_options(reply, kind, "GET", 404, 503)


def _body(reply: Any, kind: type[DeepLKey]) -> dict[str, Any]:
    return route_options(reply, kind, "POST", 404, 429, 456, 503)


async def _parsed(
    service: Service, request: Request, dictionaries: list[schemas.DeepLDictionary]
) -> dict[Pair, Terms]:
    return await service.run(request, lambda: schemas.terms_by_pair(dictionaries))


def add_v2_glossary_routes(router: APIRouter, service: Service) -> None:
    ask = service.storage.ask

    @router.post(_V2, status_code=201, **_body(schemas.DeepLGlossary, schemas.DeepLNewGlossary))
    async def create_glossary(request: Request) -> Response:
        """Store a glossary for one pair."""
        asked, owner = await read_request(service, request, schemas.DeepLNewGlossary)
        terms = await _parsed(service, request, [asked])
        made = await ask(owner, lambda store: store.glossaries.create(owner, asked.name, terms))
        return json_reply(schemas.DeepLGlossary.of(made), status=201)

    @router.get(_V2, **_query(schemas.DeepLGlossaries))
    async def list_glossaries(request: Request) -> Response:
        """The caller's glossaries that have exactly one language pair."""
        _, owner = await read_request(service, request, DeepLKey)
        found = await ask(owner, lambda store: store.glossaries.all(owner))
        single = [schemas.DeepLGlossary.of(each) for each in found if len(each.counts) == 1]
        return json_reply(schemas.DeepLGlossaries(single))

    @router.get(_V2 + "/{glossary_id}", **_query(schemas.DeepLGlossary))
    async def get_glossary(glossary_id: str, request: Request) -> Response:
        """One glossary, without its entries."""
        _, owner = await read_request(service, request, DeepLKey)
        found = await ask(owner, lambda store: store.glossaries.get(owner, glossary_id))
        return json_reply(schemas.DeepLGlossary.of(found))

    in_tsv = _query(None)
    in_tsv["responses"][200] = {"content": {_TSV: {}}}

    @router.get(_V2 + "/{glossary_id}/entries", response_class=Response, **in_tsv)
    async def get_entries(glossary_id: str, request: Request) -> Response:
        """The glossary's entries, as TSV."""
        _, owner = await read_request(service, request, DeepLKey)

        def entries(store: Store) -> str:
            own = schemas.DeepLGlossary.of(store.glossaries.get(owner, glossary_id))
            pair = own.source_lang, own.target_lang
            return as_tsv(store.glossaries.terms(owner, glossary_id, pair))

        async with room_for_reply(request.scope):
            listed = await ask(owner, entries)
        return Response(listed, media_type=_TSV, headers={"X-Content-Type-Options": "nosniff"})

    @router.delete(_V2 + "/{glossary_id}", status_code=204, **_query(None))
    @router.delete(_V3 + "/{glossary_id}", status_code=204, **_query(None))
    async def delete_glossary(glossary_id: str, request: Request) -> Response:
        """Delete a glossary."""
        _, owner = await read_request(service, request, DeepLKey)
        await ask(owner, lambda store: store.glossaries.delete(owner, glossary_id))
        return Response(status_code=204)


def add_v3_glossary_routes(router: APIRouter, service: Service) -> None:
    ask, one = service.storage.ask, _V3 + "/{glossary_id}"

    @router.post(_V3, status_code=201, **_body(schemas.DeepLV3Glossary, schemas.DeepLNewV3Glossary))
    async def create_glossary(request: Request) -> Response:
        """Store a glossary with a dictionary for each pair."""
        asked, owner = await read_request(service, request, schemas.DeepLNewV3Glossary)
        terms = await _parsed(service, request, asked.dictionaries)
        made = await ask(owner, lambda store: store.glossaries.create(owner, asked.name, terms))
        return json_reply(schemas.DeepLV3Glossary.of(made), status=201)

    @router.get(_V3, **_query(schemas.DeepLV3Glossaries))
    async def list_glossaries(request: Request) -> Response:
        """All of the caller's glossaries."""
        _, owner = await read_request(service, request, DeepLKey)
        found = await ask(owner, lambda store: store.glossaries.all(owner))
        return json_reply(schemas.DeepLV3Glossaries(list(map(schemas.DeepLV3Glossary.of, found))))

    @router.get(one, **_query(schemas.DeepLV3Glossary))
    async def get_glossary(glossary_id: str, request: Request) -> Response:
        """One glossary, without its entries."""
        _, owner = await read_request(service, request, DeepLKey)
        found = await ask(owner, lambda store: store.glossaries.get(owner, glossary_id))
        return json_reply(schemas.DeepLV3Glossary.of(found))

    @router.patch(one, **_body(schemas.DeepLV3Glossary, schemas.DeepLGlossaryChange))
    async def change_glossary(glossary_id: str, request: Request) -> Response:
        """Rename the glossary, or merge entries into its dictionaries."""
        asked, owner = await read_request(service, request, schemas.DeepLGlossaryChange)
        terms = await _parsed(service, request, asked.dictionaries)
        changed = await ask(
            owner,
            lambda store: store.glossaries.update(
                owner, glossary_id, asked.name, terms, merge=True
            ),
        )
        return json_reply(schemas.DeepLV3Glossary.of(changed))

    @router.get(one + "/entries", **_query(schemas.DeepLEntries, schemas.DeepLGlossaryPair))
    async def get_entries(glossary_id: str, request: Request) -> Response:
        """The entries of one pair."""
        asked, owner = await read_request(service, request, schemas.DeepLGlossaryPair)
        async with room_for_reply(request.scope):
            entries = await ask(
                owner, lambda store: as_tsv(store.glossaries.terms(owner, glossary_id, asked.pair))
            )
        listed = [schemas.DeepLDictionaryEntries(*asked.pair, entries)]
        return json_reply(schemas.DeepLEntries(*asked.pair, entries, dictionaries=listed))

    @router.put(
        one + "/dictionaries", **_body(schemas.DeepLDictionaryInfo, schemas.DeepLDictionary)
    )
    async def put_dictionary(glossary_id: str, request: Request) -> Response:
        """Replace the entries of one pair, or add the pair."""
        asked, owner = await read_request(service, request, schemas.DeepLDictionary)
        terms = await _parsed(service, request, [asked])
        await ask(
            owner,
            lambda store: store.glossaries.update(owner, glossary_id, None, terms, merge=False),
        )
        return json_reply(schemas.DeepLDictionaryInfo(*asked.pair, len(terms[asked.pair])))

    @router.delete(
        one + "/dictionaries", status_code=204, **_query(None, schemas.DeepLGlossaryPair)
    )
    async def delete_dictionary(glossary_id: str, request: Request) -> Response:
        """Delete the entries of one pair."""
        asked, owner = await read_request(service, request, schemas.DeepLGlossaryPair)
        await ask(owner, lambda store: store.glossaries.delete(owner, glossary_id, asked.pair))
        return Response(status_code=204)
