"""DeepL's glossaries. One of v2 has one pair of languages, and one of v3 any number."""

from typing import Any

from fastapi import APIRouter, Request, Response

from crossgaze.api.compatibility import json_reply
from crossgaze.api.deepl import glossary_wire as wire
from crossgaze.api.deepl.entry_lists import as_tsv
from crossgaze.api.deepl.wire import DeepLKey, described, read
from crossgaze.api.http.connections import room_for_reply
from crossgaze.api.service import Service
from crossgaze.api.storage import Store
from crossgaze.store.records import Pair, Terms

_V2, _V3 = "/v2/glossaries", "/v3/glossaries"
_TSV = "text/tab-separated-values"


def _reading(reply: Any, kind: type[DeepLKey] = DeepLKey) -> dict[str, Any]:
    return described(reply, kind, "GET", 404, 503)


def _writing(reply: Any, kind: type[DeepLKey]) -> dict[str, Any]:
    return described(reply, kind, "POST", 404, 429, 456, 503)


async def _parsed(
    service: Service, request: Request, dictionaries: list[wire.DeepLDictionary]
) -> dict[Pair, Terms]:
    return await service.run(request, lambda: wire.terms_by_pair(dictionaries))


def add_v2_glossary_routes(router: APIRouter, service: Service) -> None:
    ask = service.storage.ask

    @router.post(_V2, status_code=201, **_writing(wire.DeepLGlossary, wire.DeepLNewGlossary))
    async def create_glossary(request: Request) -> Response:
        """Store a glossary for one pair."""
        asked, owner = await read(service, request, wire.DeepLNewGlossary)
        terms = await _parsed(service, request, [asked])
        made = await ask(owner, lambda store: store.glossaries.create(owner, asked.name, terms))
        return json_reply(wire.DeepLGlossary.of(made), status=201)

    @router.get(_V2, **_reading(wire.DeepLGlossaries))
    async def list_glossaries(request: Request) -> Response:
        """The key's glossaries that have one pair."""
        _, owner = await read(service, request, DeepLKey)
        found = await ask(owner, lambda store: store.glossaries.all(owner))
        single = [wire.DeepLGlossary.of(each) for each in found if len(each.counts) == 1]
        return json_reply(wire.DeepLGlossaries(single))

    @router.get(_V2 + "/{glossary_id}", **_reading(wire.DeepLGlossary))
    async def get_glossary(glossary_id: str, request: Request) -> Response:
        """One glossary, without its entries."""
        _, owner = await read(service, request, DeepLKey)
        found = await ask(owner, lambda store: store.glossaries.get(owner, glossary_id))
        return json_reply(wire.DeepLGlossary.of(found))

    in_tsv = _reading(None)
    in_tsv["responses"][200] = {"content": {_TSV: {}}}

    @router.get(_V2 + "/{glossary_id}/entries", response_class=Response, **in_tsv)
    async def get_entries(glossary_id: str, request: Request) -> Response:
        """Its entries, as TSV."""
        _, owner = await read(service, request, DeepLKey)

        def entries(store: Store) -> str:
            own = wire.DeepLGlossary.of(store.glossaries.get(owner, glossary_id))
            return as_tsv(
                store.glossaries.terms(owner, glossary_id, (own.source_lang, own.target_lang))
            )

        async with room_for_reply(request.scope):
            listed = await ask(owner, entries)
        return Response(
            listed,
            media_type=_TSV,
            headers={"X-Content-Type-Options": "nosniff"},
        )

    @router.delete(_V2 + "/{glossary_id}", status_code=204, **_reading(None))
    @router.delete(_V3 + "/{glossary_id}", status_code=204, **_reading(None))
    async def delete_glossary(glossary_id: str, request: Request) -> Response:
        """Delete a glossary."""
        _, owner = await read(service, request, DeepLKey)
        await ask(owner, lambda store: store.glossaries.delete(owner, glossary_id))
        return Response(status_code=204)


def add_v3_glossary_routes(router: APIRouter, service: Service) -> None:
    ask, one = service.storage.ask, _V3 + "/{glossary_id}"

    @router.post(_V3, status_code=201, **_writing(wire.DeepLV3Glossary, wire.DeepLNewV3Glossary))
    async def create_glossary(request: Request) -> Response:
        """Store a glossary with a dictionary for each pair."""
        asked, owner = await read(service, request, wire.DeepLNewV3Glossary)
        terms = await _parsed(service, request, asked.dictionaries)
        made = await ask(owner, lambda store: store.glossaries.create(owner, asked.name, terms))
        return json_reply(wire.DeepLV3Glossary.of(made), status=201)

    @router.get(_V3, **_reading(wire.DeepLV3Glossaries))
    async def list_glossaries(request: Request) -> Response:
        """The key's glossaries."""
        _, owner = await read(service, request, DeepLKey)
        found = await ask(owner, lambda store: store.glossaries.all(owner))
        return json_reply(wire.DeepLV3Glossaries(list(map(wire.DeepLV3Glossary.of, found))))

    @router.get(one, **_reading(wire.DeepLV3Glossary))
    async def get_glossary(glossary_id: str, request: Request) -> Response:
        """One glossary, without its entries."""
        _, owner = await read(service, request, DeepLKey)
        found = await ask(owner, lambda store: store.glossaries.get(owner, glossary_id))
        return json_reply(wire.DeepLV3Glossary.of(found))

    @router.patch(one, **_writing(wire.DeepLV3Glossary, wire.DeepLGlossaryChange))
    async def change_glossary(glossary_id: str, request: Request) -> Response:
        """Rename it, or merge entries into its dictionaries."""
        asked, owner = await read(service, request, wire.DeepLGlossaryChange)
        terms = await _parsed(service, request, asked.dictionaries)
        changed = await ask(
            owner,
            lambda store: store.glossaries.update(
                owner, glossary_id, asked.name, terms, merge=True
            ),
        )
        return json_reply(wire.DeepLV3Glossary.of(changed))

    @router.get(one + "/entries", **_reading(wire.DeepLEntries, wire.DeepLGlossaryPair))
    async def get_entries(glossary_id: str, request: Request) -> Response:
        """The entries of one pair."""
        asked, owner = await read(service, request, wire.DeepLGlossaryPair)
        async with room_for_reply(request.scope):
            entries = await ask(
                owner, lambda store: as_tsv(store.glossaries.terms(owner, glossary_id, asked.pair))
            )
        listed = [wire.DeepLDictionaryEntries(*asked.pair, entries)]
        return json_reply(wire.DeepLEntries(*asked.pair, entries, dictionaries=listed))

    @router.put(one + "/dictionaries", **_writing(wire.DeepLDictionaryInfo, wire.DeepLDictionary))
    async def put_dictionary(glossary_id: str, request: Request) -> Response:
        """Replace the entries of one pair, or add the pair."""
        asked, owner = await read(service, request, wire.DeepLDictionary)
        terms = await _parsed(service, request, [asked])
        await ask(
            owner,
            lambda store: store.glossaries.update(owner, glossary_id, None, terms, merge=False),
        )
        return json_reply(wire.DeepLDictionaryInfo(*asked.pair, len(terms[asked.pair])))

    @router.delete(one + "/dictionaries", status_code=204, **_reading(None, wire.DeepLGlossaryPair))
    async def delete_dictionary(glossary_id: str, request: Request) -> Response:
        """Delete the entries of one pair."""
        asked, owner = await read(service, request, wire.DeepLGlossaryPair)
        await ask(owner, lambda store: store.glossaries.delete(owner, glossary_id, asked.pair))
        return Response(status_code=204)
