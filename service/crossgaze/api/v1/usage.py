"""GET /v1/usage, which reports a tenant's characters and quotas."""

import asyncio
from dataclasses import dataclass

from fastapi import APIRouter, Request, Response

from crossgaze.api.http.errors import error_responses
from crossgaze.api.service import Service, caller_of
from crossgaze.api.tenants.directory import Tenant
from crossgaze.api.tenants.usage_meter import this_month
from crossgaze.api.v1.translate import BEARER, JSON
from crossgaze.serialization import to_json


@dataclass
class UsageReply:
    month: str  # as 2026-01, in UTC
    characters: int
    tenant: str | None = None
    characters_a_month: int | None = None
    requests_at_once: int | None = None


def usage_routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["Crossgaze"], dependencies=[BEARER])

    @router.get("/v1/usage", response_model=UsageReply, responses=error_responses(401))
    async def usage(request: Request) -> Response:
        """The characters that the caller's tenant has had translated this month, and its quotas."""
        reply = await usage_of(service, caller_of(request).tenant)
        return Response(to_json(reply), media_type=JSON, headers={"Cache-Control": "no-store"})

    return router


async def usage_of(service: Service, tenant: Tenant) -> UsageReply:
    await asyncio.to_thread(service.meter.sync)
    month, quotas = this_month(), (tenant.characters_a_month, tenant.requests_at_once)
    return UsageReply(month, service.meter.used(tenant, month), tenant.name or None, *quotas)
