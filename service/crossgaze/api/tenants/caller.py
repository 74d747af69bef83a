"""Translate on behalf of a tenant, with its translation memory, limits and quota."""

from dataclasses import replace
from typing import IO, Any

from crossgaze.api.monitoring.metrics import Metrics
from crossgaze.api.tenants.directory import Tenant
from crossgaze.api.tenants.usage_meter import Charge, UsageMeter
from crossgaze.limits import Limits
from crossgaze.results import TranslatedFile, Translation


class Caller:
    """A tenant's handle on the translator, for one request or job. Its methods block."""

    def __init__(self, tenant: Tenant, limits: Limits, meter: UsageMeter, metrics: Metrics) -> None:
        self.tenant, self.owner, self.translator = tenant, tenant.owner, tenant.translator
        self._charge, self._metrics = Charge(meter, tenant), metrics
        self.limits = replace(limits, quota=self._charge)

    def translate(self, texts: list[str], **fields: Any) -> list[Translation]:
        results = self.translator.translate(texts, limits=self.limits, **fields)
        self._metrics.count_warnings(each.code for result in results for each in result.warnings)
        return results

    def translate_file(self, file: IO[bytes], **fields: Any) -> TranslatedFile:
        done = self.translator.translate_file(file, limits=self.limits, **fields)
        self._metrics.count_warnings(each.code for each in done.warnings)
        return done

    def settle(self, *, is_delivered: bool) -> int:
        """Return the characters to bill, or refund them if the result was not delivered."""
        characters = self._charge.settle(is_delivered=is_delivered)
        self._metrics.count_characters(self.tenant.name, characters)
        return characters
